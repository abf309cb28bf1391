//! What a change map notes about one entry. It is one word, so that an entity's entry is 32 bytes.
//!
//! ```text
//!  31                  5       4          3    2    1        0
//! [ the entity's slot    | has saved | the three changes | epoch ]
//! ```

use super::epoch::Epoch;
use crate::index::Slot;

const EPOCH: u32 = 1;
const CHANGES: u32 = Changes::MOVED.0 | Changes::REWRITTEN.0 | Changes::REMOVED.0;
const HAS_SAVED: u32 = 1 << 4;
const SLOT_SHIFT: u32 = 5;
/// Stands for no slot. It is well over twice the highest `max_entities`: a tick may need that many,
/// since it reuses no slot that it has just freed.
const NO_SLOT: u32 = u32::MAX >> SLOT_SHIFT;

/// What happened to an entry since it was last drained. Several can hold at once.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Changes(u32);

impl Changes {
    /// An entity's position was written, or a player's viewpoints.
    pub(super) const MOVED: Self = Self(1 << 1);
    /// Anything may have been written.
    pub(super) const REWRITTEN: Self = Self(1 << 2);
    pub(super) const REMOVED: Self = Self(1 << 3);

    #[inline]
    pub fn is_only_a_move(self) -> bool {
        self == Self::MOVED
    }

    /// If the entry has a value all the same, that is a new one under the same key.
    pub fn has_removal(self) -> bool {
        self.0 & Self::REMOVED.0 != 0
    }
}

#[derive(Clone, Copy)]
pub(super) struct Status(u32);

impl Status {
    /// With no changes and nothing saved.
    #[inline]
    pub fn unchanged(slot: Option<Slot>) -> Self {
        let mut status = Self(0);
        status.set_slot(slot);
        status
    }

    /// Where the world keeps the entry. `None` if the world does not have it.
    #[inline]
    pub fn slot(self) -> Option<Slot> {
        let number = self.0 >> SLOT_SHIFT;
        if number == NO_SLOT { None } else { Some(Slot(number)) }
    }

    #[inline]
    pub fn set_slot(&mut self, slot: Option<Slot>) {
        debug_assert!(slot.is_none_or(|slot| slot.0 < NO_SLOT));
        let number = slot.map_or(NO_SLOT, |slot| slot.0);
        let other_bits = self.0 & ((1 << SLOT_SHIFT) - 1);
        self.0 = (number << SLOT_SHIFT) | other_bits;
    }

    #[inline]
    pub fn has_changes(self) -> bool {
        self.0 & CHANGES != 0
    }

    #[inline]
    pub fn changes(self) -> Changes {
        Changes(self.0 & CHANGES)
    }

    /// The epoch in which its changes were made.
    #[inline]
    pub fn epoch(self) -> Epoch {
        debug_assert!(self.has_changes());
        self.0 & EPOCH
    }

    #[inline]
    pub fn add_changes(&mut self, changes: Changes, epoch: Epoch) {
        debug_assert!(!self.has_changes() || self.epoch() == epoch, "two epochs would be mixed");
        self.0 = (self.0 & !EPOCH) | epoch | changes.0;
    }

    /// Whether the entry as the closed epoch left it is among the map's saved ones.
    #[inline]
    pub fn has_saved(self) -> bool {
        self.0 & HAS_SAVED != 0
    }

    /// Notes that the entry was saved, and that its changes so far went with it.
    pub fn mark_saved(&mut self) {
        self.0 = (self.0 & !CHANGES) | HAS_SAVED;
    }

    pub fn forget_saved(&mut self) {
        self.0 &= !HAS_SAVED;
    }
}
