//! The segment between a shaft's centres, for quick tests of triangles.
//!
//! A line passes through a triangle if it makes a volume of the same sign with each of the three
//! edges. A volume is six products of a step, an edge and an offset, and each of those is rounded
//! at most eight times. So it is off by less than 2⁻¹⁸ of the three's largest components multiplied.

use fearless_simd::f32x4;
use fearless_simd::prelude::*;

use super::facet::Facet;
use crate::occlusion::bounds::{Bounds, Point};
use crate::occlusion::exact::{Meeting, meeting, meeting_of_line_through};

const TOLERANCE_SHARE: f32 = 1.0 / (1 << 18) as f32;
/// It covers what is lost where a product is too small for an `f32`.
const LEAST_TOLERANCE: f32 = 1e-25;
const ALL_EDGES: u64 = 0b111;

pub(super) struct Sightline {
    ends: [Point; 2],
    step: [f32; 3],
    longest_step: f32,
}

impl Sightline {
    #[inline(always)]
    pub fn new([from, to]: [Point; 2]) -> Self {
        Self {
            ends: [from, to],
            step: [to[0] - from[0], to[1] - from[1], to[2] - from[2]],
            longest_step: Bounds::of_points([from, to]).longest_side(),
        }
    }

    #[inline(always)]
    pub fn meets<S: Simd>(&self, simd: S, facet: &Facet) -> Meeting {
        let [from, _] = self.ends;
        let [step_x, step_y, step_z] = self.step;
        let x = f32x4::from_slice(simd, &facet.coordinates[0]);
        let y = f32x4::from_slice(simd, &facet.coordinates[1]);
        let z = f32x4::from_slice(simd, &facet.coordinates[2]);
        let edge_x = x.rotate_elements_left::<1>() - x;
        let edge_y = y.rotate_elements_left::<1>() - y;
        let edge_z = z.rotate_elements_left::<1>() - z;
        let volumes = (x - from[0]) * (edge_y * step_z - edge_z * step_y)
            + (y - from[1]) * (edge_z * step_x - edge_x * step_z)
            + (z - from[2]) * (edge_x * step_y - edge_y * step_x);

        let largest = self.longest_step * facet.size * facet.reach_from(from);
        let tolerance = TOLERANCE_SHARE * largest + LEAST_TOLERANCE;
        let positive = volumes.simd_gt(tolerance).to_bitmask();
        let negative = volumes.simd_lt(-tolerance).to_bitmask();
        if (positive != 0) & (negative != 0) {
            Meeting::Misses
        } else if positive | negative == ALL_EDGES {
            meeting_of_line_through(self.ends, &facet.corners())
        } else {
            meeting(self.ends, &facet.corners())
        }
    }
}
