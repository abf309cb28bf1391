//! When the resolver's thread ticks.

use std::time::Duration;

/// Ticks fall on whole periods from the start, so lateness never adds up.
pub(super) struct Schedule {
    period: Duration,
    due: Duration,
}

impl Schedule {
    /// The first tick is due at once.
    pub fn new(now: Duration, period: Duration) -> Self {
        Self { period, due: now }
    }

    pub fn time_left(&self, now: Duration) -> Duration {
        self.due.saturating_sub(now)
    }

    /// Moves on from a tick that ended at `now`. Returns how many later ones it is too late for.
    pub fn advance(&mut self, now: Duration) -> u64 {
        let late = now.saturating_sub(self.due).as_nanos();
        let period = self.period.as_nanos();
        let into_period = Duration::from_nanos((late % period) as u64);
        self.due = now.max(self.due).saturating_add(self.period - into_period);
        (late / period) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    #[test]
    fn slow_ticks_do_not_drift() {
        let mut schedule = Schedule::new(7 * MS, 50 * MS);
        for tick in 0..100 {
            let end = (7 + 50 * tick + 31) * MS;
            assert_eq!(schedule.advance(end), 0);
            assert_eq!(schedule.time_left(end), 19 * MS);
        }
    }

    #[test]
    fn missed_ticks_are_skipped_and_counted() {
        let mut schedule = Schedule::new(Duration::ZERO, 50 * MS);
        assert_eq!(schedule.advance(170 * MS), 3);
        assert_eq!(schedule.time_left(170 * MS), 30 * MS);
    }
}
