//! What one connection sends now, under a rate and a byte budget, over a link that may lose it.
//!
//! A [`Replicator`] works from views alone, on the connection's own thread. It keeps a *record* for
//! each entity in its latest view, of what the client has of it, and a queue of *removals*: the
//! exits and detachments that the client is not yet sure to have. `client` makes each packet in
//! these steps:
//!
//! ```text
//! follow the view and the acks ─► list and rank what is owed ─► fill the packet ─► count it as sent
//! ```
//!
//! An entity is *owed* if the client lacks it, or lacks a change that the rate lets through.
//!
//! A reliable channel and acknowledgements differ in two things only. With the first, all but
//! updates is free, and counts as arrived once it is sent. With the second, all is charged, and
//! counts as arrived once it is acknowledged.
//!
//! Always true:
//!
//! - An entry goes only with, or after the arrival of, all that the client must apply before it. So
//!   the client can apply any packets at all, as long as it keeps their order.
//! - The client has each entity on the parent that it has now, on one that a queued detachment
//!   names, or on none.
//! - What is owed gains urgency with each packet that it waits, so everything is sent in the end.
//!
//! A [`Replica`] is the client's half, and shares only [`PacketEntry`] and [`PacketId`] with the rest.

mod acks;
mod client;
mod contents;
mod entry;
mod fields;
mod filling;
mod owed;
mod packet;
mod packet_id;
mod policy;
mod rate;
mod record;
mod removals;
mod replica;
mod replicator;
mod stats;

pub use entry::PacketEntry;
pub use packet::{Packet, Sending};
pub use packet_id::PacketId;
pub use rate::ReplicationRate;
pub use replica::Replica;
pub use replicator::Replicator;
pub use stats::ReplicatorStats;
