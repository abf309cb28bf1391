//! A part of a step's time, and the piece of a path that lies in it.

use super::actor::Shape;
use crate::geometry::Position;

/// An impact time is rounded to an `f32`, so a piece reaches this far into the spans beside it.
const TIME_MARGIN: f64 = f32::EPSILON as f64;

/// Times run from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: f64,
    end: f64,
}

/// A ball around a piece of a path.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub centre: Position,
    /// The farthest that the piece strays from its centre.
    pub travel: f32,
}

impl Span {
    pub const WHOLE: Self = Self { start: 0.0, end: 1.0 };

    pub fn length(self) -> f32 {
        (self.end - self.start) as f32
    }

    pub fn halves(self) -> [Self; 2] {
        let middle = self.middle();
        [Self { end: middle, ..self }, Self { start: middle, ..self }]
    }

    fn middle(self) -> f64 {
        (self.start + self.end) / 2.0
    }

    /// A time that a span holds is held by exactly one of its halves.
    #[inline]
    pub fn holds(self, time: f32) -> bool {
        let time = f64::from(time);
        self.start <= time && (time < self.end || self.end == Self::WHOLE.end)
    }

    #[inline]
    pub fn piece_of(self, shape: &Shape) -> Piece {
        let centre = point_at(shape, self.middle()).map(|value| value as f32);
        // Far from the origin, rounding the centre can move it by more than the piece is long.
        let squared_distance_at = |time| {
            let point = point_at(shape, time);
            (0..3).map(|axis| (point[axis] - f64::from(centre[axis])).powi(2)).sum::<f64>()
        };
        let to_start = squared_distance_at(self.start - TIME_MARGIN);
        let to_end = squared_distance_at(self.end + TIME_MARGIN);
        Piece { centre: Position(centre), travel: to_start.max(to_end).sqrt() as f32 }
    }
}

#[inline]
fn point_at(shape: &Shape, time: f64) -> [f64; 3] {
    let from = shape.previous.0.map(f64::from);
    let to = shape.position.0.map(f64::from);
    [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * time)
}
