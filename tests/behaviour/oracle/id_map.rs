//! A map that goes through its ids in order, and finds one by its hash. The model looks up entities
//! for every player in every tick, and with a `BTreeMap` that would be its largest cost.

use std::collections::BTreeSet;
use std::ops::Index;

use foldhash::HashMap;

#[derive(Clone, Debug, Default)]
pub struct IdMap<V> {
    ids: BTreeSet<u64>,
    values: HashMap<u64, V>,
}

impl<V> IdMap<V> {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn contains_key(&self, id: &u64) -> bool {
        self.values.contains_key(id)
    }

    pub fn get(&self, id: &u64) -> Option<&V> {
        self.values.get(id)
    }

    pub fn get_mut(&mut self, id: &u64) -> Option<&mut V> {
        self.values.get_mut(id)
    }

    pub fn insert(&mut self, id: u64, value: V) -> Option<V> {
        self.ids.insert(id);
        self.values.insert(id, value)
    }

    pub fn remove(&mut self, id: &u64) -> Option<V> {
        self.ids.remove(id);
        self.values.remove(id)
    }

    pub fn keys(&self) -> impl Iterator<Item = &u64> {
        self.ids.iter()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&u64, &V)> {
        self.ids.iter().map(|id| (id, &self.values[id]))
    }
}

impl<V> Index<&u64> for IdMap<V> {
    type Output = V;

    fn index(&self, id: &u64) -> &V {
        &self.values[id]
    }
}
