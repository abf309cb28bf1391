//! How a node reaches the others.

use crate::id::NodeId;

/// Carries bytes between the nodes of one cluster. Implement it to use a transport of your own, or
/// to wrap another link in faults for a test.
///
/// It carries *fragments* of at most 256 KiB. It may lose, repeat or reorder them, each of which
/// costs a snapshot, but must not change one. Its methods are called during a tick, so none may
/// wait.
pub trait Link: Send + Sync + 'static {
    /// The node at this end. No other link may ever have had this id.
    fn node_id(&self) -> NodeId;

    /// Queues a fragment for one node, or with `None` for all. Returns false if it was dropped
    /// because a queue is full.
    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool;

    /// The next fragment that has arrived, if any has.
    fn receive(&mut self) -> Option<Vec<u8>>;
}
