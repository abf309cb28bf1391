//! Finds every (actor, actor, rule) that matches by kind and reach, without trying every pair.
//!
//! Actors are put in layers by kind and by size, and only layers whose kinds share a rule are
//! joined. A huge actor so has a layer of its own, and widens no other search.

use super::actor::{Contact, Shape};
use crate::collections::{Trim, is_buffer_oversized};
use crate::geometry::Position;
use crate::simd::VectorLevel;
use crate::spatial::{Balls, Matches, Nearness};

/// The rules from one kind to another that fire in a sweep.
#[derive(Default)]
pub(super) struct KindPair {
    pub from: usize,
    pub to: usize,
    /// Those with a limited reach, each with its place in the table.
    pub near: Vec<(u32, Contact)>,
    pub any_range: Vec<(u32, Contact)>,
}

impl KindPair {
    /// How near the balls of two matching members must be.
    fn nearness(&self, a: &Layer, b: &Layer) -> Nearness {
        let longest = |touching: f32| {
            self.near.iter().filter_map(|(_, contact)| contact.reach(touching)).fold(0.0, f32::max)
        };
        Nearness { gap: longest(0.0), limit: longest(a.radius + b.radius) + a.travel + b.travel }
    }
}

/// One thing that an actor may do. Their order is the order of firing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    /// The bits of the impact time, or `u32::MAX` unless the rule is swept.
    when: u32,
    pub to: u32,
    pub rule: u32,
}

impl Candidate {
    /// The same order as `Ord`, in one comparison.
    #[inline]
    fn order(&self) -> u128 {
        u128::from(self.when) << 64 | u128::from(self.to) << 32 | u128::from(self.rule)
    }

    #[inline]
    fn new(to: u32, (rule, contact): (u32, Contact), time: f32) -> Self {
        Self { when: if contact.is_swept { time.to_bits() } else { u32::MAX }, to, rule }
    }
}

#[derive(Default)]
struct Layer {
    size_class: u32,
    is_swept: bool,
    members: Vec<u32>,
    /// The largest among the members.
    radius: f32,
    /// The farthest that a member's path strays from its centre.
    travel: f32,
    balls: Balls,
    is_built: bool,
}

impl Layer {
    #[cold]
    fn add_to(layers: &mut Vec<Self>, size_class: u32, is_swept: bool) -> &mut Self {
        layers.push(Self { size_class, is_swept, ..Self::default() });
        layers.last_mut().expect("it was just added")
    }
}

/// One sweep's working memory.
#[derive(Default)]
pub(super) struct BroadPhase {
    level: VectorLevel,
    /// Around each actor, and its path if that matters.
    balls: Vec<(Position, f32)>,
    /// By kind, and then again by kind for a second list.
    groups: Vec<Vec<Layer>>,
    matches: Matches,
    /// Each with its actor, in order after `find`.
    pub candidates: Vec<(u32, Candidate)>,
    sorted: Vec<(u32, Candidate)>,
    counts: Vec<usize>,
}

impl BroadPhase {
    pub fn begin(&mut self, level: VectorLevel, actors: usize, groups: usize) {
        // The next sweep's candidates are not known yet, so allow for the last one's and more.
        let likely_candidates = self.candidates.len() + actors / 4;
        if is_buffer_oversized(self.balls.capacity(), actors)
            || is_buffer_oversized(self.candidates.capacity(), likely_candidates)
        {
            *self = Self::default();
        }
        self.level = level;
        self.balls.resize(actors, Default::default());
        self.groups.resize_with(groups, Vec::new);
        for layer in self.groups.iter_mut().flatten() {
            layer.members.clear();
            (layer.radius, layer.travel, layer.is_built) = (0.0, 0.0, false);
        }
        self.candidates.clear();
    }

    /// `shape` must be valid. Its path counts only if `is_swept`.
    #[inline(always)]
    pub fn add(&mut self, index: usize, group: usize, shape: Shape, is_swept: bool) {
        let (mut centre, mut travel) = (shape.position, 0.0);
        if is_swept {
            centre = Position(
                [0, 1, 2].map(|axis| (shape.position.0[axis] + shape.previous.0[axis]) / 2.0),
            );
            travel = centre.distance(shape.position).max(centre.distance(shape.previous));
        }
        self.balls[index] = (centre, shape.radius + travel);
        // The exponent's top bits: sizes within a factor of 16. Finer classes cost more in joins than
        // they save in searching.
        let size_class = (shape.radius + travel).to_bits() >> 25;
        let layers = &mut self.groups[group];
        let layer = match layers.iter_mut().find(|layer| layer.size_class == size_class) {
            Some(layer) => layer,
            None => Layer::add_to(layers, size_class, is_swept),
        };
        layer.members.push(index as u32);
        if shape.radius > layer.radius || travel > layer.travel {
            (layer.radius, layer.travel) =
                (layer.radius.max(shape.radius), layer.travel.max(travel));
        }
    }

    /// Finds the candidates of limited reach. `offset` is where the groups that rules run to begin.
    pub fn find(&mut self, kind_pairs: &[KindPair], offset: usize, shape: impl Fn(u32) -> Shape) {
        for layers in &mut self.groups {
            layers.retain(|layer| !layer.members.is_empty());
            // The smallest first, so that a grid is fitted to its narrowest search.
            layers.sort_unstable_by_key(|layer| layer.size_class);
        }
        for kind_pair in kind_pairs.iter().filter(|kind_pair| !kind_pair.near.is_empty()) {
            let (from, to) = (kind_pair.from, kind_pair.to + offset);
            for a in 0..self.groups[from].len() {
                // Within one group a join serves both directions.
                for b in if from == to { a } else { 0 }..self.groups[to].len() {
                    self.join(kind_pair, (from, a), (to, b), &shape);
                }
            }
        }
        self.sort();
    }

    fn join(
        &mut self,
        kind_pair: &KindPair,
        from: (usize, usize),
        to: (usize, usize),
        shape: impl Fn(u32) -> Shape,
    ) {
        let near = kind_pair.nearness(&self.groups[from.0][from.1], &self.groups[to.0][to.1]);
        for (group, at) in [from, to] {
            let layer = &mut self.groups[group][at];
            if !std::mem::replace(&mut layer.is_built, true) {
                layer.members.trim();
                layer.balls.rebuild(self.level, &self.balls, &layer.members, near.limit);
            }
        }
        let (a, b) = (&self.groups[from.0][from.1], &self.groups[to.0][to.1]);
        let is_reversed = b.members.len() < a.members.len();
        let (few, many) = if is_reversed { (b, a) } else { (a, b) };
        few.balls.join(&many.balls, self.level, near, &mut self.matches, |own, other| {
            let (i, j) = if is_reversed { (other.item, own.item) } else { (own.item, other.item) };
            for &rule in &kind_pair.near {
                // The test is symmetric.
                let time = match few.is_swept || many.is_swept {
                    true => rule.1.time(&shape(own.item), &shape(other.item)),
                    // A ball is then all of its shape, and reading that again would be a cache miss.
                    false => rule
                        .1
                        .reach(own.size + other.size)
                        .is_none_or(|reach| own.centre.distance(other.centre) <= reach)
                        .then_some(0.0),
                };
                let Some(time) = time else { continue };
                self.candidates.push((i, Candidate::new(j, rule, time)));
                if from.0 == to.0 {
                    self.candidates.push((j, Candidate::new(i, rule, time)));
                }
            }
        });
    }

    /// A radix sort by actor, and then each actor's few.
    fn sort(&mut self) {
        let bits = usize::BITS - self.balls.len().leading_zeros();
        // More buckets than this would not stay in the cache.
        let digit_bits = bits.div_ceil(bits.div_ceil(9).max(1));
        // Written in order first, which brings it into the cache far faster than scattering would.
        self.sorted.clear();
        self.sorted.resize(self.candidates.len(), Default::default());
        for shift in (0..bits).step_by(digit_bits.max(1) as usize) {
            let digit = |from: u32| (from >> shift) as usize & ((1 << digit_bits) - 1);
            self.counts.clear();
            self.counts.resize(1 << digit_bits, 0);
            let (counts, sorted) = (&mut self.counts[..], &mut self.sorted[..]);
            self.candidates.iter().for_each(|candidate| counts[digit(candidate.0)] += 1);
            counts.iter_mut().fold(0, |total, count| total + std::mem::replace(count, total));
            for &candidate in &self.candidates {
                let next = &mut counts[digit(candidate.0)];
                sorted[*next] = candidate;
                *next += 1;
            }
            std::mem::swap(&mut self.candidates, &mut self.sorted);
        }
        let turns = self.candidates.chunk_by_mut(|a, b| a.0 == b.0);
        turns.for_each(|turn| turn.sort_unstable_by_key(|(_, candidate)| candidate.order()));
    }

    /// The actors that have an any-range rule, in order, each with a kind_pair that gives it one.
    pub fn far_reaching<'a>(&self, kind_pairs: &'a [KindPair]) -> Vec<(u32, &'a KindPair)> {
        let kind_pairs = kind_pairs.iter().filter(|kind_pair| !kind_pair.any_range.is_empty());
        let mut actors: Vec<_> = kind_pairs
            .flat_map(|kind_pair| self.members(kind_pair.from).map(move |actor| (actor, kind_pair)))
            .collect();
        actors.sort_by_key(|&(actor, _)| actor);
        actors
    }

    /// One actor's any-range candidates. They are listed at its turn, since all at once could be
    /// far too many to hold.
    pub fn any_range(
        &self,
        from: u32,
        kind_pair: &KindPair,
        offset: usize,
    ) -> impl Iterator<Item = (u32, Candidate)> {
        let others = self.members(kind_pair.to + offset).filter(move |&to| to != from);
        others.flat_map(move |to| {
            kind_pair.any_range.iter().map(move |&rule| (from, Candidate::new(to, rule, 0.0)))
        })
    }

    fn members(&self, group: usize) -> impl Iterator<Item = u32> {
        self.groups[group].iter().flat_map(|layer| &layer.members).copied()
    }
}
