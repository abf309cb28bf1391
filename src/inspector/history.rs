//! What is kept from tick to tick while a page is open.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::query::Id;
use crate::collections::HashMap;
use crate::frame::{Comparison, KnownView};
use crate::id::PlayerId;
use crate::metrics::TickReport;
use crate::resolver::Resolver;
use crate::view::{Entries, View};

/// A page that has not asked for this long is taken to be closed.
const ATTENTION: Duration = Duration::from_secs(3);
const TICKS_CHARTED: usize = 240;
const CHANGES_KEPT: usize = 40;
const PLAYERS_WATCHED: usize = 16;

#[derive(Clone, Serialize)]
pub(super) struct Sample {
    ms: f64,
    considered: u64,
    hidden: u64,
    /// The candidates that no rule hid, and that found no room under a cap.
    cut: u64,
    /// The views that filled their cap.
    capped: u64,
    enters: u64,
    exits: u64,
}

#[derive(Clone, Serialize)]
pub(super) struct Change {
    pub tick: u64,
    /// What a timeline calls that tick.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tick_name: Option<String>,
    pub id: Id,
    entered: bool,
}

struct Watch {
    asked: Instant,
    known: KnownView,
    /// The newest first.
    changes: VecDeque<Change>,
}

impl Watch {
    fn new<T>(view: &View<T>) -> Self {
        let Entries { table, columns } = view.entries();
        let known = KnownView::new(table, columns.slots);
        Self { asked: Instant::now(), known, changes: VecDeque::new() }
    }

    /// Call it after every tick, with the player's new view.
    fn compare<T>(&mut self, view: &View<T>) {
        let change =
            |id, entered| Change { tick: view.tick(), tick_name: None, id: Id(id), entered };
        let entries = view.entries();
        let Entries { table, columns } = entries;
        let mut comparison = Comparison::default();
        let slot_of = |id| table.slot_of(id);
        self.known.advance(table, columns.slots, slot_of, &mut comparison, |exit, ()| {
            self.changes.push_front(change(exit.id().0, false));
        });
        for &place in &comparison.entered {
            self.changes.push_front(change(entries.seen(place).id().0, true));
        }
        self.changes.truncate(CHANGES_KEPT);
    }
}

#[derive(Default)]
pub(super) struct History {
    /// `None` while no page is open.
    asked: Option<Instant>,
    /// The newest first.
    samples: VecDeque<Sample>,
    watches: HashMap<PlayerId, Watch>,
}

impl History {
    /// Call it after every tick.
    pub fn record<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        report: &TickReport,
    ) {
        let Some(asked) = self.asked else { return };
        if asked.elapsed() > ATTENTION {
            *self = Self::default();
            return;
        }
        let visible = resolver.world().players().map(|player| player.visible_count() as u64).sum();
        self.samples.push_front(Sample {
            ms: report.duration().as_secs_f64() * 1e3,
            considered: report.considered(),
            hidden: report.hidden(),
            // A tick with no writes considers nothing, though its views hold as much as ever.
            cut: (report.considered() - report.hidden()).saturating_sub(visible),
            capped: report.capped(),
            enters: report.enters(),
            exits: report.exits(),
        });
        self.samples.truncate(TICKS_CHARTED);
        self.watches.retain(|_, watch| watch.asked.elapsed() <= ATTENTION);
        for (&player, watch) in &mut self.watches {
            watch.compare(&resolver.view_of(player));
        }
    }

    /// For when the ticks so far do not lead up to this one, as after a seek.
    /// A recording's first tick keeps its own sample, since it rightly begins with an empty world.
    pub fn forget(&mut self, is_first_tick: bool) {
        self.samples.truncate(usize::from(is_first_tick));
        for watch in self.watches.values_mut() {
            watch.changes.clear();
        }
    }

    /// Has the next few seconds' ticks recorded.
    pub fn keep_going(&mut self) {
        self.asked = Some(Instant::now());
    }

    pub fn ask_for_samples(&mut self) -> VecDeque<Sample> {
        self.keep_going();
        self.samples.clone()
    }

    /// The player's enters and exits since it was first asked about.
    pub fn ask_for_changes<T: Send + Sync + 'static>(
        &mut self,
        resolver: &Resolver<T>,
        player: PlayerId,
    ) -> VecDeque<Change> {
        if self.watches.len() == PLAYERS_WATCHED && !self.watches.contains_key(&player) {
            // A paused resolver records no tick, so old selections would otherwise never make way.
            let stalest = self.watches.values().map(|watch| watch.asked).min();
            self.watches.retain(|_, watch| Some(watch.asked) != stalest);
        }
        let watch =
            self.watches.entry(player).or_insert_with(|| Watch::new(&resolver.view_of(player)));
        watch.asked = Instant::now();
        watch.changes.clone()
    }
}
