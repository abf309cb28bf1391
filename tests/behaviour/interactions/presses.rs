//! What a press asks of the other actors, to find its target.

use std::cell::Cell;

use fastrand::Rng;
use purview::*;

use super::Kind;

thread_local! {
    /// The calls of any actor's `position` in this test.
    static READS: Cell<u64> = const { Cell::new(0) };
}

#[derive(Clone)]
struct Counted {
    /// Its `kind` panics if it has none.
    kind: Option<Kind>,
    at: [f32; 2],
    radius: f32,
}

impl Actor for Counted {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        // This skips the panic hook, which would print each one.
        self.kind.unwrap_or_else(|| std::panic::resume_unwind(Box::new("no kind")))
    }

    fn position(&self) -> Position {
        READS.set(READS.get() + 1);
        self.at.into()
    }

    fn radius(&self) -> f32 {
        self.radius
    }
}

#[test]
fn a_step_reads_each_actor_once_for_all_its_presses() {
    const ACTORS: u64 = 20_000;
    const PRESSES: u64 = 500;
    let rules = Interactions::<Counted>::new()
        .on(Kind::Rock, Kind::Rock, |rule| {
            rule.verb("push").reach(20.0).effect(|_, pushed, ()| pushed.at[0] += 7.0)
        })
        .on(Kind::Rock, Kind::Rock, |rule| rule.verb("touch").swept().when(|_, _, ()| false))
        .on(Kind::Rock, Kind::Rock, |rule| rule.verb("greet").any_range())
        .on(Kind::Rock, Kind::Ship, |rule| rule.verb("hail").any_range())
        .on(Kind::Rock, Kind::Shot, |rule| rule.verb("find none").any_range());

    let mut rng = Rng::with_seed(1);
    let anywhere = |rng: &mut Rng| [rng.f32() * 1_000.0, rng.f32() * 1_000.0];
    let (list, mut sweeper) = ActorList::new(ACTORS as usize).unwrap();
    for id in 0..ACTORS {
        let kind = if id < 5 { Kind::Ship } else { Kind::Rock };
        // One huge rock must not widen the search among the rest.
        let radius = if id == 5 { 800.0 } else { 1.0 };
        let actor = Counted { kind: Some(kind), at: anywhere(&mut rng), radius };
        list.spawn(EntityId(id), actor).unwrap();
    }
    READS.set(0);
    sweeper.step(&rules, &mut ());
    let without_presses = READS.take();

    for verb in ["push", "touch", "greet", "hail", "find none"] {
        for _ in 0..PRESSES {
            let at = anywhere(&mut rng);
            list.update(EntityId(rng.u64(..ACTORS)), move |actor| actor.at = at).unwrap();
            drop(list.press(EntityId(rng.u64(6..ACTORS)), verb).unwrap());
        }
        sweeper.step(&rules, &mut ());
        let reads = READS.take();
        assert!(reads < 2 * without_presses + 150 * PRESSES, "{verb}: {reads} reads");
    }
}

#[test]
fn an_actor_whose_kind_panics_fails_only_the_presses_that_must_ask_it() {
    let rules = Interactions::<Counted>::new()
        .on(Kind::Rock, Kind::Rock, |rule| rule.verb("push").reach(5.0));
    let (list, mut sweeper) = ActorList::new(16).unwrap();
    let rock = Some(Kind::Rock);
    for (id, kind, x) in [(0, rock, 0.0), (1, rock, 1.0), (2, None, 50.0), (3, rock, 51.0)] {
        list.spawn(EntityId(id), Counted { kind, at: [x, 0.0], radius: 1.0 }).unwrap();
    }
    let far = list.press(EntityId(0), "push").unwrap();
    let near = list.press(EntityId(3), "push").unwrap();
    list.kill(EntityId(2)).unwrap();
    let after_the_kill = list.press(EntityId(3), "push").unwrap();
    let report = sweeper.step(&rules, &mut ());

    assert_eq!(far.outcome(), Some(PressOutcome::Performed(EntityId(1))));
    assert_eq!(near.outcome(), Some(PressOutcome::Panicked));
    assert_eq!(after_the_kill.outcome(), Some(PressOutcome::NoMatch));
    let origins: Vec<_> = report.panics().iter().map(Panic::origin).collect();
    assert_eq!(origins, ["a press of \"push\" by entity 3", "reading an actor for a press"]);
}
