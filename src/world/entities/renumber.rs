//! Packs the entities' slots, with neighbours in space next to each other.

use super::Entities;
use crate::collections::Trim;
use crate::index::{Slot, all_slots};
use crate::sync::Arc;
use crate::world::flags::EntityFlags;
use crate::world::free_slots::{FreeSlots, landmark_places, slot_for_place};
use crate::world::locality::Locality;
use crate::world::renumbering::Renumbering;
use crate::world::table::{EntityTable, Revisions};

/// How many entities are looked at to tell whether most have strayed.
const SAMPLES: usize = 64;

impl<T> Entities<T> {
    /// Whether most entities seem to be far from where their slots were at the last renumbering.
    pub fn have_most_strayed(&self) -> bool {
        let mut sampled = 0;
        let mut strayed = 0;
        for (slot, then) in self.free_slots.sample(SAMPLES) {
            sampled += 1;
            if self.has(slot, EntityFlags::LIVE) && self.locality(slot).is_far_from(then) {
                strayed += 1;
            }
        }
        2 * strayed > sampled
    }

    fn locality(&self, slot: Slot) -> Locality {
        Locality::new(self.scene(slot), self.position(slot), self.strip_width)
    }

    /// Every live slot by locality, with each parent before its children.
    fn spatial_order(&self) -> Vec<(Locality, u32, Slot)> {
        let key = |slot| (self.locality(slot), self.table.lineages[slot].depth, slot);
        let mut order: Vec<_> = self.live_slots().map(key).collect();
        order.sort_unstable();
        order
    }

    /// Call it before [`begin_tick`](Self::begin_tick).
    pub(in crate::world) fn renumber(&mut self) -> Renumbering {
        let order = self.spatial_order();
        let landmarks = landmark_places(order.len()).map(|place| order[place].0).collect();
        let order: Vec<Slot> = order.iter().map(|&(_, _, slot)| slot).collect();
        let renumbering = Renumbering::new(&order, self.slot_count());
        let new_slot = |slot| renumbering.new_slot(slot);
        let old = std::mem::replace(self, Self::new(self.strip_width));
        self.free_slots = FreeSlots::after_renumbering(order.len(), landmarks);

        let mut table = EntityTable::default();
        table.ids = in_order(&old.table.ids, &order);
        table.placements = in_order(&old.table.placements, &order);
        table.data = in_order(&old.table.data, &order);
        table.lineages = in_order(&old.table.lineages, &order);
        table.histories =
            old.table.histories.renumbered(order.iter().map(|&old| (old, new_slot(old))));
        for place in 0..order.len() {
            let lineage = &mut table.lineages[slot_for_place(place)];
            lineage.root = new_slot(lineage.root);
            lineage.parent = new_slot(lineage.parent);
        }
        let revisions = old.table.revisions;
        table.revisions = Revisions { numbering: revisions.numbering + 1, ..revisions };
        table.last_renumbering = Arc::new(renumbering.to_sparse());
        self.table = Arc::new(table);
        self.spare_tables = old.spare_tables;
        self.spare_tables.retire(old.table);

        self.flags = in_order(&old.flags, &order);
        for flags in &mut self.flags {
            flags.set(EntityFlags::FRESH, false);
        }
        self.hot_attributes = in_order(&old.hot_attributes, &order);
        let old_count = old.flags.len();
        self.radii = rare_in_order(old.radii, old_count, &order);
        self.bodies = rare_in_order(old.bodies, old_count, &order);
        self.sensed_ranges = rare_in_order(old.sensed_ranges, old_count, &order);
        self.slots = old.slots;
        self.slots.trim();
        for slot in self.slots.values_mut() {
            *slot = new_slot(*slot);
        }

        self.hiders = old.hiders;
        self.children = old.children.renumbered(|parent| parent, new_slot);
        for slot in all_slots(self.slot_count()) {
            if self.has(slot, EntityFlags::PARENT) {
                self.note_first_child(slot);
            }
        }
        self.owned = old.owned.renumbered(|owner| owner, new_slot);
        self.pinned_descendants = old.pinned_descendants.renumbered(new_slot, new_slot);
        renumbering
    }
}

/// A column with its rows in their new slots, and defaults in the gaps.
fn in_order<V: Clone + Default>(column: &[V], order: &[Slot]) -> Vec<V> {
    let mut renumbered = vec![V::default(); slot_for_place(order.len()).index()];
    for (place, &slot) in order.iter().enumerate() {
        renumbered[slot_for_place(place)] = column[slot].clone();
    }
    renumbered
}

/// As [`in_order`], for a column that may be shorter than `slot_count`. An empty one stays empty.
fn rare_in_order<V: Clone + Default>(
    mut column: Vec<V>,
    slot_count: usize,
    order: &[Slot],
) -> Vec<V> {
    if column.is_empty() {
        return column;
    }
    column.resize(slot_count, V::default());
    in_order(&column, order)
}
