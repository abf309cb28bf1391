//! Where a search looks, and which cells that takes in.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, mask32x8};

use super::cell::Cell;
use crate::geometry::{Position, larger};
use crate::spatial::grid::padded;

/// A ball, of which only the part in a box is of interest.
///
/// A cell's gap from the centre is worked out by the same steps as a point's distance. Each step is
/// monotonic, so the gap rounds to no more than the distance of any point inside.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    pub(super) centre: [f32; 3],
    pub(super) squared_radius: f32,
    pub(super) low: [f32; 3],
    pub(super) high: [f32; 3],
}

impl Region {
    /// It takes in every point whose rounded distance from `centre` is at most `radius`, and
    /// perhaps a few that are a hair farther.
    #[inline]
    pub fn ball(Position(centre): Position, radius: f32) -> Self {
        let radius = padded(radius);
        let low = centre.map(|value| value - radius);
        let high = centre.map(|value| value + radius);
        Self { centre, squared_radius: radius * radius, low, high }
    }

    /// A search may then leave out what is not within `half_size` of `centre` on each axis.
    pub fn cut_to_box(mut self, centre: Position, half_size: [f32; 3]) -> Self {
        for (axis, half) in half_size.into_iter().enumerate() {
            self.low[axis] = self.low[axis].max(centre.0[axis] - padded(half));
            self.high[axis] = self.high[axis].min(centre.0[axis] + padded(half));
        }
        self
    }

    #[inline(always)]
    pub(super) fn ball_meets(&self, cell: &Cell) -> bool {
        let mut square = 0.0;
        for axis in 0..3 {
            let centre = self.centre[axis];
            let gap = larger(larger(cell.low[axis] - centre, centre - cell.high[axis]), 0.0);
            square += gap * gap;
        }
        square <= self.squared_radius
    }

    /// Which eighths of a split cell meet both the ball and the box.
    #[inline(always)]
    pub(super) fn eighths_met<S: Simd>(&self, simd: S, cell: &Cell) -> mask32x8<S> {
        let eighths = i32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]);
        let mut meets_box = eighths.simd_ge(0);
        let mut square = f32x8::splat(simd, 0.0);
        for axis in 0..3 {
            let is_lower = (eighths & (1 << axis)).simd_eq(0);
            let middle = f32x8::splat(simd, cell.centre(axis));
            let low = is_lower.select(f32x8::splat(simd, cell.low[axis]), middle);
            let high = is_lower.select(middle, f32x8::splat(simd, cell.high[axis]));
            meets_box &= high.simd_gt(self.low[axis]) & low.simd_le(self.high[axis]);
            let centre = f32x8::splat(simd, self.centre[axis]);
            let gap = (low - centre).max(centre - high).max(0.0);
            square += gap * gap;
        }
        meets_box & square.simd_le(self.squared_radius)
    }
}
