//! What one connection sends now, under a rate and a byte budget.
//!
//! A [`Replicator`] works from views alone, on the connection's own thread. It keeps a *record* for
//! each entity in its latest view, of what the client has of it, and makes each packet in four
//! steps:
//!
//! ```text
//! compare the records with the latest view ─► list what is owed ─► rank that ─► fill the packet
//! ```
//!
//! An entity is *owed* if the client lacks it, or lacks a change that the rate lets through.
//!
//! Always true:
//!
//! - Exits are never held back, so the client holds nothing outside the view.
//! - A child enters, is attached or is updated only with its parent's enter or after it.
//! - What is owed gains urgency with each packet that it waits, so everything is sent in the end.

mod client;
mod owed;
mod packet;
mod rate;
mod record;
mod replicator;

pub use packet::{Packet, PacketId, Sending};
pub use rate::ReplicationRate;
pub use replicator::Replicator;
