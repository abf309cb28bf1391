//! A connection's writer against the batch that ends its registration.

use purview::*;

use crate::support::*;

/// Each call of a writer, with a way to read back whether it has landed.
type Call = (fn(&Writer<u8>) -> Result<()>, fn(&InterestManager<u8>) -> bool);

const MOVE: Call = (
    |writer| writer.move_entity(A, at(1)),
    |manager| manager.entity(A).unwrap().position().x() == 1.0,
);
const SET_DATA: Call =
    (|writer| writer.set_entity_data(A, 1), |manager| *manager.entity(A).unwrap().data() == 1);
const LOOK: Call = (
    |writer| writer.update_player_position(at(1)),
    |manager| manager.player(V) == Some(Player::at(at(1))),
);

/// V has a writer, W watches, and `A` and `B` are at the origin. No tick has run.
fn world() -> (InterestManager<u8>, Resolver<u8>, Writer<u8>, Viewer<u8>) {
    let (manager, resolver) = InterestManager::builder().build().unwrap();
    let mut batch = Batch::new();
    batch.update_entity(A, Entity::at(at(0))).update_entity(B, Entity::at(at(0)));
    batch.register_player(V, Player::at(at(0))).register_player(W, Player::at(at(0)));
    let mut viewers = manager.apply(batch).unwrap();
    let writer = manager.writer(&viewers[0].registration());
    (manager, resolver, writer, viewers.remove(1))
}

/// Returns whether the call was accepted, and checks the error if it was not.
fn is_accepted(result: Result<()>) -> bool {
    result.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::StaleRegistration)).is_ok()
}

/// The batch's first write is not the one that ends the registration.
#[test]
fn a_writer_never_overwrites_the_batch_that_ended_it() {
    for (write, has_landed) in [MOVE, SET_DATA, LOOK] {
        explore([false, true], move || {
            let (manager, _resolver, writer, _) = world();
            let late = on_thread(&writer, write);
            let mut batch = Batch::new();
            batch.update_entity(A, Entity::new(at(2), 2)).replace_player(V, Player::at(at(2)));
            manager.apply(batch).unwrap();

            let was_accepted = is_accepted(late.join().unwrap());
            assert!(!has_landed(&manager));
            was_accepted
        });
    }
}

#[test]
fn whoever_reads_a_write_of_the_ending_batch_sees_no_writer_land_after_it() {
    for (write, has_landed) in [MOVE, SET_DATA] {
        explore_bounded(
            3,
            [(false, false), (false, true), (true, false), (true, true)],
            move || {
                let (manager, _resolver, writer, _) = world();
                let late = on_thread(&writer, write);
                let ending = on_thread(&manager, |manager| {
                    manager.apply(Batch::new().move_entity(B, at(2)).unregister_player(V)).unwrap();
                });
                let has_seen_batch = manager.entity(B).unwrap().position().x() == 2.0;
                let had_landed = has_landed(&manager);

                ending.join().unwrap();
                let was_accepted = is_accepted(late.join().unwrap());
                assert_eq!(has_landed(&manager), was_accepted);
                assert!(!has_seen_batch || had_landed == was_accepted);
                (has_seen_batch, was_accepted)
            },
        );
    }
}

/// The batch touches no shard of the writer's, so only the epoch can order the two.
#[test]
fn no_write_of_a_writer_is_in_a_later_tick_than_its_end() {
    explore([false, true], || {
        let (manager, mut resolver, writer, watcher) = world();
        let late = on_thread(&writer, MOVE.0);
        manager.unregister_player(V).unwrap();
        resolver.tick();
        let in_that_tick = x_of(&watcher.view(), A);

        let was_accepted = is_accepted(late.join().unwrap());
        assert_eq!(in_that_tick, Some(u8::from(was_accepted)));
        was_accepted
    });
}
