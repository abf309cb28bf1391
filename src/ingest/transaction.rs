//! Makes writes that have been accepted.

use super::dry_run::recount;
use super::epoch::Gate;
use super::registry::{Registry, Side};
use super::status::REWRITTEN;
use super::{Ingest, PlayerRecord};
use crate::collections::{insert_sorted, remove_sorted};
use crate::id::{EntityId, PlayerId, Registration};
use crate::model::{EntityData, Interest, Player, Write, Zone};
use crate::sync::Arc;

/// What writes did. It owns the user values that they replaced, so drop it outside the gate.
pub(crate) struct Outcome<T, C> {
    /// Whether the last write changed anything.
    pub changed: bool,
    /// The connections of players who were unregistered or replaced.
    pub ended: Vec<C>,

    pub(super) bodies: Vec<Arc<EntityData<T>>>,
    pub(super) zones: Vec<Zone>,
}

impl<T, C> Default for Outcome<T, C> {
    fn default() -> Self {
        let (ended, bodies, zones) = Default::default();
        Self { changed: false, ended, bodies, zones }
    }
}

pub(super) struct Transaction<'a, T, C> {
    pub ingest: &'a Ingest<T, C>,
    pub gate: Gate<'a, Registry>,
    pub outcome: &'a mut Outcome<T, C>,
}

impl<T, C: Clone> Transaction<'_, T, C> {
    /// `connect` is called for a player who is being registered.
    pub fn make(&mut self, write: Write<T>, connect: impl FnOnce(PlayerId) -> (Registration, C)) {
        let ingest = self.ingest;
        self.outcome.changed = match write {
            Write::UpdateEntity(id, entity) => {
                let old = ingest.entities.insert(&self.gate, id, entity.data, entity.position);
                self.gate.counts.entities += usize::from(old.is_none());
                self.outcome.bodies.extend(old);
                true
            }
            Write::MoveEntity(id, position) => ingest.try_move(id, position),
            Write::SetEntityData(id, mut data) => {
                let swapped = ingest.try_swap_payload(id, &mut data);
                self.outcome.bodies.push(data);
                swapped
            }
            Write::RemoveEntity(id) => self.remove_entity(id),
            Write::RegisterPlayer { id, player, .. } => self.register_player(*player, connect(id)),
            Write::UnregisterPlayer(id) => self.unregister_player(id),
            Write::EditPlayer(id, edit) => ingest.try_edit_player(id, &edit).unwrap_or(false),
            Write::SetOverride(player, entity, interest) => {
                self.set_override((player, entity), Some(interest))
            }
            Write::ClearOverride(player, entity) => self.set_override((player, entity), None),
            Write::RegisterZone(id, zone) => self.set_zone(id, Some(*zone)),
            Write::UnregisterZone(id) => {
                for player in self.gate.subscribers.get(&id).collect::<Vec<_>>() {
                    self.set_subscription(player, &id, false);
                }
                self.set_zone(id, None)
            }
            Write::Subscribe(player, zone) => self.set_subscription(player, &zone, true),
            Write::Unsubscribe(player, zone) => self.set_subscription(player, &zone, false),
        };
    }

    fn remove_entity(&mut self, id: EntityId) -> bool {
        let Some(old) = self.ingest.entities.remove(&self.gate, &id) else { return false };
        self.outcome.bodies.push(old);
        self.gate.counts.entities -= 1;
        self.clear_overrides(Side::Entity(id));
        true
    }

    fn register_player(
        &mut self,
        player: Player,
        (registration, connection): (Registration, C),
    ) -> bool {
        let Registration { player: id, serial } = registration;
        self.unregister_player(id);
        self.ingest.players.insert(&self.gate, id, PlayerRecord { player, serial, connection }, ());
        self.gate.counts.players += 1;
        true
    }

    fn unregister_player(&mut self, id: PlayerId) -> bool {
        let Some(old) = self.ingest.players.remove(&self.gate, &id) else { return false };
        self.outcome.ended.push(old.connection);
        self.gate.counts.players -= 1;
        self.gate.counts.subscriptions -= old.player.zones.len();
        for zone in &old.player.zones {
            self.gate.subscribers.set(zone, id, false);
        }
        self.clear_overrides(Side::Player(id));
        true
    }

    fn set_override(&mut self, pair: (PlayerId, EntityId), interest: Option<Interest>) -> bool {
        let old = match interest {
            Some(interest) => self.ingest.overrides.insert(&self.gate, pair, interest, ()),
            None => self.ingest.overrides.remove(&self.gate, &pair),
        };
        let registry = &mut *self.gate;
        registry.overrides.set(pair, interest.is_some());
        registry.counts.overrides =
            recount(registry.counts.overrides, old.is_some(), interest.is_some());
        registry.touched.overrides = true;
        old != interest
    }

    fn clear_overrides(&mut self, side: Side) {
        for pair in self.gate.overrides.pairs_with(side) {
            self.set_override(pair, None);
        }
    }

    fn set_zone(&mut self, id: Arc<str>, zone: Option<Zone>) -> bool {
        let is_live = zone.is_some();
        let old = match zone {
            Some(zone) => self.ingest.zones.insert(&self.gate, id, zone, ()),
            None => self.ingest.zones.remove(&self.gate, &id),
        };
        let was_live = old.is_some();
        self.outcome.zones.extend(old);
        self.gate.counts.zones = recount(self.gate.counts.zones, was_live, is_live);
        self.gate.touched.zones = true;
        was_live || is_live
    }

    fn set_subscription(&mut self, player: PlayerId, zone: &Arc<str>, subscribes: bool) -> bool {
        let changed = self.gate.subscribers.set(zone, player, subscribes);
        if changed {
            self.gate.counts.subscriptions =
                recount(self.gate.counts.subscriptions, !subscribes, subscribes);
            self.ingest.players.edit(&self.ingest.handover.epochs, &player, |mut record| {
                let zones = &mut record.change(REWRITTEN).player.zones;
                if subscribes {
                    insert_sorted(zones, zone.clone())
                } else {
                    remove_sorted(zones, zone)
                }
            });
        }
        changed
    }
}
