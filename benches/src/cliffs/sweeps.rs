//! The cliffs of sweeps and presses. Each function returns its case, then what that is compared with.

use fastrand::Rng;
use peak_alloc::PeakAlloc;
use purview::{Actor, ActorList, EntityId, Interactions, Position};

use crate::measure::{in_turns, timed};

const ROCKS: u64 = 100_000;
/// The side of the square that the rocks lie in.
const SIDE: f32 = 4_000.0;
const ROUNDS: usize = 11;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Rock,
    Shot,
}

#[derive(Clone)]
struct Body {
    kind: Kind,
    at: [f32; 2],
    from: [f32; 2],
    alive: bool,
}

impl Actor for Body {
    type Kind = Kind;

    fn kind(&self) -> Kind {
        self.kind
    }

    fn position(&self) -> Position {
        self.at.into()
    }

    fn previous_position(&self) -> Position {
        self.from.into()
    }

    fn radius(&self) -> f32 {
        1.0
    }

    fn alive(&self) -> bool {
        self.alive
    }
}

fn rock(at: [f32; 2]) -> Body {
    Body { kind: Kind::Rock, at, from: at, alive: true }
}

fn anywhere(rng: &mut Rng) -> [f32; 2] {
    [rng.f32() * SIDE, rng.f32() * SIDE]
}

/// The peak MiB of a sweep of 12,000 actors on one point, and of 3,000.
///
/// The binary's global allocator must be a [`PeakAlloc`].
pub fn pile() -> (f64, f64) {
    (peak_mib_of_pile(12_000), peak_mib_of_pile(3_000))
}

fn peak_mib_of_pile(count: usize) -> f64 {
    let rules = Interactions::<Body>::new().on(Kind::Rock, Kind::Rock, |rule| {
        rule.effect(|a, b, ()| {
            a.alive = false;
            b.alive = false;
        })
    });
    let mut bodies = vec![rock([0.0, 0.0]); count];
    let before = PeakAlloc.current_usage();
    PeakAlloc.reset_peak_usage();
    assert_eq!(rules.resolve(&mut bodies, &mut ()), count / 2);
    (PeakAlloc.peak_usage() - before) as f64 / f64::from(1 << 20)
}

/// The milliseconds of a sweep of 5,000 shots among 100,000 rocks, with paths of 1,000 and of 100.
pub fn long_shot() -> (f64, f64) {
    in_turns(ROUNDS, sweep_of_shots(1_000.0), sweep_of_shots(100.0))
}

fn sweep_of_shots(length: f32) -> impl FnMut() -> f64 {
    let mut rng = Rng::with_seed(1);
    let mut bodies: Vec<Body> = (0..ROCKS).map(|_| rock(anywhere(&mut rng))).collect();
    for _ in 0..5_000 {
        let [x, y] = anywhere(&mut rng);
        let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
        let point_at = |distance: f32| [x + distance * cos, y + distance * sin];
        let from = point_at(-length / 2.0);
        let at = point_at(length / 2.0);
        bodies.push(Body { kind: Kind::Shot, at, from, alive: true });
    }
    let rules = Interactions::<Body>::new().on(Kind::Shot, Kind::Rock, |rule| rule.swept());
    move || timed(|| rules.resolve(&mut bodies, &mut ())).1
}

/// The milliseconds of a step of 100,000 actors with 1,000 presses, and with none.
pub fn presses() -> (f64, f64) {
    in_turns(ROUNDS, step_with_presses(1_000), step_with_presses(0))
}

fn step_with_presses(presses: usize) -> impl FnMut() -> f64 {
    let mut rng = Rng::with_seed(1);
    let (list, mut sweeper) = ActorList::new(ROCKS as usize).unwrap();
    for id in 0..ROCKS {
        list.spawn(EntityId(id), rock(anywhere(&mut rng))).unwrap();
    }
    // Every actor is a possible target, and each press moves one.
    let rules = Interactions::<Body>::new().on(Kind::Rock, Kind::Rock, |rule| rule).on(
        Kind::Rock,
        Kind::Rock,
        |rule| rule.verb("push").reach(20.0).effect(|_, pushed, ()| pushed.at[0] += 1.0),
    );
    sweeper.step(&rules, &mut ());
    move || {
        for _ in 0..presses {
            drop(list.press(EntityId(rng.u64(..ROCKS)), "push").unwrap());
        }
        timed(|| sweeper.step(&rules, &mut ())).1
    }
}
