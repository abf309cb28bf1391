//! Scenes, overrides, groups and attachments.

use std::sync::atomic::{AtomicBool, Ordering};

use purview::ExitReason::Hidden;
use purview::*;

use crate::support::Change::{Enter, Exit};
use crate::support::*;

#[test]
fn a_shown_entity_enters_from_far_away() {
    let (manager, mut resolver, mut v) = with_v(builder());
    manager.update_entity(E, on_x(5000.0)).unwrap();
    resolver.tick();
    manager.show(V, E).unwrap();
    resolver.tick();
    assert_eq!(v.read(), [Enter(E.0)]);
}

#[test]
fn an_entity_hidden_before_it_spawns_is_never_seen() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    let w = manager.register_player(W, Player::at([0.0, 0.0])).unwrap();
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let (manager, done) = (&manager, &done);
            scope.spawn(move || {
                let ids = (0..50).map(|n| EntityId(writer * 50 + n)).cycle();
                for id in ids.take_while(|_| !done.load(Ordering::Relaxed)) {
                    manager.remove_entity(id).unwrap();
                    manager.hide(V, id).unwrap();
                    manager.update_entity(id, on_x(1.0)).unwrap();
                }
            });
        }
        let (mut busy_ticks, mut leaks) = (0, 0);
        while busy_ticks < 500 {
            resolver.tick();
            busy_ticks += w.deltas().try_iter().count();
            leaks += v.sees().len() + v.viewer.deltas().len();
        }
        done.store(true, Ordering::Relaxed);
        assert_eq!(leaks, 0);
    });
}

#[test]
fn overrides_do_not_depend_on_order_or_workers() {
    for (order, workers) in [([V, W], 1), ([W, V], 1), ([V, W], 3), ([W, V], 3)] {
        let (manager, mut resolver) = builder().workers(workers).build().unwrap();
        for player in order.into_iter().chain((3..400).map(PlayerId)) {
            manager
                .register_player(player, Player::at([if player == W { 0.0 } else { 900.0 }, 0.0]))
                .unwrap();
        }
        manager.update_entity(E, on_x(1.0)).unwrap();
        manager.apply(Batch::new().show(V, E).hide(W, E)).unwrap();
        resolver.tick();
        assert_eq!(manager.observers(E), [V]);
    }
}

#[test]
fn an_avatar_never_exits_when_it_teleports_with_the_cap_full() {
    let (manager, mut resolver) = builder().cap(5).build().unwrap();
    let mut v = Client::new(manager.register_player(V, Player::following(EntityId(99))).unwrap());
    for n in 0..20 {
        manager
            .update_entity(EntityId(n), on_x((n % 2) as f32 * 10_000.0).in_scene(SceneId(n % 2)))
            .unwrap();
    }
    for scene in [0, 1] {
        manager
            .update_entity(EntityId(99), on_x(scene as f32 * 10_000.0).in_scene(SceneId(scene)))
            .unwrap();
        resolver.tick();
        assert_eq!(v.sees(), [scene, scene + 2, scene + 4, scene + 6, 99]);
    }
    assert!(!v.read().contains(&Exit(99, Hidden)));
}

#[test]
fn an_audience_holds_until_no_shared_group_is_left() {
    let (manager, mut resolver, mut v) = with_v(builder());
    let (a, b) = (GroupId(1), GroupId(2));
    manager.apply(Batch::new().join_group(V, a).join_group(V, b)).unwrap();
    let changes = [vec![a, b], vec![b], vec![]].map(|audience| {
        manager.update_entity(E, on_x(1.0).only_for(audience)).unwrap();
        resolver.tick();
        v.read()
    });
    assert_eq!(changes, [vec![Enter(E.0)], vec![], vec![Exit(E.0, Hidden)]]);
}

#[test]
fn a_late_joiner_sees_what_has_long_been_still() {
    let no_ghosts =
        rule_fn("no ghosts", |_, entity| (entity.kind() == "ghost").then_some(Interest::Hidden));
    let (manager, mut resolver, _v) =
        with_v(builder().chain(InterestChain::standard().rule(no_ghosts)));
    for (id, kind) in [(1, "tree"), (2, "ghost"), (3, "rock")] {
        manager.update_entity(EntityId(id), on_x(id as f32).with_kind(kind)).unwrap();
    }
    (0..100).for_each(|_| _ = resolver.tick());
    let mut w = Client::new(manager.register_player(W, Player::at([0.0, 0.0])).unwrap());
    (0..3).for_each(|_| _ = resolver.tick());
    assert_eq!(w.read(), [Enter(1), Enter(3)]);
}

#[test]
fn attaching_to_an_unseen_parent_takes_the_child_out_of_view() {
    let (manager, mut resolver, mut v) = with_v(builder().cap(3));
    (1..=4).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    manager.update_entity(E, on_x(40.0)).unwrap();
    resolver.tick();
    v.read();
    manager.modify_entity(EntityId(1), |child| child.child_of(E)).unwrap();
    resolver.tick();
    assert_eq!(v.read(), [Exit(1, Hidden), Enter(4)]);

    manager.show(V, EntityId(1)).unwrap();
    resolver.tick();
    assert_eq!(v.sees(), [E.0, 1, 2], "a pinned child brings its parent");
}

#[test]
fn ancestry_may_be_eight_steps_deep_and_no_more() {
    let (manager, mut resolver, v) = with_v(builder());
    for id in 0..12_u64 {
        manager
            .update_entity(EntityId(id), on_x(1.0).child_of(id.checked_sub(1).map(EntityId)))
            .unwrap();
    }
    manager.update_entity(EntityId(50), on_x(1.0).child_of(EntityId(50))).unwrap();
    resolver.tick();
    assert_eq!(v.sees(), (0..=8).collect::<Vec<_>>());
    assert_eq!(
        [9, 50].map(|id| resolver.explain(V, EntityId(id)).reason().clone()),
        [Reason::NoRoot, Reason::NoRoot]
    );
}

#[test]
fn overrides_and_subscriptions_go_with_their_entity_or_player() {
    let (manager, _resolver, _v) = with_v(builder());
    manager.register_zone("town", Zone::circular([0.0, 0.0], 5.0)).unwrap();
    manager
        .apply(
            Batch::new()
                .update_entity(E, on_x(1.0))
                .hide(V, E)
                .show(V, EntityId(1))
                .subscribe_to_zone(V, "town"),
        )
        .unwrap();
    manager.remove_entity(E).unwrap();
    assert!(!manager.clear_override(V, E).unwrap());
    assert_eq!(manager.stats().overrides(), 1);
    manager.unregister_player(V).unwrap();
    assert_eq!((manager.stats().overrides(), manager.stats().subscriptions()), (0, 0));
}

#[test]
fn nothing_on_a_child_shows_it_without_its_parent() {
    let (manager, mut resolver, v) = with_v(builder());
    let child = || on_x(0.0).child_of(E);
    manager.update_entity(E, on_x(500.0)).unwrap();
    manager.update_entity(EntityId(1), child().owned_by(V)).unwrap();
    manager.update_entity(EntityId(2), child().always_visible()).unwrap();
    manager.update_entity(EntityId(3), child()).unwrap();
    manager.show(V, EntityId(3)).unwrap();
    resolver.tick();
    assert_eq!(v.sees(), [0; 0]);

    manager.show(V, E).unwrap();
    resolver.tick();
    assert_eq!(v.sees(), [E.0, 1, 2, 3]);
}

#[test]
fn a_follower_of_an_entity_with_no_live_root_sees_nothing_by_distance() {
    let (manager, mut resolver) = builder().build().unwrap();
    let follower = manager.register_player(V, Player::following(EntityId(1))).unwrap();
    manager.update_entity(EntityId(1), on_x(0.0).child_of(E)).unwrap();
    manager.update_entity(EntityId(2), on_x(1.0)).unwrap();
    resolver.tick();
    assert!(follower.view().is_empty());

    manager.update_entity(E, on_x(0.0)).unwrap();
    resolver.tick();
    assert_eq!(ids(&follower.view()), [E.0, 1, 2]);
}

#[test]
fn showing_a_removed_id_again_does_not_show_what_takes_its_place() {
    let (manager, mut resolver, v) = with_v(builder());
    manager.update_entity(E, on_x(9000.0)).unwrap();
    manager.show(V, E).unwrap();
    resolver.tick();
    manager.remove_entity(E).unwrap();
    manager.show(V, E).unwrap();
    resolver.tick();
    assert!(v.sees().is_empty());

    manager.update_entity(EntityId(11), on_x(9000.0).owner_only()).unwrap();
    resolver.tick();
    assert!(v.sees().is_empty());
    manager.update_entity(E, on_x(9000.0)).unwrap();
    resolver.tick();
    assert_eq!(v.sees(), [E.0]);
}
