//! Tests of points, segments and triangles that no rounding affects.
//!
//! Each rests on the signs of determinants from `robust`. Those are exact unless an `f64` overflows
//! or underflows, which no product of three differences of `f32`s does.

use robust::{Coord, Coord3D, orient2d, orient3d};

use super::bounds::Point;

pub(super) type Triangle = [Point; 3];

/// Positive if `c` is to the left of the line from `a` to `b`, and zero if it is on it.
#[inline(always)]
pub(super) fn turn(a: [f32; 2], b: [f32; 2], c: [f32; 2]) -> f64 {
    let coord = |[x, y]: [f32; 2]| Coord { x, y };
    orient2d(coord(a), coord(b), coord(c))
}

/// It has the sign of `(b - a) × (c - a) · (d - a)`.
#[inline(always)]
pub(super) fn volume(a: Point, b: Point, c: Point, d: Point) -> f64 {
    let coord = |[x, y, z]: Point| Coord3D { x, y, z };
    -orient3d(coord(a), coord(b), coord(c), coord(d))
}

/// A point as it is seen along `axis`. A left turn there has its normal along that axis.
#[inline(always)]
pub(super) fn along(axis: usize, point: Point) -> [f32; 2] {
    [point[(axis + 1) % 3], point[(axis + 2) % 3]]
}

/// Each component has the sign of that of `(b - a) × (d - c)`.
pub(super) fn cross([a, b]: [Point; 2], [c, d]: [Point; 2]) -> [f64; 3] {
    [0, 1, 2].map(|axis| {
        // With each segment in a plane of its own, their volume is the product that is wanted.
        let lift = |point, height| {
            let [u, v] = along(axis, point);
            [u, v, height]
        };
        volume(lift(a, 0.0), lift(b, 0.0), lift(d, 1.0), lift(c, 1.0))
    })
}

pub(super) fn has_area([a, b, c]: Triangle) -> bool {
    (0..3).any(|axis| turn(along(axis, a), along(axis, b), along(axis, c)) != 0.0)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meeting {
    Misses,
    Crosses,
    /// An end of the segment is on the triangle.
    AtAnEnd,
}

/// How a segment meets a triangle that has an area. Where it would graze an edge or a corner, it
/// counts as shifted by (ε, ε², ε³). So it crosses just one of the triangles at a seam.
#[cold]
pub(super) fn meeting([from, to]: [Point; 2], triangle: &Triangle) -> Meeting {
    let edges = [0, 1, 2].map(|edge| [triangle[edge], triangle[(edge + 1) % 3]]);
    let sides = edges.map(|[a, b]| volume(from, to, a, b));
    if sides.iter().any(|&side| side > 0.0) && sides.iter().any(|&side| side < 0.0) {
        return Meeting::Misses;
    }
    let unshifted = meeting_of_line_through([from, to], triangle);
    if unshifted != Meeting::Crosses {
        return unshifted;
    }
    let is_positive = [0, 1, 2].map(|edge| {
        // Shifting the segment by `s` adds `s · (segment × edge)` to the volume, so the first
        // component that is not zero breaks a tie.
        let [x, y, z] = cross([from, to], edges[edge]);
        [sides[edge], x, y, z].into_iter().find(|&term| term != 0.0).is_some_and(|term| term > 0.0)
    });
    if is_positive == [true; 3] || is_positive == [false; 3] {
        Meeting::Crosses
    } else {
        Meeting::Misses
    }
}

/// As [`meeting`], for a segment whose line is known to pass through the triangle.
#[inline(never)]
pub(super) fn meeting_of_line_through([from, to]: [Point; 2], triangle: &Triangle) -> Meeting {
    let [a, b, c] = *triangle;
    let heights = [volume(a, b, c, from), volume(a, b, c, to)];
    if heights[0] == 0.0 || heights[1] == 0.0 {
        meeting_from_its_plane([from, to], heights, triangle)
    } else if (heights[0] > 0.0) == (heights[1] > 0.0) {
        Meeting::Misses
    } else {
        Meeting::Crosses
    }
}

/// For a segment with at least one end in the triangle's plane, where its height is zero.
#[cold]
fn meeting_from_its_plane(ends: [Point; 2], heights: [f64; 2], triangle: &Triangle) -> Meeting {
    let is_on_it = |end: usize| heights[end] == 0.0 && is_within(ends[end], triangle);
    if is_on_it(0) || is_on_it(1) { Meeting::AtAnEnd } else { Meeting::Misses }
}

/// For a point in the triangle's plane.
fn is_within(point: Point, triangle: &Triangle) -> bool {
    (0..3).all(|axis| {
        let [a, b, c] = triangle.map(|corner| along(axis, corner));
        let point = along(axis, point);
        let turns = [turn(a, b, point), turn(b, c, point), turn(c, a, point)];
        turns.iter().all(|&turn| turn >= 0.0) || turns.iter().all(|&turn| turn <= 0.0)
    })
}
