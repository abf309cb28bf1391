//! Finds the pairs of actors from two layers that come near each other during a step.
//!
//! The ball around a long path holds far more than the path passes. So while a join would give
//! many pairs, its span of time is halved, and each half is joined with balls around only that
//! piece of each path. A pair may then be given in several spans, among them any in which it meets.

use std::cell::OnceCell;
use std::ops::ControlFlow;

use super::actor::{Shape, generous};
use super::kind_pair::KindPair;
use super::layers::{Layer, Layers};
use super::span::Span;
use crate::geometry::Position;
use crate::spatial::{Ball, Balls, Limits, Matches, Nearness};

/// Cutting a path and searching around the piece costs about as much as testing this many pairs.
const PAIRS_PER_CUT: usize = 10;
/// The same for starting one more join, however small.
const PAIRS_PER_JOIN: usize = 64;
/// About how many pairs are looked at, to tell whether halving a span would part them.
const SAMPLES: usize = 256;
/// Shorter spans would be near the rounding of an impact time.
const SHORTEST_SPAN: f32 = 1.0 / (1 << 20) as f32;

/// Some or all members of a layer.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub layer: &'a Layer,
    pub members: &'a [u32],
    /// Those of `members`, around their whole paths.
    pub balls: &'a Balls,
}

impl<'a> Side<'a> {
    /// The layer must have been built.
    pub fn whole(layer: &'a Layer) -> Self {
        Self { layer, members: &layer.members, balls: &layer.balls }
    }
}

/// One join. If both sides have the same balls, each pair is given one way round.
pub(super) struct Pairing<'a> {
    layers: &'a Layers,
    rules: &'a KindPair,
    sides: [Side<'a>; 2],
    /// For each side, the least and greatest corner of the box around its centres. Most joins cut
    /// no path, and so never need them.
    corners: [OnceCell<[Position; 2]>; 2],
}

/// Working memory.
#[derive(Default)]
pub(super) struct PairingBuffers {
    /// By actor, the centre and size of the piece that was last cut from its path.
    pieces: Vec<(Position, f32)>,
    /// The actors whose pieces were last kept.
    kept: Vec<u32>,
    /// For each side, the balls of its pieces.
    cut: [Balls; 2],
    matches: Matches,
}

/// The searches that a join of these layers may make, from whole paths down to short pieces.
pub(super) fn limits(rules: &KindPair, a: &Layer, b: &Layer) -> Limits {
    let reach = rules.longest_reach(a.radius + b.radius);
    Limits { narrowest: reach + 2.0 * a.travel.min(b.travel), widest: reach + a.travel + b.travel }
}

impl<'a> Pairing<'a> {
    pub fn new(layers: &'a Layers, rules: &'a KindPair, sides: [Side<'a>; 2]) -> Self {
        Self { layers, rules, sides, corners: Default::default() }
    }

    /// Visits the pairs that are near during `span`, each with the part of it that it was found in.
    pub fn run(
        &self,
        span: Span,
        buffers: &mut PairingBuffers,
        visit: &mut impl FnMut(Ball, Ball, Span) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let near = self.cut_paths(span, buffers);
        if self.is_worth_halving(span, near, buffers) {
            return span.halves().into_iter().try_for_each(|half| self.run(half, buffers, visit));
        }
        self.join(span, near, buffers, |from, to| visit(from, to, span))
    }

    /// The shapes of a pair that was visited.
    #[inline]
    pub fn shapes(&self, from: Ball, to: Ball) -> [Shape; 2] {
        [self.layers.shape(self.sides[0].layer, from), self.layers.shape(self.sides[1].layer, to)]
    }

    /// The longest that any rule has between these layers.
    fn reach(&self) -> f32 {
        let [from, to] = self.sides;
        self.rules.longest_reach(from.layer.radius + to.layer.radius)
    }

    /// That of the longest path, during `span`.
    fn longest_travel(&self, span: Span) -> f32 {
        let [from, to] = self.sides;
        from.layer.travel.max(to.layer.travel) * span.length()
    }

    /// A side whose whole paths are no longer than the other side's pieces keeps its balls.
    fn is_cut(&self, side: Side<'_>, span: Span) -> bool {
        side.layer.travel > self.longest_travel(span)
    }

    fn is_with_itself(&self) -> bool {
        let [from, to] = self.sides;
        std::ptr::eq(from.balls, to.balls)
    }

    /// Makes the balls for `span`, and returns how near two must be for any rule to match.
    fn cut_paths(&self, span: Span, buffers: &mut PairingBuffers) -> Nearness {
        let from_travel = self.cut_side(0, span, buffers);
        let to_travel =
            if self.is_with_itself() { from_travel } else { self.cut_side(1, span, buffers) };
        let limit = self.reach() + from_travel + to_travel;
        Nearness { gap: self.rules.longest_reach(0.0), limit }
    }

    /// Returns the farthest that a member strays from the centre of its ball for `span`.
    fn cut_side(&self, own: usize, span: Span, buffers: &mut PairingBuffers) -> f32 {
        let side = self.sides[own];
        if !self.is_cut(side, span) {
            return side.layer.travel;
        }
        let other = 1 - own;
        let reach_of_other = self.reach() + self.sides[other].layer.travel;
        buffers.pieces.resize(self.layers.balls.len(), Default::default());
        buffers.kept.clear();
        let mut travel = 0.0_f32;
        for &member in side.members {
            let shape = &self.layers.shapes[member as usize];
            let piece = span.piece_of(shape);
            // A grid wraps around, so a piece that has left the world would still search it.
            if self.distance_to_side(piece.centre, other) > generous(reach_of_other + piece.travel)
            {
                continue;
            }
            buffers.pieces[member as usize] = (piece.centre, shape.radius + piece.travel);
            buffers.kept.push(member);
            travel = travel.max(piece.travel);
        }
        let limit = self.reach() + travel + self.longest_travel(span);
        let limits = Limits { narrowest: limit, widest: limit };
        buffers.cut[own].rebuild(self.layers.level, &buffers.pieces, &buffers.kept, limits);
        travel
    }

    /// No centre of the side's whole balls is nearer to `point` than this.
    #[inline]
    fn distance_to_side(&self, point: Position, side: usize) -> f32 {
        let [low, high] =
            self.corners[side].get_or_init(|| self.layers.corners(self.sides[side].members));
        point.distance([0, 1, 2].map(|axis| point.0[axis].max(low.0[axis]).min(high.0[axis])))
    }

    /// Whether `span` has more pairs than it would cost to cut the paths again, and that would
    /// part most of them.
    fn is_worth_halving(&self, span: Span, near: Nearness, buffers: &mut PairingBuffers) -> bool {
        // The balls of short pieces are mostly reach, which no cut makes smaller.
        if self.longest_travel(span) <= 2.0 * self.reach() || span.length() <= SHORTEST_SPAN {
            return false;
        }
        let [half, _] = span.halves();
        let sides = if self.is_with_itself() { &self.sides[..1] } else { &self.sides[..] };
        let to_cut = sides.iter().filter(|&&side| self.is_cut(side, half));
        let paths: usize = to_cut.map(|side| side.members.len()).sum();
        let most_pairs = PAIRS_PER_JOIN + PAIRS_PER_CUT * paths;
        let stride = most_pairs.div_ceil(SAMPLES);

        let mut pairs = 0;
        let mut next_sample = 0;
        let mut lasting_pairs = 0;
        let counting = self.join(span, near, buffers, |from, to| {
            if pairs == next_sample {
                next_sample += stride;
                if self.is_near_in_both_halves(span, near, from, to) {
                    lasting_pairs += stride;
                }
            }
            pairs += 1;
            if pairs > most_pairs { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        // Actors that fly together are near in every span, so halving would only double their work.
        counting.is_break() && lasting_pairs < pairs / 3
    }

    fn is_near_in_both_halves(&self, span: Span, near: Nearness, from: Ball, to: Ball) -> bool {
        let [from, to] = self.shapes(from, to);
        let reach = near.gap + from.radius + to.radius;
        span.halves().into_iter().all(|half| {
            let a = half.piece_of(&from);
            let b = half.piece_of(&to);
            a.centre.distance(b.centre) <= reach + a.travel + b.travel
        })
    }

    /// Joins the balls that [`cut_paths`](Self::cut_paths) made for `span`.
    #[inline]
    fn join(
        &self,
        span: Span,
        near: Nearness,
        buffers: &mut PairingBuffers,
        mut visit: impl FnMut(Ball, Ball) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let [from, to] = self.sides;
        let balls_of = |side, cut| if self.is_cut(side, span) { cut } else { side.balls };
        let from_balls = balls_of(from, &buffers.cut[0]);
        let to_balls =
            if self.is_with_itself() { from_balls } else { balls_of(to, &buffers.cut[1]) };
        // A join goes through its first balls and searches its second, so the fewer go first.
        let is_reversed = to.members.len() < from.members.len();
        let (few, many) = if is_reversed { (to_balls, from_balls) } else { (from_balls, to_balls) };
        few.join(many, self.layers.level, near, &mut buffers.matches, |own, other| {
            let (from, to) = if is_reversed { (other, own) } else { (own, other) };
            visit(from, to)
        })
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use fastrand::Rng;

    use super::super::actor::{Contact, Reach};
    use super::super::kind_pair::{KindInfo, RuleRef};
    use super::super::layers::LayerIndex;
    use super::*;
    use crate::simd::VectorLevel;

    /// How many pairs a swept rule must test. No actor is asked anything for a test, so this cannot
    /// be counted from outside.
    fn pairs_to_test(from: &[Shape], to: &[Shape]) -> usize {
        let mut rules = KindPair::default();
        rules.add(RuleRef { number: 0, contact: Contact { reach: Reach::Touch, is_swept: true } });
        let mut layers = Layers::default();
        layers.begin(VectorLevel::best(), from.len() + to.len(), 2, false);
        for (actor, &shape) in from.iter().chain(to).enumerate() {
            let number = usize::from(actor >= from.len());
            layers.add(actor, KindInfo { number, is_swept: true }, false, shape);
        }
        let indexes = [0, 1].map(|kind| LayerIndex { kind, layer: 0 });
        let limits = limits(&rules, &layers[indexes[0]], &layers[indexes[1]]);
        for index in indexes {
            assert_eq!(layers.of_kind(index.kind).len(), 1);
            layers.build(index, limits);
        }
        let sides = indexes.map(|index| Side::whole(&layers[index]));
        let mut pairs = 0;
        let pairing = Pairing::new(&layers, &rules, sides);
        let _ = pairing.run(Span::WHOLE, &mut PairingBuffers::default(), &mut |_, _, _| {
            pairs += 1;
            ControlFlow::Continue(())
        });
        pairs
    }

    /// Paths in all directions, whose middles lie in a square of 4,000.
    fn scattered(seed: u64, count: usize, length: f32) -> Vec<Shape> {
        let mut rng = Rng::with_seed(seed);
        let path = |_| {
            let [x, y] = [rng.f32() * 4_000.0, rng.f32() * 4_000.0];
            let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
            let point_at = |along: f32| Position([x + along * cos, y + along * sin, 0.0]);
            let previous = point_at(-length / 2.0);
            Shape { position: point_at(length / 2.0), previous, radius: 1.0 }
        };
        (0..count).map(path).collect()
    }

    #[test]
    fn a_path_ten_times_as_long_is_tested_against_about_ten_times_as_many() {
        for (shots, drift) in [(1, 0.0), (200, 0.0), (200, 10.0)] {
            let [short, long] = [100.0, 1_000.0].map(|length| {
                let others = scattered(2, 100_000, drift);
                pairs_to_test(&scattered(1, shots, length), &others)
            });
            assert!(long < 15 * short, "{shots} shots, drift {drift}: {short} pairs became {long}");
        }
    }

    #[test]
    fn long_paths_among_long_paths_follow_their_length_too() {
        let [short, long] = [200.0, 2_000.0].map(|length| {
            pairs_to_test(&scattered(1, 10_000, length), &scattered(2, 10_000, length))
        });
        assert!(long < 15 * short, "{short} pairs became {long}");
    }

    #[test]
    fn a_path_that_runs_far_out_of_the_world_costs_about_what_lies_inside() {
        let rocks = scattered(2, 100_000, 0.0);
        let [across, beyond] =
            [8e3, 1e8].map(|length| pairs_to_test(&scattered(1, 20, length), &rocks));
        assert!(beyond < 3 * across, "{across} pairs became {beyond}");
    }

    #[test]
    fn actors_that_fly_together_are_paired_once() {
        let volley = scattered(1, 1, 1_000.0).repeat(300);
        assert_eq!(pairs_to_test(&volley, &volley), 300 * 300);
    }
}
