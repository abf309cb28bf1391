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
//!
//! A block is written again two ticks later. Views that have not changed since stay where they are,
//! and the others are appended, until half of it is waste.

use smallvec::SmallVec;

use super::outlook::{AccessRef, Outlook, Outlooks};
use crate::cache::prefetch_at;
use crate::collections::is_buffer_oversized;
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::interest::{PriorityFormula, ViewBuffers};
use crate::simd::{VectorLevel, grow};
use crate::world::{PlayerState, Renumbering, World};

/// How many players' views share one allocation, and so how many a held view pins.
pub(crate) const BLOCK_PLAYERS: usize = 128;

const WORDS_PER_LINE: usize = 16;
/// The cache lines that a view of about 50 entries takes.
const LINES_PER_VIEW: usize = 8;

/// Where one view is in its block. The default is an empty view.
#[derive(Clone, Copy, Default)]
pub(crate) struct ViewSpan {
    pub(super) start: usize,
    pub len: u32,
    has_priorities: bool,
    /// Of its player in the block.
    place: u8,
    /// Whether its player counts among observers. It is here because there is room.
    pub(super) is_active: bool,
}

/// One view, unranked. Its columns of floats hold their bits, and are padded for the block's level.
#[derive(Clone, Copy)]
pub(crate) struct ViewColumns<'a> {
    pub slots: SlotList<'a>,
    pub distances: &'a [u32],
    /// With `None`, each is what `formula` makes of the distance.
    pub priorities: Option<&'a [u32]>,
    pub formula: &'a PriorityFormula,
    pub access: AccessRef<'a>,
}

#[derive(Clone, Copy, Default)]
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
    /// The tick that last wrote to it.
    tick: u64,
    level: VectorLevel,
    padding: usize,
    formula: PriorityFormula,
    views: SmallVec<[StoredView; BLOCK_PLAYERS]>,
    /// For each view, the tick that resolved it, or 0 for no view. Only replicators read it.
    resolved_at: Vec<u64>,
    outlooks: Outlooks,
}

impl ViewBlock {
    /// Starts writing it again, for so many players. Each must then be given its view, and
    /// `resolved` of them a new one.
    pub fn begin<T>(&mut self, world: &World<T>, players: usize, resolved: usize) {
        let live_words = || self.views.iter().map(|view| self.words_of(view.span)).sum::<usize>();
        if 2 * resolved >= players || self.used > 2 * live_words() {
            self.resolved_at.clear();
            self.used = 0;
        }
        self.views.resize(players, StoredView::default());
        self.resolved_at.resize(players, 0);
        self.outlooks.begin(players);
        self.tick = world.tick;
        self.level = world.level;
        self.padding = world.level.lanes();
        self.formula = PriorityFormula::new(&world.config);
    }

    /// Gives a player a new view, and lends its columns to be filled in.
    #[inline(always)]
    pub fn write(
        &mut self,
        player: PlayerIndex,
        state: &PlayerState,
        len: usize,
        has_priorities: bool,
    ) -> ViewBuffers<'_> {
        let serial = state.registration.serial;
        self.outlooks.write(player.index() % BLOCK_PLAYERS, state);
        let is_active = state.description.is_active();
        let span = ViewSpan { start: 0, len: len as u32, has_priorities, place: 0, is_active };
        let stride = len + self.padding;
        let words = self.append(player, StoredView { serial, span }, self.tick);
        let (slots, rest) = words.split_at_mut(stride);
        let (distances, priorities) = rest.split_at_mut(stride);
        ViewBuffers { slots, distances, priorities: has_priorities.then_some(priorities) }
    }

    /// Gives a player the view that it had in another block, at the index that it had then.
    #[inline]
    pub fn keep(&mut self, player: PlayerIndex, from: &Self, index_then: PlayerIndex) {
        let place = player.index() % BLOCK_PLAYERS;
        let place_then = index_then.index() % BLOCK_PLAYERS;
        let view = from.views[place_then];
        let resolved_at = from.resolved_at[place_then];
        if self.views[place].serial != view.serial || self.resolved_at[place] != resolved_at {
            self.outlooks.keep(place, &from.outlooks, place_then);
            let words = self.append(player, view, resolved_at);
            words.copy_from_slice(&from.words[view.span.start..][..words.len()]);
        }
    }

    /// Stores `view` with a new start and place, and returns the room for its columns.
    #[inline(always)]
    fn append(
        &mut self,
        player: PlayerIndex,
        mut view: StoredView,
        resolved_at: u64,
    ) -> &mut [u32] {
        view.span.start = self.used;
        view.span.place = (player.index() % BLOCK_PLAYERS) as u8;
        self.views[player.index() % BLOCK_PLAYERS] = view;
        self.resolved_at[player.index() % BLOCK_PLAYERS] = resolved_at;
        self.used += self.words_of(view.span);
        grow(&mut self.words, self.used);
        &mut self.words[view.span.start..self.used]
    }

    #[inline(always)]
    fn words_of(&self, span: ViewSpan) -> usize {
        let columns = if span.has_priorities { 3 } else { 2 };
        columns * (span.len as usize + self.padding)
    }

    /// Starts loading where this player's view is.
    #[inline]
    pub fn prefetch_span(&self, player: PlayerIndex) {
        prefetch_at(&self.views, player.index() % BLOCK_PLAYERS);
    }

    /// Starts loading a view that begins at about this word.
    #[inline]
    pub fn prefetch_view_near(&self, start: usize) {
        // The view may have moved a little either way.
        self.prefetch_lines(start.saturating_sub(WORDS_PER_LINE), LINES_PER_VIEW + 2);
    }

    /// Starts loading the room that the next view or so will take.
    #[inline]
    pub fn prefetch_room(&self) {
        self.prefetch_lines(self.used, LINES_PER_VIEW);
    }

    #[inline(always)]
    fn prefetch_lines(&self, start: usize, lines: usize) {
        for line in 0..lines {
            prefetch_at(&self.words, start + line * WORDS_PER_LINE);
        }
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

    /// The tick that resolved a view, or 0 if no tick did.
    #[inline]
    pub fn resolved_at(&self, span: ViewSpan) -> u64 {
        self.resolved_at.get(usize::from(span.place)).copied().unwrap_or(0)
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
            access: self.outlooks.access(span.place.into()),
        }
    }

    /// `player` must be one of this block's.
    pub(super) fn outlook(&self, player: PlayerIndex) -> &Outlook {
        self.outlooks.get(player.index() % BLOCK_PLAYERS)
    }

    /// A block with only the words of one view, whose slots become 0, 1, 2 and so on.
    pub(super) fn extract(&self, span: ViewSpan) -> (Self, ViewSpan) {
        let mut words = self.words[span.start..][..self.words_of(span)].to_vec();
        for (word, place) in words.iter_mut().zip(0..span.len) {
            *word = place;
        }
        let Self { level, padding, formula, .. } = *self;
        let outlooks = self.outlooks.extract(span.place.into());
        let block = Self { words, level, padding, formula, outlooks, ..Self::default() };
        (block, ViewSpan { start: 0, place: 0, ..span })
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
