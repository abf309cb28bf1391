//! The priority formula, and the coarse keys that put candidates in the order that it gives.

use fearless_simd::prelude::*;

use super::hysteresis::Hysteresis;
use crate::config::Config;
use crate::ranking::{CoarseKey, coarse_keys};

/// What each shared zone adds.
pub(super) const ZONE_BONUS: f32 = 0.5;

/// `clamp(max_priority - distance * decay + zone_bonus + boost, 0, max_priority)`
#[derive(Clone, Copy, Default)]
pub(super) struct PriorityFormula {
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

    /// The coarse keys of a vector of unpinned candidates, from their effective distances and the
    /// priorities at those.
    #[inline(always)]
    pub fn keys<S: Simd>(&self, simd: S, priorities: S::f32s, effective: S::f32s) -> S::i32s {
        let not_negative = self.hysteresis.farthest_lanes::<S>(effective);
        coarse_keys(simd, priorities, not_negative, self.max_priority)
    }

    /// The lowest key that an unboosted root beyond `radius` can have, with at most this zone
    /// bonus.
    ///
    /// Every step of the formula is monotonic, so the nearest and most favoured case bounds all.
    #[inline(always)]
    pub fn lowest_key_beyond<S: Simd>(&self, simd: S, radius: f32, zone_bonus: f32) -> i32 {
        let nearest = S::f32s::splat(simd, self.hysteresis.effective(radius, true));
        let zone_bonus = S::f32s::splat(simd, zone_bonus);
        let priority = self.priorities(simd, nearest, zone_bonus, S::f32s::splat(simd, 0.0));
        self.keys(simd, priority, nearest)[0]
    }

    /// About the radius beyond which every such root has a higher key than `key`.
    pub fn radius_for_key(&self, key: i32, zone_bonus: f32) -> f32 {
        let radius_to_lose =
            |priority: f32| self.hysteresis.farthest((priority + zone_bonus) / self.decay);
        match CoarseKey::decode(key) {
            CoarseKey::First => 0.0,
            CoarseKey::Top(radius) => radius,
            CoarseKey::Below(lost_priority) => radius_to_lose(lost_priority),
            CoarseKey::Bottom(radius) => radius.max(radius_to_lose(self.max_priority)),
        }
    }
}
