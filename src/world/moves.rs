//! One tick's moves, sorted roughly by slot before they are made.
//!
//! They arrive in hash order. Made in that order, each would be a cache miss under a shard lock.

use super::table::{Placement, TickStamp};
use crate::collections::Trim;
use crate::geometry::Position;

/// Their placements fit in a core's own cache.
const SLOTS_PER_BIN: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Moves {
    bins: Vec<Vec<(u32, Position)>>,
}

impl Moves {
    /// Makes room for moves of the slots `0..slots`.
    pub fn begin(&mut self, slots: usize) {
        self.bins.resize_with(slots.div_ceil(SLOTS_PER_BIN), Vec::new);
    }

    #[inline]
    pub fn push(&mut self, slot: u32, position: Position) {
        self.bins[slot as usize / SLOTS_PER_BIN].push((slot, position));
    }

    /// Makes and forgets the moves. Returns whether there were any.
    pub fn make(&mut self, placements: &mut [Placement], now: TickStamp) -> bool {
        let has_moves = self.bins.iter().any(|bin| !bin.is_empty());
        for bin in &mut self.bins {
            bin.trim();
            for (slot, position) in bin.drain(..) {
                placements[slot as usize] = Placement { position, version: now };
            }
        }
        has_moves
    }
}
