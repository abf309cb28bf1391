//! A view as someone last knew it, kept so that a later one can be compared with it.
//!
//! It pins no frame, so it may be kept for any number of ticks. Its slots go stale meanwhile: they
//! are freed, reused and renumbered. So each comparison first finds its entities in the later
//! table.

use super::diff::ViewDiff;
use super::exit::Exit;
use super::remounts::Remounts;
use crate::collections::is_buffer_oversized;
use crate::id::EntityId;
use crate::index::{Slot, SlotList};
use crate::world::{EntityTable, Revisions, TickStamp};

/// Its four lists are in step. `S` is whatever its holder notes of each entry.
#[derive(Default)]
pub(crate) struct KnownView<S = ()> {
    /// `None` once that generation of the entity is over.
    slots: Vec<Option<Slot>>,
    /// What to report when each entry leaves, with the parent that its holder was last told of.
    exits: Vec<Exit>,
    /// When each was added.
    added: Vec<TickStamp>,
    pub notes: Vec<S>,
    /// Of the table that the slots are from.
    revisions: Revisions,
    /// The count of remounts as of which the exits' parents are the true ones. `None` while an
    /// entry waits to be attached.
    remounts_told: Option<u64>,
}

/// The working memory and the result of [`KnownView::compare`]. One can serve many known views in
/// turn.
#[derive(Default)]
pub(crate) struct Comparison {
    pub diff: ViewDiff,
    lookup: SlotLookup,
}

impl Comparison {
    /// The largest view that it has memory for.
    pub fn capacity(&self) -> usize {
        self.lookup.firsts.capacity() / BUCKETS_PER_ENTRY
    }
}

impl<S: Default> KnownView<S> {
    pub fn new<T>(table: &EntityTable<T>, view: SlotList<'_>) -> Self {
        let revisions = table.revisions;
        let mut known =
            Self { revisions, remounts_told: Some(revisions.remounts), ..Self::default() };
        for slot in view.iter() {
            known.push(table, slot);
        }
        known
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Compares it with `view`, and appends the entries that entered. Those that exited stay until
    /// [`drop_exited`](Self::drop_exited), so if that is never called, no exit is lost.
    ///
    /// `slot_of` finds an id in `table`. It is asked only if two renumberings have passed.
    pub fn compare<T>(
        &mut self,
        table: &EntityTable<T>,
        view: SlotList<'_>,
        slot_of: impl Fn(EntityId) -> Option<Slot>,
        Comparison { diff, lookup }: &mut Comparison,
    ) {
        let most = self.len().max(view.len());
        if is_buffer_oversized(self.slots.capacity(), most) {
            self.slots.shrink_to_fit();
            self.exits.shrink_to_fit();
            self.added.shrink_to_fit();
            self.notes.shrink_to_fit();
        }
        self.follow_entities(table, slot_of);

        lookup.rebuild(&self.slots, most);
        diff.compare(self.len(), |slot| lookup.find(&self.slots, slot), view);
        for &place in diff.entered() {
            let slot = view.get(place);
            lookup.push(slot);
            self.push(table, slot);
        }
        diff.append_entered();
    }

    /// The indexes of the entries that the holder has, and keeps, with another parent than they
    /// now have. Call it after [`compare`](Self::compare), before the holder is given any enter.
    ///
    /// `is_held` tells whether the holder has the entry with an index and a note.
    pub fn find_remounted<T>(
        &self,
        table: &EntityTable<T>,
        comparison: &Comparison,
        is_held: impl Fn(usize, &S) -> bool,
    ) -> Vec<usize> {
        let mut remounted = Vec::new();
        if self.remounts_told == Some(table.revisions.remounts) {
            return remounted;
        }
        let is_held = |index: usize| is_held(index, &self.notes[index]);
        for (index, _) in comparison.diff.stayed().filter(|&(index, _)| is_held(index)) {
            let has_new_id = self.exits[index].parent() != table.parent_id(self.slot(index));
            // A parent with the old id may be a new generation, which the holder lacks.
            let parent = self.parent_of(index, table, comparison);
            if has_new_id || parent.is_some_and(|parent| !is_held(parent)) {
                remounted.push(index);
            }
        }
        remounted
    }

    /// Counts the holder as told of those entries, and returns what to tell it. Call it once the
    /// enters are given. An entry whose parent is still not held is only detached for now.
    pub fn take_remounts<T>(
        &mut self,
        remounted: &[usize],
        table: &EntityTable<T>,
        comparison: &Comparison,
        is_held: impl Fn(&S) -> bool,
    ) -> Remounts {
        let mut remounts = Remounts::default();
        if self.remounts_told == Some(table.revisions.remounts) {
            return remounts;
        }
        self.remounts_told = Some(table.revisions.remounts);
        let old_parents = Vec::from_iter(remounted.iter().map(|&index| self.exits[index].parent()));
        // The descendants of a remounted entry have new depths too.
        for (index, _) in comparison.diff.stayed() {
            self.exits[index] = Exit::of(table, self.slot(index));
        }
        for (&index, old_parent) in remounted.iter().zip(old_parents) {
            let parent = self.parent_of(index, table, comparison);
            let exit = &mut self.exits[index];
            if parent.is_some_and(|parent| !is_held(&self.notes[parent])) {
                exit.set_parent(None);
                self.remounts_told = None;
            }
            remounts.add(exit.id(), old_parent, exit.parent());
        }
        remounts.sort();
        remounts
    }

    /// The index of the parent of an entry that is in the later view.
    #[inline]
    pub fn parent_of<T>(
        &self,
        index: usize,
        table: &EntityTable<T>,
        comparison: &Comparison,
    ) -> Option<usize> {
        let parent = table.lineages[self.slot(index)].parent()?;
        comparison.lookup.find(&self.slots, parent)
    }

    #[inline]
    fn slot(&self, index: usize) -> Slot {
        self.slots[index].expect("an entry of the later view is live")
    }

    /// Ends a comparison: takes out each entry that exited, and gives it to `report`.
    pub fn drop_exited(&mut self, comparison: &Comparison, mut report: impl FnMut(Exit, S)) {
        // Going backwards, the entry that fills each hole is one that stays.
        for &index in comparison.diff.exited().iter().rev() {
            self.slots.swap_remove(index);
            self.added.swap_remove(index);
            report(self.exits.swap_remove(index), self.notes.swap_remove(index));
        }
    }

    fn push<T>(&mut self, table: &EntityTable<T>, slot: Slot) {
        self.slots.push(Some(slot));
        self.exits.push(Exit::of(table, slot));
        self.added.push(table.lineages[slot].generation.added);
        self.notes.push(S::default());
    }

    /// Gives each entry its entity's slot in `table`, and notes those that were removed.
    fn follow_entities<T>(
        &mut self,
        table: &EntityTable<T>,
        slot_of: impl Fn(EntityId) -> Option<Slot>,
    ) {
        let then = std::mem::replace(&mut self.revisions, table.revisions);
        if table.has_same_generations(then) {
            return;
        }
        let renumberings = table.revisions.numbering.wrapping_sub(then.numbering);
        for ((known_slot, exit), &added) in
            self.slots.iter_mut().zip(&mut self.exits).zip(&self.added)
        {
            let Some(old_slot) = known_slot.take() else { continue };
            let slot = match renumberings {
                0 => Some(old_slot),
                1 => table.slot_after_renumbering(old_slot),
                _ => slot_of(exit.id()),
            };
            match slot {
                Some(slot) if table.still_holds(slot, added) => {
                    // It may live on under another parent. Then it exits, but was not removed.
                    if table.lineages[slot].generation.relinked == exit.relinked {
                        *known_slot = Some(slot);
                    }
                }
                _ => exit.mark_removed(),
            }
        }
    }
}

/// So sparse that a search nearly always ends at a bucket's first entry, and so is predicted.
const BUCKETS_PER_ENTRY: usize = 8;
/// Ends a bucket's list.
const END: u32 = u32::MAX;

/// A hash table from a slot to its index in a known view. It is built anew for each comparison,
/// which lets the connections on one thread share it, and so find it in the cache. With the
/// standard `HashMap` instead, a packet takes half as long again.
#[derive(Default)]
struct SlotLookup {
    /// By bucket, the index of its first entry.
    firsts: Vec<u32>,
    /// By index, the next entry in the same bucket.
    nexts: Vec<u32>,
}

impl SlotLookup {
    fn rebuild(&mut self, slots: &[Option<Slot>], expected_len: usize) {
        self.firsts.clear();
        self.firsts.resize(BUCKETS_PER_ENTRY * expected_len.max(1), END);
        self.nexts.clear();
        self.nexts.resize(slots.len(), END);
        let firsts = &mut self.firsts[..];
        for (index, (slot, next)) in slots.iter().zip(&mut self.nexts).enumerate() {
            if let Some(slot) = *slot {
                *next = std::mem::replace(&mut firsts[bucket(slot, firsts.len())], index as u32);
            }
        }
    }

    /// For an entry that is appended to the known view.
    fn push(&mut self, slot: Slot) {
        let index = self.nexts.len() as u32;
        let bucket = bucket(slot, self.firsts.len());
        self.nexts.push(std::mem::replace(&mut self.firsts[bucket], index));
    }

    #[inline]
    fn find(&self, slots: &[Option<Slot>], slot: Slot) -> Option<usize> {
        let mut index = self.firsts[bucket(slot, self.firsts.len())] as usize;
        // `END` is past every index, so `get` ends the search there.
        while *slots.get(index)? != Some(slot) {
            index = self.nexts[index] as usize;
        }
        Some(index)
    }
}

/// Fibonacci hashing, scaled to the number of buckets without a division.
#[inline]
fn bucket(slot: Slot, buckets: usize) -> usize {
    let hash = slot.0.wrapping_mul(0x9E37_79B9);
    ((u64::from(hash) * buckets as u64) >> 32) as usize
}
