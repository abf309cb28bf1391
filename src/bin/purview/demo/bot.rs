//! A client that knows only what its socket has told it.

use std::collections::HashMap;
use std::io::{BufReader, Write};
use std::net::TcpStream;

use purview::PlayerId;

use super::wire;
use crate::Failure;

pub type Holdings = HashMap<u64, [f32; 2]>;

/// Plays until the server says goodbye, and returns what it holds then.
pub fn play(mut socket: &TcpStream, player: PlayerId) -> Result<Holdings, Failure> {
    socket.set_nodelay(true)?;
    let (mut input, mut rng, mut held) =
        (BufReader::new(socket), fastrand::Rng::with_seed(player.0), Holdings::new());
    let mut command = wire::STEER;
    loop {
        let (tag, id, at) = wire::take(&mut input)?;
        let is_possible = match tag {
            wire::EXIT => held.remove(&id).is_some(),
            wire::ENTER => held.insert(id, at).is_none(),
            wire::UPDATE => held.insert(id, at).is_some(),
            wire::END_OF_PACKET => {
                socket.write_all(&[command, rng.u8(..)])?;
                command = *[wire::STEER, wire::SHOOT, wire::SHOOT, wire::SHOOT, wire::MINE]
                    .get(rng.usize(..80))
                    .unwrap_or(&wire::WAIT);
                true
            }
            _ => return Ok(held),
        };
        if !is_possible {
            return Err(format!("record {tag} for entity {id} contradicts what it holds").into());
        }
    }
}
