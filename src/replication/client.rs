//! What one client holds, and what it is owed.

use super::packet::{Contents, PacketId, Sending};
use super::rate::ReplicationRate;
use crate::collections::{HashMap, Trim};
use crate::id::EntityId;
use crate::view::{Entries, Exit, Seen, View};
use crate::world::Stamp;

/// One entity of the latest view.
struct Tracked {
    /// What the client is told when it leaves.
    exit: Exit,
    slot: u32,
    /// The last packet whose view had it.
    seen_in: PacketId,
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
    update_in: Option<PacketId>,
}

/// An enter or an update that is due.
#[derive(Clone, Copy)]
struct Owed {
    /// The highest sorts first, and then the view's order.
    urgency: u64,
    /// Its place in the view's block, and in `tracked`.
    at: usize,
    index: u32,
}

/// The limits of one packet.
pub(super) struct Room {
    pub bytes: usize,
    pub enters: usize,
}

#[derive(Default)]
pub(super) struct Client {
    tracked: Vec<Tracked>,
    indexes: HashMap<EntityId, u32>,
    /// Of the slots in `tracked`.
    numbering: u64,
    /// Beside the view's entries, where each is in `tracked`. Views keep nearly the same order from
    /// tick to tick, so it is also the next packet's first guess.
    in_view: Vec<u32>,
    owed: Vec<Owed>,
    pub contents: Contents,
}

impl Client {
    pub fn report_lost(&mut self, packet: PacketId) {
        let sent = self.tracked.iter_mut().filter_map(|tracked| tracked.sent.as_mut());
        sent.filter(|sent| sent.update_in == Some(packet)).for_each(|sent| sent.version = None);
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
        let Contents { exits, enters, updates, size, deferred } = &mut self.contents;
        exits.trim();
        exits.clear();
        enters.clear();
        updates.clear();
        (*size, *deferred) = (0, 0);
        self.owed.clear();

        self.match_view(id, view);
        let Some(entries) = view.entries() else { return };
        for (at, &index) in view.range().zip(&self.in_view) {
            let (tracked, seen) = (&mut self.tracked[index as usize], entries.seen(at));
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
                let score = (seen.priority() + 1.0) * tracked.waited as f32;
                self.owed.push(Owed {
                    urgency: u64::from(!score.to_bits()) << 32
                        | u64::from(seen.distance().to_bits()),
                    at,
                    index,
                });
            }
        }
        self.owed.sort_unstable_by(|a, b| {
            a.urgency.cmp(&b.urgency).then_with(|| entries.compare(a.at, b.at))
        });
        self.fill(id, view.tick(), entries, room, size_of);
    }

    /// Makes `tracked` the entities of `view`, and lists an exit for each that the client must drop.
    fn match_view<T>(&mut self, id: PacketId, view: &View<T>) {
        self.in_view.resize(view.len(), 0);
        let entries = view.entries();
        let mut found = 0;
        for (at, guess) in view.range().zip(&mut self.in_view) {
            let Entries { table, block } = entries.expect("the view has entries");
            let (slot, len) = (block.slots[at], self.tracked.len() as u32);
            let exit = Exit::of(table, slot);
            if self
                .tracked
                .get(*guess as usize)
                .is_none_or(|tracked| tracked.exit.id() != exit.id())
            {
                *guess = *self.indexes.entry(exit.id()).or_insert(len);
            }
            let fresh = || Tracked { exit, slot, seen_in: id, waited: 0, sent: None };
            match self.tracked.get_mut(*guess as usize) {
                Some(tracked) if tracked.exit.life == exit.life => {
                    (tracked.slot, tracked.seen_in) = (slot, id)
                }
                Some(tracked) => self
                    .contents
                    .exits
                    .extend(std::mem::replace(tracked, fresh()).leave(entries, self.numbering)),
                None => self.tracked.push(fresh()),
            }
            found += 1;
        }

        if found < self.tracked.len() {
            self.drop_unseen(id, entries);
            let ids = view.range().map(|at| entries.expect("the view has entries").seen(at).id());
            self.in_view
                .iter_mut()
                .zip(ids)
                .filter(|(index, _)| **index as usize >= found)
                .for_each(|(index, id)| *index = self.indexes[&id]);
        }
        Exit::sort(&mut self.contents.exits);
        self.numbering = entries.map_or(0, |entries| entries.table.editions.numbering);
    }

    /// Fills each gap from the end, so only the indexes past the new length change.
    fn drop_unseen<T>(&mut self, id: PacketId, entries: Option<Entries<'_, T>>) {
        for index in (0..self.tracked.len()).rev() {
            if self.tracked[index].seen_in != id {
                let gone = self.tracked.swap_remove(index);
                self.indexes.remove(&gone.exit.id());
                self.indexes
                    .extend(self.tracked.get(index).map(|moved| (moved.exit.id(), index as u32)));
                self.contents.exits.extend(gone.leave(entries, self.numbering));
            }
        }
        self.tracked.trim();
        self.indexes.trim();
        self.in_view.trim();
    }

    /// Takes what is owed, most urgent first, until something does not fit.
    fn fill<T>(
        &mut self,
        id: PacketId,
        tick: u64,
        entries: Entries<'_, T>,
        room: Room,
        mut size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) {
        let mut next = 0;
        while let Some(&Owed { mut at, mut index, .. }) = self.owed.get(next) {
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
                && let Some(parent) = entries.seen(at).parent().map(|parent| self.indexes[&parent])
                && self.tracked[parent as usize].sent.is_none()
            {
                (at, index) = (
                    self.owed.iter().find(|owed| owed.index == parent).expect("it is owed").at,
                    parent,
                );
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
                update_in: is_update.then_some(id),
            });
            tracked.waited = 0;
        }
    }
}

impl Tracked {
    /// `None` for an enter that was still pending, which is simply cancelled.
    fn leave<T>(self, now: Option<Entries<'_, T>>, numbering: u64) -> Option<Exit> {
        let exists = || {
            now.is_none_or(|now| {
                now.table.still_has(self.exit.id(), self.exit.life.added, self.slot, numbering)
            })
        };
        self.sent.map(|_| self.exit.removed_unless(exists()))
    }
}
