//! Where each slot is in the kept grids.

use smallvec::{SmallVec, smallvec};

use crate::cache::prefetch_at;
use crate::collections::{HashMap, Trim};
use crate::index::{CellIndex, Slot};

/// A leaf, and a lane of one of its blocks.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Location {
    pub cell: CellIndex,
    pub lane: u32,
}

const NOWHERE: Location = Location { cell: CellIndex(u32::MAX), lane: 0 };
/// Stands for the slot's list in `several`.
const SEVERAL: Location = Location { cell: CellIndex(u32::MAX), lane: 1 };

pub(super) type LocationList = SmallVec<[Location; 2]>;

/// Nearly every slot is in one grid or none, so only the others have a list.
#[derive(Clone, Default)]
pub(super) struct Locations {
    by_slot: Vec<Location>,
    several: HashMap<Slot, LocationList>,
}

impl Locations {
    #[inline]
    pub fn of(&self, slot: Slot) -> &[Location] {
        match self.by_slot.get(slot.index()) {
            None | Some(&NOWHERE) => &[],
            Some(&SEVERAL) => &self.several[&slot],
            Some(only) => std::slice::from_ref(only),
        }
    }

    /// `None` unless it is in exactly one grid.
    #[inline]
    pub fn only(&self, slot: Slot) -> Option<Location> {
        self.by_slot.get(slot.index()).copied().filter(|location| location.cell != NOWHERE.cell)
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_at(&self.by_slot, slot.index());
    }

    pub fn add(&mut self, slot: Slot, location: Location) {
        if slot.index() >= self.by_slot.len() {
            self.by_slot.resize(slot.index() + 1, NOWHERE);
        }
        let first = self.by_slot[slot];
        if first == NOWHERE {
            self.by_slot[slot] = location;
            return;
        }
        self.several.entry(slot).or_insert_with(|| smallvec![first]).push(location);
        self.by_slot[slot] = SEVERAL;
    }

    /// For a slot that has left the cell `from`, or its lane there, for another in the same grid.
    pub fn replace(&mut self, slot: Slot, from: CellIndex, to: Location) {
        if self.by_slot[slot] != SEVERAL {
            self.by_slot[slot] = to;
            return;
        }
        let mut own = self.several.get_mut(&slot).into_iter().flatten();
        *own.find(|location| location.cell == from).expect("the slot is in that cell") = to;
    }

    /// Forgets them all.
    pub fn take(&mut self, slot: Slot) -> LocationList {
        let taken = LocationList::from_slice(self.of(slot));
        if taken.len() > 1 {
            self.several.remove(&slot);
            self.several.trim();
        }
        if !taken.is_empty() {
            self.by_slot[slot] = NOWHERE;
        }
        taken
    }
}
