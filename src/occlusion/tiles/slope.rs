//! Which tiles of a row are inside one bevel of a flat shaft.

use std::ops::RangeInclusive;

use super::lines::Lines;
use crate::occlusion::shaft::Bevel;

/// Where a bevel crosses a row is off by far less than this share of the terms that it is made of.
const MARGIN_SHARE: f64 = 1.0 / (1_u64 << 45) as f64;

/// A bevel, by the ground's x and y.
pub(super) struct Slope {
    bevel: Bevel,
    /// Which of the bevel's two coordinates goes with x.
    x: usize,
    faces_right: bool,
    faces_up: bool,
    /// How far its coordinate for x moves with the other.
    run: f64,
}

impl Slope {
    pub fn new(bevel: Bevel) -> Self {
        let x = usize::from(!bevel.directions[0].is_multiple_of(3));
        let step = |at: usize| f64::from(bevel.body_corner[at]) - f64::from(bevel.eye_corner[at]);
        Self {
            bevel,
            x,
            faces_right: bevel.directions[x] == 0,
            faces_up: bevel.directions[1 - x] == 1,
            run: step(x) / step(1 - x),
        }
    }

    /// Those of `columns` whose tiles, in the row with these sides, are not wholly outside it. The row
    /// must touch the shaft, so there is at least one.
    #[inline]
    pub fn narrow(
        &self,
        columns: RangeInclusive<usize>,
        [bottom, top]: [f32; 2],
        lines: &Lines,
    ) -> RangeInclusive<usize> {
        let (first, last) = columns.into_inner();
        // A tile is outside if even its innermost corner is.
        let least_y = if self.faces_up { bottom } else { -top };
        let outermost = match self.column_crossed_at(least_y, lines) {
            Some(column) => column.max(first).min(last),
            None => self.outermost_inside(first, last, least_y, lines),
        };
        if self.faces_right { first..=outermost } else { outermost..=last }
    }

    /// `None` if that is too close to call.
    #[inline]
    fn column_crossed_at(&self, least_y: f32, lines: &Lines) -> Option<usize> {
        let start = f64::from(self.bevel.eye_corner[self.x]);
        let step = (f64::from(least_y) - f64::from(self.bevel.eye_corner[1 - self.x])) * self.run;
        let crossing = if self.faces_right { start + step } else { -(start + step) };
        let margin = MARGIN_SHARE * (start.abs() + step.abs());
        let column = lines.guess(crossing as f32);
        let [left, right] = lines.sides(column);
        (f64::from(left) < crossing - margin && crossing + margin < f64::from(right))
            .then_some(column)
    }

    /// A binary search, in exact arithmetic.
    #[inline(never)]
    fn outermost_inside(&self, first: usize, last: usize, least_y: f32, lines: &Lines) -> usize {
        let is_outside = |least_x: f32| {
            let mut corner = [least_y; 2];
            corner[self.x] = least_x;
            self.bevel.is_outside(corner)
        };
        // The innermost tile is inside, so only the lines between the tiles are in question.
        let between = lines.starts_of(first + 1..last + 1);
        if self.faces_right {
            first + between.partition_point(|&left| !is_outside(left))
        } else {
            first + between.partition_point(|&right| is_outside(-right))
        }
    }
}
