//! Lists of slots by key, from which any slot is removed in constant time.

use std::hash::Hash;

use crate::collections::{HashMap, Trim};
use crate::index::Slot;

/// A slot is in at most one of the lists, which are in no particular order. They are linked, so
/// whoever has kept the first slot of one can go through it with no lookup.
pub(super) struct SlotLists<K> {
    firsts: HashMap<K, Slot>,
    /// By slot. Both are `END` for a slot that is in no list.
    links: Vec<Links>,
}

#[derive(Clone, Copy)]
struct Links {
    previous: Slot,
    next: Slot,
}

const END: Slot = Slot(u32::MAX);
const UNLINKED: Links = Links { previous: END, next: END };

impl<K> Default for SlotLists<K> {
    fn default() -> Self {
        Self { firsts: HashMap::default(), links: Vec::new() }
    }
}

impl<K: Eq + Hash> SlotLists<K> {
    #[inline]
    pub fn first(&self, key: K) -> Option<Slot> {
        self.firsts.get(&key).copied()
    }

    #[inline]
    pub fn get(&self, key: K) -> impl Iterator<Item = Slot> {
        self.starting_at(self.first(key))
    }

    /// The list whose [`first`](Self::first) this is.
    #[inline]
    pub fn starting_at(&self, first: Option<Slot>) -> impl Iterator<Item = Slot> {
        std::iter::successors(first, |&slot| {
            let next = self.links[slot].next;
            if next == END { None } else { Some(next) }
        })
    }

    pub fn is_empty(&self) -> bool {
        self.firsts.is_empty()
    }

    /// The slot must be in no list.
    pub fn insert(&mut self, key: K, slot: Slot) {
        if slot.index() >= self.links.len() {
            self.links.resize(slot.index() + 1, UNLINKED);
        }
        debug_assert!(self.links[slot].previous == END && self.links[slot].next == END);
        if let Some(next) = self.firsts.insert(key, slot) {
            self.links[slot].next = next;
            self.links[next].previous = slot;
        }
    }

    /// Returns false if the slot was not in that list. It must not be in any other.
    pub fn remove(&mut self, key: K, slot: Slot) -> bool {
        let Some(&Links { previous, next }) = self.links.get(slot.index()) else { return false };
        if previous != END {
            self.links[previous].next = next;
        } else if self.firsts.get(&key) != Some(&slot) {
            return false;
        } else if next != END {
            self.firsts.insert(key, next);
        } else {
            self.firsts.remove(&key);
            self.firsts.trim();
        }
        if next != END {
            self.links[next].previous = previous;
        }
        self.links[slot] = UNLINKED;
        true
    }

    pub fn renumbered(self, new_key: impl Fn(K) -> K, new_slot: impl Fn(Slot) -> Slot) -> Self
    where
        K: Copy,
    {
        let mut renumbered = Self::default();
        for (&key, &first) in &self.firsts {
            for slot in self.starting_at(Some(first)) {
                renumbered.insert(new_key(key), new_slot(slot));
            }
        }
        renumbered
    }
}
