//! Connects each bot to its server, over loopback and with a thread at each end.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::OnceLock;
use std::thread::{self, Scope, ScopedJoinHandle};

use purview::{ActorList, Viewer};

use super::bot::{self, Holdings};
use super::connection::Connection;
use super::piece::Piece;
use crate::Failure;

/// The files for everything but bots and nodes.
const SPARE_FILES: u64 = 64;
/// For a node's inspector, and its client of the broker.
const FILES_A_NODE: u64 = 8;

pub fn raise_file_limit(bots: u32, nodes: u16) -> Result<(), Failure> {
    let needed = 2 * u64::from(bots) + FILES_A_NODE * u64::from(nodes) + SPARE_FILES;
    match rlimit::increase_nofile_limit(needed) {
        Ok(limit) if limit < needed => Err(format!("{bots} bots need {needed} open files, but the limit is {limit}; raise `ulimit -n` or lower --bots").into()),
        _ => Ok(()),
    }
}

type Thread<'a, R> = ScopedJoinHandle<'a, Result<R, Failure>>;

/// The threads at the two ends of a socket.
pub struct Pair<'a> {
    connection: Thread<'a, usize>,
    bot: Thread<'a, Holdings>,
}

/// How a bot's game ended.
pub struct Outcome {
    pub bytes_sent: usize,
    pub held: Holdings,
}

impl Pair<'_> {
    pub fn join(self) -> Result<Outcome, Failure> {
        let bytes_sent = joined(self.connection);
        let held = joined(self.bot);
        Ok(Outcome { bytes_sent: bytes_sent?, held: held? })
    }
}

/// Each viewer comes with the index of its server. `last_changes` has for each server the tick that
/// ends its bots' game, once that is known.
pub fn connect<'a>(
    scope: &'a Scope<'a, '_>,
    viewers: Vec<(usize, Viewer)>,
    pieces: &ActorList<Piece>,
    last_changes: &'a [OnceLock<u64>],
) -> Result<Vec<Pair<'a>>, Failure> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let start = |(home, viewer): (usize, Viewer)| -> Result<Pair<'a>, Failure> {
        let (player, socket) = (viewer.player(), TcpStream::connect(listener.local_addr()?)?);
        let connection = Connection::new(accept_from(&listener, &socket)?, viewer, pieces.clone())?;
        let serve = move || connection.serve(&last_changes[home]);
        Ok(Pair {
            connection: thread::Builder::new().spawn_scoped(scope, serve)?,
            bot: thread::Builder::new().spawn_scoped(scope, move || bot::play(&socket, player))?,
        })
    };
    viewers
        .into_iter()
        .map(|viewer| start(viewer).map_err(|cause| format!("cannot start a bot: {cause}").into()))
        .collect()
}

/// Turns away any other program that finds the port.
fn accept_from(listener: &TcpListener, bot: &TcpStream) -> io::Result<TcpStream> {
    loop {
        let (socket, peer) = listener.accept()?;
        if peer == bot.local_addr()? {
            return Ok(socket);
        }
    }
}

fn joined<R>(thread: Thread<'_, R>) -> Result<R, Failure> {
    thread.join().unwrap_or_else(|_| Err("its thread panicked".into()))
}
