//! Parents and children.

use super::flags::{CHILD, FRESH, Flags, ORPHAN, PARENT};
use super::table::{EntityTable, Lineage, TickStamp};
use crate::collections::{HashMap, Trim};
use crate::id::EntityId;

/// The most steps from a child to its root.
pub(crate) const MAX_DEPTH: u32 = 8;

/// Every child that reaches a live root.
#[derive(Default)]
pub(crate) struct Families {
    /// (parent, child) slots, sorted.
    links: Vec<(u32, u32)>,
    /// Where each parent's links begin. Meaningful only for slots flagged `PARENT`.
    first_link: Vec<u32>,
}

impl Families {
    /// `parent` must be flagged `PARENT`.
    #[inline]
    pub fn children(&self, parent: u32) -> impl Iterator<Item = u32> {
        let links = &self.links[self.first_link[parent as usize] as usize..];
        links.iter().take_while(move |link| link.0 == parent).map(|link| link.1)
    }

    pub(super) fn all_children(&self) -> impl Iterator<Item = u32> {
        self.links.iter().map(|link| link.1)
    }

    /// Works out every child's root and depth, and makes it fresh if an ancestor is.
    pub(super) fn relink<T>(
        &mut self,
        table: &mut EntityTable<T>,
        flags: &mut [Flags],
        slots: &HashMap<EntityId, u32>,
        fresh: &mut Vec<u32>,
        now: TickStamp,
    ) {
        self.links.clear();
        for child in 0..flags.len() as u32 {
            if flags[child as usize] & CHILD == 0 {
                continue;
            }
            let parent_of =
                |slot| table.data(slot).attributes().parent.and_then(|id| slots.get(&id).copied());
            let parent = parent_of(child);
            let (mut ancestor, mut depth, mut inherited) = (parent, 1, 0);
            while let Some(slot) = ancestor {
                inherited |= flags[slot as usize];
                if flags[slot as usize] & CHILD == 0 {
                    break;
                }
                ancestor = parent_of(slot).filter(|_| depth < MAX_DEPTH);
                depth += 1;
            }

            let lineage = &mut table.lineages[child as usize];
            let (Some(parent), Some(root)) = (parent, ancestor) else {
                *lineage = Lineage::of_root(lineage.generation, child);
                flags[child as usize] |= ORPHAN;
                continue;
            };
            *lineage = Lineage { root, parent, depth, ..*lineage };
            flags[child as usize] &= !ORPHAN;
            if inherited & FRESH != 0 {
                lineage.generation.relinked = now;
                flags[child as usize] |= FRESH;
                fresh.push(child);
            }
            self.links.push((parent, child));
        }

        self.links.sort_unstable();
        self.links.trim();
        self.first_link.resize(self.links.last().map_or(0, |link| link.0 as usize + 1), 0);
        self.first_link.trim();
        for (at, &(parent, _)) in self.links.iter().enumerate().rev() {
            self.first_link[parent as usize] = at as u32;
            flags[parent as usize] |= PARENT;
        }
    }

    /// Gives each child its root's position, and a new version if the root has one.
    pub(super) fn follow_roots<T>(&self, table: &mut EntityTable<T>, now: TickStamp) {
        for child in self.all_children() {
            let lineage = table.lineages[child as usize];
            let root = table.placements[lineage.root as usize];
            let placement = &mut table.placements[child as usize];
            placement.position = root.position;
            if root.version == now || lineage.generation.relinked == now {
                placement.version = now;
            }
        }
    }
}
