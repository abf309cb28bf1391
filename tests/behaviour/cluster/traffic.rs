//! What crosses, in bytes, and what a ghost's clients are sent because of it.

use purview::cluster::{Link, LocalNetwork, NodeOptions, Want};
use purview::*;

use super::network::MOST_FRAGMENT_BYTES;
use super::pair::{Host, LEASE, Pair, at, builder, options};
use crate::support::{E, V};

/// Each payload takes 1,000 bytes.
fn padded(name: &str) -> NodeOptions<u32> {
    let encode = |payload: &u32| Some(payload.to_le_bytes().repeat(250));
    let decode = |bytes: &[u8]| Some(u32::from_le_bytes(*bytes.first_chunk()?));
    NodeOptions::new_with_codec("padded", encode, decode).with_name(name).with_lease(LEASE)
}

#[test]
fn only_what_is_wanted_and_has_changed_costs_bytes() {
    const NEAR: EntityId = EntityId(u64::MAX);
    const CHILD: EntityId = EntityId(2);
    const FAR: EntityId = EntityId(3);
    let mut pair = Pair::with(builder, padded);
    let west = pair.west.manager.clone();
    pair.east.watch(V);
    west.update_entity(NEAR, at(5.0)).unwrap();
    west.update_entity(CHILD, at(5.0).child_of(NEAR)).unwrap();
    west.update_entity(FAR, at(900.0)).unwrap();
    pair.run(3);
    let mut bytes_for = |write: Result<()>| {
        write.unwrap();
        let before = pair.west.node.stats().sent_entity_bytes();
        pair.run(3);
        pair.west.node.stats().sent_entity_bytes() - before
    };
    assert_eq!(bytes_for(west.update_entity(FAR, at(800.0).with_data(4))), 0);
    assert_eq!(bytes_for(west.modify_entity(NEAR, |same| same.with_boost(0.0))), 0);
    assert_eq!(bytes_for(west.move_entity(NEAR, [30.0, 0.0])), 22, "an id and a position");
    assert!(bytes_for(west.modify_entity(NEAR, |entity| entity.with_boost(1.0))) < 50);
    assert!((1000..1020).contains(&bytes_for(west.set_entity_data(CHILD, 9))));
}

#[test]
fn packing_the_slots_costs_no_bytes() {
    let mut pair = Pair::new();
    pair.east.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.run(3);
    let before = pair.west.node.stats().sent_entity_bytes();
    for id in 100..400 {
        pair.west.manager.update_entity(EntityId(id), at(-10.0 * id as f32)).unwrap();
    }
    pair.run(3);
    assert_eq!(pair.west.node.stats().sent_entity_bytes(), before);
    pair.west.manager.move_entity(E, [6.0, 0.0]).unwrap();
    pair.run(1);
    assert_eq!(pair.east.manager.entity(E).unwrap().position().x(), 6.0);
}

#[test]
fn a_ghosts_clients_are_sent_only_the_parts_that_changed() {
    let mut pair = Pair::new();
    let mut replicator = Replicator::new(pair.east.watch(V));
    let west = pair.west.manager.clone();
    west.update_entity(E, at(5.0).with_part_for_owner(Part(3))).unwrap();
    pair.run(3);
    let mut updates = || {
        let packet = replicator.next_packet(1200, |_, _| 20);
        let update = |seen: Seen<'_, u32>| (*seen.data(), seen.parts().bits(), seen.has_moved());
        Vec::from_iter(packet.updates().map(update))
    };
    assert_eq!(updates(), []);

    // The east takes all three messages in one tick.
    for part in [0, 2, 3] {
        west.set_entity_parts(E, part.into(), [Part(part)]).unwrap();
        pair.west.resolver.tick();
    }
    pair.run(1);
    assert_eq!(updates(), [(3, 0b101, false)]);
    west.set_entity_parts(E, 4, [Part(1)]).unwrap();
    pair.run(1);
    assert_eq!(updates(), [(4, 0b10, false)]);

    let mut lose_one_message = |write: Result<()>| {
        write.unwrap();
        pair.west.tap().is_muted = true;
        pair.run(1);
        pair.west.tap().is_muted = false;
        pair.run(LEASE);
    };
    lose_one_message(west.move_entity(E, [6.0, 0.0]));
    assert_eq!(updates(), [(4, 0, true)], "a snapshot need not resend what is the same");
    lose_one_message(west.set_entity_parts(E, 5, [Part(1)]));
    assert_eq!(updates(), [(5, !0b1000, false)], "a snapshot does not say what changed");
}

#[test]
fn a_message_of_several_fragments_is_applied_only_when_whole() {
    let mut pair = Pair::with(builder, padded);
    pair.east.node.declare([Want::everything()]);
    pair.run(2);
    for id in 0..800 {
        pair.west.manager.update_entity(EntityId(id), at(5.0)).unwrap();
    }
    pair.west.tap().is_muted = true;
    pair.west.tap().sent.clear();
    pair.west.resolver.tick();
    let fragments = pair.west.tap().sent.clone();
    assert_eq!(fragments.len(), 4);
    assert!(fragments.iter().all(|fragment| fragment.len() <= MOST_FRAGMENT_BYTES));
    for number in [2, 0, 0, 3, 1] {
        assert_eq!(pair.east.node.stats().ghosts(), 0);
        pair.east.tap().injected.push(fragments[number].clone());
        pair.east.resolver.tick();
    }
    assert_eq!(pair.east.node.stats().ghosts(), 800);
}

#[test]
fn a_link_that_keeps_losing_is_asked_for_few_snapshots() {
    let mut pair = Pair::with(builder, |name| options(name).with_lease(400));
    let before = pair.west.node.stats().snapshots();
    for round in 0..300 {
        pair.west.tap().is_muted = round % 2 == 0;
        pair.run(1);
    }
    assert!((30..60).contains(&(pair.west.node.stats().snapshots() - before)));
}

#[test]
fn a_local_inbox_drops_what_would_take_it_past_its_limit() {
    let network = LocalNetwork::new();
    let (mut sender, mut receiver) = (network.link(), network.link());
    let to = Some(receiver.node_id());
    let mut send = || sender.send(to, vec![0; MOST_FRAGMENT_BYTES]);
    assert_eq!((0..600).filter(|_| send()).count(), 511);
    receiver.receive().unwrap();
    assert!(send() && !send());
}

/// Each node has a square of the world, with the same things in it. Returns the ghosts and the
/// entity bytes of the one in the middle.
fn load_in_the_middle(columns: u64) -> [f64; 2] {
    const SIDE: f32 = 600.0;
    let network = LocalNetwork::new();
    let nodes = columns * columns;
    let mut hosts = Vec::from_iter((0..nodes).map(|_| Host::new(&network, builder(), options(""))));
    let middle = nodes as usize / 2;
    let mut before = 0;
    for tick in 0..20 {
        for (number, host) in (0..).zip(&mut hosts) {
            let mut rng = fastrand::Rng::with_seed(number);
            let corner = [number % columns, number / columns].map(|place| place as f32 * SIDE);
            for id in (0..4000).map(|own| (1 << 20) + (number << 12) + own) {
                let place = corner.map(|low| low + rng.f32() * SIDE + 0.3 * tick as f32);
                if tick > 0 {
                    host.manager.move_entity(EntityId(id), place).unwrap();
                    continue;
                }
                host.manager.update_entity(EntityId(id), Entity::at(place)).unwrap();
                if id % 10 == 0 {
                    host.manager
                        .register_player(PlayerId(id), Player::following(EntityId(id)))
                        .unwrap();
                }
            }
            host.resolver.tick();
        }
        if tick == 9 {
            before = hosts[middle].node.stats().sent_entity_bytes();
        }
    }
    let stats = hosts[middle].node.stats();
    assert_eq!(stats.peers() as u64, nodes - 1);
    [stats.ghosts() as f64, (stats.sent_entity_bytes() - before) as f64]
}

#[test]
fn an_interior_nodes_load_does_not_grow_with_the_cluster() {
    for (of_9, of_25) in load_in_the_middle(3).into_iter().zip(load_in_the_middle(5)) {
        assert!(of_9 > 1000.0 && (of_25 / of_9 - 1.0).abs() < 0.1, "{of_9} became {of_25}");
    }
}

/// The west has forgotten what the east wants by then, and must not answer that with nothing.
#[test]
fn a_node_that_was_stalled_past_its_lease_loses_no_ghost() {
    let mut pair = Pair::new();
    let viewer = pair.east.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.run(3);
    for _ in 0..3 * LEASE {
        pair.west.resolver.tick();
    }
    assert!(pair.west.node.peers().is_empty());
    pair.west.manager.move_entity(E, [6.0, 0.0]).unwrap();
    for _ in 0..LEASE {
        pair.run(1);
        assert!(viewer.view().contains(E));
    }
    assert_eq!(pair.east.manager.entity(E).unwrap().position().x(), 6.0);
}
