//! The entities of one tick: their slots, and the table that is published.

use super::family::Families;
use super::flags::{
    self, FOR_ONE_GROUP, FRESH, Flags, HIDDEN_FROM_SOME, IN_SCENE, LIVE, OWN_RANGE, PARENT,
};
use super::hot_attributes::HotAttributes;
use super::moves::Moves;
use super::renumbering::Renumbering;
use super::table::{EntityTable, Generation, Lineage, Placement, Revisions, TickStamp};
use crate::buffer_pool::{BufferPool, unpublished};
use crate::model::{Attributes, Entity};

use crate::collections::HashMap;
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, SceneId};
use crate::sync::Arc;

pub(crate) struct Entities<T> {
    pub table: Arc<EntityTable<T>>,
    pub flags: Vec<Flags>,
    hot_attributes: Vec<HotAttributes>,
    pub families: Families,
    slots: HashMap<EntityId, u32>,
    free: FreeSlots,
    fresh: Vec<u32>,
    moves: Moves,
    /// The table before `table`, to be brought up to date and used next.
    spare: BufferPool<EntityTable<T>>,
    now: TickStamp,
    /// Whether this tick changed more than positions and payloads.
    reshaped: bool,
    moved: bool,
}

#[derive(Default)]
struct FreeSlots {
    freed: Vec<u32>,
    /// No slot from here on was ever used.
    end: u32,
}

impl<T> Default for Entities<T> {
    fn default() -> Self {
        Self {
            table: Arc::default(),
            flags: Vec::new(),
            hot_attributes: Vec::new(),
            families: Families::default(),
            slots: HashMap::default(),
            free: FreeSlots::default(),
            fresh: Vec::new(),
            moves: Moves::default(),
            spare: BufferPool::default(),
            now: 0,
            reshaped: false,
            moved: false,
        }
    }
}

impl<T> Entities<T> {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn slot_of(&self, id: EntityId) -> Option<u32> {
        self.slots.get(&id).copied()
    }

    #[inline]
    pub fn has(&self, slot: u32, any_of: Flags) -> bool {
        self.flags[slot as usize] & any_of != 0
    }

    #[inline]
    pub fn id(&self, slot: u32) -> EntityId {
        self.table.ids[slot as usize]
    }

    #[inline]
    pub fn position(&self, slot: u32) -> Position {
        self.table.placements[slot as usize].position
    }

    #[inline]
    pub fn root(&self, slot: u32) -> u32 {
        self.table.lineages[slot as usize].root
    }

    /// A child has its root's.
    #[inline]
    pub fn scene(&self, slot: u32) -> Option<SceneId> {
        self.has(slot, IN_SCENE).then(|| self.hot_attributes[slot as usize].scene)
    }

    #[inline]
    pub fn range(&self, slot: u32) -> Option<f32> {
        self.has(slot, OWN_RANGE).then(|| self.hot_attributes[slot as usize].range)
    }

    #[inline]
    pub fn boost(&self, slot: u32) -> f32 {
        self.hot_attributes[slot as usize].boost
    }

    /// The groups that a slot flagged `HAS_AUDIENCE` is for.
    #[inline]
    pub fn audience(&self, slot: u32) -> &[GroupId] {
        match self.has(slot, FOR_ONE_GROUP) {
            true => std::slice::from_ref(&self.hot_attributes[slot as usize].only_group),
            false => self.attributes(slot).only_for.as_deref().unwrap_or_default(),
        }
    }

    #[inline]
    pub fn attributes(&self, slot: u32) -> &Attributes {
        self.table.data(slot).attributes()
    }

    pub fn live_slots(&self) -> impl Iterator<Item = u32> {
        (0..self.flags.len() as u32).filter(|&slot| self.has(slot, LIVE))
    }

    pub fn changed_this_tick(&self, slot: u32) -> bool {
        self.table.placements[slot as usize].version == self.now
    }

    /// Starts a tick on a table of its own, equal to the published one.
    pub fn begin(&mut self, now: TickStamp) {
        self.now = now;
        self.moves.begin(self.flags.len());
        for slot in std::mem::take(&mut self.fresh) {
            self.flags[slot as usize] &= !FRESH;
        }
        let next = self.caught_up_spare();
        self.spare.replace([std::mem::replace(&mut self.table, next)]);
    }

    /// Lets go of the payloads that only the spare table still holds.
    pub fn rest(&mut self) {
        let spare = self.caught_up_spare();
        self.spare.replace([spare]);
    }

    fn caught_up_spare(&mut self) -> Arc<EntityTable<T>> {
        let mut spare = self.spare.take();
        unpublished(&mut spare).catch_up(&self.table);
        spare
    }

    /// Takes effect at [`settle`](Self::settle). Like the next, it drops no user value, and so is safe
    /// under a shard lock.
    #[inline]
    pub fn move_to(&mut self, slot: u32, position: Position) {
        self.moves.push(slot, position);
    }

    /// A slot for [`add`](Self::add).
    pub fn reserve_slot(&mut self) -> u32 {
        self.free.freed.pop().unwrap_or_else(|| {
            self.free.end += 1;
            self.free.end - 1
        })
    }

    /// Starts a new generation in `slot`, which is reserved or holds an earlier generation of `id`.
    pub fn add(&mut self, slot: u32, id: EntityId, entity: Entity<T>) {
        let (table, slots) = (unpublished(&mut self.table), self.free.end as usize);
        table.resize(slots);
        self.flags.resize(slots, 0);
        self.hot_attributes.resize(slots, HotAttributes::default());
        self.slots.insert(id, slot);
        table.ids[slot as usize] = id;
        table.lineages[slot as usize].generation.added = self.now;
        self.describe(slot, entity, true);
    }

    pub fn update(&mut self, slot: u32, entity: Entity<T>) {
        let is_reparented = self.attributes(slot).parent != entity.parent();
        self.describe(slot, entity, is_reparented);
    }

    fn describe(&mut self, slot: u32, entity: Entity<T>, is_fresh: bool) {
        let (at, attributes) = (slot as usize, entity.data.attributes());
        if is_fresh || self.attributes(slot) != attributes {
            self.reshaped = true;
            self.flags[at] = flags::of(attributes);
            self.hot_attributes[at] = HotAttributes::of(attributes);
        }
        let table = unpublished(&mut self.table);
        if is_fresh {
            let generation = Generation { relinked: self.now, ..table.lineages[at].generation };
            table.lineages[at] = Lineage::of_root(generation, slot);
            self.flags[at] |= FRESH;
            self.fresh.push(slot);
        }
        table.placements[at] = Placement { position: entity.position, version: self.now };
        table.data[at] = Some(entity.data);
        table.revisions.data += 1;
        self.moved = true;
    }

    pub fn remove(&mut self, slot: u32) {
        let table = unpublished(&mut self.table);
        self.slots.remove(&table.ids[slot as usize]);
        table.data[slot as usize] = None;
        table.revisions.data += 1;
        self.flags[slot as usize] = 0;
        self.free.freed.push(slot);
        self.reshaped = true;
    }

    /// Makes the next [`settle`](Self::settle) work out every derived fact again.
    pub fn reshape(&mut self) {
        self.reshaped = true;
    }

    /// Derives what follows from this tick's writes.
    pub fn settle(&mut self) -> Settled {
        let reshaped = std::mem::take(&mut self.reshaped);
        let table = unpublished(&mut self.table);
        let moved = self.moves.make(&mut table.placements, self.now)
            | std::mem::take(&mut self.moved)
            | reshaped;
        if reshaped {
            for flags in &mut self.flags {
                *flags &= !(HIDDEN_FROM_SOME | PARENT);
            }

            self.families.relink(table, &mut self.flags, &self.slots, &mut self.fresh, self.now);
            for child in self.families.all_children() {
                let (child, root) = (child as usize, table.lineages[child as usize].root as usize);
                self.flags[child] = self.flags[child] & !IN_SCENE | self.flags[root] & IN_SCENE;
                self.hot_attributes[child].scene = self.hot_attributes[root].scene;
            }
            table.lineages_changed();
        }
        if moved {
            self.families.follow_roots(table, self.now);
            table.revisions.placements += 1;
        }
        Settled { reshaped, moved }
    }

    /// Gives the slots `0..` to the live entities in `order`. Returns each old slot's new one.
    pub fn renumber(&mut self, order: &[u32]) -> Renumbering {
        fn gather<V: Clone>(column: &[V], order: &[u32]) -> Vec<V> {
            order.iter().map(|&slot| column[slot as usize].clone()).collect()
        }
        let renumbering = Renumbering::new(order, self.flags.len());
        let (old, mut table) = (&self.table, EntityTable::default());
        table.ids = gather(&old.ids, order);
        table.placements = gather(&old.placements, order);
        table.data = gather(&old.data, order);
        table.lineages = gather(&old.lineages, order);
        for lineage in &mut table.lineages {
            lineage.root = renumbering.new_slot(lineage.root);
            lineage.parent = renumbering.new_slot(lineage.parent);
        }
        table.revisions = Revisions { numbering: old.revisions.numbering + 1, ..old.revisions };
        table.renumbered = Arc::new(renumbering.to_sparse());
        for slot in self.slots.values_mut() {
            *slot = renumbering.new_slot(*slot);
        }
        self.slots.shrink_to(2 * order.len());
        *self = Self {
            table: Arc::new(table),
            flags: order.iter().map(|&slot| self.flags[slot as usize] & !FRESH).collect(),
            hot_attributes: gather(&self.hot_attributes, order),
            slots: std::mem::take(&mut self.slots),
            free: FreeSlots { freed: Vec::new(), end: order.len() as u32 },
            reshaped: true,
            ..Self::default()
        };
        renumbering
    }
}

/// What a tick's writes touched.
#[derive(Clone, Copy)]
pub(crate) struct Settled {
    pub reshaped: bool,
    pub moved: bool,
}
