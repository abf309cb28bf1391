//! Boxes that are aligned with the axes. Each includes its boundary.

use std::array::from_fn;

use crate::geometry::{larger, smaller};

pub(crate) type Point = [f32; 3];

/// A box with this half-size holds every occluder and every eye, wherever its own centre is.
pub(crate) const LARGEST_HALF_SIZE: f32 = 1e10;
/// It is past every corner of every box, and stands in for infinity where that would make a NaN.
pub(super) const FAR: f32 = 1e11;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub low: Point,
    pub high: Point,
}

impl Bounds {
    /// It touches nothing, and adds nothing to a union.
    pub const EMPTY: Self = Self { low: [FAR; 3], high: [-FAR; 3] };

    #[inline(always)]
    pub fn of_points(points: impl IntoIterator<Item = Point>) -> Self {
        let mut bounds = Self::EMPTY;
        for point in points {
            bounds = bounds.union(Self { low: point, high: point });
        }
        bounds
    }

    #[inline(always)]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: from_fn(|axis| smaller(self.low[axis], other.low[axis])),
            high: from_fn(|axis| larger(self.high[axis], other.high[axis])),
        }
    }

    #[inline(always)]
    pub fn touches(&self, other: &Self) -> bool {
        let mut touches = true;
        for axis in 0..3 {
            touches &= (self.low[axis] <= other.high[axis]) & (other.low[axis] <= self.high[axis]);
        }
        touches
    }

    #[inline(always)]
    pub(super) fn holds(&self, other: &Self) -> bool {
        let mut holds = true;
        for axis in 0..3 {
            holds &= (self.low[axis] <= other.low[axis]) & (other.high[axis] <= self.high[axis]);
        }
        holds
    }

    #[inline(always)]
    pub fn holds_point(&self, point: Point) -> bool {
        self.holds(&Self { low: point, high: point })
    }

    /// The corner that is high on the axes whose bits are set in `number`, which is below 8.
    #[inline]
    pub fn corner(&self, number: usize) -> Point {
        from_fn(|axis| if number >> axis & 1 == 1 { self.high[axis] } else { self.low[axis] })
    }

    #[inline]
    pub fn corners(&self) -> [Point; 8] {
        from_fn(|number| self.corner(number))
    }

    #[inline(always)]
    pub(super) fn sides(&self) -> [f32; 3] {
        from_fn(|axis| self.high[axis] - self.low[axis])
    }

    #[inline(always)]
    pub(super) fn longest_side(&self) -> f32 {
        let [x, y, z] = self.sides();
        larger(larger(x, y), z)
    }
}

/// An eye's box or a body's. The centre is kept because rounded corners do not give it back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CentredBox {
    pub centre: Point,
    pub bounds: Bounds,
}

impl CentredBox {
    /// This is the only rounding that affects what is occluded.
    #[inline(always)]
    pub fn new(position: Point, offset: [f32; 3], half_size: [f32; 3]) -> Self {
        let centre: Point = from_fn(|axis| position[axis] + offset[axis]);
        let low = from_fn(|axis| centre[axis] - half_size[axis]);
        let high = from_fn(|axis| centre[axis] + half_size[axis]);
        Self { centre, bounds: Bounds { low, high } }
    }
}
