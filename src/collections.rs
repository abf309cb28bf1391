//! Hash maps with the crate's hasher, sorted sets, and the one policy for giving memory back.

mod multi_map;

use std::collections::VecDeque;
use std::hash::Hash;

pub(crate) use multi_map::MultiMap;

use crate::index::{PlayerIndex, Slot};
use crate::sync::HashState;

pub(crate) type HashMap<K, V> = std::collections::HashMap<K, V, HashState>;
pub(crate) type HashSet<K> = std::collections::HashSet<K, HashState>;

/// A collection that can give back the room left over from a past peak.
pub(crate) trait Trim {
    /// Shrinks it if it is mostly empty. Repeated calls cost amortised constant time.
    fn trim(&mut self);
}

/// Memory is given back only when less than one part in this many is in use. Growing doubles a
/// collection, so one that swings in size is never shrunk and grown in turn.
const WASTE_FACTOR: usize = 4;
/// The spare places that any collection may keep. There can be one for each player, so it is small.
const COLLECTION_SLACK: usize = 32;
/// The spare places that a reused buffer may keep, so that ordinary use never reallocates it.
const BUFFER_SLACK: usize = 1024;

fn is_oversized(capacity: usize, needed: usize) -> bool {
    capacity > WASTE_FACTOR * needed + COLLECTION_SLACK
}

/// Whether a buffer that is filled again and again should give back the room from a past peak.
pub(crate) fn is_buffer_oversized(capacity: usize, needed: usize) -> bool {
    capacity > WASTE_FACTOR * needed + BUFFER_SLACK
}

impl<T> Trim for Vec<T> {
    fn trim(&mut self) {
        if is_oversized(self.capacity(), self.len()) {
            self.shrink_to_fit();
        }
    }
}

impl<A: smallvec::Array> Trim for smallvec::SmallVec<A> {
    fn trim(&mut self) {
        if is_oversized(self.capacity(), self.len()) {
            self.shrink_to_fit();
        }
    }
}

/// A queue is filled and emptied again and again, so it keeps as much room as a buffer does.
impl<T> Trim for VecDeque<T> {
    fn trim(&mut self) {
        if is_buffer_oversized(self.capacity(), self.len()) {
            self.shrink_to_fit();
        }
    }
}

impl<K: Eq + Hash, V> Trim for HashMap<K, V> {
    fn trim(&mut self) {
        if is_oversized(self.capacity(), self.len()) {
            self.shrink_to_fit();
        }
    }
}

impl<K: Eq + Hash> Trim for HashSet<K> {
    fn trim(&mut self) {
        if is_oversized(self.capacity(), self.len()) {
            self.shrink_to_fit();
        }
    }
}

/// Adds `item` to a sorted set. Returns false if it was there already.
pub(crate) fn insert_sorted<T: Ord>(set: &mut Vec<T>, item: T) -> bool {
    let Err(at) = set.binary_search(&item) else { return false };
    set.insert(at, item);
    true
}

/// Takes `item` out of a sorted set. Returns false if it was not there.
pub(crate) fn remove_sorted<T: Ord>(set: &mut Vec<T>, item: &T) -> bool {
    let Ok(at) = set.binary_search(item) else { return false };
    set.remove(at);
    set.trim();
    true
}

pub(crate) fn sorted_set<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// For a column that is only as long as the last slot which has a value needs.
pub(crate) fn set_in_rare_column<V: Default>(column: &mut Vec<V>, slot: Slot, value: V) {
    if column.len() <= slot.index() {
        column.resize_with(slot.index() + 1, V::default);
    }
    column[slot] = value;
}

/// Rearranges a list by player so that index `i` holds what stood at `order[i]`.
pub(crate) fn permute<T>(items: &mut Vec<T>, order: &[PlayerIndex]) {
    let mut old: Vec<Option<T>> = std::mem::take(items).into_iter().map(Some).collect();
    *items = order.iter().map(|&at| old[at].take().expect("no place is named twice")).collect();
}
