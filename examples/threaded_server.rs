//! A server with threads: one reads each connection, one writes to it, and the resolver has its own.
//!
//! With an address as its argument it serves there. With none it checks itself on loopback.

mod common;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use common::{Failure, Game, LONGEST_LINE, Outbox, READ_TIMEOUT, WRITE_TIMEOUT};

fn main() -> Result<(), Failure> {
    let address = std::env::args().nth(1);
    let listener = TcpListener::bind(address.as_deref().unwrap_or("127.0.0.1:0"))?;
    let (game, _resolver) = Game::start()?;
    let (local, manager) = (listener.local_addr()?, game.manager.clone());
    println!("listening on {local}");

    let accepting = thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let game = game.clone();
            thread::spawn(move || {
                serve(&game, &socket).inspect_err(|cause| println!("dropped a client: {cause}"))
            });
        }
    });
    match address {
        Some(_) => accepting.join().map_err(|_| "cannot accept connections".into()),
        None => common::check::run(local, &manager),
    }
}

fn serve(game: &Game, socket: &TcpStream) -> Result<(), Failure> {
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(READ_TIMEOUT))?;
    socket.set_write_timeout(Some(WRITE_TIMEOUT))?;
    let mut input = BufReader::new(socket);
    let mut next_line = || {
        let mut line = String::new();
        input.by_ref().take(LONGEST_LINE).read_line(&mut line).map(|_| line)
    };

    let (session, outbox) = game.log_in(&next_line()?)?;
    let output = socket.try_clone()?;
    thread::spawn(move || send(outbox, output));
    while session.handle(&next_line()?)? {}
    Ok(())
}

/// The end of the session ends this, and the end of this ends the session.
fn send(mut outbox: Outbox, mut socket: TcpStream) {
    // While a write blocks, ticks go by unseen. The next packet makes up for them.
    while outbox.replicator.wait(Duration::MAX).is_ok()
        && socket.write_all(outbox.next_lines().as_bytes()).is_ok()
    {}
    let _ = socket.shutdown(Shutdown::Both);
}
