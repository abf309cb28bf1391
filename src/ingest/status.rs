//! What a change map notes about one entry. It is one word, so that an entity's entry is 32 bytes.
//!
//! ```text
//!  31                  5       4          3    2    1        0
//! [ the entity's slot    | has saved |    its changes    | epoch ]
//! ```

use super::epoch::Epoch;
use crate::index::Slot;

const EPOCH: u32 = 1;
const CHANGES: u32 = 0b111 << 1;
const HAS_SAVED: u32 = 1 << 4;
const SLOT_SHIFT: u32 = 5;
/// Stands for no slot. It is well over twice the highest `max_entities`: a tick may need that many,
/// since it reuses no slot that it has just freed.
const NO_SLOT: u32 = u32::MAX >> SLOT_SHIFT;
/// Takes the place of a ghost's slot, since the word has no bit to spare for saying so.
const READ_ONLY: u32 = NO_SLOT - 1;

/// The most that happened to an entry since it was last drained. Each may include those before it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Changes(u32);

impl Changes {
    /// An entity's position was written, or a player's viewpoints.
    pub(super) const MOVED: Self = Self(1 << 1);
    /// Anything but an entity's payload may have been written.
    pub(super) const REWRITTEN: Self = Self(2 << 1);
    /// An entity's payload was written, and says which of its parts changed.
    pub(super) const PARTS: Self = Self(3 << 1);
    /// Anything may have been written.
    pub(super) const REPLACED: Self = Self(4 << 1);
    pub(super) const REMOVED: Self = Self(5 << 1);

    #[inline]
    pub fn is_only_a_move(self) -> bool {
        self == Self::MOVED
    }

    /// Whether the payload's own word on its changed parts holds.
    pub fn has_known_parts(self) -> bool {
        self == Self::PARTS
    }

    /// If the entry has a value all the same, that is a new one under the same key.
    pub fn has_removal(self) -> bool {
        self == Self::REMOVED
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

    /// What it is once a drain has reported its changes, and has been told its slot.
    #[inline]
    pub fn drained(self, slot: Option<Slot>) -> Self {
        if self.is_read_only() { Self(READ_ONLY << SLOT_SHIFT) } else { Self::unchanged(slot) }
    }

    /// Whether users' writes are refused.
    #[inline]
    pub fn is_read_only(self) -> bool {
        cfg!(feature = "cluster") && self.0 >> SLOT_SHIFT == READ_ONLY
    }

    /// It lasts until a slot is set.
    #[cfg(feature = "cluster")]
    pub fn make_read_only(&mut self) {
        self.set_number(READ_ONLY);
    }

    /// Where the world keeps the entry. `None` if the world does not have it, or it is read-only.
    #[inline]
    pub fn slot(self) -> Option<Slot> {
        let number = self.0 >> SLOT_SHIFT;
        if number >= READ_ONLY { None } else { Some(Slot(number)) }
    }

    #[inline]
    pub fn set_slot(&mut self, slot: Option<Slot>) {
        debug_assert!(slot.is_none_or(|slot| slot.0 < READ_ONLY));
        self.set_number(slot.map_or(NO_SLOT, |slot| slot.0));
    }

    #[inline]
    fn set_number(&mut self, number: u32) {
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
        let most = changes.0.max(self.0 & CHANGES);
        self.0 = (self.0 & !(EPOCH | CHANGES)) | epoch | most;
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
