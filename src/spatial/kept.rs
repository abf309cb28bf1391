//! Grids of slots that are kept up to date in place, until the slots are renumbered.
//!
//! A grid is a hash map of cubic *top cells*, so it has no bounds and its memory follows its
//! members. A cell that grows crowded is *split* into eighths, again and again, and merges when it
//! empties. So a grid fits every density at once, and no change costs more than one cell's members.
//!
//! ```text
//! Grid ── top cells ─► Cell ── a leaf:  up to eight Blocks of eight points
//!                           └─ split:   up to eight Cells
//! ```
//!
//! Always true:
//!
//! - A cell holds exactly the points from its `low` corner up to, but not including, its `high`.
//! - No cell is empty.
//! - Every change touches a cell or a topic that any search which could notice it has read.
//!
//! | File | Job |
//! |---|---|
//! | `cell`, `blocks` | One cell, and the points |
//! | `lattice`, `top_cells` | Where the top cells lie, and which exist |
//! | `locations` | Where each slot is |
//! | `edit` | Adding, moving and removing; splitting and merging |
//! | `region`, `search` | Finding what is near a place |

mod blocks;
mod cell;
mod edit;
mod lattice;
mod locations;
mod region;
mod search;
#[cfg(all(test, not(loom)))]
mod tests;
mod top_cells;

pub(crate) use region::Region;
pub(crate) use search::Hits;

use self::blocks::Blocks;
use self::cell::{Cell, Link};
use self::lattice::Lattice;
use self::locations::Locations;
use self::top_cells::TopCells;
use crate::index::{CellIndex, GridIndex, Slot};
use crate::watch::Subject;

/// Any number of grids. A slot may be in several, always at one position.
#[derive(Clone, Default)]
pub(crate) struct KeptGrids {
    grids: Vec<Grid>,
    free_grids: Vec<GridIndex>,
    /// The cells of all grids, so that a move need not know which its slot is in.
    cells: Vec<Cell>,
    /// By cell. They are apart because no search reads them, and few moves do.
    links: Vec<Link>,
    free_cells: Vec<CellIndex>,
    blocks: Blocks,
    locations: Locations,
}

#[derive(Clone)]
struct Grid {
    lattice: Lattice,
    top_cells: TopCells,
    len: usize,
    /// It is touched when the lattice's bounds grow. Whoever searches the grid must watch it.
    growth: Subject,
}

impl KeptGrids {
    /// `cell_size` affects only speed. Whoever searches the grid must watch `growth`.
    pub fn add_grid(&mut self, cell_size: f32, growth: Subject) -> GridIndex {
        let lattice = Lattice::new(cell_size);
        let grid = Grid { lattice, top_cells: TopCells::default(), len: 0, growth };
        if let Some(index) = self.free_grids.pop() {
            self.grids[index] = grid;
            return index;
        }
        self.grids.push(grid);
        GridIndex::new(self.grids.len() - 1)
    }

    /// It must be empty.
    pub fn remove_grid(&mut self, grid: GridIndex) {
        debug_assert_eq!(self.len(grid), 0);
        self.grids[grid].top_cells = TopCells::default();
        self.free_grids.push(grid);
    }

    pub fn len(&self, grid: GridIndex) -> usize {
        self.grids[grid].len
    }

    /// The grids that a slot is in.
    pub fn grids_of(&self, slot: Slot) -> impl Iterator<Item = GridIndex> {
        self.locations.of(slot).iter().map(|location| self.links[location.cell].grid)
    }
}
