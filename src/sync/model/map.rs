//! Stands in for dashmap.
//!
//! It has eight locked shards, which a scan takes one after the other. Small ids that differ by
//! less than eight never share one, so writes to them are no more ordered than in the real map.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, DerefMut};

use loom::sync::{Mutex, MutexGuard};

use super::step::{Parcel, Unseen};
use crate::sync::lock;

const SHARDS: usize = 8;

pub(crate) struct ShardedMap<K, V> {
    shards: Vec<Shard<K, V>>,
}

pub(crate) fn sharded_map<K, V>() -> ShardedMap<K, V> {
    let unused = |_| Shard {
        entries: Mutex::new(Vec::new()),
        scans_while_unused: Unseen::new(Some(Vec::new())),
    };
    ShardedMap { shards: (0..SHARDS).map(unused).collect() }
}

pub(crate) fn read_all<K: Eq + Hash, V>(map: &ShardedMap<K, V>, mut visit: impl FnMut(&K, &V)) {
    map.retain(|key, value| {
        visit(key, value);
        true
    });
}

/// It locks a shard for each key, so other threads get in wherever they could with one lock for
/// all. It takes the keys in their given order, where the real one goes shard by shard.
pub(crate) fn retain_among<K: Eq + Hash, V, I>(
    map: &ShardedMap<K, V>,
    items: &[I],
    key_of: impl Fn(&I) -> &K,
    mut keep: impl FnMut(&I, &mut V) -> bool,
) {
    for item in items {
        map.remove_if_mut(key_of(item), |_, value| !keep(item, value));
    }
}

struct Shard<K, V> {
    entries: Mutex<Vec<(K, V)>>,
    /// A parcel from each scan that passed before the shard's first insert, and `None` from then
    /// on.
    ///
    /// Such a scan takes no lock, because loom would try every order of two scans at every empty
    /// shard. The first insert opens the parcels, and so is ordered with each scan as the lock
    /// would order it.
    scans_while_unused: Unseen<Option<Vec<Parcel<()>>>>,
}

impl<K, V> Shard<K, V> {
    /// Returns false, after passing it, if it has never held a key.
    fn needs_scan(&self) -> bool {
        if self.scans_while_unused.borrow().is_none() {
            return true;
        }
        let parcel = Parcel::seal(());
        // The first insert may have come at that step.
        let mut scans = self.scans_while_unused.borrow();
        let Some(scans) = &mut *scans else { return true };
        scans.push(parcel);
        false
    }

    /// Call it before an insert, with no step since the shard was locked.
    fn begin_use(&self) {
        let scans = self.scans_while_unused.borrow().take();
        scans.into_iter().flatten().for_each(Parcel::open);
    }
}

/// Sends small ids to the shards in order, so that a model can choose what a scan reaches first.
struct SumOfBytes(u64);

impl Hasher for SumOfBytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0 += bytes.iter().map(|&byte| u64::from(byte)).sum::<u64>();
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

fn sum_of_bytes<Q: Hash + ?Sized>(key: &Q) -> usize {
    let mut sum = SumOfBytes(0);
    key.hash(&mut sum);
    sum.finish() as usize
}

/// A part of a small map's log takes one key. So a model fills a log by writing to two even ids or
/// two odd ones, and otherwise does not.
pub(crate) const LOG_PARTS: usize = 2;

pub(crate) fn log_part_of(key: &impl Hash) -> usize {
    sum_of_bytes(key) % LOG_PARTS
}

/// A value under its shard's lock.
pub(crate) struct Ref<'a, K, V> {
    shard: MutexGuard<'a, Vec<(K, V)>>,
    at: usize,
}

/// A key that may have no value yet.
pub(crate) struct Entry<'a, K, V> {
    map: &'a ShardedMap<K, V>,
    key: K,
}

impl<K: Eq + Hash, V> ShardedMap<K, V> {
    fn shard_of<Q: Hash + ?Sized>(&self, key: &Q) -> &Shard<K, V> {
        &self.shards[sum_of_bytes(key) % SHARDS]
    }

    /// Locks the key's shard, and finds its place there.
    fn find<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> (MutexGuard<'_, Vec<(K, V)>>, Option<usize>)
    where
        K: Borrow<Q>,
    {
        let shard = lock(&self.shard_of(key).entries);
        let at = shard.iter().position(|(own, _)| own.borrow() == key);
        (shard, at)
    }

    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<Ref<'_, K, V>>
    where
        K: Borrow<Q>,
    {
        let (shard, at) = self.find(key);
        Some(Ref { shard, at: at? })
    }

    pub fn get_mut(&self, key: &K) -> Option<Ref<'_, K, V>> {
        self.get(key)
    }

    pub fn entry(&self, key: K) -> Entry<'_, K, V> {
        Entry { map: self, key }
    }

    pub fn insert(&self, key: K, value: V) -> Option<V> {
        let (mut shard, at) = self.find(&key);
        self.shard_of(&key).begin_use();
        let replaced = at.map(|at| shard.remove(at).1);
        shard.push((key, value));
        replaced
    }

    pub fn remove(&self, key: &K) -> Option<(K, V)> {
        let (mut shard, at) = self.find(key);
        Some(shard.remove(at?))
    }

    pub fn remove_if_mut(&self, key: &K, remove: impl FnOnce(&K, &mut V) -> bool) {
        let (mut shard, at) = self.find(key);
        if let Some(at) = at
            && remove(key, &mut shard[at].1)
        {
            shard.remove(at);
        }
    }

    pub fn retain(&self, mut keep: impl FnMut(&K, &mut V) -> bool) {
        for shard in &self.shards {
            if shard.needs_scan() {
                lock(&shard.entries).retain_mut(|(key, value)| keep(key, value));
            }
        }
    }

    pub fn len(&self) -> usize {
        let used = self.shards.iter().filter(|shard| shard.needs_scan());
        used.map(|shard| lock(&shard.entries).len()).sum()
    }

    pub fn capacity(&self) -> usize {
        0
    }

    pub fn shrink_to_fit(&self) {}
}

impl<'a, K: Eq + Hash, V> Entry<'a, K, V> {
    pub fn or_insert_with(self, value: impl FnOnce() -> V) -> Ref<'a, K, V> {
        let (mut shard, at) = self.map.find(&self.key);
        self.map.shard_of(&self.key).begin_use();
        let at = at.unwrap_or_else(|| {
            shard.push((self.key, value()));
            shard.len() - 1
        });
        Ref { shard, at }
    }
}

impl<K, V> Deref for Ref<'_, K, V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.shard[self.at].1
    }
}

impl<K, V> DerefMut for Ref<'_, K, V> {
    fn deref_mut(&mut self) -> &mut V {
        &mut self.shard[self.at].1
    }
}
