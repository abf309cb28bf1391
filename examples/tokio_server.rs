//! A server with one task per connection, which waits for input and for ticks in one `select!`.
//!
//! With an address as its argument it serves there. With none it checks itself on loopback.

mod common;

use common::{Failure, Game, LONGEST_LINE, READ_TIMEOUT, WRITE_TIMEOUT};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::tcp::ReadHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, timeout, timeout_at};

#[tokio::main]
async fn main() -> Result<(), Failure> {
    let address = std::env::args().nth(1);
    let listener = TcpListener::bind(address.as_deref().unwrap_or("127.0.0.1:0")).await?;
    // A tick is pure computation, so it gets a thread and stays off the runtime.
    let (game, _resolver) = Game::start()?;
    let (local, manager) = (listener.local_addr()?, game.manager.clone());
    println!("listening on {local}");

    let accepting = tokio::spawn(async move {
        loop {
            let (Ok((socket, _)), game) = (listener.accept().await, game.clone()) else { continue };
            tokio::spawn(async move {
                serve(&game, socket)
                    .await
                    .inspect_err(|cause| println!("dropped a client: {cause}"))
            });
        }
    });
    match address {
        Some(_) => accepting.await?,
        None => tokio::task::spawn_blocking(move || common::check::run(local, &manager)).await?,
    }
}

async fn serve(game: &Game, mut socket: TcpStream) -> Result<(), Failure> {
    socket.set_nodelay(true)?;
    let (input, mut output) = socket.split();
    let mut lines = Lines {
        input: BufReader::new(input),
        partial: Vec::new(),
        deadline: Instant::now() + READ_TIMEOUT,
    };

    let (session, mut outbox) = game.log_in(&lines.next().await?)?;
    loop {
        tokio::select! {
            line = lines.next() => {
                if !session.handle(&line?)? {
                    return Ok(());
                }
            }
            tick = outbox.replicator.changed() => {
                tick?;
                timeout(WRITE_TIMEOUT, output.write_all(outbox.next_lines().as_bytes())).await??;
            }
        }
    }
}

/// Keeps its progress between calls, so that losing a `select!` loses no input.
struct Lines<'a> {
    input: BufReader<ReadHalf<'a>>,
    partial: Vec<u8>,
    deadline: Instant,
}

impl Lines<'_> {
    async fn next(&mut self) -> Result<String, Failure> {
        let mut limited = (&mut self.input).take(LONGEST_LINE - self.partial.len() as u64);
        timeout_at(self.deadline, limited.read_until(b'\n', &mut self.partial)).await??;
        self.deadline = Instant::now() + READ_TIMEOUT;
        Ok(String::from_utf8(std::mem::take(&mut self.partial))?)
    }
}
