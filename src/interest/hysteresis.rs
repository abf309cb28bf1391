//! The one home of hysteresis: an entity that was in a player's previous view counts as that much
//! nearer, both for the range and for the cap.
//!
//! The distance less that credit is the *effective distance*. It may be negative. A view reports
//! the true distance.

use fearless_simd::prelude::*;

use crate::config::Config;

#[derive(Clone, Copy, Default)]
pub(crate) struct Hysteresis(f32);

impl Hysteresis {
    #[inline]
    pub fn of(config: &Config) -> Self {
        Self(config.hysteresis())
    }

    /// If so, it does not matter what was in the previous view.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.0 == 0.0
    }

    #[inline]
    pub fn effective(self, distance: f32, was_visible: bool) -> f32 {
        if was_visible { distance - self.0 } else { distance }
    }

    /// [`effective`](Self::effective), for a vector.
    #[inline(always)]
    pub fn effective_lanes<S: Simd>(self, distances: S::f32s, was_visible: S::mask32s) -> S::f32s {
        was_visible.select(distances - self.0, distances)
    }

    /// The farthest that an entity with this effective distance can be: how far to search for it.
    #[inline]
    pub fn farthest(self, effective: f32) -> f32 {
        effective + self.0
    }

    /// [`farthest`](Self::farthest), for a vector. It keeps their order, and none is then negative.
    #[inline(always)]
    pub fn farthest_lanes<S: Simd>(self, effective: S::f32s) -> S::f32s {
        effective + self.0
    }
}
