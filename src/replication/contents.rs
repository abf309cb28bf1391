//! The lists of one packet, as a replicator keeps them from one packet to the next.

use super::packet_id::PacketId;
use crate::cache::prefetch_all;
use crate::collections::is_buffer_oversized;
use crate::frame::{Exit, Remounts};
use crate::view::{Entries, Lacking, Seen};

/// An enter or an update.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// In the view.
    pub place: u32,
    pub lacking: Lacking,
}

impl Entry {
    #[inline]
    pub fn seen<T>(self, entries: Entries<'_, T>) -> Seen<'_, T> {
        entries.seen(self.place as usize).lacking(self.lacking)
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub exits: Vec<Exit>,
    pub enters: Vec<Entry>,
    pub updates: Vec<Entry>,
    pub remounts: Remounts,
    pub size: usize,
    pub deferred: usize,
    /// It outlasts the packet that set it.
    pub depends_on: Option<PacketId>,
}

impl Contents {
    #[inline]
    pub fn clear(&mut self) {
        self.exits.clear();
        self.enters.clear();
        self.updates.clear();
        self.remounts.detached.clear();
        self.remounts.attached.clear();
        self.size = 0;
        self.deferred = 0;
    }

    /// Makes room in the empty lists for a view of this many, so that no later packet allocates.
    pub fn fit(&mut self, entities: usize) {
        if is_buffer_oversized(self.exits.capacity(), entities) {
            *self = Self { depends_on: self.depends_on, ..Self::default() };
        }
        self.exits.reserve(entities);
        self.enters.reserve(entities);
        self.updates.reserve(entities);
    }

    /// Starts loading the room for this many updates.
    #[inline]
    pub fn prefetch_updates(&mut self, updates: usize) {
        let room = self.updates.spare_capacity_mut();
        prefetch_all(&room[..updates.min(room.len())]);
    }

    /// How many entries it has in all its lists.
    #[inline]
    pub fn len(&self) -> usize {
        let Remounts { detached, attached } = &self.remounts;
        detached.len() + self.exits.len() + self.enters.len() + attached.len() + self.updates.len()
    }
}
