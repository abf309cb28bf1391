//! Waiters against ticks and against each other. Loom reports a missed wake as a deadlock.

use std::sync::Arc;
use std::time::Duration;

use loom::cell::Cell;
use loom::future::block_on;
use purview::*;

use crate::support::*;

type Wait = fn(&Viewer) -> Result<u64, WaitError>;

const BLOCKING: Wait = |viewer| viewer.wait(FOREVER);
const AWAITING: Wait = |viewer| block_on(viewer.changed());

#[test]
fn a_waiter_is_woken_and_finds_the_delta() {
    for wait in [BLOCKING, AWAITING] {
        explore([(1, 1)], move || {
            let (manager, mut resolver, viewer) = world();
            manager.update_entity(A, Entity::at(at(0))).unwrap();
            let waiter =
                on_thread(&viewer, move |viewer| (wait(viewer).unwrap(), viewer.deltas().len()));
            resolver.tick();
            waiter.join().unwrap()
        });
    }
}

#[test]
fn a_blocked_receiver_gets_every_delta_and_then_the_end() {
    explore([vec![1]], || {
        let (manager, mut resolver, viewer) = world();
        manager.update_entity(A, Entity::at(at(0))).unwrap();
        let reader =
            on_thread(&viewer, |viewer| viewer.deltas().iter().map(|delta| delta.tick()).collect());
        resolver.tick();
        manager.unregister_player(V).unwrap();
        reader.join().unwrap()
    });
}

#[test]
fn a_waiter_that_waits_again_misses_no_tick() {
    explore_bounded(4, [vec![1, 2], vec![2]], || {
        let (_manager, mut resolver, viewer) = world();
        let waiter = on_thread(&viewer, |viewer| {
            let mut ticks = Vec::new();
            while ticks.last() != Some(&2) {
                ticks.push(viewer.wait(FOREVER).unwrap());
            }
            ticks
        });
        resolver.tick();
        resolver.tick();
        waiter.join().unwrap()
    });
}

#[test]
fn one_tick_wakes_two_waiters() {
    explore_bounded(3, [[1, 1]], || {
        let (manager, mut resolver, v) = world();
        let w = Arc::new(manager.register_player(W, Player::default()).unwrap());
        let waiters = [&v, &w].map(|viewer| on_thread(viewer, |viewer| viewer.wait(FOREVER)));
        resolver.tick();
        waiters.map(|waiter| waiter.join().unwrap().unwrap())
    });
}

#[test]
fn of_two_waiters_on_one_viewer_one_gets_the_tick_and_the_other_the_end() {
    explore_bounded(2, [[true, false], [false, true]], || {
        let (manager, mut resolver, viewer) = world();
        let waiters = [(); 2].map(|()| {
            on_thread(&(manager.clone(), viewer.clone()), |(manager, viewer)| {
                let got_the_tick = viewer.wait(FOREVER).is_ok();
                if got_the_tick {
                    manager.unregister_player(V).unwrap();
                }
                got_the_tick
            })
        });
        resolver.tick();
        waiters.map(|waiter| waiter.join().unwrap())
    });
}

#[test]
fn the_end_wakes_both_waiters_on_one_viewer() {
    explore_bounded(3, [[true, true]], || {
        let (manager, _resolver, viewer) = world();
        let waiters = [(); 2].map(|()| on_thread(&viewer, |viewer| viewer.wait(FOREVER)));
        manager.unregister_player(V).unwrap();
        waiters.map(|waiter| waiter.join().unwrap() == Err(WaitError::Ended))
    });
}

/// Each player that goes takes two entries off the queue of waiters, whoever's they are.
#[test]
fn a_waiter_that_is_pruned_still_gets_the_tick() {
    explore_bounded(4, [1], || {
        let (manager, mut resolver, viewer) = world();
        manager.register_player(W, Player::default()).unwrap();
        let waiter = on_thread(&viewer, |viewer| viewer.wait(FOREVER));
        manager.unregister_player(W).unwrap();
        resolver.tick();
        waiter.join().unwrap().unwrap()
    });
}

#[test]
fn pruning_during_a_tick_takes_no_wake_away() {
    explore_bounded(3, [1], || {
        let (manager, mut resolver, viewer) = world_with([]);
        assert_eq!(viewer.wait(FOREVER), Ok(1));
        manager.register_player(W, Player::default()).unwrap();
        let waiter = on_thread(&viewer, |viewer| viewer.wait(FOREVER));
        let pruner = on_thread(&manager, |manager| manager.unregister_player(W));
        resolver.tick();
        pruner.join().unwrap().unwrap();
        waiter.join().unwrap().unwrap() - 1
    });
}

#[test]
fn a_timeout_that_races_a_wake_loses_no_tick_and_repeats_none() {
    explore([(Some(1), None), (None, Some(1))], || {
        let (_manager, mut resolver, viewer) = world();
        let waiter = on_thread(&viewer, |viewer| viewer.wait(Duration::from_secs(1)).ok());
        resolver.tick();
        (waiter.join().unwrap(), viewer.wait(Duration::ZERO).ok())
    });
}

#[test]
fn a_waiter_that_timed_out_is_woken_when_it_waits_again() {
    explore([false, true], || {
        let (_manager, mut resolver, viewer) = world();
        let waiter = on_thread(&viewer, |viewer| {
            let has_timed_out = viewer.wait(Duration::from_secs(1)) == Err(WaitError::TimedOut);
            if has_timed_out {
                assert_eq!(viewer.wait(FOREVER), Ok(1));
            }
            has_timed_out
        });
        resolver.tick();
        waiter.join().unwrap()
    });
}

/// Loom fails the model if the waiter's read of the cell is not ordered after the write to it.
#[test]
fn a_waiter_sees_what_came_before_whatever_woke_it() {
    let wakes: [fn(&InterestManager, &mut Option<Resolver>); 4] = [
        |_, resolver| _ = resolver.as_mut().unwrap().tick(),
        |manager, _| _ = manager.unregister_player(V),
        |manager, _| manager.dispose(),
        |_, resolver| *resolver = None,
    ];
    for (number, wake) in wakes.into_iter().enumerate() {
        let is_a_tick = number == 0;
        explore([(is_a_tick, 1)], move || {
            let (manager, resolver, viewer) = world();
            let cell = std::rc::Rc::new(Cell::new(0));
            let waiter = on_thread(&(viewer, cell.clone()), |(viewer, cell)| {
                (viewer.wait(FOREVER).is_ok(), cell.get())
            });
            cell.set(1);
            let mut resolver = Some(resolver);
            wake(&manager, &mut resolver);
            waiter.join().unwrap()
        });
    }
}
