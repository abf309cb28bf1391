//! Entries that users may read but not write: a cluster's ghosts.
//!
//! Each method takes the entry's shard lock once, so no user's write finds one half-changed. A
//! read-only entry forgets its slot, and is told it again as it ceases to be read-only.

use std::hash::Hash;

use super::{ChangeMap, Entry};
use crate::index::Slot;
use crate::ingest::epoch::{OpenEpoch, StructureGuard};
use crate::ingest::status::{Changes, Status};
use crate::sync::retain_among;

impl<K: Eq + Hash + Clone, V: Clone, P: Copy> ChangeMap<K, V, P> {
    pub(in crate::ingest) fn is_read_only(&self, key: &K) -> bool {
        self.entries.get(key).is_some_and(|entry| entry.status.is_read_only())
    }

    /// The entry must be live. Its changes so far are still drained.
    pub(in crate::ingest) fn make_read_only<S>(&self, _: &StructureGuard<'_, S>, key: &K) {
        if let Some(mut entry) = self.entries.get_mut(key) {
            entry.status.make_read_only();
        }
    }

    /// Call it outside a drain, with the slot that the world has for the entry.
    pub(in crate::ingest) fn make_writable<S>(
        &self,
        _: &StructureGuard<'_, S>,
        key: &K,
        slot: Option<Slot>,
    ) {
        if let Some(mut entry) = self.entries.get_mut(key) {
            entry.status.set_slot(slot);
        }
    }

    /// Adds a read-only entry, or overwrites one and returns its value.
    pub(in crate::ingest) fn insert_read_only<S>(
        &self,
        guard: &StructureGuard<'_, S>,
        key: K,
        value: V,
        position: P,
        changes: Changes,
    ) -> Option<V> {
        let vacant = || Entry { position, status: Status::unchanged(None), value: None };
        let mut entry = self.entries.entry(key.clone()).or_insert_with(vacant);
        self.record(&key, &mut entry, changes, guard.begin_write());
        entry.status.make_read_only();
        entry.position = position;
        entry.value.replace(value)
    }

    /// It leaves alone an entry that is not read-only.
    pub(in crate::ingest) fn move_read_only(&self, epoch: &impl OpenEpoch, moves: &[(K, P)]) {
        let make_move = |(key, position): &(K, P), entry: &mut Entry<V, P>| {
            if entry.status.is_read_only() {
                self.record(key, entry, Changes::MOVED, epoch.begin_write());
                entry.position = *position;
            }
            true
        };
        retain_among(&self.entries, moves, |(key, _)| key, make_move);
    }

    /// Call it outside a drain, with the slot that the world has for the entry.
    pub(in crate::ingest) fn remove_read_only<S>(
        &self,
        guard: &StructureGuard<'_, S>,
        key: &K,
        slot: Option<Slot>,
    ) -> Option<V> {
        let mut entry = self.entries.get_mut(key)?;
        self.record(key, &mut entry, Changes::REMOVED, guard.begin_write());
        entry.status.set_slot(slot);
        entry.value.take()
    }
}
