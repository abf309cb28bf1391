//! Moves one epoch's writes into the world.
//!
//! A drain runs under shard locks, so it only copies. Whatever can drop a user value comes after.

use super::Resolver;
use super::delivery::Seat;
use crate::event::{Event, EventKind, Events};
use crate::frame::Exit;
use crate::id::{EntityId, PlayerId, Registration};
use crate::ingest::{ClosedEpoch, Drained, Ingest, Pending};
use crate::model::{Entity, Player};
use crate::sync::Arc;
use crate::view::Connection;
use crate::world::SubscriptionChanges;

type Writes<T> = Ingest<T, Arc<Connection<T>>>;

impl<T: Send + Sync + 'static> Resolver<T> {
    pub(super) fn drain(
        &mut self,
        ingest: &Writes<T>,
        closed: ClosedEpoch,
        pending: Pending,
        events: &mut Events,
    ) {
        self.drain_entities(ingest, closed, events);

        let mut zones = Vec::new();
        if pending.has_zone_changes {
            ingest.zones.drain_by_key(closed, |id, zone, _| {
                zones.push((id.clone(), zone.cloned()));
            });
        }
        // A zone is there before its subscribers come, and until they have gone.
        let mut unregistered = Vec::new();
        for (id, zone) in zones {
            match zone {
                Some(zone) => self.world.zones.register(id, zone),
                None => unregistered.push(id),
            }
        }
        self.drain_players(ingest, closed, events);
        unregistered.iter().for_each(|id| self.world.zones.unregister(id));

        for ((player, entity), interest) in pending.overrides.iter() {
            self.world.set_override(player, entity, interest);
        }
    }

    fn drain_entities(&mut self, ingest: &Writes<T>, closed: ClosedEpoch, events: &mut Events) {
        let (mut removed, mut written) = (Vec::new(), Vec::new());
        let entities = &mut self.world.entities;
        ingest.entities.drain(
            closed,
            #[inline(always)]
            |Drained { key: &id, value, position, changes, slot }| match (value, slot) {
                (Some(_), Some(slot)) if changes.is_only_a_move() => {
                    entities.move_to(slot, position);
                    Some(slot)
                }
                (Some(data), _) => {
                    let was_held = slot.is_some();
                    let slot = slot.unwrap_or_else(|| entities.reserve_slot());
                    let entity = Entity { position, data: data.clone() };
                    written.push((id, slot, entity, was_held, changes.has_removal()));
                    Some(slot)
                }
                (None, _) => {
                    removed.extend(slot.map(|slot| (id, slot)));
                    None
                }
            },
        );

        for (id, slot) in removed {
            entities.remove(slot);
            events.queue(EventKind::EntityRemoved, || Event::EntityRemoved(id));
        }
        for (id, slot, entity, was_held, was_removed) in written {
            if was_held && !was_removed {
                entities.update(slot, entity);
                continue;
            }
            if was_held {
                events.queue(EventKind::EntityRemoved, || Event::EntityRemoved(id));
            } else {
                self.upkeep.entities_added += 1;
            }
            entities.add(slot, id, entity);
            events.queue(EventKind::EntityAdded, || Event::EntityAdded(id));
        }
    }

    fn drain_players(&mut self, ingest: &Writes<T>, closed: ClosedEpoch, events: &mut Events) {
        let (players, mut written) = (&mut self.world.players, Vec::new());
        ingest.players.drain_by_key(closed, |&id, record, changes| {
            match (record, players.index_of(id)) {
                (Some(record), Some(index)) if changes.is_only_a_move() => {
                    players.states[index as usize]
                        .description
                        .viewpoints
                        .clone_from(&record.player.viewpoints);
                }
                _ => written.push((id, record.cloned(), changes.has_removal())),
            }
        });

        for (id, record, was_removed) in written {
            if was_removed && let Some(index) = self.world.players.index_of(id) {
                events.queue(EventKind::PlayerRemoved, || Event::PlayerRemoved {
                    player: id,
                    last_seen: self.last_seen(index),
                });
                self.describe_player(id, index, Player::default(), events);
                self.world.players.swap_remove(index);
                self.seats.swap_remove(index as usize);
                self.upkeep.players_displaced += 1;
            }
            let Some(record) = record else { continue };
            let index = self.world.players.index_of(id).unwrap_or_else(|| {
                events.queue(EventKind::PlayerAdded, || Event::PlayerAdded(id));
                record.connection.waiter.admit(self.world.tick);
                self.seats.push(Seat::new(record.connection));
                self.upkeep.players_displaced += 1;
                self.world.players.add(Registration { player: id, serial: record.serial })
            });
            self.describe_player(id, index, record.player, events);
        }
    }

    /// The latest published view of the player with this index, in the order of exits.
    fn last_seen(&self, index: u32) -> Vec<EntityId> {
        // This tick's writes may have given the slots to other entities, so read the published table.
        let table = &self.views.table;
        let slots = self.world.player_at(index).latest_view();
        let mut exits: Vec<_> = slots.iter().map(|slot| Exit::of(table, slot)).collect();
        Exit::sort(&mut exits);
        exits.iter().map(Exit::id).collect()
    }

    fn describe_player(
        &mut self,
        player: PlayerId,
        index: u32,
        description: Player,
        events: &mut Events,
    ) {
        let SubscriptionChanges { left, joined } = self.world.describe_player(index, description);
        for zone in left {
            let event = || Event::PlayerUnsubscribed { player, zone: zone.to_string() };
            events.queue(EventKind::PlayerUnsubscribed, event);
        }
        for zone in joined {
            let event = || Event::PlayerSubscribed { player, zone: zone.to_string() };
            events.queue(EventKind::PlayerSubscribed, event);
        }
    }
}
