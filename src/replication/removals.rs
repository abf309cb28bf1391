//! The exits and detachments that a client is not yet sure to have, and what must wait for them.
//!
//! They are queued in an order in which the client could apply them. One waits only for some that
//! are before it, so the first can always go.

use super::acks::{Acks, Carriers, PacketStamp};
use crate::collections::{HashSet, is_buffer_oversized};
use crate::frame::{Attachment, Exit};
use crate::id::EntityId;
use crate::index::Slot;
use crate::world::{EntityTable, TickStamp};

#[derive(Clone, Copy)]
pub(super) enum Removal {
    Detachment(Attachment),
    Exit(Exit),
}

impl Removal {
    fn id(self) -> EntityId {
        match self {
            Self::Detachment(link) => link.child(),
            Self::Exit(exit) => exit.id(),
        }
    }

    /// The parent that the client may have it on.
    fn parent(self) -> Option<EntityId> {
        match self {
            Self::Detachment(link) => Some(link.parent()),
            Self::Exit(exit) => exit.parent(),
        }
    }
}

struct Queued {
    removal: Removal,
    /// `None` until it is sent.
    carriers: Option<Carriers>,
    /// It is unsent or lost.
    is_due: bool,
    /// It is in the packet in hand.
    is_chosen: bool,
}

#[derive(Default)]
pub(super) struct Removals(Vec<Queued>);

impl Removals {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn due(&self) -> usize {
        self.0.iter().filter(|queued| queued.is_due).count()
    }

    /// Makes room for a whole view of this many to exit, so that no later packet allocates.
    pub fn fit(&mut self, entities: usize) {
        if is_buffer_oversized(self.0.capacity(), self.len().max(entities)) {
            self.0.shrink_to_fit();
        }
        self.0.reserve(entities.saturating_sub(self.len()));
    }

    pub fn push(&mut self, removal: Removal) {
        self.0.push(Queued { removal, carriers: None, is_due: true, is_chosen: false });
    }

    pub fn read_acks(&mut self, acks: &Acks) {
        self.0.retain(|queued| !queued.carriers.is_some_and(|carriers| acks.has_arrived(carriers)));
    }

    pub fn find_losses(&mut self, is_lost: impl Fn(Carriers) -> bool) {
        for queued in &mut self.0 {
            queued.is_due |= queued.carriers.is_some_and(&is_lost);
        }
    }

    /// Offers each that may go now to `take`, which returns whether the packet has taken it. Then
    /// `barriers` say what else may go in that packet.
    pub fn choose(
        &mut self,
        barriers: &mut Barriers,
        may_be_lost: bool,
        mut take: impl FnMut(Removal) -> bool,
    ) {
        barriers.clear();
        for queued in &mut self.0 {
            let removal = queued.removal;
            queued.is_chosen = queued.is_due && !barriers.bar_removal(removal) && take(removal);
            if !queued.is_chosen {
                barriers.add_for_waiting(removal);
            } else if may_be_lost {
                barriers.add_for_repeatable(removal);
            }
        }
    }

    /// Counts those that were chosen as sent, and returns how many of them had been sent before.
    pub fn count_as_sent(&mut self, packet: PacketStamp, acks: Option<&Acks>) -> usize {
        if acks.is_none() {
            debug_assert!(self.0.iter().all(|queued| queued.is_chosen));
            self.0.clear();
        }
        let mut resent = 0;
        for queued in self.0.iter_mut().filter(|queued| queued.is_chosen) {
            queued.is_due = false;
            queued.carriers = Some(match queued.carriers {
                None => Carriers::only(packet),
                Some(carriers) => {
                    resent += 1;
                    carriers.and(packet, acks)
                }
            });
        }
        resent
    }
}

/// Something that may not go in the packet in hand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Barrier {
    /// The enter, attachment or update of this id, and any new link below it: a removal of it is not
    /// in this packet. A link below could close a loop with the one that the client may still have.
    Entity(EntityId),
    /// The exit of this id, since the client may still have a child on it.
    ExitOf(EntityId),
    /// The enter of this very life. Its exit is in this packet but may be sent again, and the client
    /// could not tell that from a new exit.
    Life(EntityId, TickStamp),
    /// The same, of a link and its detachment.
    Link(Attachment),
}

#[derive(Default)]
pub(super) struct Barriers {
    set: HashSet<Barrier>,
    has_waiting_detachment: bool,
}

impl Barriers {
    pub fn capacity(&self) -> usize {
        self.set.capacity()
    }

    fn clear(&mut self) {
        self.set.clear();
        self.has_waiting_detachment = false;
    }

    fn add_for_waiting(&mut self, removal: Removal) {
        self.has_waiting_detachment |= matches!(removal, Removal::Detachment(_));
        self.set.insert(Barrier::Entity(removal.id()));
        self.set.extend(removal.parent().map(Barrier::ExitOf));
    }

    fn add_for_repeatable(&mut self, removal: Removal) {
        self.set.insert(match removal {
            Removal::Detachment(link) => Barrier::Link(link),
            Removal::Exit(exit) => Barrier::Life(exit.id(), exit.life()),
        });
    }

    fn bar_removal(&self, removal: Removal) -> bool {
        matches!(removal, Removal::Exit(exit) if self.set.contains(&Barrier::ExitOf(exit.id())))
    }

    /// For an entity that the client holds, so that no exit can be in its way.
    #[inline]
    pub fn bar_update(&self, id: impl Fn() -> EntityId) -> bool {
        self.has_waiting_detachment && self.set.contains(&Barrier::Entity(id()))
    }

    /// For an enter or an attachment.
    pub fn bar_placing<T>(&self, table: &EntityTable<T>, slot: Slot) -> bool {
        if self.set.is_empty() {
            return false;
        }
        let id = table.ids[slot];
        let life = Barrier::Life(id, table.lineages[slot].generation.relinked);
        let link = table.parent_id(slot).map(|parent| Barrier::Link(Attachment::new(id, parent)));
        let line = std::iter::successors(Some(slot), |&slot| table.lineages[slot].parent());
        let mut barriers =
            line.map(|slot| Barrier::Entity(table.ids[slot])).chain([life]).chain(link);
        barriers.any(|barrier| self.set.contains(&barrier))
    }
}
