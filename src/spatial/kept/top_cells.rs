//! Finds a grid's top cells by their coordinates.

use std::hash::{Hash, Hasher};

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, mask32x8};

use super::cell::NO_CELL;
use crate::collections::{HashMap, Trim};
use crate::index::CellIndex;

/// Cells are kept in *rows* of this many along x. A search then needs half as many lookups, in a
/// map that is small enough to stay in the cache.
pub(super) const ROW_LEN: usize = 8;

/// The coordinates of a row's first cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RowStart(pub [i32; 3]);

impl RowStart {
    #[inline(always)]
    pub fn of([x, y, z]: [i32; 3]) -> Self {
        Self([x - place_in_row(x) as i32, y, z])
    }

    /// Which of the row's cells have an x from `first` to `last`.
    #[inline(always)]
    pub fn cells_between<S: Simd>(self, simd: S, [first, last]: [i32; 2]) -> mask32x8<S> {
        let xs = i32x8::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7]) + self.0[0];
        xs.simd_ge(first) & xs.simd_le(last)
    }
}

impl Hash for RowStart {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [x, y, z] = self.0.map(|number| u128::from(number as u32));
        state.write_u128(z << 64 | y << 32 | x);
    }
}

#[inline(always)]
fn place_in_row(x: i32) -> usize {
    x.rem_euclid(ROW_LEN as i32) as usize
}

#[derive(Clone, Default)]
pub(super) struct TopCells {
    /// A missing cell is `NO_CELL`. No row has only those.
    pub rows: HashMap<RowStart, [u32; ROW_LEN]>,
}

impl TopCells {
    #[inline]
    pub fn get(&self, coordinates: [i32; 3]) -> Option<CellIndex> {
        let number = self.rows.get(&RowStart::of(coordinates))?[place_in_row(coordinates[0])];
        if number == NO_CELL { None } else { Some(CellIndex(number)) }
    }

    /// With `None` it removes the cell.
    pub fn set(&mut self, coordinates: [i32; 3], cell: Option<CellIndex>) {
        const EMPTY: [u32; ROW_LEN] = [NO_CELL; ROW_LEN];
        let start = RowStart::of(coordinates);
        let row = self.rows.entry(start).or_insert(EMPTY);
        row[place_in_row(coordinates[0])] = cell.map_or(NO_CELL, |cell| cell.0);
        if *row == EMPTY {
            self.rows.remove(&start);
            self.rows.trim();
        }
    }
}
