//! The columns of entity state that a tick publishes, indexed by slot.

use super::renumbering::SparseRenumbering;
use crate::cache::prefetch_at;
use crate::collections::{HashMap, Trim};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::model::EntityData;
use crate::spatial::Point;
use crate::sync::{Arc, OnceLock};

/// Stands for no slot, and for no place in any other list.
pub(crate) const NOWHERE: u32 = u32::MAX;

/// The low half of a tick number. It wraps, so stamps have no order.
pub(crate) type TickStamp = u32;

#[derive(Clone, Copy, Default)]
pub(crate) struct Placement {
    /// A child has its root's.
    pub position: Position,
    /// When the entity or its root last changed.
    pub version: TickStamp,
}

impl Point for Placement {
    #[inline]
    fn position(&self) -> Position {
        self.position
    }
}

/// Tells one generation of an id from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Generation {
    pub added: TickStamp,
    /// When it was added, or last had to leave and re-enter views because its ancestry changed.
    pub relinked: TickStamp,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Lineage {
    pub generation: Generation,
    pub root: u32,
    /// A root is its own.
    pub parent: u32,
    pub depth: u32,
}

impl Lineage {
    pub fn of_root(generation: Generation, slot: u32) -> Self {
        Self { generation, root: slot, parent: slot, depth: 0 }
    }

    pub fn parent(self) -> Option<u32> {
        (self.depth > 0).then_some(self.parent)
    }
}

pub(crate) struct EntityTable<T> {
    pub ids: Vec<EntityId>,
    pub placements: Vec<Placement>,
    pub lineages: Vec<Lineage>,
    /// `None` in a free slot.
    pub data: Vec<Option<Arc<EntityData<T>>>>,
    pub revisions: Revisions,
    /// From the numbering before this one.
    pub renumbered: Arc<SparseRenumbering>,
    /// Built by the first reader to need it, and kept until the lineages change.
    slots: OnceLock<HashMap<EntityId, u32>>,
}

/// Counters that let a copy skip the columns that have not changed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Revisions {
    /// Of which entity has which slot. Within one, a slot stays with its id for life.
    pub numbering: u64,
    pub lineages: u64,
    pub data: u64,
    pub placements: u64,
}

impl<T> Default for EntityTable<T> {
    fn default() -> Self {
        Self {
            ids: Vec::new(),
            placements: Vec::new(),
            lineages: Vec::new(),
            data: Vec::new(),
            revisions: Revisions::default(),
            renumbered: Arc::default(),
            slots: OnceLock::new(),
        }
    }
}

impl<T> EntityTable<T> {
    #[inline]
    pub fn data(&self, slot: u32) -> &Arc<EntityData<T>> {
        self.data[slot as usize].as_ref().expect("the slot is live")
    }

    pub fn slot_of(&self, id: EntityId) -> Option<u32> {
        let live = self.ids.iter().zip(&self.data).zip(0..).filter(|((_, data), _)| data.is_some());
        self.slots
            .get_or_init(|| live.map(|((&id, _), slot)| (id, slot)).collect())
            .get(&id)
            .copied()
    }

    /// Whether every slot holds the generation that it held in a table with these revisions.
    #[inline]
    pub fn has_same_generations(&self, then: Revisions) -> bool {
        (then.numbering, then.lineages) == (self.revisions.numbering, self.revisions.lineages)
    }

    /// The slot of the entity that was added as `id` at `added`, if it is still here. `slot` is where
    /// it stood in a table with the revisions `then`.
    #[inline]
    pub fn find(&self, id: EntityId, added: TickStamp, slot: u32, then: Revisions) -> Option<u32> {
        let slot = match self.revisions.numbering.wrapping_sub(then.numbering) {
            0 => slot,
            1 => self.renumbered.new_slot(slot)?,
            _ => self.slot_of(id)?,
        };
        self.data.get(slot as usize)?.as_ref()?;
        (self.lineages[slot as usize].generation.added == added).then_some(slot)
    }

    /// Starts loading what a delta says of `slot`.
    #[inline]
    pub fn prefetch_row(&self, slot: u32) {
        prefetch_at(&self.ids, slot as usize);
        prefetch_at(&self.lineages, slot as usize);
    }

    /// What orders entities of equal priority and distance: root id, depth, id.
    pub fn tie_break(&self, slot: u32) -> (EntityId, u32, EntityId) {
        let lineage = self.lineages[slot as usize];
        (self.ids[lineage.root as usize], lineage.depth, self.ids[slot as usize])
    }

    pub fn slot_count(&self) -> usize {
        self.ids.len()
    }

    pub fn resize(&mut self, slots: usize) {
        self.ids.resize(slots, EntityId(0));
        self.placements.resize(slots, Placement::default());
        self.lineages.resize(slots, Lineage::default());
        self.data.resize(slots, None);
    }

    pub fn lineages_changed(&mut self) {
        self.revisions.lineages += 1;
        self.slots.take();
    }

    /// Makes an older table equal to `newer`.
    pub fn catch_up(&mut self, newer: &Self) {
        if self.revisions.placements != newer.revisions.placements {
            copy(&mut self.placements, &newer.placements);
        }
        if self.revisions.lineages != newer.revisions.lineages {
            copy(&mut self.ids, &newer.ids);
            copy(&mut self.lineages, &newer.lineages);
            self.slots.take();
        }
        if self.revisions.data != newer.revisions.data {
            self.data.resize(newer.data.len(), None);
            self.data.trim();
            // Comparing addresses is far cheaper than touching every reference count.
            for (ours, theirs) in self.data.iter_mut().zip(&newer.data) {
                if ours.as_ref().map(Arc::as_ptr) != theirs.as_ref().map(Arc::as_ptr) {
                    ours.clone_from(theirs);
                }
            }
        }
        (self.revisions, self.renumbered) = (newer.revisions, newer.renumbered.clone());
    }
}

fn copy<V: Copy>(to: &mut Vec<V>, from: &[V]) {
    to.clear();
    to.extend_from_slice(from);
    to.trim();
}
