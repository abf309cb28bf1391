//! What one client is owed of the entities in its view, in order of urgency.

use std::cmp::Ordering;

use super::fields::Fields;
use super::policy::Policy;
use super::record::{Progress, Record};
use crate::ranking::{Compare, RankInput, Ranking};
use crate::simd::{VectorLevel, grow};
use crate::view::Entries;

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
    /// Whether any in the columns is the player's own.
    pub has_own: bool,
    /// How many enters, attachments and updates are to be sent, whether or not they may go now.
    pub to_send: usize,
}

impl Owed {
    /// Empties it, for a view of this length.
    pub fn begin(&mut self, entities: usize) {
        grow(&mut self.places, entities);
        grow(&mut self.urgencies, entities);
        grow(&mut self.distances, entities);
        self.len = 0;
        self.attachments.clear();
        self.has_own = false;
        self.to_send = 0;
    }

    /// Lists what is owed of the entity at `place`, in the tick `now`.
    #[inline]
    pub fn add<T>(
        &mut self,
        record: &mut Record,
        entries: Entries<'_, T>,
        place: usize,
        policy: &Policy<T>,
        now: u64,
    ) {
        let fields = record.to_send();
        if fields.is_empty() {
            // A late acknowledgement may have made up for what was owed.
            record.waited = 0;
            return;
        }
        let seen = entries.seen(place);
        let is_owed = if record.enter == Progress::Arrived {
            if fields.has(Fields::PARENT) {
                self.attachments.push(place);
                self.to_send += 1;
            }
            if !fields.has(Fields::STATE) {
                return;
            }
            // Once owed it stays owed, even if it moves to a slower band.
            record.has_lost(Fields::STATE)
                || policy.rate.is_due(&seen, record.sent_at, now)
                || record.waited > 0
        } else {
            // Its changes wait while an enter is on its way.
            fields.has(Fields::PRESENCE)
        };
        self.to_send += 1;
        if !is_owed {
            return;
        }

        record.waited = record.waited.saturating_add(1);
        let priority = policy.priority_of(&seen, entries.columns.formula.max_priority);
        let urgency = (priority + 1.0) * record.waited as f32;
        self.places[self.len] = place as u32;
        self.urgencies[self.len] = urgency.to_bits().min(f32::MAX.to_bits());
        self.distances[self.len] = seen.distance().to_bits();
        self.len += 1;
        self.has_own |= record.is_own;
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
