//! The server's thread for one bot.

use std::io::Write;
use std::net::TcpStream;
use std::sync::OnceLock;
use std::time::Duration;

use purview::{ActorList, EntityId, ReplicationRate, Replicator, Seen, Viewer};

use super::piece::{Kind, Piece};
use super::wire;
use crate::Failure;

const BUDGET: usize = 24 * wire::RECORD_BYTES;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Connection {
    socket: TcpStream,
    replicator: Replicator,
    pieces: ActorList<Piece>,
    shots: u64,
}

impl Connection {
    pub fn new(
        socket: TcpStream,
        viewer: Viewer,
        pieces: ActorList<Piece>,
    ) -> Result<Self, Failure> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let rate = ReplicationRate::bands([(20.0, 1), (40.0, 2), (60.0, 4)])?;
        Ok(Self { socket, replicator: Replicator::new(viewer).with_rate(rate), pieces, shots: 0 })
    }

    /// Serves until the bot has all of a tick from `last_change` on. Returns the bytes sent.
    pub fn serve(mut self, last_change: &OnceLock<u64>) -> Result<usize, Failure> {
        let (mut bytes, mut sent) = (Vec::new(), 0);
        loop {
            self.replicator.wait(PATIENCE)?;
            let packet = self.replicator.next_packet(BUDGET, |_, _| wire::RECORD_BYTES);
            let is_settled = packet.deferred() == 0
                && last_change.get().is_some_and(|&tick| packet.tick() >= tick);
            let put = |bytes: &mut _, tag, seen: Seen<'_>| {
                wire::put(bytes, tag, seen.id().0, [seen.position().x(), seen.position().y()])
            };
            bytes.clear();
            packet
                .exits()
                .iter()
                .for_each(|exit| wire::put(&mut bytes, wire::EXIT, exit.id().0, [0.0; 2]));
            packet.enters().for_each(|seen| put(&mut bytes, wire::ENTER, seen));
            packet.updates().for_each(|seen| put(&mut bytes, wire::UPDATE, seen));
            wire::put(
                &mut bytes,
                if is_settled { wire::GOODBYE } else { wire::END_OF_PACKET },
                0,
                [0.0; 2],
            );
            drop(packet);

            self.socket.write_all(&bytes)?;
            sent += bytes.len();
            if is_settled {
                return Ok(sent);
            }
            let command = wire::bytes(&mut self.socket)?;
            self.obey(command);
        }
    }

    /// A command that finds the queue full is dropped, as input is in any overloaded game.
    fn obey(&mut self, [command, heading]: [u8; 2]) {
        let pilot = EntityId(self.replicator.player().0);
        let (sin, cos) = (f32::from(heading) * std::f32::consts::TAU / 256.0).sin_cos();
        match command {
            wire::STEER => {
                _ = self.pieces.update(pilot, move |piece| piece.speed = [0.7 * cos, 0.7 * sin])
            }
            wire::MINE => _ = self.pieces.press(pilot, "mine"),
            wire::SHOOT => {
                self.shots += 1;
                let shot = self.pieces.snapshot().get(pilot).map(|pilot| Piece {
                    kind: Kind::Shot,
                    speed: [4.0 * cos, 4.0 * sin],
                    fuel: Some(18),
                    ..*pilot
                });
                // Each pilot's shots have a range of ids of their own.
                shot.into_iter().for_each(|shot| {
                    _ = self.pieces.spawn(EntityId(pilot.0 << 32 | self.shots), shot)
                });
            }
            _ => {}
        }
    }
}
