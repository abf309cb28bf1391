//! One view's entries in stored order, as ranking, deltas and packets read them.

use std::cmp::Ordering;

use super::seen::{OwnedEntry, Seen};
use crate::cache::prefetch_at;
use crate::frame::ViewColumns;
use crate::index::Slot;
use crate::ranking::{Compare, exact_key};
use crate::world::EntityTable;

/// A view's columns, with the table that its slots refer to.
pub(crate) struct Entries<'a, T> {
    pub table: &'a EntityTable<T>,
    pub columns: ViewColumns<'a>,
}

impl<'a, T> Entries<'a, T> {
    /// With columns of one length, each entry needs one bounds check.
    #[inline]
    pub fn trimmed(self) -> Self {
        let len = self.columns.slots.len();
        let distances = &self.columns.distances[..len];
        let priorities = self.columns.priorities.map(|priorities| &priorities[..len]);
        Self { columns: ViewColumns { distances, priorities, ..self.columns }, ..self }
    }

    #[inline]
    fn entry(&self, place: usize) -> (Slot, f32, f32) {
        let ViewColumns { slots, distances, priorities, formula, .. } = self.columns;
        let distance = f32::from_bits(distances[place]);
        // With `get`, the compiler drops all this for a reader who does not ask for the priority.
        let priority = match priorities.and_then(|priorities| priorities.get(place)) {
            Some(&bits) => f32::from_bits(bits),
            None => formula.plain_priority(distance),
        };
        (slots.get(place), distance, priority)
    }

    #[inline]
    pub fn seen(&self, place: usize) -> Seen<'a, T> {
        let (slot, distance, priority) = self.entry(place);
        Seen::new(self.table, slot, self.columns.access, distance, priority)
    }

    #[inline]
    pub fn owned(&self, place: usize) -> OwnedEntry<T> {
        let (slot, distance, priority) = self.entry(place);
        OwnedEntry::new(self.table, slot, self.columns.access, distance, priority)
    }
}

/// The order of a view.
impl<T> Compare for Entries<'_, T> {
    #[inline]
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let ViewColumns { slots, distances, priorities, .. } = self.columns;
        let priority = |place: usize| priorities.map_or(0, |priorities| priorities[place]);
        let key = |place: usize| exact_key(priority(place), distances[place]);
        let tie_break = |place: usize| self.table.tie_break(slots.get(place));
        key(a).cmp(&key(b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
    }

    fn prefetch(&self, place: usize) {
        prefetch_at(&self.table.lineages, self.columns.slots.get(place).index());
    }
}

impl<T> Clone for Entries<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entries<'_, T> {}
