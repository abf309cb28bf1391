//! The number of a packet.

/// Numbers one [`Replicator`](crate::Replicator)'s packets, counting from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PacketId(pub u64);

impl From<u64> for PacketId {
    fn from(id: u64) -> Self {
        Self(id)
    }
}
