//! One word per slot that says all that gathering asks of it.

use crate::cache::prefetch_at;
use crate::interest::flags::*;

/// A flag of a mark's own: the slot is among this player's offers.
pub(super) const OFFERED: Flags = 1 << 15;
/// The bits of a mark that equal [`Marks::held`] if the remembered view holds its slot.
pub(super) const HELD_BITS: u32 = u32::MAX << Flags::BITS | FRESH as u32;

/// Each slot's flags, and above them the stamp of the last view that held it. As bytes, a mark can be
/// written by halves and read whole.
#[derive(Default)]
pub(crate) struct Marks {
    marks: Vec<[u8; 4]>,
    stamp: u16,
}

impl Marks {
    pub(super) fn reset(&mut self, flags: impl Iterator<Item = Flags>) {
        self.marks.clear();
        self.marks.extend(flags.map(|flags| u32::from(flags).to_le_bytes()));
        self.stamp = 0;
    }

    /// Makes `view` the one that [`holds`](Self::holds) goes by.
    #[inline]
    pub fn remember(&mut self, view: &[u32]) {
        if self.stamp == u16::MAX {
            self.marks.iter_mut().for_each(|mark| mark[2..].fill(0));
            self.stamp = 0;
        }
        self.stamp += 1;
        let (marks, stamp) = (&mut self.marks[..], self.stamp.to_le_bytes());
        let mut mark = |&slot: &u32| marks[slot as usize][2..].copy_from_slice(&stamp);
        // The compiler does not unroll a loop with bounds checks, here or in `read_all`.
        let (fours, rest) = view.as_chunks::<4>();
        fours.iter().for_each(|four| four.iter().for_each(&mut mark));
        rest.iter().for_each(mark);
    }

    /// Whether the remembered view has `slot`, and the entity there is not fresh.
    #[inline]
    pub fn holds(&self, slot: u32) -> bool {
        self.read(slot) & HELD_BITS == self.held()
    }

    #[inline(always)]
    pub(super) fn held(&self) -> u32 {
        u32::from(self.stamp) << Flags::BITS
    }

    #[inline(always)]
    pub(super) fn flags(&self, slot: u32) -> Flags {
        self.read(slot) as Flags
    }

    #[inline(always)]
    pub(super) fn has(&self, slot: u32, any_of: Flags) -> bool {
        self.flags(slot) & any_of != 0
    }

    #[inline]
    pub(super) fn set_offered(&mut self, slot: u32, is_offered: bool) {
        let flags = self.flags(slot) & !OFFERED | (OFFERED * Flags::from(is_offered));
        self.marks[slot as usize][..2].copy_from_slice(&flags.to_le_bytes());
    }

    #[inline(always)]
    fn read(&self, slot: u32) -> u32 {
        u32::from_le_bytes(self.marks[slot as usize])
    }

    /// The two slices are equally long.
    #[inline]
    pub(super) fn read_all(&self, slots: &[u32], into: &mut [u32]) {
        let ((slots, last_slots), (marks, last_marks)) =
            (slots.as_chunks::<4>(), into.as_chunks_mut());
        marks
            .iter_mut()
            .zip(slots)
            .for_each(|(marks, slots)| *marks = slots.map(|slot| self.read(slot)));
        last_marks.iter_mut().zip(last_slots).for_each(|(mark, &slot)| *mark = self.read(slot));
    }

    #[inline]
    pub(super) fn prefetch(&self, slot: u32) {
        prefetch_at(&self.marks, slot as usize);
    }
}
