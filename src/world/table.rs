//! The columns of entity state that readers need, indexed by slot.
//!
//! A tick writes to a table of its own, and then shares it with its frame, after which it does not
//! change. The next tick works on a spare table, which first copies the rows that it lacks.

use super::history::{EntityChange, Histories, TickStamp, Ticks};
use super::query_index::QueryIndex;
use super::renumbering::SparseRenumbering;
use crate::cache::{prefetch, prefetch_at};
use crate::collections::HashMap;
use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::{Slot, SlotList, SlotSet, all_slots};
use crate::model::EntityData;
use crate::sync::{Arc, OnceLock};

/// What a move writes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// A child has its root's.
    pub position: Position,
    /// When the entity or its root last changed.
    pub version: TickStamp,
}

/// Tells apart the entities that have had one id. To a view, a new generation is a new entity: the
/// old one exits, and it enters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Generation {
    pub added: TickStamp,
    /// When it was added, or when it or an ancestor was last reparented or added again. Attaching
    /// and detaching do not count.
    pub relinked: TickStamp,
}

/// Who an entity is, and where it stands in its family.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lineage {
    pub generation: Generation,
    /// A root or an orphan is its own root, and its own parent.
    pub root: Slot,
    pub parent: Slot,
    /// The steps to its root.
    pub depth: u32,
}

impl Lineage {
    pub fn of_root(generation: Generation, slot: Slot) -> Self {
        Self { generation, root: slot, parent: slot, depth: 0 }
    }

    pub fn parent(self) -> Option<Slot> {
        if self.depth > 0 { Some(self.parent) } else { None }
    }
}

/// Its plain columns are equally long. A free slot has no data, and stale values in the others.
pub(crate) struct EntityTable<T> {
    pub ids: Vec<EntityId>,
    pub placements: Vec<Placement>,
    pub lineages: Vec<Lineage>,
    pub data: Vec<Option<Arc<EntityData<T>>>>,
    pub(super) histories: Histories,
    pub revisions: Revisions,
    /// From the numbering before this one.
    pub(super) last_renumbering: Arc<SparseRenumbering>,
    /// Built by the first reader to need it, and kept up to date from then on, like the next.
    slots: OnceLock<HashMap<EntityId, Slot>>,
    query_index: OnceLock<Box<QueryIndex>>,
}

/// Counters that tell whether a slot of an earlier table still means the same.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Revisions {
    /// Counts the renumberings. Between two, an entity keeps its slot until it is removed.
    pub numbering: u64,
    /// Goes up when any id or lineage changes, or an entity is removed.
    pub lineages: u64,
    /// Goes up when any entity is attached or detached. Only then can one generation of an entity
    /// change its parent or its depth.
    pub remounts: u64,
}

impl<T> Default for EntityTable<T> {
    fn default() -> Self {
        Self {
            ids: Vec::new(),
            placements: Vec::new(),
            lineages: Vec::new(),
            data: Vec::new(),
            histories: Histories::default(),
            revisions: Revisions::default(),
            last_renumbering: Arc::default(),
            slots: OnceLock::new(),
            query_index: OnceLock::new(),
        }
    }
}

impl<T> EntityTable<T> {
    /// Every slot is below this.
    pub fn slot_count(&self) -> usize {
        self.ids.len()
    }

    /// `slot` must be live.
    #[inline]
    pub fn data(&self, slot: Slot) -> &Arc<EntityData<T>> {
        self.data[slot].as_ref().expect("the slot is live")
    }

    #[inline]
    pub(super) fn is_live(&self, slot: Slot) -> bool {
        matches!(self.data.get(slot.index()), Some(Some(_)))
    }

    /// For readers. The first call indexes the whole table, so the resolver asks the world instead.
    pub fn slot_of(&self, id: EntityId) -> Option<Slot> {
        let slots = self.slots.get_or_init(|| {
            let live = all_slots(self.slot_count()).filter(|&slot| self.is_live(slot));
            live.map(|slot| (self.ids[slot], slot)).collect()
        });
        slots.get(&id).copied()
    }

    /// For readers. The first call indexes the whole table. `typical_distance` affects only speed.
    #[inline]
    pub fn query_index(&self, typical_distance: f32) -> &QueryIndex {
        self.query_index.get_or_init(|| Box::new(QueryIndex::new(self, typical_distance)))
    }

    /// A table of only these rows, in their order. It must be given each one's ancestors too.
    pub fn extract(&self, rows: SlotList<'_>) -> Self {
        let new_slots: HashMap<Slot, Slot> = rows.iter().zip(all_slots(rows.len())).collect();
        let lineage_of = |slot: Slot| {
            let old = self.lineages[slot];
            Lineage { root: new_slots[&old.root], parent: new_slots[&old.parent], ..old }
        };
        Self {
            ids: rows.iter().map(|slot| self.ids[slot]).collect(),
            placements: rows.iter().map(|slot| self.placements[slot]).collect(),
            lineages: rows.iter().map(lineage_of).collect(),
            data: rows.iter().map(|slot| self.data[slot].clone()).collect(),
            ..Self::default()
        }
    }

    /// Whether every slot holds the generation that it held in a table with the revisions `then`.
    #[inline]
    pub fn has_same_generations(&self, then: Revisions) -> bool {
        then.numbering == self.revisions.numbering && then.lineages == self.revisions.lineages
    }

    /// Whether `slot` holds the entity that was added there at the tick `added`. A slot is given
    /// out at most once a tick, so that tells it from every other.
    #[inline]
    pub fn still_holds(&self, slot: Slot, added: TickStamp) -> bool {
        self.is_live(slot) && self.lineages[slot].generation.added == added
    }

    /// What changed in a live entity in `ticks`, which end with this table's. It must have been in
    /// the same generation before them.
    #[inline]
    pub fn change_in(&self, ticks: Ticks, slot: Slot) -> Option<EntityChange> {
        let version = self.placements[slot].version;
        if ticks.contains(version) {
            Some(self.histories.change_in(ticks, slot, version))
        } else {
            None
        }
    }

    /// Gives a live entity a new version, for a change that this tick has derived or taken in.
    #[inline]
    pub(super) fn note_change(&mut self, slot: Slot, change: EntityChange, now: TickStamp) {
        let version = std::mem::replace(&mut self.placements[slot].version, now);
        if change == EntityChange::MOVE {
            self.histories.note_move(slot, now);
        } else {
            self.histories.note_rewrite(slot, version, change, now);
        }
    }

    /// What a slot of the numbering before this one became. `None` if it was free.
    pub fn slot_after_renumbering(&self, old: Slot) -> Option<Slot> {
        self.last_renumbering.new_slot(old)
    }

    /// Starts loading the id and the lineage in `slot`.
    #[inline]
    pub fn prefetch_identity(&self, slot: Slot) {
        prefetch_at(&self.ids, slot.index());
        prefetch_at(&self.lineages, slot.index());
    }

    /// Starts loading all the columns of a slot, which may be out of bounds.
    #[inline]
    pub fn prefetch_row(&self, slot: Slot) {
        self.prefetch_identity(slot);
        prefetch_at(&self.placements, slot.index());
        prefetch_at(&self.data, slot.index());
    }

    /// `None` for a root and for an orphan.
    #[inline]
    pub fn parent_id(&self, slot: Slot) -> Option<EntityId> {
        self.lineages[slot].parent().map(|parent| self.ids[parent])
    }

    /// What orders entities of equal priority and distance: root id, depth, id.
    pub fn tie_break(&self, slot: Slot) -> (EntityId, u32, EntityId) {
        let Lineage { root, depth, .. } = self.lineages[slot];
        (self.ids[root], depth, self.ids[slot])
    }

    pub(super) fn resize(&mut self, slot_count: usize) {
        self.ids.resize(slot_count, EntityId(0));
        self.placements.resize(slot_count, Placement::default());
        self.lineages.resize(slot_count, Lineage::default());
        self.data.resize(slot_count, None);
    }

    pub(super) fn lineages_changed(&mut self) {
        self.revisions.lineages += 1;
    }

    /// Gives a slot, which is free or has this id already, its id.
    pub(super) fn set_id(&mut self, slot: Slot, id: EntityId) {
        self.ids[slot] = id;
        if let Some(slots) = self.slots.get_mut() {
            slots.insert(id, slot);
        }
    }

    pub(super) fn free(&mut self, slot: Slot) {
        self.data[slot] = None;
        if let Some(slots) = self.slots.get_mut() {
            slots.remove(&self.ids[slot]);
        }
    }

    /// Call it when a tick has made all its writes, with the rows that those have changed.
    pub(super) fn update_query_index(&mut self, changed: &SlotSet, rewritten: &SlotSet) {
        let Some(mut index) = self.query_index.take() else { return };
        index.note_moved(changed);
        index.note_rewritten(rewritten);
        index.catch_up(self);
        self.query_index = OnceLock::from(index);
    }

    pub(super) fn duplicate(&self) -> Self {
        Self {
            ids: self.ids.clone(),
            placements: self.placements.clone(),
            lineages: self.lineages.clone(),
            data: self.data.clone(),
            histories: self.histories.clone(),
            revisions: self.revisions,
            last_renumbering: self.last_renumbering.clone(),
            slots: self.slots.clone(),
            query_index: self.query_index.clone(),
        }
    }

    /// Copies all but the placements of these rows, from a newer table with the same numbering.
    pub(super) fn copy_other_columns(&mut self, newer: &Self, rows: &SlotSet) {
        debug_assert_eq!(self.revisions.numbering, newer.revisions.numbering);
        self.resize(newer.slot_count());
        if let Some(index) = self.query_index.get_mut() {
            index.note_rewritten(rows);
        }
        if self.revisions != newer.revisions {
            self.copy_slots(newer, rows);
            rows.copy_rows(&newer.ids, &mut self.ids);
            rows.copy_rows(&newer.lineages, &mut self.lineages);
            self.revisions = newer.revisions;
        }
        self.histories.copy_rows(&newer.histories, rows);
        rows.for_each_batch(|slots| {
            // Changing a reference count waits for its cache miss, so all are asked for first.
            for &slot in slots {
                for data in self.data[slot].iter().chain(&newer.data[slot]) {
                    prefetch(&**data);
                }
            }
            for &slot in slots {
                self.data[slot].clone_from(&newer.data[slot]);
            }
        });
    }

    /// Call it before the rows themselves are copied.
    fn copy_slots(&mut self, newer: &Self, rows: &SlotSet) {
        let Some(slots) = self.slots.get_mut() else { return };
        // An id may have gone from one of the rows to another, so all are taken out first.
        for slot in rows.iter().filter(|&slot| self.data[slot].is_some()) {
            slots.remove(&self.ids[slot]);
        }
        for slot in rows.iter().filter(|&slot| newer.is_live(slot)) {
            slots.insert(newer.ids[slot], slot);
        }
    }

    /// Call it after [`copy_other_columns`](Self::copy_other_columns).
    pub(super) fn copy_placements(&mut self, newer: &Self, rows: &SlotSet) {
        if let Some(index) = self.query_index.get_mut() {
            index.note_moved(rows);
        }
        rows.copy_rows(&newer.placements, &mut self.placements);
    }
}
