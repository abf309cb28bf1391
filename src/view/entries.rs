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
        let ViewColumns { slots, distances, priorities } = self.columns;
        let len = slots.len();
        Self {
            columns: ViewColumns {
                slots,
                distances: &distances[..len],
                priorities: &priorities[..len],
            },
            ..self
        }
    }

    #[inline]
    fn entry(&self, at: usize) -> (Slot, f32, f32) {
        let ViewColumns { slots, distances, priorities } = self.columns;
        (slots.get(at), f32::from_bits(distances[at]), f32::from_bits(priorities[at]))
    }

    #[inline]
    pub fn seen(&self, at: usize) -> Seen<'a, T> {
        let (slot, distance, priority) = self.entry(at);
        Seen::new(self.table, slot, distance, priority)
    }

    #[inline]
    pub fn owned(&self, at: usize) -> OwnedEntry<T> {
        let (slot, distance, priority) = self.entry(at);
        OwnedEntry::new(self.table, slot, distance, priority)
    }
}

/// The order of a view.
impl<T> Compare for Entries<'_, T> {
    #[inline]
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let ViewColumns { slots, distances, priorities } = self.columns;
        let key = |at: usize| exact_key(priorities[at], distances[at]);
        let tie_break = |at: usize| self.table.tie_break(slots.get(at));
        key(a).cmp(&key(b)).then_with(|| tie_break(a).cmp(&tie_break(b)))
    }

    fn prefetch(&self, at: usize) {
        prefetch_at(&self.table.lineages, self.columns.slots.get(at).index());
    }
}

impl<T> Clone for Entries<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entries<'_, T> {}
