//! What one client holds, and the steps that make its next packet.

use std::cell::Cell;

use super::acks::{Acks, PacketStamp};
use super::contents::{Contents, Entry};
use super::fields::Fields;
use super::filling::{Filling, FillingBuffers, Limits};
use super::owed::Owed;
use super::packet::Sending;
use super::packet_id::PacketId;
use super::policy::Policy;
use super::record::{Chosen, Progress, Record};
use super::removals::{Removal, Removals};
use crate::cache::prefetch_at;
use crate::collections::is_buffer_oversized;
use crate::frame::{Attachment, Comparison, Exit, KnownView, Remounted};
use crate::model::Access;
use crate::sync::Arc;
use crate::view::{Entries, Seen, View};
use crate::world::{TickStamp, Ticks};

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
    /// Whether the player's own entities took more than their share of the last packet.
    must_own_yield: bool,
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
        for place in 0..self.records.len() {
            self.records.note_mut(place).find_losses(|carriers| carriers.last == packet);
        }
    }

    /// The next packet reads it, as it goes through the records anyway.
    pub fn acknowledge(&mut self, packet: PacketId, latest: PacketId) {
        self.acks.add(packet, latest);
        if self.acks.is_full() {
            for place in 0..self.records.len() {
                self.records.note_mut(place).read_acks(&self.acks);
            }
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
        self.records.prefetch();
        for slot in entries.columns.slots.iter() {
            prefetch_at(&entries.table.placements, slot.index());
        }
        let most = self.records.len().max(view.len());
        let mut scratch = Scratch::take(most.max(self.removals.len()));
        self.contents.fit(most);
        self.removals.fit(most);
        self.largest_view = self.largest_view.max(view.len());

        let has_new_members = self.follow_members(entries, &mut scratch);
        let has_new_access = self.follow_access(entries);
        let are_all_in_doubt = !was_settled || has_new_members || has_new_access;
        let has_flights = self.review(id, view, policy, are_all_in_doubt, &mut scratch);
        let to_send = scratch.owed.to_send + self.removals.due();
        scratch.owed.rank(entries, view.level());

        let limits = Limits {
            budget,
            max_enters: policy.max_enters,
            exit_size: policy.exit_size,
            may_place: !policy.has_acks() || self.removals.len() <= self.largest_view,
        };
        let Scratch { owed, filling: buffers, .. } = &mut *scratch;
        let filling =
            Filling::new(entries, &mut self.records, buffers, &mut self.contents, limits, size_of);
        let is_own_first = policy.is_own_first && !self.must_own_yield;
        self.must_own_yield = filling.fill(owed, &mut self.removals, is_own_first);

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

    /// Gives each entity that entered a record, and queues the removals. Returns whether any record
    /// is new or has another parent.
    fn follow_members<T>(&mut self, entries: Entries<'_, T>, scratch: &mut Scratch) -> bool {
        let Entries { table, columns } = entries;
        let Scratch { comparison, exits, .. } = scratch;
        let slot_of = |id| table.slot_of(id);
        self.records.advance(table, columns.slots, slot_of, comparison, |exit, record| {
            // An enter that was still waiting is simply cancelled.
            if record.enter != Progress::Unsent {
                exits.push(exit);
            }
        });

        for &Remounted { place, child, from, to } in &comparison.remounted {
            let record = self.records.note_mut(place);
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
            let record = self.records.note_mut(place);
            record.begin(table.lineages[columns.slots.get(place)].parent().is_some());
            apply_access(record, entries, place);
        }
        !comparison.entered.is_empty() || !comparison.remounted.is_empty()
    }

    /// Returns whether the player's groups, or what it follows, have changed.
    fn follow_access<T>(&mut self, entries: Entries<'_, T>) -> bool {
        let access = entries.columns.access.get();
        if self.access.as_ref().map(Arc::as_ptr) == access.map(Arc::as_ptr) {
            return false;
        }
        self.access = access.cloned();
        for place in 0..self.records.len() {
            apply_access(self.records.note_mut(place), entries, place);
        }
        true
    }

    /// Tells the records of changes, acknowledgements and losses, and lists what they are then
    /// owed. Returns whether any has something in flight. Doing it twice does no harm, so a panic in
    /// the user's rate or priority loses nothing.
    fn review<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        policy: &Policy<T>,
        are_all_in_doubt: bool,
        Scratch { to_review, owed, .. }: &mut Scratch,
    ) -> bool {
        let entries = view.entries().trimmed();
        let Entries { table, columns } = entries;
        let ticks = Ticks::between(self.tick, view.tick());
        to_review.clear();
        to_review.reserve(view.len());
        for (place, slot) in columns.slots.iter().enumerate() {
            if are_all_in_doubt || ticks.contains(table.placements[slot].version) {
                self.records.prefetch_note(place);
                to_review.push(place as u32);
            }
        }

        let acks = &self.acks;
        let is_lost = |carriers| acks.is_lost(carriers, PacketStamp::of(id), policy.resend_after);
        if policy.has_acks() {
            self.removals.read_acks(acks);
            self.removals.find_losses(is_lost);
        }
        let mut has_flights = false;
        owed.begin(view.len());
        for place in to_review.iter().map(|&place| place as usize) {
            let record = self.records.note_mut(place);
            record.chosen = Chosen::default();
            if let Some(change) = table.change_in(ticks, columns.slots.get(place)) {
                if change.is_described {
                    apply_access(record, entries, place);
                }
                record.add_change(change);
            }
            if policy.has_acks() {
                record.read_acks(acks);
                record.find_losses(is_lost);
                has_flights |= record.has_flights();
            }
            owed.add(record, entries, place, policy, view.tick());
        }
        self.acks.mark_read();
        self.tick = view.tick();
        self.resolved_at = view.resolved_at();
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
        let mut count = |record: &mut Record, carried: Fields| {
            resent += usize::from(record.has_lost(carried));
            let is_reliable = !has_acks && carried != Fields::STATE;
            if is_reliable {
                record.count_as_arrived(carried);
            } else {
                record.count_as_sent(carried, packet, acks);
            }
        };

        for &place in attachments {
            let record = self.records.note_mut(place);
            if std::mem::take(&mut record.chosen.attachment) {
                count(record, Fields::PARENT);
            }
        }
        let Contents { enters, updates, .. } = &self.contents;
        let mut count_entry = |&Entry { place, .. }: &Entry, carried: Fields| {
            let record = self.records.note_mut(place as usize);
            count(record, carried);
            record.chosen = Chosen::default();
            record.waited = 0;
            record.sent_at = tick as TickStamp;
        };
        enters.iter().for_each(|entry| count_entry(entry, Fields::ALL));
        updates.iter().for_each(|entry| count_entry(entry, Fields::STATE));

        self.contents.remounts.sort();
        if !has_acks && self.contents.len() > self.contents.updates.len() {
            self.contents.depends_on = Some(id);
        }
        resent
    }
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
