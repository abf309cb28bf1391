//! Resolves every player's view, a block at a time, on one thread or several.

use super::changes::{BlockChanges, ViewChange, ViewSlots};
use super::delivery::{Seat, seat_blocks};
use crate::contain::PanicLog;
use crate::error::{Error, ErrorKind, Result};

use crate::index::PlayerIndex;
use crate::interest::{InterestChain, Pipeline};
use crate::metrics::Tally;
use crate::sync::{Arc, Mutex, Pool, lock};

use crate::buffer_pool::{BufferPool, unpublished};
use crate::frame::{BLOCK_PLAYERS, ViewBlock, ViewDiff, Views};
use crate::world::World;

pub(super) struct Workers {
    /// The first is the ticking thread's own.
    workers: Vec<Worker>,
    pool: Option<Pool>,
    panics: Arc<PanicLog>,
    spare_blocks: BufferPool<ViewBlock>,
}

/// Aligned so that two workers never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Worker {
    pipeline: Pipeline,
    diff: ViewDiff,
    tally: Tally,
    changes: BlockChanges,
}

pub(super) struct Resolved<T> {
    pub blocks: Vec<Arc<ViewBlock>>,
    /// ViewBlock by block.
    pub changes: Vec<Vec<ViewChange<T>>>,
    pub tally: Tally,
}

/// What all workers read.
struct Job<'a, T> {
    world: &'a World<T>,
    previous: &'a Views<T>,
    chain: &'a InterestChain<T>,
    wants_events: bool,
}

impl Workers {
    pub fn new(count: usize, panics: Arc<PanicLog>) -> Result<Self> {
        let pool = (count > 1).then(|| Pool::new(count - 1)).transpose();
        let pool = pool.map_err(|error| {
            Error::new(ErrorKind::System, format!("cannot start {count} workers: {error}"))
        })?;
        Ok(Self {
            workers: (0..count).map(|_| Worker::default()).collect(),
            pool,
            panics,
            spare_blocks: BufferPool::default(),
        })
    }

    /// `wants_events` asks for a delta of every change, whether or not its reader can take one.
    pub fn resolve<T: Send + Sync>(
        &mut self,
        world: &World<T>,
        previous: &Views<T>,
        chain: &InterestChain<T>,
        seats: &mut [Seat<T>],
        wants_events: bool,
    ) -> Resolved<T> {
        let job = Job { world, previous, chain, wants_events };
        let (mut blocks, mut changes): (Vec<_>, Vec<_>) =
            seats.chunks(BLOCK_PLAYERS).map(|_| (self.spare_blocks.take(), Vec::new())).unzip();
        for worker in self.workers.iter_mut().take(blocks.len()) {
            worker.pipeline.reset(world);
        }
        let parts = seat_blocks(seats).zip(blocks.iter_mut().zip(&mut changes)).collect();
        self.share(parts, |worker, ((first, seats), (block, changes))| {
            *changes = worker.resolve_block(&job, first, seats, unpublished(block));
        });

        let mut tally = Tally::default();
        self.workers.iter_mut().for_each(|worker| tally += std::mem::take(&mut worker.tally));
        Resolved { blocks, changes, tally }
    }

    /// Does `work` on each part, on at most as many workers as there are parts.
    pub fn share<P: Send>(&mut self, parts: Vec<P>, work: impl Fn(&mut Worker, P) + Sync) {
        let busy = self.workers.len().min(parts.len());
        let queue = Mutex::new(parts.into_iter());
        let next_part = || lock(&queue).next();
        let work = |worker: &mut Worker| {
            let _entered = self.panics.enter();
            std::iter::from_fn(next_part).for_each(|part| work(worker, part));
        };
        match (&self.pool, &mut self.workers[..busy]) {
            (Some(pool), [own, others @ ..]) if !others.is_empty() => pool.run(own, others, &work),
            (_, workers) => workers.iter_mut().for_each(work),
        }
    }

    pub fn recycle<T>(&mut self, replaced: &Views<T>) {
        // Reversed, so that each is taken for the same players and is about the right size.
        self.spare_blocks.replace(replaced.blocks().rev().cloned());
    }

    pub fn rest(&mut self) {
        self.spare_blocks.replace([]);
    }

    /// Frees working memory that was sized for the largest view so far.
    pub fn forget_scratch(&mut self) {
        self.workers.fill_with(Worker::default);
    }
}

impl Worker {
    /// Resolves the players from `first` on, one for each of `seats`, into `block`.
    fn resolve_block<T>(
        &mut self,
        job: &Job<'_, T>,
        first: PlayerIndex,
        seats: &mut [Seat<T>],
        block: &mut ViewBlock,
    ) -> Vec<ViewChange<T>> {
        block.reset(job.world.level);
        for (seat, index) in seats.iter_mut().zip(first..) {
            if (index as usize) + 1 < job.world.players.len() {
                let next = job.world.player_at(index + 1);
                self.pipeline.prefetch(&next, job.previous.slots(next.state.view_index));
            }
            self.resolve_player(job, index, seat, block);
        }
        block.trim();
        self.changes.finish(job.world, job.previous, block)
    }

    #[inline]
    fn resolve_player<T>(
        &mut self,
        job: &Job<'_, T>,
        index: PlayerIndex,
        seat: &mut Seat<T>,
        block: &mut ViewBlock,
    ) {
        let player = job.world.player_at(index);
        let previous_view = job.previous.slots(player.state.view_index);
        let serial = player.state.registration.serial;
        let counts =
            self.pipeline.resolve(job.chain, &player, previous_view, &mut seat.hint, |len| {
                block.push(serial, len)
            });

        let enters = counts.len - counts.stayed;
        let exits = previous_view.len() - counts.stayed;
        self.tally += Tally {
            considered: counts.considered as u64,
            hidden: counts.hidden as u64,
            capped: u64::from(counts.len == player.cap()),
            enters: enters as u64,
            exits: exits as u64,
        };
        if enters == 0 && exits == 0 {
            return;
        }
        if seat.sender.is_in_step() || job.wants_events {
            let view = block.columns_of(index).slots;
            let earlier_place = |slot| self.pipeline.place_in_previous_view(slot);
            self.diff.compare(previous_view.len(), earlier_place, view);
            let before = ViewSlots { table: &job.previous.table, slots: previous_view };
            let now = ViewSlots { table: &job.world.entities.table, slots: view };
            self.changes.add_diff(&self.diff, before, now);
        }
        self.changes.end_view(index, player.state.view_index);
    }
}
