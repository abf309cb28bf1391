//! Finds the points of a kept grid that are near a place.
//!
//! A search first lists all the blocks that it needs, and then scans them in one loop. A loop for
//! each leaf would end at a moment that the processor cannot predict.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::KeptGrids;
use super::blocks::{Block, LANES};
use super::cell::{Kind, NO_CELL, PARTS};
use super::region::Region;
use super::top_cells::{ROW_LEN, RowStart};
use crate::cache::prefetch_at;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, SlotList};
use crate::simd::{VectorLevel, grow, store, vectorized};
use crate::watch::{Reads, Subject};

const _: () =
    assert!(LANES == 8 && PARTS == 8 && ROW_LEN == 8, "each is read as one vector of eight");

/// A search looks up this many rows, however few the grid has. Going through those that it has
/// would make any new cell count as a change, however far away.
const FEW_ROWS: usize = 18;

/// What searches found: two columns, of which the first `len` places are filled.
#[derive(Default)]
pub(crate) struct Hits {
    pub slots: Vec<u32>,
    pub squared_distances: Vec<f32>,
    pub len: usize,
    /// Working memory: a padded column of the blocks that the search in hand has come to.
    blocks: Vec<u32>,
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
    /// Appends the points in `region` to `hits`, and all that could change that to `reads`.
    pub fn search(
        &self,
        grid: GridIndex,
        region: &Region,
        level: VectorLevel,
        reads: &mut Reads,
        hits: &mut Hits,
    ) {
        vectorized!(level, simd => self.search_kernel(simd, grid, region, reads, hits));
    }

    /// A guess at how far apart a grid's points are around a place. `None` if no top cell is there.
    #[inline]
    pub fn spacing_at(&self, grid: GridIndex, position: Position) -> Option<f32> {
        let grid = &self.grids[grid];
        let mut cell = &self.cells[grid.top_cells.get(grid.lattice.coordinates(position))?];
        while cell.kind == Kind::Split {
            match cell.parts[cell.eighth_at(position)] {
                NO_CELL => return Some((cell.high[0] - cell.low[0]) / 2.0),
                eighth => cell = &self.cells[CellIndex(eighth)],
            }
        }
        // Most worlds are flat. In one that is not, this is too small, which costs a second search.
        Some((cell.high[0] - cell.low[0]) / (cell.len as f32).sqrt())
    }

    /// Starts loading a cell, which may no longer exist.
    #[inline]
    pub fn prefetch_cell(&self, cell: CellIndex) {
        prefetch_at(&self.cells, cell.index());
    }

    /// Starts loading a cell's points. The cell may no longer exist.
    #[inline]
    pub fn prefetch_points(&self, cell: CellIndex) {
        let Some(cell) = self.cells.get(cell.index()) else { return };
        if cell.kind == Kind::Leaf {
            for &block in &cell.parts[..cell.block_count()] {
                self.blocks.all[block as usize].prefetch();
            }
        }
    }

    #[inline(always)]
    fn search_kernel<S: Simd>(
        &self,
        simd: S,
        grid: GridIndex,
        region: &Region,
        reads: &mut Reads,
        hits: &mut Hits,
    ) {
        let first_cell = reads.len();
        self.list_top_cells(simd, grid, region, reads);
        let blocks = self.list_blocks(simd, region, first_cell, reads, &mut hits.blocks);
        if blocks > 0 {
            self.scan(simd, region, blocks, hits);
        }
    }

    #[inline(always)]
    fn list_top_cells<S: Simd>(
        &self,
        simd: S,
        index: GridIndex,
        region: &Region,
        reads: &mut Reads,
    ) {
        let grid = &self.grids[index];
        let Some((first, last)) = grid.lattice.span(region.low, region.high) else { return };
        let RowStart([first_x, ..]) = RowStart::of(first);
        let count = |from: i32, to: i32| u64::from(to.abs_diff(from));
        let rows_along_x = count(first_x, last[0]) / ROW_LEN as u64 + 1;
        let rows_across = (count(first[1], last[1]) + 1) * (count(first[2], last[2]) + 1);
        let along_x = [first[0], last[0]];

        // A wide search of a small grid goes through the rows that there are.
        if rows_along_x.saturating_mul(rows_across) > FEW_ROWS.max(grid.top_cells.rows.len()) as u64
        {
            reads.add(Subject::Grid(index));
            for (&start, row) in &grid.top_cells.rows {
                if (1..3).all(|axis| (first[axis]..=last[axis]).contains(&start.0[axis])) {
                    let cells = u32x8::from_slice(simd, row);
                    reads.add_cells(
                        cells,
                        start.cells_between(simd, along_x) & !cells.simd_eq(NO_CELL),
                    );
                }
            }
            return;
        }
        for x in (first_x..last[0] + 1).step_by(ROW_LEN) {
            for z in first[2]..last[2] + 1 {
                for y in first[1]..last[1] + 1 {
                    let start = RowStart([x, y, z]);
                    let row = grid.top_cells.rows.get(&start).unwrap_or(&[NO_CELL; ROW_LEN]);
                    let cells = u32x8::from_slice(simd, row);
                    let is_missing = cells.simd_eq(NO_CELL);
                    reads.add_cells(cells, start.cells_between(simd, along_x) & !is_missing);
                    if (start.cells_between(simd, along_x) & is_missing).any_true() {
                        reads.add(Subject::Row(index, start.0));
                    }
                }
            }
        }
    }

    /// Goes through the cells that were read from `first_cell` on, to which it adds their eighths.
    /// Returns how many blocks their leaves have.
    #[inline(always)]
    fn list_blocks<S: Simd>(
        &self,
        simd: S,
        region: &Region,
        first_cell: usize,
        reads: &mut Reads,
        blocks: &mut Vec<u32>,
    ) -> usize {
        let mut len = 0;
        let first_eighth = reads.len();
        let mut next = first_cell;
        while next < reads.len() {
            next += 1;
            let Some(index) = reads.cell(next - 1) else { continue };
            let cell = &self.cells[index];
            let parts = u32x8::from_slice(simd, &cell.parts);
            if cell.kind == Kind::Leaf {
                grow(blocks, len);
                store(parts, blocks, len);
                let count = cell.block_count();
                // An eighth was tested along with its siblings.
                let is_near = next > first_eighth || region.ball_meets(cell);
                len += select_unpredictable(is_near, count, 0);
                continue;
            }
            let mut is_wanted = !parts.simd_eq(NO_CELL);
            if cell.kind == Kind::Split {
                is_wanted &= region.eighths_met(simd, cell);
            }
            reads.add_cells(parts, is_wanted);
        }
        len
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, region: &Region, blocks: usize, hits: &mut Hits) {
        grow(&mut hits.slots, hits.len + LANES * blocks);
        grow(&mut hits.squared_distances, hits.len + LANES * blocks);
        let room = hits.slots.len().min(hits.squared_distances.len());
        let found = &mut hits.slots[..room];
        let squares = &mut hits.squared_distances[..room];
        let Region { centre: [x, y, z], squared_radius, .. } = *region;
        let all = &self.blocks.all[..];
        let mut len = hits.len;
        for &block in &hits.blocks[..blocks] {
            let Block { coordinates: [xs, ys, zs], slots } = &all[block as usize];
            let dx = f32x8::from_slice(simd, xs) - x;
            let dy = f32x8::from_slice(simd, ys) - y;
            let dz = f32x8::from_slice(simd, zs) - z;
            let square = dx * dx + dy * dy + dz * dz;
            let is_near = square.simd_le(squared_radius);
            store(u32x8::from_slice(simd, slots).compress(is_near), found, len);
            store(square.compress(is_near), squares, len);
            len += is_near.to_bitmask().count_ones() as usize;
        }
        hits.len = len;
    }
}
