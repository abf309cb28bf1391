//! Adds, moves and removes points, and splits and merges cells to suit.

use smallvec::SmallVec;

use super::KeptGrids;
use super::cell::{Cell, LANES, Link, Split};
use super::locations::Location;
use crate::cache::prefetch_at;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, Slot};
use crate::watch::{Subject, Touched};

/// A leaf with more points than this is split.
const MOST_IN_LEAF: u32 = 96;
/// A split cell with only this many left merges. It is far fewer, so that no cell does both in turn.
const MERGED_AT: u32 = 40;
/// Points that are still together this far down are as good as on one spot, and share a leaf.
const MOST_DEPTH: u32 = 24;

impl KeptGrids {
    /// The slot must not be in that grid yet. `position` must be valid.
    pub fn insert(
        &mut self,
        grid: GridIndex,
        slot: Slot,
        position: Position,
        touched: &mut Touched,
    ) {
        self.grids[grid].len += 1;
        let mut cell = self.top_cell_at(grid, position, touched);
        while self.cells[cell].split.is_some() {
            self.cells[cell].len += 1;
            cell = self.eighth_at(cell, position, touched);
        }
        let location = self.push(cell, slot, position);
        self.locations.add(slot, location);
        touched.insert(self.cells[cell].topic);
        self.split_if_crowded(cell, touched);
    }

    /// Takes the slot out of every grid that it is in.
    pub fn remove(&mut self, slot: Slot, touched: &mut Touched) {
        for location in self.locations.take(slot) {
            self.remove_at(location, touched);
        }
    }

    /// Moves the slot in every grid that it is in. That counts as a change even if it stays put.
    #[inline]
    pub fn move_to(&mut self, slot: Slot, position: Position, touched: &mut Touched) {
        for &Location { cell, place } in self.locations.of(slot) {
            let cell = &mut self.cells[cell];
            if !cell.covers(position) {
                return self.move_to_other_cells(slot, position, touched);
            }
            cell.set_position(place as usize, position);
            touched.insert(cell.topic);
        }
    }

    #[inline(never)]
    fn move_to_other_cells(&mut self, slot: Slot, position: Position, touched: &mut Touched) {
        let grids: SmallVec<[GridIndex; 2]> = self.grids_of(slot).collect();
        self.remove(slot, touched);
        for grid in grids {
            self.insert(grid, slot, position, touched);
        }
    }

    /// Starts loading what moving these slots will write to. Each of the three loads needs the one
    /// before, so they are started for all slots in turn.
    pub fn prefetch_moves(&self, slots: &[Slot]) {
        for &slot in slots {
            self.locations.prefetch(slot);
        }
        let locations = || slots.iter().filter_map(|&slot| self.locations.of(slot).first());
        for location in locations() {
            prefetch_at(&self.cells, location.cell.index());
        }
        for location in locations() {
            let block = &self.cells[location.cell].blocks[location.place as usize / LANES];
            prefetch_at(&block.coordinates, 0);
            prefetch_at(&block.coordinates, 2);
        }
    }

    fn push(&mut self, leaf: CellIndex, slot: Slot, position: Position) -> Location {
        debug_assert!(self.cells[leaf].covers(position));
        Location { cell: leaf, place: self.cells[leaf].push(slot, position) as u32 }
    }

    /// Makes it if it is not there.
    fn top_cell_at(&mut self, index: GridIndex, at: Position, touched: &mut Touched) -> CellIndex {
        let grid = &mut self.grids[index];
        let coordinates = grid.lattice.coordinates(at);
        if let Some(&cell) = grid.top_cells.get(&coordinates) {
            return cell;
        }
        touched.insert(Subject::Grid(index.0).topic());
        if grid.lattice.include(coordinates) {
            touched.insert(grid.growth);
        }
        let corners = grid.lattice.corners(coordinates);
        let cell = self.add_cell(corners, Link { grid: index, parent: None, depth: 0 });
        self.cells[cell].topic = Subject::TopCell(index.0, coordinates.0).topic();
        self.grids[index].top_cells.insert(coordinates, cell);
        cell
    }

    /// Makes it if it is not there.
    fn eighth_at(&mut self, parent: CellIndex, at: Position, touched: &mut Touched) -> CellIndex {
        let split = self.split_of(parent);
        let eighth = split.eighth_at(at);
        if let Some(cell) = split.eighths[eighth] {
            return cell;
        }
        let centre = split.centre;
        touched.insert(self.cells[parent].topic);
        let Link { grid, depth, .. } = self.links[parent];
        let link = Link { grid, parent: Some(parent), depth: depth + 1 };
        let cell = self.add_cell(self.cells[parent].corners_of(eighth, centre), link);
        self.split_of(parent).eighths[eighth] = Some(cell);
        cell
    }

    fn split_of(&mut self, cell: CellIndex) -> &mut Split {
        self.cells[cell].split.as_mut().expect("the cell is split")
    }

    fn add_cell(&mut self, (low, high): ([f32; 3], [f32; 3]), link: Link) -> CellIndex {
        let index = self.free_cells.pop().unwrap_or_else(|| {
            self.cells.push(Cell::default());
            self.links.push(link);
            CellIndex::new(self.cells.len() - 1)
        });
        let topic = Subject::Cell(index.0).topic();
        self.cells[index] = Cell { low, high, topic, ..Cell::default() };
        self.links[index] = link;
        index
    }

    fn free_cell(&mut self, cell: CellIndex) {
        self.cells[cell] = Cell::default();
        self.free_cells.push(cell);
    }

    fn split_if_crowded(&mut self, leaf: CellIndex, touched: &mut Touched) {
        let cell = &mut self.cells[leaf];
        if cell.len <= MOST_IN_LEAF || self.links[leaf].depth == MOST_DEPTH {
            return;
        }
        let points = cell.take_points();
        let Position(centre) = Position(cell.low).midpoint(Position(cell.high));
        cell.split = Some(Box::new(Split { centre, eighths: [None; 8] }));
        cell.len = points.len() as u32;
        for (slot, position) in points {
            let eighth = self.eighth_at(leaf, position, touched);
            let location = self.push(eighth, slot, position);
            self.locations.replace(slot, leaf, location);
        }
        for eighth in self.split_of(leaf).eighths.into_iter().flatten() {
            self.split_if_crowded(eighth, touched);
        }
    }

    fn remove_at(&mut self, location: Location, touched: &mut Touched) {
        let leaf = location.cell;
        let cell = &mut self.cells[leaf];
        touched.insert(cell.topic);
        let (_, position) = cell.point(location.place as usize);
        if let Some(moved) = cell.swap_remove(location.place as usize) {
            self.locations.replace(moved, leaf, location);
        }

        let Link { grid, mut parent, .. } = self.links[leaf];
        self.grids[grid].len -= 1;
        if self.cells[leaf].len == 0 {
            self.remove_leaf(leaf, position);
        }
        while let Some(ancestor) = parent {
            self.cells[ancestor].len -= 1;
            if self.cells[ancestor].len <= MERGED_AT {
                self.merge(ancestor, touched);
            }
            parent = self.links[ancestor].parent;
        }
    }

    /// `inside` is any position that it covers.
    fn remove_leaf(&mut self, leaf: CellIndex, inside: Position) {
        let Link { grid, parent, .. } = self.links[leaf];
        self.free_cell(leaf);
        if let Some(parent) = parent {
            let split = self.split_of(parent);
            split.eighths[split.eighth_at(inside)] = None;
        } else {
            let grid = &mut self.grids[grid];
            grid.top_cells.remove(&grid.lattice.coordinates(inside));
            grid.top_cells.trim();
        }
    }

    /// Its eighths have no more points than it has, so they are all leaves by now.
    fn merge(&mut self, parent: CellIndex, touched: &mut Touched) {
        let cell = &mut self.cells[parent];
        let split = cell.split.take().expect("the cell is split");
        cell.len = 0;
        touched.insert(cell.topic);
        for eighth in split.eighths.into_iter().flatten() {
            for (slot, position) in self.cells[eighth].take_points() {
                let location = self.push(parent, slot, position);
                self.locations.replace(slot, eighth, location);
            }
            self.free_cell(eighth);
        }
    }
}
