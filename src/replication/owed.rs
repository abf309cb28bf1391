//! What one client is owed of the entities in its view, in order of urgency.

use std::cmp::Ordering;

use super::fields::Fields;
use super::policy::Policy;
use super::record::{Chosen, Progress, Record};
use crate::frame::Notes;
use crate::ranking::{Compare, RankInput, Ranking};
use crate::simd::{VectorLevel, grow};
use crate::view::{Entries, Seen};
use crate::world::TickStamp;

/// The enters and updates are in three columns, padded for ranking, of which the first `len` places
/// count.
#[derive(Default)]
pub(super) struct Owed {
    len: usize,
    /// Each one's place in the view.
    places: Vec<u32>,
    /// The bits of floats, like the next. Neither is negative, so their bits are in their order.
    urgencies: Vec<u32>,
    distances: Vec<u32>,
    ranking: Ranking,

    /// The places of those that the client holds, and must be told the parents of.
    pub attachments: Vec<usize>,
    /// How many in the columns are the player's own.
    pub own: usize,
    /// How many enters, attachments and updates are to be sent, whether or not they may go now.
    pub to_send: usize,
}

impl Owed {
    /// Lists what is owed of the entities at the places `to_review`, in the tick `now`.
    pub fn list<T>(
        &mut self,
        records: Notes<'_, Record>,
        to_review: &[u32],
        entries: Entries<'_, T>,
        policy: &Policy<T>,
        now: u64,
    ) {
        let entities = entries.columns.slots.len();
        grow(&mut self.places, entities);
        grow(&mut self.urgencies, entities);
        grow(&mut self.distances, entities);

        // Each loop is compiled twice, since even a call that is never made costs it its registers.
        if policy.rate.is_every_tick() {
            self.list_waits(records, to_review, |_, _| true);
        } else {
            let is_due = |place, sent_at| policy.rate.is_due(&entries.seen(place), sent_at, now);
            self.list_waits(records, to_review, is_due);
        }
        match &policy.priority {
            None => self.weigh(entries, |seen| seen.priority()),
            Some(priority_of) => self.weigh(entries, |seen| {
                let priority = priority_of(seen);
                let most = entries.columns.formula.max_priority;
                if priority.is_nan() { 0.0 } else { priority.clamp(0.0, most) }
            }),
        }
    }

    /// Fills all but the distances, with the packets waited in place of the urgencies. `is_due` takes
    /// a place, and when its entity was last sent.
    #[inline(never)]
    fn list_waits(
        &mut self,
        mut records: Notes<'_, Record>,
        to_review: &[u32],
        is_due: impl Fn(usize, TickStamp) -> bool,
    ) {
        self.attachments.clear();
        let places = &mut self.places[..to_review.len()];
        let waits = &mut self.urgencies[..to_review.len()];
        let (mut len, mut own, mut held_back) = (0, 0, 0);
        for place in to_review.iter().map(|&place| place as usize) {
            let record = &mut records[place];
            record.chosen = Chosen::default();
            let fields = record.to_send();
            if fields.is_empty() {
                // A late acknowledgement may have made up for what was owed.
                record.waited = 0;
                continue;
            }
            let is_owed = if record.enter == Progress::Arrived {
                if fields.has(Fields::PARENT) {
                    self.attachments.push(place);
                }
                if !fields.has(Fields::STATE) {
                    continue;
                }
                // Once owed it stays owed, even if it moves to a slower band.
                record.has_lost(Fields::STATE) || is_due(place, record.sent_at) || record.waited > 0
            } else {
                // Its changes wait while an enter is on its way.
                fields.has(Fields::PRESENCE)
            };
            if !is_owed {
                held_back += 1;
                continue;
            }
            record.waited = record.waited.saturating_add(1);
            places[len] = place as u32;
            waits[len] = record.waited;
            len += 1;
            own += usize::from(record.is_own);
        }
        self.len = len;
        self.own = own;
        self.to_send = len + held_back + self.attachments.len();
    }

    /// Turns the waits into urgencies, and fills the distances.
    #[inline(never)]
    fn weigh<T>(&mut self, entries: Entries<'_, T>, priority_of: impl Fn(&Seen<'_, T>) -> f32) {
        let entries = entries.trimmed();
        let columns = self.urgencies.iter_mut().zip(&mut self.distances);
        for (&place, (wait, distance)) in self.places[..self.len].iter().zip(columns) {
            let seen = entries.seen(place as usize);
            let urgency = (priority_of(&seen) + 1.0) * *wait as f32;
            *wait = urgency.to_bits().min(f32::MAX.to_bits());
            *distance = seen.distance().to_bits();
        }
    }

    /// Orders the columns by urgency, and then as the view does.
    pub fn rank<T>(&mut self, entries: Entries<'_, T>, level: VectorLevel) {
        if self.len == 0 {
            return;
        }
        let urgencies = &self.urgencies[..];
        let distances = &self.distances[..];
        let input = RankInput { priorities: Some(urgencies), distances, len: self.len };
        let order = UrgencyOrder { urgencies, distances, places: &self.places, entries };
        input.rank(level, &mut self.ranking, &order);
    }

    /// The places in the view of the enters and updates, the most urgent first.
    #[inline]
    pub fn by_urgency(&self) -> impl Iterator<Item = usize> {
        (0..self.len).map(|rank| self.places[self.ranking.place(rank)] as usize)
    }
}

struct UrgencyOrder<'a, T> {
    urgencies: &'a [u32],
    distances: &'a [u32],
    places: &'a [u32],
    entries: Entries<'a, T>,
}

impl<T> Compare for UrgencyOrder<'_, T> {
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let Self { urgencies, distances, places, .. } = self;
        let more_urgent_first = urgencies[b].cmp(&urgencies[a]);
        more_urgent_first
            .then(distances[a].cmp(&distances[b]))
            .then_with(|| self.entries.compare(places[a] as usize, places[b] as usize))
    }
}
