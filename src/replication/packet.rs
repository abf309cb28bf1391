//! What to send now.

use std::fmt;

use super::contents::{Contents, Entry};
use super::entry::PacketEntry;
use super::packet_id::PacketId;
use crate::frame::{Attachment, Exit};
use crate::view::{Seen, View};

/// In which list of a packet an entity would go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sending {
    /// The client lacks it, and needs all of it.
    Enter,
    /// The client holds it.
    Update,
}

/// What to send to one client now. The client applies its lists in this order:
/// [`detached`](Self::detached), [`exits`](Self::exits), [`enters`](Self::enters),
/// [`attached`](Self::attached), [`updates`](Self::updates).
///
/// With [acknowledgements](crate::Replicator::with_acks), the whole packet may be lost. Otherwise all
/// but the updates need reliable, ordered delivery, and for those see
/// [`depends_on`](Self::depends_on).
///
/// It pins a [`View`], so encode it and let it go before you block on the socket.
#[must_use = "the replicator counts this packet as sent"]
pub struct Packet<'a, T = ()> {
    pub(super) id: PacketId,
    pub(super) view: View<T>,
    pub(super) contents: &'a Contents,
}

impl<T> Packet<'_, T> {
    /// What to acknowledge, or to report if it is lost.
    pub fn id(&self) -> PacketId {
        self.id
    }

    /// The tick whose view it was made from.
    pub fn tick(&self) -> u64 {
        self.view.tick()
    }

    /// For updates that travel apart from the other lists. It is the latest packet, this one
    /// included, that had anything but updates. It is `None` if none had, and with acknowledgements.
    ///
    /// The client applies this packet's updates only while that is the last packet that it applied
    /// from the reliable channel, and it has applied no later updates. It may hold updates that come
    /// early. Any that it never applies must be [reported lost](crate::Replicator::report_lost).
    pub fn depends_on(&self) -> Option<PacketId> {
        self.contents.depends_on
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
        self.seen(&self.contents.enters)
    }

    /// The entities that the client keeps and must put on a parent, in id order. One that changes
    /// parents is also detached. If its new parent has yet to enter, it is attached in the packet
    /// which brings that, and gets no update until then.
    pub fn attached(&self) -> &[Attachment] {
        &self.contents.remounts.attached
    }

    /// The latest state of entities that the client holds.
    pub fn updates(&self) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        self.seen(&self.contents.updates)
    }

    /// All five lists as one, in the order to apply them, for a [`Replica`](crate::Replica). An enter
    /// or an update comes with its state.
    pub fn entries(&self) -> impl Iterator<Item = (PacketEntry, Option<Seen<'_, T>>)> {
        let detached = self
            .detached()
            .iter()
            .map(|link| (PacketEntry::Detach { child: link.child(), parent: link.parent() }, None));
        let exits = self
            .exits()
            .iter()
            .map(|exit| (PacketEntry::Exit { id: exit.id(), life: exit.life() }, None));
        let enters = self.enters().map(|seen| {
            let (id, life, parent) = (seen.id(), seen.life(), seen.parent());
            (PacketEntry::Enter { id, life, parent }, Some(seen))
        });
        let attached = self
            .attached()
            .iter()
            .map(|link| (PacketEntry::Attach { child: link.child(), parent: link.parent() }, None));
        let updates =
            self.updates().map(|seen| (PacketEntry::Update { id: seen.id() }, Some(seen)));
        detached.chain(exits).chain(enters).chain(attached).chain(updates)
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.contents.len() == 0
    }

    /// The sizes of its enters and updates, added up. With acknowledgements, its other entries
    /// count too.
    pub fn size(&self) -> usize {
        self.contents.size
    }

    /// How many entries are left for later: by the rate, the budget, the limit on enters, or the
    /// wait for an acknowledgement. At 0, the client holds exactly the view once it has applied this
    /// packet and those before it.
    pub fn deferred(&self) -> usize {
        self.contents.deferred
    }

    #[inline(always)]
    fn seen(&self, list: &[Entry]) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        let entries = self.view.entries().trimmed();
        list.iter().map(move |entry| entry.seen(entries))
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
