//! Sizes, spectators, defaults and queries, in the cases that a game meets first.

use std::sync::mpsc::channel;

use purview::*;

use crate::support::*;

#[test]
fn a_large_entity_is_seen_by_its_edge_at_each_players_own_distance() {
    let (manager, mut resolver, v) = with_v(builder());
    let sniper =
        manager.register_player(W, Player::at([0.0, 0.0]).with_view_distance(90.0)).unwrap();
    manager.update_entity(EntityId(1), on_x(60.0)).unwrap();
    manager.update_entity(EntityId(2), on_x(80.0).with_radius(30.0)).unwrap();
    manager.update_entity(EntityId(3), on_x(120.0).with_radius(30.0)).unwrap();
    resolver.tick();
    assert_eq!((v.sees(), ids(&sniper.view())), (vec![2], vec![2, 1, 3]));
    assert_eq!(resolver.explain(V, EntityId(3)).distance(), Some(90.0));
}

#[test]
fn a_bad_radius_or_default_is_refused_with_its_value() {
    let (manager, _resolver, _v) = with_v(builder());
    let sized = |radius| manager.update_entity(E, on_x(0.0).with_radius(radius));
    for (result, words) in [
        (sized(-1.0), "entity 10: radius is -1.0"),
        (sized(f32::INFINITY), "entity 10: radius is inf"),
        (sized(f32::NAN), "entity 10: radius is NaN"),
        (manager.set_default_cap(0), "the defaults: cap is 0"),
        (manager.set_default_view_distance(f32::NAN), "the defaults: view_distance is NaN"),
        (manager.set_passive(W, true), "player 2 is not registered"),
    ] {
        assert!(result.clone().unwrap_err().to_string().starts_with(words), "{result:?}");
    }
}

#[test]
fn a_spectator_sees_past_a_hide_and_a_scene_and_wakes_nothing() {
    let (manager, mut resolver) = builder().build().unwrap();
    let (heard, woken) = channel();
    manager.on(EventKind::FirstObserver, move |event| heard.send(event.clone()).unwrap()).detach();
    let spectator = manager.register_player(W, Player::at([0.0, 0.0]).sees_all()).unwrap();
    manager.update_entity(E, on_x(900.0).in_scene(SceneId(4)).owner_only()).unwrap();
    manager.update_entity(EntityId(11), on_x(1.0)).unwrap();
    manager.hide(W, E).unwrap();
    resolver.tick();
    assert_eq!((ids(&spectator.view()), woken.try_recv().ok()), (vec![11, 10], None));
    assert_eq!(
        resolver.explain(W, E).to_string(),
        "entity 10 is visible to player 2: the player sees all (distance 900, range 50; rank 2, cap 256)"
    );

    manager.set_sees_all(W, false).unwrap();
    resolver.tick();
    assert_eq!(woken.try_iter().collect::<Vec<_>>(), [Event::FirstObserver(EntityId(11))]);
}

#[test]
fn a_new_default_reaches_later_players_and_leaves_the_config_alone() {
    let (manager, mut resolver, v) = with_v(builder());
    manager.update_entity(E, on_x(70.0)).unwrap();
    manager.set_default_view_distance(80.0).unwrap();
    resolver.tick();
    let later = manager.register_player(W, Player::at([0.0, 0.0])).unwrap();
    resolver.tick();
    assert_eq!((v.sees(), ids(&later.view())), (vec![10], vec![10]));
    assert_eq!(manager.config().view_distance(), 50.0);
}

#[test]
fn a_player_that_is_read_back_brings_no_subscription() {
    let (manager, _resolver, _v) = with_v(builder());
    manager.register_zone("inn", Zone::circular([0.0, 0.0], 9.0)).unwrap();
    manager.subscribe_to_zone(V, "inn").unwrap();
    assert_eq!((manager.player(V), manager.player(W)), (Some(Player::at([0.0, 0.0])), None));
}

/// How many each of the three queries finds.
fn counts(frame: &Frame, at: [f32; 2], radius: f32) -> [usize; 3] {
    [
        frame.within(None, at, radius).len(),
        frame.nearest(None, at, radius, |_| true).iter().len(),
        frame.players_within(None, at, radius).len(),
    ]
}

#[test]
fn a_query_of_nowhere_or_of_an_empty_frame_finds_nothing() {
    let (manager, mut resolver, _v) = with_v(builder());
    manager.update_entity(E, on_x(0.0).with_radius(5.0)).unwrap();
    assert_eq!((manager.frame().tick(), counts(&manager.frame(), [0.0; 2], 9.0)), (0, [0; 3]));
    resolver.tick();

    let frame = manager.frame();
    for (x, radius) in [(0.0, 0.0), (0.0, -0.0), (3e9, 4e9), (f32::MAX, f32::INFINITY)] {
        assert_eq!(counts(&frame, [x, 0.0], radius), [1; 3], "{x}, {radius}");
    }
    for (x, radius) in
        [(0.0, -1.0), (0.0, f32::NAN), (f32::NAN, 9.0), (f32::INFINITY, f32::INFINITY)]
    {
        assert_eq!(counts(&frame, [x, 0.0], radius), [0; 3], "{x}, {radius}");
    }
    manager.dispose();
    assert_eq!(
        [counts(&frame, [0.0; 2], 9.0), counts(&manager.frame(), [0.0; 2], 9.0)],
        [[1; 3], [0; 3]]
    );
}

#[test]
fn a_filter_may_make_queries_of_its_own() {
    let (manager, mut resolver) = builder().build().unwrap();
    for (id, x) in [(1, 1.0), (2, 2.0), (3, 30.0), (4, 60.0)] {
        manager.update_entity(EntityId(id), on_x(x)).unwrap();
    }
    resolver.tick();
    let frame = manager.frame();
    let is_alone = |hit: &Nearby<'_>| frame.within(None, hit.position(), 5.0).len() == 1;
    let straggler = frame.nearest(None, [0.0, 0.0], f32::INFINITY, is_alone);
    assert_eq!(straggler.map(|hit| hit.id()), Some(EntityId(3)));
}
