//! The views of consecutive players, as they are stored.
//!
//! ```text
//! words:  | slots ·· | distances ·· | priorities ·· | slots ·· | distances ·· | slots ·· | ..
//!         └────────── one player's view ───────────┘└─── the next player's ───┘
//! ```
//!
//! A view's columns lie side by side, so that a reader mostly touches one page of memory.
//! Each is followed by one vector of padding (`··`). Where priorities follow from distances alone,
//! they are not stored.

use smallvec::SmallVec;

use crate::collections::is_buffer_oversized;
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::interest::{PriorityFormula, ViewBuffers};
use crate::simd::{VectorLevel, grow};
use crate::world::{Renumbering, World};

/// How many players' views share one allocation, and so how many a held view pins.
pub(crate) const BLOCK_PLAYERS: usize = 128;

/// Where one view is in its block. The default is an empty view.
#[derive(Clone, Copy, Default)]
pub(crate) struct ViewSpan {
    start: usize,
    pub len: u32,
    has_priorities: bool,
}

/// One view, unranked. Its columns of floats hold their bits, and are padded for the block's level.
#[derive(Clone, Copy)]
pub(crate) struct ViewColumns<'a> {
    pub slots: SlotList<'a>,
    pub distances: &'a [u32],
    /// With `None`, each is what `formula` makes of the distance.
    pub priorities: Option<&'a [u32]>,
    pub formula: &'a PriorityFormula,
}

#[derive(Clone, Copy)]
pub(super) struct StoredView {
    /// The serial of the registration that it was made for.
    pub serial: u64,
    pub span: ViewSpan,
}

#[derive(Clone, Default)]
pub(crate) struct ViewBlock {
    /// Only the first `used` count. The rest are left from earlier ticks.
    words: Vec<u32>,
    used: usize,
    level: VectorLevel,
    padding: usize,
    formula: PriorityFormula,
    views: SmallVec<[StoredView; BLOCK_PLAYERS]>,
}

impl ViewBlock {
    /// Empties it, for views of this world.
    pub fn reset<T>(&mut self, world: &World<T>) {
        self.views.clear();
        self.used = 0;
        self.level = world.level;
        self.padding = world.level.lanes();
        self.formula = PriorityFormula::new(&world.config);
    }

    /// Appends the next player's view, and lends its columns to be filled in.
    #[inline(always)]
    pub fn push(&mut self, serial: u64, len: usize, has_priorities: bool) -> ViewBuffers<'_> {
        debug_assert!(self.views.len() < BLOCK_PLAYERS);
        let start = self.used;
        let span = ViewSpan { start, len: len as u32, has_priorities };
        self.views.push(StoredView { serial, span });
        let stride = len + self.padding;
        self.used += if has_priorities { 3 * stride } else { 2 * stride };
        grow(&mut self.words, self.used);
        let (slots, rest) = self.words[start..self.used].split_at_mut(stride);
        let (distances, priorities) = rest.split_at_mut(stride);
        ViewBuffers { slots, distances, priorities: has_priorities.then_some(priorities) }
    }

    /// Appends the next player's view, as a copy of one that another block has.
    #[inline]
    pub fn push_copy(&mut self, from: &Self, player: PlayerIndex) {
        let StoredView { serial, span } = from.views[player.index() % BLOCK_PLAYERS];
        let start = self.used;
        self.push(serial, span.len as usize, span.has_priorities);
        let words = &mut self.words[start..self.used];
        words.copy_from_slice(&from.words[span.start..][..words.len()]);
    }

    /// How many views it has.
    pub fn len(&self) -> usize {
        self.views.len()
    }

    pub fn trim(&mut self) {
        if is_buffer_oversized(self.words.len(), self.used) {
            self.words = self.words[..self.used].to_vec();
        }
    }

    /// The level that its columns are padded for.
    pub fn level(&self) -> VectorLevel {
        self.level
    }

    /// `player` must be one of this block's, or past the last player.
    #[inline]
    pub(super) fn get(&self, player: PlayerIndex) -> Option<StoredView> {
        self.views.get(player.index() % BLOCK_PLAYERS).copied()
    }

    /// `player` must be one of this block's.
    #[inline]
    pub fn columns_of(&self, player: PlayerIndex) -> ViewColumns<'_> {
        self.columns(self.views[player.index() % BLOCK_PLAYERS].span)
    }

    #[inline]
    pub fn columns(&self, span: ViewSpan) -> ViewColumns<'_> {
        let len = span.len as usize;
        let stride = len + self.padding;
        let (slots, rest) = self.words[span.start..].split_at(stride);
        let (distances, priorities) = rest.split_at(stride);
        ViewColumns {
            slots: SlotList::new(&slots[..len]),
            distances,
            priorities: span.has_priorities.then_some(priorities),
            formula: &self.formula,
        }
    }

    /// The slots of each of its views.
    pub(super) fn slot_lists(&self) -> impl Iterator<Item = SlotList<'_>> {
        self.views.iter().map(|view| self.columns(view.span).slots)
    }

    pub(super) fn renumbered(&self, renumbering: &Renumbering) -> Self {
        let mut block = self.clone();
        for StoredView { span, .. } in &self.views {
            for number in &mut block.words[span.start..][..span.len as usize] {
                *number = renumbering.new_slot(Slot(*number)).0;
            }
        }
        block
    }
}
