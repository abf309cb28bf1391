//! The tick: take in the writes, resolve every view, publish, report.

mod changes;
mod delivery;
mod explain;
mod intake;
mod observers;
mod schedule;
mod service;
mod thread;
mod upkeep;
mod workers;

use std::fmt;
use std::time::Duration;

pub use explain::{Explanation, Reason};
pub(crate) use service::Service;
pub use thread::{Caller, ResolverHandle};

use self::changes::ViewChange;
use self::delivery::Seat;
use self::upkeep::Upkeep;
use self::workers::{Resolved, Workers};
use crate::clock::Clock;
use crate::contain::{Contained, contain};
use crate::error::Result;
use crate::event::{Event, EventKind, Events};
use crate::frame::{Frame, Views};
use crate::interest::InterestChain;
use crate::metrics::{Metrics, TickReport};
use crate::simd::VectorLevel;
use crate::sync::{Arc, has_model_failed, with_stack};
use crate::world::{TickStamp, World};

/// Turns what was written to an [`InterestManager`](crate::InterestManager) into views.
///
/// Call [`tick`](Self::tick) from your own loop, or give it a thread with [`spawn`](Self::spawn).
/// Dropping it ends every viewer's waits and drops every listener.
pub struct Resolver<T = ()> {
    service: Arc<Service<T>>,
    world: World<T>,
    /// The latest published views.
    views: Arc<Views<T>>,
    /// The views that the latest tick replaced, if it resolved any, for explanations. Their buffers
    /// are the next tick's spares, so keeping them until then takes no more memory.
    views_before: Option<Arc<Views<T>>>,
    chain: InterestChain<T>,
    /// In step with the world's players.
    seats: Vec<Seat<T>>,
    workers: Workers,
    upkeep: Upkeep,
    clock: Contained<Box<dyn Clock>>,
    metrics: Option<Metrics>,
    panics_reported: u64,
    pub(crate) taps: Vec<Tap<T>>,
}

/// Looks at the resolver after a tick, or between two. It is dropped when it returns false.
type Tap<T> = Box<dyn FnMut(&Resolver<T>, Option<&TickReport>) -> bool + Send + Sync>;

impl<T: Send + Sync + 'static> Resolver<T> {
    pub(crate) fn new(
        service: Arc<Service<T>>,
        chain: InterestChain<T>,
        level: VectorLevel,
        clock: Box<dyn Clock>,
        metrics: Option<Metrics>,
    ) -> Result<Self> {
        let config = service.ingest.config.clone();
        Ok(Self {
            workers: Workers::new(config.workers(), service.panics.clone())?,
            world: World::new(config, level, 0),
            views: Arc::default(),
            views_before: None,
            seats: Vec::new(),
            upkeep: Upkeep::default(),
            panics_reported: 0,
            taps: Vec::new(),
            service,
            chain,
            clock: Contained::new(clock),
            metrics,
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

    fn run_tick(&mut self) -> TickReport {
        let service = self.service.clone();
        let _entered = service.panics.enter();
        let mut events = service.listeners.begin();
        let mut stopwatch = Stopwatch { last: self.now(), phases: Default::default() };
        self.views_before = None;
        self.world.tick += 1;
        let mut report = TickReport { tick: self.world.tick, ..TickReport::default() };

        let has_work = self.take_in(&mut events);
        stopwatch.end_phase(0, self.now());
        let mut is_published = false;
        // Writes drained during a dispose may be a mixture of before and after, so none is shown.
        if !service.ingest.is_disposed() {
            let (previous, changes) = if has_work {
                self.resolve(&mut events, &mut report, &mut stopwatch)
            } else {
                (self.rest(), Vec::new())
            };
            let frame = Frame { tick: report.tick, views: self.views.clone() };
            is_published = service.publisher.publish(report.tick, frame, || {
                report.coalesced = self.deliver(&previous, changes)
            });
        }
        if !is_published {
            // This tick's events would tell of views that nobody was given, under the tick number
            // that the dispose gave to the empty ones.
            events.discard();
        }
        if service.ingest.is_disposed() {
            self.release();
        }

        events.deliver();
        for panic in service.panics.take_unreported() {
            events.queue(EventKind::Panicked, || Event::Panicked(panic));
        }
        let panics = service.panics.total();
        events.deliver();
        stopwatch.end_phase(3, self.now());

        report.panics = panics - std::mem::replace(&mut self.panics_reported, panics);
        (report.entities, report.players) = (self.world.entities.len(), self.seats.len());
        report.phases = stopwatch.phases;
        if let Some(metrics) = &self.metrics {
            let _ = contain("the meter", || metrics.record(&report));
        }
        self.run_taps(Some(&report));
        report
    }

    pub(crate) fn run_taps(&mut self, report: Option<&TickReport>) {
        let mut taps = std::mem::take(&mut self.taps);
        taps.retain_mut(|tap| tap(self, report));
        self.taps = taps;
    }

    /// Returns false if there is nothing to resolve.
    fn take_in(&mut self, events: &mut Events) -> bool {
        let service = self.service.clone();
        let closed = service.ingest.close();
        let renumbered = self.renumber_if_due();
        if closed.is_none() && !renumbered {
            return false;
        }
        self.world.entities.begin_tick(self.world.tick as TickStamp);
        if let Some((closed, pending)) = closed {
            self.drain(&service.ingest, closed, pending, events);
        }
        true
    }

    /// Gives the world new views, and returns the ones before with what changed since.
    fn resolve(
        &mut self,
        events: &mut Events,
        report: &mut TickReport,
        stopwatch: &mut Stopwatch,
    ) -> (Arc<Views<T>>, Vec<Vec<ViewChange<T>>>) {
        self.world.derive(self.typical_radii());
        self.sort_players_if_due();
        stopwatch.end_phase(1, self.now());

        let wants_events = events.wants(EventKind::VisibilityChanged);
        let Resolved { blocks, changes, tally } = self.workers.resolve(
            &self.world,
            &self.views,
            &self.chain,
            &mut self.seats,
            wants_events,
        );
        report.tally = tally;
        if wants_events {
            for change in changes.iter().flatten() {
                let Some(delta) = &change.delta else { continue };
                events.queue(EventKind::VisibilityChanged, || Event::VisibilityChanged {
                    player: self.world.player_at(change.player).id(),
                    exited: delta.exited().iter().map(crate::frame::Exit::id).collect(),
                    entered: delta.entered().map(|seen| seen.id()).collect(),
                });
            }
        }
        let table = self.world.entities.table.clone();
        let views = Arc::new(Views::new(table, blocks, self.world.players.indexes.clone()));
        self.world.set_latest_views(views.clone());
        let previous = std::mem::replace(&mut self.views, views);
        self.workers.recycle(&previous);
        observers::queue_changes(&previous, &self.views, events);
        self.views_before = Some(previous.clone());
        stopwatch.end_phase(2, self.now());
        (previous, changes)
    }

    /// With no writes the views stand: hysteresis only ever favours what is in them already.
    fn rest(&mut self) -> Arc<Views<T>> {
        self.world.entities.release_removed_payloads();
        self.workers.rest();
        self.views.clone()
    }

    fn release(&mut self) {
        // The dispose may not have got this far. The end comes first, so that no waiter takes the
        // empty frame for a tick.
        let publisher = &self.service.publisher;
        publisher.clear(Frame::empty);
        publisher.end();
        publisher.publish(self.world.tick, Frame::empty(self.world.tick), || ());
        self.world = World::new(self.world.config.clone(), self.world.level, self.world.tick);
        self.views = Arc::default();
        self.views_before = None;
        (self.seats, self.upkeep) = Default::default();
        self.workers.rest();
        self.workers.forget_scratch();
    }

    fn now(&self) -> Option<Duration> {
        contain("the clock", || self.clock.now()).ok()
    }

    /// What the latest tick saw.
    pub fn world(&self) -> &World<T> {
        &self.world
    }

    /// The player's view in the latest tick, which is empty if that tick had no such player.
    #[cfg(feature = "inspector")]
    pub(crate) fn view_of(&self, player: crate::id::PlayerId) -> crate::view::View<T> {
        crate::view::View::new(self.world.tick, &self.views, self.views.of_player(player))
    }

    /// The chain that decides what players observe.
    pub fn chain(&self) -> &InterestChain<T> {
        &self.chain
    }
}

struct Stopwatch {
    last: Option<Duration>,
    phases: [Duration; 4],
}

impl Stopwatch {
    fn end_phase(&mut self, phase: usize, now: Option<Duration>) {
        if let (Some(start), Some(end)) = (std::mem::replace(&mut self.last, now), now) {
            self.phases[phase] = end.saturating_sub(start);
        }
    }
}

impl<T> Drop for Resolver<T> {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        let mut connections = Vec::new();
        self.service.publisher.end();
        self.service
            .ingest
            .players
            .for_each(|_, record| connections.push(record.connection.clone()));
        connections.iter().for_each(|connection| connection.close());
        self.service.listeners.end();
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
