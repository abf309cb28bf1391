//! What one connection sends now, under a rate and a byte budget.

mod client;
mod packet;
mod rate;
mod replicator;
mod tracker;

pub use packet::{Packet, PacketId, Sending};
pub use rate::ReplicationRate;
pub use replicator::Replicator;
