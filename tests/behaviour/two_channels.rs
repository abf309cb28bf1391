//! The recipe for two channels in `docs/replication.md`, over renet and a link that drops and
//! reorders.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use purview::*;
use renet::DefaultChannel::{ReliableOrdered, Unreliable};
use renet::{ConnectionConfig, RenetClient, RenetServer};

use crate::datagrams::link::{Link, Weather};
use crate::oracle::seeds;
use crate::support::*;

const CLIENT: u64 = 1;
const TICK: Duration = Duration::from_millis(50);
/// Updates that the client has not confirmed after this many packets count as lost.
const PATIENCE_IN_PACKETS: u64 = 30;
const ENTITIES: u64 = 12;

/// Each of its two lowest bytes is a part.
type Payload = u32;
/// An id, its x if that is sent, and each part that is.
type State = (u64, Option<f32>, [Option<u8>; 2]);
/// A packet's id, its exits and its enters.
type Reliable = (u64, Vec<u64>, Vec<State>);
/// A packet's id, what it depends on, and its updates.
type Updates = (u64, Option<u64>, Vec<State>);

fn state(seen: Seen<'_, Payload>) -> State {
    let bytes = seen.data().to_le_bytes();
    let part = |part: u8| seen.parts().contains(Part(part)).then(|| bytes[usize::from(part)]);
    (seen.id().0, seen.has_moved().then(|| seen.position().x()), [part(0), part(1)])
}

struct Server {
    net: RenetServer,
    replicator: Replicator<Payload>,
    unconfirmed: Vec<PacketId>,
}

impl Server {
    /// Returns whether the client is known to hold the view.
    fn tick(&mut self) -> bool {
        while let Some(message) = self.net.receive_message(CLIENT, Unreliable) {
            let applied = PacketId(postcard::from_bytes(&message).unwrap());
            self.unconfirmed.retain(|&id| id != applied);
        }

        let packet = self.replicator.next_packet(60, |_, _| 10);
        let (id, is_whole) = (packet.id(), packet.deferred() == 0);
        if packet.depends_on() == Some(id) {
            let exits = packet.exits().iter().map(|exit| exit.id().0).collect();
            let message: Reliable = (id.0, exits, packet.enters().map(state).collect());
            self.net.send_message(
                CLIENT,
                ReliableOrdered,
                postcard::to_allocvec(&message).unwrap(),
            );
        }
        if packet.updates().len() > 0 {
            let depends_on = packet.depends_on().map(|id| id.0);
            let message: Updates = (id.0, depends_on, packet.updates().map(state).collect());
            self.net.send_message(CLIENT, Unreliable, postcard::to_allocvec(&message).unwrap());
            self.unconfirmed.push(id);
        }

        let has_confirmed_all = self.unconfirmed.is_empty();
        for lost in self.unconfirmed.extract_if(.., |sent| sent.0 + PATIENCE_IN_PACKETS <= id.0) {
            self.replicator.report_lost(lost);
        }
        is_whole && has_confirmed_all
    }
}

struct GameClient {
    net: RenetClient,
    /// Without it, the client only drops updates that are older than its last.
    heeds_dependencies: bool,
    held: BTreeMap<u64, State>,
    last_reliable: Option<u64>,
    last_updates: u64,
    early: BTreeMap<u64, Updates>,
}

impl GameClient {
    fn tick(&mut self) {
        while let Some(message) = self.net.receive_message(Unreliable) {
            let updates: Updates = postcard::from_bytes(&message).unwrap();
            self.early.insert(updates.0, updates);
        }
        self.apply_updates();
        while let Some(message) = self.net.receive_message(ReliableOrdered) {
            let (id, exits, enters): Reliable = postcard::from_bytes(&message).unwrap();
            for exit in exits {
                assert!(self.held.remove(&exit).is_some());
            }
            for enter in enters {
                assert!(self.held.insert(enter.0, enter).is_none());
            }
            self.last_reliable = Some(id);
            self.apply_updates();
        }
    }

    fn apply_updates(&mut self) {
        for (id, depends_on, updates) in std::mem::take(&mut self.early).into_values() {
            if self.heeds_dependencies && depends_on > self.last_reliable {
                self.early.insert(id, (id, depends_on, updates));
                continue;
            }
            let is_overtaken = self.heeds_dependencies && depends_on < self.last_reliable;
            if is_overtaken || id <= self.last_updates {
                continue;
            }
            let holds_all = updates.iter().all(|update| self.held.contains_key(&update.0));
            if !holds_all {
                assert!(!self.heeds_dependencies, "an update came for an entity that is not held");
                continue;
            }
            for (entity, x, parts) in updates {
                let held = self.held.get_mut(&entity).unwrap();
                *held = (entity, x.or(held.1), [0, 1].map(|part| parts[part].or(held.2[part])));
            }
            self.last_updates = id;
            self.net.send_message(Unreliable, postcard::to_allocvec(&id).unwrap());
        }
    }
}

/// Entities keep crossing the edge of the view, and then each comes to rest.
fn write(manager: &InterestManager<Payload>, rng: &mut Rng) {
    let id = EntityId(rng.u64(..ENTITIES));
    let mut bytes = manager.entity(id).unwrap().data().to_le_bytes();
    if rng.u8(..4) == 0 {
        let part = rng.u8(..2);
        bytes[usize::from(part)] = rng.u8(..);
        manager.set_entity_parts(id, Payload::from_le_bytes(bytes), [Part(part)]).unwrap();
    } else {
        manager.move_entity(id, [rng.f32() * 70.0, 0.0]).unwrap();
    }
}

fn ends_with_its_view(seed: u64, heeds_dependencies: bool) -> bool {
    let rng = &mut Rng::with_seed(seed);
    let (manager, mut resolver) = InterestManager::builder().view_distance(50.0).build().unwrap();
    let viewer = manager.register_player(V, Player::at([0.0, 0.0])).unwrap();
    for id in 0..ENTITIES {
        manager.update_entity(EntityId(id), Entity::new([1.0, 0.0], 0)).unwrap();
    }
    let net = RenetServer::new(ConnectionConfig::default());
    let mut server = Server { net, replicator: Replicator::new(viewer), unconfirmed: Vec::new() };
    server.net.add_connection(CLIENT);
    let mut client = GameClient {
        net: RenetClient::new(ConnectionConfig::default()),
        heeds_dependencies,
        held: BTreeMap::new(),
        last_reliable: None,
        last_updates: 0,
        early: BTreeMap::new(),
    };
    client.net.set_connected();
    let loss = [0.05, 0.3][seed as usize % 2];
    let weather =
        Weather { loss, duplication: 0.1, shortest_delay: 0, longest_delay: 4, silence: 0.0 };
    let (mut downstream, mut upstream) = (Link::new(weather), Link::new(weather));
    let reliable_room = server.net.channel_available_memory(CLIENT, ReliableOrdered);

    for tick in 0..5000 {
        if tick < 40 {
            (0..6).for_each(|_| write(&manager, rng));
        }
        resolver.tick();
        let has_sent_all = server.tick();
        server.net.update(TICK);
        for datagram in server.net.get_packets_to_send(CLIENT).unwrap() {
            downstream.send(datagram, rng);
        }
        downstream.tick().iter().for_each(|datagram| client.net.process_packet(datagram));
        client.tick();
        client.net.update(TICK);
        for datagram in client.net.get_packets_to_send() {
            upstream.send(datagram, rng);
        }
        for datagram in upstream.tick() {
            server.net.process_packet_from(&datagram, CLIENT).unwrap();
        }

        let is_drained =
            server.net.channel_available_memory(CLIENT, ReliableOrdered) == reliable_room;
        if tick >= 40 && has_sent_all && is_drained {
            let view = server.replicator.view();
            return client.held == view.iter().map(|seen| (seen.id().0, state(seen))).collect();
        }
    }
    panic!("the connection never settled");
}

#[test]
fn a_client_that_follows_the_recipe_ends_with_exactly_its_view() {
    for seed in seeds(300) {
        assert!(ends_with_its_view(seed, true));
    }
}

#[test]
fn one_that_ignores_what_updates_depend_on_does_not() {
    assert!((0..300).any(|seed| !ends_with_its_view(seed, false)));
}

#[test]
fn an_update_depends_on_the_last_packet_that_had_anything_else() {
    let (manager, mut resolver, v) = with_v(builder());
    let mut replicator = Replicator::new(v.viewer);
    assert_eq!(replicator.next_packet(100, |_, _| 1).depends_on(), None);
    manager.update_entity(E, on_x(0.0)).unwrap();
    // An enter, an update, an exit, an enter, an update and nothing.
    let dependencies = [10.0, 20.0, 60.0, 48.0, 30.0, 30.0].map(|x| {
        manager.move_entity(E, [x, 0.0]).unwrap();
        resolver.tick();
        replicator.next_packet(100, |_, _| 1).depends_on().unwrap().0
    });
    assert_eq!(dependencies, [2, 2, 4, 5, 5, 5]);
}
