//! What to send now.

use std::fmt;

use crate::collections::is_buffer_oversized;
use crate::frame::{Attachment, Exit, Remounts};
use crate::view::{Seen, View};

/// Numbers one [`Replicator`](crate::Replicator)'s packets, counting from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PacketId(pub u64);

impl From<u64> for PacketId {
    fn from(id: u64) -> Self {
        Self(id)
    }
}

/// In which part of a packet an entity would go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sending {
    /// The client lacks it, and needs all of it.
    Enter,
    /// The client holds it.
    Update,
}

/// The lists of one packet. Enters and updates are places in the view.
#[derive(Default)]
pub(super) struct Contents {
    pub exits: Vec<Exit>,
    pub enters: Vec<u32>,
    pub updates: Vec<u32>,
    pub remounts: Remounts,
    pub size: usize,
    pub deferred: usize,
}

impl Contents {
    /// Makes room for the worst case now, so that no later entry allocates.
    pub fn reset(&mut self, entities: usize) {
        if is_buffer_oversized(self.exits.capacity(), entities) {
            *self = Self::default();
        }
        self.exits.clear();
        self.exits.reserve(entities);
        for places in [&mut self.enters, &mut self.updates] {
            places.clear();
            places.reserve(entities);
        }
        self.size = 0;
        self.deferred = 0;
    }

    /// Whether it has an enter or an update.
    #[inline]
    pub fn has_entries(&self) -> bool {
        !self.enters.is_empty() || !self.updates.is_empty()
    }

    /// `total_size` is that of all the contents, with this entry.
    #[inline]
    pub fn push(&mut self, sending: Sending, place: u32, total_size: usize) {
        match sending {
            Sending::Enter => self.enters.push(place),
            Sending::Update => self.updates.push(place),
        }
        self.size = total_size;
        self.deferred -= 1;
    }
}

/// What to send to one client now. The client applies its lists in this order:
/// [`detached`](Self::detached), [`exits`](Self::exits), [`enters`](Self::enters),
/// [`attached`](Self::attached), [`updates`](Self::updates).
///
/// All but the updates need reliable, ordered delivery. Those may be lost, if you
/// [report it](crate::Replicator::report_lost).
///
/// It pins a [`View`], so encode it and let it go before you block on the socket.
#[must_use = "the replicator counts this packet as sent"]
pub struct Packet<'a, T = ()> {
    pub(super) id: PacketId,
    pub(super) view: View<T>,
    pub(super) contents: &'a Contents,
}

impl<T> Packet<'_, T> {
    /// What to report if it is lost.
    pub fn id(&self) -> PacketId {
        self.id
    }

    /// The tick whose view it was made from.
    pub fn tick(&self) -> u64 {
        self.view.tick()
    }

    /// The entities that the client keeps and must take off their parents, in id order.
    pub fn detached(&self) -> &[Attachment] {
        &self.contents.remounts.detached
    }

    /// What the client must drop, children before their parents.
    pub fn exits(&self) -> &[Exit] {
        &self.contents.exits
    }

    /// What the client must create, parents before their children.
    pub fn enters(&self) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        self.entries(&self.contents.enters)
    }

    /// The entities that the client keeps and must put on a parent, in id order. One that changes
    /// parents is also detached. If its new parent has yet to enter, it is attached in the packet
    /// which brings that, and gets no update until then.
    pub fn attached(&self) -> &[Attachment] {
        &self.contents.remounts.attached
    }

    /// The latest state of entities that the client holds.
    pub fn updates(&self) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        self.entries(&self.contents.updates)
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        let contents = self.contents;
        contents.exits.is_empty() && contents.remounts.is_empty() && !contents.has_entries()
    }

    /// The sizes of its enters and updates, added up.
    pub fn size(&self) -> usize {
        self.contents.size
    }

    /// How many enters and changes are left for later, by the rate, the budget or the limit on
    /// enters. At 0, the client holds exactly the view once it has applied this packet.
    pub fn deferred(&self) -> usize {
        self.contents.deferred
    }

    fn entries(&self, places: &[u32]) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        let entries = self.view.entries();
        places.iter().map(move |&place| entries.seen(place as usize))
    }
}

impl<T> fmt::Debug for Packet<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Most packets mount nobody, so those two lists are shown only when they hold something.
        let mut fields = f.debug_struct("Packet");
        fields.field("id", &self.id);
        fields.field("tick", &self.tick());
        if !self.detached().is_empty() {
            fields.field("detached", &self.detached());
        }
        fields.field("exits", &self.exits());
        fields.field("enters", &self.enters().collect::<Vec<_>>());
        if !self.attached().is_empty() {
            fields.field("attached", &self.attached());
        }
        fields.field("updates", &self.updates().collect::<Vec<_>>());
        fields.finish()
    }
}
