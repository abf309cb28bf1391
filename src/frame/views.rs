//! What every player saw in one tick, and how to find one player's part of it.

use super::block::{BLOCK_PLAYERS, ViewBlock, ViewColumns, ViewSpan};
use super::observers::Observers;
use super::outlook::{PlayersByScene, ViewpointGrid};
use crate::id::{EntityId, PlayerId, Registration, SceneId};
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::simd::VectorLevel;
use crate::sync::unordered::AtomicU32;
use crate::sync::{Arc, OnceLock, Ordering};
use crate::world::{EntityTable, LatestViews, PlayerIndexes, Renumbering};

/// What one tick publishes.
pub(crate) struct StoredFrame<T> {
    pub tick: u64,
    pub views: Arc<Views<T>>,
    /// What queries run with. Like the next, it affects only their speed.
    pub level: VectorLevel,
    /// A finite distance that suits the world's scale.
    pub typical_distance: f32,
}

impl<T> StoredFrame<T> {
    pub fn empty(tick: u64) -> Self {
        Self { tick, views: Arc::default(), level: VectorLevel::best(), typical_distance: 0.0 }
    }
}

pub(crate) struct Views<T> {
    pub table: Arc<EntityTable<T>>,
    blocks: Vec<Arc<PublishedBlock<T>>>,
    player_indexes: Arc<PlayerIndexes>,
    /// Built by the first caller to need it, like the next.
    observers: OnceLock<Observers>,
    players_by_scene: OnceLock<PlayersByScene>,
}

/// A block with the table that its slots refer to. A view holds one of these and not the whole
/// frame, so that it pins less, and readers of different blocks share no reference count.
pub(crate) struct PublishedBlock<T> {
    pub table: Arc<EntityTable<T>>,
    pub views: Arc<ViewBlock>,
}

impl<T> PublishedBlock<T> {
    /// A copy of one view, and of just the rows that it refers to.
    pub fn extract(&self, span: ViewSpan) -> (Self, ViewSpan) {
        let table = self.table.extract(self.views.columns(span).slots);
        let (views, span) = self.views.extract(span);
        (Self { table: Arc::new(table), views: Arc::new(views) }, span)
    }
}

/// Where one view is.
pub(crate) struct ViewLocation<'a, T> {
    pub block: &'a Arc<PublishedBlock<T>>,
    pub span: ViewSpan,
    serial: u64,
}

impl<'a, T> ViewLocation<'a, T> {
    pub fn slots(&self) -> SlotList<'a> {
        self.block.views.columns(self.span).slots
    }
}

/// Where one registration's view was last found. Any values give the same results, so they are read
/// and written with `Relaxed`.
#[derive(Default)]
pub(crate) struct ViewGuess {
    /// The player's index, which spares a lookup.
    index: AtomicU32,
    /// Where the view began in its block. It moves little from tick to tick, so its entries can be
    /// asked for at the same time as its true place.
    start: AtomicU32,
}

impl<T> Default for Views<T> {
    fn default() -> Self {
        Self::new(Arc::default(), Vec::new(), Arc::default())
    }
}

impl<T> Views<T> {
    /// `blocks` hold a view for each player, in the order of `player_indexes`.
    pub fn new(
        table: Arc<EntityTable<T>>,
        blocks: Vec<Arc<ViewBlock>>,
        player_indexes: Arc<PlayerIndexes>,
    ) -> Self {
        debug_assert_eq!(blocks.len(), player_indexes.len().div_ceil(BLOCK_PLAYERS));
        let publish = |views| Arc::new(PublishedBlock { table: table.clone(), views });
        let blocks = blocks.into_iter().map(publish).collect();
        Self {
            table,
            blocks,
            player_indexes,
            observers: OnceLock::new(),
            players_by_scene: OnceLock::new(),
        }
    }

    /// The view of a player who is known to have one.
    #[inline]
    pub fn columns(&self, player: PlayerIndex) -> ViewColumns<'_> {
        self.blocks[player.index() / BLOCK_PLAYERS].views.columns_of(player)
    }

    /// The block that has this player's view, or would have.
    #[inline]
    pub fn block_of(&self, player: PlayerIndex) -> Option<&Arc<ViewBlock>> {
        Some(&self.blocks.get(player.index() / BLOCK_PLAYERS)?.views)
    }

    /// As [`columns`](Self::columns), and with `None` an empty view.
    #[inline]
    pub fn slots(&self, player: Option<PlayerIndex>) -> SlotList<'_> {
        match player {
            Some(player) => self.columns(player).slots,
            None => SlotList::default(),
        }
    }

    /// The view of whichever registration had this id.
    pub fn of_player(&self, player: PlayerId) -> Option<ViewLocation<'_, T>> {
        self.at(self.index_of(player)?)
    }

    /// The view of one registration. It brings `guess` up to date.
    #[inline]
    pub fn of_registration(
        &self,
        registration: Registration,
        guess: &ViewGuess,
    ) -> Option<ViewLocation<'_, T>> {
        let own_view_at = |index| self.at(index).filter(|view| view.serial == registration.serial);
        let mut index = PlayerIndex(guess.index.load(Ordering::Relaxed));
        if let Some(block) = self.block_of(index) {
            block.prefetch_view_near(guess.start.load(Ordering::Relaxed) as usize);
        }
        let mut found = own_view_at(index);
        if found.is_none() {
            index = *self.player_indexes.get(&registration.player)?;
            guess.index.store(index.0, Ordering::Relaxed);
            found = own_view_at(index);
        }
        let view = found?;
        guess.start.store(view.span.start as u32, Ordering::Relaxed);
        Some(view)
    }

    #[inline]
    fn at(&self, player: PlayerIndex) -> Option<ViewLocation<'_, T>> {
        let block = self.blocks.get(player.index() / BLOCK_PLAYERS)?;
        let view = block.views.get(player)?;
        Some(ViewLocation { block, span: view.span, serial: view.serial })
    }

    fn blocks(&self) -> impl Iterator<Item = &Arc<ViewBlock>> {
        self.blocks.iter().map(|block| &block.views)
    }

    /// The slots that count a player among their observers: its view, or none if it is passive.
    pub fn watched_by(&self, player: PlayerIndex) -> SlotList<'_> {
        match self.at(player) {
            Some(view) if view.span.is_active => view.slots(),
            _ => SlotList::default(),
        }
    }

    /// Every entry of every active player's view.
    pub fn all_watched(&self) -> impl Iterator<Item = Slot> {
        let players = (0..self.player_indexes.len()).map(PlayerIndex::new);
        players.flat_map(|player| self.watched_by(player).iter())
    }

    pub fn index_of(&self, player: PlayerId) -> Option<PlayerIndex> {
        self.player_indexes.get(&player).copied()
    }

    /// In id order.
    pub fn observers(&self, entity: EntityId) -> Vec<PlayerId> {
        let observers = self.observers.get_or_init(|| {
            Observers::new(self.players().flat_map(|(player, index)| {
                self.watched_by(index).iter().map(move |slot| (player, self.table.ids[slot]))
            }))
        });
        let mut players = observers.of(entity);
        players.sort_unstable();
        players
    }

    /// The active players' viewpoints that measure `scene`. `None` if there can be none.
    pub fn viewpoint_grid(
        &self,
        scene: Option<SceneId>,
        typical_distance: f32,
    ) -> Option<&ViewpointGrid> {
        let outlook_of =
            |player: PlayerIndex| self.blocks[player.index() / BLOCK_PLAYERS].views.outlook(player);
        let by_scene = self.players_by_scene.get_or_init(|| {
            PlayersByScene::new(self.players().map(|(id, index)| (id, index, outlook_of(index))))
        });
        by_scene.grid(scene, typical_distance, &self.table.placements, outlook_of)
    }

    /// In the order of their views, in which neighbours come together.
    fn players(&self) -> impl Iterator<Item = (PlayerId, PlayerIndex)> {
        let mut ids = vec![PlayerId::default(); self.player_indexes.len()];
        for (&id, &index) in self.player_indexes.iter() {
            ids[index] = id;
        }
        ids.into_iter().zip((0..).map(PlayerIndex::new))
    }

    /// The same views over `table`, which is their own with its slots renumbered.
    pub fn renumbered(&self, table: Arc<EntityTable<T>>, renumbering: &Renumbering) -> Self {
        let blocks = self.blocks().map(|block| Arc::new(block.renumbered(renumbering)));
        Self::new(table, blocks.collect(), self.player_indexes.clone())
    }
}

impl<T: Send + Sync> LatestViews for Views<T> {
    fn slots_seen_by(&self, player: PlayerIndex) -> SlotList<'_> {
        self.columns(player).slots
    }
}
