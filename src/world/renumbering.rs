//! Which slot each entity got when the slots were last packed.

use super::free_slots::slot_for_place;
use crate::index::Slot;

/// It lists only the entities that were live, so it is no larger than the world that it left.
#[derive(Default)]
pub(crate) struct SparseRenumbering {
    /// (old, new), sorted.
    pairs: Vec<(Slot, Slot)>,
}

impl SparseRenumbering {
    /// `None` if `old` was free.
    pub fn new_slot(&self, old: Slot) -> Option<Slot> {
        let at = self.pairs.binary_search_by_key(&old, |&(old, _)| old).ok()?;
        Some(self.pairs[at].1)
    }
}

/// It has a place for every old slot, so it is quick to ask, and is kept only while the tick needs
/// it.
pub(crate) struct Renumbering {
    /// A free slot has `NO_SLOT`.
    new_slots: Vec<Slot>,
}

impl Renumbering {
    /// Gives slots, in turn, to the entities in `order`. Every old slot is below `slot_count`.
    pub(super) fn new(order: &[Slot], slot_count: usize) -> Self {
        let mut new_slots = vec![NO_SLOT; slot_count];
        for (place, &old) in order.iter().enumerate() {
            debug_assert_eq!(new_slots[old], NO_SLOT, "an entity is listed twice");
            new_slots[old] = slot_for_place(place);
        }
        Self { new_slots }
    }

    /// `old` must have been live.
    #[inline]
    pub fn new_slot(&self, old: Slot) -> Slot {
        debug_assert_ne!(self.new_slots[old], NO_SLOT);
        self.new_slots[old]
    }

    pub(super) fn to_sparse(&self) -> SparseRenumbering {
        let pairs = self.new_slots.iter().enumerate().map(|(old, &new)| (Slot::new(old), new));
        SparseRenumbering { pairs: pairs.filter(|&(_, new)| new != NO_SLOT).collect() }
    }
}

const NO_SLOT: Slot = Slot(u32::MAX);
