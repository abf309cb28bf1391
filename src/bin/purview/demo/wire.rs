//! The bytes between a bot and its connection. The bot answers each packet with one command.

use std::io::{self, Read};

/// A tag, an id, and x and y.
pub const RECORD_BYTES: usize = 17;

pub const EXIT: u8 = 0;
pub const ENTER: u8 = 1;
pub const UPDATE: u8 = 2;
pub const END_OF_PACKET: u8 = 3;
pub const GOODBYE: u8 = 4;

/// A command is one of these, and a heading in 256ths of a turn.
pub const WAIT: u8 = 0;
pub const STEER: u8 = 1;
pub const SHOOT: u8 = 2;
pub const MINE: u8 = 3;

pub fn put(packet: &mut Vec<u8>, tag: u8, id: u64, [x, y]: [f32; 2]) {
    packet.push(tag);
    packet.extend(id.to_le_bytes());
    packet.extend([x, y].map(f32::to_le_bytes).as_flattened());
}

pub fn take(input: &mut impl Read) -> io::Result<(u8, u64, [f32; 2])> {
    let ([tag], id) = (bytes(input)?, u64::from_le_bytes(bytes(input)?));
    Ok((tag, id, [bytes(input)?, bytes(input)?].map(f32::from_le_bytes)))
}

pub fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}
