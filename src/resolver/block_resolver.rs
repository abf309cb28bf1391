//! One worker's part of phase 3: writes a block of views, and notes what changed in them.

use super::changes::{BlockChanges, ViewChange, ViewSlots};
use super::lookahead::Lookahead;
use super::output::{BlockOutputs, LastCounts, PlayerOutput};
use crate::frame::{Remounts, ViewBlock, ViewDiff, Views};
use crate::index::{PlayerIndex, SlotList};
use crate::interest::{InterestChain, Pipeline, ViewAge};
use crate::metrics::TickCounts;
use crate::world::{EntityFlags, World};

/// What all workers read.
pub(super) struct Job<'a, T> {
    pub world: &'a World<T>,
    pub previous: &'a Views<T>,
    pub chain: &'a InterestChain<T>,
    /// Asks for a delta of every change, whether or not its reader can take one.
    pub wants_all_deltas: bool,
}

/// Aligned so that two workers never write to one cache line.
#[repr(align(128))]
pub(super) struct BlockResolver {
    pipeline: Pipeline,
    diff: ViewDiff,
    changes: BlockChanges,
    pub counts: TickCounts,
}

impl BlockResolver {
    pub fn new<T>(world: &World<T>) -> Self {
        Self {
            pipeline: Pipeline::new(world, ViewAge::PreviousTick),
            diff: ViewDiff::default(),
            changes: BlockChanges::default(),
            counts: TickCounts::default(),
        }
    }

    /// Call it in every later tick that has writes, until the slots are renumbered.
    pub fn update<T>(&mut self, world: &World<T>) {
        self.pipeline.update(world);
    }

    /// Frees the memory that was sized for the largest view so far.
    pub fn shrink<T>(&mut self, world: &World<T>) {
        self.pipeline.shrink(world);
        self.diff = ViewDiff::default();
        self.changes = BlockChanges::default();
    }

    pub fn resolve_block<T>(
        &mut self,
        job: &Job<'_, T>,
        mut outputs: BlockOutputs<'_, T>,
        block: &mut ViewBlock,
    ) -> Vec<ViewChange<T>> {
        let due = outputs.indexes().filter(|&index| outputs.is_due(index)).count();
        block.begin(job.world, outputs.indexes().len(), due);
        for index in outputs.indexes() {
            let Job { world, previous, .. } = *job;
            let lookahead =
                Lookahead { world, previous, outputs: &outputs, pipeline: &self.pipeline };
            lookahead.prefetch_after(index);
            if outputs.is_due(index) {
                self.resolve_player(job, index, outputs.get_mut(index), block);
            } else {
                keep_view(job, index, block);
            }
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
        let previous_view = job.previous.slots(player.state.view_index);
        block.prefetch_room();
        let memory = &mut output.memory;
        let counts = self.pipeline.resolve(
            job.chain,
            &player,
            previous_view,
            memory,
            |len, has_priorities| block.write(index, player.state, len, has_priorities),
        );
        output.is_due = false;
        output.last_counts = LastCounts {
            considered: counts.considered as u32,
            hidden: counts.hidden as u32,
            is_capped: counts.len == player.cap(),
        };
        let sight_tests = counts.sight_tests as u64;
        self.counts += TickCounts { resolved: 1, sight_tests, ..output.last_counts.into() };

        let wants_delta = output.sender.is_in_step() || job.wants_all_deltas;
        let view = block.columns_of(index).slots;
        let has_new_members = self.note_enters_and_exits(job, previous_view, view, wants_delta);
        let mut remounts = None;
        if job.previous.table.revisions.remounts != job.world.entities.table.revisions.remounts {
            remounts = self.find_remounts(job, previous_view, view);
        }
        if has_new_members || remounts.is_some() {
            self.changes.end_view(index, job.world.players.view_index(index), remounts);
        }
    }

    /// The entities of both views whose parents differ.
    #[inline(never)]
    fn find_remounts<T>(
        &mut self,
        job: &Job<'_, T>,
        previous_view: SlotList<'_>,
        view: SlotList<'_>,
    ) -> Option<Box<Remounts>> {
        let entities = &job.world.entities;
        let previous_place = self.pipeline.places_among(previous_view);
        let mut remounts = Remounts::default();
        for slot in view.iter() {
            if !entities.changes.remounted.contains(slot) || previous_place(slot).is_none() {
                continue;
            }
            let from = job.previous.table.parent_id(slot);
            let to = entities.table.parent_id(slot);
            let is_parent_fresh = entities
                .parent(slot)
                .is_some_and(|parent| entities.has(parent, EntityFlags::FRESH));
            if from != to || is_parent_fresh {
                remounts.add(entities.id(slot), from, to);
            }
        }
        remounts.into_boxed()
    }

    /// Returns whether there are any.
    #[inline]
    fn note_enters_and_exits<T>(
        &mut self,
        job: &Job<'_, T>,
        previous_view: SlotList<'_>,
        view: SlotList<'_>,
        wants_delta: bool,
    ) -> bool {
        // A search finds entities in much the same order each time. So two views mostly differ in a
        // short stretch or in none, and only that stretch needs comparing.
        let is_any_fresh = self.pipeline.is_any_fresh(job.world, previous_view);
        let (start, end) = if is_any_fresh { (0, 0) } else { view.common_ends(previous_view) };
        let before = previous_view.part(start..previous_view.len() - end);
        let now = view.part(start..view.len() - end);
        if before.len() == 0 && now.len() == 0 {
            return false;
        }
        self.diff.compare(before.len(), self.pipeline.places_among(before), now);
        if self.diff.entered().is_empty() && self.diff.exited().is_empty() {
            return false;
        }

        self.counts.enters += self.diff.entered().len() as u64;
        self.counts.exits += self.diff.exited().len() as u64;
        if wants_delta {
            let before = ViewSlots { table: &job.previous.table, slots: before };
            let now = ViewSlots { table: &job.world.entities.table, slots: now };
            self.changes.add_diff(&self.diff, before, now, start);
        }
        true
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
