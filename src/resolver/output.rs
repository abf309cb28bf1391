//! What the resolver keeps for each player, beside the world's own state.

use crate::frame::BLOCK_PLAYERS;
use crate::index::PlayerIndex;
use crate::interest::SearchHint;
use crate::sync::Arc;
use crate::view::{Connection, DeltaSender};

/// It is not in the world because workers write to it while they share the world.
pub(super) struct PlayerOutput<T> {
    pub sender: DeltaSender<T>,
    pub hint: SearchHint,
}

impl<T> PlayerOutput<T> {
    pub fn new(connection: Arc<Connection<T>>) -> Self {
        Self { sender: DeltaSender::new(connection), hint: SearchHint::default() }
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
        &mut self.outputs[player.index() - self.first].sender
    }

    pub fn is_any_behind(&self) -> bool {
        self.outputs.iter().any(|output| output.sender.is_behind())
    }

    pub fn players(&mut self) -> impl Iterator<Item = (PlayerIndex, &mut PlayerOutput<T>)> {
        let indexes = (self.first..).map(PlayerIndex::new);
        indexes.zip(&mut *self.outputs)
    }
}
