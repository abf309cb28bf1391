//! One sweep: read the actors, find the candidates, fire them in order.

use super::actor::{Actor, Shape};
use super::broad::BroadPhase;
use super::candidate::Candidate;
use super::kind_pair::KindPair;
use super::store::ActorStore;
use super::table::Interactions;
use crate::error::Error;
use crate::sync::{lock, with_stack};

/// How many candidates early the other actor is asked for, since it can be anywhere in the list.
const LOOK_AHEAD: usize = 12;

impl<A: Actor, C> Interactions<A, C> {
    /// Returns how many rules fired. `on_fault` is given each actor's fault after it is reported.
    pub(super) fn sweep(
        &self,
        store: &mut impl ActorStore<A>,
        context: &mut C,
        on_fault: impl FnMut(Error),
    ) -> usize {
        let taken = lock(&self.scratch).take();
        let mut broad = taken.unwrap_or_default();
        self.read_actors(store, &mut broad, context, on_fault);
        let fired = self.fire_all(&mut broad, store, context);
        *lock(&self.scratch) = Some(broad);
        fired
    }

    /// Gives `broad` each living actor that has a valid shape and a kind that some rule names.
    fn read_actors(
        &self,
        store: &impl ActorStore<A>,
        broad: &mut BroadPhase,
        context: &mut C,
        mut on_fault: impl FnMut(Error),
    ) {
        let second_list = store.second_list();
        broad.begin(self.level, store.len(), self.kinds.len(), second_list.is_some());
        let second_list = second_list.unwrap_or(usize::MAX);
        // Neighbours in a list are mostly of one kind, which spares the lookup.
        let mut last_kind = None;
        let mut kind_info = None;
        for index in 0..store.len() {
            let Some(actor) = store.living(index) else { continue };
            let kind = actor.kind();
            let shape = Shape::of(actor);
            if last_kind != Some(kind) {
                last_kind = Some(kind);
                kind_info = self.kinds.get(&kind).copied();
            }
            if !shape.is_valid() {
                if let Err(fault) = shape.validate(store.describe(index)) {
                    self.report(&fault, context);
                    on_fault(fault);
                }
            } else if let Some(kind) = kind_info {
                broad.layers.add(index, kind, index >= second_list, shape);
            }
        }
        broad.layers.finish();
    }

    /// Gives every actor its turn, a batch of them at a time.
    fn fire_all(
        &self,
        broad: &mut BroadPhase,
        store: &mut impl ActorStore<A>,
        context: &mut C,
    ) -> usize {
        let of_any_range = broad.actors_of_any_range(&self.kind_pairs);
        let mut waiting = &of_any_range[..];
        let mut fired = 0;
        let mut next_turn = 0;
        while (next_turn as usize) < store.len() {
            next_turn = with_stack(|| broad.list_batch(&self.kind_pairs, next_turn));
            let in_batch = waiting.partition_point(|&(actor, _)| actor < next_turn);
            fired += self.fire_batch(broad, &waiting[..in_batch], store, context);
            waiting = &waiting[in_batch..];
        }
        fired
    }

    /// Fires a batch's candidates of limited reach, and merges in those of any range, one actor's
    /// at a time.
    fn fire_batch(
        &self,
        broad: &BroadPhase,
        of_any_range: &[(u32, &KindPair)],
        store: &mut impl ActorStore<A>,
        context: &mut C,
    ) -> usize {
        let mut fired = 0;
        let mut waiting = &broad.candidates[..];
        let mut turn = Vec::new();
        for of_one_actor in of_any_range.chunk_by(|(a, _), (b, _)| a == b) {
            let (actor, _) = of_one_actor[0];
            let own_start = waiting.partition_point(|candidate| candidate.from < actor);
            let own_end = waiting.partition_point(|candidate| candidate.from <= actor);
            fired += self.fire(&waiting[..own_start], store, context);

            turn.clear();
            turn.extend_from_slice(&waiting[own_start..own_end]);
            for (_, rules) in of_one_actor {
                broad.list_any_range(actor, rules, &mut turn);
            }
            // Stable sorting merges the runs that are in order already.
            turn.sort();
            fired += self.fire(&turn, store, context);
            waiting = &waiting[own_end..];
        }
        fired + self.fire(waiting, store, context)
    }

    /// Fires each candidate that still matches at its turn.
    fn fire(
        &self,
        candidates: &[Candidate],
        store: &mut impl ActorStore<A>,
        context: &mut C,
    ) -> usize {
        let mut fired = 0;
        for (at, candidate) in candidates.iter().enumerate() {
            if let Some(later) = candidates.get(at + LOOK_AHEAD) {
                store.prefetch(later.to as usize);
            }
            let from = candidate.from as usize;
            let to = candidate.to as usize;
            let rule = &self.rules[candidate.rule as usize];
            if let (Some(from_actor), Some(to_actor)) = (store.living(from), store.living(to))
                && rule.matches(from_actor, to_actor, context)
            {
                store.meet(from, to, |from, to, meeting| rule.fire(from, to, context, meeting));
                fired += 1;
            }
        }
        fired
    }
}
