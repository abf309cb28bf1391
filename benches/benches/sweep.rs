//! A sweep beside broccoli and the plain double loop, for the same firings, and a whole step.

use purview::{Actor, ActorList, EntityId, Interactions, Position};
use purview_benches::measure::{Flags, in_turns, median, timed};
use serde_json::json;

#[derive(Clone)]
struct Circle {
    at: [f32; 2],
    radius: f32,
    number: u32,
    kind: u8,
    alive: bool,
}

impl Actor for Circle {
    type Kind = u8;

    fn kind(&self) -> u8 {
        self.kind
    }

    fn position(&self) -> Position {
        self.at.into()
    }

    fn radius(&self) -> f32 {
        self.radius
    }

    fn alive(&self) -> bool {
        self.alive
    }
}

/// At the density where circles of radius 1 have 0.5 contacts each.
fn circles(count: u32, is_mixed: bool, seed: u64) -> Vec<Circle> {
    let (mut rng, side) =
        (fastrand::Rng::with_seed(seed), (count as f32 * 8.0 * std::f32::consts::PI).sqrt());
    let circle = |number| {
        let radius = match (is_mixed, number) {
            (false, _) => 1.0,
            (true, 0) => 1000.0,
            (true, _) => 0.1 * 100_f32.powf(rng.f32()),
        };
        Circle { at: [rng.f32() * side, rng.f32() * side], radius, number, kind: 0, alive: true }
    };
    (0..count).map(circle).collect()
}

/// The checksum depends on the order of the firings.
#[inline]
fn fire(a: &mut Circle, b: &mut Circle, checksum: &mut u64) {
    *checksum = checksum.rotate_left(5) ^ (u64::from(a.number) << 32 | u64::from(b.number));
}

#[inline]
fn fire_if_touching(circles: &mut [Circle], i: usize, j: usize, checksum: &mut u64) {
    let (a, b) = (&circles[i], &circles[j]);
    let (dx, dy) = (a.at[0] - b.at[0], a.at[1] - b.at[1]);
    if a.alive
        && b.alive
        && (a.kind, b.kind) == (0, 0)
        && (dx * dx + dy * dy).sqrt() <= a.radius + b.radius
        && i != j
    {
        let [a, b] = circles.get_disjoint_mut([i, j]).unwrap();
        fire(a, b, checksum);
    }
}

fn double_loop(circles: &mut [Circle], checksum: &mut u64) {
    for i in 0..circles.len() {
        (0..circles.len()).for_each(|j| fire_if_touching(circles, i, j, checksum));
    }
}

fn broccoli(circles: &mut [Circle], checksum: &mut u64) {
    let bounds = |circle: &Circle| {
        let ([x, y], half) = (circle.at, circle.radius + 1e-3);
        (broccoli::axgeom::rect(x - half, x + half, y - half, y + half), circle.number)
    };
    let (mut boxes, mut pairs): (Vec<_>, Vec<u64>) =
        (circles.iter().map(bounds).collect(), Vec::new());
    broccoli::Tree::new(&mut boxes).find_colliding_pairs(|a, b| {
        let (i, j) = (u64::from(a.1), u64::from(b.1));
        pairs.extend([i << 32 | j, j << 32 | i]);
    });
    pairs.sort_unstable();
    pairs.into_iter().for_each(|pair| {
        fire_if_touching(circles, (pair >> 32) as usize, pair as u32 as usize, checksum)
    });
}

fn rules() -> Interactions<Circle, u64> {
    Interactions::new().on(0, 0, |rule| rule.effect(fire))
}

fn compare(
    flags: &Flags,
    name: &str,
    count: u32,
    peer_name: &str,
    peer: fn(&mut [Circle], &mut u64),
) {
    // Small worlds come in numbers, so that neither side can learn one's branches.
    let worlds = || {
        (0..(8000 / u64::from(count)).max(1))
            .map(|seed| circles(count, name == "mixed", seed))
            .collect::<Vec<_>>()
    };
    let (mut our_worlds, mut their_worlds, rules, mut our_sum, mut their_sum) =
        (worlds(), worlds(), rules(), 0, 0);
    let (ours, theirs) = in_turns(
        if name == "10k" { 9 } else { 51 },
        || {
            timed(|| our_worlds.iter_mut().for_each(|world| _ = rules.resolve(world, &mut our_sum)))
                .1
        },
        || timed(|| their_worlds.iter_mut().for_each(|world| peer(world, &mut their_sum))).1,
    );
    assert_eq!(our_sum, their_sum, "the firings differ");
    let (ratio, [ours, theirs]) =
        (theirs / ours, [ours, theirs].map(|time| time / our_worlds.len() as f64));
    flags.print(
        json!({"workload": name, "ratio": ratio, "ms": ours, "peer": peer_name, "peer_ms": theirs}),
        format!("{name}: ratio {ratio:.2} ({ours:.4} ms against {theirs:.4} for {peer_name})"),
    );
}

/// Its ratio is a bare sweep's time over the whole step's.
fn step(flags: &Flags, name: &str, one_in: u32) {
    let ((list, mut sweeper), mut plain) =
        (ActorList::new(100_000).unwrap(), circles(100_000, false, 0));
    plain
        .iter()
        .for_each(|circle| list.spawn(EntityId(circle.number.into()), circle.clone()).unwrap());
    // Contacts are found and refused, so that only the chosen share changes.
    let rules = Interactions::new().on(0, 0, |rule| rule.when(|_, _, _| false).effect(fire));
    let (mut rng, mut bytes) = (fastrand::Rng::with_seed(1), Vec::new());
    let mut run_step = || {
        let report = sweeper.step_with(&rules, &mut 0, |draft, _| {
            draft.update_where(|_, _| rng.u32(..one_in) == 0, |_, circle| circle.at[0] += 0.01)
        });
        bytes.push(report.bytes_copied() as f64);
    };
    let (step, sweep) =
        in_turns(51, || timed(&mut run_step).1, || timed(|| rules.resolve(&mut plain, &mut 0)).1);
    let bytes = median(bytes);
    flags.print(
        json!({"workload": name, "ratio": sweep / step, "ms": step, "sweep_ms": sweep, "bytes_copied": bytes}),
        format!("{name}: {step:.2} ms, {:.2}× a bare sweep, {bytes} bytes copied", step / sweep),
    );
}

fn main() {
    let flags = Flags::read(&["100k", "10k", "dozens", "mixed", "step-1%", "step-100%"]);
    for name in &flags.names {
        match name.as_str() {
            "100k" | "mixed" => compare(&flags, name, 100_000, "broccoli", broccoli),
            "10k" => compare(&flags, name, 10_000, "the double loop", double_loop),
            "dozens" => compare(&flags, name, 40, "the double loop", double_loop),
            "step-1%" => step(&flags, name, 100),
            _ => step(&flags, name, 1),
        }
    }
}
