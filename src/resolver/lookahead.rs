//! Starts loading what the next players need, while one is being resolved. No result depends on it.
//!
//! Each load that another depends on starts a turn before that one: a player's state before its
//! previous view, and a cell before its points.

use super::output::BlockOutputs;
use crate::cache::prefetch_all;
use crate::frame::Views;
use crate::index::PlayerIndex;
use crate::interest::Pipeline;
use crate::world::World;

/// With more entities than this for each player, players seldom share their surroundings.
const SPARSE_ENTITIES_PER_PLAYER: usize = 32;

pub(super) struct Lookahead<'a, T> {
    pub world: &'a World<T>,
    pub previous: &'a Views<T>,
    pub outputs: &'a BlockOutputs<'a, T>,
    pub pipeline: &'a Pipeline,
}

impl<T> Lookahead<'_, T> {
    /// Call it for each player of the block in turn.
    #[inline]
    pub fn prefetch_after(&self, index: PlayerIndex) {
        let next = PlayerIndex::new(index.index() + 1);
        let after_next = PlayerIndex::new(index.index() + 2);
        if self.outputs.is_due(after_next) {
            self.two_turns_early(after_next);
        }
        if self.outputs.is_due(next) {
            self.one_turn_early(next);
        }
    }

    #[inline]
    fn two_turns_early(&self, index: PlayerIndex) {
        self.world.player_at(index).state.prefetch();
        if let Some(block) = self.previous.block_of(index) {
            block.prefetch_span(index);
        }
        if !self.are_players_sparse() {
            return;
        }
        for cell in self.outputs.watch(index).first_cells() {
            self.world.search_index.grids.prefetch_cell(cell);
        }
        prefetch_all(self.previous.slots(self.world.players.view_index(index)).numbers());
    }

    #[inline]
    fn one_turn_early(&self, index: PlayerIndex) {
        let player = self.world.player_at(index);
        let previous_view = self.previous.slots(player.state.view_index);
        let watch = self.outputs.watch(index);
        self.pipeline.prefetch(&player, previous_view);
        watch.prefetch();
        if !self.are_players_sparse() {
            return;
        }
        for cell in watch.first_cells() {
            self.world.search_index.grids.prefetch_points(cell);
        }
        self.pipeline.prefetch_notes(previous_view);
    }

    /// Otherwise a neighbour has just loaded a player's surroundings, and asking again costs time.
    #[inline]
    fn are_players_sparse(&self) -> bool {
        self.world.entities.len() > SPARSE_ENTITIES_PER_PLAYER * self.world.players.len()
    }
}
