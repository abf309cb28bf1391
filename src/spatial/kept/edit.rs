//! Adds, moves and removes points, and splits and merges cells to suit.

use smallvec::SmallVec;

use super::KeptGrids;
use super::blocks::LANES;
use super::cell::{Cell, Kind, Link, MOST_IN_LEAF, NO_CELL};
use super::locations::Location;
use super::top_cells::RowStart;
use crate::cache::prefetch_at;
use crate::geometry::Position;
use crate::index::{CellIndex, GridIndex, Slot};
use crate::watch::{Subject, Touches};

/// A cell with only this many points left merges. That is far fewer than a leaf can have, so that
/// no cell splits and merges in turn.
const MERGED_AT: u32 = MOST_IN_LEAF * 5 / 8;

impl KeptGrids {
    /// The slot must not be in that grid yet. `position` must be valid.
    pub fn insert(
        &mut self,
        grid: GridIndex,
        slot: Slot,
        position: Position,
        touched: &mut impl Touches,
    ) {
        self.grids[grid].len += 1;
        let mut cell = self.top_cell_at(grid, position, touched);
        loop {
            let Cell { kind, len, .. } = self.cells[cell];
            if kind == Kind::Leaf && len < MOST_IN_LEAF {
                break;
            }
            if kind == Kind::Leaf {
                self.split(cell, touched);
            }
            self.cells[cell].len += 1;
            cell = self.eighth_for(cell, slot, position, touched);
        }
        let location = self.push(cell, slot, position);
        self.locations.add(slot, location);
        touched.add_cell(cell);
    }

    /// Takes the slot out of every grid that it is in.
    pub fn remove(&mut self, slot: Slot, touched: &mut impl Touches) {
        for location in self.locations.take(slot) {
            self.remove_at(location, touched);
        }
    }

    /// Takes the slot out of one grid, and changes no other.
    pub fn remove_from(&mut self, grid: GridIndex, slot: Slot, touched: &mut impl Touches) {
        for location in self.locations.take(slot) {
            if self.links[location.cell].grid == grid {
                self.remove_at(location, touched);
            } else {
                self.locations.add(slot, location);
            }
        }
    }

    /// Moves each slot in every grid that it is in. That counts as a change even if it stays put.
    /// The slots must be in order.
    #[inline]
    pub fn move_all(
        &mut self,
        slots: &[Slot],
        position_of: impl Fn(Slot) -> Position,
        touched: &mut impl Touches,
    ) {
        self.prefetch_if_scattered(slots);
        let mut rest = slots;
        loop {
            let moved = self.move_within_cells(rest, &position_of, touched);
            let Some((&slot, later)) = rest[moved..].split_first() else { return };
            self.move_anywhere(slot, position_of(slot), touched);
            rest = later;
        }
    }

    /// Starts loading where these slots are, which must be in order. Slots that are close together
    /// share their cells, and then asking early only costs time.
    pub fn prefetch_if_scattered(&self, slots: &[Slot]) {
        const CLOSE: usize = 4;
        let (Some(first), Some(last)) = (slots.first(), slots.last()) else { return };
        if last.index() - first.index() < CLOSE * slots.len() {
            return;
        }
        for &slot in slots {
            self.locations.prefetch(slot);
        }
        for Location { cell, lane } in slots.iter().filter_map(|&slot| self.locations.only(slot)) {
            prefetch_at(&self.cells, cell.index());
            self.blocks.prefetch(lane);
        }
    }

    /// Stops at the first slot that is not in just one cell or has left it, and returns its place.
    #[inline]
    fn move_within_cells(
        &mut self,
        slots: &[Slot],
        position_of: impl Fn(Slot) -> Position,
        touched: &mut impl Touches,
    ) -> usize {
        for (place, &slot) in slots.iter().enumerate() {
            let Some(Location { cell, lane }) = self.locations.only(slot) else { return place };
            let position = position_of(slot);
            if !self.cells[cell].covers(position) {
                return place;
            }
            self.blocks.set_position(lane, position);
            touched.add_cell(cell);
        }
        slots.len()
    }

    #[inline(never)]
    fn move_anywhere(&mut self, slot: Slot, position: Position, touched: &mut impl Touches) {
        let locations = self.locations.of(slot);
        if locations.iter().all(|location| self.cells[location.cell].covers(position)) {
            for location in locations {
                self.blocks.set_position(location.lane, position);
                touched.add_cell(location.cell);
            }
            return;
        }
        let grids: SmallVec<[GridIndex; 2]> = self.grids_of(slot).collect();
        self.remove(slot, touched);
        for grid in grids {
            self.insert(grid, slot, position, touched);
        }
    }

    /// The leaf must have room.
    fn push(&mut self, leaf: CellIndex, slot: Slot, position: Position) -> Location {
        let cell = &mut self.cells[leaf];
        debug_assert!(cell.covers(position));
        if (cell.len as usize).is_multiple_of(LANES) {
            cell.parts[cell.len as usize / LANES] = self.blocks.allocate();
        }
        let lane = cell.lane_of(cell.len);
        cell.len += 1;
        self.blocks.set(lane, slot, position);
        Location { cell: leaf, lane }
    }

    /// Takes a leaf's last point out, and returns it with the lane that it had.
    fn pop(&mut self, leaf: CellIndex) -> (Slot, Position, u32) {
        let cell = &mut self.cells[leaf];
        cell.len -= 1;
        let lane = cell.lane_of(cell.len);
        let (slot, position) = self.blocks.take_last(lane);
        (slot, position, lane)
    }

    /// Makes it if it is not there.
    fn top_cell_at(
        &mut self,
        index: GridIndex,
        at: Position,
        touched: &mut impl Touches,
    ) -> CellIndex {
        let grid = &mut self.grids[index];
        let coordinates = grid.lattice.coordinates(at);
        if let Some(cell) = grid.top_cells.get(coordinates) {
            return cell;
        }
        touched.add(Subject::Grid(index));
        touched.add(Subject::Row(index, RowStart::of(coordinates).0));
        if grid.lattice.include(coordinates) {
            touched.add(grid.growth);
        }
        let cell = Cell::empty_leaf(grid.lattice.corners(coordinates));
        let cell = self.add_cell(cell, Link { grid: index, parent: None, depth: 0 });
        self.grids[index].top_cells.set(coordinates, Some(cell));
        cell
    }

    /// Makes it if it is not there.
    fn eighth_for(
        &mut self,
        parent: CellIndex,
        slot: Slot,
        position: Position,
        touched: &mut impl Touches,
    ) -> CellIndex {
        let Link { grid, depth, .. } = self.links[parent];
        let cell = &self.cells[parent];
        let eighth = cell.eighth_for(slot, position, depth);
        if cell.parts[eighth] == NO_CELL {
            touched.add_cell(parent);
            let link = Link { grid, parent: Some(parent), depth: depth + 1 };
            let added = self.add_cell(Cell::empty_leaf(cell.corners_of(eighth)), link);
            self.cells[parent].parts[eighth] = added.0;
        }
        CellIndex(self.cells[parent].parts[eighth])
    }

    fn add_cell(&mut self, cell: Cell, link: Link) -> CellIndex {
        if let Some(index) = self.free_cells.pop() {
            self.cells[index] = cell;
            self.links[index] = link;
            return index;
        }
        self.cells.push(cell);
        self.links.push(link);
        CellIndex::new(self.cells.len() - 1)
    }

    /// Shares a full leaf's points out among new eighths.
    fn split(&mut self, leaf: CellIndex, touched: &mut impl Touches) {
        let points = [(); MOST_IN_LEAF as usize].map(|()| self.pop(leaf));
        self.cells[leaf].divide(self.links[leaf].depth);
        self.cells[leaf].len = MOST_IN_LEAF;
        for (slot, position, _) in points {
            let eighth = self.eighth_for(leaf, slot, position, touched);
            let location = self.push(eighth, slot, position);
            self.locations.replace(slot, leaf, location);
        }
    }

    fn remove_at(&mut self, location: Location, touched: &mut impl Touches) {
        let leaf = location.cell;
        touched.add_cell(leaf);
        let (last, position, last_lane) = self.pop(leaf);
        if last_lane != location.lane {
            self.blocks.set(location.lane, last, position);
            self.locations.replace(last, leaf, location);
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

    /// It must be empty. `inside` is any position that it covers.
    fn remove_leaf(&mut self, leaf: CellIndex, inside: Position) {
        let Link { grid, parent, .. } = self.links[leaf];
        self.free_cells.push(leaf);
        if let Some(parent) = parent {
            let part = self.cells[parent].parts.iter_mut().find(|part| **part == leaf.0);
            *part.expect("a cell is a part of its parent") = NO_CELL;
        } else {
            let grid = &mut self.grids[grid];
            grid.top_cells.set(grid.lattice.coordinates(inside), None);
        }
    }

    /// Its eighths have no more points than it has, so they are all leaves by now.
    fn merge(&mut self, parent: CellIndex, touched: &mut impl Touches) {
        let cell = self.cells[parent];
        self.cells[parent] = Cell::empty_leaf((cell.low, cell.high));
        touched.add_cell(parent);
        for eighth in cell.eighths() {
            while self.cells[eighth].len > 0 {
                let (slot, position, _) = self.pop(eighth);
                let location = self.push(parent, slot, position);
                self.locations.replace(slot, eighth, location);
            }
            self.free_cells.push(eighth);
        }
    }
}
