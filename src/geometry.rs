//! Points and distances.

use std::fmt;

/// The largest magnitude that a coordinate may have.
pub(crate) const MAX_COORDINATE: f32 = 1e9;

/// A point: three `f32`s, made from an array or tuple of two or three. No axis is special.
///
/// ```
/// use purview::Position;
///
/// assert_eq!(Position::from([3.0, 4.0]).distance((0.0, 0.0, 0.0)), 5.0);
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Position(pub(crate) [f32; 3]);

impl Position {
    /// The point with these coordinates.
    #[inline]
    pub const fn new(x: f32, y: f32, z: f32) -> Self {
        Self([x, y, z])
    }

    /// The first coordinate.
    #[inline]
    pub const fn x(self) -> f32 {
        self.0[0]
    }

    /// The second coordinate.
    #[inline]
    pub const fn y(self) -> f32 {
        self.0[1]
    }

    /// The third coordinate: 0 for a point that was made from two.
    #[inline]
    pub const fn z(self) -> f32 {
        self.0[2]
    }

    /// All three coordinates.
    #[inline]
    pub const fn to_array(self) -> [f32; 3] {
        self.0
    }

    /// The distance to `other`, rounded exactly as views and sweeps round it.
    #[inline]
    pub fn distance(self, other: impl Into<Self>) -> f32 {
        let offset = self.offset_to(other.into());
        dot(offset, offset).sqrt()
    }

    #[inline]
    pub(crate) fn offset_to(self, other: Self) -> [f32; 3] {
        [other.x() - self.x(), other.y() - self.y(), other.z() - self.z()]
    }

    #[inline]
    pub(crate) fn midpoint(self, other: Self) -> Self {
        Self([0, 1, 2].map(|axis| (self.0[axis] + other.0[axis]) / 2.0))
    }

    /// False for NaN too.
    #[inline]
    pub(crate) fn is_valid(self) -> bool {
        // Without the sign, bits are in the order of magnitudes, and NaN is above every number.
        self.bits().iter().all(|bits| bits << 1 <= MAX_COORDINATE.to_bits() << 1)
    }

    #[inline]
    pub(crate) fn bits(self) -> [u32; 3] {
        [self.x().to_bits(), self.y().to_bits(), self.z().to_bits()]
    }
}

/// The distance to the edge of something, or 0 from inside it. It never falls as the centre gets
/// farther, and never rises with the radius, however it is rounded.
#[inline]
pub(crate) fn distance_to_edge(to_centre: f32, radius: f32) -> f32 {
    if to_centre > radius { to_centre - radius } else { 0.0 }
}

#[inline]
pub(crate) fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Comparing is quicker than `f32::min`, which allows for NaN. If either is NaN, this gives `b`.
#[inline(always)]
pub(crate) fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// As [`smaller`], in place of `f32::max`.
#[inline(always)]
pub(crate) fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// A cone with no end, whose apex is the origin.
#[derive(Clone, Copy)]
pub(crate) struct Facing {
    heading: [f32; 3],
    length: f32,
    least_cosine: f32,
}

impl Facing {
    /// It is `degrees` wide from edge to edge. With a heading of length 0 it holds nothing.
    pub fn new(heading: [f32; 3], degrees: f32) -> Self {
        // A hair wider, so that rounding does not lose an exact edge.
        let least_cosine = (degrees.clamp(0.0, 360.0) / 2.0).to_radians().cos() - 1e-6;
        Self { heading, length: 0.0, least_cosine }.turned_to(heading)
    }

    /// It spares the cosine that [`new`](Self::new) takes.
    #[inline]
    pub fn turned_to(self, heading: [f32; 3]) -> Self {
        Self { heading, length: dot(heading, heading).sqrt(), ..self }
    }

    /// The edges and the apex are inside.
    #[inline]
    pub fn holds(&self, offset: [f32; 3]) -> bool {
        let Self { heading, length, least_cosine } = *self;
        length > 0.0 && dot(heading, offset) >= least_cosine * length * dot(offset, offset).sqrt()
    }
}

impl From<[f32; 2]> for Position {
    #[inline]
    fn from([x, y]: [f32; 2]) -> Self {
        Self([x, y, 0.0])
    }
}

impl From<[f32; 3]> for Position {
    #[inline]
    fn from(coordinates: [f32; 3]) -> Self {
        Self(coordinates)
    }
}

impl From<(f32, f32)> for Position {
    #[inline]
    fn from((x, y): (f32, f32)) -> Self {
        Self([x, y, 0.0])
    }
}

impl From<(f32, f32, f32)> for Position {
    #[inline]
    fn from((x, y, z): (f32, f32, f32)) -> Self {
        Self([x, y, z])
    }
}

impl From<Position> for [f32; 3] {
    #[inline]
    fn from(position: Position) -> Self {
        position.0
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({:?}, {:?}, {:?})", self.x(), self.y(), self.z())
    }
}
