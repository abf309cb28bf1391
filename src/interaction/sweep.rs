//! One sweep: read the actors, find the candidates, fire them in order.

use super::actor::{Actor, Shape};
use super::broad::{BroadPhase, Candidate};
use super::store::ActorStore;
use super::table::Interactions;
use crate::error::Error;
use crate::sync::{lock, with_stack};

/// How many candidates early the other actor is asked for, since it can be anywhere in the list.
const LOOK_AHEAD: usize = 12;

impl<A: Actor, C> Interactions<A, C> {
    /// Returns how many rules fired. `fault` is given each actor's fault after it is reported.
    pub(super) fn sweep(
        &self,
        store: &mut impl ActorStore<A>,
        context: &mut C,
        mut fault: impl FnMut(Error),
    ) -> usize {
        let taken = lock(&self.scratch).take();
        let mut broad = taken.unwrap_or_default();
        let (split, offset) =
            store.split().map_or((usize::MAX, 0), |split| (split, self.kinds.len()));
        broad.begin(self.level, store.len(), self.kinds.len() + offset);
        let mut last_kind = None;
        for index in 0..store.len() {
            let Some(actor) = store.living(index) else { continue };
            let (kind, shape) = (actor.kind(), Shape::of(actor));
            let known = match last_kind {
                Some((last, known)) if last == kind => known,
                _ => last_kind.insert((kind, self.kinds.get(&kind).copied())).1,
            };
            if !shape.is_valid() {
                if let Err(error) = Shape::of(actor).validate(store.describe(index)) {
                    self.report(&error, context);
                    fault(error);
                }
            } else if let Some((number, is_swept)) = known {
                broad.add(index, number + if index < split { 0 } else { offset }, shape, is_swept);
            }
        }
        let shape = |index: u32| store.living(index as usize).map(Shape::of).unwrap_or_default();
        with_stack(|| broad.find(&self.kind_pairs, offset, shape));
        let fired = self.fire_all(&broad, offset, store, context);
        *lock(&self.scratch) = Some(broad);
        fired
    }

    fn fire_all(
        &self,
        broad: &BroadPhase,
        offset: usize,
        store: &mut impl ActorStore<A>,
        context: &mut C,
    ) -> usize {
        let (mut near, mut turn, mut fired) = (&broad.candidates[..], Vec::new(), 0);
        for kind_pairs in broad.far_reaching(&self.kind_pairs).chunk_by(|a, b| a.0 == b.0) {
            let from = kind_pairs[0].0;
            let (earlier, rest) =
                near.split_at(near.partition_point(|candidate| candidate.0 < from));
            let own;
            (own, near) = rest.split_at(rest.partition_point(|candidate| candidate.0 == from));
            turn.clear();
            turn.extend(
                own.iter().copied().chain(
                    kind_pairs
                        .iter()
                        .flat_map(|(_, kind_pair)| broad.any_range(from, kind_pair, offset)),
                ),
            );
            // Stable sorting merges the runs that are in order already.
            turn.sort();
            fired += self.fire(earlier, store, context) + self.fire(&turn, store, context);
        }
        fired + self.fire(near, store, context)
    }

    fn fire(
        &self,
        candidates: &[(u32, Candidate)],
        store: &mut impl ActorStore<A>,
        context: &mut C,
    ) -> usize {
        let mut fired = 0;
        for (at, &(from, Candidate { to, rule, .. })) in candidates.iter().enumerate() {
            if let Some((_, later)) = candidates.get(at + LOOK_AHEAD) {
                store.prefetch(later.to as usize);
            }
            let (from, to, rule) = (from as usize, to as usize, &self.rules[rule as usize]);
            if store
                .living(from)
                .zip(store.living(to))
                .is_some_and(|(a, b)| rule.matches(a, b, context))
            {
                store.meet(from, to, |a, b, meeting| rule.fire(a, b, context, meeting));
                fired += 1;
            }
        }
        fired
    }
}
