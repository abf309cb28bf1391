//! Gives each new entity a slot near those of its neighbours.
//!
//! Entities that are seen together are read together, so a tick is quicker if their slots share
//! cache lines. A renumbering puts them in that order, and leaves gaps. Filling the nearest gap
//! then keeps the order through any number of spawns, with no further renumbering.

use super::locality::Locality;
use crate::index::{Slot, SlotSet};

/// A renumbering leaves the last slot of each run of this many free.
const RUN: usize = 8;
/// Where the entity in a slot was is remembered for one slot in this many.
const SLOTS_PER_LANDMARK: usize = 2 * RUN;

/// The slot that a renumbering gives to the entity with this place in its order.
pub(super) fn slot_for_place(place: usize) -> Slot {
    Slot::new(place + place / (RUN - 1))
}

/// The places in a renumbering's order whose entities become landmarks.
pub(super) fn landmark_places(entities: usize) -> impl Iterator<Item = usize> {
    (0..entities).step_by(SLOTS_PER_LANDMARK / RUN * (RUN - 1))
}

#[derive(Default)]
pub(super) struct FreeSlots {
    free: SlotSet,
    /// No slot from here on has been given out.
    end: usize,
    /// As of the last renumbering, and so sorted.
    landmarks: Vec<Locality>,
}

impl FreeSlots {
    pub fn after_renumbering(entities: usize, landmarks: Vec<Locality>) -> Self {
        let end = slot_for_place(entities).index();
        let mut free = SlotSet::default();
        for gap in (RUN - 1..end).step_by(RUN) {
            free.insert(Slot::new(gap));
        }
        Self { free, end, landmarks }
    }

    /// Every slot that has been given out is below this.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Where an entity in this place would be in the order of slots.
    pub fn home_of(&self, locality: Locality) -> Slot {
        let after = self.landmarks.partition_point(|&landmark| landmark <= locality);
        Slot::new((after * SLOTS_PER_LANDMARK).saturating_sub(SLOTS_PER_LANDMARK / 2))
    }

    pub fn take_near(&mut self, home: Slot) -> Slot {
        if let Some(slot) = self.free.nearest(home) {
            self.free.remove(slot);
            return slot;
        }
        self.end += 1;
        Slot::new(self.end - 1)
    }

    pub fn release(&mut self, slot: Slot) {
        self.free.insert(slot);
    }

    /// About so many slots, evenly spread, each with where its entity was at the last renumbering.
    pub fn sample(&self, count: usize) -> impl Iterator<Item = (Slot, Locality)> {
        let sampled = self.landmarks.iter().enumerate().step_by(self.landmarks.len() / count + 1);
        sampled.map(|(number, &landmark)| (Slot::new(number * SLOTS_PER_LANDMARK), landmark))
    }
}
