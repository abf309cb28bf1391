//! Writers against ticks.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{explore, race};
use crate::handover::Handover;
use crate::ledger::Ledger;
use crate::status::{REMOVED, UNTAGGED};

struct Store {
    handover: Handover<()>,
    /// Drained in this order.
    ledgers: [Ledger<u8, (), u8>; 2],
}

/// What the resolver holds: each (ledger, key)'s value, and how many lives it has seen begin.
#[derive(Default)]
struct World {
    values: BTreeMap<(usize, u8), u8>,
    lives: u8,
}

impl Store {
    /// Both ledgers have the keys 0 and 1, at 0, and the world has seen them.
    fn new() -> (Arc<Self>, World) {
        let store = Self { handover: Handover::new(()), ledgers: [Ledger::new(), Ledger::new()] };
        for (ledger, key) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            store.ledgers[ledger].insert(&store.handover.enter(), key, (), 0);
        }
        let mut world = World::default();
        store.tick(&mut world);
        (Arc::new(store), World { lives: 0, ..world })
    }

    fn set(&self, ledger: usize, key: u8, value: u8) -> bool {
        self.ledgers[ledger]
            .edit(&self.handover.epochs, &key, |mut entry| entry.move_to(value))
            .is_some()
    }

    fn tick(&self, world: &mut World) {
        let Some((closed, ())) = self.handover.close(|()| ()) else { return };
        for (number, ledger) in self.ledgers.iter().enumerate() {
            ledger.drain(&closed, |&key, live, value, changes, tag| match live {
                Some(()) => {
                    world.lives += u8::from(*tag == UNTAGGED || changes & REMOVED != 0);
                    world.values.insert((number, key), value);
                    *tag = 0;
                }
                None => _ = world.values.remove(&(number, key)),
            });
        }
    }
}

/// What a tick that races `write` sees. A second tick must then see `last`. An earlier write is
/// pending, so the first tick always drains.
fn seen_by_racing_tick<O: PartialEq + std::fmt::Debug>(
    write: fn(&Store),
    see: fn(&World) -> O,
    last: O,
) -> O {
    let (store, mut world) = Store::new();
    store.set(1, 0, 9);
    race(&store, write, |store| store.tick(&mut world));
    let seen = see(&world);
    store.tick(&mut world);
    assert_eq!(see(&world), last, "a write that had returned was missed");
    seen
}

#[test]
fn a_tick_that_sees_a_write_sees_the_one_before() {
    // The earlier write goes where the scan looks first, so a plain scan could miss only that one.
    explore([(0, 0), (1, 0), (1, 1)], || {
        let write = |store: &Store| _ = store.set(0, 0, 1) && store.set(1, 1, 1);
        seen_by_racing_tick(write, |world| (world.values[&(0, 0)], world.values[&(1, 1)]), (1, 1))
    });
}

#[test]
fn a_value_that_is_overwritten_before_its_drain_is_still_seen() {
    explore([(0, 0), (1, 0), (1, 1), (2, 1)], || {
        let write =
            |store: &Store| _ = store.set(1, 1, 1) && store.set(0, 0, 1) && store.set(1, 1, 2);
        seen_by_racing_tick(write, |world| (world.values[&(1, 1)], world.values[&(0, 0)]), (2, 1))
    });
}

#[test]
fn a_tick_sees_all_of_a_batch_or_none() {
    explore([(0, false), (1, true)], || {
        let write = |store: &Store| {
            let gate = store.handover.enter();
            store.set(0, 0, 1);
            store.ledgers[1].insert(&gate, 3, (), 1);
        };
        seen_by_racing_tick(
            write,
            |world| (world.values[&(0, 0)], world.values.contains_key(&(1, 3))),
            (1, true),
        )
    });
}

#[test]
fn remove_and_add_again_is_a_new_life() {
    explore([(Some(0), 0), (None, 0), (Some(1), 1)], || {
        let write = |store: &Store| {
            store.ledgers[0].remove(&store.handover.enter(), &1);
            store.ledgers[0].insert(&store.handover.enter(), 1, (), 1);
        };
        seen_by_racing_tick(
            write,
            |world| (world.values.get(&(0, 1)).copied(), world.lives),
            (Some(1), 1),
        )
    });
}

#[test]
fn a_new_entry_is_seen_though_it_is_removed_before_its_drain() {
    explore([(false, 0), (true, 1), (false, 2)], || {
        let write = |store: &Store| {
            let gate = store.handover.enter();
            store.ledgers[1].insert(&gate, 3, (), 1);
            store.set(0, 0, 1);
            drop(gate);
            let gate = store.handover.enter();
            store.ledgers[1].remove(&gate, &3);
            store.set(0, 0, 2);
        };
        seen_by_racing_tick(
            write,
            |world| (world.values.contains_key(&(1, 3)), world.values[&(0, 0)]),
            (false, 2),
        )
    });
}

#[test]
fn a_move_never_revives() {
    explore([false, true], || {
        let (store, mut world) = Store::new();
        let (moved, _) = race(
            &store,
            |store| store.set(0, 0, 1),
            |store| {
                store.ledgers[0].remove(&store.handover.enter(), &0);
                store.tick(&mut world);
            },
        );
        store.tick(&mut world);
        assert!(!world.values.contains_key(&(0, 0)) && !store.ledgers[0].has(&0));
        moved
    });
}

#[test]
fn a_write_that_races_an_idle_tick_is_in_the_next() {
    explore([0, 1], || {
        let (store, mut world) = Store::new();
        race(&store, |store| store.set(0, 0, 1), |store| store.tick(&mut world));
        let seen = world.values[&(0, 0)];
        store.tick(&mut world);
        assert_eq!(world.values[&(0, 0)], 1);
        seen
    });
}
