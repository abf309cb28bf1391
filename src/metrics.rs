//! What a tick counted, as a value and as OpenTelemetry metrics.

use std::time::Duration;

use opentelemetry::metrics::{Counter, Gauge, Histogram, Meter};

/// Counts that workers add up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TickCounts {
    pub resolved: u64,
    pub considered: u64,
    pub hidden: u64,
    pub capped: u64,
    pub enters: u64,
    pub exits: u64,
    pub sight_tests: u64,
    pub spotter_searches: u64,
}

impl std::ops::AddAssign for TickCounts {
    fn add_assign(&mut self, other: Self) {
        self.resolved += other.resolved;
        self.considered += other.considered;
        self.hidden += other.hidden;
        self.capped += other.capped;
        self.enters += other.enters;
        self.exits += other.exits;
        self.sight_tests += other.sight_tests;
        self.spotter_searches += other.spotter_searches;
    }
}

/// How long each phase of a tick took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Phases {
    pub intake: Duration,
    pub index: Duration,
    pub resolve: Duration,
    pub publish: Duration,
}

/// What one tick did. A tick in which nothing was written reuses every view, and so considers
/// nothing, unless it is one of the few that pack the world's memory and resolve every player. In a
/// tick with writes, a player who keeps its view adds what it last did to
/// [`considered`](Self::considered), [`hidden`](Self::hidden) and [`capped`](Self::capped).
#[derive(Clone, Debug, Default)]
pub struct TickReport {
    pub(crate) tick: u64,
    pub(crate) entities: usize,
    pub(crate) players: usize,
    pub(crate) counts: TickCounts,
    pub(crate) coalesced: u64,
    pub(crate) panics: u64,
    pub(crate) skipped: u64,
    pub(crate) phases: Phases,
}

impl TickReport {
    /// The tick's number, counting from 1.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How long it took, listeners included, by the [`Clock`](crate::Clock).
    pub fn duration(&self) -> Duration {
        self.phases().map(|(_, duration)| duration).sum()
    }

    /// [`duration`](Self::duration) split by phase, for profiling. The phases and their names may
    /// change between releases.
    pub fn phases(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let Phases { intake, index, resolve, publish } = self.phases;
        [("intake", intake), ("index", index), ("resolve", resolve), ("publish", publish)]
            .into_iter()
    }

    /// The live entities.
    pub fn entities(&self) -> usize {
        self.entities
    }

    /// The registered players.
    pub fn players(&self) -> usize {
        self.players
    }

    /// The players whose views were worked out anew. The others kept theirs, since no write could
    /// have changed them. With a rule that is not [`local`](crate::Rule::local), or any source but
    /// the standard one, that is all players in a tick with writes.
    pub fn resolved(&self) -> u64 {
        self.counts.resolved
    }

    /// The candidates that the chain was asked about, over all players.
    pub fn considered(&self) -> u64 {
        self.counts.considered
    }

    /// How many of those it hid.
    pub fn hidden(&self) -> u64 {
        self.counts.hidden
    }

    /// The pairs of an eye and a body that were tested against the occluders, for players and for
    /// spotters. One who keeps what it saw adds none, and nor do most pairs in the open.
    pub fn sight_tests(&self) -> u64 {
        self.counts.sight_tests
    }

    /// The [spotters](crate::Entity::spots_for) that searched anew, each once for its whole group.
    pub fn spotter_searches(&self) -> u64 {
        self.counts.spotter_searches
    }

    /// The players whose new view is as large as their cap.
    pub fn capped(&self) -> u64 {
        self.counts.capped
    }

    /// The entities that entered a view, over all players.
    pub fn enters(&self) -> u64 {
        self.counts.enters
    }

    /// The entities that left a view, over all players.
    pub fn exits(&self) -> u64 {
        self.counts.exits
    }

    /// The deltas that were held back for a later one because a channel was full.
    pub fn coalesced(&self) -> u64 {
        self.coalesced
    }

    /// The panics in your code that were caught since the tick before.
    pub fn panics(&self) -> u64 {
        self.panics
    }

    /// The ticks that the resolver's thread skipped just before this one, because the tick before
    /// ended late. They take no numbers. It is 0 for a resolver that you tick by hand.
    pub fn skipped(&self) -> u64 {
        self.skipped
    }
}

type Count = fn(&TickReport) -> u64;

const COUNTERS: [(&str, &str, Count); 8] = [
    ("visibility_calc_total", "Views brought up to date: one per player per tick", |tick| {
        tick.players as u64
    }),
    ("considered_total", "Candidates that the chain was asked about", TickReport::considered),
    ("hidden_total", "Candidates that the chain hid", TickReport::hidden),
    ("capped_total", "Views that filled their cap", TickReport::capped),
    ("enters_total", "Entities that entered a view", TickReport::enters),
    ("exits_total", "Entities that left a view", TickReport::exits),
    (
        "coalesced_deltas_total",
        "Deltas held back because a channel was full",
        TickReport::coalesced,
    ),
    ("panics_total", "Panics caught in user code", TickReport::panics),
];

const DURATION_BUCKETS_MS: [f64; 15] =
    [0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 33.0, 50.0, 100.0, 250.0, 500.0, 1000.0];

pub(crate) struct Metrics {
    counters: [(Counter<u64>, Count); COUNTERS.len()],
    overruns: Counter<u64>,
    entities: Gauge<u64>,
    players: Gauge<u64>,
    duration: Histogram<f64>,
    /// For the instruments of a node, which are made only if the resolver joins a cluster.
    #[cfg(feature = "cluster")]
    pub meter: Meter,
}

impl Metrics {
    pub fn new(meter: &Meter) -> Self {
        let full = |name: &str| format!("game_server.interest.{name}");
        let counter = |name, about: &'static str| {
            meter.u64_counter(full(name)).with_description(about).build()
        };
        let gauge =
            |name, about: &'static str| meter.u64_gauge(full(name)).with_description(about).build();
        Self {
            counters: COUNTERS.map(|(name, about, count)| (counter(name, about), count)),
            overruns: counter(
                "tick_overruns_total",
                "Ticks that the resolver's thread skipped because it was late",
            ),
            entities: gauge("entities", "Live entities"),
            players: gauge("players", "Registered players"),
            duration: meter
                .f64_histogram(full("visibility_calc_duration_ms"))
                .with_description("The time that a tick took")
                .with_unit("ms")
                .with_boundaries(DURATION_BUCKETS_MS.to_vec())
                .build(),
            #[cfg(feature = "cluster")]
            meter: meter.clone(),
        }
    }

    pub fn record(&self, report: &TickReport) {
        for (counter, count) in &self.counters {
            counter.add(count(report), &[]);
        }
        self.entities.record(report.entities as u64, &[]);
        self.players.record(report.players as u64, &[]);
        self.duration.record(report.duration().as_secs_f64() * 1e3, &[]);
    }

    pub fn record_overruns(&self, skipped: u64) {
        self.overruns.add(skipped, &[]);
    }
}
