//! Ticks against a reader.

use std::sync::Arc;

use purview::*;

use crate::support::*;

#[test]
fn a_view_is_published_before_its_delta() {
    explore([(None, 0), (None, 1), (Some(1), 1)], || {
        let (manager, mut resolver, viewer) = world();
        manager.update_entity(A, Entity::at(at(0))).unwrap();
        let reader = on_thread(&viewer, |viewer| {
            let delta = viewer.deltas().try_recv().ok();
            (delta.map(|delta| delta.tick()), viewer.view().tick())
        });
        resolver.tick();
        reader.join().unwrap()
    });
}

#[test]
fn a_full_channel_loses_nothing() {
    // Each tick adds the entity with its own number, so a list is the enters of one delta.
    let orders = [
        vec![vec![1], vec![2], vec![3, 4]],
        vec![vec![1], vec![2, 3], vec![4]],
        vec![vec![1], vec![2, 3, 4]],
    ];
    explore(orders, || {
        let (manager, mut resolver, viewer) = world();
        let mut tick = |id| {
            manager.update_entity(EntityId(id), Entity::at(at(0))).unwrap();
            resolver.tick();
        };
        tick(1);
        let reader = on_thread(&viewer, |viewer| viewer.deltas().try_recv());
        tick(2);
        tick(3);
        let first = reader.join().unwrap();
        let second = viewer.deltas().try_recv();
        tick(4);
        let deltas = [first, second, viewer.deltas().try_recv()];
        deltas.into_iter().flatten().map(|delta| change(delta).2).collect()
    });
}

#[test]
fn a_held_view_never_changes_though_buffers_are_reused() {
    let pairs = (1..=4).flat_map(|held| (held..=4).map(move |latest| (held, latest)));
    explore(pairs, || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let reader = on_thread(&viewer, |viewer| {
            let held = viewer.view();
            // This is a step, at which any number of ticks can go by.
            let latest = viewer.view().tick();
            let seen = held.get(A).unwrap();
            let x = held.tick() as f32 - 1.0;
            assert_eq!((seen.position().x(), seen.distance()), (x, x));
            (held.tick(), latest)
        });
        for x in 1..=3 {
            manager.move_entity(A, at(x)).unwrap();
            resolver.tick();
        }
        reader.join().unwrap()
    });
}

#[test]
fn a_table_that_was_held_catches_up_on_all_that_it_missed() {
    explore([1, 2, 3, 4], || {
        let (manager, mut resolver, viewer) = world_with([A, B]);
        let reader = on_thread(&viewer, |viewer| {
            let held = viewer.view();
            // This is a step, at which any number of ticks can go by.
            drop(viewer.view());
            held.tick()
        });
        for (id, x, expected) in [(A, 1, (1, 0)), (B, 2, (1, 2)), (B, 3, (1, 3))] {
            manager.move_entity(id, at(x)).unwrap();
            resolver.tick();
            let view = viewer.view();
            assert_eq!((x_of(&view, A).unwrap(), x_of(&view, B).unwrap()), expected);
        }
        let held = reader.join().unwrap();

        // Holding the latest table makes a tick fall back on an older one.
        let _latest = viewer.view();
        for cap in [10, 11] {
            manager.set_cap(V, cap).unwrap();
            resolver.tick();
            assert_eq!((x_of(&viewer.view(), A), x_of(&viewer.view(), B)), (Some(1), Some(3)));
        }
        held
    });
}

#[test]
fn a_delta_that_is_in_the_channel_is_among_the_changes() {
    explore([(false, false), (false, true), (true, true)], || {
        let (manager, mut resolver, viewer) = world();
        manager.update_entity(A, Entity::at(at(0))).unwrap();
        let reader = on_thread(&viewer, |viewer| {
            (!viewer.deltas().is_empty(), viewer.visibility_changes().is_some())
        });
        resolver.tick();
        let (was_queued, was_taken) = reader.join().unwrap();
        assert_ne!(viewer.visibility_changes().is_some(), was_taken);
        (was_queued, was_taken)
    });
}

#[test]
fn a_replicator_sends_one_whole_tick_and_then_the_rest() {
    explore([(1, 2, 0), (2, 1, 1)], || {
        let (manager, mut resolver, viewer) = world_with([A, B]);
        let mut replicator = Replicator::new(Arc::into_inner(viewer).unwrap());
        manager.apply(Batch::new().remove_entity(A).move_entity(B, at(1))).unwrap();
        let sender = loom::thread::spawn(move || {
            let packet = replicator.next_packet(100, |_, _| 1);
            let x = packet.enters().find(|seen| seen.id() == B).unwrap().position().x();
            let first = (packet.tick(), packet.enters().len(), x as u8);
            drop(packet);
            (first, replicator)
        });
        resolver.tick();
        let (first, mut replicator) = sender.join().unwrap();
        let packet = replicator.next_packet(100, |_, _| 1);
        let owed = usize::from(first.0 == 1);
        assert_eq!((packet.exits().len(), packet.updates().len()), (owed, owed));
        first
    });
}

#[test]
fn a_clone_of_a_dropped_viewers_channel_gets_no_exit_without_its_enter() {
    explore([(vec![], true)], || {
        let (manager, mut resolver, viewer) = world();
        let clone = viewer.deltas().clone();
        manager.update_entity(A, Entity::at(at(0))).unwrap();
        resolver.tick();

        manager.remove_entity(A).unwrap();
        let dropper = loom::thread::spawn(move || drop(viewer));
        resolver.tick();
        dropper.join().unwrap();
        resolver.tick();
        let changes: Vec<Change> = clone.try_iter().map(change).collect();
        (changes, clone.try_recv().unwrap_err().is_disconnected())
    });
}

#[test]
fn a_receiver_that_is_dropped_during_a_send_keeps_no_payload_and_delays_no_tick() {
    explore([(0, 1)], || {
        let (manager, mut resolver) = InterestManager::builder().delta_capacity(1).build().unwrap();
        let viewer = manager.register_player(V, Player::at(at(0))).unwrap();
        let payload = Arc::new(());
        manager.update_entity(A, Entity::new(at(0), payload.clone())).unwrap();

        let dropper = loom::thread::spawn(move || drop(viewer));
        resolver.tick();
        dropper.join().unwrap();
        manager.remove_entity(A).unwrap();
        let held_back = resolver.tick().coalesced();
        resolver.tick();
        (held_back, Arc::strong_count(&payload))
    });
}
