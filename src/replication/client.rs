//! What one client is owed, and how much of that fits in a packet.

use std::cell::Cell;
use std::cmp::Ordering;

use super::packet::{Contents, PacketId, Sending};
use super::rate::ReplicationRate;
use super::tracker::{Directory, Holding, Tracked, Tracker};
use crate::cache::prefetch_at;
use crate::collections::is_buffer_oversized;
use crate::ranking::{Compare, RankInput, Ranking};
use crate::simd::grow;
use crate::view::{Entries, Seen, View};
use crate::world::TickStamp;

/// The enters and updates that are due, in columns. Scores and distances are the bits of floats.
#[derive(Default)]
struct Owed {
    len: usize,
    records: Vec<u32>,
    scores: Vec<u32>,
    distances: Vec<u32>,
}

/// Orders what is owed by score, and then as the view does.
struct Urgency<'a, T> {
    owed: &'a Owed,
    records: &'a [Tracked],
    entries: Entries<'a, T>,
}

impl<T> Compare for Urgency<'_, T> {
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let Owed { records, scores, distances, .. } = self.owed;
        let at = |place: usize| self.records[records[place] as usize].at as usize;
        let order = (scores[b], distances[a]).cmp(&(scores[a], distances[b]));
        order.then_with(|| self.entries.compare(at(a), at(b)))
    }
}

/// The limits of one packet.
pub(super) struct Room {
    pub bytes: usize,
    pub enters: usize,
}

/// Working memory. It belongs to the thread, so that the connections on one share a warm cache.
#[derive(Default)]
struct Scratch {
    directory: Directory,
    owed: Owed,
    ranking: Ranking,
}

thread_local! {
    /// Taken while in use, because `size_of` may make another packet.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(super) struct Client {
    tracker: Tracker,
    pub contents: Contents,
    /// A packet is being made. Found set at the start of one, the last was cut short by a panic.
    is_planning: bool,
}

impl Client {
    pub fn report_lost(&mut self, packet: PacketId) {
        for record in &mut self.tracker.records {
            if record.holding == Holding::Updated && record.packet == packet.0 as TickStamp {
                record.holding = Holding::Stale;
            }
        }
    }

    /// Fills `contents`, and counts them as sent.
    pub fn plan<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        rate: &ReplicationRate<T>,
        room: Room,
        size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        if std::mem::replace(&mut self.is_planning, true) {
            self.take_back(PacketId(id.0 - 1));
        }
        let most = self.tracker.records.len().max(view.len());
        self.contents.reset(most);
        let scratch = SCRATCH.take().filter(|old| !is_buffer_oversized(old.directory.room(), most));
        let mut scratch = scratch.unwrap_or_default();
        let Entries { table, columns } = view.entries();
        columns.slots.iter().for_each(|slot| prefetch_at(&table.placements, slot as usize));
        self.tracker.begin(table, view.len(), &mut scratch.directory);
        self.find_owed(view, rate, &mut scratch);
        self.rank(view, &mut scratch);
        self.fill(id, view, &scratch, room, size_of);
        SCRATCH.set(Some(scratch));
        self.tracker.end(view.len(), &mut self.contents.exits);
        self.is_planning = false;
    }

    /// Counts nothing in `packet` as sent.
    #[cold]
    fn take_back(&mut self, packet: PacketId) {
        self.report_lost(packet);
        for record in &mut self.tracker.records {
            if record.holding == Holding::Entered && record.packet == packet.0 as TickStamp {
                record.holding = Holding::Nothing;
            }
        }
    }

    /// Gives every entity of `view` a record and its place, and lists those that are due.
    fn find_owed<T>(&mut self, view: &View<T>, rate: &ReplicationRate<T>, scratch: &mut Scratch) {
        let Scratch { directory, owed, .. } = scratch;
        let [records, scores, distances] =
            [&mut owed.records, &mut owed.scores, &mut owed.distances].map(|column| {
                grow(column, view.len());
                &mut column[..view.len()]
            });
        let (entries, tick) = (view.entries().trimmed(), view.tick());
        self.tracker.place(entries.table, entries.columns.slots.numbers(), directory, records);

        // The list of records is cut down in place.
        let (tracked, mut len, mut deferred) = (&mut self.tracker.records[..], 0, 0);
        for at in 0..view.len() {
            let (index, seen) = (records[at], entries.seen(at));
            let record = &mut tracked[index as usize];
            record.at = at as u32;
            let is_due = match record.holding {
                Holding::Nothing | Holding::Stale => true,
                _ if u64::from(record.version) == seen.version() => continue,
                // Once due it stays due, even if it moves to a slower band.
                _ => rate.is_due(&seen, record.tick, tick) | (record.waited > 0),
            };
            deferred += 1;
            record.waited = record.waited.saturating_add(is_due.into());
            let score = (seen.priority() + 1.0) * record.waited as f32;
            // Such floats' bits are in their order, and have a faster minimum.
            scores[len] = score.to_bits().min(f32::MAX.to_bits());
            (records[len], distances[len]) = (index, seen.distance().to_bits());
            len += usize::from(is_due);
        }
        (owed.len, self.contents.deferred) = (len, deferred);
    }

    fn rank<T>(&self, view: &View<T>, Scratch { owed, ranking, .. }: &mut Scratch) {
        let contest =
            RankInput { priorities: &owed.scores, distances: &owed.distances, len: owed.len };
        let judge = Urgency { owed, records: &self.tracker.records, entries: view.entries() };
        contest.rank(view.level(), ranking, &judge);
    }

    /// Takes what is owed, most urgent first, until something does not fit.
    fn fill<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        Scratch { directory, owed, ranking }: &Scratch,
        room: Room,
        mut size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        let (entries, contents, mut rank) = (view.entries().trimmed(), &mut self.contents, 0);
        let (tracked, tick) = (&mut self.tracker.records[..], view.tick() as TickStamp);
        while rank < owed.len {
            let own = owed.records[ranking.place(rank)] as usize;
            let Tracked { holding, waited, .. } = tracked[own];
            let (index, sending, holding) = match holding {
                Holding::Nothing if contents.enters.len() < room.enters => {
                    let index = highest_lacking(tracked, own, entries, directory);
                    (index, Sending::Enter, Holding::Entered)
                }
                _ if holding == Holding::Nothing || waited == 0 => {
                    rank += 1;
                    continue;
                }
                _ => (own, Sending::Update, Holding::Updated),
            };

            let record = &mut tracked[index];
            let seen = entries.seen(record.at as usize);
            let size = contents.size.saturating_add(size_of(seen, sending));
            if size > room.bytes && !(contents.enters.is_empty() && contents.updates.is_empty()) {
                return;
            }
            contents.push(sending, record.at, size);
            (record.holding, record.waited, record.version) =
                (holding, 0, seen.version() as TickStamp);
            (record.tick, record.packet) = (tick, id.0 as TickStamp);
            rank += usize::from(index == own);
        }
    }
}

/// A child gives its turn to the highest ancestor that the client lacks.
fn highest_lacking<T>(
    tracked: &[Tracked],
    index: usize,
    entries: Entries<'_, T>,
    directory: &Directory,
) -> usize {
    let lacking_parent = |&index: &usize| {
        let slot = entries.columns.slots.get(tracked[index].at as usize);
        let parent = directory.find(tracked, entries.table.lineages[slot as usize].parent()?);
        parent.filter(|&parent| tracked[parent].holding == Holding::Nothing)
    };
    std::iter::successors(Some(index), lacking_parent).last().unwrap_or(index)
}
