//! The crate's own numbers for entities and players. Users' ids are in `id`.

/// An entity's row in every column of the world.
pub(crate) type Slot = u32;

/// A player's place in the order in which players are resolved, and so among a tick's views.
pub(crate) type PlayerIndex = u32;

/// Slots that are stored as plain numbers, because vector kernels read or write them.
#[derive(Clone, Copy, Default)]
pub(crate) struct SlotList<'a>(&'a [u32]);

impl<'a> SlotList<'a> {
    #[inline]
    pub fn new(numbers: &'a [u32]) -> Self {
        Self(numbers)
    }

    #[inline]
    pub fn numbers(self) -> &'a [u32] {
        self.0
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn get(self, place: usize) -> Slot {
        self.0[place]
    }

    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Slot> + use<'a> {
        self.0.iter().copied()
    }

    pub fn contains(self, slot: Slot) -> bool {
        self.0.contains(&slot)
    }
}

/// The slots below `count`, in order.
#[inline]
pub(crate) fn all_slots(count: usize) -> impl Iterator<Item = Slot> {
    0..count as Slot
}
