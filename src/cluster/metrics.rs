//! A node's counts as OpenTelemetry metrics.

use opentelemetry::KeyValue;
use opentelemetry::metrics::{Counter, Gauge, Meter};

use super::stats::{NodeStats, RefusalCause};

type Reading = fn(&NodeStats) -> u64;

const GAUGES: [(&str, &str, Reading); 3] = [
    ("peers", "Live peers", |stats| stats.peers as u64),
    ("ghosts", "Entities that another node owns", |stats| stats.ghosts as u64),
    ("lag_ticks", "Ticks that the slowest live peer has yet to acknowledge", NodeStats::lag_ticks),
];

const COUNTERS: [(&str, &str, Reading); 5] = [
    ("sent_bytes_total", "Bytes given to the link", NodeStats::sent_bytes),
    ("sent_entity_bytes_total", "Bytes that told of entities", NodeStats::sent_entity_bytes),
    ("received_bytes_total", "Bytes taken from the link", NodeStats::received_bytes),
    ("snapshots_total", "Snapshots sent to peers", NodeStats::snapshots),
    ("dropped_fragments_total", "Fragments that found a queue full", NodeStats::dropped_fragments),
];

pub(super) struct NodeMetrics {
    gauges: [(Gauge<u64>, Reading); GAUGES.len()],
    counters: [(Counter<u64>, Reading); COUNTERS.len()],
    refusals: Counter<u64>,
    recorded: NodeStats,
}

impl NodeMetrics {
    pub fn new(meter: &Meter) -> Self {
        let full = |name: &str| format!("game_server.interest.cluster.{name}");
        let gauge = |name, about| meter.u64_gauge(full(name)).with_description(about).build();
        let counter = |name, about| meter.u64_counter(full(name)).with_description(about).build();
        Self {
            gauges: GAUGES.map(|(name, about, read)| (gauge(name, about), read)),
            counters: COUNTERS.map(|(name, about, read)| (counter(name, about), read)),
            refusals: counter("refusals_total", "Messages and entities that were refused"),
            recorded: NodeStats::default(),
        }
    }

    pub fn record(&mut self, stats: &NodeStats) {
        let before = std::mem::replace(&mut self.recorded, *stats);
        for (gauge, read) in &self.gauges {
            gauge.record(read(stats), &[]);
        }
        for (counter, read) in &self.counters {
            counter.add(read(stats) - read(&before), &[]);
        }
        for (cause, name) in RefusalCause::ALL {
            let count = stats.refusals(cause) - before.refusals(cause);
            self.refusals.add(count, &[KeyValue::new("cause", name)]);
        }
    }
}
