//! One thread's notes on every slot, in one word each, so that a search result costs one read from
//! memory.
//!
//! ```text
//!    31    30        2      1         0
//! [ fresh |   ticket  | offered | special ]
//! ```
//!
//! These bits are its own, and have nothing to do with the numbering of `EntityFlags`.
//!
//! To *remember* a player's previous view, each of its slots is given the next ticket in turn.
//! Tickets only go up, so a slot is in that view exactly if its ticket is at least the view's
//! first, and nothing needs clearing between players.
//!
//! A fresh slot holds another generation than it did in that view, and so does not count. Its bit
//! is the sign bit, which makes its ticket negative, so that the one comparison leaves it out too.
//! That spares `remember` a test, and a tenth of its time.

use fearless_simd::prelude::*;

use crate::cache::prefetch_at;
use crate::collections::Trim;
use crate::index::{Slot, SlotList, SlotSet};
use crate::world::EntityFlags;

/// The entity is not plain even when a search finds it in range.
const SPECIAL: i32 = 1;
/// The entity is already among the candidates of the player in hand.
const OFFERED: i32 = 1 << 1;
const FRESH: i32 = 1 << 31;
const NOTES: i32 = SPECIAL | OFFERED | FRESH;
const TICKET_SHIFT: u32 = 2;
const LAST_TICKET: i32 = i32::MAX >> TICKET_SHIFT;

/// Which tick the remembered views will be of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ViewAge {
    PreviousTick,
    /// Such a view holds the fresh entities themselves, so no slot is noted as fresh.
    ThisTick,
}

pub(super) struct SlotScratch {
    words: Vec<i32>,
    /// The ticket of the remembered view's first entry. Ticket 0 is for slots that were in no view.
    first_ticket: i32,
    next_ticket: i32,
    /// The slots that are noted as offered.
    offered: Vec<Slot>,
    /// Those that may be noted as fresh.
    fresh: SlotSet,
}

impl SlotScratch {
    /// Makes notes on every slot.
    pub fn new(flags: &[EntityFlags], reflagged: &SlotSet, age: ViewAge) -> Self {
        let mut fresh = SlotSet::default();
        fresh.insert_all(reflagged);
        let kept_notes = if age == ViewAge::PreviousTick { NOTES } else { NOTES & !FRESH };
        let words = flags.iter().map(|&flags| notes_on(flags) & kept_notes).collect();
        Self { words, first_ticket: 1, next_ticket: 1, offered: Vec::new(), fresh }
    }

    /// Call it in every later tick that has writes, with the slots whose flags that has changed.
    pub fn update(&mut self, flags: &[EntityFlags], reflagged: &SlotSet) {
        self.words.resize(flags.len(), 0);
        for slot in self.fresh.iter() {
            self.words[slot] &= !FRESH;
        }
        self.fresh.clear();
        self.fresh.insert_all(reflagged);
        for slot in reflagged.iter() {
            self.words[slot] = notes_on(flags[slot]);
        }
        self.offered.trim();
    }

    /// Forgets the last view, and remembers this one.
    pub fn remember(&mut self, view: SlotList<'_>) {
        if view.len() > (LAST_TICKET - self.next_ticket) as usize {
            self.take_back_tickets();
        }
        self.first_ticket = self.next_ticket;
        self.next_ticket += view.len() as i32;

        let words = &mut self.words[..];
        for (slot, ticket) in view.iter().zip(self.first_ticket..) {
            words[slot] = (words[slot] & NOTES) | (ticket << TICKET_SHIFT);
        }
    }

    #[cold]
    fn take_back_tickets(&mut self) {
        for word in &mut self.words {
            *word &= NOTES;
        }
        self.next_ticket = 1;
    }

    /// Gives a function that tells where the entity in a slot stands in the remembered view, if it
    /// is there.
    #[inline]
    pub fn places_in_view(&self) -> impl Fn(Slot) -> Option<usize> {
        let words = &self.words[..];
        let first_ticket = self.first_ticket;
        move |slot| {
            let ticket = words[slot] >> TICKET_SHIFT;
            usize::try_from(ticket - first_ticket).ok()
        }
    }

    #[inline]
    pub fn was_visible(&self, slot: Slot) -> bool {
        self.places_in_view()(slot).is_some()
    }

    #[inline]
    pub fn is_any_fresh(&self, slots: SlotList<'_>) -> bool {
        let words = &self.words[..];
        slots.iter().fold(0, |all, slot| all | words[slot]) & FRESH != 0
    }

    #[inline]
    pub fn is_offered(&self, slot: Slot) -> bool {
        self.words[slot] & OFFERED != 0
    }

    #[inline]
    pub fn note_offered(&mut self, slot: Slot) {
        self.words[slot] |= OFFERED;
        self.offered.push(slot);
    }

    #[inline]
    pub fn forget_offered(&mut self) {
        for slot in self.offered.drain(..) {
            self.words[slot] &= !OFFERED;
        }
    }

    /// The notes on one vector of slots.
    #[inline(always)]
    pub fn read_notes<S: Simd>(&self, simd: S, slots: &[u32]) -> NoteLanes<S> {
        let all = &self.words[..];
        let slots = &slots[..S::i32s::LEN];
        let words = S::i32s::from_fn(
            simd,
            #[inline(always)]
            |lane| all[slots[lane] as usize],
        );
        NoteLanes {
            was_visible: words.simd_ge(self.first_ticket << TICKET_SHIFT),
            is_special: (words & SPECIAL).simd_eq(SPECIAL),
            is_offered: (words & OFFERED).simd_eq(OFFERED),
        }
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_at(&self.words, slot.index());
    }
}

fn notes_on(flags: EntityFlags) -> i32 {
    let is_special = flags.has(EntityFlags::RESTRICTIONS.union(EntityFlags::PARENT));
    let special = if is_special { SPECIAL } else { 0 };
    let fresh = if flags.has(EntityFlags::FRESH) { FRESH } else { 0 };
    special | fresh
}

/// The notes on a vector of slots.
pub(super) struct NoteLanes<S: Simd> {
    pub was_visible: S::mask32s,
    pub is_special: S::mask32s,
    pub is_offered: S::mask32s,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Views would need half a billion entries to get this far.
    #[test]
    fn a_view_is_remembered_when_the_tickets_run_out() {
        for tickets_left in 0..8 {
            let flags = [EntityFlags::LIVE; 4];
            let mut scratch = SlotScratch::new(&flags, &SlotSet::default(), ViewAge::PreviousTick);
            scratch.note_offered(Slot::default());
            scratch.next_ticket = LAST_TICKET - tickets_left;
            for view in [[0, 1, 2], [3, 2, 1]] {
                scratch.remember(SlotList::new(&view));
            }
            let places = SlotList::new(&[0, 1, 2, 3]).iter().map(scratch.places_in_view());
            assert!(places.eq([None, Some(2), Some(1), Some(0)]), "with {tickets_left} left");
            assert!(scratch.is_offered(Slot::default()));
        }
    }
}
