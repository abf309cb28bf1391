//! The priority formula, for one candidate and for a vector of them.

use fearless_simd::prelude::*;

use super::hysteresis::Hysteresis;
use crate::config::Config;
use crate::ranking::CoarseKey;

/// What each shared zone adds.
pub(super) const ZONE_BONUS: f32 = 0.5;

#[derive(Clone, Copy, Default)]
pub(super) struct PriorityFormula {
    pub top: f32,
    decay: f32,
    pub hysteresis: Hysteresis,
}

impl PriorityFormula {
    pub fn new(config: &Config) -> Self {
        Self {
            top: config.max_priority(),
            decay: config.priority_decay(),
            hysteresis: Hysteresis::of(config),
        }
    }

    /// The unpinned priority.
    #[inline(always)]
    pub fn priorities<S: Simd>(
        &self,
        simd: S,
        distance: S::f32s,
        zone_bonus: S::f32s,
        boost: S::f32s,
    ) -> S::f32s {
        let sum = S::f32s::splat(simd, self.top) - distance * self.decay + zone_bonus + boost;
        let is_positive = sum.simd_gt(0.0) & distance.simd_lt(f32::INFINITY);
        is_positive.select(sum.min(self.top), S::f32s::splat(simd, 0.0))
    }

    /// About how far to search so that nothing farther can have a key as low as `key`.
    pub fn radius_to_beat(&self, key: i32, zone_bonus: f32) -> f32 {
        let radius_at =
            |below_top: f32| self.hysteresis.farthest((below_top + zone_bonus) / self.decay);
        match CoarseKey::decode(key) {
            CoarseKey::First => 0.0,
            CoarseKey::Top(radius) => radius,
            CoarseKey::Below(below_top) => radius_at(below_top),
            CoarseKey::Bottom(radius) => radius.max(radius_at(self.top)),
        }
    }
}
