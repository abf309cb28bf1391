//! Parents and children: what a child takes from its ancestors, kept up to date as they change.

use super::Entities;
use crate::collections::{HashSet, set_in_rare_column};
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::{MAX_DEPTH, Parts};
use crate::reuse::unpublished;
use crate::world::flags::EntityFlags;
use crate::world::history::{EntityChange, Ticks};
use crate::world::table::Lineage;

/// What a walk from a child up to its root found.
struct Ancestors {
    parent: Slot,
    root: Slot,
    depth: u32,
    /// Whether one has begun a new generation, which the child must then do too.
    is_any_fresh: bool,
}

impl<T> Entities<T> {
    /// Brings its `PARENT` flag and its first child up to date. Call it when a live entity has begun
    /// or ceased to name `parent`.
    pub(super) fn note_children(&mut self, parent: EntityId) {
        if let Some(slot) = self.slot_of(parent) {
            let is_parent = self.note_first_child(slot);
            self.set_flag(slot, EntityFlags::PARENT, is_parent);
        }
    }

    /// Brings one slot of `first_children` up to date. Returns false if it has no child.
    pub(super) fn note_first_child(&mut self, parent: Slot) -> bool {
        let Some(first) = self.children.first(self.id(parent)) else { return false };
        set_in_rare_column(&mut self.first_children, parent, first);
        true
    }

    /// Call it before an entity's lineage is overwritten, or its slot is freed.
    pub(super) fn leave_root(&mut self, slot: Slot) {
        let root = self.root(slot);
        self.changes.any.insert(root);
        if self.pinned_descendants.remove(root, slot) {
            self.changes.mark_reflagged(root);
        }
    }

    fn join_root(&mut self, child: Slot) {
        let root = self.root(child);
        self.changes.any.insert(root);
        if self.has(child, EntityFlags::ALWAYS_VISIBLE) {
            self.pinned_descendants.insert(root, child);
            self.changes.mark_reflagged(root);
        }
    }

    /// Works out the lineage of each child in `to_relink`, and of its descendants.
    pub(super) fn relink(&mut self) {
        let mut level = std::mem::take(&mut self.to_relink);
        let mut done = HashSet::default();
        // What lies deeper below a change was an orphan before it, and still is.
        for _ in 0..=MAX_DEPTH {
            let mut next_level = Vec::new();
            for slot in level {
                let flags = self.flags(slot);
                if !flags.has(EntityFlags::CHILD.union(EntityFlags::PARENT)) || !done.insert(slot) {
                    continue;
                }
                if flags.has(EntityFlags::CHILD) {
                    self.relink_child(slot);
                }
                next_level.extend(self.children.get(self.id(slot)));
            }
            level = next_level;
        }
    }

    fn relink_child(&mut self, child: Slot) {
        self.leave_root(child);
        self.changes.mark_rewritten(child);
        self.changes.mark_reflagged(child);
        let ancestors = self.find_ancestors(child);
        self.flags[child].set(EntityFlags::ORPHAN, ancestors.is_none());

        let table = unpublished(&mut self.table);
        table.lineages_changed();
        let lineage = &mut table.lineages[child];
        let Some(Ancestors { parent, root, depth, is_any_fresh }) = ancestors else {
            *lineage = Lineage::of_root(lineage.generation, child);
            return;
        };
        let may_have_moved = is_any_fresh || root != lineage.root;
        *lineage = Lineage { generation: lineage.generation, root, parent, depth };
        if is_any_fresh {
            lineage.generation.relinked = self.now;
            self.flags[child].set(EntityFlags::FRESH, true);
            self.changes.has_fresh_survivor = true;
        }
        if may_have_moved {
            table.note_change(child, EntityChange::MOVE, self.now);
        }

        let is_in_scene = self.has(root, EntityFlags::IN_SCENE);
        self.flags[child].set(EntityFlags::IN_SCENE, is_in_scene);
        self.hot_attributes[child].scene = self.hot_attributes[root].scene;
        self.join_root(child);
    }

    /// `None` if an ancestor is missing, or no root is within [`MAX_DEPTH`] steps, as in a loop.
    fn find_ancestors(&self, child: Slot) -> Option<Ancestors> {
        let parent_of = |slot: Slot| self.slot_of(self.attributes(slot).parent?);
        let parent = parent_of(child)?;
        let mut ancestor = parent;
        let mut is_any_fresh = false;
        // What has just been attached stays the same entity, even on a mount that is new.
        let mut is_past_remount = self.changes.remounted.contains(child);
        for depth in 1..=MAX_DEPTH {
            let flags = self.flags(ancestor);
            is_any_fresh |= flags.has(EntityFlags::FRESH) && !is_past_remount;
            is_past_remount |= self.changes.remounted.contains(ancestor);
            if !flags.has(EntityFlags::CHILD) {
                return Some(Ancestors { parent, root: ancestor, depth, is_any_fresh });
            }
            ancestor = parent_of(ancestor)?;
        }
        None
    }

    /// Gives each child its root's position, and a new version if the root has one. A change to a
    /// child counts as a change to its root, through which players find it.
    pub(super) fn follow_roots(&mut self) {
        if self.children.is_empty() {
            return;
        }
        let in_family = EntityFlags::CHILD.union(EntityFlags::PARENT);
        let mut waiting = Vec::new();
        self.changes.any.iter().for_each(|slot| {
            if self.has(slot, in_family) && !self.has(slot, EntityFlags::ORPHAN) {
                waiting.push(slot);
            }
        });
        // The roots' descendants join the list as it is gone through.
        let changed_themselves = waiting.len();
        let mut next = 0;
        while let Some(&slot) = waiting.get(next) {
            let root = self.root(slot);
            let has_new_version = self.has_changed_this_tick(root);
            let is_on_the_way_down = slot == root || next >= changed_themselves;
            if has_new_version && is_on_the_way_down && self.has(slot, EntityFlags::PARENT) {
                waiting.extend(self.children(slot));
            }
            next += 1;
        }

        let table = unpublished(&mut self.table);
        for slot in waiting {
            let root = table.lineages[slot].root;
            table.placements[slot].position = table.placements[root].position;
            if slot != root
                && let Some(of_root) = table.change_in(Ticks::only(self.now), root)
            {
                let change = EntityChange { parts: Parts::NONE, ..of_root };
                table.note_change(slot, change, self.now);
                if change != EntityChange::MOVE {
                    self.changes.mark_rewritten(slot);
                }
            }
            self.changes.any.insert(slot);
            self.changes.any.insert(root);
        }
    }
}
