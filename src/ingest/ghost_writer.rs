//! The writes that only a cluster's node makes: to ghosts, and to who owns what.
//!
//! They are made on the resolver's thread, outside a drain. So one tick sees all that a node writes
//! before it, and the caller can say which slot the world has for an entity.

use super::Ingest;
use super::epoch::StructureGuard;
use super::families::Link;
use super::overrides::Side;
use super::registry::Registry;
use super::status::Changes;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::id::{EntityId, NodeId};
use crate::index::Slot;
use crate::model::{Entity, EntityData, Peer};
use crate::sync::Arc;

/// It holds the structure lock.
pub(crate) struct GhostWriter<'a, T, C> {
    ingest: &'a Ingest<T, C>,
    registry: StructureGuard<'a, Registry>,
    /// It comes after the guard, so that these user values are dropped after the unlock.
    replaced: Vec<Arc<EntityData<T>>>,
}

/// How a ghost's new state follows from the one that it replaces.
#[derive(Clone, Copy, Default)]
pub(crate) struct Continuity {
    /// Its owner removed it and added it again.
    pub is_replaced: bool,
    /// If it has another parent, a description gave it that, and not `attach` or `detach`.
    pub is_reparented: bool,
    /// If it has another payload, that says rightly which parts changed.
    pub has_known_parts: bool,
}

/// Why a ghost could not be added.
pub(crate) enum NotAdded {
    /// This node has an entity with its id.
    Exists,
    NoRoom,
}

impl<T, C: Clone> Ingest<T, C> {
    /// `None` once the manager is disposed of.
    pub fn ghost_writer(&self) -> Option<GhostWriter<'_, T, C>> {
        let registry = self.epochs.lock_structure_out_of_turn();
        if self.is_disposed() {
            return None;
        }
        Some(GhostWriter { ingest: self, registry, replaced: Vec::new() })
    }

    /// As other moves, they take only shard locks. No id may be there twice.
    pub fn move_ghosts(&self, moves: &[(EntityId, Position)]) {
        self.entities.move_read_only(&self.epochs, moves);
    }
}

impl<T, C: Clone> GhostWriter<'_, T, C> {
    pub fn add_peer(&mut self, peer: Peer) {
        self.registry.foreign.peers.insert(peer.id(), peer);
    }

    pub fn remove_peer(&mut self, id: NodeId) {
        self.registry.foreign.peers.remove(&id);
    }

    pub fn add(&mut self, id: EntityId, entity: &Entity<T>, owner: &Peer) -> Result<(), NotAdded> {
        if self.holds(id) {
            return Err(NotAdded::Exists);
        }
        if self.registry.counts.entities >= self.ingest.config.max_entities() {
            return Err(NotAdded::NoRoom);
        }
        self.update(id, entity, owner, Continuity::default());
        Ok(())
    }

    /// `id` must be a ghost's.
    pub fn update(&mut self, id: EntityId, entity: &Entity<T>, owner: &Peer, how: Continuity) {
        self.registry.foreign.ghosts.insert(id, owner.clone());
        self.write(id, entity, how);
    }

    /// Makes `id`, which must be free or a ghost's, this node's own. It may pass `max_entities`,
    /// since the giver cannot take an entity back.
    pub fn adopt(
        &mut self,
        id: EntityId,
        entity: &Entity<T>,
        is_attached: bool,
        slot: Option<Slot>,
    ) {
        self.write(id, entity, Continuity::default());
        self.take_back(id, is_attached, slot);
    }

    /// Makes a read-only entity this node's own, as it stands.
    pub fn take_back(&mut self, id: EntityId, is_attached: bool, slot: Option<Slot>) {
        self.ingest.entities.make_writable(&self.registry, &id, slot);
        let parent = self.ingest.entities.read(&id, |data, _| data.attributes().parent).flatten();
        let link = parent.map(|parent| Link { parent, is_attachment: is_attached });
        self.registry.families.set_link(id, link);
        self.forget_ghost(id);
        self.forget_given(id);
    }

    /// Whether any entity here has this id, whoever owns it.
    pub fn holds(&self, id: EntityId) -> bool {
        self.ingest.entities.has(&id)
    }

    /// Takes a ghost out of the world. Its overrides stay, for when it returns.
    pub fn remove(&mut self, id: EntityId, slot: Option<Slot>) {
        debug_assert!(self.registry.foreign.ghosts.contains_key(&id));
        self.replaced.extend(self.ingest.entities.remove_read_only(&self.registry, &id, slot));
        self.registry.counts.entities -= 1;
        self.registry.pending.parents.forget(id);
        self.forget_ghost(id);
        for (player, _) in self.registry.overrides.pairs_with(Side::Entity(id)) {
            self.registry.pending.players_who_lost_ghosts.push(player);
        }
    }

    /// Ends the refusal of an id that was handed over.
    pub fn forget_given(&mut self, id: EntityId) {
        self.registry.foreign.given.remove(&id);
        self.registry.foreign.given.trim();
    }

    fn forget_ghost(&mut self, id: EntityId) {
        self.registry.foreign.ghosts.remove(&id);
        self.registry.foreign.ghosts.trim();
    }

    fn write(&mut self, id: EntityId, entity: &Entity<T>, how: Continuity) {
        let entities = &self.ingest.entities;
        let live = entities.read(&id, |data, position| Entity { position, data: data.clone() });
        let changes = match &live {
            None => Changes::REPLACED,
            Some(_) if how.is_replaced => Changes::REMOVED,
            Some(live) if Arc::ptr_eq(&live.data, &entity.data) => {
                if live.position.bits() == entity.position.bits() {
                    return;
                }
                Changes::MOVED
            }
            Some(live) if live.data.shares_payload_with(&entity.data) => Changes::REWRITTEN,
            Some(_) if how.has_known_parts => Changes::PARTS,
            Some(_) => Changes::REPLACED,
        };
        match live {
            None => self.registry.counts.entities += 1,
            Some(live) if live.parent() != entity.parent() && !how.is_reparented => {
                self.registry.pending.parents.note_remounted(id);
            }
            Some(_) => {}
        }
        let data = entity.data.clone();
        let old = entities.insert_read_only(&self.registry, id, data, entity.position, changes);
        self.replaced.extend(old);
    }
}
