//! Finds every (actor, actor, rule) that matches by kind and reach, without trying every pair.
//!
//! Only layers whose kinds share a rule are joined. A pile of actors has far more candidates than
//! could be held, so they are listed for a *batch* of turns at a time. A sweep's first try is one
//! batch of all its turns, and a batch that proves too large is halved.

use std::ops::{ControlFlow, Range};

use super::actor::Contact;
use super::candidate::{Candidate, Sorter};
use super::kind_pair::KindPair;
use super::layers::{LayerIndex, Layers};
use super::pairing::{Pairing, PairingBuffers, Side, limits};
use super::span::Span;
use crate::collections::is_buffer_oversized;
use crate::simd::VectorLevel;
use crate::spatial::{Ball, Balls};

/// A batch may hold this many candidates for each actor of the sweep. It is generous, because a
/// sweep of several batches finds a pair of one kind twice.
const CANDIDATES_PER_ACTOR: usize = 32;

/// A batch may hold this many, however few the actors are.
const FEW_CANDIDATES: usize = 1 << 15;

/// A sweep may keep room for one more candidate for each this many actors.
const ACTORS_PER_SPARE_CANDIDATE: usize = 4;

/// One sweep's working memory.
#[derive(Default)]
pub(super) struct BroadPhase {
    pub layers: Layers,
    /// The members of one layer that have their turns in this batch, when that is not all of them.
    batch_balls: Balls,
    pairing: PairingBuffers,
    sorter: Sorter,
    /// How many turns the next batch tries to take.
    batch_turns: usize,
    /// The most candidates that a batch of this sweep has had.
    largest_batch: usize,
    /// Those of limited reach, in order after [`list_batch`](Self::list_batch).
    pub candidates: Vec<Candidate>,
}

struct Batch {
    /// The actors whose candidates it lists.
    turns: Range<u32>,
    /// Listing breaks off once there are more candidates than this.
    room: usize,
}

impl BroadPhase {
    pub fn begin(&mut self, level: VectorLevel, actors: usize, kinds: usize, has_two_lists: bool) {
        // The next sweep's candidates are not known yet, so allow for the last one's and more.
        let likely_candidates = self.largest_batch + actors / ACTORS_PER_SPARE_CANDIDATE;
        if self.layers.is_oversized_for(actors)
            || is_buffer_oversized(self.candidates.capacity(), likely_candidates)
        {
            *self = Self::default();
        }
        self.layers.begin(level, actors, kinds, has_two_lists);
        self.batch_turns = actors;
        self.largest_batch = 0;
    }

    /// Lists the candidates of limited reach for as many turns from `first` on as there is room
    /// for. Returns the first turn that it left out.
    pub fn list_batch(&mut self, kind_pairs: &[KindPair], first: u32) -> u32 {
        let actors = self.layers.balls.len();
        let room = FEW_CANDIDATES.max(CANDIDATES_PER_ACTOR * actors);
        loop {
            let turns = self.batch_turns.min(actors - first as usize);
            let batch = Batch {
                turns: first..first + turns as u32,
                // One actor's candidates must be sorted together, and they follow the actors too.
                room: if turns == 1 { usize::MAX } else { room },
            };
            let listing = self.list(kind_pairs, &batch);
            self.largest_batch = self.largest_batch.max(self.candidates.len());
            if listing.is_break() {
                self.batch_turns = turns / 2;
                continue;
            }
            if self.candidates.len() < room / 4 {
                self.batch_turns = turns * 2;
            }
            self.sorter.sort(&mut self.candidates, actors);
            return batch.turns.end;
        }
    }

    fn list(&mut self, kind_pairs: &[KindPair], batch: &Batch) -> ControlFlow<()> {
        self.candidates.clear();
        for rules in kind_pairs.iter().filter(|rules| !rules.near.is_empty()) {
            let from_kind = rules.from;
            let to_kind = rules.to + self.layers.to_offset;
            for from_layer in 0..self.layers.of_kind(from_kind).len() {
                for to_layer in 0..self.layers.of_kind(to_kind).len() {
                    let from = LayerIndex { kind: from_kind, layer: from_layer };
                    let to = LayerIndex { kind: to_kind, layer: to_layer };
                    self.join(rules, from, to, batch)?;
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn join(
        &mut self,
        rules: &KindPair,
        from: LayerIndex,
        to: LayerIndex,
        batch: &Batch,
    ) -> ControlFlow<()> {
        let is_whole_layer = self.layers[from].is_among(&batch.turns);
        // Between whole layers of one kind a join serves both directions, so each two meet once.
        let is_mutual =
            from.kind == to.kind && is_whole_layer && self.layers[to].is_among(&batch.turns);
        if is_mutual && to.layer < from.layer {
            return ControlFlow::Continue(());
        }
        let limits = limits(rules, &self.layers[from], &self.layers[to]);
        if is_whole_layer {
            self.layers.build(from, limits);
        } else {
            let members = self.layers[from].members_among(&batch.turns);
            if members.is_empty() {
                return ControlFlow::Continue(());
            }
            self.batch_balls.rebuild(self.layers.level, &self.layers.balls, members, limits);
        }
        self.layers.build(to, limits);

        let layers = &self.layers;
        let mut sides = [from, to].map(|index| Side::whole(&layers[index]));
        if !is_whole_layer {
            sides[0].members = layers[from].members_among(&batch.turns);
            sides[0].balls = &self.batch_balls;
        }
        let pairing = Pairing::new(layers, rules, sides);
        let is_swept = sides.iter().any(|side| side.layer.is_swept);
        let candidates = &mut self.candidates;
        pairing.run(Span::WHOLE, &mut self.pairing, &mut |from, to, span| {
            // A part of a layer, joined with all of it, finds each of its actors near itself.
            if from.item == to.item {
                return ControlFlow::Continue(());
            }
            for &rule in &rules.near {
                // Both tests are symmetric.
                let time = if is_swept {
                    time_in_span(rule.contact, &pairing, from, to, span)
                } else {
                    time_at_rest(rule.contact, from, to)
                };
                let Some(time) = time else { continue };
                candidates.push(Candidate::new(from.item, to.item, rule, time));
                if is_mutual {
                    candidates.push(Candidate::new(to.item, from.item, rule, time));
                }
            }
            if candidates.len() > batch.room {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })
    }

    /// The actors that have a rule of any range, in order. One comes once for each kind that it has
    /// such rules to.
    pub fn actors_of_any_range<'a>(&self, kind_pairs: &'a [KindPair]) -> Vec<(u32, &'a KindPair)> {
        let mut actors = Vec::new();
        for rules in kind_pairs.iter().filter(|rules| !rules.any_range.is_empty()) {
            actors.extend(self.layers.members(rules.from).map(|actor| (actor, rules)));
        }
        actors.sort_by_key(|&(actor, _)| actor);
        actors
    }

    /// Appends one actor's candidates of any range. They are listed at its turn, since all at once
    /// could be far too many to hold.
    pub fn list_any_range(&self, from: u32, rules: &KindPair, candidates: &mut Vec<Candidate>) {
        for to in self.layers.members(rules.to + self.layers.to_offset).filter(|&to| to != from) {
            candidates
                .extend(rules.any_range.iter().map(|&rule| Candidate::new(from, to, rule, 0.0)));
        }
    }
}

/// [`Contact::time`], if the two match in `span`. A pair that is near in several spans so counts
/// in only one.
#[inline]
fn time_in_span(
    contact: Contact,
    pairing: &Pairing<'_>,
    from: Ball,
    to: Ball,
    span: Span,
) -> Option<f32> {
    let [from, to] = pairing.shapes(from, to);
    let time = contact.time(&from, &to)?;
    // A rule that is not swept looks only at where the paths end.
    let moment = if contact.is_swept { time } else { 1.0 };
    span.holds(moment).then_some(time)
}

/// [`Contact::time`] for two actors that are not swept. A ball is then all of its actor's shape.
#[inline]
fn time_at_rest(contact: Contact, a: Ball, b: Ball) -> Option<f32> {
    match contact.reach(a.size + b.size) {
        Some(reach) if a.centre.distance(b.centre) > reach => None,
        _ => Some(0.0),
    }
}
