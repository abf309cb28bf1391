//! The enters and updates that one client is owed, in order of urgency.

use std::cmp::Ordering;

use super::rate::ReplicationRate;
use super::record::{Holding, Record};
use crate::frame::ViewDiff;
use crate::ranking::{Compare, RankInput, Ranking};
use crate::simd::grow;
use crate::view::{Entries, View};

/// Three columns, padded for ranking, of which the first `len` places count.
#[derive(Default)]
pub(super) struct Owed {
    len: usize,
    /// The index of each one's record.
    records: Vec<u32>,
    /// The bits of floats, like the next. Neither is negative, so their bits are in their order.
    urgencies: Vec<u32>,
    distances: Vec<u32>,
    ranking: Ranking,
}

impl Owed {
    /// Gives each record its place in `view`, and lists those that are owed. `diff` compares the
    /// two.
    ///
    /// Returns how many entries the client lacks or has an old version of, owed or not.
    pub fn list<T>(
        &mut self,
        records: &mut [Record],
        diff: &ViewDiff,
        view: &View<T>,
        rate: &ReplicationRate<T>,
    ) -> usize {
        grow(&mut self.records, view.len());
        grow(&mut self.urgencies, view.len());
        grow(&mut self.distances, view.len());
        let entries = view.entries().trimmed();
        let mut len = 0;
        let mut out_of_date = 0;
        for (index, place) in diff.stayed() {
            let record = &mut records[index];
            record.place = place as u32;
            let seen = entries.seen(place);
            let is_owed = match record.holding {
                Holding::Nothing | Holding::Stale => true,
                Holding::Entered | Holding::Updated => {
                    if u64::from(record.version) == seen.version() {
                        continue;
                    }
                    // Once owed it stays owed, even if it moves to a slower band.
                    rate.is_due(&seen, record.tick, view.tick()) || record.waited > 0
                }
            };
            out_of_date += 1;
            if is_owed {
                record.waited = record.waited.saturating_add(1);
                let urgency = (seen.priority() + 1.0) * record.waited as f32;
                self.records[len] = index as u32;
                self.urgencies[len] = urgency.to_bits().min(f32::MAX.to_bits());
                self.distances[len] = seen.distance().to_bits();
                len += 1;
            }
        }
        self.len = len;
        out_of_date
    }

    /// Orders the list by urgency, and then as the view does.
    pub fn rank<T>(&mut self, records: &[Record], view: &View<T>) {
        let urgencies = &self.urgencies[..];
        let distances = &self.distances[..];
        let input = RankInput { priorities: Some(urgencies), distances, len: self.len };
        let entries = view.entries();
        let order = UrgencyOrder { urgencies, distances, indexes: &self.records, records, entries };
        input.rank(view.level(), &mut self.ranking, &order);
    }

    /// The index of the record with this rank, counting from 0.
    #[inline]
    pub fn record_at(&self, rank: usize) -> Option<usize> {
        if rank >= self.len {
            return None;
        }
        Some(self.records[self.ranking.place(rank)] as usize)
    }
}

struct UrgencyOrder<'a, T> {
    urgencies: &'a [u32],
    distances: &'a [u32],
    indexes: &'a [u32],
    records: &'a [Record],
    entries: Entries<'a, T>,
}

impl<T> Compare for UrgencyOrder<'_, T> {
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let Self { urgencies, distances, .. } = self;
        let place_in_view = |owed: usize| self.records[self.indexes[owed] as usize].place as usize;
        let more_urgent_first = urgencies[b].cmp(&urgencies[a]);
        more_urgent_first
            .then(distances[a].cmp(&distances[b]))
            .then_with(|| self.entries.compare(place_in_view(a), place_in_view(b)))
    }
}
