//! How a tick changes the entities: `begin_tick`, then the writes, and then `derive`.

use super::{Changed, Entities};
use crate::buffer_pool::unpublished;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::{Attributes, Entity};
use crate::sync::Arc;
use crate::world::flags::EntityFlags;
use crate::world::hot_attributes::{HotAttributes, only_group};
use crate::world::renumbering::Renumbering;
use crate::world::table::{EntityTable, Lineage, Placement, Revisions, TickStamp};

impl<T> Entities<T> {
    /// Starts a tick on a table of its own, equal to the published one.
    pub fn begin_tick(&mut self, now: TickStamp) {
        self.now = now;
        for slot in std::mem::take(&mut self.fresh) {
            self.flags[slot].set(EntityFlags::FRESH, false);
        }
        let own = self.take_spare_table();
        let published = std::mem::replace(&mut self.table, own);
        self.spare_table.replace([published]);
    }

    /// For a tick with no writes: lets go of the payloads that only the spare table still holds.
    pub fn release_removed_payloads(&mut self) {
        let spare = self.take_spare_table();
        self.spare_table.replace([spare]);
    }

    /// A table that nobody else holds, equal to `table`.
    fn take_spare_table(&mut self) -> Arc<EntityTable<T>> {
        let mut spare = self.spare_table.take();
        unpublished(&mut spare).catch_up(&self.table);
        spare
    }

    /// Takes effect at [`derive`](Self::derive). It drops no user value, and so is safe under a
    /// shard lock.
    #[inline]
    pub fn move_to(&mut self, slot: Slot, position: Position) {
        debug_assert!(self.has(slot, EntityFlags::LIVE));
        self.moves.push((slot, position));
    }

    /// A slot for [`add`](Self::add). It too is safe under a shard lock.
    pub fn reserve_slot(&mut self) -> Slot {
        if let Some(slot) = self.free_slots.pop() {
            return slot;
        }
        let slot = Slot::new(self.next_slot);
        self.next_slot += 1;
        slot
    }

    /// Starts a new generation in `slot`, which is reserved or holds an earlier generation of `id`.
    pub fn add(&mut self, slot: Slot, id: EntityId, entity: Entity<T>) {
        debug_assert!(self.slot_of(id).is_none_or(|own| own == slot));
        let table = unpublished(&mut self.table);
        table.resize(self.next_slot);
        self.flags.resize(self.next_slot, EntityFlags::NONE);
        self.hot_attributes.resize(self.next_slot, HotAttributes::default());

        self.slots.insert(id, slot);
        table.ids[slot] = id;
        table.lineages[slot].generation.added = self.now;
        self.set_attributes(slot, entity.data.attributes());
        self.make_fresh(slot);
        self.store(slot, entity);
    }

    /// Replaces a live entity's description.
    pub fn update(&mut self, slot: Slot, entity: Entity<T>) {
        let old = self.attributes(slot);
        let new = entity.data.attributes();
        let is_reparented = old.parent != new.parent;
        if old != new {
            self.set_attributes(slot, new);
        }
        if is_reparented {
            self.make_fresh(slot);
        }
        self.store(slot, entity);
    }

    /// Resets the derived flags too. They come back at [`derive`](Self::derive).
    fn set_attributes(&mut self, slot: Slot, attributes: &Attributes) {
        let mut flags = EntityFlags::of(attributes).union(EntityFlags::LIVE);
        flags.set(EntityFlags::FOR_ONE_GROUP, only_group(attributes).is_some());
        self.flags[slot] = flags;
        self.hot_attributes[slot] = HotAttributes::of(attributes);
        self.changed.structure = true;
    }

    /// Starts a new generation, as a root until [`derive`](Self::derive) finds its family.
    fn make_fresh(&mut self, slot: Slot) {
        let lineage = &mut unpublished(&mut self.table).lineages[slot];
        lineage.generation.relinked = self.now;
        *lineage = Lineage::of_root(lineage.generation, slot);
        self.flags[slot].set(EntityFlags::FRESH, true);
        self.fresh.push(slot);
    }

    fn store(&mut self, slot: Slot, entity: Entity<T>) {
        let table = unpublished(&mut self.table);
        table.placements[slot] = Placement { position: entity.position, version: self.now };
        table.data[slot] = Some(entity.data);
        table.revisions.data += 1;
        self.changed.placements = true;
    }

    pub fn remove(&mut self, slot: Slot) {
        debug_assert!(self.has(slot, EntityFlags::LIVE));
        let table = unpublished(&mut self.table);
        self.slots.remove(&table.ids[slot]);
        table.data[slot] = None;
        table.revisions.data += 1;
        self.flags[slot] = EntityFlags::NONE;
        self.free_slots.push(slot);
        self.changed.structure = true;
    }

    /// For a change that is stored elsewhere, but that flags follow from.
    pub(in crate::world) fn mark_structure_changed(&mut self) {
        self.changed.structure = true;
    }

    /// [`derive`](Self::derive) clears this flag whenever the structure has changed.
    pub(in crate::world) fn mark_hidden_from_some(&mut self, slot: Slot) {
        self.flags[slot].set(EntityFlags::HIDDEN_FROM_SOME, true);
    }

    /// Makes the moves, and gives children what they take from their roots.
    pub(in crate::world) fn derive(&mut self) -> Changed {
        let mut changed = std::mem::take(&mut self.changed);
        changed.placements |= changed.structure || !self.moves.is_empty();
        self.make_moves();
        if changed.structure {
            self.relink();
        }
        if changed.placements {
            let table = unpublished(&mut self.table);
            self.families.follow_roots(table, self.now);
            table.revisions.placements += 1;
        }
        changed
    }

    fn make_moves(&mut self) {
        self.moves.trim();
        let placements = &mut unpublished(&mut self.table).placements;
        for (slot, position) in self.moves.drain(..) {
            placements[slot] = Placement { position, version: self.now };
        }
    }

    fn relink(&mut self) {
        for flags in &mut self.flags {
            flags.set(EntityFlags::HIDDEN_FROM_SOME.union(EntityFlags::PARENT), false);
        }
        let table = unpublished(&mut self.table);
        self.families.relink(table, &mut self.flags, &self.slots, &mut self.fresh, self.now);
        for child in self.families.all_children() {
            let root = table.lineages[child].root;
            let is_in_scene = self.flags[root].has(EntityFlags::IN_SCENE);
            self.flags[child].set(EntityFlags::IN_SCENE, is_in_scene);
            self.hot_attributes[child].scene = self.hot_attributes[root].scene;
        }
        table.lineages_changed();
    }

    /// Gives the slots `0..` to the entities in `order`, which lists every live one. Call it before
    /// [`begin_tick`](Self::begin_tick).
    pub(in crate::world) fn renumber(&mut self, order: &[Slot]) -> Renumbering {
        fn in_order<V: Clone>(column: &[V], order: &[Slot]) -> Vec<V> {
            order.iter().map(|&slot| column[slot].clone()).collect()
        }
        debug_assert_eq!(order.len(), self.len());
        let renumbering = Renumbering::new(order, self.slot_count());

        let old = &self.table;
        let mut table = EntityTable::default();
        table.ids = in_order(&old.ids, order);
        table.placements = in_order(&old.placements, order);
        table.data = in_order(&old.data, order);
        table.lineages = in_order(&old.lineages, order);
        for lineage in &mut table.lineages {
            lineage.root = renumbering.new_slot(lineage.root);
            lineage.parent = renumbering.new_slot(lineage.parent);
        }
        table.revisions = Revisions { numbering: old.revisions.numbering + 1, ..old.revisions };
        table.last_renumbering = Arc::new(renumbering.to_sparse());

        let mut flags = in_order(&self.flags, order);
        for flags in &mut flags {
            flags.set(EntityFlags::FRESH, false);
        }
        let mut slots = std::mem::take(&mut self.slots);
        for slot in slots.values_mut() {
            *slot = renumbering.new_slot(*slot);
        }
        slots.trim();

        // Everything else names old slots, and so is dropped and derived again.
        *self = Self {
            table: Arc::new(table),
            flags,
            hot_attributes: in_order(&self.hot_attributes, order),
            slots,
            next_slot: order.len(),
            changed: Changed { structure: true, placements: true },
            ..Self::default()
        };
        renumbering
    }
}
