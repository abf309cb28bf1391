//! Keeps a record for each entity in one client's view, from one packet to the next.

use crate::collections::is_buffer_oversized;
use crate::index::NOWHERE;
use crate::view::Exit;
use crate::world::{EntityTable, Revisions, TickStamp};

/// What the client has of an entity.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Holding {
    #[default]
    Nothing,
    /// The version that it entered with. An enter is never lost.
    Entered,
    Updated,
    /// Its last update was lost.
    Stale,
}

/// One entity of the latest view. The three stamps say what was last sent, when, and in which packet.
#[derive(Clone, Copy, Default)]
pub(super) struct Tracked {
    /// `NOWHERE` once this generation of the entity is over.
    slot: u32,
    /// The next record in its bucket of the directory.
    next: u32,
    /// Its place in the view. `NOWHERE` until the view is gone through.
    pub at: u32,
    /// The packets for which it has been owed, the one being made included.
    pub waited: u32,
    pub holding: Holding,
    pub version: TickStamp,
    pub tick: TickStamp,
    pub packet: TickStamp,
}

/// Finds records by slot: the first record of each bucket. It is built for each packet, in memory
/// that a thread's connections share.
#[derive(Default)]
pub(super) struct Directory(Vec<u32>);

impl Directory {
    /// So sparse that a search nearly always ends at the first record, and so is predicted.
    const BUCKETS_PER_RECORD: usize = 8;

    pub fn room(&self) -> usize {
        self.0.capacity() / Self::BUCKETS_PER_RECORD
    }

    /// The index of the record of `slot`.
    #[inline]
    pub fn find(&self, records: &[Tracked], slot: u32) -> Option<usize> {
        let mut index = *self.0.get(bucket(slot, self.0.len()))? as usize;
        while records.get(index)?.slot != slot {
            index = records[index].next as usize;
        }
        Some(index)
    }
}

#[inline]
fn bucket(slot: u32, buckets: usize) -> usize {
    ((u64::from(slot.wrapping_mul(0x9E37_79B9)) * buckets as u64) >> 32) as usize
}

impl Tracked {
    #[inline]
    fn link(&mut self, index: u32, firsts: &mut [u32]) {
        self.next = std::mem::replace(&mut firsts[bucket(self.slot, firsts.len())], index);
    }
}

#[derive(Default)]
pub(super) struct Tracker {
    pub records: Vec<Tracked>,
    /// In step with `records`: what the client is told when each one leaves.
    exits: Vec<Exit>,
    /// Of the table that the slots are from.
    revisions: Revisions,
}

impl Tracker {
    /// Begins a packet whose view has `len` entries and refers to `table`.
    pub fn begin<T>(&mut self, table: &EntityTable<T>, len: usize, directory: &mut Directory) {
        let most = self.records.len().max(len);
        if is_buffer_oversized(self.records.capacity(), most) {
            self.records.shrink_to_fit();
            self.exits.shrink_to_fit();
        }
        let then = std::mem::replace(&mut self.revisions, table.revisions);
        if !table.has_same_generations(then) {
            for (record, exit) in self.records.iter_mut().zip(&mut self.exits) {
                let slot = table.find(exit.id(), exit.generation.added, record.slot, then);
                *exit = exit.removed_unless(slot.is_some());
                // Another generation of the id is another entity, so this one exits.
                let is_same =
                    |&slot: &u32| table.lineages[slot as usize].generation == exit.generation;
                record.slot = slot.filter(is_same).unwrap_or(NOWHERE);
            }
        }

        directory.0.clear();
        directory.0.resize(Directory::BUCKETS_PER_RECORD * most, NOWHERE);
        let firsts = &mut directory.0[..];
        for (record, index) in self.records.iter_mut().zip(0..) {
            record.at = NOWHERE;
            record.link(index, firsts);
        }
    }

    /// Lists the record of each of `slots`, making those that are missing.
    pub fn place<T>(
        &mut self,
        table: &EntityTable<T>,
        slots: &[u32],
        directory: &mut Directory,
        indexes: &mut [u32],
    ) {
        let known = self.records.len();
        for (index, &slot) in indexes.iter_mut().zip(slots) {
            let found = directory.find(&self.records, slot);
            *index = found.map_or_else(|| self.add(table, slot), |index| index as u32);
        }
        for (record, index) in self.records.iter_mut().zip(0..).skip(known) {
            record.link(index, &mut directory.0);
        }
    }

    #[cold]
    fn add<T>(&mut self, table: &EntityTable<T>, slot: u32) -> u32 {
        self.records.push(Tracked { slot, ..Tracked::default() });
        self.exits.push(Exit::of(table, slot));
        self.records.len() as u32 - 1
    }

    /// Forgets all but the `len` records that were given a place, and lists the exits of those that
    /// the client holds. An enter that was still pending is simply cancelled.
    pub fn end(&mut self, len: usize, exits: &mut Vec<Exit>) {
        let mut index = self.records.len();
        while self.records.len() > len {
            index =
                self.records[..index].iter().rposition(|record| record.at == NOWHERE).unwrap_or(0);
            let (record, exit) = (self.records.swap_remove(index), self.exits.swap_remove(index));
            exits.extend((record.holding != Holding::Nothing).then_some(exit));
        }
        Exit::sort(exits);
    }
}
