//! One cell of a kept grid, and the points in it.

use crate::collections::Trim;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, Slot, Topic};

pub(super) const LANES: usize = 8;

/// Eight points as columns, which fill two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Block {
    /// A vacant lane has NaNs, which are near nothing.
    pub coordinates: [[f32; LANES]; 3],
    pub slots: [u32; LANES],
}

/// All that a search or a move reads of a cell, in one cache line.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Cell {
    pub low: [f32; 3],
    pub high: [f32; 3],
    /// For a leaf it is touched by any change to its points. For a split cell it is touched when it
    /// gains an eighth, or merges.
    pub topic: Topic,
    /// How many points it has, those in its eighths included.
    pub len: u32,
    /// A leaf's points, with no gaps.
    pub blocks: Vec<Block>,
    pub split: Option<Box<Split>>,
}

pub(super) struct Split {
    pub centre: [f32; 3],
    /// Bit `n` of an eighth's number says that it is the upper half along axis `n`.
    pub eighths: [Option<CellIndex>; 8],
}

/// Where a cell hangs.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub grid: GridIndex,
    /// `None` for a top cell.
    pub parent: Option<CellIndex>,
    pub depth: u32,
}

impl Split {
    pub fn eighth_at(&self, position: Position) -> usize {
        (0..3).map(|axis| usize::from(position.0[axis] >= self.centre[axis]) << axis).sum()
    }
}

impl Cell {
    #[inline]
    pub fn covers(&self, position: Position) -> bool {
        let is_inside = |axis: usize| {
            (self.low[axis] <= position.0[axis]) & (position.0[axis] < self.high[axis])
        };
        is_inside(0) & is_inside(1) & is_inside(2)
    }

    /// The square of the distance to the cell. It rounds to no more than that of any point inside.
    #[inline]
    pub fn squared_gap(&self, from: Position) -> f32 {
        let gap = |axis: usize| {
            // Neither is NaN, and comparing is quicker than `f32::max`, which allows for that.
            let larger = |a: f32, b: f32| if a > b { a } else { b };
            larger(larger(self.low[axis] - from.0[axis], from.0[axis] - self.high[axis]), 0.0)
        };
        gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
    }

    /// The corners of one of its eighths.
    pub fn corners_of(&self, eighth: usize, centre: [f32; 3]) -> ([f32; 3], [f32; 3]) {
        let mut low = self.low;
        let mut high = self.high;
        for axis in 0..3 {
            if eighth & (1 << axis) == 0 {
                high[axis] = centre[axis];
            } else {
                low[axis] = centre[axis];
            }
        }
        (low, high)
    }

    pub fn point(&self, place: usize) -> (Slot, Position) {
        let Block { coordinates, slots } = &self.blocks[place / LANES];
        let lane = place % LANES;
        (Slot(slots[lane]), Position(coordinates.each_ref().map(|column| column[lane])))
    }

    /// Empties a leaf, and returns its points.
    pub fn take_points(&mut self) -> Vec<(Slot, Position)> {
        let points = (0..self.len as usize).map(|place| self.point(place)).collect();
        self.blocks = Vec::new();
        self.len = 0;
        points
    }

    #[inline]
    pub fn set_position(&mut self, place: usize, position: Position) {
        let block = &mut self.blocks[place / LANES];
        for (column, value) in block.coordinates.iter_mut().zip(position.0) {
            column[place % LANES] = value;
        }
    }

    fn set_point(&mut self, place: usize, slot: Slot, position: Position) {
        self.set_position(place, position);
        self.blocks[place / LANES].slots[place % LANES] = slot.0;
    }

    /// Adds a point to a leaf, and returns its place.
    pub fn push(&mut self, slot: Slot, position: Position) -> usize {
        /// Most leaves have fewer blocks than this, and doubling would waste much of their room.
        const FEW_BLOCKS: usize = 16;
        let place = self.len as usize;
        if place == LANES * self.blocks.len() {
            if self.blocks.len() < FEW_BLOCKS {
                self.blocks.reserve_exact(1);
            }
            self.blocks.push(Block { coordinates: [[f32::NAN; LANES]; 3], slots: [0; LANES] });
        }
        self.set_point(place, slot, position);
        self.len += 1;
        place
    }

    /// Removes a point from a leaf, and returns the slot that took its place, if one did.
    pub fn swap_remove(&mut self, place: usize) -> Option<Slot> {
        self.len -= 1;
        let last = self.len as usize;
        let (slot, position) = self.point(last);
        self.set_point(place, slot, position);
        self.set_position(last, Position([f32::NAN; 3]));
        self.blocks.truncate(last.div_ceil(LANES));
        self.blocks.trim();
        if place < last { Some(slot) } else { None }
    }
}
