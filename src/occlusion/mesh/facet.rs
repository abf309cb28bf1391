//! One triangle of a mesh, in one cache line.

use crate::geometry::larger;
use crate::occlusion::bounds::{Bounds, Point};
use crate::occlusion::exact::Triangle;

/// One edge of one triangle, in one number.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Side(u32);

impl Side {
    /// What is across an open edge.
    pub const OPEN: Self = Self(u32::MAX);

    /// An edge runs from the corner with its number to the next.
    #[inline(always)]
    pub fn new(facet: u32, edge: usize) -> Self {
        Self(facet << 2 | edge as u32)
    }

    #[inline(always)]
    pub fn facet(self) -> u32 {
        self.0 >> 2
    }

    #[inline(always)]
    pub fn edge(self) -> usize {
        self.0 as usize & 0b11
    }
}

/// By edge, the one after it and the one after that. The last is there to spare a bounds check.
pub(super) const OTHER_EDGES: [[usize; 2]; 4] = [[1, 2], [2, 0], [0, 1], [1, 2]];

#[repr(align(64))]
pub(super) struct Facet {
    /// By axis, the three corners and then the first again.
    pub coordinates: [[f32; 4]; 3],
    /// By edge, the same edge in the triangle across it.
    pub neighbours: [Side; 3],
    /// The longest side of its bounds.
    pub size: f32,
}

impl Facet {
    /// It has no neighbours yet.
    pub fn new([a, b, c]: Triangle) -> Self {
        Self {
            coordinates: [0, 1, 2].map(|axis| [a[axis], b[axis], c[axis], a[axis]]),
            neighbours: [Side::OPEN; 3],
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

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds::of_points(self.corners())
    }

    /// None of it is farther than this from `point`, on any axis.
    #[inline(always)]
    pub fn reach_from(&self, point: Point) -> f32 {
        let [x, y, z] = self.corner(0);
        let [dx, dy, dz] = [x - point[0], y - point[1], z - point[2]];
        larger(larger(dx.abs(), dy.abs()), dz.abs()) + self.size
    }
}
