//! Tells the user's meter and `on_tick` listeners what each tick did.

use crate::contain::{Contained, contain};
use crate::metrics::{Metrics, TickReport};
use crate::trace;

pub(crate) type TickListener = Contained<Box<dyn FnMut(&TickReport) + Send + Sync>>;

pub(crate) struct Reporting {
    metrics: Option<Metrics>,
    listeners: Vec<TickListener>,
    /// The ticks that were skipped since the last report.
    skipped: u64,
}

impl Reporting {
    pub fn new(metrics: Option<Metrics>, listeners: Vec<TickListener>) -> Self {
        Self { metrics, listeners, skipped: 0 }
    }

    #[cfg(feature = "cluster")]
    pub(super) fn meter(&self) -> Option<&opentelemetry::metrics::Meter> {
        self.metrics.as_ref().map(|metrics| &metrics.meter)
    }

    /// Completes a tick's report, and gives it to all who listen.
    pub(super) fn report(&mut self, report: &mut TickReport) {
        report.skipped = std::mem::take(&mut self.skipped);
        if let Some(metrics) = &self.metrics {
            let _ = contain("the meter", || metrics.record(report));
        }
        for listener in &mut self.listeners {
            let _ = contain("a tick listener", || listener(report));
        }
    }

    /// Call it after each scheduled tick, with how many later ones it is now too late for.
    pub(super) fn count_skipped(&mut self, after_tick: u64, skipped: u64) {
        self.skipped += skipped;
        if let Some(metrics) = &self.metrics {
            let _ = contain("the meter", || metrics.record_overruns(skipped));
        }
        if skipped > 0 {
            trace::warn_of_overrun(after_tick, skipped);
        }
    }
}
