//! Sets by key, for the reverse indexes that removals clean up by.

use std::hash::Hash;

use super::{HashMap, HashSet, Trim};

/// An empty set takes no memory.
pub(crate) struct MultiMap<K, V>(HashMap<K, HashSet<V>>);

impl<K, V> Default for MultiMap<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash + Clone, V: Eq + Hash + Copy> MultiMap<K, V> {
    pub fn get<'a>(&'a self, key: &K) -> impl Iterator<Item = V> + use<'a, K, V> {
        self.0.get(key).into_iter().flatten().copied()
    }

    pub fn contains(&self, key: &K, value: V) -> bool {
        self.0.get(key).is_some_and(|values| values.contains(&value))
    }

    /// Returns false if it was there already.
    pub fn insert(&mut self, key: &K, value: V) -> bool {
        self.0.entry(key.clone()).or_default().insert(value)
    }

    /// Returns false if it was not there.
    pub fn remove(&mut self, key: &K, value: V) -> bool {
        let Some(values) = self.0.get_mut(key) else { return false };
        let was_present = values.remove(&value);
        values.trim();
        if values.is_empty() {
            self.0.remove(key);
            self.0.trim();
        }
        was_present
    }
}
