//! A shaft's faces, one to a lane, for quick tests of edges.
//!
//! A point's *height* above a face is negative inside. Every normal's components add up to 1 in
//! magnitude, and every coordinate is taken from the eye's centre. So no term of a height is larger
//! than the shaft and the point's offset together, and its dozen roundings are off by less than
//! 2⁻²⁰ of that. The tolerance is four times as much, to cover the roundings of a clip too.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

use super::facet::{Facet, OTHER_EDGES};
use crate::occlusion::bounds::Point;
use crate::occlusion::shaft::{DIRECTIONS, Shaft, reaches};

const LANES: usize = 16;
const TOLERANCE_SHARE: f32 = 1.0 / (1 << 18) as f32;
/// It covers what is lost where a product is too small for an `f32`.
const LEAST_TOLERANCE: f32 = 1e-30;

pub(super) struct Faces<S: Simd> {
    origin: Point,
    /// The longest side of the shaft's bounds.
    size: f32,
    /// By axis.
    normals: [f32x16<S>; 3],
    offsets: f32x16<S>,
}

impl<S: Simd> Faces<S> {
    #[inline(always)]
    pub fn new(simd: S, shaft: &Shaft) -> Self {
        let origin = shaft.eye.centre;
        let [x, y, z] = origin;
        let of_origin = [x, y, z, -x, -y, -z];
        let bounds = shaft.bounds();

        // A lane that is not used has everything far inside it.
        let mut weights = [[0.0; LANES]; DIRECTIONS];
        let mut offsets = [f32::MAX; LANES];
        for (direction, reach) in reaches(bounds).into_iter().enumerate() {
            weights[direction][direction] = 1.0;
            offsets[direction] = reach - of_origin[direction];
        }
        let mut lane = DIRECTIONS;
        shaft.for_each_bevel(
            #[inline(always)]
            |bevel| {
                let [first, second] = bevel.directions;
                let gain = bevel.body_corner[0] - bevel.eye_corner[0];
                let loss = bevel.eye_corner[1] - bevel.body_corner[1];
                let normal = [loss / (gain + loss), gain / (gain + loss)];
                weights[first][lane] = normal[0];
                weights[second][lane] = normal[1];
                offsets[lane] = normal[0] * (bevel.eye_corner[0] - of_origin[first])
                    + normal[1] * (bevel.eye_corner[1] - of_origin[second]);
                lane += 1;
            },
        );
        let mut normals = [f32x16::splat(simd, 0.0); 3];
        for axis in 0..3 {
            let up = f32x16::from_slice(simd, &weights[axis]);
            normals[axis] = up - f32x16::from_slice(simd, &weights[axis + 3]);
        }
        let offsets = f32x16::from_slice(simd, &offsets);
        Self { origin, size: bounds.longest_side(), normals, offsets }
    }

    #[inline(always)]
    fn heights(&self, [x, y, z]: Point) -> f32x16<S> {
        let [along_x, along_y, along_z] = self.normals;
        let [from_x, from_y, from_z] = self.origin;
        (along_x * (x - from_x) + along_y * (y - from_y)) + (along_z * (z - from_z) - self.offsets)
    }

    /// Whether each of the two edges after `known`, in a triangle, touches the shaft.
    #[inline(always)]
    pub fn other_edges_within(
        &self,
        simd: S,
        shaft: &Shaft,
        facet: &Facet,
        known: usize,
    ) -> [bool; 2] {
        let tolerance =
            TOLERANCE_SHARE * (self.size + facet.reach_from(self.origin)) + LEAST_TOLERANCE;
        let [next, last] = OTHER_EDGES[known];
        let [a, b, c] = [facet.corner(next), facet.corner(last), facet.corner(known)];
        let at_b = self.heights(b);
        let first = contact(simd, self.heights(a), at_b, tolerance);
        let second = contact(simd, at_b, self.heights(c), tolerance);
        if (first.is_possible == first.is_certain) & (second.is_possible == second.is_certain) {
            return [first.is_certain, second.is_certain];
        }
        [shaft.touches([a, b]), shaft.touches([b, c])]
    }
}

/// What rounded arithmetic can tell of whether an edge touches a shaft.
struct Contact {
    is_possible: bool,
    is_certain: bool,
}

/// For the edge between two points with these heights. It has no branch, since each would be a coin
/// toss.
#[inline(always)]
fn contact<S: Simd>(simd: S, from: f32x16<S>, to: f32x16<S>, tolerance: f32) -> Contact {
    // The edge is clipped to a shaft that is larger by the tolerance.
    let starts_outside = from.simd_gt(tolerance);
    let ends_outside = to.simd_gt(tolerance);
    let fall = from - to;
    let passes_at = (from - tolerance) / fall;
    let enters = starts_outside.select(passes_at, f32x16::splat(simd, 0.0)).reduce_max();
    let leaves = ends_outside.select(passes_at, f32x16::splat(simd, 1.0)).reduce_min();
    let is_possible = (starts_outside & ends_outside).all_false() & (enters <= leaves);

    let middle = from - fall * ((enters + leaves) / 2.0);
    Contact { is_possible, is_certain: is_possible & middle.simd_lt(-tolerance).all_true() }
}
