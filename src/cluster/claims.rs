//! What one peer last said of the entities that it sends to this node.
//!
//! During a hand-over two peers may claim one id. `ghosts` decides whose claim is shown.

use super::contents::{EntityState, Updates};
use crate::collections::{HashMap, HashSet, Trim};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::model::EntityData;

pub(super) struct Claim<T> {
    pub state: EntityState<T>,
    /// Whether the ghost was made from it, and has missed none of its changes before this tick.
    pub is_shown: bool,
    /// Whether its payload came in this tick.
    pub has_new_payload: bool,
}

pub(super) struct Claims<T>(HashMap<EntityId, Claim<T>>);

impl<T> Default for Claims<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

/// Where one message's changes to claims go.
pub(super) struct ClaimChanges<'a> {
    /// The ids whose ghosts must be decided again.
    pub ids: &'a mut HashSet<EntityId>,
    /// Those of ghosts. A move cannot change whose claim is shown, so it needs no decision.
    pub moves: Vec<(EntityId, Position)>,
}

impl<T> Claims<T> {
    pub fn get(&self, id: EntityId) -> Option<&Claim<T>> {
        self.0.get(&id)
    }

    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut Claim<T>> {
        self.0.get_mut(&id)
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.0.keys().copied()
    }

    /// Replaces them all. One that has at most moved is kept, so that clients are not sent it again.
    pub fn apply_snapshot(
        &mut self,
        entities: Vec<(EntityId, EntityState<T>)>,
        changes: &mut ClaimChanges<'_>,
    ) {
        let mut old = std::mem::take(&mut self.0);
        for (id, state) in entities {
            let is_same = |claim: &Claim<T>| {
                claim.state.identity == state.identity && claim.state.revision == state.revision
            };
            if let Some(claim) = old.remove(&id).filter(is_same) {
                self.0.insert(id, claim);
                self.move_to(id, state.entity.position, changes);
            } else {
                self.add(id, state, changes);
            }
        }
        changes.ids.extend(old.into_keys());
    }

    /// `tick` is the sender's.
    pub fn apply_delta(&mut self, updates: Updates<T>, tick: u64, changes: &mut ClaimChanges<'_>) {
        for (id, state) in updates.added {
            self.add(id, state, changes);
        }
        for (id, description) in updates.descriptions {
            let Some(claim) = self.0.get_mut(&id) else { continue };
            claim.state.describe(description);
            claim.state.revision = tick;
            changes.ids.insert(id);
        }
        for (id, mut data) in updates.payloads {
            let Some(claim) = self.0.get_mut(&id) else { continue };
            // The ghost gets only the last payload, which must therefore speak for them all.
            if claim.has_new_payload {
                EntityData::add_changed_parts(&mut data, claim.state.entity.data.changed_parts());
            }
            EntityData::swap_payload(&mut claim.state.entity.data, &mut data);
            claim.has_new_payload = true;
            claim.state.revision = tick;
            changes.ids.insert(id);
        }
        for (id, position) in updates.moves {
            self.move_to(id, position, changes);
        }
        for id in updates.gone {
            self.0.remove(&id);
            changes.ids.insert(id);
        }
        self.0.trim();
    }

    fn add(&mut self, id: EntityId, state: EntityState<T>, changes: &mut ClaimChanges<'_>) {
        self.0.insert(id, Claim { state, is_shown: false, has_new_payload: false });
        changes.ids.insert(id);
    }

    #[inline]
    fn move_to(&mut self, id: EntityId, to: Position, changes: &mut ClaimChanges<'_>) {
        let Some(claim) = self.0.get_mut(&id) else { return };
        let from = std::mem::replace(&mut claim.state.entity.position, to);
        if claim.is_shown && from.bits() != to.bits() {
            changes.moves.push((id, to));
        }
    }
}
