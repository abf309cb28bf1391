//! One cell of a kept grid.

use super::blocks::LANES;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, Slot};

/// How many blocks a leaf can have, and how many parts any other cell.
pub(super) const PARTS: usize = 8;
pub(super) const MOST_IN_LEAF: u32 = (PARTS * LANES) as u32;
/// Stands for an eighth that has no points.
pub(super) const NO_CELL: u32 = u32::MAX;

/// Points that are still together this far down are as good as on one spot.
const MOST_SPLITS: u32 = 24;

/// All that a search or a move reads of a cell, in one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Cell {
    pub low: [f32; 3],
    pub high: [f32; 3],
    /// How many points it has, those in its eighths included.
    pub len: u32,
    pub kind: Kind,
    /// A leaf's blocks, which its points fill with no gaps. Any other cell has its eighths here.
    pub parts: [u32; PARTS],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Leaf,
    /// Bit `n` of an eighth's number says that it is the upper half along axis `n`.
    Split,
    /// It is too small to halve. Each eighth covers all of it, and points go by their slots.
    Pile,
}

/// Where a cell hangs.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub grid: GridIndex,
    /// `None` for a top cell.
    pub parent: Option<CellIndex>,
    pub depth: u32,
}

impl Cell {
    pub fn empty_leaf((low, high): ([f32; 3], [f32; 3])) -> Self {
        Self { low, high, len: 0, kind: Kind::Leaf, parts: [0; PARTS] }
    }

    #[inline]
    pub fn covers(&self, Position(at): Position) -> bool {
        (0..3).all(|axis| self.low[axis] <= at[axis] && at[axis] < self.high[axis])
    }

    #[inline(always)]
    pub fn centre(&self, axis: usize) -> f32 {
        (self.low[axis] + self.high[axis]) / 2.0
    }

    /// Makes a leaf whose points have been taken out into a cell with no eighths yet.
    pub fn divide(&mut self, depth: u32) {
        self.kind = if depth < MOST_SPLITS { Kind::Split } else { Kind::Pile };
        self.parts = [NO_CELL; PARTS];
    }

    /// The number of the eighth that a point belongs in.
    pub fn eighth_for(&self, slot: Slot, position: Position, depth: u32) -> usize {
        if self.kind == Kind::Pile {
            return (slot.index() >> (PARTS.ilog2() * (depth - MOST_SPLITS))) % PARTS;
        }
        self.eighth_at(position)
    }

    /// The same, for a cell that is split.
    #[inline]
    pub fn eighth_at(&self, Position(at): Position) -> usize {
        (0..3).map(|axis| usize::from(at[axis] >= self.centre(axis)) << axis).sum()
    }

    /// The low and high corners of one of its eighths.
    pub fn corners_of(&self, eighth: usize) -> ([f32; 3], [f32; 3]) {
        let mut low = self.low;
        let mut high = self.high;
        if self.kind == Kind::Pile {
            return (low, high);
        }
        for axis in 0..3 {
            if eighth & (1 << axis) == 0 {
                high[axis] = self.centre(axis);
            } else {
                low[axis] = self.centre(axis);
            }
        }
        (low, high)
    }

    pub fn eighths(&self) -> impl Iterator<Item = CellIndex> + use<> {
        debug_assert!(self.kind != Kind::Leaf);
        self.parts.into_iter().filter(|&part| part != NO_CELL).map(CellIndex)
    }

    /// How many of a leaf's `parts` are its blocks.
    #[inline(always)]
    pub fn block_count(&self) -> usize {
        (self.len as usize).div_ceil(LANES)
    }

    /// The lane, among all blocks, of the point with this place in a leaf.
    pub fn lane_of(&self, place: u32) -> u32 {
        self.parts[place as usize / LANES] * LANES as u32 + place % LANES as u32
    }
}
