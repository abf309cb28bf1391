//! The priority formula, and the coarse keys that put candidates in the order that it gives.

use fearless_simd::prelude::*;

use super::candidates::Tier;
use super::hysteresis::Hysteresis;
use crate::config::Config;
use crate::ranking::{CoarseKey, coarse_keys, first_keys};

/// What each shared zone adds.
pub(super) const ZONE_BONUS: f32 = 0.5;

/// The most that some roots can have in their favour.
#[derive(Clone, Copy)]
pub(super) struct Favour {
    /// They may be always visible, though never pinned any higher.
    pub may_be_pinned: bool,
    pub zone_bonus: f32,
    pub boost: f32,
}

/// `clamp(max_priority - distance * decay + zone_bonus + boost, 0, max_priority)`
#[derive(Clone, Copy, Default)]
pub(crate) struct PriorityFormula {
    pub max_priority: f32,
    decay: f32,
    pub hysteresis: Hysteresis,
}

impl PriorityFormula {
    pub fn new(config: &Config) -> Self {
        Self {
            max_priority: config.max_priority(),
            decay: config.priority_decay(),
            hysteresis: Hysteresis::of(config),
        }
    }

    /// The priorities of a vector of unpinned candidates. An infinite distance gives 0.
    #[inline(always)]
    pub fn priorities<S: Simd>(
        &self,
        simd: S,
        distances: S::f32s,
        zone_bonuses: S::f32s,
        boosts: S::f32s,
    ) -> S::f32s {
        let max = S::f32s::splat(simd, self.max_priority);
        let sum = max - distances * self.decay + zone_bonuses + boosts;
        let is_positive = sum.simd_gt(0.0) & distances.simd_lt(f32::INFINITY);
        is_positive.select(sum.min(max), S::f32s::splat(simd, 0.0))
    }

    /// What [`priorities`](Self::priorities) gives for one candidate with no bonus or boost.
    #[inline]
    pub fn plain_priority(&self, distance: f32) -> f32 {
        let priority = self.max_priority - distance * self.decay;
        if priority > 0.0 && distance < f32::INFINITY { priority } else { 0.0 }
    }

    /// The coarse keys of a vector of unpinned candidates, from their effective distances and the
    /// priorities at those.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, priorities: S::f32s, effective: S::f32s) -> S::i32s {
        let not_negative = self.hysteresis.farthest_lanes::<S>(effective);
        coarse_keys(simd, priorities, not_negative, self.max_priority)
    }

    /// The coarse keys of a vector of pinned candidates, which are below those of all others.
    ///
    /// The three highest tiers have a key each. There may be thousands that are always visible, so
    /// theirs go by distance.
    #[inline(always)]
    pub fn pinned_keys<S: Simd>(&self, simd: S, tiers: S::u32s, effective: S::f32s) -> S::i32s {
        let of_tier: S::i32s = (S::u32s::splat(simd, Tier::FOLLOWED.0) - tiers).bitcast();
        let of_distance = first_keys::<S>(self.hysteresis.farthest_lanes::<S>(effective));
        tiers.simd_eq(Tier::ALWAYS_VISIBLE.0).select(of_distance.max(of_tier), of_tier)
    }

    /// The lowest key that a root can have at `radius` or beyond, or any child of it.
    ///
    /// Every step of the formula is monotonic, so the nearest and most favoured case bounds all.
    #[inline(always)]
    pub(super) fn lowest_key_beyond<S: Simd>(&self, simd: S, radius: f32, favour: Favour) -> i32 {
        let nearest = S::f32s::splat(simd, self.hysteresis.effective(radius, true));
        if favour.may_be_pinned {
            let tier = S::u32s::splat(simd, Tier::ALWAYS_VISIBLE.0);
            return self.pinned_keys(simd, tier, nearest)[0];
        }
        let zone_bonus = S::f32s::splat(simd, favour.zone_bonus);
        let priority =
            self.priorities(simd, nearest, zone_bonus, S::f32s::splat(simd, favour.boost));
        self.keys(simd, priority, nearest)[0]
    }

    /// About the radius beyond which every such root has a higher key than `key`. It may be
    /// negative, or NaN.
    #[inline]
    pub(super) fn radius_for_key(&self, key: i32, favour: Favour) -> f32 {
        // A priority has not fallen until it has done so by more than rounding hides.
        let head_start = favour.zone_bonus + favour.boost + 4.0 * f32::EPSILON * self.max_priority;
        let radius_to_lose =
            |priority: f32| self.hysteresis.farthest((priority + head_start) / self.decay);
        match CoarseKey::decode(key) {
            CoarseKey::First(radius) if favour.may_be_pinned => radius,
            _ if favour.may_be_pinned => f32::INFINITY,
            CoarseKey::First(_) => 0.0,
            CoarseKey::Top(radius) => radius.min(radius_to_lose(0.0)),
            CoarseKey::Below(lost_priority) => radius_to_lose(lost_priority),
            CoarseKey::Bottom(radius) => radius.max(radius_to_lose(self.max_priority)),
        }
    }
}
