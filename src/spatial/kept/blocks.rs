//! The points of all kept grids, in blocks of eight.

use crate::cache::prefetch_at;
use crate::geometry::Position;
use crate::index::Slot;

pub(super) const LANES: usize = 8;

/// Eight points as columns, which fill two cache lines.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Block {
    /// A vacant lane has NaNs, which are near nothing.
    pub coordinates: [[f32; LANES]; 3],
    pub slots: [u32; LANES],
}

impl Block {
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_at(&self.coordinates, 0);
        prefetch_at(&self.coordinates, 2);
    }
}

/// A point is known by its *lane*, counting through all blocks.
#[derive(Clone, Default)]
pub(super) struct Blocks {
    pub all: Vec<Block>,
    /// Their lanes are all vacant.
    free: Vec<u32>,
}

impl Blocks {
    /// Returns the number of a block whose lanes are all vacant.
    pub fn allocate(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.all.push(Block { coordinates: [[f32::NAN; LANES]; 3], slots: [0; LANES] });
            self.all.len() as u32 - 1
        })
    }

    #[inline]
    pub fn prefetch(&self, lane: u32) {
        self.all[lane as usize / LANES].prefetch();
    }

    #[inline]
    pub fn set_position(&mut self, lane: u32, position: Position) {
        let block = &mut self.all[lane as usize / LANES];
        for (column, value) in block.coordinates.iter_mut().zip(position.0) {
            column[lane as usize % LANES] = value;
        }
    }

    pub fn set(&mut self, lane: u32, slot: Slot, position: Position) {
        self.set_position(lane, position);
        self.all[lane as usize / LANES].slots[lane as usize % LANES] = slot.0;
    }

    /// Takes the last point out of a block. If that was its first too, it frees the block.
    pub fn take_last(&mut self, lane: u32) -> (Slot, Position) {
        let Block { coordinates, slots } = &self.all[lane as usize / LANES];
        let place = lane as usize % LANES;
        let point = (Slot(slots[place]), Position(coordinates.map(|column| column[place])));
        self.set_position(lane, Position([f32::NAN; 3]));
        if place == 0 {
            self.free.push(lane / LANES as u32);
        }
        point
    }
}
