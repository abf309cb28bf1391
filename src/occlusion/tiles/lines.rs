//! Where the tiles of a grid meet, along one axis.

use std::ops::{Range, RangeInclusive};

use crate::geometry::{larger, smaller};
use crate::occlusion::bounds::FAR;
use crate::sync::Arc;

/// Tile 0 is all that lies before the grid, and the last is all that lies after it.
#[derive(Clone)]
pub(super) struct Lines {
    /// Each tile starts at its line, and ends at the next.
    lines: Arc<[f32]>,
    /// These three give a guess at the tile of a coordinate.
    origin: f32,
    tiles_per_unit: f32,
    last_tile: f32,
}

impl Lines {
    /// `None` if two lines are rounded to the same `f32`.
    pub fn new(origin: f32, tile_size: f32, len: usize) -> Option<Self> {
        let of_grid = (0..=len).map(|line| origin + line as f32 * tile_size);
        let lines: Arc<[f32]> = [-FAR].into_iter().chain(of_grid).chain([FAR]).collect();
        let are_apart = lines.is_sorted_by(|a, b| a < b);
        are_apart.then_some(Self {
            lines,
            origin,
            tiles_per_unit: tile_size.recip(),
            last_tile: (len + 1) as f32,
        })
    }

    /// How many tiles the grid itself has.
    pub fn len(&self) -> usize {
        self.lines.len() - 3
    }

    #[inline]
    pub fn start_of(&self, tile: usize) -> f32 {
        self.lines[tile]
    }

    pub fn starts_of(&self, tiles: Range<usize>) -> &[f32] {
        &self.lines[tiles]
    }

    #[inline]
    pub fn sides(&self, tile: usize) -> [f32; 2] {
        [self.lines[tile], self.lines[tile + 1]]
    }

    /// It may be a tile or two out. Any coordinate will do, since `larger` turns a NaN into 0.
    #[inline(always)]
    pub fn guess(&self, coordinate: f32) -> usize {
        let tile = (coordinate - self.origin) * self.tiles_per_unit + 1.0;
        smaller(larger(tile, 0.0), self.last_tile) as i32 as usize
    }

    /// A coordinate on a line is in the higher tile.
    #[inline(always)]
    pub fn tile_at(&self, coordinate: f32) -> usize {
        let guess = self.guess(coordinate);
        let [start, end] = self.sides(guess);
        if start <= coordinate && coordinate < end {
            return guess;
        }
        self.search_for(coordinate)
    }

    #[cold]
    fn search_for(&self, coordinate: f32) -> usize {
        self.lines.partition_point(|&line| line <= coordinate) - 1
    }

    /// The tiles that touch the stretch from `low` to `high`, if only at an end.
    #[inline]
    pub fn touched_by(&self, low: f32, high: f32) -> RangeInclusive<usize> {
        let first = self.tile_at(low);
        first - usize::from(self.lines[first] == low)..=self.tile_at(high)
    }
}
