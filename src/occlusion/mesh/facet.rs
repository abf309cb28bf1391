//! One triangle of a mesh, in one cache line.

use crate::occlusion::bounds::{Bounds, Point, larger};
use crate::occlusion::exact::Triangle;

/// The neighbour across an open edge.
pub(super) const OPEN: u32 = u32::MAX;

#[repr(align(64))]
pub(super) struct Facet {
    /// By axis, the three corners and then the first again.
    pub coordinates: [[f32; 4]; 3],
    /// Across the edge from each corner to the next.
    pub neighbours: [u32; 3],
    /// The longest side of its bounds.
    pub size: f32,
}

impl Facet {
    /// It has no neighbours yet.
    pub fn new([a, b, c]: Triangle) -> Self {
        Self {
            coordinates: [0, 1, 2].map(|axis| [a[axis], b[axis], c[axis], a[axis]]),
            neighbours: [OPEN; 3],
            size: Bounds::of_points([a, b, c]).longest_side(),
        }
    }

    /// Corner 3 is corner 0 again.
    #[inline(always)]
    pub fn corner(&self, number: usize) -> Point {
        let [x, y, z] = &self.coordinates;
        [x[number], y[number], z[number]]
    }

    #[inline(always)]
    pub fn corners(&self) -> Triangle {
        [self.corner(0), self.corner(1), self.corner(2)]
    }

    /// None of it is farther than this from `point`, on any axis.
    #[inline(always)]
    pub fn reach_from(&self, point: Point) -> f32 {
        let [x, y, z] = self.corner(0);
        let [dx, dy, dz] = [x - point[0], y - point[1], z - point[2]];
        larger(larger(dx.abs(), dy.abs()), dz.abs()) + self.size
    }
}
