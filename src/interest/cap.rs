//! The third stage: which observed candidates fit under the cap.

use std::cmp::Ordering;

use fearless_simd::prelude::*;

use super::candidates::{Candidates, note};
use crate::ranking::{coarse_keys, kth_key};
use crate::simd::{is_before, load, store, vectorized};
use crate::world::EntityTable;

/// The key of a candidate that is not kept.
const DROPPED: i32 = i32::MAX;

/// Where the cap falls among the coarse keys.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// The key of the last candidate that fits.
    pub limit: i32,
    /// How many have a key of at most `limit`: more than the cap if there are ties.
    at_most: usize,
    /// No plain entity outside the searched radius has a key below this.
    pub best_unsearched: i32,
}

/// All of a candidate's place in the cap's order but the tie-break.
#[derive(Clone, Copy)]
struct Standing {
    index: usize,
    pin: u32,
    priority: f32,
    distance: f32,
}

impl Candidates {
    /// There must be at least `cap` observed. `zone_bonus` is the most that any entity could have.
    pub(super) fn find_cut(&mut self, cap: usize, guess: i32, radius: f32, zone_bonus: f32) -> Cut {
        vectorized!(self.level, simd => self.find_cut_with(simd, cap, guess, radius, zone_bonus))
    }

    #[inline(always)]
    fn find_cut_with<S: Simd>(
        &mut self,
        simd: S,
        cap: usize,
        guess: i32,
        radius: f32,
        zone_bonus: f32,
    ) -> Cut {
        let (formula, end) = (self.formula, self.len());
        let mut at = 0;
        while at < end {
            let notes: S::u32s = load(simd, &self.notes, at);
            let (priority, effective) = self.standings(simd, at);
            // Adding the hysteresis back keeps the order, and keeps the value from being negative.
            let unpinned = coarse_keys(
                simd,
                priority,
                formula.hysteresis.farthest_lanes::<S>(effective),
                formula.top,
            );
            let pin = notes & note::PIN;
            let key = pin
                .simd_eq(0)
                .select(unpinned, (S::u32s::splat(simd, note::BEST_PIN) - pin).bitcast());
            let is_observed = (notes & note::GONE).simd_eq(0) & is_before(simd, at, end);
            store(is_observed.select(key, S::i32s::splat(simd, DROPPED)), &mut self.keys, at);
            at += S::u32s::LEN;
        }
        let (limit, at_most) = kth_key(simd, &self.keys[..at], cap, guess);

        // Every step of the formula is monotonic, so the nearest and most favoured case bounds all.
        let nearest = S::f32s::splat(simd, formula.hysteresis.effective(radius, true));
        let priority = formula.priorities(
            simd,
            nearest,
            S::f32s::splat(simd, zone_bonus),
            S::f32s::splat(simd, 0.0),
        );
        let best_unsearched = coarse_keys(
            simd,
            priority,
            formula.hysteresis.farthest_lanes::<S>(nearest),
            formula.top,
        )[0];
        Cut { limit, at_most, best_unsearched }
    }

    /// The unpinned priority and the distance that the cap goes by, for the vector at `at`.
    #[inline(always)]
    fn standings<S: Simd>(&self, simd: S, at: usize) -> (S::f32s, S::f32s) {
        let distance: S::f32s = load(simd, &self.hits.distances, at);
        let is_new = (load::<S, S::u32s>(simd, &self.notes, at) & note::PREVIOUS).simd_eq(0);
        let effective = self.formula.hysteresis.effective_lanes::<S>(distance, !is_new);
        let (zone_bonus, boost) =
            (load(simd, &self.zone_bonuses, at), load(simd, &self.boosts, at));
        (self.formula.priorities(simd, effective, zone_bonus, boost), effective)
    }

    fn standing(&self, index: usize) -> Standing {
        let (priority, distance) = vectorized!(self.level, simd => {
            let (priorities, distances) = self.standings(simd, index);
            (priorities[0], distances[0])
        });
        let pin = self.notes[index] & note::PIN;
        Standing {
            index,
            pin,
            priority: if pin == 0 { priority } else { self.formula.top },
            distance,
        }
    }

    fn compare<T>(&self, a: &Standing, b: &Standing, table: &EntityTable<T>) -> Ordering {
        let tie_break = |standing: &Standing| table.tie_break(self.hits.items[standing.index]);
        (b.pin, b.priority, a.distance)
            .partial_cmp(&(a.pin, a.priority, b.distance))
            .expect("no priority or distance is NaN")
            .then_with(|| tie_break(a).cmp(&tie_break(b)))
    }

    /// Leaves exactly `cap` candidates with a key of at most the cut's limit.
    pub(super) fn settle_ties<T>(&mut self, cut: Cut, cap: usize, table: &EntityTable<T>) {
        if cut.at_most == cap {
            return;
        }
        let tied = (0..self.len()).filter(|&index| self.keys[index] == cut.limit);
        let mut tied: Vec<Standing> = tied.map(|index| self.standing(index)).collect();
        let room = tied.len() - (cut.at_most - cap);
        tied.select_nth_unstable_by(room, |a, b| self.compare(a, b, table));
        tied[room..].iter().for_each(|loser| self.keys[loser.index] = DROPPED);
    }

    /// The place of `slot` in the cap's order, counting from 1, if it is observed.
    pub(super) fn rank_of<T>(&self, slot: u32, table: &EntityTable<T>) -> Option<usize> {
        let own =
            self.standing(self.observed_indexes().find(|&index| self.hits.items[index] == slot)?);
        let ahead = self
            .observed_indexes()
            .filter(|&other| self.compare(&self.standing(other), &own, table).is_lt());
        Some(ahead.count() + 1)
    }

    pub(super) fn observed_indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(|&index| self.notes[index] & note::GONE == 0)
    }
}
