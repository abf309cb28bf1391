//! A concurrent map that remembers what changed in each epoch. Checked by loom.
//!
//! Writes to one key overwrite each other in its entry, so memory does not follow their number.
//! That would let a write of the open epoch destroy one of the closed epoch which the drain has yet
//! to reach. So such a writer first *saves* a copy of the entry, and the drain takes that instead.
//!
//! A drain finds the changed entries through a log of their keys, or by a scan if many changed.
//!
//! No value is dropped under a shard lock: each one that leaves is returned.

#[cfg(feature = "cluster")]
mod read_only;

use std::borrow::Borrow;
use std::hash::Hash;

use super::change_log::ChangeLog;
use super::epoch::{ClosedEpoch, Epoch, OpenEpoch, StructureGuard};
use super::permit::Permit;
use super::status::{Changes, Status};
use crate::collections::is_buffer_oversized;
use crate::index::Slot;
use crate::sync::{ShardedMap, read_all, retain_among, sharded_map};

/// Each key has a value `V`. An entity also has a position `P`, which is kept apart from its value
/// so that a move copies nothing else.
pub(crate) struct ChangeMap<K, V, P = ()> {
    entries: ShardedMap<K, Entry<V, P>>,
    /// Each is touched only under the shard lock of its key in `entries`.
    saved: ShardedMap<K, Saved<V, P>>,
    /// A key is added when its entry first changes in an epoch.
    log: ChangeLog<K>,
}

/// The status fills the gap between a position and a pointer. With its key, an entity's entry is
/// then half a cache line.
struct Entry<V, P> {
    position: P,
    status: Status,
    /// `None` once removed, until a drain has reported that.
    value: Option<V>,
}

/// An entry as the closed epoch left it.
struct Saved<V, P> {
    value: Option<V>,
    position: P,
    changes: Changes,
}

/// What a drain reports of one entry: how it stood at the end of the closed epoch.
pub(crate) struct Drained<'a, K, V, P> {
    pub key: &'a K,
    /// `None` if it was removed.
    pub value: Option<&'a V>,
    pub position: P,
    pub changes: Changes,
    /// What the last drain of this entry returned for it.
    pub slot: Option<Slot>,
    /// If so it has no `slot`, and the world must look that up.
    pub is_read_only: bool,
}

/// A live entry under its shard lock.
pub(super) struct Editor<'a, K, V, P, E> {
    map: &'a ChangeMap<K, V, P>,
    epoch: &'a E,
    key: &'a K,
    entry: &'a mut Entry<V, P>,
}

impl<K: Eq + Hash + Clone, V: Clone, P: Copy, E: OpenEpoch> Editor<'_, K, V, P, E> {
    #[inline]
    pub fn value(&self) -> &V {
        self.entry.value.as_ref().expect("the entry is live")
    }

    #[inline]
    pub fn position(&self) -> P {
        self.entry.position
    }

    /// Records `changes`, and lends the value and the position to make them. It takes the editor,
    /// because a second call could fall in another epoch.
    #[inline]
    pub fn change<R>(self, changes: Changes, make: impl FnOnce(&mut V, &mut P) -> R) -> R {
        let made = self.change_under(None, changes, |value, position, _| make(value, position));
        made.expect("only a permit refuses a change")
    }

    /// As [`change`](Self::change), unless there is a permit and it has ended. `make` is also told
    /// what had happened to the entry earlier in this epoch.
    #[inline]
    pub fn change_under<R>(
        self,
        permit: Option<&Permit>,
        changes: Changes,
        make: impl FnOnce(&mut V, &mut P, Changes) -> R,
    ) -> Option<R> {
        let open = self.epoch.begin_write();
        if !permit.is_none_or(Permit::holds_in_open_epoch) {
            return None;
        }
        let earlier = self.map.record(self.key, self.entry, changes, open);
        let value = self.entry.value.as_mut().expect("the entry is live");
        Some(make(value, &mut self.entry.position, earlier))
    }
}

impl<K: Eq + Hash + Clone, V: Clone, P: Copy> ChangeMap<K, V, P> {
    pub(super) fn new() -> Self {
        Self { entries: sharded_map(), saved: sharded_map(), log: ChangeLog::new() }
    }

    /// Call it once before each change to an entry. Returns its earlier changes in the open epoch.
    #[inline]
    fn record(&self, key: &K, entry: &mut Entry<V, P>, changes: Changes, open: Epoch) -> Changes {
        let awaits_drain = entry.status.has_changes() && entry.status.epoch() != open;
        if awaits_drain {
            self.save(key, entry);
        }
        if !entry.status.has_changes() {
            self.log.add(key, open);
        }
        let earlier = entry.status.changes();
        entry.status.add_changes(changes, open);
        earlier
    }

    #[cold]
    fn save(&self, key: &K, entry: &mut Entry<V, P>) {
        debug_assert!(!entry.status.has_saved(), "an epoch was closed and not drained");
        let changes = entry.status.changes();
        let saved = Saved { value: entry.value.clone(), position: entry.position, changes };
        self.saved.insert(key.clone(), saved);
        entry.status.mark_saved();
    }

    /// Reads a live entry as it was last written.
    pub fn read<Q, R>(&self, key: &Q, read: impl FnOnce(&V, P) -> R) -> Option<R>
    where
        K: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        let entry = self.entries.get(key)?;
        Some(read(entry.value.as_ref()?, entry.position))
    }

    pub(super) fn has<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.read(key, |_, _| ()).is_some()
    }

    /// Visits every live entry, under its shard's read lock.
    pub fn for_each(&self, mut visit: impl FnMut(&K, &V)) {
        read_all(&self.entries, |key, entry| {
            if let Some(value) = &entry.value {
                visit(key, value);
            }
        });
    }

    /// Lends a live entry to `edit`. `None` if there is none, or it is read-only.
    #[inline(always)]
    pub(super) fn edit<E: OpenEpoch, R>(
        &self,
        epoch: &E,
        key: &K,
        edit: impl FnOnce(Editor<'_, K, V, P, E>) -> R,
    ) -> Option<R> {
        let mut entry = self.entries.get_mut(key)?;
        let is_live = entry.value.is_some();
        if !is_live || entry.status.is_read_only() {
            return None;
        }
        Some(edit(Editor { map: self, epoch, key, entry: &mut entry }))
    }

    /// Returns the value that it replaces.
    pub(super) fn insert<S>(
        &self,
        guard: &StructureGuard<'_, S>,
        key: K,
        value: V,
        position: P,
    ) -> Option<V> {
        let vacant = || Entry { position, status: Status::unchanged(None), value: None };
        let mut entry = self.entries.entry(key.clone()).or_insert_with(vacant);
        self.record(&key, &mut entry, Changes::REPLACED, guard.begin_write());
        entry.position = position;
        entry.value.replace(value)
    }

    pub(super) fn remove<S>(&self, guard: &StructureGuard<'_, S>, key: &K) -> Option<V> {
        let mut removed = None;
        self.entries.remove_if_mut(key, |key, entry| {
            if entry.value.is_none() {
                return false;
            }
            self.record(key, entry, Changes::REMOVED, guard.begin_write());
            removed = entry.value.take();
            // An entry that no drain has seen or is about to see needs no report, so it goes now.
            let needs_report = entry.status.slot().is_some() || entry.status.has_saved();
            !needs_report
        });
        removed
    }

    /// Shows `visit` each entry that changed in the closed epoch, under the entry's shard lock.
    /// `visit` returns where the world keeps the entry from now on: `None` if it was removed.
    #[inline]
    pub fn drain(
        &self,
        ClosedEpoch(closed): ClosedEpoch,
        mut visit: impl FnMut(Drained<'_, K, V, P>) -> Option<Slot>,
    ) {
        // Counting locks each shard in turn, which waits out every writer of the closed epoch.
        let mut live = self.entries.len();
        // Saved values are collected here, to be dropped when no shard is locked.
        let mut used_saved = Vec::new();
        let take_changes = |key: &K, entry: &mut Entry<V, P>| {
            let is_kept = self.take_changes(key, entry, closed, &mut visit, &mut used_saved);
            // An entry of the open epoch may have come since the count.
            live = live.saturating_sub(usize::from(!is_kept));
            is_kept
        };
        match self.log.take(closed) {
            Some(keys) => retain_among(&self.entries, &keys, |key| key, take_changes),
            None => self.entries.retain(take_changes),
        }
        self.log.fit(live);

        let is_oversized = is_buffer_oversized(self.entries.capacity(), live);
        if is_oversized {
            self.entries.shrink_to_fit();
            self.log.shrink_to_fit();
        }
        // Asking for a capacity locks every shard, so `saved` is asked only if it may have a cause.
        let may_be_oversized = is_oversized || !used_saved.is_empty();
        if may_be_oversized && is_buffer_oversized(self.saved.capacity(), used_saved.len()) {
            self.saved.shrink_to_fit();
        }
    }

    /// Drains one entry. Returns false if that was the report of its removal, and it can now go.
    #[inline(always)]
    fn take_changes(
        &self,
        key: &K,
        entry: &mut Entry<V, P>,
        closed: Epoch,
        visit: &mut impl FnMut(Drained<'_, K, V, P>) -> Option<Slot>,
        used_saved: &mut Vec<Option<V>>,
    ) -> bool {
        if !entry.status.has_changes() {
            return true;
        }
        let slot = entry.status.slot();
        let is_read_only = entry.status.is_read_only();
        if entry.status.epoch() == closed {
            let value = entry.value.as_ref();
            let changes = entry.status.changes();
            let position = entry.position;
            let slot = visit(Drained { key, value, position, changes, slot, is_read_only });
            debug_assert_eq!(slot.is_some(), value.is_some());
            entry.status = entry.status.drained(slot);
            return entry.value.is_some();
        }
        if entry.status.has_saved()
            && let Some((_, Saved { value, position, changes })) = self.saved.remove(key)
        {
            let slot = visit(Drained {
                key,
                value: value.as_ref(),
                position,
                changes,
                slot,
                is_read_only,
            });
            if !is_read_only {
                entry.status.set_slot(slot);
            }
            entry.status.forget_saved();
            used_saved.push(value);
        }
        true
    }

    /// As [`drain`](Self::drain), for entries that the world finds by their keys and not by slots.
    #[inline]
    pub fn drain_by_key(
        &self,
        closed: ClosedEpoch,
        mut visit: impl FnMut(&K, Option<&V>, Changes),
    ) {
        self.drain(closed, |entry| {
            visit(entry.key, entry.value, entry.changes);
            // Any slot will do, to say that the world has the entry.
            entry.value.map(|_| Slot::default())
        });
    }

    /// Follows the world's renumbering of its slots. Call it outside a drain.
    pub fn renumber(&self, new_slot: impl Fn(Slot) -> Slot) {
        self.entries.retain(|_, entry| {
            if let Some(slot) = entry.status.slot() {
                entry.status.set_slot(Some(new_slot(slot)));
            }
            true
        });
    }

    /// Empties it with no report, and returns every value that it held.
    pub(super) fn clear<S>(&self, _: &StructureGuard<'_, S>) -> Vec<V> {
        let mut values = Vec::new();
        self.entries.retain(|key, entry| {
            values.extend(entry.value.take());
            if entry.status.has_saved()
                && let Some((_, saved)) = self.saved.remove(key)
            {
                values.extend(saved.value);
            }
            false
        });
        self.entries.shrink_to_fit();
        self.saved.shrink_to_fit();
        self.log.clear();
        values
    }
}
