//! Stands in for dashmap: two locked shards, scanned one after the other.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use super::{Mutex, MutexGuard, lock};

pub(crate) struct ShardedMap<K, V>([Mutex<Vec<(K, V)>>; 2]);

pub(crate) fn sharded_map<K, V>() -> ShardedMap<K, V> {
    ShardedMap([Mutex::new(Vec::new()), Mutex::new(Vec::new())])
}

/// Even keys go to the first shard, so a model decides what is scanned first.
struct Parity(u64);

impl Hasher for Parity {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>();
    }

    fn finish(&self) -> u64 {
        self.0 % 2
    }
}

pub(crate) struct Ref<'a, K, V>(MutexGuard<'a, Vec<(K, V)>>, usize);
pub(crate) struct Entry<'a, K, V>(&'a ShardedMap<K, V>, K);

impl<K: Eq + Hash, V> ShardedMap<K, V> {
    /// The place is past the end if the key is absent.
    fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Ref<'_, K, V>
    where
        K: Borrow<Q>,
    {
        let mut parity = Parity(0);
        key.hash(&mut parity);
        let shard = lock(&self.0[parity.finish() as usize]);
        let at = shard.iter().position(|entry| entry.0.borrow() == key).unwrap_or(shard.len());
        Ref(shard, at)
    }

    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<Ref<'_, K, V>>
    where
        K: Borrow<Q>,
    {
        Some(self.find(key)).filter(|found| found.1 < found.0.len())
    }

    pub fn get_mut(&self, key: &K) -> Option<Ref<'_, K, V>> {
        self.get(key)
    }

    pub fn entry(&self, key: K) -> Entry<'_, K, V> {
        Entry(self, key)
    }

    pub fn remove_if_mut(&self, key: &K, remove: impl FnOnce(&K, &mut V) -> bool) {
        if let Some(mut found) = self.get(key)
            && remove(key, &mut found)
        {
            found.0.remove(found.1);
        }
    }

    pub fn insert(&self, key: K, value: V) {
        let mut found = self.find(&key);
        assert_eq!(found.1, found.0.len(), "a value that was set aside is overwritten");
        found.0.push((key, value));
    }

    pub fn remove(&self, key: &K) -> Option<(K, V)> {
        self.get(key).map(|mut found| found.0.remove(found.1))
    }

    pub fn retain(&self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        self.0.iter().for_each(|shard| lock(shard).retain_mut(|(key, value)| keep(key, value)));
    }

    pub fn capacity(&self) -> usize {
        0
    }

    pub fn shrink_to_fit(&self) {}
}

impl<'a, K: Eq + Hash, V> Entry<'a, K, V> {
    pub fn or_insert_with(self, value: impl FnOnce() -> V) -> Ref<'a, K, V> {
        let mut found = self.0.find(&self.1);
        if found.1 == found.0.len() {
            found.0.push((self.1, value()));
        }
        found
    }
}

impl<K, V> Deref for Ref<'_, K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.0[self.1].1
    }
}

impl<K, V> DerefMut for Ref<'_, K, V> {
    fn deref_mut(&mut self) -> &mut V {
        &mut self.0[self.1].1
    }
}
