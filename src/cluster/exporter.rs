//! Works out what each peer is told of this node's entities, from what one tick changed.

use super::area::Scale;
use super::catalogue::Catalogue;
use super::demand::WantChange;
use super::exports::{Current, Exports};
use super::ghosts::Ghosts;
use super::hand_overs::HandOvers;
use super::options::Codec;
use super::peer_set::Wanters;
use super::peers::Peers;
use crate::index::Slot;
use crate::world::{Entities, EntityFlags};

pub(super) struct Exporter<T> {
    catalogue: Catalogue,
    pub exports: Exports<T>,
    /// Those that came in this tick. They wait until the tick's own changes have been filed.
    pub want_changes: Vec<WantChange>,
    /// The numbering of the slots that are filed, or `None` before the first tick.
    numbering: Option<u64>,
}

/// What exporting needs of the rest of the node.
pub(super) struct Exporting<'a, T> {
    pub entities: &'a Entities<T>,
    /// If not, the changes that `entities` lists are an earlier tick's.
    pub has_changes: bool,
    pub hand_overs: &'a mut HandOvers,
    pub ghosts: &'a Ghosts,
    pub peers: &'a Peers<T>,
    pub codec: &'a Codec<T>,
    pub now: u64,
}

impl<T> Exporter<T> {
    pub fn new(scale: Scale) -> Self {
        let catalogue = Catalogue::new(scale);
        Self { catalogue, exports: Exports::new(), want_changes: Vec::new(), numbering: None }
    }

    /// Fills the outboxes.
    pub fn run(&mut self, mut node: Exporting<'_, T>) {
        let entities = node.entities;
        let numbering = Some(entities.table.revisions.numbering);
        if numbering != std::mem::replace(&mut self.numbering, numbering) {
            self.catalogue.forget_slots();
            self.exports.renumber(entities);
            for slot in entities.live_slots() {
                self.refile(slot, &mut node);
            }
        }
        for id in std::mem::take(&mut node.hand_overs.transferred) {
            match entities.slot_of(id) {
                Some(slot) => self.refile_transferred(slot, &mut node),
                None => node.hand_overs.forget_tenure(id),
            }
        }
        if node.has_changes {
            self.file_changes(&mut node);
        }
        for change in std::mem::take(&mut self.want_changes) {
            self.catalogue.apply(&change, entities);
        }

        // Wanters are settled first, so that nothing is sent to a peer who is about to lose it.
        self.catalogue.visit_changed(entities, |slot, wanters| {
            Self::export(&mut self.exports, slot, wanters, &node);
        });
        if node.has_changes {
            self.export_changes(&node);
        }
    }

    fn file_changes(&mut self, node: &mut Exporting<'_, T>) {
        let entities = node.entities;
        let to_retry = self.exports.take_unsent(&entities.changes.rewritten);
        for slot in entities.changes.reflagged.iter().chain(to_retry) {
            self.refile(slot, node);
        }
        entities.changes.any.iter().for_each(|slot| self.catalogue.follow_move(slot, entities));
    }

    /// A root brings all below it, which may include a child of this node's that named it as a ghost.
    fn refile_transferred(&mut self, slot: Slot, node: &mut Exporting<'_, T>) {
        let entities = node.entities;
        let is_root = !entities.has(slot, EntityFlags::CHILD);
        let mut waiting = vec![slot];
        while let Some(member) = waiting.pop() {
            self.refile(member, node);
            if is_root && entities.has(member, EntityFlags::PARENT) {
                waiting.extend(entities.children(member));
            }
        }
    }

    fn refile(&mut self, slot: Slot, node: &mut Exporting<'_, T>) {
        if !self.catalogue.refile(slot, node.entities, |id| node.ghosts.has(id)) {
            self.exports.withdraw(slot);
        }
        if !node.entities.has(slot, EntityFlags::LIVE) {
            // A slot that was freed in this tick still has its id.
            node.hand_overs.forget_tenure(node.entities.id(slot));
        }
    }

    fn export_changes(&mut self, node: &Exporting<'_, T>) {
        let entities = node.entities;
        entities.changes.any.iter().for_each(|slot| {
            if !self.exports.has(slot) {
                return;
            }
            if entities.changes.rewritten.contains(slot) {
                let wanters = self.exports.wanters_of(slot);
                Self::export(&mut self.exports, slot, wanters, node);
            } else if !entities.has(slot, EntityFlags::CHILD) {
                self.exports.follow_move(slot, entities.position(slot));
            }
        });
    }

    fn export(exports: &mut Exports<T>, slot: Slot, mut wanters: Wanters, node: &Exporting<'_, T>) {
        let id = node.entities.id(slot);
        // The heir has the offer. A ghost beside it would outlive what the heir does with the entity.
        if let Some(heir) = node.hand_overs.heir_of(id).and_then(|heir| node.peers.live(heir)) {
            wanters = wanters.without(heir.index);
        }
        let tenure = node.hand_overs.tenure(id).unwrap_or(0);
        let current = Current { entities: node.entities, slot, tenure, now: node.now };
        exports.update(&current, wanters, node.codec);
    }
}
