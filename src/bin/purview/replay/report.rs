//! What a replay adds up, and how it is printed.

use std::collections::{HashMap, HashSet};
use std::fmt;

use purview::{Delta, EntityId, ExitReason, PlayerId, TickReport, View};
use serde_json::{Map, Value, json};

use crate::trace::{Trace, UsedColumn};

/// An enter this soon after the same entity's exit counts as flicker.
const FLICKER_TICKS: u64 = 5;

#[derive(Default)]
pub struct Report<'a> {
    columns: &'a [UsedColumn],
    warnings: &'a [String],
    entities: usize,
    players: HashSet<PlayerId>,
    most_entities: usize,
    most_players: usize,
    views: u64,
    visible: u64,
    most_visible: usize,
    /// The entries that sending every entity to every player would take.
    broadcast: u64,
    /// The entries that the same settings take without the occluders, if there are any.
    without_sight: Option<u64>,
    enters: u64,
    exits: u64,
    flicker: u64,
    recent_exits: HashMap<(PlayerId, EntityId), u64>,
    tick_ms: Vec<f64>,
}

impl<'a> Report<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let entities = trace.names.len();
        Self { columns: &trace.columns, warnings: &trace.warnings, entities, ..Self::default() }
    }

    pub fn add_tick(&mut self, tick: &TickReport) {
        self.most_entities = self.most_entities.max(tick.entities());
        self.most_players = self.most_players.max(tick.players());
        self.broadcast += (tick.entities() * tick.players()) as u64;
        self.tick_ms.push(tick.duration().as_secs_f64() * 1e3);
        self.recent_exits.retain(|_, exit| tick.tick() - *exit <= FLICKER_TICKS);
    }

    pub fn add_view(&mut self, player: PlayerId, view: &View) {
        self.players.insert(player);
        self.views += 1;
        self.visible += view.len() as u64;
        self.most_visible = self.most_visible.max(view.len());
    }

    pub fn add_view_without_sight(&mut self, view: &View) {
        *self.without_sight.get_or_insert(0) += view.len() as u64;
    }

    pub fn add_delta(&mut self, player: PlayerId, delta: &Delta) {
        self.exits += delta.exited().len() as u64;
        self.enters += delta.entered().len() as u64;
        // No setting can help an entity that the trace itself drops and brings back.
        for exit in delta.exited().iter().filter(|exit| exit.reason() == ExitReason::Hidden) {
            self.recent_exits.insert((player, exit.id()), delta.tick());
        }
        for seen in delta.entered() {
            self.flicker += u64::from(self.recent_exits.remove(&(player, seen.id())).is_some());
        }
    }

    fn mean_visible(&self) -> f64 {
        share(self.visible, self.views)
    }

    fn traffic_saved(&self) -> f64 {
        share(self.broadcast - self.visible, self.broadcast)
    }

    fn sight_saved(&self) -> Option<f64> {
        self.without_sight.map(|entries| share(entries.saturating_sub(self.visible), entries))
    }

    /// The 50th and 99th percentiles.
    fn tick_ms(&self) -> [f64; 2] {
        let mut times = self.tick_ms.clone();
        times.sort_by(f64::total_cmp);
        [50, 99].map(|percent| {
            times
                .get((times.len() * percent).div_ceil(100).saturating_sub(1))
                .copied()
                .unwrap_or(0.0)
        })
    }

    pub fn to_json(&self) -> Value {
        let [p50, p99] = self.tick_ms();
        let mut columns = Map::new();
        for UsedColumn { role, number, heading } in self.columns {
            columns.insert(role.to_string(), json!({ "number": number, "heading": heading }));
        }
        let mut report = json!({
            "columns": columns,
            "warnings": self.warnings,
            "ticks": self.tick_ms.len(),
            "entities": self.entities,
            "entities_max": self.most_entities,
            "players": self.players.len(),
            "players_max": self.most_players,
            "visible_mean": self.mean_visible(),
            "visible_max": self.most_visible,
            "enters": self.enters,
            "exits": self.exits,
            "flicker": self.flicker,
            "traffic_saved": self.traffic_saved(),
            "tick_ms_p50": p50,
            "tick_ms_p99": p99,
        });
        if let Some(saved) = self.sight_saved() {
            report["sight_saved"] = saved.into();
        }
        report
    }
}

fn share(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p50, p99] = self.tick_ms();
        writeln!(f, "ticks               {}", self.tick_ms.len())?;
        writeln!(
            f,
            "entities            {}, at most {} at once",
            self.entities, self.most_entities
        )?;
        writeln!(
            f,
            "players             {}, at most {} at once",
            self.players.len(),
            self.most_players
        )?;
        writeln!(
            f,
            "visible per player  {:.1} on average, at most {}",
            self.mean_visible(),
            self.most_visible
        )?;
        writeln!(f, "enters and exits    {} and {}", self.enters, self.exits)?;
        let percent = 100.0 * share(self.flicker, self.enters);
        writeln!(
            f,
            "flicker             {} re-entries within {FLICKER_TICKS} ticks ({percent:.1}% of enters)",
            self.flicker
        )?;
        writeln!(
            f,
            "traffic saved       {:.1}% against broadcasting",
            100.0 * self.traffic_saved()
        )?;
        if let Some(saved) = self.sight_saved() {
            writeln!(
                f,
                "sight saved         {:.1}% against the same settings with no occluders",
                100.0 * saved
            )?;
        }
        writeln!(f, "tick time           p50 {p50:.3} ms, p99 {p99:.3} ms")?;
        let columns = self.columns.iter().map(|used| format!("{}={}", used.role, used.heading));
        write!(f, "columns             {}", columns.collect::<Vec<_>>().join(", "))
    }
}
