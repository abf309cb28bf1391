//! The inspector's part of a tick: it answers questions, and keeps history while a page is open.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;
use tokio::sync::oneshot;

use super::detail::{EntityDetail, PlayerDetail};
use super::map::{Id, Map, Query};
use super::playback::Controls;
use crate::collections::HashMap;
use crate::frame::{Comparison, KnownView};
use crate::id::{EntityId, PlayerId};
use crate::metrics::TickReport;
use crate::resolver::Resolver;
use crate::sync::Receiver;
use crate::view::{Entries, View};

/// A page that has not asked for this long is taken to be closed.
const ATTENTION: Duration = Duration::from_secs(3);
const ANSWERS_PER_TICK: usize = 2;
const TICKS_CHARTED: usize = 240;
const CHANGES_KEPT: usize = 40;
const PLAYERS_WATCHED: usize = 16;

pub(super) type Question = (Query, oneshot::Sender<Answer>);

#[derive(Serialize)]
pub(super) struct Answer {
    tick: u64,
    entities: usize,
    players: usize,
    map: Map,
    player: Option<PlayerDetail>,
    changes: VecDeque<Change>,
    entity: Option<EntityDetail>,
    history: VecDeque<Sample>,
    pub playback: Option<Controls>,
}

#[derive(Clone, Serialize)]
struct Sample {
    ms: f64,
    considered: u64,
    hidden: u64,
    enters: u64,
    exits: u64,
}

#[derive(Clone, Serialize)]
struct Change {
    tick: u64,
    id: Id,
    entered: bool,
}

struct Watch {
    asked: Instant,
    known: KnownView,
    /// The newest first.
    changes: VecDeque<Change>,
}

impl Watch {
    fn new<T>(view: &View<T>, asked: Instant) -> Self {
        let Entries { table, columns } = view.entries();
        Self { asked, known: KnownView::new(table, columns.slots), changes: VecDeque::new() }
    }

    /// Call it after every tick, with the player's new view.
    fn compare<T>(&mut self, view: &View<T>) {
        let tick = view.tick();
        let entries = view.entries();
        let Entries { table, columns } = entries;
        let mut comparison = Comparison::default();
        let slot_of = |id| table.slot_of(id);
        self.known.advance(table, columns.slots, slot_of, &mut comparison, |exit, ()| {
            self.changes.push_front(Change { tick, id: Id(exit.id().0), entered: false });
        });
        for &place in &comparison.entered {
            let id = Id(entries.seen(place).id().0);
            self.changes.push_front(Change { tick, id, entered: true });
        }
        self.changes.truncate(CHANGES_KEPT);
    }
}

pub(super) struct InspectorHook {
    questions: Receiver<Question>,
    asked: Option<Instant>,
    history: VecDeque<Sample>,
    watches: HashMap<PlayerId, Watch>,
}

impl InspectorHook {
    pub fn new(questions: Receiver<Question>) -> Self {
        Self { questions, asked: None, history: VecDeque::new(), watches: HashMap::default() }
    }

    /// `report` is `None` between ticks. Returns false once the inspector has gone.
    pub fn run<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        report: Option<&TickReport>,
    ) -> bool {
        if let (Some(asked), Some(report)) = (self.asked, report) {
            self.record(resolver, report);
            if asked.elapsed() > ATTENTION {
                *self = Self::new(self.questions.clone());
            }
        }
        for _ in 0..ANSWERS_PER_TICK {
            match self.questions.try_recv() {
                Ok((_, reply)) if reply.is_closed() => {}
                Ok((query, reply)) => _ = reply.send(self.answer(resolver, &query)),
                Err(error) => return error.is_empty(),
            }
        }
        true
    }

    fn record<T: Send + Sync + 'static>(&mut self, resolver: &Resolver<T>, report: &TickReport) {
        let ms = report.duration().as_secs_f64() * 1e3;
        self.history.push_front(Sample {
            ms,
            considered: report.considered(),
            hidden: report.hidden(),
            enters: report.enters(),
            exits: report.exits(),
        });
        self.history.truncate(TICKS_CHARTED);
        self.watches.retain(|_, watch| watch.asked.elapsed() <= ATTENTION);
        for (&player, watch) in &mut self.watches {
            watch.compare(&resolver.view_of(player));
        }
    }

    fn answer<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        query: &Query,
    ) -> Answer {
        let world = resolver.world();
        let player = query.player.map(PlayerId);
        let asked = Instant::now();
        self.asked = Some(asked);
        let watched = player.filter(|player| {
            self.watches.len() < PLAYERS_WATCHED || self.watches.contains_key(player)
        });
        let changes = watched.map(|player| {
            let watch = self
                .watches
                .entry(player)
                .or_insert_with(|| Watch::new(&resolver.view_of(player), asked));
            watch.asked = asked;
            watch.changes.clone()
        });
        Answer {
            tick: world.tick(),
            entities: world.entity_count(),
            players: world.player_count(),
            map: Map::new(world, query),
            player: player.and_then(|id| PlayerDetail::new(resolver, id, query.plane)),
            changes: changes.unwrap_or_default(),
            entity: query
                .entity
                .and_then(|id| EntityDetail::new(resolver, EntityId(id), player, query.plane)),
            history: self.history.clone(),
            playback: None,
        }
    }
}
