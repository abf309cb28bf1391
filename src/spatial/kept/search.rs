//! Finds the points of a kept grid that are near a place.
//!
//! A search first lists the leaves that it needs, and then scans them. So their points are all on
//! their way into the cache before the first is read.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::KeptGrids;
use super::cell::{Block, Cell, LANES};
use super::lattice::Coordinates;
use crate::cache::prefetch_all;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, SlotList, set_bits};
use crate::simd::{VectorLevel, grow, store, vectorized};
use crate::spatial::grid::padded;
use crate::watch::{Subject, Watch};

/// Where to search: a ball, of which only the part in a box is of interest.
#[derive(Clone, Copy)]
pub(crate) struct Region {
    centre: Position,
    squared_radius: f32,
    low: [f32; 3],
    high: [f32; 3],
}

impl Region {
    /// It takes in every point whose rounded distance from `centre` is at most `radius`, and
    /// perhaps a few that are a hair farther.
    #[inline]
    pub fn ball(centre: Position, radius: f32) -> Self {
        let radius = padded(radius);
        let low = centre.0.map(|value| value - radius);
        let high = centre.0.map(|value| value + radius);
        Self { centre, squared_radius: radius * radius, low, high }
    }

    /// A search may then leave out what is not within `half_size` of `centre` on each axis.
    pub fn cut_to_box(mut self, centre: Position, half_size: [f32; 3]) -> Self {
        for (axis, half) in half_size.into_iter().enumerate() {
            self.low[axis] = self.low[axis].max(centre.0[axis] - padded(half));
            self.high[axis] = self.high[axis].min(centre.0[axis] + padded(half));
        }
        self
    }

    fn box_meets(&self, cell: &Cell) -> bool {
        (0..3).all(|axis| self.low[axis] < cell.high[axis] && cell.low[axis] <= self.high[axis])
    }

    /// A bit for each eighth of a cell, split at `centre`, that the box meets.
    #[inline]
    fn eighths_met(&self, centre: [f32; 3]) -> u8 {
        const LOWER_HALVES: [u8; 3] = [0b0101_0101, 0b0011_0011, 0b0000_1111];
        let mut eighths = u8::MAX;
        for (axis, lower) in LOWER_HALVES.into_iter().enumerate() {
            let lower_met = if self.low[axis] < centre[axis] { lower } else { 0 };
            let upper_met = if self.high[axis] >= centre[axis] { !lower } else { 0 };
            eighths &= lower_met | upper_met;
        }
        eighths
    }
}

/// What searches found: two columns, of which the first `len` places are filled.
#[derive(Default)]
pub(crate) struct Hits {
    pub slots: Vec<u32>,
    pub squared_distances: Vec<f32>,
    pub len: usize,
    /// Working memory: the cells that the search in hand has come to.
    cells: Vec<CellIndex>,
}

impl Hits {
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn slot_list(&self) -> SlotList<'_> {
        SlotList::new(&self.slots[..self.len])
    }
}

impl KeptGrids {
    /// Appends the points in `region` to `hits`, and watches all that could change the answer.
    pub fn search(
        &self,
        grid: GridIndex,
        region: &Region,
        level: VectorLevel,
        watch: &mut Watch,
        hits: &mut Hits,
    ) {
        self.list_top_cells(grid, region, watch, &mut hits.cells);
        let points = self.descend_to_leaves(region, watch, &mut hits.cells);
        if points == 0 {
            return;
        }
        grow(&mut hits.slots, hits.len + points);
        grow(&mut hits.squared_distances, hits.len + points);
        vectorized!(level, simd => self.scan(simd, region, hits));
    }

    #[inline]
    fn list_top_cells(
        &self,
        index: GridIndex,
        region: &Region,
        watch: &mut Watch,
        cells: &mut Vec<CellIndex>,
    ) {
        cells.clear();
        let grid = &self.grids[index];
        let Some((first, last)) = grid.lattice.span(region.low, region.high) else { return };
        let along = |axis: usize| last[axis].abs_diff(first[axis]) as f32 + 1.0;
        if along(0) * along(1) * along(2) > grid.top_cells.len() as f32 {
            watch.add(Subject::Grid(index.0));
            let all = grid.top_cells.values();
            cells.extend(all.filter(|&&cell| region.box_meets(&self.cells[cell])));
            return;
        }
        for z in first[2]..last[2] + 1 {
            for y in first[1]..last[1] + 1 {
                for x in first[0]..last[0] + 1 {
                    match grid.top_cells.get(&Coordinates([x, y, z])) {
                        Some(&cell) => cells.push(cell),
                        None => watch.add(Subject::TopCell(index.0, [x, y, z])),
                    }
                }
            }
        }
    }

    /// Replaces `cells` with the leaves in them that the region meets, and counts their points.
    #[inline]
    fn descend_to_leaves(
        &self,
        region: &Region,
        watch: &mut Watch,
        cells: &mut Vec<CellIndex>,
    ) -> usize {
        let mut points = 0;
        let mut leaves = 0;
        let mut next = 0;
        // Eighths join the end of the list, and leaves are gathered at its start.
        while let Some(&index) = cells.get(next) {
            next += 1;
            let cell = &self.cells[index];
            if cell.squared_gap(region.centre) > region.squared_radius {
                continue;
            }
            watch.add_topic(cell.topic);
            if let Some(split) = &cell.split {
                for eighth in set_bits(region.eighths_met(split.centre).into()) {
                    cells.extend(split.eighths[eighth]);
                }
            } else {
                prefetch_all(&cell.blocks);
                points += cell.len as usize;
                cells[leaves] = index;
                leaves += 1;
            }
        }
        cells.truncate(leaves);
        points
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, region: &Region, hits: &mut Hits) {
        const { assert!(LANES == 8, "a block is read as one vector of eight") };
        let [x, y, z] = region.centre.0;
        let room = hits.slots.len().min(hits.squared_distances.len());
        let found = &mut hits.slots[..room];
        let squares = &mut hits.squared_distances[..room];
        let mut len = hits.len;
        for &leaf in &hits.cells {
            for Block { coordinates: [xs, ys, zs], slots } in &self.cells[leaf].blocks {
                let dx = f32x8::from_slice(simd, xs) - x;
                let dy = f32x8::from_slice(simd, ys) - y;
                let dz = f32x8::from_slice(simd, zs) - z;
                let square = dx * dx + dy * dy + dz * dz;
                let is_near = square.simd_le(region.squared_radius);
                store(u32x8::from_slice(simd, slots).compress(is_near), found, len);
                store(square.compress(is_near), squares, len);
                len += is_near.to_bitmask().count_ones() as usize;
            }
        }
        hits.len = len;
    }
}
