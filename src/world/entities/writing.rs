//! How a tick changes the entities: `begin_tick`, then the writes, and then `derive`.

use super::{Entities, SlotChanges};
use crate::cache::prefetch_at;
use crate::collections::{Trim, set_in_rare_column};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::{Attributes, Entity, Parts};
use crate::reuse::unpublished;
use crate::world::flags::EntityFlags;
use crate::world::history::{EntityChange, TickStamp};
use crate::world::hot_attributes::{HotAttributes, only_group};
use crate::world::locality::Locality;
use crate::world::table::{Lineage, Placement};

impl<T> Entities<T> {
    /// Starts a tick on a table of its own, equal to the published one.
    pub fn begin_tick(&mut self, now: TickStamp) {
        self.now = now;
        for slot in self.changes.reflagged.iter() {
            self.flags[slot].set(EntityFlags::FRESH, false);
        }
        self.changes.any.clear();
        self.changes.rewritten.clear();
        self.changes.reflagged.clear();
        self.changes.remounted.clear();
        self.changes.has_fresh_survivor = false;
        self.spare_tables.exchange(&mut self.table);
    }

    /// For a tick with no writes: lets go of the payloads that only spare tables still hold.
    pub fn release_removed_payloads(&mut self) {
        self.spare_tables.release_payloads(&self.table);
    }

    /// Takes effect at [`derive`](Self::derive). It drops no user value, and so is safe under a
    /// shard lock.
    #[inline]
    pub fn move_to(&mut self, slot: Slot, position: Position) {
        debug_assert!(self.has(slot, EntityFlags::LIVE));
        self.moves.push((slot, position));
    }

    /// A slot for [`add`](Self::add). It too is safe under a shard lock.
    pub fn reserve_slot(&mut self, entity: &Entity<T>) -> Slot {
        let home = entity.parent().and_then(|parent| self.slot_of(parent)).unwrap_or_else(|| {
            self.free_slots.home_of(Locality::new(
                entity.scene(),
                entity.position,
                self.strip_width,
            ))
        });
        self.free_slots.take_near(home)
    }

    /// Starts loading all the columns of a slot, which may be only reserved.
    pub fn prefetch_row(&self, slot: Slot) {
        self.table.prefetch_row(slot);
        prefetch_at(&self.flags, slot.index());
        prefetch_at(&self.hot_attributes, slot.index());
    }

    /// Starts a new generation in `slot`, which is reserved or holds an earlier generation of `id`.
    pub fn add(&mut self, slot: Slot, id: EntityId, entity: Entity<T>) {
        debug_assert!(self.slot_of(id).is_none_or(|own| own == slot));
        let slot_count = self.free_slots.end();
        unpublished(&mut self.table).resize(slot_count);
        self.flags.resize(slot_count, EntityFlags::NONE);
        self.hot_attributes.resize(slot_count, HotAttributes::default());
        if self.has(slot, EntityFlags::LIVE) {
            self.unlist(slot);
            self.changes.has_fresh_survivor = true;
        }

        self.slots.insert(id, slot);
        let table = unpublished(&mut self.table);
        table.set_id(slot, id);
        table.lineages[slot].generation.added = self.now;
        self.set_attributes(slot, entity.data.attributes());
        self.make_fresh(slot);
        self.store(slot, entity);
    }

    /// Replaces a live entity's description. Another parent starts a new generation, unless it
    /// `is_remounted`. `parts` are those that changed in its payload, if that is known.
    pub fn update(
        &mut self,
        slot: Slot,
        entity: Entity<T>,
        parts: Option<Parts>,
        is_remounted: bool,
    ) {
        let old = self.attributes(slot);
        let new = entity.data.attributes();
        let is_reparented = old.parent != new.parent;
        let has_new_attributes = old != new || is_remounted;
        let mut change = self.change_to(slot, &entity, parts);
        change.is_described |= has_new_attributes;
        unpublished(&mut self.table).note_change(slot, change, self.now);
        if has_new_attributes {
            self.unlist(slot);
            self.set_attributes(slot, new);
        }
        if is_remounted {
            self.remount(slot);
        } else if is_reparented {
            self.make_fresh(slot);
            self.changes.has_fresh_survivor = true;
        }
        self.store(slot, entity);
    }

    /// How `entity` differs from what is in `slot`, apart from its attributes.
    fn change_to(&self, slot: Slot, entity: &Entity<T>, parts: Option<Parts>) -> EntityChange {
        let old = self.table.data(slot);
        // A child's own position is not seen. It moves when its root does, or when it gets another.
        let is_root = entity.parent().is_none();
        // An orphan's position may have changed with no move noted, so it is no guide.
        let was_orphan = self.has(slot, EntityFlags::ORPHAN);
        let is_elsewhere = entity.position.bits() != self.position(slot).bits();
        let has_moved = is_root && (was_orphan || is_elsewhere);
        let is_described =
            parts.is_none_or(|parts| parts == Parts::ALL) || old.kind() != entity.kind();
        let parts = match parts {
            Some(parts) => parts,
            None if entity.data.shares_payload_with(old) => Parts::NONE,
            None => Parts::ALL,
        };
        EntityChange { has_moved, is_described, parts }
    }

    pub fn remove(&mut self, slot: Slot) {
        debug_assert!(self.has(slot, EntityFlags::LIVE));
        self.unlist(slot);
        let id = self.id(slot);
        if self.has(slot, EntityFlags::PARENT) {
            self.to_relink.extend(self.children.get(id));
        }
        self.slots.remove(&id);
        let table = unpublished(&mut self.table);
        table.free(slot);
        table.lineages_changed();
        self.flags[slot] = EntityFlags::NONE;
        self.free_slots.release(slot);
        self.changes.mark_rewritten(slot);
        self.changes.mark_reflagged(slot);
    }

    /// Makes the flags anew, and puts the entity in the lists that its attributes name. What a
    /// child takes from its ancestors comes at [`derive`](Self::derive).
    fn set_attributes(&mut self, slot: Slot, attributes: &Attributes) {
        let id = self.id(slot);
        let mut flags = EntityFlags::of(attributes).union(EntityFlags::LIVE);
        flags.set(EntityFlags::FOR_ONE_GROUP, only_group(attributes).is_some());
        flags.set(EntityFlags::HIDDEN_FROM_SOME, self.hiders.contains_key(&id));
        let is_parent = self.note_first_child(slot);
        flags.set(EntityFlags::PARENT, is_parent);
        self.flags[slot] = flags;
        self.hot_attributes[slot] = HotAttributes::of(attributes);
        if flags.has(EntityFlags::SIZED) {
            set_in_rare_column(&mut self.radii, slot, attributes.radius);
        }
        if let Some(body) = attributes.body {
            set_in_rare_column(&mut self.bodies, slot, body);
        }
        if let Some(range) = attributes.sensed_within {
            set_in_rare_column(&mut self.sensed_ranges, slot, range);
        }
        self.changes.mark_reflagged(slot);
        if flags.has(EntityFlags::CHILD.union(EntityFlags::PARENT)) {
            self.to_relink.push(slot);
        }

        if let Some(parent) = attributes.parent {
            self.children.insert(parent, slot);
            self.note_children(parent);
        }
        if let Some(owner) = attributes.owner {
            self.owned.insert(owner, slot);
        }
    }

    /// Takes a live entity out of the lists that it is in.
    fn unlist(&mut self, slot: Slot) {
        // Its attributes are two cache misses away.
        if !self.has(slot, EntityFlags::CHILD.union(EntityFlags::OWNED)) {
            return;
        }
        let &Attributes { parent, owner, .. } = self.attributes(slot);
        if let Some(parent) = parent {
            self.leave_root(slot);
            self.children.remove(parent, slot);
            self.note_children(parent);
        }
        if let Some(owner) = owner {
            self.owned.remove(owner, slot);
        }
    }

    /// Starts a new generation, as a root until [`derive`](Self::derive) finds its family. If the
    /// slot was live already, the caller must set `has_fresh_survivor`.
    fn make_fresh(&mut self, slot: Slot) {
        let table = unpublished(&mut self.table);
        table.lineages_changed();
        let lineage = &mut table.lineages[slot];
        lineage.generation.relinked = self.now;
        *lineage = Lineage::of_root(lineage.generation, slot);
        self.set_flag(slot, EntityFlags::FRESH, true);
    }

    /// Makes it a root of the same generation, until [`derive`](Self::derive) finds its family.
    fn remount(&mut self, slot: Slot) {
        let table = unpublished(&mut self.table);
        table.lineages_changed();
        table.revisions.remounts += 1;
        table.lineages[slot] = Lineage::of_root(table.lineages[slot].generation, slot);
        self.changes.remounted.insert(slot);
    }

    fn store(&mut self, slot: Slot, entity: Entity<T>) {
        let table = unpublished(&mut self.table);
        table.placements[slot] = Placement { position: entity.position, version: self.now };
        table.data[slot] = Some(entity.data);
        self.changes.mark_rewritten(slot);
    }

    pub(super) fn set_flag(&mut self, slot: Slot, flag: EntityFlags, is_set: bool) {
        if self.has(slot, flag) != is_set {
            self.flags[slot].set(flag, is_set);
            self.changes.mark_reflagged(slot);
        }
    }

    /// Call it when a player's `hide` of this id begins or ends.
    pub(in crate::world) fn count_hider(&mut self, id: EntityId, has_begun: bool) {
        let hiders = self.hiders.entry(id).or_default();
        if has_begun {
            *hiders += 1;
        } else {
            *hiders -= 1;
        }
        let is_hidden_from_some = *hiders > 0;
        if !is_hidden_from_some {
            self.hiders.remove(&id);
            self.hiders.trim();
        }
        if let Some(slot) = self.slot_of(id) {
            self.set_flag(slot, EntityFlags::HIDDEN_FROM_SOME, is_hidden_from_some);
        }
    }

    /// Makes the moves, and gives children what they take from their roots. That completes
    /// `changes`.
    pub(in crate::world) fn derive(&mut self) {
        self.make_moves();
        self.relink();
        self.follow_roots();
        let SlotChanges { any, rewritten, .. } = &self.changes;
        unpublished(&mut self.table).update_query_index(any, rewritten);
        self.spare_tables.mark_stale(any, rewritten);
    }

    fn make_moves(&mut self) {
        self.moves.trim();
        let placements = &mut unpublished(&mut self.table).placements[..];
        let version = self.now;
        for &(slot, position) in &self.moves {
            placements[slot] = Placement { position, version };
        }
        self.changes.any.extend(placements.len(), self.moves.drain(..).map(|(slot, _)| slot));
    }
}
