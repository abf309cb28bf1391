//! A grid of opaque and clear tiles in x and y, with a bit for each.
//!
//! A shaft is open if clear tiles that touch it join the two centres' tiles, side to side.
//!
//! All is clear beyond the grid. That is stored as one more tile at each end of every row and
//! column, which reaches out of the world. A shaft is convex, so it joins the same tiles that way.

mod flood;
mod lines;
mod slope;

use std::ops::RangeInclusive;

pub(super) use flood::FloodBuffers;

use self::lines::Lines;
use super::bounds::Bounds;
use super::shaft::Shaft;
use crate::geometry::{larger, smaller};
use crate::sync::Arc;

const WORD: usize = u64::BITS as usize;
/// Where a segment leaves a row is off by less than this share of its ends' coordinates, after its
/// seven roundings.
const MARGIN_SHARE: f32 = 1.0 / (1 << 20) as f32;

/// A column and a row, counting the ones that lie beyond the grid.
type Tile = [usize; 2];

#[derive(Clone)]
pub(crate) struct Tiles {
    /// By axis.
    lines: [Lines; 2],
    /// The first word of every row, then the second, and so on, with a bit set for each opaque tile.
    /// So a small area is close in memory, and a write to a shared grid copies only one strip.
    strips: Vec<Arc<[u64]>>,
}

impl Tiles {
    /// `is_opaque` has whole rows of `width`. `None` if rounding leaves any tile with no size.
    pub fn new(origin: [f32; 2], tile_size: f32, width: usize, is_opaque: &[bool]) -> Option<Self> {
        let height = is_opaque.len() / width;
        let lines =
            [Lines::new(origin[0], tile_size, width)?, Lines::new(origin[1], tile_size, height)?];
        let mut strips = vec![vec![0; height + 2]; (width + 2).div_ceil(WORD)];
        for (row, tiles) in (1..).zip(is_opaque.chunks(width)) {
            for (column, &is_opaque) in (1..).zip(tiles) {
                strips[column / WORD][row] |= u64::from(is_opaque) << (column % WORD);
            }
        }
        Some(Self { lines, strips: strips.into_iter().map(Arc::from).collect() })
    }

    /// Its columns and rows, as users count them.
    pub fn size(&self) -> [usize; 2] {
        [self.lines[0].len(), self.lines[1].len()]
    }

    /// The tile is as users count them, like those of the next two.
    pub fn get(&self, [x, y]: [usize; 2]) -> bool {
        !self.are_clear(x + 1..=x + 1, y + 1..=y + 1)
    }

    pub fn set(&mut self, [x, y]: [usize; 2], is_opaque: bool) {
        let word = &mut Arc::make_mut(&mut self.strips[(x + 1) / WORD])[y + 1];
        let bit = 1 << ((x + 1) % WORD);
        if is_opaque {
            *word |= bit;
        } else {
            *word &= !bit;
        }
    }

    /// It has no height.
    pub fn bounds_of(&self, [x, y]: [usize; 2]) -> Bounds {
        let [left, right] = self.lines[0].sides(x + 1);
        let [bottom, top] = self.lines[1].sides(y + 1);
        Bounds { low: [left, bottom, 0.0], high: [right, top, 0.0] }
    }

    /// The tile of the grid that is nearest to any point, give or take one.
    #[cfg(feature = "inspector")]
    pub fn nearest(&self, point: [f32; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.lines[axis].guess(point[axis]).clamp(1, self.lines[axis].len()) - 1)
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds_of([0, 0]).union(self.bounds_of(self.size().map(|len| len - 1)))
    }

    /// Whether the whole rectangle with these corners is clear. A large one counts as not, since it
    /// would take long to tell.
    #[inline]
    pub(super) fn is_clear_between(&self, from: [f32; 2], to: [f32; 2]) -> bool {
        let (first, last) = (self.tile_at(from), self.tile_at(to));
        let (left, right) = (first[0].min(last[0]), first[0].max(last[0]));
        let (bottom, top) = (first[1].min(last[1]), first[1].max(last[1]));
        (right - left).max(top - bottom) < WORD && self.are_clear(left..=right, bottom..=top)
    }

    /// For a grid that is cover, the body's own tile may be opaque, and any clear tile that touches
    /// its box shows it.
    pub(super) fn seals(&self, shaft: &Shaft, is_cover: bool, buffers: &mut FloodBuffers) -> bool {
        let [[from_x, from_y, _], [to_x, to_y, _]] = shaft.centres();
        let (from, to) = ([from_x, from_y], [to_x, to_y]);
        if self.is_clear_between(from, to) || self.is_clear_along(from, to) {
            return false;
        }
        if is_cover {
            let [columns, rows] = self.touched_by(&shaft.eye.bounds);
            if !self.are_clear(columns, rows) {
                return false;
            }
        }
        !self.floods_through(shaft, [self.tile_at(from), self.tile_at(to)], is_cover, buffers)
    }

    /// Whether the tiles under a segment are clear, along with any that rounding could mistake for
    /// them. Those under it are a way through every shaft that has its ends for centres.
    fn is_clear_along(&self, from: [f32; 2], to: [f32; 2]) -> bool {
        let [low, high] = if from[1] < to[1] { [from, to] } else { [to, from] };
        let margin = MARGIN_SHARE * (low[0].abs() + high[0].abs()) + f32::MIN_POSITIVE;
        let top = self.lines[1].tile_at(high[1]);
        let mut enters = low[0];
        for row in self.lines[1].tile_at(low[1])..top + 1 {
            let share = (self.lines[1].start_of(row + 1) - low[1]) / (high[1] - low[1]);
            let leaves = if row == top { high[0] } else { low[0] + share * (high[0] - low[0]) };
            let left = self.lines[0].tile_at(smaller(enters, leaves) - margin);
            let right = self.lines[0].tile_at(larger(enters, leaves) + margin);
            if !self.are_clear(left..=right, row..=row) {
                return false;
            }
            enters = leaves;
        }
        true
    }

    #[inline(always)]
    fn are_clear(&self, columns: RangeInclusive<usize>, rows: RangeInclusive<usize>) -> bool {
        let (left, right) = columns.into_inner();
        let mut wanted = u64::MAX << (left % WORD);
        let mut word = left / WORD;
        loop {
            let is_last = word == right / WORD;
            if is_last {
                wanted &= u64::MAX >> (WORD - 1 - right % WORD);
            }
            let strip = &self.strips[word][*rows.start()..rows.end() + 1];
            if strip.iter().any(|opaque| opaque & wanted != 0) {
                return false;
            }
            if is_last {
                return true;
            }
            wanted = u64::MAX;
            word += 1;
        }
    }

    #[inline(always)]
    fn tile_at(&self, [x, y]: [f32; 2]) -> Tile {
        [self.lines[0].tile_at(x), self.lines[1].tile_at(y)]
    }

    /// The columns and the rows.
    #[inline]
    fn touched_by(&self, bounds: &Bounds) -> [RangeInclusive<usize>; 2] {
        let Bounds { low, high } = bounds;
        [self.lines[0].touched_by(low[0], high[0]), self.lines[1].touched_by(low[1], high[1])]
    }
}
