//! What one client holds, and the steps that make its next packet.

use std::cell::Cell;

use super::acks::{Acks, Carriers, PacketStamp};
use super::contents::Contents;
use super::fields::Fields;
use super::filling::{Filling, FillingBuffers, Limits, Precedence};
use super::owed::Owed;
use super::packet::Sending;
use super::packet_id::PacketId;
use super::policy::Policy;
use super::record::{Progress, Record};
use super::removals::{Removal, Removals};
use crate::cache::{prefetch, prefetch_all, prefetch_at};
use crate::collections::is_buffer_oversized;
use crate::frame::{Attachment, Comparison, Exit, KnownView, Remounted};
use crate::model::Access;
use crate::sync::Arc;
use crate::view::{Entries, Seen, View};
use crate::world::Ticks;

/// Working memory. It belongs to the thread, so that the connections on one share a warm cache.
#[derive(Default)]
struct Scratch {
    comparison: Comparison,
    exits: Vec<Exit>,
    /// The places of the records that may have something to send.
    to_review: Vec<u32>,
    owed: Owed,
    filling: FillingBuffers,
}

thread_local! {
    /// Taken while in use, because `size_of` may make another packet.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

impl Scratch {
    /// The thread's own, unless that is far too large for this many entities.
    fn take(entities: usize) -> Box<Self> {
        let capacity =
            |scratch: &Self| scratch.comparison.capacity().max(scratch.filling.barriers.capacity());
        match SCRATCH.take() {
            Some(scratch) if !is_buffer_oversized(capacity(&scratch), entities) => scratch,
            _ => Box::default(),
        }
    }
}

#[derive(Default)]
pub(super) struct Client {
    /// Whether no record has anything to send or awaits an acknowledgement, and no removal does.
    is_settled: bool,
    /// The tick whose changes the records have all taken in, and the one that resolved its view.
    tick: u64,
    resolved_at: u64,
    /// Of the latest packet.
    pub contents: Contents,

    /// The latest view, with a record for each entry.
    records: KnownView<Record>,
    /// What the records' readable parts follow from.
    access: Option<Arc<Access>>,
    removals: Removals,
    acks: Acks,
    largest_view: usize,
    precedence: Precedence,
}

impl Client {
    /// For a change to acknowledgements, which the updates sent so far then await too.
    pub fn forget_reliable_channel(&mut self) {
        self.is_settled = false;
        self.contents.depends_on = None;
    }

    pub fn report_lost(&mut self, packet: PacketId) {
        self.is_settled = false;
        let packet = PacketStamp::of(packet);
        let is_lost = |carriers: Carriers| carriers.last == packet;
        self.records.notes().for_each(|_, record| record.find_losses(is_lost));
    }

    /// The next packet reads it, as it goes through the records anyway.
    pub fn acknowledge(&mut self, packet: PacketId, latest: PacketId) {
        self.acks.add(packet, latest);
        if self.acks.is_full() {
            self.records.notes().for_each(|_, record| record.read_acks(&self.acks));
            self.removals.read_acks(&self.acks);
            self.acks.mark_read();
        }
    }

    /// Fills `contents`, and counts them as sent. Returns how many of them had been sent before.
    #[inline]
    pub fn make_packet<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        policy: &Policy<T>,
        budget: usize,
        size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) -> usize {
        self.contents.clear();
        // A player is resolved whenever anything in its view is written, so one that has not been
        // has nothing new.
        if self.is_settled && self.resolved_at == view.resolved_at() {
            debug_assert!(!self.has_changes_in(view));
            self.tick = view.tick();
            self.acks.mark_read();
            return 0;
        }

        // User code may panic from here on, after which every record must be looked at again.
        let was_settled = std::mem::take(&mut self.is_settled);
        let entries = view.entries().trimmed();
        self.prefetch(entries);
        let most = self.records.len().max(view.len());
        let mut scratch = Scratch::take(most.max(self.removals.len()));
        self.contents.fit(most);
        self.removals.fit(most);
        self.largest_view = self.largest_view.max(view.len());

        self.follow_view(view, was_settled, &mut scratch);
        let Scratch { to_review, owed, filling: buffers, .. } = &mut *scratch;
        let has_flights = policy.has_acks() && self.follow_acks(id, policy.resend_after, to_review);
        owed.list(self.records.notes(), to_review, entries, policy, view.tick());
        let to_send = owed.to_send + self.removals.due();
        self.contents.prefetch_updates(owed.to_send);
        owed.rank(entries, view.level());

        let limits = Limits {
            budget,
            max_enters: policy.max_enters,
            exit_size: policy.exit_size,
            may_place: !policy.has_acks() || self.removals.len() <= self.largest_view,
        };
        let filling = Filling::new(
            entries,
            self.records.notes(),
            buffers,
            &mut self.contents,
            limits,
            size_of,
        );
        self.precedence =
            filling.fill(owed, &mut self.removals, policy.is_own_first, self.precedence);

        let resent = self.count_as_sent(id, view.tick(), policy.has_acks(), &owed.attachments);
        self.contents.deferred = to_send - self.contents.len();
        let awaits_acks = has_flights || self.contents.len() > 0 || self.removals.len() > 0;
        self.is_settled = self.contents.deferred == 0 && !(policy.has_acks() && awaits_acks);
        SCRATCH.set(Some(scratch));
        resent
    }

    fn has_changes_in<T>(&self, view: &View<T>) -> bool {
        let Entries { table, columns } = view.entries();
        let ticks = Ticks::between(self.tick, view.tick());
        columns.slots.iter().any(|slot| table.change_in(ticks, slot).is_some())
    }

    #[inline]
    fn prefetch<T>(&self, Entries { columns, .. }: Entries<'_, T>) {
        self.records.prefetch();
        columns.access.prefetch();
        prefetch_all(columns.slots.numbers());
        prefetch_all(columns.distances);
    }

    /// Brings the records up to the view's tick, and lists those to review. It runs no user code.
    fn follow_view<T>(&mut self, view: &View<T>, was_settled: bool, scratch: &mut Scratch) {
        let Scratch { comparison, exits, to_review, .. } = scratch;
        let entries = view.entries();
        let ticks = Ticks::between(self.tick, view.tick());
        list_changed(entries, ticks, to_review);
        if to_review.len() > view.len() / 2 {
            self.records.load_notes(|record| record.waited);
        }
        self.follow_members(entries, comparison, exits);
        let has_new_access = self.follow_access(entries);
        self.follow_changes(entries, ticks, to_review);
        self.tick = view.tick();
        self.resolved_at = view.resolved_at();

        if !was_settled || has_new_access || !comparison.remounted.is_empty() {
            to_review.clear();
            to_review.extend(0..view.len() as u32);
            return;
        }
        for &place in &comparison.entered {
            let slot = entries.columns.slots.get(place);
            let is_listed = entries.table.change_in(ticks, slot).is_some();
            if !is_listed {
                to_review.push(place as u32);
            }
        }
    }

    /// Gives each entity that entered a record, and queues the removals.
    fn follow_members<T>(
        &mut self,
        entries: Entries<'_, T>,
        comparison: &mut Comparison,
        exits: &mut Vec<Exit>,
    ) {
        let Entries { table, columns } = entries;
        let slot_of = |id| table.slot_of(id);
        self.records.advance(table, columns.slots, slot_of, comparison, |exit, record| {
            // An enter that was still waiting is simply cancelled.
            if record.enter != Progress::Unsent {
                exits.push(exit);
            }
        });

        let mut records = self.records.notes();
        for &place in &comparison.entered {
            records.prefetch(place);
            prefetch(table.data(columns.slots.get(place)).attributes());
        }
        for &Remounted { place, child, from, to } in &comparison.remounted {
            let record = &mut records[place];
            if let Some(parent) = from
                && record.link != Progress::Unsent
            {
                self.removals.push(Removal::Detachment(Attachment::new(child, parent)));
            }
            record.remount(to.is_some());
        }
        Exit::sort(exits);
        for exit in exits.drain(..) {
            self.removals.push(Removal::Exit(exit));
        }
        for &place in &comparison.entered {
            let record = &mut records[place];
            record.begin(table.lineages[columns.slots.get(place)].parent().is_some());
            apply_access(record, entries, place);
        }
    }

    /// Returns whether the player's groups, or what it follows, have changed.
    fn follow_access<T>(&mut self, entries: Entries<'_, T>) -> bool {
        let access = entries.columns.access.get();
        if self.access.as_ref().map(Arc::as_ptr) == access.map(Arc::as_ptr) {
            return false;
        }
        self.access = access.cloned();
        self.records.notes().for_each(|place, record| apply_access(record, entries, place));
        true
    }

    /// Tells the records at the places `changed` what has happened to their entities in `ticks`.
    fn follow_changes<T>(&mut self, entries: Entries<'_, T>, ticks: Ticks, changed: &[u32]) {
        let Entries { table, columns } = entries;
        let mut records = self.records.notes();
        for place in changed.iter().map(|&place| place as usize) {
            let record = &mut records[place];
            let slot = columns.slots.get(place);
            // Whoever encodes the packet will want it.
            prefetch_at(&table.ids, slot.index());
            let Some(change) = table.change_in(ticks, slot) else { continue };
            if change.is_described {
                apply_access(record, entries, place);
            }
            record.add_change(change);
        }
    }

    /// Tells the removals, and the records at these places, what has arrived and what is lost as the
    /// packet `id` is made. Returns whether any of those records still has something in flight.
    fn follow_acks(&mut self, id: PacketId, resend_after: u32, places: &[u32]) -> bool {
        let acks = &self.acks;
        let is_lost = |carriers| acks.is_lost(carriers, PacketStamp::of(id), resend_after);
        self.removals.read_acks(acks);
        self.removals.find_losses(is_lost);
        let mut has_flights = false;
        let mut records = self.records.notes();
        for &place in places {
            let record = &mut records[place as usize];
            record.read_acks(acks);
            record.find_losses(is_lost);
            has_flights |= record.has_flights();
        }
        self.acks.mark_read();
        has_flights
    }

    /// Returns how many of the packet's entries had been sent before. `attachments` are the places
    /// of all that were owed.
    fn count_as_sent(
        &mut self,
        id: PacketId,
        tick: u64,
        has_acks: bool,
        attachments: &[usize],
    ) -> usize {
        let packet = PacketStamp::of(id);
        let acks = has_acks.then_some(&self.acks);
        let mut resent = self.removals.count_as_sent(packet, acks);
        let mut records = self.records.notes();
        let Contents { enters, updates, .. } = &self.contents;
        let mut count_placing = |record: &mut Record, carried: Fields| {
            resent += usize::from(record.has_lost(carried));
            if has_acks {
                record.count_as_sent(carried, packet, acks);
            } else {
                record.count_as_arrived(carried);
            }
        };

        for &place in attachments {
            let record = &mut records[place];
            if std::mem::take(&mut record.chosen.attachment) {
                count_placing(record, Fields::PARENT);
            }
        }
        for enter in enters {
            let record = &mut records[enter.place as usize];
            count_placing(record, Fields::ALL);
            record.end_wait(tick);
        }
        for update in updates {
            let record = &mut records[update.place as usize];
            resent += usize::from(record.has_lost(Fields::STATE));
            record.count_as_sent(Fields::STATE, packet, acks);
            record.end_wait(tick);
        }

        self.contents.remounts.sort();
        if !has_acks && self.contents.len() > self.contents.updates.len() {
            self.contents.depends_on = Some(id);
        }
        resent
    }
}

/// Finds the places of the entities that changed in `ticks`, without a look at any record.
fn list_changed<T>(entries: Entries<'_, T>, ticks: Ticks, places: &mut Vec<u32>) {
    let Entries { table, columns } = entries;
    let placements = &table.placements[..];
    places.resize(columns.slots.len(), 0);
    let list = &mut places[..];
    let mut len = 0;
    // Each place is written, and kept only if it changed. A branch could not be predicted.
    for (place, slot) in columns.slots.iter().enumerate() {
        list[len] = place as u32;
        len += usize::from(ticks.contains(placements[slot.index()].version));
    }
    places.truncate(len);
}

/// Works out whether the entity at `place` is the player's own, and which parts it may read.
fn apply_access<T>(record: &mut Record, entries: Entries<'_, T>, place: usize) {
    let Entries { table, columns } = entries;
    let access = columns.access.get().expect("a view with entries has a player");
    let slot = columns.slots.get(place);
    let (id, attributes) = (table.ids[slot], table.data(slot).attributes());
    record.is_own = access.is_own(id, attributes);
    record.set_readable(access.readable_parts(id, attributes));
}
