//! An actor's own code may panic wherever a list calls it.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::task::Context;

use purview::*;

use crate::oracle::seeds;
use crate::wakers::waker;

/// The calls that can be made to panic, as bits.
const CLONE: u32 = 1;
const DROP: u32 = 1 << 1;
const ALIVE: u32 = 1 << 2;
const POSITION: u32 = 1 << 3;
const KIND: u32 = 1 << 4;

/// Says which calls panic, and counts those that did.
#[derive(Default)]
struct Trap {
    armed: AtomicU32,
    /// This many armed calls still succeed, before all the rest panic.
    grace: AtomicU64,
    sprung: AtomicU64,
}

impl Trap {
    fn arm(&self, calls: u32, grace: u64) {
        self.armed.store(calls, Ordering::Relaxed);
        self.grace.store(grace, Ordering::Relaxed);
    }

    fn check(&self, call: u32) {
        let spend = |grace: u64| grace.checked_sub(1);
        if self.armed.load(Ordering::Relaxed) & call != 0
            && self.grace.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err()
        {
            self.sprung.fetch_add(1, Ordering::Relaxed);
            // This skips the panic hook, which would print each one.
            std::panic::resume_unwind(Box::new("trap"));
        }
    }
}

struct Mine {
    coins: u32,
    trap: Arc<Trap>,
}

impl Clone for Mine {
    fn clone(&self) -> Self {
        self.trap.check(CLONE);
        Self { coins: self.coins, trap: self.trap.clone() }
    }
}

impl Drop for Mine {
    fn drop(&mut self) {
        self.trap.check(DROP);
    }
}

impl Actor for Mine {
    type Kind = ();

    fn kind(&self) {
        self.trap.check(KIND);
    }

    fn position(&self) -> Position {
        self.trap.check(POSITION);
        Position::default()
    }

    fn alive(&self) -> bool {
        self.trap.check(ALIVE);
        self.coins > 0
    }
}

struct Game {
    list: ActorList<Mine>,
    sweeper: Sweeper<Mine>,
    trap: Arc<Trap>,
}

impl Game {
    /// Actors `0..count`, published, with 10 coins each.
    fn new(count: u64) -> Self {
        let (list, sweeper) = ActorList::new(1024).unwrap();
        let mut game = Self { list, sweeper, trap: Arc::default() };
        for id in 0..count {
            game.spawn(id, 10);
        }
        game.step();
        game
    }

    fn spawn(&self, id: u64, coins: u32) {
        self.list.spawn(EntityId(id), Mine { coins, trap: self.trap.clone() }).unwrap();
    }

    fn step(&mut self) -> StepReport<Mine> {
        let rules = Interactions::<Mine>::new().on((), (), |rule| {
            rule.verb("pay").effect(|from, to, ()| {
                from.coins -= 1;
                to.coins += 1;
            })
        });
        self.sweeper.step(&rules, &mut ())
    }

    fn coins(&self) -> BTreeMap<u64, u32> {
        self.list.snapshot().iter().map(|(id, mine)| (id.0, mine.coins)).collect()
    }
}

fn origins(report: &StepReport<Mine>) -> Vec<&str> {
    report.panics().iter().map(Panic::origin).collect()
}

#[test]
fn a_clone_that_panics_puts_packing_off_and_the_steps_go_on() {
    let mut game = Game::new(200);
    for id in 1..200 {
        game.list.kill(EntityId(id)).unwrap();
    }
    game.step();

    game.trap.arm(CLONE, 0);
    for step in 3..=4 {
        let report = game.step();
        assert_eq!((origins(&report), report.snapshot().step()), (vec!["packing the list"], step));
    }
    game.trap.arm(0, 0);
    assert!(game.step().panics().is_empty());
    assert_eq!(game.coins(), [(0, 10)].into());
}

#[test]
fn a_press_changes_both_actors_or_neither() {
    let mut outcomes = Vec::new();
    // The two are in different chunks, so a press clones each actor and then each chunk.
    for grace in 0..70 {
        let mut game = Game::new(64);
        let press = game.list.press_on(EntityId(0), "pay", EntityId(63)).unwrap();
        game.trap.arm(CLONE, grace);
        let changed = game.step().changed().len();

        let (outcome, coins) = (press.outcome().unwrap(), game.coins());
        let expected = if outcome == PressOutcome::Panicked { (10, 10, 0) } else { (9, 11, 2) };
        assert_eq!((coins[&0], coins[&63], changed), expected, "after {grace} clones");
        outcomes.push(outcome);
    }
    outcomes.dedup();
    assert_eq!(outcomes, [PressOutcome::Panicked, PressOutcome::Performed(EntityId(63))]);
}

#[test]
fn an_actor_whose_methods_panic_is_kept_and_can_be_killed() {
    let mut game = Game::new(0);
    game.spawn(1, 10);
    game.trap.arm(ALIVE, 0);
    assert_eq!(origins(&game.step()), ["the sweep", "`alive` of entity 1"]);

    let press = game.list.press(EntityId(1), "pay").unwrap();
    game.list.kill(EntityId(1)).unwrap();
    let report = game.step();
    assert_eq!(origins(&report), ["a press of \"pay\" by entity 1"]);
    assert_eq!((press.outcome(), report.died().len()), (Some(PressOutcome::Panicked), 1));
}

#[test]
fn an_actor_that_died_while_its_alive_panicked_is_dropped_in_the_next_step() {
    for respawns in [false, true] {
        let mut game = Game::new(1);
        game.list.update(EntityId(0), |mine| mine.coins = 0).unwrap();
        // The edit itself asks once.
        game.trap.arm(ALIVE, 1);
        assert_eq!(game.step().died().len(), 0);

        game.trap.arm(0, 0);
        if respawns {
            game.spawn(0, 7);
        }
        let report = game.step();
        let coins: Vec<_> = report.snapshot().iter().map(|(_, mine)| mine.coins).collect();
        assert_eq!((report.died().len(), coins), (1, if respawns { vec![7] } else { vec![] }));
    }
}

#[test]
fn a_drop_that_panics_outside_a_step_is_in_the_next_report() {
    let mut game = Game::new(3);
    let snapshot = game.list.snapshot();
    game.list.kill(EntityId(0)).unwrap();
    game.list.kill(EntityId(1)).unwrap();
    let report = game.step();

    game.trap.arm(DROP, 0);
    drop((snapshot, report));
    assert_eq!(game.trap.sprung.load(Ordering::Relaxed), 3 + 2);
    assert_eq!(origins(&game.step()), ["an actor's Drop"]);
    assert!(game.step().panics().is_empty());
}

#[test]
fn a_waker_that_panics_is_reported_and_later_presses_are_answered() {
    let mut game = Game::new(2);
    let [first, second] = [0, 1].map(|id| game.list.press(EntityId(id), "pay").unwrap());
    let bad = waker(|| panic!("no wake"));
    let mut first = pin!(first);
    assert!(first.as_mut().poll(&mut Context::from_waker(&bad)).is_pending());

    assert_eq!(origins(&game.step()), ["a waker"]);
    let performed = |id| Some(PressOutcome::Performed(EntityId(id)));
    assert_eq!((first.outcome(), second.outcome()), (performed(1), performed(0)));
}

/// Random calls start to panic at a random point of each step, several kinds at once.
#[test]
fn no_panic_escapes_a_step_or_goes_unreported_and_reports_stay_true() {
    for seed in seeds(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut game = Game::new(200);
        let mut mirror = game.coins();
        let rules = Interactions::<Mine>::new()
            .on((), (), |rule| rule.verb("pay").effect(|_, to, ()| to.coins += 1))
            .on((), (), |rule| {
                rule.when(|a, b, ()| a.coins == 1 && b.coins == 2).effect_in_list(
                    |a, _, (), meeting| {
                        a.coins = 3;
                        meeting.spawn(EntityId(500), a.clone());
                        meeting.spawn(EntityId(501), a.clone());
                        meeting.kill(meeting.ids().1);
                    },
                )
            });
        for step in 0..10 {
            for _ in 0..rng.usize(..12) {
                let id = EntityId(rng.u64(..220));
                match rng.u8(..5) {
                    0 => game.spawn(id.0, rng.u32(1..3)),
                    1 => game.list.update(id, |mine| mine.coins += 1).unwrap(),
                    2 => game.list.kill(id).unwrap(),
                    3 => game.list.update(id, |mine| mine.coins = 0).unwrap(),
                    _ => drop(game.list.press(id, "pay").unwrap()),
                }
            }
            // The cull leaves enough holes for the list to be packed.
            for id in (0..200).filter(|id| step == 4 && id % 8 != 0) {
                game.list.kill(EntityId(id)).unwrap();
            }

            let most_grace = 1 << rng.u32(..12);
            game.trap.arm(rng.u32(..32), rng.u64(..most_grace));
            let report = game.sweeper.step_with(&rules, &mut (), |draft, ()| {
                draft.update_where(|id, _| id.0 % 70 == 0, |_, mine| mine.coins += 1);
            });
            game.trap.arm(0, 0);

            let has_sprung = game.trap.sprung.swap(0, Ordering::Relaxed) > 0;
            assert_eq!(!report.panics().is_empty(), has_sprung);
            for (id, _) in report.died() {
                mirror.remove(&id.0);
            }
            mirror.extend(
                report.spawned().chain(report.changed()).map(|(id, mine)| (id.0, mine.coins)),
            );
            assert_eq!((game.coins(), report.snapshot().len()), (mirror.clone(), mirror.len()));
            assert_eq!(report.snapshot().iter().count(), mirror.len(), "an id is there twice");
            assert!(has_sprung || mirror.values().all(|&coins| coins > 0), "a dead actor was kept");
        }
        // Dropping the game applies this edit and drops every actor, and must not panic either.
        game.spawn(0, 1);
        game.trap.arm(u32::MAX, 0);
    }
}
