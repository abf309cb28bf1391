//! What a ledger notes about one entry, in one word.

use super::epoch::Epoch;

/// What happened to an entry since it was last drained, as bits.
pub(crate) type Changes = u32;
/// Only the part that changes every tick was written.
pub(crate) const MOVED: Changes = 1 << 1;
pub(crate) const REWRITTEN: Changes = 1 << 2;
/// It was removed. If it has a value too, that is a new life under the same key.
pub(crate) const REMOVED: Changes = 1 << 3;

const CHANGES: u32 = MOVED | REWRITTEN | REMOVED;
const EPOCH: u32 = 1;
const HAS_ASIDE: u32 = 1 << 4;
const TAG_SHIFT: u32 = 5;

/// The tag of an entry that the drainer does not hold. All others are lower.
pub(crate) const UNTAGGED: u32 = u32::MAX >> TAG_SHIFT;

#[derive(Clone, Copy)]
pub(super) struct Status(u32);

impl Status {
    /// With no changes and nothing set aside.
    #[inline]
    pub fn tagged(tag: u32) -> Self {
        Self(tag << TAG_SHIFT)
    }

    /// The drainer's own note of where it keeps the entry.
    #[inline]
    pub fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    pub fn changes(self) -> Changes {
        self.0 & CHANGES
    }

    /// Whether its changes were made in `epoch`.
    #[inline]
    pub fn is_of(self, epoch: Epoch) -> bool {
        self.0 & EPOCH == epoch
    }

    /// Whether the entry as the closed epoch left it is kept elsewhere.
    #[inline]
    pub fn has_aside(self) -> bool {
        self.0 & HAS_ASIDE != 0
    }

    #[inline]
    pub fn add(&mut self, changes: Changes, epoch: Epoch) {
        self.0 = self.0 & !EPOCH | epoch | changes;
    }

    /// Returns the changes that go aside.
    pub fn set_aside(&mut self) -> Changes {
        std::mem::replace(self, Self(self.0 & !CHANGES | HAS_ASIDE)).changes()
    }

    pub fn forget_aside(&mut self) {
        self.0 &= !HAS_ASIDE;
    }

    pub fn retag(&mut self, tag: u32) {
        self.0 = self.0 & !(UNTAGGED << TAG_SHIFT) | tag << TAG_SHIFT;
    }
}
