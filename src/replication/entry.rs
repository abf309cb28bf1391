//! One entry of a packet, without its payload.

use crate::id::EntityId;

/// What an entry of a [`Packet`](crate::Packet) does to the client's set of entities. It is the
/// part of the entry that must go on the wire for a [`Replica`](crate::Replica), and it is also what
/// that reports.
///
/// The variants are in the order in which a packet's lists are applied. A later release may add
/// one, but a replicator will make it only if it is asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum PacketEntry {
    /// Take `child` off `parent`.
    Detach {
        /// It stays.
        child: EntityId,
        /// The one that it leaves.
        parent: EntityId,
    },
    /// Drop the entity.
    Exit {
        /// Its id.
        id: EntityId,
        /// See [`Exit::life`](crate::Exit::life).
        life: u32,
    },
    /// Create the entity.
    Enter {
        /// Its id.
        id: EntityId,
        /// See [`Seen::life`](crate::Seen::life).
        life: u32,
        /// The client holds it already.
        parent: Option<EntityId>,
    },
    /// Put `child` on `parent`.
    Attach {
        /// It has no parent at this point.
        child: EntityId,
        /// The one that it joins.
        parent: EntityId,
    },
    /// Apply the entity's new state.
    Update {
        /// Its id.
        id: EntityId,
    },
}
