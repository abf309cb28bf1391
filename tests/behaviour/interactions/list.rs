//! The shared list, on real threads.

use std::thread;

use purview::*;

use super::Kind::{Rock, Ship, Shot};
use super::{Hits, Thing, both_die, thing};
use crate::support::{PATIENCE, V, Watchdog, builder, with_v};

fn list_of(things: impl IntoIterator<Item = Thing>) -> (ActorList<Thing>, Sweeper<Thing>) {
    let (list, sweeper) = ActorList::new(1 << 14).unwrap();
    things.into_iter().for_each(|thing| list.spawn(EntityId(thing.name), thing).unwrap());
    (list, sweeper)
}

fn names(list: &ActorList<Thing>) -> Vec<u64> {
    list.snapshot().iter().map(|(_, thing)| thing.name).collect()
}

#[test]
fn no_snapshot_or_view_lacks_both_a_rock_and_its_pieces() {
    let _watchdog = Watchdog::start();
    let split = Interactions::<Thing>::new().on(Shot, Rock, |rule| {
        rule.effect_in_list(|_, rock, _, meeting| {
            let (shot, hit) = meeting.ids();
            meeting.kill(shot);
            meeting.kill(hit);
            [1, 2]
                .map(|n| 2 * rock.name + n)
                .into_iter()
                .for_each(|name| meeting.spawn(EntityId(name), Thing { name, ..rock.clone() }));
        })
    });
    let ((list, mut sweeper), (manager, resolver, v)) =
        (list_of([thing(0, Rock, 0.0)]), with_v(builder()));
    let mut step = || {
        manager
            .apply(sweeper.step(&split, &mut ()).to_batch(|_, thing| Entity::at(thing.at)))
            .unwrap()
    };
    step();
    let running = resolver.spawn(std::time::Duration::from_micros(50)).unwrap();
    // Each piece is half of its parent, so the whole must always add up to 1.
    let mass = |names: Vec<u64>| {
        names.iter().map(|name| 0.5_f64.powi((name + 1).ilog2() as i32)).sum::<f64>()
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            while v.viewer.wait(PATIENCE).is_ok() {
                assert!(
                    mass(names(&list)) == 1.0
                        && (mass(v.sees()) == 1.0 || manager.visible_entities(V).is_none())
                );
            }
        });
        for _ in 0..200 {
            list.spawn(EntityId(u64::MAX), thing(u64::MAX, Shot, 0.0)).unwrap();
            step();
            running.call(|_| ()).unwrap();
        }
        running.stop().unwrap();
    });
    assert_eq!((v.sees().len(), v.sees()), (201, names(&list)));
}

#[test]
fn exactly_one_of_two_threads_steals_the_canister() {
    let _watchdog = Watchdog::start();
    let rules = Interactions::<Thing>::new()
        .on(Ship, Rock, |rule| rule.verb("steal").effect(|_, canister, _| canister.alive = false));
    let (list, mut sweeper) = list_of([thing(1, Ship, 0.0), thing(2, Ship, 0.0)]);
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    for _ in 0..100 {
        list.spawn(EntityId(9), thing(9, Rock, 1.0)).unwrap();
        let mut outcomes = thread::scope(|scope| {
            let blocking =
                scope.spawn(|| list.press(EntityId(1), "steal").unwrap().wait(PATIENCE).unwrap());
            let awaiting = scope.spawn(|| {
                runtime.block_on(list.press_on(EntityId(2), "steal", EntityId(9)).unwrap())
            });
            while !(blocking.is_finished() && awaiting.is_finished()) {
                sweeper.step(&rules, &mut ());
                thread::yield_now();
            }
            [blocking, awaiting].map(|thief| thief.join().unwrap())
        });
        outcomes.sort();
        assert_eq!(outcomes, [PressOutcome::Performed(EntityId(9)), PressOutcome::NoMatch]);
    }
}

#[test]
fn a_full_or_closed_queue_hands_the_value_back_and_loses_nothing_accepted() {
    assert!(ActorList::<Thing>::new(0).unwrap_err().to_string().contains("capacity is 0"));
    let (list, sweeper) = ActorList::new(2).unwrap();
    list.spawn(EntityId(1), thing(1, Ship, 0.0)).unwrap();
    let press = list.press(EntityId(1), "steal").unwrap();
    let full = list.spawn(EntityId(2), thing(2, Ship, 0.0)).unwrap_err();
    assert_eq!((full.error().kind(), press.outcome()), (ErrorKind::LimitExceeded, None));
    let mut returned = full.into_inner();

    drop(sweeper);
    let closed = list.update(EntityId(1), |thing| thing.name += 5).unwrap_err();
    assert_eq!(closed.error().kind(), ErrorKind::Closed);
    closed.into_inner()(&mut returned);
    assert_eq!(
        (returned.name, names(&list), press.outcome()),
        (7, vec![1], Some(PressOutcome::Abandoned))
    );
}

#[test]
fn what_panics_is_undone_and_the_rest_of_the_step_stands() {
    let explode = |rule: Interaction<Thing, Hits>| {
        both_die(rule).effect_in_list(|_, _, _, meeting| {
            meeting.kill(EntityId(4));
            panic!("bang")
        })
    };
    let rules = Interactions::new()
        .on(Shot, Rock, explode)
        .on(Ship, Rock, |rule| explode(rule.verb("ram")));
    let (list, mut sweeper) = list_of([
        thing(1, Shot, 0.0),
        thing(2, Rock, 0.0),
        thing(3, Ship, 0.0),
        thing(4, Ship, 50.0),
    ]);
    list.update(EntityId(3), |ship| {
        ship.alive = false;
        panic!("bang")
    })
    .unwrap();
    let presses = [(3, "ram"), (8, "ram"), (3, "rma")]
        .map(|(actor, verb)| list.press(EntityId(actor), verb).unwrap());
    list.update(EntityId(4), |ship| ship.name = 44).unwrap();
    list.kill(EntityId(8)).unwrap();

    let mut hits = Hits::new();
    let report = sweeper.step_with(&rules, &mut hits, |draft, _| {
        draft.update_all(|id, thing| thing.alive = id.0 == 2 && panic!("bang"))
    });
    let origins: Vec<_> = report.panics().iter().map(Panic::origin).collect();
    assert_eq!(
        origins,
        [
            "an edit of entity 3",
            "a press of \"ram\" by entity 3",
            "the step's closure",
            "the sweep"
        ]
    );
    assert_eq!(
        presses.map(|press| press.outcome().unwrap()),
        [PressOutcome::Panicked, PressOutcome::NoActor, PressOutcome::UnknownVerb]
    );
    assert_eq!(
        (names(&list), report.missed(), hits),
        (vec![1, 2, 3, 44], &[EntityId(8)][..], vec![(3, 2), (1, 2)])
    );
}

#[test]
fn a_step_copies_only_what_it_changed() {
    let ((list, mut sweeper), rules) = (
        list_of((0..10_000).map(|n| thing(n, Rock, n as f32 * 5.0))),
        Interactions::new().on(Rock, Rock, |rule| rule),
    );
    sweeper.step(&rules, &mut ());
    assert_eq!(sweeper.step(&rules, &mut ()).bytes_copied(), 0);
    list.update(EntityId(77), |rock| rock.at[1] = 1.0).unwrap();
    let report = sweeper.step(&rules, &mut ());
    assert!(report.changed().map(|(id, _)| id).eq([EntityId(77)]));
    assert!((1..=64 * size_of::<Thing>()).contains(&report.bytes_copied()));
}

#[test]
fn a_respawn_reenters_views_and_a_bad_position_costs_no_other_write() {
    use crate::support::Change::{Enter, Exit};
    let ((list, mut sweeper), (manager, mut resolver, mut v)) =
        (list_of([thing(1, Rock, 0.0), thing(2, Rock, 5.0)]), with_v(builder()));
    let mut step = || {
        let report = sweeper.step(&Interactions::new(), &mut ());
        manager.apply(report.to_batch(|_, thing| Entity::at(thing.at))).unwrap();
        resolver.tick();
        (v.read(), report.faults().len())
    };
    assert_eq!(step(), (vec![Enter(1), Enter(2)], 0));
    list.kill(EntityId(1)).unwrap();
    list.spawn(EntityId(1), thing(1, Rock, 0.0)).unwrap();
    list.update(EntityId(2), |rock| rock.at[0] = f32::NAN).unwrap();
    assert_eq!(step(), (vec![Exit(1, ExitReason::Removed), Enter(1)], 1));
}

#[test]
fn accepted_edits_outlive_a_panic_on_the_sweepers_thread() {
    let _watchdog = Watchdog::start();
    let (list, sweeper) = list_of([thing(1, Rock, 0.0)]);
    let game = thread::spawn(move || {
        let _sweeper = sweeper;
        panic!("bang")
    });
    assert!(game.join().is_err());
    assert_eq!(names(&list), [1]);
}
