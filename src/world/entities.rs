//! The entities of one tick: which slot each has, and the columns that slots index.

mod family;
mod renumber;
mod writing;

use super::flags::EntityFlags;
use super::free_slots::FreeSlots;
use super::history::TickStamp;
use super::hot_attributes::HotAttributes;
use super::slot_lists::SlotLists;
use super::spare_tables::SpareTables;
use super::spotted::Spotted;
use super::table::EntityTable;
use crate::collections::HashMap;
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::index::{Slot, SlotSet, all_slots};
use crate::model::{Attributes, Body};
use crate::sync::Arc;

pub(crate) struct Entities<T> {
    /// The columns that are published.
    pub table: Arc<EntityTable<T>>,
    spare_tables: SpareTables<T>,

    // The columns that only the resolver reads.
    flags: Vec<EntityFlags>,
    hot_attributes: Vec<HotAttributes>,
    /// It is valid only for slots flagged `SIZED`, so a world without sizes spends nothing on it.
    radii: Vec<f32>,
    /// Likewise, for slots flagged `HAS_BODY` and `SENSED`.
    bodies: Vec<Body>,
    sensed_ranges: Vec<f32>,

    slots: HashMap<EntityId, Slot>,
    free_slots: FreeSlots,
    /// Of the order that slots are kept in.
    pub(super) strip_width: f32,

    /// By the id that they name as their parent, which may not exist.
    children: SlotLists<EntityId>,
    /// By slot, the first of that list, which spares a lookup. It is valid only for slots
    /// flagged `PARENT`.
    first_children: Vec<Slot>,
    /// By root, its descendants that are always visible.
    pinned_descendants: SlotLists<Slot>,
    owned: SlotLists<PlayerId>,
    /// How many players have a `hide` on each id, which may not exist.
    hiders: HashMap<EntityId, usize>,
    pub spotted: Spotted,

    // What this tick has written.
    now: TickStamp,
    /// They arrive in hash order, so each is a cache miss to make. They wait here, so that none of
    /// those misses happens under a shard lock.
    moves: Vec<(Slot, Position)>,
    /// Those whose place in a family may have changed, and so that of their descendants.
    to_relink: Vec<Slot>,
    pub changes: SlotChanges,
}

/// The slots that a tick has changed, including those that it has freed.
#[derive(Default)]
pub(crate) struct SlotChanges {
    /// Anything about the entity has changed, or about one of a root's descendants. It includes the
    /// other sets.
    pub any: SlotSet,
    /// Its id, lineage, data or history has changed.
    pub rewritten: SlotSet,
    /// Its flags or attributes may have changed.
    pub reflagged: SlotSet,
    /// It was attached or detached, and is the same generation all the same.
    pub remounted: SlotSet,
    /// Whether a slot that was live in the previous tick may have become `FRESH`. No other fresh slot
    /// is in a view of that tick.
    pub has_fresh_survivor: bool,
}

impl SlotChanges {
    fn mark_rewritten(&mut self, slot: Slot) {
        self.any.insert(slot);
        self.rewritten.insert(slot);
    }

    fn mark_reflagged(&mut self, slot: Slot) {
        self.any.insert(slot);
        self.reflagged.insert(slot);
    }
}

impl<T> Entities<T> {
    /// `strip_width` affects only speed.
    pub(super) fn new(strip_width: f32) -> Self {
        Self {
            table: Arc::default(),
            spare_tables: SpareTables::default(),
            flags: Vec::new(),
            hot_attributes: Vec::new(),
            radii: Vec::new(),
            bodies: Vec::new(),
            sensed_ranges: Vec::new(),
            slots: HashMap::default(),
            free_slots: FreeSlots::default(),
            strip_width,
            children: SlotLists::default(),
            first_children: Vec::new(),
            pinned_descendants: SlotLists::default(),
            owned: SlotLists::default(),
            hiders: HashMap::default(),
            spotted: Spotted::default(),
            now: 0,
            moves: Vec::new(),
            to_relink: Vec::new(),
            changes: SlotChanges::default(),
        }
    }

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

    /// Those that are not orphans. `parent` must be flagged `PARENT`.
    #[inline]
    pub fn children(&self, parent: Slot) -> impl Iterator<Item = Slot> {
        debug_assert_eq!(Some(self.first_children[parent]), self.children.first(self.id(parent)));
        let all = self.children.starting_at(Some(self.first_children[parent]));
        all.filter(|&child| !self.has(child, EntityFlags::ORPHAN))
    }

    /// Whether a root has a descendant that is always visible, and so may be lent that tier.
    pub fn has_pinned_descendant(&self, root: Slot) -> bool {
        self.has(root, EntityFlags::PARENT) && self.pinned_descendants.first(root).is_some()
    }

    /// Orphans too.
    #[inline]
    pub fn owned_by(&self, player: PlayerId) -> impl Iterator<Item = Slot> {
        self.owned.get(player)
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

    /// A child has its root's.
    #[inline]
    pub fn radius(&self, slot: Slot) -> f32 {
        let root = if self.has(slot, EntityFlags::CHILD) { self.root(slot) } else { slot };
        if self.has(root, EntityFlags::SIZED) { self.radii[root] } else { 0.0 }
    }

    #[inline(always)]
    pub fn body(&self, root: Slot) -> Body {
        if self.has(root, EntityFlags::HAS_BODY) {
            self.bodies[root]
        } else {
            Body::around(self.radius(root))
        }
    }

    /// Whether a viewpoint at this distance notices it without seeing it.
    #[inline]
    pub fn is_sensed(&self, root: Slot, distance: f32) -> bool {
        self.has(root, EntityFlags::SENSED) && distance <= self.sensed_ranges[root]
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
