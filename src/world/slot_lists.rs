//! Lists of slots by key, from which any slot is removed in constant time.

use std::hash::Hash;

use smallvec::SmallVec;

use crate::collections::{HashMap, Trim};
use crate::index::Slot;

/// A slot is in at most one of the lists, which are in no particular order.
pub(super) struct SlotLists<K> {
    lists: HashMap<K, SmallVec<[Slot; 4]>>,
    /// By slot, its place in its list. It is stale for a slot that is in none.
    places: Vec<u32>,
}

impl<K> Default for SlotLists<K> {
    fn default() -> Self {
        Self { lists: HashMap::default(), places: Vec::new() }
    }
}

impl<K: Eq + Hash> SlotLists<K> {
    #[inline]
    pub fn get(&self, key: K) -> &[Slot] {
        self.lists.get(&key).map_or(&[], |list| list)
    }

    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }

    pub fn insert(&mut self, key: K, slot: Slot) {
        if slot.index() >= self.places.len() {
            self.places.resize(slot.index() + 1, 0);
        }
        let list = self.lists.entry(key).or_default();
        self.places[slot] = list.len() as u32;
        list.push(slot);
    }

    /// Returns false if the slot was not in that list.
    pub fn remove(&mut self, key: K, slot: Slot) -> bool {
        let Some(list) = self.lists.get_mut(&key) else { return false };
        let place = self.places.get(slot.index()).map_or(0, |&place| place as usize);
        if list.get(place) != Some(&slot) {
            return false;
        }
        list.swap_remove(place);
        if let Some(&moved) = list.get(place) {
            self.places[moved] = place as u32;
        }
        list.trim();
        if list.is_empty() {
            self.lists.remove(&key);
            self.lists.trim();
        }
        true
    }

    pub fn renumbered(self, new_key: impl Fn(K) -> K, new_slot: impl Fn(Slot) -> Slot) -> Self
    where
        K: Copy,
    {
        let mut renumbered = Self::default();
        for (key, list) in self.lists {
            for slot in list {
                renumbered.insert(new_key(key), new_slot(slot));
            }
        }
        renumbered
    }
}
