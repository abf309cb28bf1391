//! What a node is sent, beyond what its players see now.

use purview::cluster::{LocalNetwork, Want};
use purview::*;

use super::pair::{Host, Pair, at, builder, options};
use crate::oracle::scenario::{EXTREME_DISTANCES, pick};
use crate::oracle::seeds;
use crate::support::{E, V, W};

#[test]
fn declared_wants_bring_ghosts_that_queries_find() {
    let mut pair = Pair::new();
    let scene = SceneId(1);
    let entities =
        [at(1000.0).in_scene(scene), at(1010.0), at(1000.0).in_scene(SceneId(2)), at(5000.0)];
    for (id, entity) in (0..).zip(entities) {
        pair.west.manager.update_entity(EntityId(id), entity).unwrap();
    }
    let mut ghosts_for = |wants: &[Want]| {
        pair.east.node.declare(wants.iter().copied());
        pair.run(2);
        Vec::from_iter((0..4).filter(|&id| pair.east.has(EntityId(id))))
    };
    assert_eq!(ghosts_for(&[Want::everything()]), [0, 1, 2, 3]);
    assert_eq!(ghosts_for(&[]), [0; 0]);
    assert_eq!(ghosts_for(&[Want::entity(EntityId(3))]), [3]);
    assert_eq!(ghosts_for(&[Want::within(scene, [990.0, 0.0], 20.0).unwrap()]), [0, 1]);
    assert_eq!(pair.east.manager.frame().within(scene, [990.0, 0.0], 20.0).count(), 2);

    let error = Want::within(None, [0.0, 0.0], -1.0).unwrap_err();
    assert_eq!(error.to_string(), "the want: radius is -1.0, but must be 0 or more");
}

#[test]
fn only_a_player_who_is_not_passive_makes_an_entity_wanted() {
    let mut pair = Pair::new();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    let east = pair.east.manager.clone();
    let mut is_wanted = || {
        pair.run(2);
        pair.west.node.is_wanted(E)
    };
    east.register_player(W, Player::at([0.0, 0.0]).passive()).unwrap();
    assert!(!is_wanted() && east.entity(E).is_some());
    east.register_player(V, Player::at([0.0, 0.0])).unwrap();
    assert!(is_wanted());
    east.update_player_position(V, [900.0, 0.0]).unwrap();
    assert!(!is_wanted());
    east.set_passive(W, false).unwrap();
    assert!(is_wanted());
    assert_eq!((east.observers(E), pair.west.manager.observers(E)), (vec![W], vec![]));

    pair.west.manager.remove_entity(E).unwrap();
    pair.run(1);
    assert!(!pair.west.node.is_wanted(E));
}

#[test]
fn a_ghost_stays_for_as_long_as_hysteresis_keeps_it_in_view() {
    let mut pair = Pair::with(|| builder().hysteresis(400.0), options);
    let viewer = pair.east.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.run(2);
    pair.west.manager.move_entity(E, [450.0, 0.0]).unwrap();
    pair.run(2);
    assert!(viewer.view().contains(E));
}

#[test]
fn a_walker_is_seen_in_the_very_tick_that_it_comes_into_range() {
    let mut pair = Pair::new();
    let viewer = pair.east.watch(V);
    pair.west.manager.update_entity(E, at(320.0)).unwrap();
    for step in 0..600 {
        let x = step as f32;
        pair.east.manager.update_player_position(V, [x, 0.0]).unwrap();
        pair.run(1);
        assert_eq!(viewer.view().contains(E), (x - 320.0).abs() <= 50.0, "at {x}");
    }
}

#[test]
fn a_resolver_that_joins_late_wants_for_the_players_that_it_has() {
    let network = LocalNetwork::new();
    let mut west = Host::new(&network, builder(), options("west"));
    west.manager.update_entity(E, at(5.0)).unwrap();
    let (east, mut resolver) = builder().build().unwrap();
    let viewer = east.register_player(V, Player::at([0.0, 0.0])).unwrap();
    east.update_entity(EntityId(1), at(1.0)).unwrap();
    resolver.tick();
    resolver.tick();
    resolver.join(network.link(), options("east")).unwrap();
    let watcher = west.watch(W);
    for _ in 0..5 {
        west.resolver.tick();
        resolver.tick();
    }
    assert_eq!((viewer.view().len(), watcher.view().len()), (2, 2));
}

/// Each entity is put about as far away as it can be seen from, where rounding decides.
#[test]
fn all_that_is_in_range_is_sent_at_extreme_sizes_and_places() {
    for seed in seeds(150) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut size =
            || if rng.bool() { pick(rng, &EXTREME_DISTANCES) } else { 1e4_f32.powf(rng.f32()) };
        let [configured, own, range, radius] = [(); 4].map(|()| size());
        let [radius, range] = [radius.min(f32::MAX), range];
        let network = LocalNetwork::new();
        let settings = || builder().view_distance(configured).cap(usize::MAX);
        let mut hosts = ["west", "east"].map(|name| Host::new(&network, settings(), options(name)));

        let scale = pick(rng, &[0.0, 1e-30, 1.0, 1e4, 1e9]);
        let eye = [(); 3].map(|()| scale * (2.0 * rng.f32() - 1.0));
        let player = Player::at(eye).with_view_distance(own);
        let viewers =
            hosts.each_ref().map(|host| host.manager.register_player(V, player.clone()).unwrap());
        for id in 0..60 {
            let (range, radius) = (rng.bool().then_some(range), pick(rng, &[0.0, radius]));
            let mut place = eye;
            let away =
                (range.unwrap_or(own) + radius).min(4e9) * pick(rng, &[-1.0, 0.999_999, 1.0]);
            place[rng.usize(..3)] += away;
            let entity = Entity::at(place.map(|at| at.clamp(-1e9, 1e9)));
            let entity = entity.visible_within(range).with_radius(radius);
            hosts[0].manager.update_entity(EntityId(id), entity).unwrap();
        }
        for turn in 0..10 {
            hosts[turn % 2].resolver.tick();
        }
        let [on_owner, on_peer] = viewers.map(|viewer| crate::support::ids(&viewer.view()));
        assert_eq!(on_peer, on_owner);
    }
}
