//! Finds every (actor, actor, rule) that matches by kind and reach, without trying every pair.
//!
//! Each actor gets a *ball* that holds it and, if its kind is swept, its whole path. The balls are
//! put in *layers* by kind and by size, and only layers whose kinds share a rule are joined. A huge
//! actor so has a layer of its own, and widens no other search.

use super::actor::{Contact, Shape, size_class};
use super::candidate::{Candidate, Sorter};
use super::kind_pair::{KindInfo, KindPair};
use crate::collections::{Trim, is_buffer_oversized};
use crate::geometry::Position;
use crate::simd::VectorLevel;
use crate::spatial::{Ball, Balls, Matches, Nearness};

/// A sweep may keep room for one more candidate for each this many actors.
const ACTORS_PER_SPARE_CANDIDATE: usize = 4;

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
    /// Whether `balls` holds this sweep's members. It is built by the first join that needs it.
    is_built: bool,
}

impl Layer {
    #[cold]
    fn add_to(layers: &mut Vec<Self>, size_class: u32, is_swept: bool) -> &mut Self {
        layers.push(Self { size_class, is_swept, ..Self::default() });
        layers.last_mut().expect("it was just added")
    }
}

#[derive(Clone, Copy)]
struct LayerIndex {
    kind: usize,
    layer: usize,
}

/// One sweep's working memory.
#[derive(Default)]
pub(super) struct BroadPhase {
    level: VectorLevel,
    /// Each actor's centre and size.
    balls: Vec<(Position, f32)>,
    /// By kind. If rules run from one list to another, the second list's kinds count as further
    /// ones.
    layers: Vec<Vec<Layer>>,
    /// What is added to a kind's number for the actors that rules run to.
    to_offset: usize,
    matches: Matches,
    sorter: Sorter,
    /// Those of limited reach, in order after [`find`](Self::find).
    pub candidates: Vec<Candidate>,
}

impl BroadPhase {
    pub fn begin(&mut self, level: VectorLevel, actors: usize, kinds: usize, has_two_lists: bool) {
        // The next sweep's candidates are not known yet, so allow for the last one's and more.
        let likely_candidates = self.candidates.len() + actors / ACTORS_PER_SPARE_CANDIDATE;
        if is_buffer_oversized(self.balls.capacity(), actors)
            || is_buffer_oversized(self.candidates.capacity(), likely_candidates)
        {
            *self = Self::default();
        }
        self.level = level;
        self.to_offset = if has_two_lists { kinds } else { 0 };
        self.balls.resize(actors, Default::default());
        self.layers.resize_with(kinds + self.to_offset, Vec::new);
        for layer in self.layers.iter_mut().flatten() {
            layer.members.clear();
            layer.radius = 0.0;
            layer.travel = 0.0;
            layer.is_built = false;
        }
        self.candidates.clear();
    }

    /// `shape` must be valid.
    #[inline(always)]
    pub fn add(&mut self, actor: usize, kind: KindInfo, is_in_second_list: bool, shape: Shape) {
        let mut centre = shape.position;
        let mut travel = 0.0;
        if kind.is_swept {
            centre = shape.position.midpoint(shape.previous);
            travel = centre.distance(shape.position).max(centre.distance(shape.previous));
        }
        let size = shape.radius + travel;
        self.balls[actor] = (centre, size);

        let size_class = size_class(size);
        let offset = if is_in_second_list { self.to_offset } else { 0 };
        let layers = &mut self.layers[kind.number + offset];
        let layer = match layers.iter_mut().find(|layer| layer.size_class == size_class) {
            Some(layer) => layer,
            None => Layer::add_to(layers, size_class, kind.is_swept),
        };
        layer.members.push(actor as u32);
        if shape.radius > layer.radius {
            layer.radius = shape.radius;
        }
        if travel > layer.travel {
            layer.travel = travel;
        }
    }

    /// Finds the candidates of limited reach.
    pub fn find(&mut self, kind_pairs: &[KindPair], shape_of: impl Fn(u32) -> Shape) {
        for layers in &mut self.layers {
            layers.retain(|layer| !layer.members.is_empty());
            // The smallest first, so that a grid is fitted to its narrowest search.
            layers.sort_unstable_by_key(|layer| layer.size_class);
        }
        for rules in kind_pairs.iter().filter(|rules| !rules.near.is_empty()) {
            let from_kind = rules.from;
            let to_kind = rules.to + self.to_offset;
            for from_layer in 0..self.layers[from_kind].len() {
                // Within one kind a join serves both directions, so each two layers meet once.
                let first = if from_kind == to_kind { from_layer } else { 0 };
                for to_layer in first..self.layers[to_kind].len() {
                    let from = LayerIndex { kind: from_kind, layer: from_layer };
                    let to = LayerIndex { kind: to_kind, layer: to_layer };
                    self.join(rules, from, to, &shape_of);
                }
            }
        }
        self.sorter.sort(&mut self.candidates, self.balls.len());
    }

    fn join(
        &mut self,
        rules: &KindPair,
        from: LayerIndex,
        to: LayerIndex,
        shape_of: impl Fn(u32) -> Shape,
    ) {
        let near =
            nearness(rules, &self.layers[from.kind][from.layer], &self.layers[to.kind][to.layer]);
        self.build(from, near.limit);
        self.build(to, near.limit);

        let from_layer = &self.layers[from.kind][from.layer];
        let to_layer = &self.layers[to.kind][to.layer];
        let is_swept = from_layer.is_swept || to_layer.is_swept;
        let is_one_kind = from.kind == to.kind;
        // A join goes through its first layer and searches its second, so the smaller goes first.
        let is_reversed = to_layer.members.len() < from_layer.members.len();
        let (few, many) = if is_reversed { (to_layer, from_layer) } else { (from_layer, to_layer) };
        few.balls.join(&many.balls, self.level, near, &mut self.matches, |own, other| {
            let (from, to) =
                if is_reversed { (other.item, own.item) } else { (own.item, other.item) };
            for &rule in &rules.near {
                // Both tests are symmetric.
                let time = if is_swept {
                    rule.contact.time(&shape_of(own.item), &shape_of(other.item))
                } else {
                    time_at_rest(rule.contact, own, other)
                };
                let Some(time) = time else { continue };
                self.candidates.push(Candidate::new(from, to, rule, time));
                if is_one_kind {
                    self.candidates.push(Candidate::new(to, from, rule, time));
                }
            }
        });
    }

    fn build(&mut self, index: LayerIndex, limit: f32) {
        let layer = &mut self.layers[index.kind][index.layer];
        if !layer.is_built {
            layer.is_built = true;
            layer.members.trim();
            layer.balls.rebuild(self.level, &self.balls, &layer.members, limit);
        }
    }

    /// The actors that have a rule of any range, in order. One comes once for each kind that it has
    /// such rules to.
    pub fn actors_of_any_range<'a>(&self, kind_pairs: &'a [KindPair]) -> Vec<(u32, &'a KindPair)> {
        let mut actors = Vec::new();
        for rules in kind_pairs.iter().filter(|rules| !rules.any_range.is_empty()) {
            actors.extend(self.members(rules.from).map(|actor| (actor, rules)));
        }
        actors.sort_by_key(|&(actor, _)| actor);
        actors
    }

    /// Appends one actor's candidates of any range. They are listed at its turn, since all at once
    /// could be far too many to hold.
    pub fn list_any_range(&self, from: u32, rules: &KindPair, candidates: &mut Vec<Candidate>) {
        for to in self.members(rules.to + self.to_offset).filter(|&to| to != from) {
            candidates
                .extend(rules.any_range.iter().map(|&rule| Candidate::new(from, to, rule, 0.0)));
        }
    }

    fn members(&self, kind: usize) -> impl Iterator<Item = u32> {
        self.layers[kind].iter().flat_map(|layer| &layer.members).copied()
    }
}

/// How near the balls of two members must be, for any of the rules to match.
fn nearness(rules: &KindPair, a: &Layer, b: &Layer) -> Nearness {
    let limit = rules.longest_reach(a.radius + b.radius) + a.travel + b.travel;
    Nearness { gap: rules.longest_reach(0.0), limit }
}

/// [`Contact::time`] for two actors that are not swept. A ball is then all of its actor's shape,
/// and reading that again would be a cache miss.
#[inline]
fn time_at_rest(contact: Contact, a: Ball, b: Ball) -> Option<f32> {
    match contact.reach(a.size + b.size) {
        Some(reach) if a.centre.distance(b.centre) > reach => None,
        _ => Some(0.0),
    }
}
