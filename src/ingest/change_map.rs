//! A concurrent map that remembers what changed in each epoch. Checked by loom.
//!
//! No value is dropped under a shard lock: each one that leaves is returned.

use std::borrow::Borrow;
use std::hash::Hash;

use super::epoch::{Closed, Epoch, Epochs, Gate};
use super::status::{Changes, MOVED, REMOVED, REWRITTEN, Status, UNTAGGED};

use crate::collections::is_buffer_oversized;
use crate::sync::{ShardedMap, sharded_map};

/// An entity's position is a spot, apart from its value, so that the status fills the gap between
/// them. With its key the entry is then half a cache line.
struct Entry<V, S> {
    spot: S,
    status: Status,
    /// `None` once removed, until a drain has reported that.
    value: Option<V>,
}

/// Each key has a value `V`, and a spot `S` of plain data.
pub(crate) struct ChangeMap<K, V, S = ()> {
    entries: ShardedMap<K, Entry<V, S>>,
    /// Entries as the closed epoch left them, where a writer came before the drain. Each is touched
    /// only under the shard lock of its key in `entries`.
    asides: ShardedMap<K, (Option<V>, S, Changes)>,
}

/// A live entry under its shard lock.
pub(crate) struct Editor<'a, K, V, S = ()> {
    ledger: &'a ChangeMap<K, V, S>,
    epochs: &'a Epochs,
    key: &'a K,
    entry: &'a mut Entry<V, S>,
}

impl<K: Eq + Hash + Clone, V: Clone, S: Copy> Editor<'_, K, V, S> {
    #[inline]
    pub fn get(&self) -> &V {
        self.entry.value.as_ref().expect("the entry is live")
    }

    #[inline]
    pub fn spot(&self) -> S {
        self.entry.spot
    }

    #[inline]
    pub fn change(&mut self, changes: Changes) -> &mut V {
        self.ledger.note(self.epochs.stamp(), self.key, self.entry, changes);
        self.entry.value.as_mut().expect("the entry is live")
    }

    /// Changes the value and the spot in one epoch.
    pub fn rewrite(&mut self) -> (&mut V, &mut S) {
        self.ledger.note(self.epochs.stamp(), self.key, self.entry, REWRITTEN);
        (self.entry.value.as_mut().expect("the entry is live"), &mut self.entry.spot)
    }

    #[inline]
    pub fn move_to(&mut self, spot: S) {
        self.ledger.note(self.epochs.stamp(), self.key, self.entry, MOVED);
        self.entry.spot = spot;
    }
}

impl<K: Eq + Hash + Clone, V: Clone, S: Copy> ChangeMap<K, V, S> {
    pub fn new() -> Self {
        Self { entries: sharded_map(), asides: sharded_map() }
    }

    /// Call it before each change to an entry, and only once for a change.
    #[inline]
    fn note(&self, open: Epoch, key: &K, entry: &mut Entry<V, S>, changes: Changes) {
        if entry.status.changes() != 0 && !entry.status.is_of(open) {
            self.set_aside(key, entry);
        }
        entry.status.add(changes, open);
    }

    #[cold]
    fn set_aside(&self, key: &K, entry: &mut Entry<V, S>) {
        let aside = (entry.value.clone(), entry.spot, entry.status.set_aside());
        self.asides.insert(key.clone(), aside);
    }

    pub fn read<Q, R>(&self, key: &Q, read: impl FnOnce(&V, S) -> R) -> Option<R>
    where
        K: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        let entry = self.entries.get(key)?;
        entry.value.as_ref().map(|value| read(value, entry.spot))
    }

    pub fn has<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.read(key, |_, _| ()).is_some()
    }

    pub fn for_each(&self, mut visit: impl FnMut(&K, &V)) {
        self.entries.retain(|key, entry| {
            entry.value.iter().for_each(|value| visit(key, value));
            true
        });
    }

    /// Edits a live entry, under its shard lock alone.
    #[inline(always)]
    pub fn edit<R>(
        &self,
        epochs: &Epochs,
        key: &K,
        edit: impl FnOnce(Editor<'_, K, V, S>) -> R,
    ) -> Option<R> {
        let mut entry = self.entries.get_mut(key)?;
        entry.value.is_some().then(|| edit(Editor { ledger: self, epochs, key, entry: &mut entry }))
    }

    /// Returns the value that it replaces.
    pub fn insert<G>(&self, gate: &Gate<'_, G>, key: K, value: V, spot: S) -> Option<V> {
        let vacant = || Entry { spot, status: Status::tagged(UNTAGGED), value: None };
        let mut entry = self.entries.entry(key.clone()).or_insert_with(vacant);
        self.note(gate.stamp(), &key, &mut entry, REWRITTEN);
        entry.spot = spot;
        entry.value.replace(value)
    }

    pub fn remove<G>(&self, gate: &Gate<'_, G>, key: &K) -> Option<V> {
        let mut removed = None;
        self.entries.remove_if_mut(key, |key, entry| {
            if entry.value.is_some() {
                self.note(gate.stamp(), key, entry, REMOVED);
                removed = entry.value.take();
            }
            // What no drain has seen or is about to see needs no report, so it takes no memory.
            entry.status.tag() == UNTAGGED && !entry.status.has_aside() && removed.is_some()
        });
        removed
    }

    /// Shows `visit` each entry that changed in the closed epoch, as it stood at the end of it,
    /// under the entry's shard lock. `visit` must set the tag of an entry that it keeps.
    #[inline]
    pub fn drain(
        &self,
        closed: &Closed,
        mut visit: impl FnMut(&K, Option<&V>, S, Changes, &mut u32),
    ) {
        let (mut spent, mut kept) = (Vec::new(), 0);
        self.entries.retain(|key, entry| {
            kept += usize::from(entry.value.is_some());
            let (changes, mut tag) = (entry.status.changes(), entry.status.tag());
            if changes == 0 {
                return true;
            }
            if entry.status.is_of(closed.epoch) {
                visit(key, entry.value.as_ref(), entry.spot, changes, &mut tag);
                entry.status = Status::tagged(tag);
                return entry.value.is_some();
            }
            if entry.status.has_aside()
                && let Some((_, (value, spot, changes))) = self.asides.remove(key)
            {
                visit(key, value.as_ref(), spot, changes, &mut tag);
                entry.status.retag(if value.is_some() { tag } else { UNTAGGED });
                entry.status.forget_aside();
                spent.push(value);
            }
            true
        });
        if trim(&self.entries, kept) || !spent.is_empty() {
            trim(&self.asides, spent.len());
        }
    }

    /// Lets the drainer change its tags, outside a drain.
    pub fn retag(&self, new_tag: impl Fn(u32) -> u32) {
        self.entries.retain(|_, entry| {
            if entry.status.tag() != UNTAGGED {
                entry.status.retag(new_tag(entry.status.tag()));
            }
            true
        });
    }

    /// Empties it with no report, and returns every value that it held.
    pub fn clear<G>(&self, _: &Gate<'_, G>) -> Vec<V> {
        let mut values = Vec::new();
        self.entries.retain(|key, entry| {
            values.extend(entry.value.take());
            if entry.status.has_aside() {
                values.extend(self.asides.remove(key).and_then(|(_, aside)| aside.0));
            }
            false
        });
        self.entries.shrink_to_fit();
        self.asides.shrink_to_fit();
        values
    }
}

/// Returns whether it shrank the map.
fn trim<K: Eq + Hash, V>(map: &ShardedMap<K, V>, needed: usize) -> bool {
    is_buffer_oversized(map.capacity(), needed).then(|| map.shrink_to_fit()).is_some()
}
