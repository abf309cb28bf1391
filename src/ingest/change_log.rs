//! Lists the keys that changed in each epoch, so that a drain need not scan its map. Checked by
//! loom.
//!
//! Logging a key makes its write dearer, and finding it again costs as much as scanning twenty
//! entries. So a log takes only a share of the map. Past that it is *full*: writers leave it alone,
//! and the drain scans. That also bounds its memory, however many ids come and go.

use std::hash::Hash;

use super::epoch::Epoch;
use crate::sync::{AtomicBool, LOG_PARTS, Mutex, Ordering, lock, log_part_of, unordered};

/// A log takes about one key for each this many entries of its map.
const ENTRIES_PER_KEY: usize = 32;

pub(super) struct ChangeLog<K> {
    by_epoch: [EpochLog<K>; 2],
    /// The most keys in one part. Any value gives the same results.
    part_limit: unordered::AtomicU32,
}

struct EpochLog<K> {
    is_full: AtomicBool,
    /// There are several, so that writers seldom meet.
    parts: Box<[Part<K>]>,
}

/// Aligned so that two parts never share a cache line.
#[repr(align(64))]
struct Part<K>(Mutex<Vec<K>>);

impl<K: Eq + Hash + Clone> ChangeLog<K> {
    pub fn new() -> Self {
        let empty = |_| EpochLog {
            is_full: AtomicBool::new(false),
            parts: (0..LOG_PARTS).map(|_| Part(Mutex::new(Vec::new()))).collect(),
        };
        Self { by_epoch: [0, 1].map(empty), part_limit: unordered::AtomicU32::new(1) }
    }

    /// Call it under the shard lock of the key's entry.
    #[inline]
    pub fn add(&self, key: &K, open: Epoch) {
        let log = &self.by_epoch[open as usize];
        // Relaxed is enough, because shard locks order the flag with the drains:
        //
        // 1. If we read a stale `false`, we log a key that a scan finds anyway.
        // 2. If we set the flag, or read a `true` of this epoch, the drain reads it too, since it
        //    first waits for our shard.
        // 3. We cannot read a `true` of two epochs ago. That drain cleared the flag and then
        //    scanned, which took our shard's lock before this epoch could open.
        if !log.is_full.load(Ordering::Relaxed) {
            self.push(key, log);
        }
    }

    #[inline(never)]
    fn push(&self, key: &K, log: &EpochLog<K>) {
        let mut keys = lock(&log.parts[log_part_of(key)].0);
        // An id that comes and goes again and again must not fill its part.
        if keys.last() == Some(key) {
            return;
        }
        if keys.len() < self.part_limit.load(Ordering::Relaxed) as usize {
            keys.push(key.clone());
        } else {
            log.is_full.store(true, Ordering::Relaxed);
        }
    }

    /// Empties a closed epoch's log, and returns its keys, some perhaps twice. With `None` it was
    /// full, and the caller must scan.
    ///
    /// Every shard of the map must have been locked since the epoch was closed, so that no writer
    /// is still in it.
    pub fn take(&self, closed: Epoch) -> Option<Vec<K>> {
        let log = &self.by_epoch[closed as usize];
        let mut keys = Vec::new();
        for part in &log.parts {
            keys.append(&mut lock(&part.0));
        }
        // Relaxed: see `add`.
        let was_full = log.is_full.swap(false, Ordering::Relaxed);
        if was_full { None } else { Some(keys) }
    }

    /// Gives back the room that a larger map needed.
    pub fn shrink_to_fit(&self) {
        for part in self.parts() {
            lock(&part.0).shrink_to_fit();
        }
    }

    /// For a map that has been emptied for good.
    pub fn clear(&self) {
        for part in self.parts() {
            *lock(&part.0) = Vec::new();
        }
    }

    fn parts(&self) -> impl Iterator<Item = &Part<K>> {
        self.by_epoch.iter().flat_map(|log| &log.parts)
    }

    /// Suits its limit to a map of so many entries.
    pub fn fit(&self, entries: usize) {
        let limit = 1 + entries / (ENTRIES_PER_KEY * LOG_PARTS);
        self.part_limit.store(limit as u32, Ordering::Relaxed);
    }
}
