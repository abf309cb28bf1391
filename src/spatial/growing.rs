//! A grid that points can be added to between searches.
//!
//! A [`Grid`] is only ever built whole. So this keeps several, each under half the size of the one
//! before, and new points are built together with the smallest. A point is so built again only a
//! logarithmic number of times, and a search reads a logarithmic number of grids.

use super::grid::{Grid, Point};
use super::layout::RowHeight;
use crate::collections::is_buffer_oversized;
use crate::geometry::Position;
use crate::simd::VectorLevel;

/// Searches have any radius, so the rows follow only the points.
const ROW_HEIGHT: RowHeight = RowHeight { points: 16.0, least: 0.0, most: f32::INFINITY };

/// An item that is added again has two entries, and may be found where either one was made.
#[derive(Default)]
pub(crate) struct GrowingGrid {
    /// The largest first. Those from `in_use` on are kept only to be reused.
    grids: Vec<Grid>,
    in_use: usize,
    /// The items that are in no grid yet.
    added: Vec<u32>,
}

impl Point for Position {
    #[inline]
    fn position(&self) -> Position {
        *self
    }
}

impl GrowingGrid {
    /// How many entries there are.
    pub fn len(&self) -> usize {
        self.added.len() + self.grids().iter().map(|grid| grid.items().len()).sum::<usize>()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn clear(&mut self) {
        if is_buffer_oversized(self.added.capacity(), self.len()) {
            *self = Self::default();
        }
        self.added.clear();
        self.in_use = 0;
    }

    /// Searches find it after the next [`settle`](Self::settle).
    #[inline]
    pub fn add(&mut self, item: u32) {
        self.added.push(item);
    }

    /// Sorts the added items into a grid. Every item is an index of `positions`.
    pub fn settle(&mut self, level: VectorLevel, positions: &[Position]) {
        if self.added.is_empty() {
            return;
        }
        while let Some(smallest) = self.grids[..self.in_use].last()
            && smallest.items().len() <= 2 * self.added.len()
        {
            self.added.extend_from_slice(smallest.items());
            self.in_use -= 1;
        }
        if self.in_use == self.grids.len() {
            self.grids.push(Grid::default());
        }
        self.grids[self.in_use].rebuild(level, (positions, &self.added), ROW_HEIGHT, |_, _| ());
        self.in_use += 1;
        self.added.clear();
    }

    /// A radius that holds only a few points. It is infinite if there are few in all.
    pub fn cheap_radius(&self) -> f32 {
        let row_height = self.grids().first().and_then(Grid::row_height);
        row_height.map_or(f32::INFINITY, |height| height / 2.0)
    }

    /// Visits each entry whose rounded distance from `centre` is at most `radius`.
    pub fn within(&self, centre: Position, radius: f32, mut visit: impl FnMut(u32)) {
        for grid in self.grids() {
            grid.around(centre, [radius; 3], |item, position| {
                if centre.distance(position) <= radius {
                    visit(item);
                }
            });
        }
    }

    fn grids(&self) -> &[Grid] {
        &self.grids[..self.in_use]
    }
}
