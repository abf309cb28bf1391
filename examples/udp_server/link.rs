//! A socket behind a bad network: a fifth of its datagrams are lost each way, some are repeated, and
//! all are delayed by varying amounts, which reorders them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::net::{SocketAddr, UdpSocket};

use crate::wire::LONGEST_DATAGRAM;

pub struct LossyLink {
    pub socket: UdpSocket,
    /// While it is set, all that comes in is lost.
    pub is_deaf: bool,
    outgoing: Lane,
    incoming: Lane,
}

impl LossyLink {
    pub fn new(server: SocketAddr, seed: u64) -> io::Result<Self> {
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.connect(server)?;
        socket.set_nonblocking(true)?;
        let (outgoing, incoming) = (Lane::new(2 * seed), Lane::new(2 * seed + 1));
        Ok(Self { socket, is_deaf: false, outgoing, incoming })
    }

    /// One frame: sends a datagram, and returns those that arrive.
    pub fn exchange(&mut self, datagram: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        self.outgoing.add(datagram);
        for datagram in self.outgoing.take_due() {
            self.socket.send(&datagram)?;
        }
        let mut buffer = [0; LONGEST_DATAGRAM + 1];
        while let Ok(len) = self.socket.recv(&mut buffer) {
            if len > LONGEST_DATAGRAM {
                return Err(io::Error::other("the server sent too long a datagram"));
            }
            if !self.is_deaf {
                self.incoming.add(&buffer[..len]);
            }
        }
        Ok(self.incoming.take_due())
    }
}

struct Lane {
    dice: DefaultHasher,
    /// Each with the frames that it has yet to wait.
    waiting: Vec<(u64, Vec<u8>)>,
}

impl Lane {
    fn new(seed: u64) -> Self {
        let mut dice = DefaultHasher::new();
        seed.hash(&mut dice);
        Self { dice, waiting: Vec::new() }
    }

    fn roll(&mut self, sides: u64) -> u64 {
        sides.hash(&mut self.dice);
        self.dice.finish() % sides
    }

    fn add(&mut self, datagram: &[u8]) {
        let copies = match self.roll(10) {
            0..2 => 0,
            2 => 2,
            _ => 1,
        };
        for _ in 0..copies {
            let delay = self.roll(4);
            self.waiting.push((delay, datagram.to_vec()));
        }
    }

    fn take_due(&mut self) -> Vec<Vec<u8>> {
        let due = self.waiting.extract_if(.., |(delay, _)| *delay == 0);
        let due = due.map(|(_, datagram)| datagram).collect();
        for (delay, _) in &mut self.waiting {
            *delay -= 1;
        }
        due
    }
}
