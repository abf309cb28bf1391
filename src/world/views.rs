//! What every player saw in one tick, as it is stored.

use std::ops::Range;

use smallvec::SmallVec;

use super::table::{NOWHERE, Table};
use crate::collections::HashMap;
use crate::id::{EntityId, PlayerId, Registration};
use crate::spatial::{PADDING, VectorLevel, grow};
use crate::sync::{Arc, AtomicU32, OnceLock, Ordering};

/// How many players' views share one allocation, and so how many a held view pins.
pub(crate) const BLOCK_PLAYERS: usize = 128;

/// Each player's index among the players, and so among the views.
pub(crate) type Roster = HashMap<PlayerId, u32>;

/// Where one view is in its block, and whose it is.
#[derive(Clone, Copy)]
struct Extent {
    serial: u64,
    start: usize,
    end: usize,
}

/// The views of consecutive players, end to end and unranked, in padded columns.
#[derive(Clone, Default)]
pub(crate) struct Block {
    views: SmallVec<[Extent; BLOCK_PLAYERS]>,
    len: usize,
    pub slots: Vec<u32>,
    pub distances: Vec<f32>,
    pub priorities: Vec<f32>,
    /// What a reader needs to rank them.
    pub max_priority: f32,
    pub level: VectorLevel,
}

impl Block {
    pub fn reset(&mut self, max_priority: f32, level: VectorLevel) {
        self.views.clear();
        (self.len, self.max_priority, self.level) = (0, max_priority, level);
    }

    /// The entries in all its views.
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        let len = self.len() + more;
        grow(&mut self.slots, len);
        grow(&mut self.distances, len);
        grow(&mut self.priorities, len);
    }

    /// Makes the entries written from [`len`](Self::len) up to `end` the next view.
    pub fn end_view(&mut self, end: usize, serial: u64) {
        self.views.push(Extent { serial, start: self.len, end });
        self.len = end;
    }

    pub fn trim(&mut self) {
        let keep = self.len() + PADDING;
        if self.slots.len() > 4 * keep + 256 {
            self.slots = self.slots[..keep].to_vec();
            self.distances = self.distances[..keep].to_vec();
            self.priorities = self.priorities[..keep].to_vec();
        }
    }

    /// The entries of the player with this index among all players.
    #[inline]
    pub fn range(&self, player: u32) -> Range<usize> {
        let view = self.views[player as usize % BLOCK_PLAYERS];
        view.start..view.end
    }
}

/// A block with the table that its slots refer to. A view holds one of these, so that readers of
/// different blocks share no reference count.
pub(crate) struct Page<T> {
    pub table: Arc<Table<T>>,
    pub block: Arc<Block>,
}

pub(crate) struct Views<T> {
    pub table: Arc<Table<T>>,
    pages: Vec<Arc<Page<T>>>,
    pub roster: Arc<Roster>,
    /// Built by the first caller to need it.
    observers: OnceLock<Observers>,
}

/// The views turned inside out: each slot's observers, end to end.
struct Observers {
    starts: Vec<usize>,
    players: Vec<PlayerId>,
}

impl<T> Default for Views<T> {
    fn default() -> Self {
        Self::new(Arc::default(), Vec::new(), Arc::default())
    }
}

impl<T> Views<T> {
    pub fn new(table: Arc<Table<T>>, blocks: Vec<Arc<Block>>, roster: Arc<Roster>) -> Self {
        let pages = blocks
            .into_iter()
            .map(|block| Arc::new(Page { table: table.clone(), block }))
            .collect();
        Self { table, pages, roster, observers: OnceLock::new() }
    }

    #[inline]
    pub fn page_of(&self, player: u32) -> &Arc<Page<T>> {
        &self.pages[player as usize / BLOCK_PLAYERS]
    }

    /// The index of a registered player. `guess` is tried first, and left at the answer.
    #[inline]
    pub fn find(&self, registration: Registration, guess: &AtomicU32) -> Option<u32> {
        // Relaxed: any value is a valid guess.
        let index = guess.load(Ordering::Relaxed);
        let page = self.pages.get(index as usize / BLOCK_PLAYERS);
        let view = page.and_then(|page| page.block.views.get(index as usize % BLOCK_PLAYERS));
        if view.is_some_and(|view| view.serial == registration.serial) {
            return Some(index);
        }
        let index = *self.roster.get(&registration.player)?;
        guess.store(index, Ordering::Relaxed);
        let view = self.page_of(index).block.views[index as usize % BLOCK_PLAYERS];
        (view.serial == registration.serial).then_some(index)
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Arc<Block>> {
        self.pages.iter().map(|page| &page.block)
    }

    /// The slots that the player with this index saw: none for `NOWHERE`.
    #[inline]
    pub fn slots(&self, player: u32) -> &[u32] {
        if player == NOWHERE {
            return &[];
        }
        let block = &self.page_of(player).block;
        &block.slots[block.range(player)]
    }

    /// Every entry of every view.
    pub fn all_slots(&self) -> impl Iterator<Item = u32> {
        self.blocks().flat_map(|block| &block.slots[..block.len()]).copied()
    }

    /// In id order.
    pub fn observers(&self, entity: EntityId) -> Vec<PlayerId> {
        let Some(slot) = self.table.slot_of(entity) else { return Vec::new() };
        let Observers { starts, players } = self.observers.get_or_init(|| self.invert());
        let mut players = players[starts[slot as usize]..starts[slot as usize + 1]].to_vec();
        players.sort_unstable();
        players
    }

    fn invert(&self) -> Observers {
        let mut starts = vec![0; self.table.ids.len() + 1];
        self.all_slots().for_each(|slot| starts[slot as usize] += 1);
        let mut total = 0;
        for end in &mut starts {
            total += *end;
            *end = total;
        }
        let mut players = vec![PlayerId(0); total];
        for (&player, &index) in self.roster.iter() {
            for &slot in self.slots(index) {
                starts[slot as usize] -= 1;
                players[starts[slot as usize]] = player;
            }
        }
        Observers { starts, players }
    }

    /// The same views over a table whose slots were renumbered.
    pub fn renumbered(&self, table: Arc<Table<T>>, new_slots: &[u32]) -> Self {
        let blocks = self.blocks().map(|block| {
            let (mut block, len) = (Block::clone(block), block.len());
            block.slots[..len].iter_mut().for_each(|slot| *slot = new_slots[*slot as usize]);
            Arc::new(block)
        });
        Self::new(table, blocks.collect(), self.roster.clone())
    }
}
