//! A view as someone last knew it, kept so that a later one can be compared with it.
//!
//! It pins no frame, so it may be kept for any number of ticks. Its slots go stale meanwhile: they
//! are freed, reused and renumbered. So each comparison first finds its entities in the later
//! table.
//!
//! It lists its slots in the view's own order, because two views mostly differ in a short stretch
//! or in none. All else about an entry is in a *row*, which it keeps for as long as it stays.
//!
//! ```text
//! by place:  slot, row ─┐
//! by row:               └─► life, entry, the holder's note
//! ```

use std::ops::{Index, IndexMut, Range};

use super::diff::ViewDiff;
use super::exit::Exit;
use super::lookup::SlotLookup;
use crate::cache::{load_all, prefetch_all, prefetch_at};
use crate::collections::is_buffer_oversized;
use crate::id::EntityId;
use crate::index::{Slot, SlotList};
use crate::world::{EntityTable, Revisions, TickStamp};

/// In place of the slot of an entry whose generation is over.
const OVER: u32 = u32::MAX;

/// `N` is whatever its holder notes of each entry.
#[derive(Default)]
pub(crate) struct KnownView<N = ()> {
    // By place.
    slots: Vec<u32>,
    rows: Vec<u32>,

    // By row. The lives are in the entries too, but are read far more often than those.
    lives: Vec<TickStamp>,
    entries: Vec<Entry>,
    notes: Vec<N>,

    free_rows: Vec<u32>,
    /// Of the table that the slots are from.
    revisions: Revisions,
}

#[derive(Clone, Copy)]
struct Entry {
    /// What to report when it leaves.
    exit: Exit,
    added: TickStamp,
    /// A root has its own.
    parent_life: TickStamp,
}

impl Entry {
    #[inline]
    fn of<T>(table: &EntityTable<T>, slot: Slot) -> Self {
        let lineage = table.lineages[slot];
        let parent_life = table.lineages[lineage.parent].generation.relinked;
        Self { exit: Exit::of(table, slot), added: lineage.generation.added, parent_life }
    }

    /// A parent with the same id may be another generation of it.
    fn parent(&self) -> Option<(EntityId, TickStamp)> {
        Some((self.exit.parent()?, self.parent_life))
    }
}

/// The notes of a known view, by place.
pub(crate) struct Notes<'a, N> {
    rows: &'a [u32],
    by_row: &'a mut [N],
}

impl<N> Notes<'_, N> {
    #[inline]
    pub fn prefetch(&self, place: usize) {
        prefetch_at(self.by_row, self.rows[place] as usize);
    }

    /// In the order of the view.
    pub fn for_each(&mut self, mut visit: impl FnMut(usize, &mut N)) {
        for (place, &row) in self.rows.iter().enumerate() {
            visit(place, &mut self.by_row[row as usize]);
        }
    }
}

impl<N> Index<usize> for Notes<'_, N> {
    type Output = N;

    #[inline]
    fn index(&self, place: usize) -> &N {
        &self.by_row[self.rows[place] as usize]
    }
}

impl<N> IndexMut<usize> for Notes<'_, N> {
    #[inline]
    fn index_mut(&mut self, place: usize) -> &mut N {
        &mut self.by_row[self.rows[place] as usize]
    }
}

/// An entry of both views whose parent has changed.
#[derive(Clone, Copy)]
pub(crate) struct Remounted {
    /// In the later view.
    pub place: usize,
    pub child: EntityId,
    pub from: Option<EntityId>,
    pub to: Option<EntityId>,
}

/// The working memory and the result of [`KnownView::advance`]. One can serve many known views in
/// turn.
#[derive(Default)]
pub(crate) struct Comparison {
    /// Places in the later view, in order.
    pub entered: Vec<usize>,
    pub remounted: Vec<Remounted>,
    diff: ViewDiff,
    lookup: SlotLookup,
    /// The rows of the stretch that differs, in their new order.
    rows: Vec<u32>,
}

impl Comparison {
    /// The largest view that it has memory for.
    pub fn capacity(&self) -> usize {
        self.lookup.capacity()
    }
}

impl<N: Default> KnownView<N> {
    pub fn new<T>(table: &EntityTable<T>, view: SlotList<'_>) -> Self {
        let mut known = Self { revisions: table.revisions, ..Self::default() };
        known.slots = view.numbers().to_vec();
        known.rows = view.iter().map(|slot| known.take_row(table, slot)).collect();
        known
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn notes(&mut self) -> Notes<'_, N> {
        Notes { rows: &self.rows, by_row: &mut self.notes }
    }

    /// Starts loading what [`advance`](Self::advance) reads first.
    #[inline]
    pub fn prefetch(&self) {
        prefetch_all(&self.slots);
        prefetch_all(&self.rows);
    }

    /// Brings every note into the cache, by reading `word` of each.
    #[inline]
    pub fn load_notes(&self, word: impl Fn(&N) -> u32) {
        load_all(&self.notes, word);
    }

    /// Makes it know `view`. Each entry that exited goes to `report` with its note, and the other
    /// changes into `comparison`. An entry that entered may have the note of an earlier one, so that
    /// its holder can reuse that memory.
    ///
    /// `slot_of` finds an id in `table`. It is asked only if two renumberings have passed.
    pub fn advance<T>(
        &mut self,
        table: &EntityTable<T>,
        view: SlotList<'_>,
        slot_of: impl Fn(EntityId) -> Option<Slot>,
        comparison: &mut Comparison,
        report: impl FnMut(Exit, &N),
    ) {
        comparison.entered.clear();
        comparison.remounted.clear();
        let then = std::mem::replace(&mut self.revisions, table.revisions);
        if then.numbering != table.revisions.numbering {
            self.follow_renumbering(table, then, slot_of);
        }
        if !table.has_same_generations(then) {
            self.end_generations(table);
        }

        let (start, end) = view.common_ends(SlotList::new(&self.slots));
        if start < self.len() || start < view.len() {
            let stretch = start..self.len() - end;
            let replacement = view.part(start..view.len() - end);
            comparison.lookup.reserve(self.len().max(view.len()));
            self.replace_stretch(table, stretch, replacement, comparison, report);
            self.trim();
        }
        if then.remounts != table.revisions.remounts {
            self.follow_remounts(table, &mut comparison.remounted);
        }
    }

    fn follow_renumbering<T>(
        &mut self,
        table: &EntityTable<T>,
        then: Revisions,
        slot_of: impl Fn(EntityId) -> Option<Slot>,
    ) {
        let is_only_one = table.revisions.numbering.wrapping_sub(then.numbering) == 1;
        for (number, &row) in self.slots.iter_mut().zip(&self.rows) {
            let exit = &mut self.entries[row as usize].exit;
            let slot = if is_only_one {
                table.slot_after_renumbering(Slot(*number))
            } else {
                slot_of(exit.id())
            };
            *number = slot.map_or(OVER, |slot| slot.0);
            if slot.is_none() {
                exit.mark_removed();
            }
        }
    }

    /// Finds the entries whose slots have come to hold other generations. One whose slot is only
    /// free needs no finding, since no view lists that.
    fn end_generations<T>(&mut self, table: &EntityTable<T>) {
        for (number, &row) in self.slots.iter_mut().zip(&self.rows) {
            let Some(lineage) = table.lineages.get(*number as usize) else { continue };
            if lineage.generation.relinked == self.lives[row as usize] {
                continue;
            }
            // It may live on under another parent. Then it exits, but was not removed.
            let entry = &mut self.entries[row as usize];
            if !table.still_holds(Slot(*number), entry.added) {
                entry.exit.mark_removed();
            }
            *number = OVER;
        }
    }

    fn replace_stretch<T>(
        &mut self,
        table: &EntityTable<T>,
        stretch: Range<usize>,
        replacement: SlotList<'_>,
        Comparison { entered, diff, lookup, rows, .. }: &mut Comparison,
        mut report: impl FnMut(Exit, &N),
    ) {
        let old_slots = SlotList::new(&self.slots[stretch.clone()]);
        let old_rows = &self.rows[stretch.clone()];
        lookup.rebuild(old_slots);
        diff.compare(old_slots.len(), |slot| lookup.find(old_slots, slot), replacement);
        for &place in diff.entered() {
            table.prefetch_row(replacement.get(place));
        }

        rows.clear();
        rows.resize(replacement.len(), 0);
        for (from, to) in diff.stayed() {
            rows[to] = old_rows[from];
        }
        for &place in diff.exited() {
            let (slot, row) = (old_slots.get(place), old_rows[place]);
            let Entry { mut exit, added, .. } = self.entries[row as usize];
            if slot.0 != OVER && !table.still_holds(slot, added) {
                exit.mark_removed();
            }
            report(exit, &self.notes[row as usize]);
            self.free_rows.push(row);
        }
        for &place in diff.entered() {
            rows[place] = self.take_row(table, replacement.get(place));
            entered.push(stretch.start + place);
        }
        replace(&mut self.slots, stretch.clone(), replacement.numbers());
        replace(&mut self.rows, stretch, rows);
    }

    fn take_row<T>(&mut self, table: &EntityTable<T>, slot: Slot) -> u32 {
        let entry = Entry::of(table, slot);
        if let Some(row) = self.free_rows.pop() {
            self.lives[row as usize] = entry.exit.life();
            self.entries[row as usize] = entry;
            return row;
        }
        self.lives.push(entry.exit.life());
        self.entries.push(entry);
        self.notes.push(N::default());
        // With room for every row, no exit ever allocates.
        self.free_rows.reserve(self.entries.len());
        self.entries.len() as u32 - 1
    }

    /// The descendants of a remounted entry have new depths too, so every entry is read again.
    fn follow_remounts<T>(&mut self, table: &EntityTable<T>, remounted: &mut Vec<Remounted>) {
        for (place, slot) in SlotList::new(&self.slots).iter().enumerate() {
            let new = Entry::of(table, slot);
            let old = std::mem::replace(&mut self.entries[self.rows[place] as usize], new);
            if old.parent() != new.parent() {
                let (from, to) = (old.exit.parent(), new.exit.parent());
                remounted.push(Remounted { place, child: new.exit.id(), from, to });
            }
        }
    }

    /// Gives back the rows of a view that was far larger.
    fn trim(&mut self) {
        if !is_buffer_oversized(self.entries.len(), self.len()) {
            return;
        }
        let rows = || self.rows.iter().map(|&row| row as usize);
        self.lives = rows().map(|row| self.lives[row]).collect();
        self.entries = rows().map(|row| self.entries[row]).collect();
        self.notes = rows().map(|row| std::mem::take(&mut self.notes[row])).collect();
        self.rows = (0..self.len() as u32).collect();
        self.slots.shrink_to_fit();
        self.free_rows = Vec::with_capacity(self.len());
    }
}

/// As `Vec::splice`, which is several times slower.
fn replace(list: &mut Vec<u32>, stretch: Range<usize>, replacement: &[u32]) {
    let old_len = list.len();
    let new_len = old_len - stretch.len() + replacement.len();
    let new_end = stretch.start + replacement.len();
    list.resize(old_len.max(new_len), 0);
    list.copy_within(stretch.end..old_len, new_end);
    list[stretch.start..new_end].copy_from_slice(replacement);
    list.truncate(new_len);
}
