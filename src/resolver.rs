//! The tick, in the order that it runs.
//!
//! | Phase | Does | In |
//! |---|---|---|
//! | 1. Intake | Closes the epoch, and moves its writes into the world | `intake`, `upkeep` |
//! | 2. Index | Mends families, grids and what is spotted, and finds the players who are *due* | `World::derive` |
//! | 3. Resolve | Makes each due player's view, and the delta that leads to it | `resolve` and its parts |
//! | 4. Publish | Stores the frame, sends the deltas, wakes readers, calls listeners | `delivery` |
//!
//! A node of a cluster receives just before phase 1, and sends just after phase 2: see `joining`.
//!
//! A player is due if a write could have changed its view. The others keep theirs, which are still
//! right, because hysteresis only ever favours what is in a view already. A tick with no writes and
//! no renumbering due skips phases 2 and 3 altogether.
//!
//! Always true between ticks:
//!
//! - The world, the views and the outputs have the same players at the same indexes, and the world
//!   and the views have the same slots.
//! - Only the thread that calls `tick` changes any of them. Workers get parts for the length of a
//!   call.

mod block_resolver;
mod changes;
mod delivery;
mod explain;
mod explanation;
mod intake;
#[cfg(feature = "cluster")]
mod joining;
mod lookahead;
mod observer_counts;
mod output;
mod reporting;
mod resolve;
mod schedule;
mod shared;
mod thread;
mod upkeep;
mod workers;

use std::fmt;
use std::time::Duration;

pub use explanation::{Explanation, Reason};
pub(crate) use reporting::{Reporting, TickListener};
pub(crate) use shared::Shared;
pub use thread::{Caller, ResolverHandle};

use self::block_resolver::Job;
use self::changes::ViewChange;
use self::delivery::Delivery;
use self::intake::Intake;
use self::observer_counts::ObserverCounts;
use self::output::PlayerOutput;
use self::resolve::{ResolveBuffers, Resolved};
use self::upkeep::Upkeep;
use self::workers::Workers;
use crate::clock::Clock;
use crate::collections::permute;
use crate::contain::{Contained, contain};
use crate::error::Result;
use crate::event::{Event, EventKind, Events};
use crate::frame::{StoredFrame, Views};
use crate::index::PlayerIndex;
use crate::interest::InterestChain;
use crate::metrics::TickReport;
use crate::simd::VectorLevel;
use crate::sync::{Arc, has_model_failed, with_stack};
use crate::trace::{self, Phase};
use crate::world::World;

/// Turns what was written to an [`InterestManager`](crate::InterestManager) into views.
///
/// Call [`tick`](Self::tick) from your own loop, or give it a thread with [`spawn`](Self::spawn).
/// Dropping it ends every viewer's waits and drops every listener.
pub struct Resolver<T = ()> {
    shared: Arc<Shared<T>>,
    chain: InterestChain<T>,

    /// Boxed, because each move of a resolver takes room on a loom model's small stack.
    world: Box<World<T>>,
    /// By player index.
    outputs: Vec<PlayerOutput<T>>,
    /// The latest views.
    views: Arc<Views<T>>,
    /// The views that the latest tick replaced, if it resolved any. Explanations read them too.
    /// Their buffers are the next tick's spares, so keeping them until then takes no more memory.
    replaced_views: Option<Arc<Views<T>>>,
    observer_counts: ObserverCounts,

    workers: Workers,
    buffers: ResolveBuffers,
    upkeep: Upkeep,

    clock: Contained<Box<dyn Clock>>,
    reporting: Reporting,
    panics_reported: u64,
    hooks: Vec<Hook<T>>,
    #[cfg(feature = "cluster")]
    membership: joining::Membership<T>,
}

/// Looks at the resolver after a tick, or with no report between two. It is dropped when it returns
/// false.
type Hook<T> = Box<dyn FnMut(&Resolver<T>, Option<&TickReport>) -> bool + Send + Sync>;

impl<T: Send + Sync + 'static> Resolver<T> {
    pub(crate) fn new(
        shared: Arc<Shared<T>>,
        chain: InterestChain<T>,
        level: VectorLevel,
        clock: Box<dyn Clock>,
        reporting: Reporting,
    ) -> Result<Self> {
        let config = shared.ingest.config.clone();
        Ok(Self {
            workers: Workers::new(config.workers(), shared.panics.clone())?,
            world: Box::new(World::new(config, level, 0, chain.final_restrictions())),
            shared,
            chain,
            outputs: Vec::new(),
            views: Arc::default(),
            replaced_views: None,
            observer_counts: ObserverCounts::default(),
            buffers: ResolveBuffers::default(),
            upkeep: Upkeep::default(),
            clock: Contained::new(clock),
            reporting,
            panics_reported: 0,
            hooks: Vec::new(),
            #[cfg(feature = "cluster")]
            membership: joining::Membership::default(),
        })
    }

    /// Takes in every write that has returned, publishes every player's view and delta, and then
    /// calls the listeners. Once the manager is disposed of, it only frees memory.
    ///
    /// On a thread of a rayon pool, it runs none of that pool's other jobs. With several
    /// [`workers`](crate::Builder::workers), that costs it up to two short-lived threads.
    pub fn tick(&mut self) -> TickReport {
        with_stack(|| self.run_tick())
    }

    #[inline(never)]
    fn run_tick(&mut self) -> TickReport {
        let _entered = self.shared.panics.enter();
        let mut events = self.shared.listeners.begin();
        let mut stopwatch = Stopwatch { last: self.now() };
        self.replaced_views = None;
        self.world.tick += 1;
        let mut report = TickReport { tick: self.world.tick, ..TickReport::default() };
        let _in_tick = trace::enter_tick(report.tick);

        #[cfg(feature = "cluster")]
        self.receive_from_peers(&mut events);
        let has_work = self.take_in(&mut events);
        report.phases.intake = stopwatch.lap(self.now());

        // Writes drained during a dispose may be a mixture of before and after, so none is shown.
        let may_publish = !self.shared.ingest.is_disposed();
        let mut changes = Vec::new();
        if may_publish && has_work {
            self.index(&mut report);
            #[cfg(feature = "cluster")]
            self.send_to_peers(has_work, &mut events);
            report.phases.index = stopwatch.lap(self.now());
            changes = self.resolve(&mut events, &mut report);
            report.phases.resolve = stopwatch.lap(self.now());
        } else if may_publish {
            #[cfg(feature = "cluster")]
            self.send_to_peers(has_work, &mut events);
            self.world.entities.release_removed_payloads();
            self.buffers.free_spare_blocks();
        }

        {
            let _in_phase = trace::enter_phase(Phase::Publish);
            let is_published = may_publish && self.publish(changes, &mut report);
            if !is_published {
                // This tick's events would tell of views that nobody was given, under the tick
                // number that the dispose gave to the empty ones.
                events.discard();
            }
            if self.shared.ingest.is_disposed() {
                self.release();
            }
            report.panics = self.tell_listeners(&mut events);
        }
        report.phases.publish = stopwatch.lap(self.now());

        report.entities = self.world.entities.len();
        report.players = self.world.players.len();
        self.reporting.report(&mut report);
        self.run_hooks(Some(&report));
        report
    }

    /// Phase 1. Returns false if there is nothing to resolve.
    fn take_in(&mut self, events: &mut Events) -> bool {
        let _in_phase = trace::enter_phase(Phase::Intake);
        let closed = self.shared.ingest.close();
        let must_renumber = self.upkeep.take_renumbering(&self.world);
        if closed.is_none() && !must_renumber {
            return false;
        }
        if must_renumber {
            self.renumber();
        }
        self.world.begin_tick();
        if let Some((epoch, pending)) = closed {
            #[cfg(feature = "cluster")]
            let pending = self.membership.take_given(pending);
            let intake = Intake {
                ingest: &self.shared.ingest,
                epoch,
                views: &self.views,
                world: &mut self.world,
                outputs: &mut self.outputs,
                upkeep: &mut self.upkeep,
                observer_counts: &mut self.observer_counts,
                events,
            };
            intake.run(pending);
        }
        true
    }

    /// Packs the slots, in all three places that keep them from one tick to the next.
    fn renumber(&mut self) {
        let renumbering = self.world.renumber();
        self.shared.ingest.entities.renumber(|slot| renumbering.new_slot(slot));
        let views = self.views.renumbered(self.world.entities.table.clone(), &renumbering);
        self.replace_views(views);
        self.buffers.forget_slots();
        self.observer_counts.forget_slots();
        for output in &mut self.outputs {
            output.is_due = true;
        }
    }

    /// Phase 2. It ends by finding the players who are due to be resolved.
    fn index(&mut self, report: &mut TickReport) {
        let _in_phase = trace::enter_phase(Phase::Index);
        self.world.derive();
        report.counts.spotter_searches = self.world.spotting.searches;
        report.counts.sight_tests = self.world.spotting.tests;
        if self.world.occluders.have_changed() {
            self.mark_due_to_occluders();
        }
        let are_all_due = !self.chain.is_local();
        let mut due = Vec::new();
        for (index, output) in self.outputs.iter_mut().enumerate() {
            output.is_due |= are_all_due || self.world.has_changed(&output.memory.watch);
            if output.is_due {
                due.push(PlayerIndex::new(index));
            } else {
                report.counts += output.last_counts.into();
            }
        }
        self.world.derive_players(&due);
        if self.upkeep.take_sort(self.outputs.len()) {
            let order = self.world.sort_players();
            permute(&mut self.outputs, &order);
            self.buffers.free_working_memory(&self.world);
        }
    }

    fn mark_due_to_occluders(&mut self) {
        for (output, state) in self.outputs.iter_mut().zip(&self.world.players.states) {
            if let Some(sight) = &output.memory.sight {
                output.is_due |= sight.is_affected_by(&self.world.occluders, &state.scenes);
            }
        }
        self.world.occluders.forget_changes();
    }

    /// Phase 3. Replaces the views, and returns what changed in them.
    fn resolve(&mut self, events: &mut Events, report: &mut TickReport) -> Vec<Vec<ViewChange<T>>> {
        let _in_phase = trace::enter_phase(Phase::Resolve);
        let job = Job {
            world: &self.world,
            previous: &self.views,
            chain: &self.chain,
            wants_all_deltas: events.wants(EventKind::VisibilityChanged),
        };
        let Resolved { blocks, changes, counts } =
            resolve::resolve(&job, &mut self.outputs, &self.workers, &mut self.buffers);
        report.counts += counts;
        self.upkeep.count_tick(counts.resolved);

        let table = self.world.entities.table.clone();
        let replaced =
            self.replace_views(Views::new(table, blocks, self.world.players.indexes.clone()));
        changes::queue_visibility_changes(&changes, &self.world, events);
        self.observer_counts.queue_events(&replaced, &self.views, &changes, events);
        self.replaced_views = Some(replaced);
        changes
    }

    fn replace_views(&mut self, views: Views<T>) -> Arc<Views<T>> {
        let views = Arc::new(views);
        self.world.set_latest_views(views.clone());
        std::mem::replace(&mut self.views, views)
    }

    /// Phase 4, up to the listeners. Returns false if a dispose took this tick's number first.
    fn publish(&mut self, changes: Vec<Vec<ViewChange<T>>>, report: &mut TickReport) -> bool {
        let frame = StoredFrame {
            tick: report.tick,
            views: self.views.clone(),
            level: self.world.level,
            typical_distance: self.world.search_index.typical_distance(),
        };
        let previous = self.replaced_views.as_ref().unwrap_or(&self.views);
        let delivery = Delivery { world: &self.world, views: &self.views, previous };
        self.shared.publisher.publish(frame, || {
            report.coalesced = delivery.run(changes, &mut self.outputs, &self.workers);
        })
    }

    /// The end of phase 4. Returns how many panics were caught since the tick before.
    fn tell_listeners(&mut self, events: &mut Events) -> u64 {
        events.deliver();
        // Panics go last, to include those of the listeners. One that they cause waits a tick.
        for panic in self.shared.panics.take_unreported() {
            trace::warn_of_panic(&panic);
            events.queue(EventKind::Panicked, || Event::Panicked(panic));
        }
        let total = self.shared.panics.total();
        events.deliver();
        total - std::mem::replace(&mut self.panics_reported, total)
    }

    /// Frees everything, after a dispose.
    fn release(&mut self) {
        // The dispose may not have got this far. The end comes first, so that no waiter takes the
        // empty frame for a tick.
        let publisher = &self.shared.publisher;
        publisher.clear();
        publisher.end();
        publisher.publish(StoredFrame::empty(self.world.tick), || ());
        let World { config, level, tick, .. } = &*self.world;
        *self.world = World::new(config.clone(), *level, *tick, self.chain.final_restrictions());
        self.outputs = Vec::new();
        self.views = Arc::default();
        self.replaced_views = None;
        self.observer_counts = ObserverCounts::default();
        self.buffers = ResolveBuffers::default();
        self.upkeep = Upkeep::default();
        #[cfg(feature = "cluster")]
        self.membership.end();
    }

    /// `None` if the user's clock panicked.
    fn now(&self) -> Option<Duration> {
        contain("the clock", || self.clock.now()).ok()
    }

    /// What the latest tick saw.
    pub fn world(&self) -> &World<T> {
        &self.world
    }

    /// The chain that decides what players observe.
    pub fn chain(&self) -> &InterestChain<T> {
        &self.chain
    }

    pub(crate) fn run_hooks(&mut self, report: Option<&TickReport>) {
        let mut hooks = std::mem::take(&mut self.hooks);
        hooks.retain_mut(|hook| hook(self, report));
        self.hooks = hooks;
    }
}

#[cfg(feature = "inspector")]
impl<T> Resolver<T> {
    pub(crate) fn add_hook(&mut self, hook: Hook<T>) {
        self.hooks.push(hook);
    }

    /// The player's view in the latest tick, which is empty if that tick had no such player.
    pub(crate) fn view_of(&self, player: crate::id::PlayerId) -> crate::view::View<T> {
        crate::view::View::new(self.world.tick, &self.views, self.views.of_player(player))
    }
}

/// A reading is `None` if the user's clock panicked.
struct Stopwatch {
    last: Option<Duration>,
}

impl Stopwatch {
    /// The time since the last reading, or zero if either is missing.
    fn lap(&mut self, now: Option<Duration>) -> Duration {
        match (std::mem::replace(&mut self.last, now), now) {
            (Some(start), Some(end)) => end.saturating_sub(start),
            _ => Duration::ZERO,
        }
    }
}

impl<T> Drop for Resolver<T> {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        self.shared.publisher.end();
        // Closing wakes tasks, whose wakers must not run under a shard lock.
        let mut connections = Vec::new();
        self.shared
            .ingest
            .players
            .for_each(|_, record| connections.push(record.connection.clone()));
        for connection in connections {
            connection.close();
        }
        self.shared.listeners.end();
    }
}

impl<T> fmt::Debug for Resolver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver")
            .field("world", &self.world)
            .field("chain", &self.chain)
            .finish_non_exhaustive()
    }
}
