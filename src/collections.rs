//! Hash maps with the crate's hasher, and helpers that keep memory in step with what is live.

use std::hash::Hash;

use crate::sync::HashState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, HashState>;
pub(crate) type HashSet<K> = std::collections::HashSet<K, HashState>;

/// A collection that can give back the room left over from a past peak.
pub(crate) trait Trim {
    /// Shrinks it if it is mostly empty. Repeated calls cost amortised constant time.
    fn trim(&mut self);
}

fn is_oversized(len: usize, capacity: usize) -> bool {
    capacity > 4 * len + 32
}

/// As for [`Trim`], but slower to say so, for buffers that ordinary use must never reallocate.
pub(crate) fn is_peak_over(capacity: usize, len: usize) -> bool {
    capacity > 4 * len + 1024
}

impl<T> Trim for Vec<T> {
    fn trim(&mut self) {
        if is_oversized(self.len(), self.capacity()) {
            self.shrink_to_fit();
        }
    }
}

impl<K: Eq + Hash, V> Trim for HashMap<K, V> {
    fn trim(&mut self) {
        if is_oversized(self.len(), self.capacity()) {
            self.shrink_to_fit();
        }
    }
}

impl<K: Eq + Hash> Trim for HashSet<K> {
    fn trim(&mut self) {
        if is_oversized(self.len(), self.capacity()) {
            self.shrink_to_fit();
        }
    }
}

/// Puts `item` into a sorted vector or takes it out. Returns whether that changed the vector.
pub(crate) fn set_member<T: Ord>(sorted: &mut Vec<T>, item: T, member: bool) -> bool {
    match (sorted.binary_search(&item), member) {
        (Err(at), true) => sorted.insert(at, item),
        (Ok(at), false) => {
            sorted.remove(at);
            sorted.trim();
        }
        _ => return false,
    }
    true
}

pub(crate) fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// Rearranges `items` so that place `i` holds what stood at `order[i]`.
pub(crate) fn permute<T>(items: &mut Vec<T>, order: &[u32]) {
    let mut old: Vec<Option<T>> = std::mem::take(items).into_iter().map(Some).collect();
    *items =
        order.iter().map(|&at| old[at as usize].take().expect("no place is named twice")).collect();
}
