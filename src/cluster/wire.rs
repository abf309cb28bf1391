//! The body of a message, which is these types as postcard.
//!
//! Any change to them or to `Attributes` is a new version of the protocol. A test pins the bytes.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::want::Scope;
use crate::geometry::Position;
use crate::id::{EntityId, NodeId};
use crate::model::{Attributes, Parts};

/// All that one tick of one node tells one peer.
#[derive(Serialize, Deserialize)]
pub(super) struct Message {
    /// The last tick of the receiver's whose message the sender has applied, or 0.
    pub acknowledges: u64,
    /// The sender's latest request for a snapshot, which is the tick in which it was made.
    pub request: u64,
    pub sequence: Sequence,
    pub wants: WantChanges,
    pub entities: EntityChanges,
}

/// What a message follows. `answers` is the receiver's request that began the stream.
#[derive(Serialize, Deserialize)]
pub(super) enum Sequence {
    /// The sender has had no request yet, and the message is empty.
    Idle,
    /// It follows nothing, and has the sender's whole state.
    Snapshot {
        answers: u64,
        name: String,
        /// If not, the sender has yet to learn the receiver's wants, so `added` is empty and says
        /// nothing. Another snapshot comes once it has.
        knows_wants: bool,
    },
    /// It has what changed since the message of the tick `follows`.
    Delta { answers: u64, follows: u64 },
}

/// Each scope has whether it is for an active player.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct WantChanges {
    pub added: Vec<(Scope, bool)>,
    pub removed: Vec<(Scope, bool)>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct EntityChanges {
    /// Those that the receiver does not have.
    pub added: Vec<WholeEntity>,
    pub descriptions: Vec<(EntityId, Description)>,
    /// Each with the parts that changed.
    pub payloads: Vec<(EntityId, Parts, Bytes)>,
    pub moves: Vec<(EntityId, Position)>,
    /// Those that were removed, are no longer wanted, or were handed over.
    pub gone: Vec<EntityId>,
    pub notices: Vec<Notice>,
    pub offers: Vec<Offer>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WholeEntity {
    pub id: EntityId,
    pub position: Position,
    /// A tick of the sender's, since which neither the description nor the payload has changed.
    pub revision: u64,
    pub description: Description,
    pub payload: Bytes,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Description {
    pub identity: Identity,
    pub kind: String,
    /// `None` stands for the defaults.
    pub attributes: Option<Box<Attributes>>,
}

/// Tells apart the states of one id that do not follow from each other by ordinary writes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// How many times it has been adopted.
    pub tenure: u64,
    /// Its generation on its owner. These mean nothing across tenures.
    pub added: u32,
    pub relinked: u32,
}

/// Says that a hand-over has been delivered.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Notice {
    pub heir: NodeId,
    /// Each with the tenure that the heir gave it.
    pub members: Vec<(EntityId, u64)>,
}

/// A frozen family, for its heir.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Offer {
    /// The sender's tick that made it. Every snapshot from then on has it, until it is closed.
    pub made_at: u64,
    /// The root first. Each has whether it is attached to its parent.
    pub members: Vec<(WholeEntity, bool)>,
    pub cargo: Bytes,
}

/// The bytes that `value` takes in a message.
pub(super) fn size_of(value: &impl Serialize) -> usize {
    let counter = postcard::ser_flavors::Size::default();
    postcard::serialize_with_flavor(value, counter).expect("every list has a length")
}

pub(super) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every list has a length")
}
