//! Writers against ticks.

use std::fmt::Debug;

use purview::*;

use crate::support::*;

/// A tick that races `write` must show each of `expected`, and the tick after it must show `last`.
/// That is tried with a drain that follows the log, and with one that scans.
///
/// `A` and `B` exist. An earlier write is waiting, so the racing tick always drains.
fn race_a_tick<O: Ord + Debug + Copy + Send + Sync + 'static, const N: usize>(
    expected: [O; N],
    write: fn(&InterestManager) -> Result<()>,
    look: fn(&View) -> O,
    last: O,
) {
    for is_log_full in [false, true] {
        explore(expected, move || {
            let (manager, mut resolver, viewer) = world_with([A, B]);
            manager.set_cap(V, 10).unwrap();
            if is_log_full {
                // These two share a part of the log, and leave no entries behind.
                for id in [9, 11].map(EntityId) {
                    manager.update_entity(id, Entity::at(at(0))).unwrap();
                    manager.remove_entity(id).unwrap();
                }
            }
            let writer = on_thread(&manager, write);
            resolver.tick();
            let shown = look(&viewer.view());
            writer.join().unwrap().unwrap();
            resolver.tick();
            assert_eq!(look(&viewer.view()), last, "a write that had returned was missed");
            shown
        });
    }
}

fn a_and_b(view: &View) -> (u8, u8) {
    (x_of(view, A).unwrap(), x_of(view, B).unwrap())
}

fn a_and_c(view: &View) -> (u8, Option<u8>) {
    (x_of(view, A).unwrap(), x_of(view, C))
}

#[test]
fn a_tick_that_sees_a_write_sees_the_one_before() {
    // The earlier write goes where the drain looks first, so a plain scan could miss only that one.
    let write = |manager: &InterestManager| {
        manager.move_entity(A, at(1))?;
        manager.move_entity(B, at(1))
    };
    race_a_tick([(0, 0), (1, 0), (1, 1)], write, a_and_b, (1, 1));
}

#[test]
fn a_value_that_is_overwritten_before_its_drain_is_still_seen() {
    let write = |manager: &InterestManager| {
        manager.move_entity(B, at(1))?;
        manager.move_entity(A, at(1))?;
        manager.move_entity(B, at(2))
    };
    race_a_tick([(0, 0), (0, 1), (1, 1), (1, 2)], write, a_and_b, (1, 2));
}

#[test]
fn a_tick_sees_all_of_a_batch_or_none() {
    let write = |manager: &InterestManager| {
        manager.apply(Batch::new().move_entity(A, at(1)).update_entity(C, Entity::at(at(1))))?;
        Ok(())
    };
    race_a_tick([(0, None), (1, Some(1))], write, a_and_c, (1, Some(1)));
}

#[test]
fn a_new_entity_is_seen_though_it_is_removed_before_its_drain() {
    let write = |manager: &InterestManager| {
        manager.apply(Batch::new().update_entity(C, Entity::at(at(1))).move_entity(A, at(1)))?;
        manager.apply(Batch::new().remove_entity(C).move_entity(B, at(2)))?;
        Ok(())
    };
    let look = |view: &View| (a_and_b(view), x_of(view, C));
    race_a_tick([((0, 0), None), ((1, 0), Some(1)), ((1, 2), None)], write, look, ((1, 2), None));
}

#[test]
fn an_entity_that_is_hidden_and_then_spawned_is_never_shown() {
    // The move tells whether the tick came after the spawn.
    let write = |manager: &InterestManager| {
        manager.hide(V, C)?;
        manager.update_entity(C, Entity::at(at(1)))?;
        manager.move_entity(A, at(1))
    };
    race_a_tick([(0, None), (1, None)], write, a_and_c, (1, None));
}

#[test]
fn an_entity_that_is_removed_and_added_again_exits_and_enters() {
    let (exit, enter) = ((2, vec![1], vec![]), (3, vec![], vec![1]));
    let both_in = |tick| vec![(tick, vec![1], vec![1])];
    explore([both_in(2), vec![exit, enter], both_in(3)], || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let writer = on_thread(&manager, |manager| {
            manager.remove_entity(A).unwrap();
            manager.update_entity(A, Entity::at(at(1))).unwrap();
        });
        resolver.tick();
        let first = viewer.deltas().try_recv();
        writer.join().unwrap();
        resolver.tick();
        first.into_iter().chain(viewer.deltas().try_recv()).map(change).collect()
    });
}

#[test]
fn a_move_never_revives() {
    explore([false, true], || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let mover = on_thread(&manager, |manager| manager.move_entity(A, at(1)).is_ok());
        manager.remove_entity(A).unwrap();
        resolver.tick();
        let has_moved = mover.join().unwrap();
        resolver.tick();
        assert!(viewer.view().is_empty() && manager.entity(A).is_none());
        has_moved
    });
}

#[test]
fn an_entity_that_one_batch_replaces_is_never_found_missing() {
    explore([0, 1], || {
        let (manager, _resolver, _viewer) = world_with([A]);
        let reader = on_thread(&manager, |manager| manager.entity(A).unwrap().position().x() as u8);
        manager.apply(Batch::new().remove_entity(A).update_entity(A, Entity::at(at(1)))).unwrap();
        reader.join().unwrap()
    });
}

#[test]
fn a_write_that_races_an_idle_tick_is_in_the_next() {
    explore([0, 1], || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let writer = on_thread(&manager, |manager| manager.move_entity(A, at(1)).unwrap());
        resolver.tick();
        let shown = x_of(&viewer.view(), A).unwrap();
        writer.join().unwrap();
        resolver.tick();
        assert_eq!(x_of(&viewer.view(), A), Some(1));
        shown
    });
}

#[test]
fn two_writers_and_a_tick_lose_nothing() {
    explore([(0, None), (0, Some(1)), (1, None), (1, Some(1))], || {
        let (manager, mut resolver, viewer) = world_with([A]);
        let mover = on_thread(&manager, |manager| manager.move_entity(A, at(1)));
        let adder = on_thread(&manager, |manager| manager.update_entity(C, Entity::at(at(1))));
        resolver.tick();
        let shown = a_and_c(&viewer.view());
        mover.join().unwrap().unwrap();
        adder.join().unwrap().unwrap();
        resolver.tick();
        assert_eq!(a_and_c(&viewer.view()), (1, Some(1)));

        // The race must leave the epochs fit for the next write.
        manager.move_entity(A, at(2)).unwrap();
        resolver.tick();
        assert_eq!(x_of(&viewer.view(), A), Some(2));
        shown
    });
}

#[test]
fn a_write_that_finds_the_log_full_is_found_by_a_scan() {
    // `A` and `C` share a part of the log, which takes only one of them.
    explore([(0, Some(0)), (1, Some(0)), (1, Some(1))], || {
        let (manager, mut resolver, viewer) = world_with([A, C]);
        let writer = on_thread(&manager, |manager| {
            manager.move_entity(A, at(1)).unwrap();
            manager.move_entity(C, at(1)).unwrap();
        });
        resolver.tick();
        let shown = a_and_c(&viewer.view());
        writer.join().unwrap();
        resolver.tick();
        assert_eq!(a_and_c(&viewer.view()), (1, Some(1)));
        shown
    });
}

#[test]
fn a_log_that_was_full_two_epochs_ago_loses_no_write() {
    explore_bounded(2, [[0, 0], [0, 2], [2, 2]], || {
        let (manager, mut resolver, viewer) = world_with([A, B, C]);
        // Of the two racing ticks, the first drains a full log, and the second opens its epoch again.
        manager.move_entity(A, at(1)).unwrap();
        manager.move_entity(C, at(1)).unwrap();
        let writer = on_thread(&manager, |manager| manager.move_entity(B, at(2)).unwrap());
        let shown = [(); 2].map(|()| {
            resolver.tick();
            manager.set_cap(V, 10).unwrap();
            x_of(&viewer.view(), B).unwrap()
        });
        writer.join().unwrap();
        resolver.tick();
        assert_eq!(x_of(&viewer.view(), B), Some(2));
        shown
    });
}

#[test]
fn renumbering_keeps_a_write_that_is_waiting() {
    explore([(0, 0), (1, 0), (1, 1)], || {
        // After more than 16 adds, the next tick renumbers. The child is added before its root, and is
        // placed after it, so that the two moved entities change their slots.
        let (manager, mut resolver, viewer) = world();
        let mut batch = Batch::new();
        batch.update_entity(EntityId(0), Entity::at(at(0)).child_of(C));
        for id in 1..=17 {
            batch.update_entity(EntityId(id), Entity::at(at(0)));
        }
        manager.apply(batch).unwrap();
        resolver.tick();

        let writer = on_thread(&manager, |manager| {
            manager.move_entity(A, at(1)).unwrap();
            manager.move_entity(B, at(1)).unwrap();
        });
        resolver.tick();
        let shown = a_and_b(&viewer.view());
        writer.join().unwrap();
        resolver.tick();

        let view = viewer.view();
        let moved = view.iter().filter(|seen| seen.position().x() != 0.0).map(|seen| seen.id());
        assert_eq!(moved.collect::<Vec<_>>(), [A, B]);
        shown
    });
}

#[test]
fn a_late_write_never_reaches_the_next_connection() {
    explore([false, true], || {
        let (manager, mut resolver, old) = world_with([A]);
        let registration = old.registration();
        let late = on_thread(&manager, move |manager| {
            manager.apply(Batch::new().only_if(&registration).hide(V, A)).is_ok()
        });
        let new = manager.replace_player(V, Player::at(at(0))).unwrap();
        resolver.tick();
        let was_accepted = late.join().unwrap();
        resolver.tick();
        assert!(new.view().contains(A) && old.view().is_empty());
        was_accepted
    });
}
