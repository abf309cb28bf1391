//! Stage 3, select: chooses the observed candidates that fit under the cap.
//!
//! **Reads** a player with its world, its filtered [`Candidates`], and the [`Search`] that found
//! them.
//!
//! **Fills** a [`Selection`], and **returns** whether that can be used:
//!
//! - `Final`. The selection says which candidates are kept, and has each one's zone bonus and
//!   boost. The kept candidates are the first in the cap's order, among all that the player
//!   observes.
//! - `TooNarrow`. A root beyond the searched radius might have been kept, so the selection means
//!   nothing, and the stages must run again with a wider radius.
//!
//! The cap's order is by higher tier, higher priority, lower distance, and then by the root's id,
//! the steps below the root, and the entity's own id. Priority and distance allow for hysteresis.
//!
//! Nothing is sorted. Each candidate gets a *coarse key*: an integer that is lower for those that
//! come first, but may tie where the order does not. The key of the last candidate that fits is the
//! *cut*, and only the candidates that tie with it are compared exactly.

use std::cmp::Ordering;

use fearless_simd::prelude::*;

use super::candidates::{Candidates, Special, Tier};
use super::priority::{PriorityFormula, ZONE_BONUS};
use crate::index::Slot;
use crate::ranking::kth_key;
use crate::simd::{VectorLevel, grow, is_before, load, store, vectorized};
use crate::world::{EntityTable, PlayerRef, World};

/// Above the key of every observed candidate.
const DROPPED: i32 = i32::MAX;

/// What `gather` and `filter` did.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub radius: f32,
    /// Whether that radius takes in everything that can be in range.
    pub is_complete: bool,
}

/// The two radii are estimates, and affect only speed. The pipeline sees to it that a second search
/// is wider than the first, whatever is wanted here.
pub(super) enum SelectResult {
    /// A search of `enough_radius` would have done. That is infinite if the cap was not filled.
    Final {
        enough_radius: f32,
    },
    TooNarrow {
        wanted_radius: f32,
    },
}

/// What `select` chose. `keys`, `zone_bonuses` and `boosts` have a place for each candidate, and
/// are padded to whole vectors.
#[derive(Default)]
pub(super) struct Selection {
    /// How many candidates are kept.
    pub len: usize,
    /// An observed candidate is kept if its key is at most this. With `None` all are, and `keys` is
    /// stale.
    cut: Option<i32>,
    /// The coarse keys, or `DROPPED` for a candidate that is hidden or lost a tie.
    keys: Vec<i32>,
    zone_bonuses: Vec<f32>,
    boosts: Vec<f32>,
    /// From this place on, the last two columns are all zero.
    bonuses_len: usize,

    /// Entities that are in just the same zones share a *zone set*. Neighbours mostly do, so a
    /// player's bonus is worked out once for each set.
    bonus_by_zone_set: Vec<KnownBonus>,
    pub formula: PriorityFormula,
    pub vector_level: VectorLevel,
}

#[derive(Clone, Copy)]
struct KnownBonus {
    /// The serial of the player whose bonus it is.
    serial: u64,
    bonus: f32,
}

impl KnownBonus {
    /// Serials count up from 0, so no player has this one.
    const NOBODYS: Self = Self { serial: u64::MAX, bonus: 0.0 };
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

/// `last_cut` is where the player's cut fell before, and where the search for this one starts. It
/// is overwritten with each cut that is found, and affects only speed.
#[inline]
pub(super) fn select<T>(
    player: &PlayerRef<'_, T>,
    candidates: &Candidates,
    search: Search,
    last_cut: &mut i32,
    selection: &mut Selection,
) -> SelectResult {
    let cap = player.cap();
    let observed = candidates.len - candidates.hidden;
    if observed < cap && !search.is_complete {
        // On a plane, the number found goes with the square of the radius.
        let shortfall = cap as f32 / (observed + 1) as f32;
        return SelectResult::TooNarrow { wanted_radius: search.radius * shortfall.sqrt() };
    }
    selection.find_bonuses(player, candidates);
    if observed < cap {
        selection.len = observed;
        selection.cut = None;
        return SelectResult::Final { enough_radius: f32::INFINITY };
    }

    let most_zone_bonus = ZONE_BONUS * player.state.zones.len() as f32;
    let cut = selection.find_cut(candidates, cap, *last_cut, search.radius, most_zone_bonus);
    *last_cut = cut.key;
    let radius = selection.formula.radius_for_key(cut.key, most_zone_bonus);
    if !search.is_complete && cut.lowest_unsearched <= cut.key {
        return SelectResult::TooNarrow { wanted_radius: radius };
    }
    if cut.reached > cap {
        selection.drop_ties(candidates, cut.key, cut.reached - cap, &player.world().entities.table);
    }
    selection.len = cap;
    selection.cut = Some(cut.key);
    SelectResult::Final { enough_radius: radius }
}

/// What `emit` reads.
impl Selection {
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
        let zone_bonuses = load(simd, &self.zone_bonuses, place);
        let boosts = load(simd, &self.boosts, place);
        self.formula.priorities(simd, distances, zone_bonuses, boosts)
    }
}

impl Selection {
    /// Call it once a tick, before any player.
    pub fn reset<T>(&mut self, world: &World<T>) {
        self.bonus_by_zone_set.clear();
        self.bonus_by_zone_set.resize(world.zones.sets.set_count(), KnownBonus::NOBODYS);
        self.formula = PriorityFormula::new(&world.config);
        self.vector_level = world.level;
    }

    /// The rank of `slot` in the cap's order, counting from 1, if it is observed.
    pub fn rank_of<T>(
        &mut self,
        slot: Slot,
        player: &PlayerRef<'_, T>,
        candidates: &Candidates,
    ) -> Option<usize> {
        let place = candidates.observed().find(|&place| candidates.slot(place) == slot)?;
        self.find_bonuses(player, candidates);
        let table = &player.world().entities.table;
        let own = self.cap_key(candidates, place);
        let others = candidates.observed().map(|other| self.cap_key(candidates, other));
        let ahead = others.filter(|other| compare(other, &own, candidates, table).is_lt());
        Some(ahead.count() + 1)
    }

    /// Fills in what each candidate adds to its priority. A child has what its root has.
    #[inline]
    fn find_bonuses<T>(&mut self, player: &PlayerRef<'_, T>, candidates: &Candidates) {
        grow(&mut self.keys, candidates.len);
        grow(&mut self.zone_bonuses, candidates.len);
        grow(&mut self.boosts, candidates.len);
        // Most players have no bonus at all, so the columns are cleared only after one who had.
        if self.bonuses_len > 0 {
            self.zone_bonuses[..self.bonuses_len].fill(0.0);
            self.boosts[..self.bonuses_len].fill(0.0);
            self.bonuses_len = 0;
        }
        if !player.state.zones.is_empty() {
            self.find_zone_bonuses(player, candidates);
            self.bonuses_len = candidates.len;
        }
        let entities = &player.world().entities;
        // A parent comes before its children, so copying from it passes the root's all the way
        // down.
        for &Special { place, parent } in &candidates.special {
            if let Some(parent) = parent {
                self.zone_bonuses[place] = self.zone_bonuses[parent];
                self.boosts[place] = self.boosts[parent];
            } else if let Some(boost) = entities.boost(candidates.slot(place)) {
                self.boosts[place] = boost;
                self.bonuses_len = candidates.len;
            }
        }
    }

    fn find_zone_bonuses<T>(&mut self, player: &PlayerRef<'_, T>, candidates: &Candidates) {
        let zone_sets = &player.world().zones.sets;
        let serial = player.state.registration.serial;
        for (zone_bonus, slot) in self.zone_bonuses.iter_mut().zip(candidates.slot_list().iter()) {
            // With no entity in any zone there are no sets, and every bonus stays zero.
            let Some(set) = zone_sets.set_of(slot) else { return };
            let known = &mut self.bonus_by_zone_set[set];
            if known.serial != serial {
                let bonus = ZONE_BONUS * player.shared_zones(slot).count() as f32;
                *known = KnownBonus { serial, bonus };
            }
            *zone_bonus = known.bonus;
        }
    }

    /// Gives every candidate its key, and finds the one at the cap. At least `cap` must be
    /// observed.
    fn find_cut(
        &mut self,
        candidates: &Candidates,
        cap: usize,
        guess: i32,
        radius: f32,
        most_zone_bonus: f32,
    ) -> FoundCut {
        debug_assert!(candidates.observed().count() >= cap);
        vectorized!(self.vector_level, simd => {
            let keys = self.write_keys(simd, candidates);
            let (key, reached) = kth_key(simd, keys, cap, guess);
            let lowest_unsearched = self.formula.lowest_key_beyond(simd, radius, most_zone_bonus);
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
            // The pinned get the keys 0 to 3, which are below all of the formula's.
            let pinned_keys = S::u32s::splat(simd, Tier::FOLLOWED.0) - states.tiers();
            let keys = states.is_unpinned().select(unpinned_keys, pinned_keys.bitcast());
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
        let tied = (0..candidates.len).filter(|&place| self.keys[place] == cut);
        let mut tied: Vec<CapKey> = tied.map(|place| self.cap_key(candidates, place)).collect();
        let kept = tied.len() - excess;
        tied.select_nth_unstable_by(kept, |a, b| compare(a, b, candidates, table));
        for dropped in &tied[kept..] {
            self.keys[dropped.place] = DROPPED;
        }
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
