//! Phase 3, resolve: runs the pipeline for each player who is due, one block of players to a task.
//!
//! It reads the world and the previous views, and gives the blocks of new views with what changed
//! in them. The other players keep their views: a block of only such players is shared with the
//! previous tick, and otherwise theirs are carried over. Nothing is published or sent yet.

use super::block_resolver::{BlockResolver, Job};
use super::changes::ViewChange;
use super::output::{BlockOutputs, PlayerOutput};
use super::workers::Workers;
use crate::frame::ViewBlock;
use crate::metrics::TickCounts;
use crate::reuse::{is_unshared, unpublished};
use crate::sync::Arc;
use crate::world::World;

pub(super) struct Resolved<T> {
    pub blocks: Vec<Arc<ViewBlock>>,
    /// Block by block.
    pub changes: Vec<Vec<ViewChange<T>>>,
    pub counts: TickCounts,
}

/// Memory that one tick leaves for the next to reuse. No result depends on it.
#[derive(Default)]
pub(super) struct ResolveBuffers {
    workers: Vec<BlockResolver>,
    /// By the number of the block, the one that was last replaced there.
    spare_blocks: Vec<Option<Arc<ViewBlock>>>,
}

impl ResolveBuffers {
    pub fn free_spare_blocks(&mut self) {
        self.spare_blocks = Vec::new();
    }

    /// Gives a block that nobody else holds, and keeps the one that it will replace.
    fn exchange_block(&mut self, number: usize, old: Option<&Arc<ViewBlock>>) -> Arc<ViewBlock> {
        let spare = std::mem::replace(&mut self.spare_blocks[number], old.cloned());
        // One that a reader still holds is left to that reader.
        if let Some(mut spare) = spare
            && is_unshared(&mut spare)
        {
            return spare;
        }
        Arc::default()
    }

    /// Frees working memory that was sized for the largest view so far.
    pub fn free_working_memory<T>(&mut self, world: &World<T>) {
        for state in &mut self.workers {
            state.shrink(world);
        }
    }

    /// For slots that have been renumbered.
    pub fn forget_slots(&mut self) {
        self.workers.clear();
    }
}

/// Call it in every tick that has writes.
pub(super) fn resolve<T: Send + Sync>(
    job: &Job<'_, T>,
    outputs: &mut [PlayerOutput<T>],
    workers: &Workers,
    buffers: &mut ResolveBuffers,
) -> Resolved<T> {
    let mut blocks = Vec::new();
    let mut to_write = Vec::new();
    let by_block = BlockOutputs::split(outputs);
    buffers.spare_blocks.resize(by_block.len(), None);
    for (number, outputs) in by_block.enumerate() {
        match job.previous.block_of(outputs.first()) {
            Some(old) if is_unchanged(old, job.world, &outputs) => {
                blocks.push(old.clone());
                to_write.push(None);
            }
            old => {
                blocks.push(buffers.exchange_block(number, old));
                to_write.push(Some(outputs));
            }
        }
    }
    let mut changes: Vec<_> = blocks.iter().map(|_| Vec::new()).collect();
    let tasks = to_write.into_iter().zip(&mut blocks).zip(&mut changes);
    let tasks: Vec<_> =
        tasks.filter_map(|((outputs, block), changes)| Some((outputs?, block, changes))).collect();

    let states = &mut buffers.workers;
    for state in states.iter_mut() {
        state.update(job.world);
    }
    let taking_part = workers.count_for(tasks.len());
    while states.len() < taking_part {
        states.push(BlockResolver::new(job.world));
    }
    workers.share(&mut states[..taking_part], tasks, |state, (outputs, block, changes)| {
        *changes = state.resolve_block(job, outputs, unpublished(block));
    });

    let mut counts = TickCounts::default();
    for state in states {
        counts += std::mem::take(&mut state.counts);
    }
    Resolved { blocks, changes, counts }
}

/// Whether a block of the previous tick has the views of just these players, and none is due.
fn is_unchanged<T>(block: &ViewBlock, world: &World<T>, outputs: &BlockOutputs<'_, T>) -> bool {
    let keeps_view =
        |index| !outputs.is_due(index) && world.players.view_index(index) == Some(index);
    block.len() == outputs.indexes().len() && outputs.indexes().all(keeps_view)
}
