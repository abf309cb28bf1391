//! Stage 3, select: chooses the observed candidates that fit under the cap.
//!
//! **Reads** a player with its world, and its filtered [`Candidates`] with the horizons of the
//! search that found them.
//!
//! **Fills** a [`Selection`], and **returns** whether that can be used:
//!
//! - `Final`. The selection says which candidates are kept, and has each one's zone bonus and
//!   boost. The kept candidates are the first in the cap's order, among all that the player
//!   observes.
//! - `TooFew` or `InDoubt`. A root beyond a horizon might have been kept, so the selection means
//!   nothing, and the stages must run again with a wider search.
//!
//! The cap's order is by higher tier, higher priority, lower distance, and then by the root's id,
//! the steps below the root, and the entity's own id. Priority and distance allow for hysteresis.
//!
//! Nothing is sorted. Each candidate gets a *coarse key*: an integer that is lower for those that
//! come first, but may tie where the order does not. The key of the last candidate that fits is the
//! *cut*, and only the candidates that tie with it are compared exactly.

use std::cmp::Ordering;

use fearless_simd::prelude::*;

use super::bonus::Bonuses;
use super::candidates::{Candidates, Tier};
use super::priority::PriorityFormula;
use crate::index::Slot;
use crate::ranking::kth_key;
use crate::simd::{VectorLevel, grow, is_before, load, store, vectorized};
use crate::world::{EntityTable, PlayerRef, World};

/// Above the key of every observed candidate.
const DROPPED: i32 = i32::MAX;

pub(super) enum SelectResult {
    /// The cut is `None` if the cap was not filled.
    Final { cut: Option<i32> },
    /// It takes about `shortfall` times as many candidates to fill the cap.
    TooFew { shortfall: f32 },
    /// The cap is filled up to `cut`, but a root beyond a horizon could have a lower key.
    InDoubt { cut: i32 },
}

/// What `select` chose. `keys` has a place for each candidate, and is padded to whole vectors.
pub(super) struct Selection {
    /// How many candidates are kept.
    pub len: usize,
    /// An observed candidate is kept if its key is at most this. With `None` all are, and `keys` is
    /// stale.
    cut: Option<i32>,
    /// The coarse keys, or `DROPPED` for a candidate that is hidden or lost a tie.
    keys: Vec<i32>,
    bonuses: Bonuses,
    pub formula: PriorityFormula,
    pub vector_level: VectorLevel,
}

/// Where the cap falls among the coarse keys.
struct FoundCut {
    /// The key of the last candidate that fits.
    key: i32,
    /// How many have at most that key: more than the cap if there are ties.
    reached: usize,
    /// No root that the search left out has a lower key than this.
    lowest_unsearched: i32,
}

/// All that decides a candidate's exact rank, but for the ids that break ties.
#[derive(Clone, Copy)]
struct CapKey {
    place: usize,
    tier: Tier,
    priority: f32,
    effective_distance: f32,
}

/// `guess` is where the search for the cut starts, and affects only speed.
#[inline]
pub(super) fn select<T>(
    player: &PlayerRef<'_, T>,
    candidates: &Candidates,
    guess: i32,
    selection: &mut Selection,
) -> SelectResult {
    let cap = player.cap();
    let observed = candidates.len - candidates.hidden;
    if observed < cap && !candidates.horizons.is_empty() {
        return SelectResult::TooFew { shortfall: cap as f32 / (observed + 1) as f32 };
    }
    grow(&mut selection.keys, candidates.len);
    selection.bonuses.find(player, candidates);
    if observed < cap {
        selection.len = observed;
        selection.cut = None;
        return SelectResult::Final { cut: None };
    }

    let cut = selection.find_cut(candidates, cap, guess);
    if cut.lowest_unsearched <= cut.key {
        return SelectResult::InDoubt { cut: cut.key };
    }
    if cut.reached > cap {
        selection.drop_ties(candidates, cut.key, cut.reached - cap, &player.world().entities.table);
    }
    selection.len = cap;
    selection.cut = Some(cut.key);
    SelectResult::Final { cut: Some(cut.key) }
}

/// What `emit` reads.
impl Selection {
    /// Whether any candidate may have a zone bonus or a boost.
    #[inline]
    pub fn has_bonuses(&self) -> bool {
        !self.bonuses.are_all_zero()
    }

    /// Which of the vector of candidates at `place` are kept.
    #[inline(always)]
    pub fn keeps<S: Simd>(&self, simd: S, candidates: &Candidates, place: usize) -> S::mask32s {
        let keys: S::i32s = load(simd, &self.keys, place);
        let is_observed = candidates.state_lanes(simd, place).is_observed();
        let fits = keys.simd_le(self.cut.unwrap_or(i32::MAX));
        is_observed & fits & is_before(simd, place, candidates.len)
    }

    /// The priorities that the vector of candidates at `place` would have at `distances`, if they
    /// were not pinned. The caller gives the pinned the highest instead.
    #[inline(always)]
    pub fn priorities<S: Simd>(&self, simd: S, place: usize, distances: S::f32s) -> S::f32s {
        let zone_bonuses = load(simd, &self.bonuses.zone_bonuses, place);
        let boosts = load(simd, &self.bonuses.boosts, place);
        self.formula.priorities(simd, distances, zone_bonuses, boosts)
    }
}

impl Selection {
    pub fn new<T>(world: &World<T>) -> Self {
        Self {
            len: 0,
            cut: None,
            keys: Vec::new(),
            bonuses: Bonuses::default(),
            formula: PriorityFormula::new(&world.config),
            vector_level: world.level,
        }
    }

    /// The rank of `slot` in the cap's order, counting from 1, if it is observed.
    pub fn rank_of<T>(
        &mut self,
        slot: Slot,
        player: &PlayerRef<'_, T>,
        candidates: &Candidates,
    ) -> Option<usize> {
        let place = candidates.observed().find(|&place| candidates.slot(place) == slot)?;
        self.bonuses.find(player, candidates);
        let keys = self.find_keys(candidates);
        let own_key = keys[place];
        let lower = keys.iter().filter(|&&key| key < own_key).count();

        let table = &player.world().entities.table;
        let own = self.cap_key(candidates, place);
        let tied = self.tied_at(candidates, own_key);
        let ahead = tied.filter(|other| compare(other, &own, candidates, table).is_lt());
        Some(lower + ahead.count() + 1)
    }

    /// Gives every candidate its key.
    fn find_keys(&mut self, candidates: &Candidates) -> &[i32] {
        grow(&mut self.keys, candidates.len);
        vectorized!(self.vector_level, simd => self.write_keys(simd, candidates))
    }

    /// Gives every candidate its key, and finds the one at the cap. At least `cap` must be
    /// observed.
    fn find_cut(&mut self, candidates: &Candidates, cap: usize, guess: i32) -> FoundCut {
        debug_assert!(candidates.observed().count() >= cap);
        vectorized!(self.vector_level, simd => {
            let keys = self.write_keys(simd, candidates);
            let (key, reached) = kth_key(simd, keys, cap, guess);
            let mut lowest_unsearched = DROPPED;
            for horizon in &candidates.horizons {
                let lowest = self.formula.lowest_key_beyond(simd, horizon.radius, horizon.favour);
                lowest_unsearched = lowest_unsearched.min(lowest);
            }
            FoundCut { key, reached, lowest_unsearched }
        })
    }

    /// Returns the keys as whole vectors, with `DROPPED` for the hidden and past the end.
    #[inline(always)]
    fn write_keys<S: Simd>(&mut self, simd: S, candidates: &Candidates) -> &[i32] {
        let mut place = 0;
        while place < candidates.len {
            let states = candidates.state_lanes(simd, place);
            let effective = self.effective_distances(simd, candidates, place);
            let priorities = self.priorities(simd, place, effective);
            let unpinned_keys = self.formula.keys(simd, priorities, effective);
            let pinned_keys = self.formula.pinned_keys(simd, states.tiers(), effective);
            let keys = states.is_unpinned().select(unpinned_keys, pinned_keys);
            let is_counted = states.is_observed() & is_before(simd, place, candidates.len);
            store(is_counted.select(keys, S::i32s::splat(simd, DROPPED)), &mut self.keys, place);
            place += S::u32s::LEN;
        }
        &self.keys[..place]
    }

    #[inline(always)]
    fn effective_distances<S: Simd>(
        &self,
        simd: S,
        candidates: &Candidates,
        place: usize,
    ) -> S::f32s {
        let distances = load(simd, &candidates.distances, place);
        let was_visible = candidates.state_lanes(simd, place).was_visible();
        self.formula.hysteresis.effective_lanes::<S>(distances, was_visible)
    }

    /// Drops the last `excess` in the exact order, of the candidates whose key is `cut`.
    fn drop_ties<T>(
        &mut self,
        candidates: &Candidates,
        cut: i32,
        excess: usize,
        table: &EntityTable<T>,
    ) {
        let mut tied: Vec<CapKey> = self.tied_at(candidates, cut).collect();
        let kept = tied.len() - excess;
        tied.select_nth_unstable_by(kept, |a, b| compare(a, b, candidates, table));
        for dropped in &tied[kept..] {
            self.keys[dropped.place] = DROPPED;
        }
    }

    /// The candidates that have this coarse key.
    #[inline]
    fn tied_at(&self, candidates: &Candidates, key: i32) -> impl Iterator<Item = CapKey> {
        let places = (0..candidates.len).filter(move |&place| self.keys[place] == key);
        places.map(|place| self.cap_key(candidates, place))
    }

    fn cap_key(&self, candidates: &Candidates, place: usize) -> CapKey {
        // The formula exists only for vectors, so this takes the first lane of one.
        let (unpinned_priority, effective_distance) = vectorized!(self.vector_level, simd => {
            let effective = self.effective_distances(simd, candidates, place);
            (self.priorities(simd, place, effective)[0], effective[0])
        });
        let tier = candidates.state(place).tier();
        let priority =
            if tier == Tier::UNPINNED { unpinned_priority } else { self.formula.max_priority };
        CapKey { place, tier, priority, effective_distance }
    }
}

/// The cap's exact order.
fn compare<T>(a: &CapKey, b: &CapKey, candidates: &Candidates, table: &EntityTable<T>) -> Ordering {
    let floats = |a: f32, b: f32| a.partial_cmp(&b).expect("no priority or distance is NaN");
    let tie_break = |key: &CapKey| table.tie_break(candidates.slot(key.place));
    let higher_tier_first = b.tier.cmp(&a.tier);
    higher_tier_first
        .then(floats(b.priority, a.priority))
        .then(floats(a.effective_distance, b.effective_distance))
        .then_with(|| tie_break(a).cmp(&tie_break(b)))
}
