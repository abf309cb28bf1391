//! What one client holds, and what it is owed.

use std::cell::Cell;
use std::num::NonZero;

use super::packet::{Contents, PacketId, Sending};
use super::rate::ReplicationRate;
use crate::collections::HashMap;
use crate::id::EntityId;
use crate::spatial::{Contest, Ranking, grow};
use crate::view::{Entries, Exit, Seen, View};
use crate::world::{Editions, Stamp, Table};

/// One entity of the latest view.
struct Tracked {
    /// What the client is told when it leaves.
    exit: Exit,
    slot: u32,
    /// Set only while a packet is being made.
    is_in_view: bool,
    /// The packets for which it has been owed, the one being made included.
    waited: u32,
    /// `None` until it has entered.
    sent: Option<Sent>,
}

#[derive(Clone, Copy)]
struct Sent {
    /// `None` if it was lost.
    version: Option<Stamp>,
    tick: u64,
    /// `None` for an enter, which is never lost.
    update_in: Option<NonZero<u64>>,
}

/// The enters and updates that are due, in columns.
#[derive(Default)]
struct Owed {
    /// Each one's place in the view's block, and in `tracked`.
    places: Vec<(usize, u32)>,
    scores: Vec<f32>,
    distances: Vec<f32>,
    ranking: Ranking,
}

impl Owed {
    /// By score, and then in the view's order.
    fn rank<T>(&mut self, entries: Entries<'_, T>) {
        let len = self.places.len();
        // Ranking is fastest on ties at the very bottom, and far entities often share the lowest score.
        let bits = self.scores[..len].iter().map(|score| score.to_bits());
        let [lowest, highest] =
            [bits.clone().min(), bits.max()].map(|bits| f32::from_bits(bits.unwrap_or(0)));
        self.scores[..len].iter_mut().for_each(|score| *score -= lowest);

        let contest = Contest {
            priorities: &self.scores,
            distances: &self.distances,
            len,
            top: highest - lowest,
        };
        let judge = ByScore(&self.scores, &self.places, entries);
        contest.rank(entries.block.level, &mut self.ranking, &judge);
    }
}

struct ByScore<'a, T>(&'a [f32], &'a [(usize, u32)], Entries<'a, T>);
impl<T> crate::spatial::Judge for ByScore<'_, T> {
    fn compare(&self, a: usize, b: usize) -> std::cmp::Ordering {
        self.0[b].total_cmp(&self.0[a]).then_with(|| self.2.compare(self.1[a].0, self.1[b].0))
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
    /// Where each entity is in `tracked`.
    indexes: HashMap<EntityId, u32>,
    owed: Owed,
}

thread_local! {
    /// Taken while in use, because `size_of` may make another packet.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

/// Only after a real peak, so that ordinary packets allocate nothing.
fn is_oversized(capacity: usize, len: usize) -> bool {
    capacity > 4 * len + 1024
}

#[derive(Default)]
pub(super) struct Client {
    tracked: Vec<Tracked>,
    /// Of the table that the slots in `tracked` are from.
    editions: Editions,
    pub contents: Contents,
}

impl Client {
    pub fn report_lost(&mut self, packet: PacketId) {
        let sent = self.tracked.iter_mut().filter_map(|tracked| tracked.sent.as_mut());
        sent.filter(|sent| sent.update_in.is_some_and(|id| id.get() == packet.0))
            .for_each(|sent| sent.version = None);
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
        let most = self.tracked.len().max(view.len());
        if is_oversized(self.tracked.capacity(), most) {
            self.tracked.shrink_to_fit();
            self.contents = Contents::default();
        }
        self.contents.reset(most);
        let mut scratch = SCRATCH
            .take()
            .filter(|scratch| !is_oversized(scratch.indexes.capacity(), most))
            .unwrap_or_default();
        self.find_owed(view, rate, &mut scratch);
        scratch.owed.rank(view.entries());
        self.fill(id, view, &scratch, room, size_of);
        SCRATCH.set(Some(scratch));

        let table = view.entries().table;
        for gone in self.tracked.extract_if(.., |tracked| !std::mem::take(&mut tracked.is_in_view))
        {
            self.contents.exits.extend(gone.leave(table, self.editions));
        }
        Exit::sort(&mut self.contents.exits);
        self.editions = table.editions;
    }

    /// Tracks and marks every entity of `view`, and lists those that are due.
    fn find_owed<T>(
        &mut self,
        view: &View<T>,
        rate: &ReplicationRate<T>,
        Scratch { indexes, owed }: &mut Scratch,
    ) {
        indexes.clear();
        indexes.extend(self.tracked.iter().map(|tracked| tracked.exit.id()).zip(0..));
        owed.places.clear();
        grow(&mut owed.scores, view.len());
        grow(&mut owed.distances, view.len());

        let entries = view.entries();
        for at in view.range() {
            let (slot, seen) = (entries.block.slots[at], entries.seen(at));
            let exit = Exit::of(entries.table, slot);
            // Another life of the id is another entity. The old one stays unmarked, and so exits.
            let known = indexes
                .get(&exit.id())
                .copied()
                .filter(|&index| self.tracked[index as usize].exit.life == exit.life);
            let index = known.unwrap_or_else(|| {
                indexes.insert(exit.id(), self.tracked.len() as u32);
                self.tracked.push(Tracked { exit, slot, is_in_view: true, waited: 0, sent: None });
                self.tracked.len() as u32 - 1
            });
            let tracked = &mut self.tracked[index as usize];
            (tracked.slot, tracked.is_in_view) = (slot, true);
            let is_due = match tracked.sent {
                Some(Sent { version: Some(version), .. })
                    if u64::from(version) == seen.version() =>
                {
                    continue;
                }
                // Once due it stays due, even if it moves to a slower band.
                Some(Sent { version: Some(_), tick, .. }) => {
                    tracked.waited > 0 || rate.is_due(&seen, tick, view.tick())
                }
                _ => true,
            };
            self.contents.deferred += 1;
            if is_due {
                tracked.waited = tracked.waited.saturating_add(1);
                let place = owed.places.len();
                owed.scores[place] =
                    ((seen.priority() + 1.0) * tracked.waited as f32).min(f32::MAX);
                owed.distances[place] = seen.distance();
                owed.places.push((at, index));
            }
        }
    }

    /// Takes what is owed, most urgent first, until something does not fit.
    fn fill<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        Scratch { indexes, owed }: &Scratch,
        room: Room,
        mut size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        let (entries, tick, mut next) = (view.entries(), view.tick(), 0);
        while next < owed.places.len() {
            let place = owed.ranking.place(next);
            let (mut at, mut index) = owed.places[place];
            let tracked = &self.tracked[index as usize];
            let sending = if tracked.sent.is_none() { Sending::Enter } else { Sending::Update };
            if tracked.waited == 0
                || sending == Sending::Enter && self.contents.enters.len() == room.enters
            {
                next += 1;
                continue;
            }
            // A child gives its turn to the highest ancestor that the client lacks.
            while sending == Sending::Enter
                && let Some(parent) = entries.seen(at).parent().map(|parent| indexes[&parent])
                && self.tracked[parent as usize].sent.is_none()
            {
                (at, index) =
                    *owed.places.iter().find(|place| place.1 == parent).expect("it is owed");
            }

            let (contents, seen) = (&mut self.contents, entries.seen(at));
            let size = contents.size.saturating_add(size_of(seen, sending));
            if size > room.bytes && !(contents.enters.is_empty() && contents.updates.is_empty()) {
                return;
            }
            let is_update = sending == Sending::Update;
            if is_update {
                contents.updates.push(at)
            } else {
                contents.enters.push(at)
            }
            (contents.size, contents.deferred) = (size, contents.deferred - 1);
            let tracked = &mut self.tracked[index as usize];
            tracked.sent = Some(Sent {
                version: Some(seen.version() as Stamp),
                tick,
                update_in: NonZero::new(id.0).filter(|_| is_update),
            });
            tracked.waited = 0;
            next += usize::from(index == owed.places[place].1);
        }
    }
}

impl Tracked {
    /// `None` for an enter that was still pending, which is simply cancelled.
    fn leave<T>(self, now: &Table<T>, then: Editions) -> Option<Exit> {
        let exists = || now.still_has(self.exit.id(), self.exit.life.added, self.slot, then);
        self.sent.map(|_| self.exit.removed_unless(exists()))
    }
}
