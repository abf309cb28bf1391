//! Phase 1, intake: moves one closed epoch's writes into the world.
//!
//! It adds and removes players' outputs along with the players, and queues the events that tell of
//! entities, players and subscriptions. What follows from the writes is left for `World::derive`.
//!
//! A drain runs under shard locks, so it only copies. Whatever can drop a user value comes after
//! it.

use super::observer_counts::ObserverCounts;
use super::output::PlayerOutput;
use super::upkeep::Upkeep;
use crate::event::{Event, EventKind, Events};
use crate::frame::{Exit, Views};
use crate::id::{EntityId, PlayerId, Registration};
use crate::index::{PlayerIndex, Slot};
use crate::ingest::{
    ClosedEpoch, Drained, Ingest, OccluderChanges, ParentChanges, Pending, PlayerRecord,
};
use crate::model::{Entity, Parts, Player};
use crate::sync::Arc;
use crate::view::Connection;
use crate::world::{SubscriptionChanges, World};

pub(super) struct Intake<'a, T> {
    pub ingest: &'a Ingest<T, Arc<Connection<T>>>,
    pub epoch: ClosedEpoch,
    /// The latest published views.
    pub views: &'a Views<T>,

    pub world: &'a mut World<T>,
    pub outputs: &'a mut Vec<PlayerOutput<T>>,
    pub upkeep: &'a mut Upkeep,
    pub observer_counts: &'a mut ObserverCounts,
    pub events: &'a mut Events,
}

/// An entity that was written with more than a move.
struct WrittenEntity<T> {
    id: EntityId,
    slot: Slot,
    entity: Entity<T>,
    kind: WriteKind,
}

enum WriteKind {
    Added,
    /// With the parts that changed, if no write may have changed others.
    Updated(Option<Parts>),
    /// It was removed, and its id was added again.
    Replaced,
}

/// A player who was written with more than a move.
struct WrittenPlayer<T> {
    id: PlayerId,
    /// Whether any registration that the world has for this id has ended.
    was_removed: bool,
    /// `None` if the id is not registered now.
    record: Option<PlayerRecord<Arc<Connection<T>>>>,
}

impl<T> Intake<'_, T> {
    pub fn run(mut self, pending: Pending) {
        self.take_entities(&pending.parents);

        // A zone is there before its subscribers come, and until they have gone.
        let unregistered_zones =
            if pending.has_zone_changes { self.take_zones() } else { Vec::new() };
        self.take_players();
        for id in unregistered_zones {
            self.world.zones.unregister(&id);
        }

        for ((player, entity), interest) in pending.overrides.iter() {
            self.world.set_override(player, entity, interest);
        }
        #[cfg(feature = "cluster")]
        for player in pending.players_who_lost_ghosts {
            self.world.find_shown_again(player);
        }
        self.take_occluders(pending.occluders);
        if let Some(distance) = pending.default_view_distance {
            self.world.set_default_view_distance(distance);
        }
        if let Some(cap) = pending.default_cap {
            self.world.set_default_cap(cap);
        }
    }

    fn take_entities(&mut self, parents: &ParentChanges) {
        let entities = &mut self.world.entities;
        let mut removed = Vec::new();
        let mut written = Vec::new();
        let mut ghost_moves = Vec::new();
        self.ingest.entities.drain(
            self.epoch,
            #[inline(always)]
            |Drained { key: &id, value, position, changes, slot, is_read_only }| {
                if is_read_only && changes.is_only_a_move() {
                    ghost_moves.push((id, position));
                    // Any slot will do, since a read-only entry keeps none.
                    return Some(Slot::default());
                }
                let slot = if is_read_only { entities.slot_of(id) } else { slot };
                let Some(data) = value else {
                    removed.extend(slot);
                    return None;
                };
                if let Some(slot) = slot
                    && changes.is_only_a_move()
                {
                    entities.move_to(slot, position);
                    return Some(slot);
                }
                let entity = Entity { position, data: data.clone() };
                let (slot, kind) = match slot {
                    Some(slot) if changes.has_removal() => (slot, WriteKind::Replaced),
                    Some(slot) => {
                        let parts = changes.has_known_parts().then(|| data.changed_parts());
                        (slot, WriteKind::Updated(parts))
                    }
                    None => (entities.reserve_slot(&entity), WriteKind::Added),
                };
                written.push(WrittenEntity { id, slot, entity, kind });
                Some(slot)
            },
        );

        // Their slots are looked up together, so that the cache misses overlap.
        for (id, position) in ghost_moves {
            entities.move_to(entities.slot_of(id).expect("only what is live moves"), position);
        }

        // Each write below waits for the one before it, so their rows are asked for first.
        for &slot in &removed {
            entities.prefetch_row(slot);
        }
        for WrittenEntity { slot, .. } in &written {
            entities.prefetch_row(*slot);
        }
        // Slots are freed only now that all are reserved, so none changes hands within one tick.
        for slot in removed {
            self.events.queue(EventKind::EntityRemoved, || Event::EntityRemoved(entities.id(slot)));
            entities.remove(slot);
        }
        for WrittenEntity { id, slot, entity, kind } in written {
            match kind {
                WriteKind::Updated(parts) => {
                    entities.update(slot, entity, parts, parents.is_remounted(id));
                    continue;
                }
                WriteKind::Added => {}
                WriteKind::Replaced => {
                    self.events.queue(EventKind::EntityRemoved, || Event::EntityRemoved(id));
                }
            }
            entities.add(slot, id, entity);
            self.events.queue(EventKind::EntityAdded, || Event::EntityAdded(id));
        }
    }

    /// Registers the zones that were written, and returns the ids of those that were unregistered.
    fn take_zones(&mut self) -> Vec<Arc<str>> {
        let mut registered = Vec::new();
        let mut unregistered = Vec::new();
        self.ingest.zones.drain_by_key(self.epoch, |id, zone, _| match zone {
            Some(zone) => registered.push((id.clone(), zone.clone())),
            None => unregistered.push(id.clone()),
        });
        for (id, zone) in registered {
            self.world.register_zone(id, zone);
        }
        unregistered
    }

    fn take_occluders(&mut self, changes: OccluderChanges) {
        let occluders = &mut self.world.occluders;
        for (id, change) in changes.into_each() {
            if change.is_removed {
                occluders.remove(id);
            }
            if let Some(occluder) = change.added {
                occluders.add(id, occluder);
            }
            for (tile, is_opaque) in change.tiles {
                occluders.set_tile(id, tile, is_opaque);
            }
        }
    }

    fn take_players(&mut self) {
        let world = &mut *self.world;
        let mut written = Vec::new();
        self.ingest.players.drain_by_key(self.epoch, |&id, record, changes| {
            if changes.is_only_a_move()
                && let (Some(record), Some(index)) = (record, world.players.index_of(id))
            {
                world.copy_viewpoints(id, index, &record.player);
            } else {
                let was_removed = changes.has_removal();
                written.push(WrittenPlayer { id, was_removed, record: record.cloned() });
            }
        });

        for WrittenPlayer { id, was_removed, record } in written {
            if was_removed && let Some(index) = self.world.players.index_of(id) {
                self.remove_player(id, index);
            }
            let Some(PlayerRecord { player, serial, connection, .. }) = record else { continue };
            let index = match self.world.players.index_of(id) {
                Some(index) => index,
                None => self.add_player(Registration { player: id, serial }, connection),
            };
            let state = self.world.player_at(index).state;
            if state.description.is_active() != player.is_active() {
                self.observer_counts.note_switch(id, state.view_index);
            }
            self.describe_player(id, index, player);
        }
        debug_assert_eq!(self.outputs.len(), self.world.players.len());
    }

    fn add_player(
        &mut self,
        registration: Registration,
        connection: Arc<Connection<T>>,
    ) -> PlayerIndex {
        self.events.queue(EventKind::PlayerAdded, || Event::PlayerAdded(registration.player));
        connection.waiter.admit(self.world.tick);
        self.upkeep.count_displaced_player();
        self.outputs.push(PlayerOutput::new(connection));
        self.world.players.add(registration)
    }

    fn remove_player(&mut self, id: PlayerId, index: PlayerIndex) {
        let view_index = self.world.player_at(index).state.view_index;
        self.events.queue(EventKind::PlayerRemoved, || Event::PlayerRemoved {
            player: id,
            last_seen: ids_in_exit_order(self.views, view_index),
        });
        self.observer_counts.note_departure(view_index);
        // An empty description ends its subscriptions.
        self.describe_player(id, index, Player::default());
        self.upkeep.count_displaced_player();
        self.outputs.swap_remove(index.index());
        self.world.remove_player(index);
    }

    fn describe_player(&mut self, player: PlayerId, index: PlayerIndex, description: Player) {
        let SubscriptionChanges { left, joined } = self.world.describe_player(index, description);
        for zone in left {
            let event = || Event::PlayerUnsubscribed { player, zone: zone.to_string() };
            self.events.queue(EventKind::PlayerUnsubscribed, event);
        }
        for zone in joined {
            let event = || Event::PlayerSubscribed { player, zone: zone.to_string() };
            self.events.queue(EventKind::PlayerSubscribed, event);
        }
    }
}

/// It reads the published table, since this tick's writes may have changed what the slots hold.
fn ids_in_exit_order<T>(views: &Views<T>, player: Option<PlayerIndex>) -> Vec<EntityId> {
    let slots = views.slots(player);
    let mut exits: Vec<_> = slots.iter().map(|slot| Exit::of(&views.table, slot)).collect();
    Exit::sort(&mut exits);
    exits.iter().map(Exit::id).collect()
}
