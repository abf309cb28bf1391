//! What one client holds, and the making of its next packet.

use std::cell::Cell;

use super::owed::Owed;
use super::packet::{Contents, PacketId, Sending};
use super::rate::ReplicationRate;
use super::record::{Holding, Record};
use crate::cache::prefetch_at;
use crate::collections::is_buffer_oversized;
use crate::frame::{Comparison, Exit, KnownView};
use crate::view::{Entries, Seen, View};
use crate::world::{EntityTable, TickStamp};

/// The limits of one packet.
pub(super) struct Limits {
    /// In the unit of `size_of`.
    pub size: usize,
    pub enters: usize,
}

/// Working memory. It belongs to the thread, so that the connections on one share a warm cache.
#[derive(Default)]
struct Scratch {
    comparison: Comparison,
    owed: Owed,
}

thread_local! {
    /// Taken while in use, because `size_of` may make another packet.
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

#[derive(Default)]
pub(super) struct Client {
    /// The latest view, with a record for each entry.
    known: KnownView<Record>,
    /// Of the latest packet.
    pub contents: Contents,
    /// The packet in hand. If there is one as the next begins, a panic cut it short.
    unfinished: Option<PacketId>,
}

impl Client {
    pub fn report_lost(&mut self, packet: PacketId) {
        for record in &mut self.known.notes {
            record.lose_update(packet);
        }
    }

    /// Fills `contents`, and counts them as sent.
    pub fn make_packet<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        rate: &ReplicationRate<T>,
        limits: Limits,
        size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        if let Some(never_sent) = self.unfinished.replace(id) {
            for record in &mut self.known.notes {
                record.lose_update(never_sent);
                record.lose_enter(never_sent);
            }
        }
        let most = self.known.len().max(view.len());
        self.contents.reset(most);
        let mut scratch = match SCRATCH.take() {
            Some(scratch) if !is_buffer_oversized(scratch.comparison.capacity(), most) => scratch,
            _ => Box::default(),
        };
        let Scratch { comparison, owed } = &mut *scratch;

        let Entries { table, columns } = view.entries();
        // The versions arrive during the comparison.
        for slot in columns.slots.iter() {
            prefetch_at(&table.placements, slot.index());
        }
        self.known.compare(table, columns.slots, |id| table.slot_of(id), comparison);
        self.contents.deferred = owed.list(&mut self.known.notes, &comparison.diff, view, rate);
        owed.rank(&self.known.notes, view);
        let remounted = self.known.find_remounted(table, comparison, |_, record| record.is_held());
        self.fill(id, view, &scratch, limits, !remounted.is_empty(), size_of);

        // No user code runs from here on, so a remount or an exit that is taken is also sent.
        self.contents.remounts =
            self.known.take_remounts(&remounted, table, &scratch.comparison, Record::is_held);
        self.known.drop_exited(&scratch.comparison, |exit, record| {
            // An enter that was still waiting is simply cancelled.
            if record.is_held() {
                self.contents.exits.push(exit);
            }
        });
        Exit::sort(&mut self.contents.exits);
        SCRATCH.set(Some(scratch));
        self.unfinished = None;
    }

    /// Takes what is owed, most urgent first, until something does not fit.
    fn fill<T>(
        &mut self,
        id: PacketId,
        view: &View<T>,
        Scratch { comparison, owed }: &Scratch,
        limits: Limits,
        has_remounts: bool,
        mut size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        let entries = view.entries().trimmed();
        let mut rank = 0;
        while let Some(most_urgent) = owed.record_at(rank) {
            let Record { holding, waited, .. } = self.known.notes[most_urgent];
            let mut is_enter = holding == Holding::Nothing;
            let has_gone_already = !is_enter && waited == 0;
            let mut index = most_urgent;
            // Only a remount leaves the client with an entity and without its parent.
            if is_enter || has_remounts {
                index = self.highest_lacking(most_urgent, entries.table, comparison);
                is_enter |= index != most_urgent;
            }
            let must_wait = is_enter && self.contents.enters.len() >= limits.enters;
            if has_gone_already || must_wait {
                rank += 1;
                continue;
            }

            let sending = if is_enter { Sending::Enter } else { Sending::Update };
            let record = &mut self.known.notes[index];
            let seen = entries.seen(record.place as usize);
            let total_size = self.contents.size.saturating_add(size_of(seen, sending));
            // The first entry always goes, or one that is larger than the budget would never.
            if total_size > limits.size && self.contents.has_entries() {
                return;
            }
            self.contents.push(sending, record.place, total_size);
            record.count_as_sent(
                sending,
                seen.version() as TickStamp,
                view.tick() as TickStamp,
                id,
            );
            // If an ancestor took this turn, the same rank comes up again.
            if index == most_urgent {
                rank += 1;
            }
        }
    }

    /// A child gives its turn to the highest ancestor that the client lacks. Both are record
    /// indexes.
    fn highest_lacking<T>(
        &self,
        mut index: usize,
        table: &EntityTable<T>,
        comparison: &Comparison,
    ) -> usize {
        while let Some(parent) = self.known.parent_of(index, table, comparison)
            && !self.known.notes[parent].is_held()
        {
            index = parent;
        }
        index
    }
}
