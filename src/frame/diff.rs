//! The one comparison of two views: what left, what entered, and what stayed.
//!
//! Deltas, packets and the inspector all go by it. They differ only in how they find an entity in
//! the earlier view: the tick has an array over all slots at hand, and the others keep a
//! [`KnownView`](super::KnownView).

use crate::index::{Slot, SlotList};

/// The result of a comparison. Keep it for the next, which then allocates nothing.
#[derive(Default)]
pub(crate) struct ViewDiff {
    /// For each place in the earlier view, its place in the later one, or `GONE`.
    destinations: Vec<u32>,
    entered: Vec<usize>,
    exited: Vec<usize>,
}

const GONE: u32 = u32::MAX;

impl ViewDiff {
    /// Compares an earlier view of `earlier_len` entries with a later one.
    ///
    /// `earlier_place` takes a slot of the later view, and tells where that entity stood in the
    /// earlier one. Another generation of its id does not count: to a view that is another entity.
    #[inline]
    pub fn compare(
        &mut self,
        earlier_len: usize,
        earlier_place: impl Fn(Slot) -> Option<usize>,
        later: SlotList<'_>,
    ) {
        self.entered.clear();
        self.destinations.clear();
        self.destinations.resize(earlier_len, GONE);
        let destinations = &mut self.destinations[..];
        for (place, slot) in later.iter().enumerate() {
            match earlier_place(slot) {
                Some(origin) => {
                    debug_assert_eq!(destinations[origin], GONE, "a view lists an entity twice");
                    destinations[origin] = place as u32;
                }
                None => self.entered.push(place),
            }
        }

        // Knowing how many exited lets the search for them stop at the last, or not begin.
        let stayed = later.len() - self.entered.len();
        let gone = destinations.iter().enumerate().filter(|&(_, &destination)| destination == GONE);
        self.exited.clear();
        for (place, _) in gone.take(earlier_len - stayed) {
            self.exited.push(place);
        }
    }

    /// Each place in the earlier view that is in both, with its place in the later one.
    #[inline]
    pub fn stayed(&self) -> impl Iterator<Item = (usize, usize)> {
        let places = self.destinations.iter().enumerate();
        places.filter(|&(_, &to)| to != GONE).map(|(from, &to)| (from, to as usize))
    }

    /// Places in the later view, in order.
    #[inline]
    pub fn entered(&self) -> &[usize] {
        &self.entered
    }

    /// Places in the earlier view, in order.
    #[inline]
    pub fn exited(&self) -> &[usize] {
        &self.exited
    }
}
