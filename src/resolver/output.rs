//! What the resolver keeps for each player, beside the world's own state.

use crate::frame::BLOCK_PLAYERS;
use crate::index::PlayerIndex;
use crate::interest::PlayerMemory;
use crate::metrics::TickCounts;
use crate::sync::Arc;
use crate::view::{Connection, DeltaSender};
use crate::watch::Watch;

/// It is not in the world because workers write to it while they share the world.
pub(super) struct PlayerOutput<T> {
    pub sender: DeltaSender<T>,
    pub memory: PlayerMemory,
    /// Whether it is waiting to be resolved.
    pub is_due: bool,
    pub last_counts: LastCounts,
}

/// What resolving a player last counted, which it adds to each tick in which it keeps its view.
#[derive(Clone, Copy, Default)]
pub(super) struct LastCounts {
    pub considered: u32,
    pub hidden: u32,
    pub is_capped: bool,
}

impl From<LastCounts> for TickCounts {
    #[inline]
    fn from(last: LastCounts) -> Self {
        Self {
            considered: last.considered.into(),
            hidden: last.hidden.into(),
            capped: last.is_capped.into(),
            ..Self::default()
        }
    }
}

impl<T> PlayerOutput<T> {
    pub fn new(connection: Arc<Connection<T>>) -> Self {
        Self {
            sender: DeltaSender::new(connection),
            memory: PlayerMemory::default(),
            is_due: true,
            last_counts: LastCounts::default(),
        }
    }
}

/// The outputs of the players whose views share one block.
pub(super) struct BlockOutputs<'a, T> {
    first: usize,
    outputs: &'a mut [PlayerOutput<T>],
}

impl<'a, T> BlockOutputs<'a, T> {
    /// Splits the outputs of all players by block.
    pub fn split(all: &'a mut [PlayerOutput<T>]) -> impl ExactSizeIterator<Item = Self> {
        let blocks = all.chunks_mut(BLOCK_PLAYERS).enumerate();
        blocks.map(|(number, outputs)| Self { first: number * BLOCK_PLAYERS, outputs })
    }

    /// `player` must be one of this block's.
    pub fn sender(&mut self, player: PlayerIndex) -> &mut DeltaSender<T> {
        &mut self.get_mut(player).sender
    }

    pub fn first(&self) -> PlayerIndex {
        PlayerIndex::new(self.first)
    }

    pub fn indexes(&self) -> impl ExactSizeIterator<Item = PlayerIndex> + use<T> {
        (self.first..self.first + self.outputs.len()).map(PlayerIndex::new)
    }

    /// `player` must be one of this block's.
    #[inline]
    pub fn get_mut(&mut self, player: PlayerIndex) -> &mut PlayerOutput<T> {
        &mut self.outputs[player.index() - self.first]
    }

    /// `player` must be one of this block's.
    #[inline]
    pub fn watch(&self, player: PlayerIndex) -> &Watch {
        &self.outputs[player.index() - self.first].memory.watch
    }

    /// False for a player of a later block.
    #[inline]
    pub fn is_due(&self, player: PlayerIndex) -> bool {
        self.outputs.get(player.index() - self.first).is_some_and(|output| output.is_due)
    }

    pub fn is_any_behind(&self) -> bool {
        self.outputs.iter().any(|output| output.sender.is_behind())
    }

    pub fn players(&mut self) -> impl Iterator<Item = (PlayerIndex, &mut PlayerOutput<T>)> {
        self.indexes().zip(&mut *self.outputs)
    }
}
