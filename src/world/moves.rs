//! One tick's moves, sorted roughly by slot before they are made.
//!
//! They arrive in hash order. Made in that order, each would be a cache miss under a shard lock.

use super::table::{Placement, TickStamp};
use crate::collections::Trim;
use crate::geometry::Position;
use crate::index::Slot;

/// Their placements fit in a core's own cache.
const SLOTS_PER_BIN: usize = 1 << 14;

#[derive(Default)]
pub(super) struct Moves {
    bins: Vec<Vec<(Slot, Position)>>,
}

impl Moves {
    /// Makes room for moves of the slots below `slot_count`.
    pub fn make_room(&mut self, slot_count: usize) {
        self.bins.resize_with(slot_count.div_ceil(SLOTS_PER_BIN), Vec::new);
    }

    #[inline]
    pub fn push(&mut self, slot: Slot, position: Position) {
        self.bins[slot.index() / SLOTS_PER_BIN].push((slot, position));
    }

    pub fn is_empty(&self) -> bool {
        self.bins.iter().all(Vec::is_empty)
    }

    /// Makes and forgets the moves.
    pub fn apply(&mut self, placements: &mut [Placement], now: TickStamp) {
        for bin in &mut self.bins {
            bin.trim();
            for (slot, position) in bin.drain(..) {
                placements[slot] = Placement { position, version: now };
            }
        }
    }
}
