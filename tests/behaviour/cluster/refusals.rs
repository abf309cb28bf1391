//! What a node refuses, and how it carries on.

use purview::cluster::{Link, LocalNetwork, NodeId, NodeOptions, RefusalCause, Want};
use purview::*;

use super::pair::{Host, LEASE, Pair, at, builder, options};
use crate::support::{E, V, Watchdog};

#[test]
fn bad_options_and_a_second_join_are_errors() {
    let network = LocalNetwork::new();
    let (manager, mut resolver) = builder().build().unwrap();
    let mut refusal =
        |options| resolver.join(network.link(), options).err().map(|error| error.to_string());
    assert_eq!(
        refusal(options("").with_lease(7)).unwrap(),
        "the node's options: lease is 7, but must be at least 8"
    );
    assert_eq!(
        refusal(options(&"x".repeat(65))).unwrap(),
        "the node's options: the length of the name is 65, but must be at most 64"
    );
    assert_eq!(refusal(options(&"x".repeat(64)).with_lease(u32::MAX)), None);
    assert_eq!(refusal(options("")).unwrap(), "the resolver has joined a cluster already");
    manager.dispose();
    assert_eq!(refusal(options("")).unwrap(), "the manager was disposed of");
}

#[test]
fn nodes_with_another_schema_lease_or_hysteresis_never_meet() {
    let strangers = [
        (builder(), NodeOptions::new("other").with_lease(LEASE)),
        (builder(), options("").with_lease(LEASE + 1)),
        (builder().hysteresis(1.0), options("")),
    ];
    for (settings, options) in strangers {
        let mut pair = Pair::new();
        let mut stranger = Host::new(&pair.network, settings, options);
        for _ in 0..8 {
            stranger.resolver.tick();
            pair.run(1);
        }
        let (known, refused) = (pair.west.node.stats(), stranger.node.stats());
        assert_eq!((known.peers(), known.refusals(RefusalCause::ForeignSettings)), (1, 2));
        assert!(refused.peers() == 0 && refused.refusals(RefusalCause::ForeignSettings) > 0);
    }
}

#[test]
fn a_restarted_node_may_spawn_its_ids_again_once_its_old_self_has_expired() {
    let mut pair = Pair::new();
    let viewer = pair.east.watch(V);
    pair.west.manager.update_entity(E, at(5.0).with_data(1)).unwrap();
    pair.run(3);
    pair.west = Host::new(&pair.network, builder(), options("west"));
    pair.west.manager.update_entity(E, at(5.0).with_data(2)).unwrap();
    let seen = || Vec::from_iter(viewer.view().iter().map(|seen| *seen.data()));
    pair.run(6);
    assert_eq!((seen(), pair.east.node.stats().refusals(RefusalCause::DuplicateId)), (vec![1], 1));
    pair.run(LEASE);
    assert_eq!(seen(), [2]);
    let [Event::PeerJoined(new), Event::PeerExpired(old)] = &pair.east.events()[..] else {
        panic!()
    };
    assert_eq!((old.id(), new.id(), new.name()), (NodeId(1), NodeId(3), "west"));
}

#[test]
fn a_ghost_that_finds_no_room_comes_once_there_is_some() {
    let mut pair = Pair::with(|| builder().max_entities(1), options);
    pair.east.watch(V);
    pair.east.manager.update_entity(EntityId(1), at(900.0)).unwrap();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.run(3 * LEASE);
    assert!(!pair.east.has(E));
    assert_eq!(pair.east.node.stats().refusals(RefusalCause::NoRoom), 1);
    pair.east.manager.remove_entity(EntityId(1)).unwrap();
    pair.run(LEASE);
    assert!(pair.east.has(E));
}

#[test]
fn a_codec_that_panics_is_contained_and_the_next_good_payload_crosses() {
    let fragile = |name: &str| {
        let encode = |payload: &u32| Some(vec![u8::try_from(*payload).expect("too large")]);
        let decode = |bytes: &[u8]| Some(u32::from(bytes[0].checked_sub(1).expect("zero")) + 1);
        NodeOptions::new_with_codec("fragile", encode, decode).with_name(name).with_lease(LEASE)
    };
    let mut pair = Pair::with(builder, fragile);
    pair.east.watch(V);
    let mut ghost_after = |payload| {
        pair.west.manager.update_entity(E, at(5.0).with_data(payload)).unwrap();
        pair.run(5);
        pair.east.manager.entity(E).map(|ghost| *ghost.data())
    };
    assert_eq!([1, 300, 2, 0, 3].map(&mut ghost_after), [Some(1), None, Some(2), Some(2), Some(3)]);
    assert_eq!(pair.west.node.stats().refusals(RefusalCause::Unencodable), 1);
    assert!(pair.east.node.stats().refusals(RefusalCause::Malformed) > 0);
    assert!(pair.west.manager.stats().panics() > 0 && pair.east.manager.stats().panics() > 0);
}

#[test]
fn a_message_over_the_limit_is_not_sent() {
    let huge = |name: &str| {
        let encode = |megabytes: &u32| Some(vec![0; (*megabytes as usize) << 20]);
        NodeOptions::new_with_codec("huge", encode, |bytes| Some(bytes.len() as u32 >> 20))
            .with_name(name)
    };
    let mut pair = Pair::with(builder, huge);
    pair.east.node.declare([Want::everything()]);
    pair.run(2);
    pair.west.manager.update_entity(E, at(5.0).with_data(64)).unwrap();
    pair.run(1);
    assert_eq!(pair.west.node.stats().refusals(RefusalCause::Oversized), 1);
    pair.west.manager.set_entity_data(E, 1).unwrap();
    pair.run(3);
    assert_eq!(pair.east.manager.entity(E).map(|ghost| *ghost.data()), Some(1));
}

#[test]
fn a_link_that_never_runs_dry_does_not_hold_up_the_tick() {
    struct Flood;
    impl Link for Flood {
        fn node_id(&self) -> NodeId {
            NodeId(1)
        }
        fn send(&mut self, _: Option<NodeId>, _: Vec<u8>) -> bool {
            panic!("it cannot send")
        }
        fn receive(&mut self) -> Option<Vec<u8>> {
            Some(vec![0; 1 << 16])
        }
    }
    let _watchdog = Watchdog::start();
    let (_manager, mut resolver) = builder().build().unwrap();
    let node = resolver.join(Flood, options("")).unwrap();
    assert_eq!(resolver.tick().panics(), 1);
    assert!(node.stats().received_bytes() <= 128 << 20);
    assert_eq!(node.stats().dropped_fragments(), 1);
}

#[test]
fn a_disposed_node_falls_silent_and_its_peers_play_on() {
    let mut pair = Pair::new();
    let viewer = pair.east.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.east.manager.update_entity(EntityId(1), at(6.0)).unwrap();
    pair.run(3);
    pair.west.manager.dispose();
    pair.run(LEASE - 1);
    assert_eq!((viewer.view().len(), pair.east.node.stats().lag_ticks()), (2, LEASE.into()));
    pair.run(1);
    assert_eq!(crate::support::ids(&viewer.view()), [1]);
    assert!(pair.west.node.peers().is_empty() && pair.east.node.peers().is_empty());
}

#[test]
fn the_last_peer_with_a_name_is_the_newest_whatever_its_id() {
    let network = LocalNetwork::new();
    let [mut late, mut early, mut host] =
        ["twin", "twin", ""].map(|name| Host::new(&network, builder(), options(name)));
    for tick in 0..12 {
        host.resolver.tick();
        early.resolver.tick();
        if tick >= 6 {
            late.resolver.tick();
        }
    }
    let ids = Vec::from_iter(host.node.peers().iter().map(|peer| peer.id()));
    assert_eq!(ids, [early.node.id(), late.node.id()]);
    assert_eq!(host.node.peer_named("twin").unwrap().id(), late.node.id());
    assert_eq!(host.node.peer_named("nobody"), None);
}
