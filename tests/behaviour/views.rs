//! Views and deltas, as a client sees them.

use std::sync::Barrier;

use purview::ExitReason::{Hidden, Removed};
use purview::*;

use crate::support::Change::{Enter, Exit};
use crate::support::*;

#[test]
fn hysteresis_stills_the_edge_of_the_range() {
    let (manager, mut resolver, mut v) = with_v(builder().hysteresis(10.0));
    let mut go_to = |x| {
        manager.update_entity(E, on_x(x)).unwrap();
        resolver.tick();
        v.read()
    };
    let wobbling: Vec<_> =
        [49.0, 51.0].into_iter().cycle().take(100).flat_map(&mut go_to).collect();
    assert_eq!(wobbling, [Enter(E.0)]);
    assert_eq!(go_to(61.0), [Exit(E.0, Hidden)]);
    assert_eq!(go_to(55.0), []);
}

#[test]
fn hysteresis_stills_the_edge_of_the_cap() {
    let (manager, mut resolver, mut v) = with_v(builder().cap(10).hysteresis(2.0));
    (1..=9).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    for tick in 0..50 {
        manager.update_entity(EntityId(20 + tick % 2), on_x(20.0)).unwrap();
        manager.update_entity(EntityId(21 - tick % 2), on_x(20.5)).unwrap();
        resolver.tick();
        assert_eq!(v.read().len(), if tick == 0 { 10 } else { 0 });
    }
}

#[test]
fn walking_away_in_any_direction_gives_one_exit_each() {
    let directions = (0..27)
        .filter(|&n| n != 13)
        .map(|n| [n % 3, n / 3 % 3, n / 9].map(|step| step as f32 - 1.0));
    for (direction, start) in
        directions.flat_map(|direction| [-333.3, 0.0, 50.0, 12.5].map(|start| (direction, start)))
    {
        let (manager, mut resolver) = builder().build().unwrap();
        // Scenery, so that the grid has many cells. Nobody may see it.
        for n in 0..512 {
            let at = [n % 8, n / 8 % 8, n / 64].map(|step| start + (step as f32 - 4.0) * 60.0);
            manager.update_entity(EntityId(100 + n), Entity::at(at).only_for([])).unwrap();
        }
        let [mut v, mut w] = [V, W].map(|player| {
            manager.update_entity(EntityId(player.0), Entity::at([start; 3])).unwrap();
            Client::new(
                manager.register_player(player, Player::following(EntityId(player.0))).unwrap(),
            )
        });
        for step in 0..12 {
            let at = Position::from(direction.map(|along| start + along * 12.5 * step as f32));
            manager.move_entity(EntityId(V.0), at).unwrap();
            resolver.tick();
            assert_eq!(w.sees().contains(&V.0), at.distance([start; 3]) <= 50.0);
        }
        assert_eq!(v.read()[2..], [Exit(W.0, Hidden)]);
        assert_eq!(w.read()[2..], [Exit(V.0, Hidden)]);
    }
}

#[test]
fn a_bad_position_is_refused_and_a_far_one_troubles_nobody() {
    let (manager, mut resolver, v) = with_v(builder());
    (0..1000)
        .for_each(|n| manager.update_entity(EntityId(E.0 + n), on_x(n as f32 * 30.0)).unwrap());
    let considered = resolver.tick().considered();
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1.1e9] {
        assert_eq!(manager.move_entity(E, [0.0, bad]).unwrap_err().kind(), ErrorKind::InvalidValue);
        assert_eq!(
            manager.update_player_position(V, [bad, 0.0]).unwrap_err().kind(),
            ErrorKind::InvalidValue
        );
    }
    manager.update_entity(EntityId(1), Entity::at([9e8, 9e8, -9e8])).unwrap();
    assert_eq!(resolver.tick().considered(), considered);
    assert_eq!(v.sees(), [E.0, E.0 + 1]);
    assert_eq!(manager.entity(E).unwrap().position(), Position::default());
}

#[test]
fn a_new_range_or_cap_applies_when_nothing_moves() {
    let (manager, mut resolver, v) = with_v(builder().cap(100));
    (1..=50).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    let mut visible = || {
        resolver.tick();
        v.sees().len()
    };
    assert_eq!(visible(), 50);
    manager.set_view_distance(V, 20.0).unwrap();
    assert_eq!(visible(), 20);
    manager.set_view_distance(V, None).unwrap();
    assert_eq!(visible(), 50);
    manager.set_cap(V, 10).unwrap();
    assert_eq!(visible(), 10);
}

#[test]
fn a_teleport_is_an_exit_that_tells_nothing_and_an_enter() {
    let (manager, mut resolver, mut v) = with_v(builder());
    let w = manager.register_player(W, Player::at([7777.0, 0.0])).unwrap();
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    v.read();
    manager.move_entity(E, [7778.0, 0.0]).unwrap();
    resolver.tick();
    let left = format!("{:?}", v.viewer.deltas().try_recv().unwrap());
    assert_eq!(
        left,
        "Delta { tick: 2, exited: [Exit { id: EntityId(10), reason: Hidden }], entered: [] }"
    );
    let came = w.deltas().try_recv().unwrap();
    assert_eq!(
        (came.tick(), came.entered().map(|seen| seen.position().x()).collect()),
        (2, vec![7778.0])
    );
}

#[test]
fn a_readded_entity_exits_and_enters_and_a_fleeting_one_causes_nothing() {
    let (manager, mut resolver, mut v) = with_v(builder());
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    v.read();
    assert!(manager.remove_entity(E).unwrap());
    manager.update_entity(E, on_x(1.0)).unwrap();
    manager.update_entity(EntityId(99), on_x(1.0)).unwrap();
    assert!(manager.remove_entity(EntityId(99)).unwrap());
    assert!(!manager.remove_entity(EntityId(99)).unwrap());
    resolver.tick();
    assert_eq!(v.read(), [Exit(E.0, Removed), Enter(E.0)]);
}

#[test]
fn leaving_and_then_being_removed_is_one_exit() {
    let (manager, mut resolver, mut v) = with_v(builder());
    let mut w = Client::new(manager.register_player(W, Player::at([-500.0, 0.0])).unwrap());
    for x in [1.0, 90.0] {
        manager.update_entity(E, on_x(x)).unwrap();
        resolver.tick();
    }
    manager.remove_entity(E).unwrap();
    resolver.tick();
    assert_eq!(v.read(), [Enter(E.0), Exit(E.0, Hidden)]);
    assert_eq!(w.read(), []);
}

#[test]
fn a_move_that_races_a_removal_never_revives() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    for _ in 0..300 {
        manager.update_entity(E, on_x(-1.0)).unwrap();
        resolver.tick();
        let start = Barrier::new(2);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                start.wait();
                (0..200).try_for_each(|step| {
                    manager.move_entity(E, [if step % 2 == 0 { 30.0 } else { -30.0 }, 0.0])
                })
            });
            start.wait();
            assert!(manager.remove_entity(E).unwrap());
        });
        resolver.tick();
        assert!(manager.entity(E).is_none() && v.sees().is_empty());
    }
}

#[test]
fn a_stalled_reader_delays_nobody_and_catches_up_exactly() {
    let (manager, mut resolver, mut v) = with_v(builder().delta_capacity(4));
    let mut w = Client::new(manager.register_player(W, Player::at([0.0, 0.0])).unwrap());
    let mut coalesced = 0;
    for tick in 0..10_000 {
        manager.update_entity(EntityId(tick + 20), on_x(1.0)).unwrap();
        manager.remove_entity(EntityId(tick)).unwrap();
        coalesced += resolver.tick().coalesced();
        assert_eq!(w.read().last(), Some(&Enter(tick + 20)));
    }
    assert_eq!((v.viewer.deltas().len(), coalesced), (4, 9_996));
    v.read();
    resolver.tick();
    assert_eq!(v.read().len(), 4 + 20);
    v.assert_holds_its_view();
    w.assert_holds_its_view();
}

#[test]
fn a_reconnect_starts_from_empty_and_is_safe_from_the_old_connection() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, old) = with_v(builder());
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    let mut new = Client::new(manager.replace_player(V, Player::at([0.0, 0.0])).unwrap());
    assert_eq!(new.sees(), [0; 0]);

    let stale = old.viewer.registration();
    let late_move =
        manager.apply(Batch::new().only_if(&stale).update_player_position(V, [900.0, 0.0]));
    let clean_up =
        manager.apply(Batch::new().only_if(&stale).remove_entity(E).unregister_player(V));
    assert_eq!(
        [late_move, clean_up].map(|result| result.unwrap_err().kind()),
        [ErrorKind::StaleRegistration; 2]
    );
    resolver.tick();
    assert_eq!(new.read(), [Enter(E.0)]);
    assert_eq!((old.sees(), old.viewer.wait(PATIENCE)), (vec![], Err(WaitError::Ended)));
    assert_eq!(old.viewer.deltas().iter().count(), 1);
}

#[test]
fn a_held_view_never_changes_and_versions_follow_changes() {
    let (manager, mut resolver, v) = with_v(builder());
    let (still, child) = (EntityId(1), EntityId(2));
    manager.update_entity(still, on_x(5.0)).unwrap();
    manager.update_entity(child, on_x(0.0).child_of(E)).unwrap();
    let views: Vec<View> = (1..=20)
        .map(|x| {
            manager.update_entity(E, on_x(x as f32)).unwrap();
            manager.move_entity(still, [5.0, 0.0]).unwrap();
            resolver.tick();
            v.viewer.view()
        })
        .collect();
    for (view, tick) in views.iter().zip(1..) {
        assert_eq!((view.tick(), view.get(child).unwrap().position().x()), (tick, tick as f32));
    }
    let versions = |id| {
        views
            .iter()
            .map(|view| view.get(id).unwrap().version())
            .collect::<std::collections::HashSet<_>>()
            .len()
    };
    assert_eq!([still, E, child].map(versions), [1, 20, 20]);
}

#[test]
fn concurrent_modifications_and_moves_lose_nothing() {
    let _watchdog = Watchdog::start();
    let (manager, _resolver) = InterestManager::builder().build().unwrap();
    manager.update_entity(E, Entity::new([0.0, 0.0], 0_u32)).unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                (0..2000).for_each(|_| {
                    manager
                        .modify_entity(E, |entity| entity.clone().with_data(entity.data() + 1))
                        .unwrap()
                })
            });
        }
        for x in 1..=2000 {
            manager.move_entity(E, [x as f32, 0.0]).unwrap();
            assert_eq!(manager.entity(E).unwrap().position().x(), x as f32);
        }
    });
    assert_eq!(*manager.entity(E).unwrap().data(), 8000);
}

#[test]
fn views_stay_exact_past_the_reuse_of_view_stamps() {
    let (manager, mut resolver) = builder().view_distance(1.0).delta_capacity(2).build().unwrap();
    let at = |n: u64| [(n % 100) as f32 * 10.0, 0.0];
    let mut clients: Vec<_> = (0..40_000)
        .map(|n| Client::new(manager.register_player(PlayerId(n), Player::at(at(n))).unwrap()))
        .collect();
    for shift in 0..3 {
        (0..100)
            .for_each(|n| manager.update_entity(EntityId(n), Entity::at(at(n + shift))).unwrap());
        resolver.tick();
        for (client, n) in clients.iter_mut().zip(100..) {
            client.read();
            assert!(client.held.iter().eq(&[(n - shift) % 100]));
        }
    }
}

#[test]
fn relabelling_keeps_the_payload_and_leaves_clones_alone() {
    let first = Entity::new([0.0, 0.0], String::from("old")).with_kind("a");
    let second = first.clone().with_kind("b");
    let mut third = second.clone().with_kind("c").owned_by(V);
    assert!(std::ptr::eq(first.data(), third.data()));

    third.data_mut().push('!');
    let fourth = third.clone().with_data("new".into());
    let all = [&first, &second, &third, &fourth].map(|e| (e.kind(), &**e.data(), e.owner()));
    let (old, owner) = ("old", Some(V));
    assert_eq!(
        all,
        [("a", old, None), ("b", old, None), ("c", "old!", owner), ("c", "new", owner)]
    );
}

#[test]
fn an_unordered_read_gives_each_entry_of_a_capped_view_once() {
    let (manager, mut resolver, v) = with_v(builder().cap(3));
    assert_eq!(v.viewer.view().iter_unordered().len(), 0);
    for id in 1..=5 {
        manager.update_entity(EntityId(id), on_x(10.0 - id as f32)).unwrap();
    }
    resolver.tick();

    let view = v.viewer.view();
    let entries = view.iter_unordered();
    assert_eq!(entries.len(), 3);
    let mut entries: Vec<_> = entries.map(|seen| (seen.id().0, seen.distance())).collect();
    entries.sort_by_key(|entry| entry.0);
    assert_eq!(entries, [(3, 7.0), (4, 6.0), (5, 5.0)]);
}
