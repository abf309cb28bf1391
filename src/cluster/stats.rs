//! What a node has counted.

/// Why a node refused something. A refused message changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RefusalCause {
    /// A message is not Purview's, is cut short, has an invalid value, or has a payload that the
    /// codec refuses.
    Malformed,
    /// A fragment is over 256 KiB, a message to or from this node is over 64 MiB, or a hand-over
    /// would take what is in flight to one heir past 32 MiB.
    Oversized,
    /// A message has another version of the protocol.
    ForeignVersion,
    /// A message is from a node with another schema, lease or `hysteresis`.
    ForeignSettings,
    /// Two nodes have spawned one id. The entity that was here first stays.
    DuplicateId,
    /// A ghost would pass `max_entities`, or a node would be the 129th peer.
    NoRoom,
    /// The codec refused a payload of this node's, whose entity is therefore not sent.
    Unencodable,
}

impl RefusalCause {
    /// Each with its name in metrics, in the order of the variants.
    pub(super) const ALL: [(Self, &str); 7] = [
        (Self::Malformed, "malformed"),
        (Self::Oversized, "oversized"),
        (Self::ForeignVersion, "foreign_version"),
        (Self::ForeignSettings, "foreign_settings"),
        (Self::DuplicateId, "duplicate_id"),
        (Self::NoRoom, "no_room"),
        (Self::Unencodable, "unencodable"),
    ];
}

/// A node's state after its latest tick, and its totals since it joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeStats {
    pub(super) peers: usize,
    pub(super) ghosts: usize,
    pub(super) lag_ticks: u64,
    pub(super) sent_bytes: u64,
    pub(super) sent_entity_bytes: u64,
    pub(super) received_bytes: u64,
    pub(super) snapshots: u64,
    pub(super) dropped_fragments: u64,
    refusals: [u64; RefusalCause::ALL.len()],
}

impl NodeStats {
    /// The live peers.
    pub fn peers(&self) -> usize {
        self.peers
    }

    /// The entities here that another node owns, or has been offered.
    pub fn ghosts(&self) -> usize {
        self.ghosts
    }

    /// How many of this node's ticks the slowest live peer has yet to acknowledge. It is 1 or 2 on
    /// healthy links, and a peer expires when it passes the lease.
    pub fn lag_ticks(&self) -> u64 {
        self.lag_ticks
    }

    /// The bytes that were given to the link.
    pub fn sent_bytes(&self) -> u64 {
        self.sent_bytes
    }

    /// The share of the sent bytes that told of entities and hand-overs. The rest is headers,
    /// beacons and wants.
    pub fn sent_entity_bytes(&self) -> u64 {
        self.sent_entity_bytes
    }

    /// The bytes that were taken from the link.
    pub fn received_bytes(&self) -> u64 {
        self.received_bytes
    }

    /// The snapshots that were sent. A peer needs one when it joins, and after each loss.
    pub fn snapshots(&self) -> u64 {
        self.snapshots
    }

    /// The fragments that the link would not take, because a queue was full.
    pub fn dropped_fragments(&self) -> u64 {
        self.dropped_fragments
    }

    /// The refusals with this cause.
    pub fn refusals(&self, cause: RefusalCause) -> u64 {
        self.refusals[cause as usize]
    }

    pub(super) fn count(&mut self, cause: RefusalCause) {
        self.refusals[cause as usize] += 1;
    }
}
