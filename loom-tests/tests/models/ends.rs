//! A dispose and a dropped resolver, against whatever else is going on.

use std::sync::{Arc, Mutex};

use purview::*;

use crate::support::*;

#[test]
fn a_dispose_against_a_tick_leaves_one_view_for_each_number() {
    // The dispose takes number 2 if it comes before the tick is published, and else number 3.
    explore_bounded(4, [(2, 0), (3, 0), (3, 1)], || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let heard = Arc::new(Mutex::new(0));
        let counter = heard.clone();
        manager.on(EventKind::VisibilityChanged, move |_| *counter.lock().unwrap() += 1).detach();
        manager.update_entity(B, Entity::at(at(0))).unwrap();

        let disposer = on_thread(&(manager, viewer.clone()), |(manager, viewer)| {
            manager.dispose();
            viewer.view()
        });
        resolver.tick();
        let after_the_tick = viewer.view();
        let after_the_dispose = disposer.join().unwrap();

        assert!(after_the_dispose.is_empty() && viewer.view().is_empty());
        let is_same_tick = after_the_tick.tick() == after_the_dispose.tick();
        assert_eq!(after_the_tick.len(), if is_same_tick { 0 } else { 2 });
        let has_delta = viewer.deltas().try_recv().is_ok();
        assert!(!has_delta || after_the_dispose.tick() == 3, "a delta has no view");
        (after_the_dispose.tick(), *heard.lock().unwrap())
    });
}

#[test]
fn a_dispose_against_a_tick_and_a_write_shows_no_part_and_leaves_nothing() {
    let orders = [(false, 0), (false, 2), (true, 0), (true, 2), (true, 3)];
    explore_bounded(2, orders, || {
        let (manager, mut resolver, viewer) = world_with([A, B]);
        let writer = on_thread(&manager, |manager| manager.update_entity(C, Entity::at(at(0))));
        let disposer = on_thread(&manager, InterestManager::dispose);
        resolver.tick();
        let shown = viewer.view().len();
        let written = writer.join().unwrap();
        disposer.join().unwrap();

        assert!(viewer.view().is_empty() && manager.entity(C).is_none());
        assert_eq!(manager.stats().entities(), 0);
        resolver.tick();
        assert!(viewer.view().is_empty() && resolver.world().entities().count() == 0);
        (written.map_err(|error| assert_eq!(error.kind(), ErrorKind::Closed)).is_ok(), shown)
    });
}

#[test]
fn a_reader_that_is_told_of_a_dispose_finds_its_view_empty() {
    explore([0], || {
        let (manager, _resolver, viewer) = world_with([A]);
        assert_eq!(viewer.wait(FOREVER), Ok(1));
        let reader = on_thread(&viewer, |viewer| {
            assert_eq!(viewer.wait(FOREVER), Err(WaitError::Ended));
            viewer.view().len()
        });
        manager.dispose();
        reader.join().unwrap()
    });
}

#[test]
fn a_player_who_joins_as_the_resolver_is_dropped_is_disconnected() {
    explore([true], || {
        let (manager, resolver, _viewer) = world();
        let joiner = on_thread(&manager, |manager| manager.register_player(W, Player::default()));
        drop(resolver);
        let viewer = joiner.join().unwrap().unwrap();
        assert_eq!(viewer.wait(FOREVER), Err(WaitError::Ended));
        viewer.deltas().try_recv().unwrap_err().is_disconnected()
    });
}
