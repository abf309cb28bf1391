//! Packs the entities' slots.

use super::Entities;
use crate::index::Slot;
use crate::sync::Arc;
use crate::world::flags::EntityFlags;
use crate::world::renumbering::Renumbering;
use crate::world::table::{EntityTable, Revisions};

impl<T> Entities<T> {
    /// Gives the slots `0..` to the entities in `order`, which lists every live one. Call it before
    /// [`begin_tick`](Self::begin_tick).
    pub(in crate::world) fn renumber(&mut self, order: &[Slot]) -> Renumbering {
        fn in_order<V: Clone>(column: &[V], order: &[Slot]) -> Vec<V> {
            order.iter().map(|&slot| column[slot].clone()).collect()
        }
        debug_assert_eq!(order.len(), self.len());
        let renumbering = Renumbering::new(order, self.slot_count());
        let old = std::mem::take(self);

        let mut table = EntityTable::default();
        table.ids = in_order(&old.table.ids, order);
        table.placements = in_order(&old.table.placements, order);
        table.data = in_order(&old.table.data, order);
        table.lineages = in_order(&old.table.lineages, order);
        for lineage in &mut table.lineages {
            lineage.root = renumbering.new_slot(lineage.root);
            lineage.parent = renumbering.new_slot(lineage.parent);
        }
        let revisions = old.table.revisions;
        table.revisions = Revisions { numbering: revisions.numbering + 1, ..revisions };
        table.last_renumbering = Arc::new(renumbering.to_sparse());
        self.table = Arc::new(table);
        self.spare_tables = old.spare_tables;
        self.spare_tables.retire(old.table);

        self.flags = in_order(&old.flags, order);
        for flags in &mut self.flags {
            flags.set(EntityFlags::FRESH, false);
        }
        self.hot_attributes = in_order(&old.hot_attributes, order);
        self.next_slot = order.len();
        self.slots = old.slots;
        for slot in self.slots.values_mut() {
            *slot = renumbering.new_slot(*slot);
        }

        self.hiders = old.hiders;
        let new_slot = |slot| renumbering.new_slot(slot);
        self.children = old.children.renumbered(|parent| parent, new_slot);
        self.owned = old.owned.renumbered(|owner| owner, new_slot);
        self.pinned_descendants = old.pinned_descendants.renumbered(new_slot, new_slot);
        renumbering
    }
}
