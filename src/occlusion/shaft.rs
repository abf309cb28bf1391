//! The convex hull of an eye's box and a body's.
//!
//! Its faces are those of its bounds, and *bevels*. There are six *directions*, which are up and
//! down each axis. Wherever the body reaches farther in one direction and the eye in another, a bevel
//! joins their corners. Each bevel is parallel to the third axis, and there are at most eight.

use std::array::from_fn;

use super::bounds::{Bounds, CentredBox, Point};
use super::exact::{along, cross, turn, volume};
use crate::index::set_bits;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shaft {
    pub eye: CentredBox,
    pub body: CentredBox,
}

/// 0 to 2 are up the axes, and 3 to 5 are down them.
pub(super) type Direction = usize;

pub(super) const DIRECTIONS: usize = 6;

/// How far a box reaches in each direction. A point is a box with no size.
#[inline(always)]
pub(super) fn reaches(Bounds { low, high }: Bounds) -> [f32; DIRECTIONS] {
    [high[0], high[1], high[2], -low[0], -low[1], -low[2]]
}

/// A slanted face. Its coordinates are how far something reaches in its two directions.
#[derive(Clone, Copy, Default)]
pub(super) struct Bevel {
    /// The body reaches farther than the eye in the first, and less far in the second.
    pub directions: [Direction; 2],
    pub eye_corner: [f32; 2],
    pub body_corner: [f32; 2],
}

impl Bevel {
    #[inline(always)]
    pub fn is_outside(&self, point: [f32; 2]) -> bool {
        turn(self.eye_corner, self.body_corner, point) > 0.0
    }
}

impl Shaft {
    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        self.eye.bounds.union(self.body.bounds)
    }

    #[inline(always)]
    pub(super) fn centres(&self) -> [Point; 2] {
        [self.eye.centre, self.body.centre]
    }

    #[inline(always)]
    pub(super) fn for_each_bevel(&self, mut visit: impl FnMut(Bevel)) {
        let eye = reaches(self.eye.bounds);
        let body = reaches(self.body.bounds);
        let mut body_leads = 0;
        let mut eye_leads = 0;
        for direction in 0..DIRECTIONS {
            body_leads |= u64::from(body[direction] > eye[direction]) << direction;
            eye_leads |= u64::from(eye[direction] > body[direction]) << direction;
        }
        for first in set_bits(body_leads) {
            let same_axis = 0b1001 << (first % 3);
            for second in set_bits(eye_leads & !same_axis) {
                visit(Bevel {
                    directions: [first, second],
                    eye_corner: [eye[first], eye[second]],
                    body_corner: [body[first], body[second]],
                });
            }
        }
    }

    /// Two convex shapes are apart exactly if a plane separates them that is a face of one, or is
    /// parallel to an edge of each. The shaft's edges run along the axes, or from a corner of the
    /// eye's box to the like corner of the body's.
    #[inline(never)]
    pub(super) fn touches(&self, segment: [Point; 2]) -> bool {
        self.bounds().touches(&Bounds::of_points(segment))
            && !self.is_past_a_bevel(segment)
            && !(0..3).any(|axis| self.is_beside(segment, axis))
            && !(0..8).any(|corner| self.passes_outside_edge(segment, corner))
    }

    fn is_past_a_bevel(&self, segment: [Point; 2]) -> bool {
        let ends = segment.map(|end| reaches(Bounds::of_points([end])));
        let mut is_past = false;
        self.for_each_bevel(|bevel| {
            let [first, second] = bevel.directions;
            is_past |= ends.iter().all(|end| bevel.is_outside([end[first], end[second]]));
        });
        is_past
    }

    /// Whether, seen along `axis`, the whole shaft is to one side of the segment's line.
    fn is_beside(&self, [from, to]: [Point; 2], axis: usize) -> bool {
        let side = |corner: &Point| turn(along(axis, from), along(axis, to), along(axis, *corner));
        let corners = [self.eye.bounds.corners(), self.body.bounds.corners()];
        let corners = corners.as_flattened();
        corners.iter().all(|corner| side(corner) > 0.0)
            || corners.iter().all(|corner| side(corner) < 0.0)
    }

    /// Whether the plane that holds the edge between two like corners, and is parallel to the
    /// segment, has the shaft on one side and the segment on the other.
    fn passes_outside_edge(&self, segment: [Point; 2], corner: usize) -> bool {
        let edge = [self.eye.bounds.corner(corner), self.body.bounds.corner(corner)];
        let normal = cross(segment, edge);
        // It has the sign of `normal · (segment[0] - edge[0])`.
        let side = volume(segment[0], segment[1], edge[0], edge[1]);
        // These corners must be the farthest of their boxes towards the segment's side.
        let outwards: [f64; 3] = from_fn(|axis| if corner >> axis & 1 == 1 { 1.0 } else { -1.0 });
        side != 0.0 && (0..3).all(|axis| normal[axis] * side.signum() * outwards[axis] >= 0.0)
    }
}
