//! Finds a slot's place in a view, for readers that have no array over all slots.

use crate::index::{Slot, SlotList};

/// So sparse that a search nearly always ends at a bucket's first entry, and so is predicted.
const BUCKETS_PER_ENTRY: usize = 8;
/// Ends a bucket's list.
const END: u32 = u32::MAX;

/// A hash table that is built anew for each use, which lets the connections on one thread share it,
/// and so find it in the cache. With the standard `HashMap` instead, a packet takes half as long
/// again.
#[derive(Default)]
pub(crate) struct SlotLookup {
    /// By bucket, the place of its first entry.
    firsts: Vec<u32>,
    /// By place, the next entry in the same bucket.
    nexts: Vec<u32>,
}

impl SlotLookup {
    /// The longest list that it has memory for.
    pub fn capacity(&self) -> usize {
        self.nexts.capacity()
    }

    /// Makes room for a list of this length.
    pub fn reserve(&mut self, len: usize) {
        self.firsts.clear();
        self.firsts.reserve(BUCKETS_PER_ENTRY * len);
        self.nexts.clear();
        self.nexts.reserve(len);
    }

    pub fn rebuild(&mut self, slots: SlotList<'_>) {
        self.firsts.clear();
        self.firsts.resize(BUCKETS_PER_ENTRY * slots.len().max(1), END);
        self.nexts.clear();
        let firsts = &mut self.firsts[..];
        self.nexts.extend(slots.iter().enumerate().map(|(place, slot)| {
            std::mem::replace(&mut firsts[bucket(slot, firsts.len())], place as u32)
        }));
    }

    /// `slots` must be the list that it was built from.
    #[inline]
    pub fn find(&self, slots: SlotList<'_>, slot: Slot) -> Option<usize> {
        let mut place = self.firsts[bucket(slot, self.firsts.len())] as usize;
        // `END` is past every place, so `get` ends the search there.
        while *slots.numbers().get(place)? != slot.0 {
            place = self.nexts[place] as usize;
        }
        Some(place)
    }
}

/// Fibonacci hashing, scaled to the number of buckets without a division.
#[inline]
fn bucket(slot: Slot, buckets: usize) -> usize {
    let hash = slot.0.wrapping_mul(0x9E37_79B9);
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}
