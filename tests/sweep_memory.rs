//! A sweep's memory follows its actors, not their pairs. One test in its own binary, since the
//! count is the process's.

use purview::*;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

#[derive(Clone)]
struct Body {
    from: [f32; 2],
    alive: bool,
}

impl Actor for Body {
    type Kind = ();

    fn kind(&self) {}

    fn position(&self) -> Position {
        Position::default()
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

type Range = fn(Interaction<Body>) -> Interaction<Body>;

/// The most bytes that a sweep holds, when `count` actors all arrive on one point.
fn peak_of_pile(count: usize, range: Range) -> usize {
    let rules = Interactions::new().on((), (), |rule| {
        range(rule).effect(|a, b, ()| {
            a.alive = false;
            b.alive = false;
        })
    });
    let mut rng = fastrand::Rng::with_seed(1);
    let body = |_| Body { from: [rng.f32() * 100.0, rng.f32() * 100.0], alive: true };
    let mut bodies: Vec<Body> = (0..count).map(body).collect();
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    assert_eq!(rules.resolve(&mut bodies, &mut ()), count / 2);
    HEAP.peak_usage() - before
}

#[test]
fn a_pile_takes_memory_for_its_actors_and_not_for_their_pairs() {
    let ranges: [(&str, Range); 3] =
        [("touch", |rule| rule), ("swept", Interaction::swept), ("any", Interaction::any_range)];
    for (name, range) in ranges {
        for count in [1_000, 2_500] {
            // All the pairs would take at least 16,000 bytes for each actor.
            let per_actor = peak_of_pile(count, range) / count;
            assert!(per_actor < 2_500, "{name}: {per_actor} bytes for each of {count} actors");
        }
    }
}
