//! A hash map of cells that is updated in place and never rebuilt, so what is still costs nothing.

use super::indexes::{Index, Setup};
use crate::workload::{Point, Walker, square};

pub struct KeptGrid {
    axes: &'static [usize],
    per_unit: f32,
    /// Where each cell is in `cells`. A cell that empties is kept, for the next to walk into it.
    cell_of: foldhash::HashMap<u64, u32>,
    /// Each entry carries its position, which is faster than looking that up.
    cells: Vec<Vec<(u32, Point)>>,
    /// One per member.
    addresses: Vec<Address>,
    /// An entity's index over this is its number among the members.
    scenes: u32,
}

/// Where a member's entry is, so that a move within a cell needs no hashing and no search.
#[derive(Clone, Copy)]
struct Address {
    key: u64,
    cell: u32,
    place: u32,
}

/// One integer hashes faster than three. No workload is 2²¹ cells wide.
#[inline]
fn key(coordinates: [i32; 3]) -> u64 {
    let [x, y, z] = coordinates.map(|coordinate| coordinate as u64 & ((1 << 21) - 1));
    z << 42 | y << 21 | x
}

impl KeptGrid {
    pub fn new(setup: Setup, cell: f32, walkers: &[Walker], scenes: usize) -> Self {
        let mut grid = Self {
            axes: setup.axes,
            per_unit: 1.0 / cell,
            cell_of: Default::default(),
            cells: Vec::new(),
            addresses: Vec::with_capacity(setup.members.len()),
            scenes: scenes as u32,
        };
        for index in setup.members {
            let address = grid.insert(index, walkers[index as usize].at);
            grid.addresses.push(address);
        }
        grid
    }

    #[inline]
    fn coordinates(&self, point: Point, offset: f32) -> [i32; 3] {
        let along = |&axis: &usize| ((point[axis] + offset) * self.per_unit) as i32;
        [0, 1, 2].map(|n| self.axes.get(n).map_or(0, along))
    }

    fn insert(&mut self, index: u32, at: Point) -> Address {
        let key = key(self.coordinates(at, 0.0));
        let cell = *self.cell_of.entry(key).or_insert_with(|| {
            self.cells.push(Vec::new());
            self.cells.len() as u32 - 1
        });
        let entries = &mut self.cells[cell as usize];
        entries.push((index, at));
        Address { key, cell, place: entries.len() as u32 - 1 }
    }

    /// Returns the index of the entity that was there.
    fn remove(&mut self, address: Address) -> u32 {
        let entries = &mut self.cells[address.cell as usize];
        let (index, _) = entries.swap_remove(address.place as usize);
        if let Some(&(swapped, _)) = entries.get(address.place as usize) {
            self.addresses[(swapped / self.scenes) as usize].place = address.place;
        }
        index
    }
}

impl Index for KeptGrid {
    #[inline]
    fn moved(&mut self, member: u32, to: Point) {
        // Children are not members, and are numbered after all who are.
        let Some(&address) = self.addresses.get(member as usize) else { return };
        if key(self.coordinates(to, 0.0)) == address.key {
            self.cells[address.cell as usize][address.place as usize].1 = to;
        } else {
            let index = self.remove(address);
            self.addresses[member as usize] = self.insert(index, to);
        }
    }

    fn refresh(&mut self, _: &[Point]) {}

    fn search(&self, _: &[Point], centre: Point, radius: f32, mut visit: impl FnMut(u32, f32)) {
        let low = self.coordinates(centre, -radius);
        let high = self.coordinates(centre, radius);
        for z in low[2]..=high[2] {
            for y in low[1]..=high[1] {
                for x in low[0]..=high[0] {
                    if let Some(&cell) = self.cell_of.get(&key([x, y, z])) {
                        search_cell(&self.cells[cell as usize], centre, radius, &mut visit);
                    }
                }
            }
        }
    }
}

/// Whether an entry is in range is too random to predict, so the answers are gathered as bits.
#[inline]
fn search_cell(
    entries: &[(u32, Point)],
    centre: Point,
    radius: f32,
    visit: &mut impl FnMut(u32, f32),
) {
    for chunk in entries.chunks(64) {
        let mut in_range = 0_u64;
        for (place, &(_, at)) in chunk.iter().enumerate() {
            in_range |= u64::from(square(at, centre) <= radius * radius) << place;
        }
        while in_range != 0 {
            let (index, at) = chunk[in_range.trailing_zeros() as usize];
            visit(index, square(at, centre));
            in_range &= in_range - 1;
        }
    }
}
