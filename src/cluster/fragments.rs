//! Cuts a message into fragments that a link can carry, and puts it together again.
//!
//! ```text
//! "PRVW" │ version │ fingerprint │ from │ to │ tick │ number │ count │ a piece of the message
//! ```
//!
//! A *beacon* is a header alone, addressed to nobody. It tells other nodes that this one exists.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::stats::RefusalCause;
use super::wire::encode;
use crate::id::NodeId;

const MAGIC: [u8; 4] = *b"PRVW";
const VERSION: u16 = 1;

/// A quarter of what NATS carries by default.
pub(super) const MOST_FRAGMENT_BYTES: usize = 256 << 10;
pub(super) const MOST_MESSAGE_BYTES: usize = 64 << 20;
const MOST_HEADER_BYTES: usize = 64;
const MOST_PIECE_BYTES: usize = MOST_FRAGMENT_BYTES - MOST_HEADER_BYTES;
const MOST_PIECES: usize = MOST_MESSAGE_BYTES / MOST_PIECE_BYTES;

/// What comes after the magic number and the version, which no later version may move.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Header {
    fingerprint: u64,
    pub from: NodeId,
    /// `None` in a beacon.
    pub to: Option<NodeId>,
    pub tick: u64,
    /// Which of the message's pieces it has, counting from 0.
    number: u32,
    count: u32,
}

/// What all of one node's headers have in common.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    pub node: NodeId,
    pub fingerprint: u64,
}

impl Signature {
    pub fn beacon(self, tick: u64) -> Vec<u8> {
        let Self { node: from, fingerprint } = self;
        fragment(Header { fingerprint, from, to: None, tick, number: 0, count: 1 }, &[])
    }

    pub fn split(
        self,
        to: NodeId,
        tick: u64,
        message: &[u8],
    ) -> Result<Vec<Vec<u8>>, RefusalCause> {
        let pieces = message.chunks(MOST_PIECE_BYTES);
        if pieces.len() > MOST_PIECES {
            return Err(RefusalCause::Oversized);
        }
        let Self { node: from, fingerprint } = self;
        let count = pieces.len() as u32;
        let header = |number| Header { fingerprint, from, to: Some(to), tick, number, count };
        Ok(pieces.zip(0..).map(|(piece, number)| fragment(header(number), piece)).collect())
    }

    /// Parts a fragment into its header and its piece.
    pub fn open(self, fragment: &[u8]) -> Result<(Header, &[u8]), RefusalCause> {
        if fragment.len() > MOST_FRAGMENT_BYTES {
            return Err(RefusalCause::Oversized);
        }
        let rest = match postcard::take_from_bytes(fragment) {
            Ok(((MAGIC, VERSION), rest)) => rest,
            Ok(((MAGIC, _), _)) => return Err(RefusalCause::ForeignVersion),
            _ => return Err(RefusalCause::Malformed),
        };
        let (header, piece): (Header, _) =
            postcard::take_from_bytes(rest).map_err(|_| RefusalCause::Malformed)?;
        if header.fingerprint != self.fingerprint {
            return Err(RefusalCause::ForeignSettings);
        }
        if header.count as usize > MOST_PIECES || piece.len() > MOST_PIECE_BYTES {
            return Err(RefusalCause::Oversized);
        }
        let is_beacon_with_piece = header.to.is_none() && !piece.is_empty();
        if header.number >= header.count || is_beacon_with_piece {
            return Err(RefusalCause::Malformed);
        }
        Ok((header, piece))
    }
}

fn fragment(header: Header, piece: &[u8]) -> Vec<u8> {
    [&encode(&(MAGIC, VERSION, header)), piece].concat()
}

impl Header {
    pub fn is_whole_message(&self) -> bool {
        self.count == 1
    }
}

/// The pieces so far of one peer's message. It holds one at a time, which bounds its memory.
#[derive(Default)]
pub(super) struct Assembly {
    /// The tick and the count of that message.
    message: (u64, u32),
    pieces: BTreeMap<u32, Vec<u8>>,
}

impl Assembly {
    /// Returns the message, if this piece makes it whole.
    pub fn add(&mut self, header: &Header, piece: &[u8]) -> Option<Vec<u8>> {
        let message = (header.tick, header.count);
        if message != self.message {
            *self = Self { message, pieces: BTreeMap::new() };
        }
        self.pieces.insert(header.number, piece.to_vec());
        if self.pieces.len() < header.count as usize {
            return None;
        }
        Some(Vec::from_iter(std::mem::take(&mut self.pieces).into_values()).concat())
    }
}
