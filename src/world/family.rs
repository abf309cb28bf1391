//! Parents and children.

use super::flags::EntityFlags;
use super::table::{EntityTable, Lineage, TickStamp};
use crate::collections::{HashMap, Trim};
use crate::id::EntityId;
use crate::index::{Slot, all_slots};

/// The most steps from a child to its root.
pub(crate) const MAX_DEPTH: u32 = 8;

/// Every child that reaches a live root.
#[derive(Default)]
pub(super) struct Families {
    /// Sorted, so that siblings are together.
    links: Vec<Link>,
    /// Where each parent's links begin. It counts only for slots flagged `PARENT`.
    first_link: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Link {
    parent: Slot,
    child: Slot,
}

/// What a walk from a child up to its root found.
struct Ancestors {
    parent: Slot,
    root: Slot,
    depth: u32,
    is_any_fresh: bool,
}

impl Families {
    /// `parent` must be flagged `PARENT`.
    #[inline]
    pub fn children(&self, parent: Slot) -> impl Iterator<Item = Slot> {
        let links = &self.links[self.first_link[parent] as usize..];
        links.iter().take_while(move |link| link.parent == parent).map(|link| link.child)
    }

    pub fn all_children(&self) -> impl Iterator<Item = Slot> {
        self.links.iter().map(|link| link.child)
    }

    /// Works out every child's lineage, and the flags `ORPHAN` and `PARENT`. A child with a fresh
    /// ancestor becomes fresh too, and is added to `fresh`.
    pub fn relink<T>(
        &mut self,
        table: &mut EntityTable<T>,
        flags: &mut [EntityFlags],
        slots: &HashMap<EntityId, Slot>,
        fresh: &mut Vec<Slot>,
        now: TickStamp,
    ) {
        self.links.clear();
        for child in all_slots(flags.len()) {
            if !flags[child].has(EntityFlags::CHILD) {
                continue;
            }
            let ancestors = find_ancestors(child, table, flags, slots);
            flags[child].set(EntityFlags::ORPHAN, ancestors.is_none());
            let lineage = &mut table.lineages[child];
            let Some(Ancestors { parent, root, depth, is_any_fresh }) = ancestors else {
                *lineage = Lineage::of_root(lineage.generation, child);
                continue;
            };
            *lineage = Lineage { generation: lineage.generation, root, parent, depth };
            if is_any_fresh {
                lineage.generation.relinked = now;
                flags[child].set(EntityFlags::FRESH, true);
                fresh.push(child);
            }
            self.links.push(Link { parent, child });
        }

        self.links.sort_unstable();
        self.links.trim();
        let parents_end = self.links.last().map_or(0, |link| link.parent.index() + 1);
        self.first_link.resize(parents_end, 0);
        self.first_link.trim();
        // Going backwards leaves each parent with its first link.
        for (at, &Link { parent, .. }) in self.links.iter().enumerate().rev() {
            self.first_link[parent] = at as u32;
            flags[parent].set(EntityFlags::PARENT, true);
        }
    }

    /// Gives each child its root's position, and a new version if the root has one.
    pub fn follow_roots<T>(&self, table: &mut EntityTable<T>, now: TickStamp) {
        for child in self.all_children() {
            let Lineage { root, generation, .. } = table.lineages[child];
            let of_root = table.placements[root];
            let own = &mut table.placements[child];
            own.position = of_root.position;
            if of_root.version == now || generation.relinked == now {
                own.version = now;
            }
        }
    }
}

/// `None` if an ancestor is missing, or no root is within [`MAX_DEPTH`] steps, as in a loop.
fn find_ancestors<T>(
    child: Slot,
    table: &EntityTable<T>,
    flags: &[EntityFlags],
    slots: &HashMap<EntityId, Slot>,
) -> Option<Ancestors> {
    let parent_of = |slot: Slot| slots.get(&table.data(slot).attributes().parent?).copied();
    let parent = parent_of(child)?;
    let mut ancestor = parent;
    let mut is_any_fresh = false;
    for depth in 1..=MAX_DEPTH {
        let flags = flags[ancestor];
        is_any_fresh |= flags.has(EntityFlags::FRESH);
        if !flags.has(EntityFlags::CHILD) {
            return Some(Ancestors { parent, root: ancestor, depth, is_any_fresh });
        }
        ancestor = parent_of(ancestor)?;
    }
    None
}
