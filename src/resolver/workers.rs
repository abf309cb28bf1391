//! Resolves every player's view, a block at a time, on one thread or several.

use super::delivery::Seat;
use crate::contain::PanicLog;
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, EventKind, Events};
use crate::interest::{Candidates, InterestChain};
use crate::metrics::Tally;
use crate::sync::{Arc, Mutex, ThreadPool, ThreadPoolBuilder, lock};
use crate::view::{Delta, Entries, Exit, Exits};
use crate::world::{BLOCK_PLAYERS, Block, PlayerRef, Spares, Views, World, unpublished};

pub(super) struct Workers {
    /// The first is the ticking thread's own.
    workers: Vec<Worker>,
    pool: Option<ThreadPool>,
    panics: Arc<PanicLog>,
    spare_blocks: Spares<Block>,
}

/// Aligned so that two workers never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Worker {
    candidates: Candidates,
    tally: Tally,
    events: Vec<Event>,
}

/// What all workers read.
struct Job<'a, T> {
    world: &'a World<T>,
    chain: &'a InterestChain<T>,
    wants_events: bool,
}

impl Workers {
    pub fn new(count: usize, panics: Arc<PanicLog>) -> Result<Self> {
        let threads = ThreadPoolBuilder::new()
            .num_threads(count - 1)
            .thread_name(|n| format!("purview-worker-{n}"));
        let pool = (count > 1).then(|| threads.build()).transpose();
        let pool = pool.map_err(|error| {
            Error::new(ErrorKind::System, format!("cannot start {count} workers: {error}"))
        })?;
        Ok(Self {
            workers: (0..count).map(|_| Worker::default()).collect(),
            pool,
            panics,
            spare_blocks: Spares::default(),
        })
    }

    /// Leaves each seat's delta in the seat.
    pub fn resolve<T: Send + Sync>(
        &mut self,
        world: &World<T>,
        chain: &InterestChain<T>,
        seats: &mut [Seat<T>],
        events: &mut Events,
    ) -> (Vec<Arc<Block>>, Tally) {
        let job = Job { world, chain, wants_events: events.wants(EventKind::VisibilityChanged) };
        let mut blocks: Vec<_> =
            seats.chunks(BLOCK_PLAYERS).map(|_| self.spare_blocks.take()).collect();
        self.workers
            .iter_mut()
            .take(blocks.len())
            .for_each(|worker| worker.candidates.prepare(world));
        let parts = blocks.iter_mut().zip(seats.chunks_mut(BLOCK_PLAYERS)).enumerate().collect();
        self.share(parts, |worker, (number, (block, seats))| {
            worker.resolve_block(&job, number * BLOCK_PLAYERS, seats, unpublished(block))
        });

        let mut tally = Tally::default();
        for worker in &mut self.workers {
            tally += std::mem::take(&mut worker.tally);
            for event in std::mem::take(&mut worker.events) {
                events.queue(EventKind::VisibilityChanged, || event);
            }
        }
        (blocks, tally)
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
            (Some(pool), [own, others @ ..]) => pool.in_place_scope(|scope| {
                others.iter_mut().for_each(|worker| scope.spawn(|_| work(worker)));
                work(own);
            }),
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
    fn resolve_block<T>(
        &mut self,
        job: &Job<'_, T>,
        first: usize,
        seats: &mut [Seat<T>],
        block: &mut Block,
    ) {
        let world = job.world;
        block.reset(world.config.max_priority(), world.level);
        for (seat, index) in seats.iter_mut().zip(first..) {
            let (player, start) = (world.player_at(index), block.len());
            seat.previous_view = player.state.published_at;
            let resolution =
                job.chain.resolve_view(&player, &mut seat.hint, &mut self.candidates, block);

            let (len, enters) = (block.len() - start, self.candidates.entered.len());
            let exits = player.latest_view().len() - (len - enters);
            self.tally += Tally {
                considered: resolution.considered() as u64,
                hidden: resolution.hidden() as u64,
                capped: u64::from(len == player.cap()),
                enters: enters as u64,
                exits: exits as u64,
            };
            seat.has_changed = enters + exits > 0;
            if seat.has_changed && (seat.outbox.is_in_step() || job.wants_events) {
                let exited = self.find_exits(&player, &block.slots[start..block.len()], exits);
                let entries = Entries { table: &world.entities.table, block };
                seat.delta = Delta::new(world.tick, exited, entries, &mut self.candidates.entered);
                if job.wants_events {
                    self.events.extend(seat.delta.as_ref().map(|delta| Event::VisibilityChanged {
                        player: player.id(),
                        exited: delta.exited().iter().map(Exit::id).collect(),
                        entered: delta.entered().map(|seen| seen.id()).collect(),
                    }));
                }
            }
        }
        block.trim();
    }

    /// The `count` entities of the player's previous view that `view` lacks.
    fn find_exits<T>(&mut self, player: &PlayerRef<'_, T>, view: &[u32], count: usize) -> Exits {
        let mut exits = Exits::with_capacity(count);
        if count > 0 {
            let (before, now) = (&player.world().views.table, &player.world().entities.table);
            self.candidates.remember(view);
            let gone = player.latest_view().iter().filter(|&&slot| !self.candidates.holds(slot));
            exits.extend(gone.take(count).map(|&slot| {
                let exit = Exit::of(before, slot);
                exit.removed_unless(now.still_has(
                    exit.id(),
                    exit.life.added,
                    slot,
                    before.editions.numbering,
                ))
            }));
        }
        exits
    }
}
