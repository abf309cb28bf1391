//! Phase 3, resolve: runs the pipeline for each player who is due, one block of players to a task.
//!
//! It reads the world and the previous views, and gives the blocks of new views with what changed
//! in them. The other players keep their views: a block of only such players is shared with the
//! previous tick, and otherwise theirs are carried over. Nothing is published or sent yet.

use super::changes::{BlockChanges, ViewChange, ViewSlots};
use super::output::{BlockOutputs, LastCounts, PlayerOutput};
use super::workers::Workers;
use crate::frame::{ViewBlock, ViewDiff, Views};
use crate::index::PlayerIndex;
use crate::interest::{InterestChain, Pipeline, ViewAge};
use crate::metrics::TickCounts;
use crate::reuse::{is_unshared, unpublished};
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
            state.pipeline.shrink(world);
            state.diff = ViewDiff::default();
            state.changes = BlockChanges::default();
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
        state.pipeline.update(job.world);
    }
    let taking_part = workers.count_for(tasks.len());
    while states.len() < taking_part {
        states.push(WorkerState::new(job.world));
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

/// Aligned so that two workers never write to one cache line.
#[repr(align(128))]
struct WorkerState {
    pipeline: Pipeline,
    diff: ViewDiff,
    changes: BlockChanges,
    counts: TickCounts,
}

impl WorkerState {
    fn new<T>(world: &World<T>) -> Self {
        Self {
            pipeline: Pipeline::new(world, ViewAge::PreviousTick),
            diff: ViewDiff::default(),
            changes: BlockChanges::default(),
            counts: TickCounts::default(),
        }
    }

    fn resolve_block<T>(
        &mut self,
        job: &Job<'_, T>,
        mut outputs: BlockOutputs<'_, T>,
        block: &mut ViewBlock,
    ) -> Vec<ViewChange<T>> {
        let due = outputs.indexes().filter(|&index| outputs.is_due(index)).count();
        block.begin(job.world, outputs.indexes().len(), due);
        for index in outputs.indexes() {
            self.prefetch_ahead(job, &outputs, index);
            if outputs.is_due(index) {
                self.resolve_player(job, index, outputs.get_mut(index), block);
            } else {
                keep_view(job, index, block);
            }
        }
        block.trim();
        self.changes.finish(job.world, job.previous, block)
    }

    /// Starts loading a player's state two turns early, and what that points to one turn early.
    #[inline]
    fn prefetch_ahead<T>(&self, job: &Job<'_, T>, outputs: &BlockOutputs<'_, T>, at: PlayerIndex) {
        let next = PlayerIndex::new(at.index() + 1);
        let after_next = PlayerIndex::new(at.index() + 2);
        if outputs.is_due(after_next) {
            job.world.player_at(after_next).state.prefetch();
            if let Some(block) = job.previous.block_of(after_next) {
                block.prefetch_span(after_next);
            }
        }
        if outputs.is_due(next) {
            let next = job.world.player_at(next);
            self.pipeline.prefetch(&next, job.previous.slots(next.state.view_index));
        }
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
        block.prefetch_room();
        let memory = &mut output.memory;
        let counts = self.pipeline.resolve(
            job.chain,
            &player,
            previous_view,
            memory,
            |len, has_priorities| block.write(index, serial, len, has_priorities),
        );
        output.is_due = false;
        output.last_counts = LastCounts {
            considered: counts.considered as u32,
            hidden: counts.hidden as u32,
            is_capped: counts.len == player.cap(),
        };

        self.counts += TickCounts { resolved: 1, ..output.last_counts.into() };

        // A search finds entities in much the same order each time. So two views mostly differ in a
        // short stretch or in none, and only that stretch needs comparing.
        let entities = &job.world.entities;
        let view = block.columns_of(index).slots;
        let (start, end) =
            if entities.is_any_fresh(view) { (0, 0) } else { view.common_ends(previous_view) };
        let before = previous_view.part(start..previous_view.len() - end);
        let now = view.part(start..view.len() - end);
        if before.len() == 0 && now.len() == 0 {
            return;
        }
        self.diff.compare(before.len(), self.pipeline.places_among(before), now);
        if self.diff.entered().is_empty() && self.diff.exited().is_empty() {
            return;
        }

        self.counts.enters += self.diff.entered().len() as u64;
        self.counts.exits += self.diff.exited().len() as u64;
        if output.sender.is_in_step() || job.wants_all_deltas {
            let before = ViewSlots { table: &job.previous.table, slots: before };
            let now = ViewSlots { table: &entities.table, slots: now };
            self.changes.add_diff(&self.diff, before, now, start);
        }
        self.changes.end_view(index, player.state.view_index);
    }
}

/// For a player who keeps its view.
#[inline]
fn keep_view<T>(job: &Job<'_, T>, index: PlayerIndex, block: &mut ViewBlock) {
    let view_index = job.world.players.view_index(index);
    let view_index = view_index.expect("a player who is not due has had a view");
    let previous = job.previous.block_of(view_index).expect("that view is in a block");
    block.keep(index, previous, view_index);
}
