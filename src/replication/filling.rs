//! Chooses what goes in one packet. It counts nothing as sent, since the user's `size_of` may panic.
//!
//! ```text
//! the player's own ─► removals ─► attachments ─► enters and updates ─► attachments to what entered
//! ```
//!
//! Each enter or update has its *turn* by urgency. [`Precedence`] has the exceptions to this order.

use std::ops::ControlFlow::{self, Break, Continue};

use super::contents::{Contents, Entry};
use super::fields::Fields;
use super::owed::Owed;
use super::packet::Sending;
use super::record::{Progress, Record};
use super::removals::{Barriers, Removal, Removals};
use crate::frame::{Attachment, Notes, SlotLookup};
use crate::view::{Entries, Seen};

pub(super) struct Limits {
    /// In the unit of `size_of`.
    pub budget: usize,
    pub max_enters: usize,
    /// `None` if exits and changes of parent are free, and cannot be lost.
    pub exit_size: Option<usize>,
    /// False while too many removals await acknowledgement. An enter or an attachment may lead to
    /// another, so this is what bounds them.
    pub may_place: bool,
}

/// What one packet makes up for in the next, so that no kind of entry shuts out another for good.
#[derive(Clone, Copy, Default)]
pub(super) struct Precedence {
    /// The player's own entities took more than their share, and do not go first.
    must_own_yield: bool,
    /// Exits and changes of parent left no room for the most urgent enter or update, which now goes
    /// ahead of them.
    is_turn_overdue: bool,
}

/// The packet has no room for the next entry.
struct Full;

/// What is left of a packet's budget.
struct Room {
    budget: usize,
    used: usize,
    /// How many have been charged.
    entries: usize,
}

impl Room {
    /// The first entry always goes, or one that is larger than the budget would never.
    #[inline]
    fn charge(&mut self, size: usize) -> ControlFlow<Full> {
        let used = self.used.saturating_add(size);
        if used > self.budget && self.entries > 0 {
            return Break(Full);
        }
        self.used = used;
        self.entries += 1;
        Continue(())
    }

    /// For an exit or a change of parent.
    fn charge_small(&mut self, exit_size: Option<usize>) -> ControlFlow<Full> {
        exit_size.map_or(Continue(()), |size| self.charge(size))
    }
}

/// Working memory.
#[derive(Default)]
pub(super) struct FillingBuffers {
    pub barriers: Barriers,
    /// Finds a parent's place in the view. Most packets have no need of it.
    parents: SlotLookup,
    has_parents: bool,
}

pub(super) struct Filling<'a, T, F> {
    entries: Entries<'a, T>,
    records: Notes<'a, Record>,
    buffers: &'a mut FillingBuffers,
    contents: &'a mut Contents,
    limits: Limits,
    room: Room,
    size_of: F,
}

impl<'a, T, F: FnMut(Seen<'_, T>, Sending) -> usize> Filling<'a, T, F> {
    pub fn new(
        entries: Entries<'a, T>,
        records: Notes<'a, Record>,
        buffers: &'a mut FillingBuffers,
        contents: &'a mut Contents,
        limits: Limits,
        size_of: F,
    ) -> Self {
        buffers.has_parents = false;
        let room = Room { budget: limits.budget, used: 0, entries: 0 };
        Self { entries, records, buffers, contents, limits, room, size_of }
    }

    /// Returns the precedence for the next packet.
    pub fn fill(
        mut self,
        owed: &Owed,
        removals: &mut Removals,
        is_own_first: bool,
        precedence: Precedence,
    ) -> Precedence {
        if is_own_first && !precedence.must_own_yield && owed.own > 0 {
            self.take_own(owed, removals);
        }
        let Room { used: own_size, entries: after_own, .. } = self.room;
        let is_overdue_refused =
            precedence.is_turn_overdue && self.take_one_turn(owed, removals).is_break();
        let after_overdue = self.room.entries;

        let mut is_full = self.take_removals(removals).is_break();
        is_full |= self.take_attachments(owed).is_break();
        let after_small = self.room.entries;
        let is_turn_refused =
            owed.by_urgency().try_for_each(|place| self.take_turn(place)).is_break();
        let has_no_turn = after_overdue == after_own && self.room.entries == after_small;
        is_full |= is_turn_refused;
        is_full |= self.take_attachments(owed).is_break();
        self.contents.size = self.room.used;

        let has_only_own = is_full && self.room.entries == after_own;
        let is_over_half = own_size > self.limits.budget / 2;
        let have_small_gone_first = after_small > after_overdue;
        Precedence {
            must_own_yield: after_own > 0 && (is_over_half || has_only_own || is_overdue_refused),
            is_turn_overdue: is_turn_refused
                && has_no_turn
                && (have_small_gone_first || precedence.is_turn_overdue),
        }
    }

    /// An own entity's enter goes first too once it is lost, since its updates wait for that.
    fn take_own(&mut self, owed: &Owed, removals: &mut Removals) {
        self.bar_for_every_removal(removals);
        self.room.budget = self.limits.budget / 2;
        let mut own_left = owed.own;
        for place in owed.by_urgency() {
            let record = &self.records[place];
            own_left -= usize::from(record.is_own);
            let goes_first = record.is_own && record.enter != Progress::Unsent;
            let is_full = goes_first && self.take_turn(place).is_break();
            if is_full || own_left == 0 {
                break;
            }
        }
        self.room.budget = self.limits.budget;
    }

    /// Takes the most urgent enter or update that may go.
    fn take_one_turn(&mut self, owed: &Owed, removals: &mut Removals) -> ControlFlow<Full> {
        self.bar_for_every_removal(removals);
        let before = self.room.entries;
        for place in owed.by_urgency() {
            // One that keeps changing parents could spend every turn on its attachment.
            let record = &self.records[place];
            if record.is_present() && !record.is_in_place() {
                continue;
            }
            self.take_turn(place)?;
            if self.room.entries > before {
                break;
            }
        }
        Continue(())
    }

    /// For entries that are chosen before any removal is, and so can count on none.
    fn bar_for_every_removal(&mut self, removals: &mut Removals) {
        removals.choose(&mut self.buffers.barriers, true, |_| false);
    }

    fn take_removals(&mut self, removals: &mut Removals) -> ControlFlow<Full> {
        let exit_size = self.limits.exit_size;
        let mut flow = Continue(());
        removals.choose(&mut self.buffers.barriers, exit_size.is_some(), |removal| {
            flow = self.room.charge_small(exit_size);
            if flow.is_break() {
                return false;
            }
            match removal {
                Removal::Detachment(link) => self.contents.remounts.detached.push(link),
                Removal::Exit(exit) => self.contents.exits.push(exit),
            }
            true
        });
        flow
    }

    /// Takes those whose parents the client is sure to have.
    fn take_attachments(&mut self, owed: &Owed) -> ControlFlow<Full> {
        for &place in &owed.attachments {
            if !self.records[place].is_in_place() && self.absent_parent(place).is_none() {
                self.try_to_place(place)?;
            }
        }
        Continue(())
    }

    /// Takes the enter or the update of one entity, after all that it needs.
    #[inline(always)]
    fn take_turn(&mut self, place: usize) -> ControlFlow<Full> {
        let mut record = &mut self.records[place];
        if !record.is_in_place() {
            if !self.put_in_place(place)? {
                return Continue(());
            }
            record = &mut self.records[place];
        }
        let has_gone_already = record.chosen.enter || record.chosen.update;
        if has_gone_already || self.buffers.barriers.bar_update(|| self.entries.seen(place).id()) {
            return Continue(());
        }
        let entry = Entry { place: place as u32, lacking: record.lacking_for_update() };
        self.room.charge((self.size_of)(entry.seen(self.entries), Sending::Update))?;
        self.contents.updates.push(entry);
        record.chosen.update = true;
        Continue(())
    }

    /// Takes the enters and attachments that put an entity on its parent, from the highest ancestor
    /// that needs one down. Returns false if one of them must wait.
    #[inline(never)]
    fn put_in_place(&mut self, place: usize) -> ControlFlow<Full, bool> {
        if let Some(parent) = self.absent_parent(place)
            && !self.put_in_place(parent)?
        {
            return Continue(false);
        }
        self.try_to_place(place)
    }

    /// Takes the enter or the attachment of an entity whose parent is present, unless it must wait.
    fn try_to_place(&mut self, place: usize) -> ControlFlow<Full, bool> {
        let table = self.entries.table;
        let slot = self.entries.columns.slots.get(place);
        if !self.limits.may_place || self.buffers.barriers.bar_placing(table, slot) {
            return Continue(false);
        }
        let record = &mut self.records[place];
        if record.is_present() {
            let Some(parent) = table.parent_id(slot) else { return Continue(false) };
            if !record.to_send().has(Fields::PARENT) {
                return Continue(false);
            }
            self.room.charge_small(self.limits.exit_size)?;
            self.contents.remounts.attached.push(Attachment::new(table.ids[slot], parent));
            record.chosen.attachment = true;
            return Continue(true);
        }

        let is_at_limit = self.contents.enters.len() >= self.limits.max_enters;
        if is_at_limit || !record.to_send().has(Fields::PRESENCE) {
            return Continue(false);
        }
        let entry = Entry { place: place as u32, lacking: record.lacking_for_enter() };
        self.room.charge((self.size_of)(entry.seen(self.entries), Sending::Enter))?;
        self.contents.enters.push(entry);
        record.chosen.enter = true;
        Continue(true)
    }

    /// The place of an entity's parent, if it has one that the client may lack.
    fn absent_parent(&mut self, place: usize) -> Option<usize> {
        let slots = self.entries.columns.slots;
        let parent = self.entries.table.lineages[slots.get(place)].parent()?;
        if !self.buffers.has_parents {
            self.buffers.parents.rebuild(slots);
            self.buffers.has_parents = true;
        }
        let parent = self.buffers.parents.find(slots, parent).expect("a view has each parent");
        if self.records[parent].is_present() { None } else { Some(parent) }
    }
}
