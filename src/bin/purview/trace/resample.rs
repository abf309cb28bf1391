//! Puts entities that were each sampled on a clock of their own onto one clock.

use std::ops::RangeInclusive;

use super::row::{Row, median, sort_by_time};
use crate::memory;

/// A gap between an id's rows is an absence if it is over this many periods, and over this many of
/// the id's usual gaps too.
const LONGEST_GAP: f64 = 5.0;
/// A row, and at worst a tick of its own with a name.
const BYTES_PER_ROW: usize = 2 * size_of::<Row>() + 128;

/// Ticks at `start`, and every `period` after it.
pub struct Clock {
    start: f64,
    period: f64,
}

impl Clock {
    pub fn new(start: f64, period: f64) -> Self {
        Self { start, period }
    }

    /// How many decimals its times need.
    pub fn decimals(&self) -> usize {
        let decimals =
            |number: f64| number.to_string().split_once('.').map_or(0, |parts| parts.1.len());
        decimals(self.start).max(decimals(self.period))
    }

    /// The ticks from the nearest to a stay's first row to the nearest to its last. So even a stay
    /// that falls between two ticks gets one.
    fn ticks_of(&self, stay: &[Row]) -> RangeInclusive<u64> {
        let nearest = |row: &Row| ((row.time - self.start) / self.period).round() as u64;
        nearest(&stay[0])..=nearest(&stay[stay.len() - 1])
    }

    /// Gives each id a row at every tick for which it is present, in order of time and then id.
    pub fn resample(&self, mut rows: Vec<Row>, max_rows: u32) -> Result<Vec<Row>, String> {
        rows.sort_unstable_by(|a, b| a.id.cmp(&b.id).then(a.time.total_cmp(&b.time)));
        let stays: Vec<_> =
            rows.chunk_by(|a, b| a.id == b.id).flat_map(|track| self.stays(track)).collect();

        let spans = stays.iter().map(|stay| self.ticks_of(stay));
        let count: u128 = spans.map(|ticks| u128::from(ticks.end() - ticks.start()) + 1).sum();
        if count > max_rows.into() {
            return Err(format!(
                "--resample {} makes {count} rows, and --max-rows is {max_rows}; try a longer period",
                self.period
            ));
        }
        memory::check_room((count as usize).saturating_mul(BYTES_PER_ROW))
            .map_err(|cause| format!("with --resample {}, {cause}", self.period))?;

        let mut resampled = Vec::with_capacity(count as usize);
        for stay in stays {
            let times = self.ticks_of(stay).map(|tick| self.start + tick as f64 * self.period);
            resampled.extend(times.map(|time| interpolate(stay, time)));
        }
        sort_by_time(&mut resampled);
        // A period finer than the times' own precision gives several ticks the same time.
        resampled.dedup_by_key(|row| (row.time, row.id));
        Ok(resampled)
    }

    /// Splits one id's rows at its absences.
    fn stays<'a>(&self, track: &'a [Row]) -> impl Iterator<Item = &'a [Row]> + use<'a> {
        let gaps = track.windows(2).map(|pair| pair[1].time - pair[0].time);
        let usual_gap = median(gaps.collect()).unwrap_or(0.0);
        let longest = LONGEST_GAP * usual_gap.max(self.period);
        track.chunk_by(move |a, b| b.time - a.time <= longest)
    }
}

/// On the straight line between the rows before and after, or at the end of the stay.
fn interpolate(stay: &[Row], time: f64) -> Row {
    let next = stay.partition_point(|row| row.time <= time);
    let before = stay[next.saturating_sub(1)];
    let mut row = Row { time, ..before };
    if let Some(after) = stay.get(next).filter(|_| next > 0) {
        let share = (time - before.time) / (after.time - before.time);
        for (from, to) in row.position.iter_mut().zip(after.position) {
            *from = (f64::from(*from) * (1.0 - share) + f64::from(to) * share) as f32;
        }
    }
    row
}

pub fn parse_period(text: &str) -> Result<f64, &'static str> {
    let period = text.parse().ok().filter(|period: &f64| period.is_finite() && *period > 0.0);
    period.ok_or("it must be a number above 0")
}
