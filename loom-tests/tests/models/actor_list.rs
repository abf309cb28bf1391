//! Editors and readers against the sweeper.

use std::time::Duration;

use loom::cell::Cell;
use purview::*;

use crate::support::{FOREVER, explore, on_thread};

const IDS: [EntityId; 3] = [EntityId(0), EntityId(1), EntityId(2)];

/// Loom reports any access to its count that is not ordered with a write.
#[derive(Default)]
pub struct Counter(Cell<u32>);

impl Counter {
    pub fn get(&self) -> u32 {
        self.0.get()
    }

    pub fn add(&mut self, amount: u32) {
        self.0.set(self.0.get() + amount);
    }
}

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(Cell::new(self.0.get()))
    }
}

impl Actor for Counter {
    type Kind = ();

    fn kind(&self) {}

    fn position(&self) -> Position {
        Position::default()
    }
}

fn rules() -> Interactions<Counter> {
    Interactions::new().on((), (), |rule| {
        rule.verb("steal").effect_in_list(|_, _, _, meeting| meeting.kill(meeting.ids().1))
    })
}

/// Three counters at 0, published.
fn list(capacity: usize) -> (ActorList<Counter>, Sweeper<Counter>) {
    let (list, mut sweeper) = ActorList::new(capacity).unwrap();
    for id in IDS {
        list.spawn(id, Counter::default()).unwrap();
        sweeper.step(&rules(), &mut ());
    }
    (list, sweeper)
}

fn counts(list: &ActorList<Counter>) -> Vec<u32> {
    list.snapshot().iter().map(|(_, counter)| counter.get()).collect()
}

/// Returns how much was accepted.
fn add(list: &ActorList<Counter>, amount: u32) -> u32 {
    list.update(IDS[0], move |counter| counter.add(amount)).map_or(0, |()| amount)
}

#[test]
fn each_accepted_edit_applies_once() {
    // The queue holds one, so the second edit is accepted only if the step has made room.
    explore([1, 11], || {
        let (list, mut sweeper) = list(1);
        let editor = on_thread(&list, |list| add(list, 1) + add(list, 10));
        sweeper.step(&rules(), &mut ());
        let accepted = editor.join().unwrap();
        sweeper.step(&rules(), &mut ());
        assert_eq!(counts(&list)[0], accepted);
        accepted
    });
}

#[test]
fn no_accepted_edit_is_lost_to_a_close() {
    explore([0, 1], || {
        let (list, sweeper) = list(1);
        let editor = on_thread(&list, |list| add(list, 1));
        drop(sweeper);
        let accepted = editor.join().unwrap();
        assert_eq!(counts(&list)[0], accepted);
        accepted
    });
}

#[test]
fn a_snapshot_has_all_of_a_step_or_none() {
    explore([vec![0, 0, 0], vec![11, 1, 1]], || {
        let (list, mut sweeper) = list(1);
        add(&list, 10);
        let reader = on_thread(&list, counts);
        sweeper.step_with(&rules(), &mut (), |draft, ()| {
            draft.update_all(|_, counter| counter.add(1))
        });
        reader.join().unwrap()
    });
}

#[test]
fn a_held_snapshot_is_never_written_to() {
    explore([0, 1, 2], || {
        let (list, mut sweeper) = list(1);
        let reader = on_thread(&list, |list| {
            let snapshot = list.snapshot();
            let count = snapshot.iter().map(|(_, counter)| counter.get()).max().unwrap();
            assert_eq!(u64::from(count) + 3, snapshot.step());
            count
        });
        for _ in 0..2 {
            sweeper.step_with(&rules(), &mut (), |draft, ()| draft.get_mut(IDS[0]).unwrap().add(1));
        }
        reader.join().unwrap()
    });
}

#[test]
fn one_of_two_racing_presses_wins_and_both_are_answered() {
    let (won, lost) = (PressOutcome::Performed(IDS[2]), PressOutcome::NoMatch);
    explore([[won, lost], [lost, won]], || {
        let (list, mut sweeper) = list(2);
        let rival = on_thread(&list, |list| list.press_on(IDS[1], "steal", IDS[2]).unwrap());
        let own = list.press_on(IDS[0], "steal", IDS[2]).unwrap();
        sweeper.step(&rules(), &mut ());
        let rival = rival.join().unwrap();
        sweeper.step(&rules(), &mut ());
        [own, rival].map(|press| press.outcome().unwrap())
    });
}

#[test]
fn a_press_is_answered_after_its_step_is_published() {
    for awaits in [false, true] {
        explore([(Some(PressOutcome::Performed(IDS[1])), 2)], move || {
            let (list, mut sweeper) = list(1);
            let press = list.press(IDS[0], "steal").unwrap();
            let presser = on_thread(&list, move |list| {
                let outcome =
                    if awaits { Some(loom::future::block_on(press)) } else { press.wait(FOREVER) };
                (outcome, list.snapshot().len())
            });
            sweeper.step(&rules(), &mut ());
            presser.join().unwrap()
        });
    }
}

#[test]
fn a_press_whose_wait_timed_out_is_still_answered() {
    let performed = Some(PressOutcome::Performed(IDS[1]));
    explore([None, performed], move || {
        let (list, mut sweeper) = list(1);
        let press = std::sync::Arc::new(list.press(IDS[0], "steal").unwrap());
        let presser = on_thread(&press, |press| press.wait(Duration::from_secs(1)));
        sweeper.step(&rules(), &mut ());
        assert_eq!(press.outcome(), performed);
        presser.join().unwrap()
    });
}
