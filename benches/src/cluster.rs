//! Nodes that talk through a real broker on loopback.

pub mod border;
pub mod broker;
pub mod stream;
