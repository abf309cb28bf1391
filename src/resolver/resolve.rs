//! Phase 3, resolve: runs the pipeline for every player, one block of players to a task.
//!
//! It reads the world and the previous views, and gives the blocks of new views with what changed
//! in them. Nothing is published or sent yet.

use super::changes::{BlockChanges, ViewChange, ViewSlots};
use super::output::{BlockOutputs, PlayerOutput};
use super::workers::Workers;
use crate::buffer_pool::{BufferPool, unpublished};
use crate::frame::{BLOCK_PLAYERS, ViewBlock, ViewDiff, Views};
use crate::index::PlayerIndex;
use crate::interest::{InterestChain, Pipeline, ViewAge};
use crate::metrics::TickCounts;
use crate::sync::Arc;
use crate::world::World;

/// What all workers read.
pub(super) struct Job<'a, T> {
    pub world: &'a World<T>,
    pub previous: &'a Views<T>,
    pub chain: &'a InterestChain<T>,
    /// Asks for a delta of every change, whether or not its reader can take one.
    pub wants_all_deltas: bool,
}

pub(super) struct Resolved<T> {
    pub blocks: Vec<Arc<ViewBlock>>,
    /// Block by block.
    pub changes: Vec<Vec<ViewChange<T>>>,
    pub counts: TickCounts,
}

/// Memory that one tick leaves for the next to reuse. No result depends on it.
#[derive(Default)]
pub(super) struct ResolveBuffers {
    workers: Vec<WorkerState>,
    spare_blocks: BufferPool<ViewBlock>,
}

impl ResolveBuffers {
    /// Offers the blocks of views that have been replaced for the next tick to write to.
    pub fn recycle<T>(&mut self, replaced: &Views<T>) {
        // Reversed, so that each is taken for the same players and is about the right size.
        self.spare_blocks.replace(replaced.blocks().rev().cloned());
    }

    pub fn free_spare_blocks(&mut self) {
        self.spare_blocks.replace([]);
    }

    /// Frees working memory that was sized for the largest view so far.
    pub fn free_working_memory(&mut self) {
        self.workers.clear();
    }
}

pub(super) fn resolve<T: Send + Sync>(
    job: &Job<'_, T>,
    outputs: &mut [PlayerOutput<T>],
    workers: &Workers,
    buffers: &mut ResolveBuffers,
) -> Resolved<T> {
    let block_count = outputs.len().div_ceil(BLOCK_PLAYERS);
    let mut blocks: Vec<_> = (0..block_count).map(|_| buffers.spare_blocks.take()).collect();
    let mut changes: Vec<_> = (0..block_count).map(|_| Vec::new()).collect();

    let states = &mut buffers.workers;
    states.resize_with(workers.count_for(block_count), WorkerState::default);
    for state in states.iter_mut() {
        state.pipeline.reset(job.world, ViewAge::PreviousTick);
    }
    let tasks = BlockOutputs::split(outputs).zip(&mut blocks).zip(&mut changes).collect();
    workers.share(states, tasks, |state, ((outputs, block), changes)| {
        *changes = state.resolve_block(job, outputs, unpublished(block));
    });

    let mut counts = TickCounts::default();
    for state in states {
        counts += std::mem::take(&mut state.counts);
    }
    Resolved { blocks, changes, counts }
}

/// Aligned so that two workers never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct WorkerState {
    pipeline: Pipeline,
    diff: ViewDiff,
    changes: BlockChanges,
    counts: TickCounts,
}

impl WorkerState {
    fn resolve_block<T>(
        &mut self,
        job: &Job<'_, T>,
        mut outputs: BlockOutputs<'_, T>,
        block: &mut ViewBlock,
    ) -> Vec<ViewChange<T>> {
        block.reset(job.world.level);
        for (index, output) in outputs.players() {
            if let Some(next) = job.world.player_after(index) {
                self.pipeline.prefetch(&next, job.previous.slots(next.state.view_index));
            }
            self.resolve_player(job, index, output, block);
        }
        block.trim();
        self.changes.finish(job.world, job.previous, block)
    }

    #[inline]
    fn resolve_player<T>(
        &mut self,
        job: &Job<'_, T>,
        index: PlayerIndex,
        output: &mut PlayerOutput<T>,
        block: &mut ViewBlock,
    ) {
        let player = job.world.player_at(index);
        let serial = player.state.registration.serial;
        let previous_view = job.previous.slots(player.state.view_index);
        let hint = &mut output.hint;
        let counts = self
            .pipeline
            .resolve(job.chain, &player, previous_view, hint, |len| block.push(serial, len));

        let enters = counts.len - counts.stayed;
        let exits = previous_view.len() - counts.stayed;
        self.counts += TickCounts {
            considered: counts.considered as u64,
            hidden: counts.hidden as u64,
            capped: u64::from(counts.len == player.cap()),
            enters: enters as u64,
            exits: exits as u64,
        };
        if enters == 0 && exits == 0 {
            return;
        }
        if output.sender.is_in_step() || job.wants_all_deltas {
            let view = block.columns_of(index).slots;
            let earlier_place = self.pipeline.places_in_previous_view();
            self.diff.compare(previous_view.len(), earlier_place, view);
            let before = ViewSlots { table: &job.previous.table, slots: previous_view };
            let now = ViewSlots { table: &job.world.entities.table, slots: view };
            self.changes.add_diff(&self.diff, before, now);
        }
        self.changes.end_view(index, player.state.view_index);
    }
}
