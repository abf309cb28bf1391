//! The views of consecutive players, as they are stored.

use smallvec::SmallVec;

use crate::collections::is_buffer_oversized;
use crate::simd::{VectorLevel, grow};

/// How many players' views share one allocation, and so how many a held view pins.
pub(crate) const BLOCK_PLAYERS: usize = 128;

/// Where one view is in its block.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    start: usize,
    pub len: u32,
    /// The length of each column, padding included.
    stride: u32,
}

/// One view, unranked. The last two hold the bits of floats, and are padded for the block's level.
#[derive(Clone, Copy)]
pub(crate) struct Columns<'a> {
    pub slots: &'a [u32],
    pub distances: &'a [u32],
    pub priorities: &'a [u32],
}

/// A view's three columns lie side by side, so that a reader mostly touches one page of memory.
#[derive(Clone, Default)]
pub(crate) struct Block {
    words: Vec<u32>,
    used: usize,

    pub level: VectorLevel,
    /// Each with its player's serial.
    views: SmallVec<[(u64, Extent); BLOCK_PLAYERS]>,
}

impl Block {
    pub fn reset(&mut self, level: VectorLevel) {
        self.views.clear();
        (self.used, self.level) = (0, level);
    }

    /// Appends a view, and returns its slots, distances and priorities to be filled in.
    #[inline(always)]
    pub fn push(&mut self, serial: u64, len: usize, padding: usize) -> [&mut [u32]; 3] {
        let (start, stride) = (self.used, len + padding);
        self.views.push((serial, Extent { start, len: len as u32, stride: stride as u32 }));
        self.used += 3 * stride;
        grow(&mut self.words, self.used);
        let (slots, rest) = self.words[start..self.used].split_at_mut(stride);
        let (distances, priorities) = rest.split_at_mut(stride);
        [slots, &mut distances[..stride], &mut priorities[..stride]]
    }

    pub fn trim(&mut self) {
        if is_buffer_oversized(self.words.len(), self.used) {
            self.words = self.words[..self.used].to_vec();
        }
    }

    /// The serial and the view of the player with this index among all players.
    #[inline]
    pub fn view(&self, player: u32) -> Option<(u64, Extent)> {
        self.views.get(player as usize % BLOCK_PLAYERS).copied()
    }

    /// The view of a player who is known to be here.
    #[inline]
    pub fn columns_of(&self, player: u32) -> Columns<'_> {
        self.columns(self.views[player as usize % BLOCK_PLAYERS].1)
    }

    #[inline]
    pub fn columns(&self, Extent { start, len, stride }: Extent) -> Columns<'_> {
        let (slots, rest) = self.words[start..].split_at(stride as usize);
        let (distances, priorities) = rest.split_at(stride as usize);
        Columns { slots: &slots[..len as usize], distances, priorities }
    }

    /// Every entry of every view.
    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.views.iter().flat_map(|&(_, view)| self.columns(view).slots).copied()
    }

    pub fn renumbered(&self, new_slots: &[u32]) -> Self {
        let mut block = self.clone();
        for (_, view) in &self.views {
            let slots = &mut block.words[view.start..][..view.len as usize];
            slots.iter_mut().for_each(|slot| *slot = new_slots[*slot as usize]);
        }
        block
    }
}
