//! The views of consecutive players, as they are stored.
//!
//! ```text
//! words:  | slots ·· | distances ·· | priorities ·· | slots ·· | distances ·· | ..
//!         └────────── one player's view ───────────┘└── the next player's ──
//! ```
//!
//! A view's three columns lie side by side, so that a reader mostly touches one page of memory.
//! Each is followed by one vector of padding (`··`).

use smallvec::SmallVec;

use crate::collections::is_buffer_oversized;
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::interest::ViewBuffers;
use crate::simd::{VectorLevel, grow};
use crate::world::Renumbering;

/// How many players' views share one allocation, and so how many a held view pins.
pub(crate) const BLOCK_PLAYERS: usize = 128;

/// Where one view is in its block. The default is an empty view.
#[derive(Clone, Copy, Default)]
pub(crate) struct ViewSpan {
    start: usize,
    pub len: u32,
    /// The length of each column, padding included.
    stride: u32,
}

/// One view, unranked. The last two hold the bits of floats, and are padded for the block's level.
#[derive(Clone, Copy)]
pub(crate) struct ViewColumns<'a> {
    pub slots: SlotList<'a>,
    pub distances: &'a [u32],
    pub priorities: &'a [u32],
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
    views: SmallVec<[StoredView; BLOCK_PLAYERS]>,
}

impl ViewBlock {
    /// Empties it, for views that will be written and ranked at this level.
    pub fn reset(&mut self, level: VectorLevel) {
        self.views.clear();
        self.used = 0;
        self.level = level;
        self.padding = level.lanes();
    }

    /// Appends the next player's view, and lends its columns to be filled in.
    #[inline(always)]
    pub fn push(&mut self, serial: u64, len: usize) -> ViewBuffers<'_> {
        debug_assert!(self.views.len() < BLOCK_PLAYERS);
        let start = self.used;
        let stride = len + self.padding;
        let span = ViewSpan { start, len: len as u32, stride: stride as u32 };
        self.views.push(StoredView { serial, span });
        self.used += 3 * stride;
        grow(&mut self.words, self.used);
        let (slots, rest) = self.words[start..self.used].split_at_mut(stride);
        let (distances, priorities) = rest.split_at_mut(stride);
        ViewBuffers { slots, distances, priorities }
    }

    /// Appends the next player's view, as a copy of one that another block has.
    #[inline]
    pub fn push_copy(&mut self, from: &Self, player: PlayerIndex) {
        let StoredView { serial, span } = from.views[player.index() % BLOCK_PLAYERS];
        let start = self.used;
        self.push(serial, span.len as usize);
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
        let (slots, rest) = self.words[span.start..].split_at(span.stride as usize);
        let (distances, priorities) = rest.split_at(span.stride as usize);
        ViewColumns { slots: SlotList::new(&slots[..span.len as usize]), distances, priorities }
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
