//! The entities of one tick: which slot each has, and the columns that slots index.

mod writing;

use super::family::Families;
use super::flags::EntityFlags;
use super::hot_attributes::HotAttributes;
use super::table::{EntityTable, TickStamp};
use crate::buffer_pool::BufferPool;
use crate::collections::HashMap;
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, SceneId};
use crate::index::{Slot, all_slots};
use crate::model::Attributes;
use crate::sync::Arc;

pub(crate) struct Entities<T> {
    /// The columns that are published.
    pub table: Arc<EntityTable<T>>,
    /// The table of the tick before, which the next tick reuses unless a reader still holds it.
    spare_table: BufferPool<EntityTable<T>>,

    // The columns that only the resolver reads.
    flags: Vec<EntityFlags>,
    hot_attributes: Vec<HotAttributes>,

    slots: HashMap<EntityId, Slot>,
    free_slots: Vec<Slot>,
    /// No slot from here on has been given out.
    next_slot: usize,
    families: Families,

    // What this tick has written.
    now: TickStamp,
    /// They arrive in hash order, so each is a cache miss to make. They wait here, so that none of
    /// those misses happens under a shard lock.
    moves: Vec<(Slot, Position)>,
    /// The slots that are flagged `FRESH`.
    fresh: Vec<Slot>,
    changed: Changed,
}

/// What a tick's writes touched, and so what must be derived again.
#[derive(Clone, Copy, Default)]
pub(super) struct Changed {
    /// Which entities exist, their attributes, or the overrides on them.
    pub structure: bool,
    /// Any entity's position or version. A change of structure counts as one of these too.
    pub placements: bool,
}

impl<T> Default for Entities<T> {
    fn default() -> Self {
        Self {
            table: Arc::default(),
            spare_table: BufferPool::default(),
            flags: Vec::new(),
            hot_attributes: Vec::new(),
            slots: HashMap::default(),
            free_slots: Vec::new(),
            next_slot: 0,
            families: Families::default(),
            now: 0,
            moves: Vec::new(),
            fresh: Vec::new(),
            changed: Changed::default(),
        }
    }
}

impl<T> Entities<T> {
    /// How many are live.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Every slot is below this.
    pub fn slot_count(&self) -> usize {
        self.flags.len()
    }

    pub fn slot_of(&self, id: EntityId) -> Option<Slot> {
        self.slots.get(&id).copied()
    }

    pub fn live_slots(&self) -> impl Iterator<Item = Slot> {
        all_slots(self.slot_count()).filter(|&slot| self.has(slot, EntityFlags::LIVE))
    }

    /// Whether `slot`, which may be left from an earlier tick, holds the entity with this id.
    #[inline]
    pub fn is_in_slot(&self, id: EntityId, slot: Slot) -> bool {
        slot.index() < self.slot_count() && self.has(slot, EntityFlags::LIVE) && self.id(slot) == id
    }

    /// By slot.
    #[inline]
    pub fn all_flags(&self) -> &[EntityFlags] {
        &self.flags
    }

    #[inline]
    pub fn flags(&self, slot: Slot) -> EntityFlags {
        self.flags[slot]
    }

    #[inline]
    pub fn has(&self, slot: Slot, any_of: EntityFlags) -> bool {
        self.flags(slot).has(any_of)
    }

    #[inline]
    pub fn id(&self, slot: Slot) -> EntityId {
        self.table.ids[slot]
    }

    /// A child has its root's.
    #[inline]
    pub fn position(&self, slot: Slot) -> Position {
        self.table.placements[slot].position
    }

    #[inline]
    pub fn root(&self, slot: Slot) -> Slot {
        self.table.lineages[slot].root
    }

    /// `None` for a root and for an orphan.
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        self.table.lineages[slot].parent()
    }

    /// `parent` must be flagged `PARENT`.
    #[inline]
    pub fn children(&self, parent: Slot) -> impl Iterator<Item = Slot> {
        debug_assert!(self.has(parent, EntityFlags::PARENT));
        self.families.children(parent)
    }

    /// A child has its root's.
    #[inline]
    pub fn scene(&self, slot: Slot) -> Option<SceneId> {
        if self.has(slot, EntityFlags::IN_SCENE) {
            Some(self.hot_attributes[slot].scene)
        } else {
            None
        }
    }

    #[inline]
    pub fn range(&self, slot: Slot) -> Option<f32> {
        if self.has(slot, EntityFlags::OWN_RANGE) {
            Some(self.hot_attributes[slot].range)
        } else {
            None
        }
    }

    #[inline]
    pub fn boost(&self, slot: Slot) -> Option<f32> {
        if self.has(slot, EntityFlags::BOOSTED) {
            Some(self.hot_attributes[slot].boost)
        } else {
            None
        }
    }

    /// The groups that a slot flagged `HAS_AUDIENCE` is for.
    #[inline]
    pub fn audience(&self, slot: Slot) -> &[GroupId] {
        debug_assert!(self.has(slot, EntityFlags::HAS_AUDIENCE));
        if self.has(slot, EntityFlags::FOR_ONE_GROUP) {
            return std::slice::from_ref(&self.hot_attributes[slot].only_group);
        }
        self.attributes(slot).only_for.as_deref().unwrap_or_default()
    }

    /// This is two cache misses, so ask the flags first.
    #[inline]
    pub fn attributes(&self, slot: Slot) -> &Attributes {
        self.table.data(slot).attributes()
    }

    pub fn has_changed_this_tick(&self, slot: Slot) -> bool {
        self.table.placements[slot].version == self.now
    }
}
