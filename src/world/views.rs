//! What every player saw in one tick.

use super::block::{BLOCK_PLAYERS, Block, Extent};
use super::table::{EntityTable, NOWHERE};
use crate::collections::HashMap;
use crate::id::{EntityId, PlayerId, Registration};
use crate::sync::unordered::AtomicU32;
use crate::sync::{Arc, OnceLock, Ordering};

/// Each player's index among the players, and so among the views.
pub(crate) type Roster = HashMap<PlayerId, u32>;

/// A block with the table that its slots refer to. A view holds one of these, so that readers of
/// different blocks share no reference count.
pub(crate) struct Page<T> {
    pub table: Arc<EntityTable<T>>,
    pub block: Arc<Block>,
}

/// Where one view is.
pub(crate) type Location<'a, T> = (&'a Arc<Page<T>>, Extent);

pub(crate) struct Views<T> {
    pub table: Arc<EntityTable<T>>,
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
    pub fn new(table: Arc<EntityTable<T>>, blocks: Vec<Arc<Block>>, roster: Arc<Roster>) -> Self {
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

    /// The serial and the view of the player with this index.
    #[inline]
    pub fn view(&self, player: u32) -> Option<(u64, Location<'_, T>)> {
        let page = self.pages.get(player as usize / BLOCK_PLAYERS)?;
        page.block.view(player).map(|(serial, view)| (serial, (page, view)))
    }

    /// The view of a registration. The index `guess` is tried first, and left at the player's.
    #[inline]
    pub fn find(&self, of: Registration, guess: &AtomicU32) -> Option<Location<'_, T>> {
        let own = |index| self.view(index).filter(|view| view.0 == of.serial).map(|view| view.1);
        // Relaxed: any value is a valid guess.
        own(guess.load(Ordering::Relaxed)).or_else(|| {
            let index = *self.roster.get(&of.player)?;
            guess.store(index, Ordering::Relaxed);
            own(index)
        })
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
        self.page_of(player).block.columns_of(player).slots
    }

    /// The slots that one registration of a player saw, if it had a view.
    pub fn slots_of(&self, player: PlayerId, serial: u64) -> Option<&[u32]> {
        let index = *self.roster.get(&player)?;
        let (own_serial, _) = self.view(index)?;
        (own_serial == serial).then(|| self.slots(index))
    }

    /// Every entry of every view.
    pub fn all_slots(&self) -> impl Iterator<Item = u32> {
        self.blocks().flat_map(|block| block.slots())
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
    pub fn renumbered(&self, table: Arc<EntityTable<T>>, new_slots: &[u32]) -> Self {
        let blocks = self.blocks().map(|block| Arc::new(block.renumbered(new_slots)));
        Self::new(table, blocks.collect(), self.roster.clone())
    }
}
