//! A concurrent map that remembers what changed in each epoch. Checked by loom.
//!
//! No value is dropped under a shard lock: each one that leaves is returned.

use std::borrow::Borrow;
use std::hash::Hash;

use super::handover::{Closed, Epoch, Epochs, Gate};
use crate::cache::prefetch_below;
use crate::sync::{ShardedMap, sharded_map};

/// What happened to an entry since it was last drained, as bits.
pub(crate) type Changes = u8;
/// Only the part that changes every tick was written.
pub(crate) const MOVED: Changes = 1;
pub(crate) const REWRITTEN: Changes = 2;
/// It was removed. If it has a value too, that is a new life under the same key.
pub(crate) const REMOVED: Changes = 4;

/// The tag of an entry that the drainer does not hold.
pub(crate) const UNTAGGED: u32 = u32::MAX;

/// In this order, so that what a move touches is likely to share a cache line.
#[repr(C)]
struct Entry<V> {
    /// `None` once removed, until a drain has reported that.
    value: Option<V>,
    /// The drainer's own note of where it keeps this entry.
    tag: u32,
    changes: Changes,
    epoch: Epoch,
    /// The entry as the closed epoch left it, if a writer got here before the drain.
    aside: Option<Box<(Option<V>, Changes)>>,
}

impl<V: Clone> Entry<V> {
    #[inline]
    fn note(&mut self, epochs: &Epochs, changes: Changes) {
        let open = epochs.stamp();
        if self.changes != 0 && self.epoch != open {
            self.set_aside();
        }
        self.epoch = open;
        self.changes |= changes;
    }

    #[cold]
    fn set_aside(&mut self) {
        self.aside = Some(Box::new((self.value.clone(), std::mem::take(&mut self.changes))));
    }
}

/// A live entry under its shard lock.
pub(crate) struct Editor<'a, V> {
    entry: &'a mut Entry<V>,
    epochs: &'a Epochs,
}

impl<V: Clone> Editor<'_, V> {
    #[inline]
    pub fn get(&self) -> &V {
        self.entry.value.as_ref().expect("the entry is live")
    }

    #[inline]
    pub fn change(&mut self, changes: Changes) -> &mut V {
        self.entry.note(self.epochs, changes);
        self.entry.value.as_mut().expect("the entry is live")
    }
}

pub(crate) struct Ledger<K, V> {
    entries: ShardedMap<K, Entry<V>>,
}

impl<K: Eq + Hash + Clone, V: Clone> Ledger<K, V> {
    pub fn new() -> Self {
        Self { entries: sharded_map() }
    }

    pub fn read<Q: Eq + Hash + ?Sized, R>(&self, key: &Q, read: impl FnOnce(&V) -> R) -> Option<R>
    where
        K: Borrow<Q>,
    {
        self.entries.get(key)?.value.as_ref().map(read)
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
        edit: impl FnOnce(Editor<'_, V>) -> R,
    ) -> Option<R> {
        let mut entry = self.entries.get_mut(key)?;
        entry.value.is_some().then(|| edit(Editor { entry: &mut entry, epochs }))
    }

    /// Returns the value that it replaces.
    pub fn insert<S>(&self, gate: &Gate<'_, S>, key: K, value: V) -> Option<V> {
        let vacant = || Entry { value: None, tag: UNTAGGED, changes: 0, epoch: 0, aside: None };
        let mut entry = self.entries.entry(key).or_insert_with(vacant);
        entry.note(gate.epochs, REWRITTEN);
        entry.value.replace(value)
    }

    pub fn remove<S, Q: Eq + Hash + ?Sized>(&self, gate: &Gate<'_, S>, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let mut removed = None;
        self.entries.remove_if_mut(key, |_, entry| {
            if entry.value.is_some() {
                entry.note(gate.epochs, REMOVED);
                removed = entry.value.take();
            }
            // What no drain has seen or is about to see needs no report, so it takes no memory.
            entry.tag == UNTAGGED && entry.aside.is_none() && removed.is_some()
        });
        removed
    }

    /// Shows `visit` each entry that changed in the closed epoch, as it stood at the end of it,
    /// under the entry's shard lock. `visit` must set the tag of an entry that it keeps.
    pub fn drain(
        &self,
        closed: &Closed<'_>,
        mut visit: impl FnMut(&K, Option<&V>, Changes, &mut u32),
    ) {
        let (mut spent, mut has_later_writes, mut kept) = (Vec::new(), false, 0);
        self.entries.retain(|key, entry| {
            prefetch_below(entry);
            if entry.changes != 0 {
                if entry.epoch == closed.epoch {
                    visit(key, entry.value.as_ref(), entry.changes, &mut entry.tag);
                    entry.changes = 0;
                } else {
                    has_later_writes = true;
                    if let Some(aside) = entry.aside.take() {
                        visit(key, aside.0.as_ref(), aside.1, &mut entry.tag);
                        if aside.0.is_none() {
                            entry.tag = UNTAGGED;
                        }
                        spent.push(aside);
                    }
                }
            }
            let keep = entry.value.is_some() || entry.changes != 0;
            kept += usize::from(keep);
            keep
        });
        if has_later_writes {
            // Their writers may have seen the flag just before `close` cleared it.
            closed.epochs.keep_pending();
        }
        if self.entries.capacity() > 4 * kept + 1024 {
            self.entries.shrink_to_fit();
        }
    }

    /// Lets the drainer change its tags, between drains.
    pub fn retag(&self, new_tag: impl Fn(u32) -> u32) {
        self.entries.retain(|_, entry| {
            if entry.tag != UNTAGGED {
                entry.tag = new_tag(entry.tag);
            }
            true
        });
    }

    /// Empties it with no report, and returns every value that it held.
    pub fn clear<S>(&self, _: &Gate<'_, S>) -> Vec<V> {
        let mut values = Vec::new();
        self.entries.retain(|_, entry| {
            values.extend(entry.value.take());
            values.extend(entry.aside.take().and_then(|aside| aside.0));
            false
        });
        self.entries.shrink_to_fit();
        values
    }
}
