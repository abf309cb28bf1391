//! Which ids belong to other nodes of a cluster, and the write that gives some away.

use super::Ingest;
use super::families::PlannedFamilies;
use super::transaction::Transaction;
use crate::collections::HashMap;
use crate::error::{Error, ErrorKind, Result};
use crate::id::{EntityId, NodeId};
use crate::model::{HandOver, Peer, Write};

#[derive(Default)]
pub(super) struct Foreign {
    /// Those that are live, and so may inherit.
    pub peers: HashMap<NodeId, Peer>,
    /// The owner of each read-only entry.
    pub ghosts: HashMap<EntityId, Peer>,
    /// The heir of each id that was handed over lately, whether or not it is here as a ghost.
    /// Without this, a late `update_entity` would spawn it a second time.
    pub given: HashMap<EntityId, Peer>,
}

/// A hand-over that has been accepted.
pub(crate) struct GivenFamily {
    pub root: EntityId,
    pub heir: Peer,
    pub cargo: Vec<u8>,
    /// The root first. Each has whether it is attached to its parent.
    pub members: Vec<(EntityId, bool)>,
}

impl Foreign {
    fn owner(&self, id: EntityId) -> Option<&Peer> {
        self.ghosts.get(&id).or_else(|| self.given.get(&id))
    }

    /// Whether this node may write `id`, and make it a child of `parent`.
    pub fn check_write(&self, id: EntityId, parent: Option<EntityId>) -> Result<()> {
        PlannedForeign::new(self).check_write(id, parent)
    }
}

/// The foreign ids as a dry run's writes so far would leave them.
pub(super) struct PlannedForeign<'a> {
    written: &'a Foreign,
    given: HashMap<EntityId, &'a Peer>,
}

impl<'a> PlannedForeign<'a> {
    pub fn new(written: &'a Foreign) -> Self {
        Self { written, given: HashMap::default() }
    }

    /// Refuses a write that only another node may make.
    pub fn check<T>(&self, write: &Write<T>) -> Result<()> {
        match write {
            Write::UpdateEntity(id, entity) => self.check_write(*id, entity.parent()),
            Write::Attach { child, parent } => self.check_write(*child, Some(*parent)),
            Write::MoveEntity(id, _)
            | Write::SetEntityData(id, ..)
            | Write::RemoveEntity(id)
            | Write::Detach(id) => self.check_write(*id, None),
            Write::HandOver(hand_over) => {
                self.check_write(hand_over.root, None)?;
                self.check_heir(hand_over)
            }
            // An override belongs to its player, so it may name any entity.
            Write::SetOverride(..)
            | Write::ClearOverride(..)
            | Write::RegisterPlayer { .. }
            | Write::UnregisterPlayer(_)
            | Write::EditPlayer(..)
            | Write::RegisterZone(..)
            | Write::UnregisterZone(_)
            | Write::Subscribe(..)
            | Write::Unsubscribe(..)
            | Write::SetOccluder(..)
            | Write::RemoveOccluder(_)
            | Write::SetTile { .. }
            | Write::SetDefaultViewDistance(_)
            | Write::SetDefaultCap(_) => Ok(()),
        }
    }

    /// `heir` must have been checked.
    pub fn give(&mut self, family: Vec<EntityId>, heir: NodeId) {
        let heir = &self.written.peers[&heir];
        self.given.extend(family.into_iter().map(|id| (id, heir)));
    }

    fn owner(&self, id: EntityId) -> Option<&Peer> {
        self.written.owner(id).or_else(|| self.given.get(&id).copied())
    }

    fn check_write(&self, id: EntityId, parent: Option<EntityId>) -> Result<()> {
        if let Some(owner) = self.owner(id) {
            return Err(Error::new(ErrorKind::NotOwner, format!("{id} belongs to {owner}")));
        }
        if let Some(parent) = parent
            && let Some(owner) = self.owner(parent)
        {
            let message = format!("{id} cannot be a child of {parent}, which belongs to {owner}");
            return Err(Error::new(ErrorKind::NotOwner, message));
        }
        Ok(())
    }

    fn check_heir(&self, HandOver { root, heir, .. }: &HandOver) -> Result<()> {
        if self.written.peers.contains_key(heir) {
            return Ok(());
        }
        let message = format!("cannot hand {root} over: {heir} is not a live peer");
        Err(Error::new(ErrorKind::UnknownPeer, message))
    }
}

impl<T, C: Clone> Transaction<'_, T, C> {
    /// Freezes the family as it was last written. The tick that takes this write offers it.
    pub(super) fn hand_over(&mut self, HandOver { root, heir, cargo }: HandOver) -> bool {
        let heir = self.registry.foreign.peers[&heir].clone();
        let mut members = Vec::new();
        for id in PlannedFamilies::new(&self.registry.families).family(root) {
            let link = self.registry.families.link(id);
            members.push((id, link.is_some_and(|link| link.is_attachment)));
            self.registry.families.set_link(id, None);
            self.registry.foreign.ghosts.insert(id, heir.clone());
            self.registry.foreign.given.insert(id, heir.clone());
            self.ingest.entities.make_read_only(&self.registry, &id);
        }
        self.pending().given.push(GivenFamily { root, heir, cargo, members });
        true
    }
}

impl<T, C: Clone> Ingest<T, C> {
    /// The other node that owns an id, if it is a ghost here or was handed over lately.
    pub fn foreign_owner(&self, id: EntityId) -> Option<Peer> {
        self.epochs.lock_structure().foreign.owner(id).cloned()
    }

    /// Those of `ids` that have a [`foreign_owner`](Self::foreign_owner), each with it. They are all
    /// looked up under one lock.
    #[cfg(all(feature = "inspector", not(loom)))]
    pub fn foreign_owners(&self, ids: &[EntityId]) -> Vec<(EntityId, Peer)> {
        let registry = self.epochs.lock_structure();
        ids.iter().filter_map(|&id| Some((id, registry.foreign.owner(id)?.clone()))).collect()
    }

    /// Whether this node may write `id`, and make it a child of `parent`.
    pub fn check_owned(&self, id: EntityId, parent: Option<EntityId>) -> Result<()> {
        self.epochs.lock_structure().foreign.check_write(id, parent)
    }

    /// Unlike [`check_owned`](Self::check_owned), it does not take the structure lock.
    pub fn is_ghost(&self, id: EntityId) -> bool {
        self.entities.is_read_only(&id)
    }
}
