//! Where the resolver reads the time.

use std::time::{Duration, Instant};

/// A monotonic source of time, for tick durations and the resolver thread's schedule.
///
/// Any `Fn() -> Duration` is one. The default reads [`Instant`].
pub trait Clock: Send + Sync + 'static {
    /// The time since any fixed moment.
    fn now(&self) -> Duration;
}

impl<F: Fn() -> Duration + Send + Sync + 'static> Clock for F {
    fn now(&self) -> Duration {
        self()
    }
}

pub(crate) fn system_clock() -> impl Clock {
    let start = Instant::now();
    move || start.elapsed()
}
