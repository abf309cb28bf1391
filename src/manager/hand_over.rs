//! The manager's calls about which node of a cluster owns an entity.

use super::{Batch, InterestManager};
use crate::error::Result;
use crate::id::{EntityId, NodeId};
use crate::model::{HandOver, Peer, Write};

/// Several servers.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Gives a root and its descendants to another node, with no exit or enter in any view. `cargo`
    /// is your private state, of up to 1 MiB, which only the heir gets.
    ///
    /// Earlier writes to the family travel with it. Later ones are refused, until two leases after
    /// the outcome or until it is handed back. The heir hears [`Event::Adopted`](crate::Event::Adopted),
    /// and this node [`Event::HandedOver`](crate::Event::HandedOver). [`cluster`](crate::cluster) has an example.
    ///
    /// # Errors
    /// If `root` does not exist, is a child or is a ghost, or if `heir` is not a live peer.
    #[doc(alias("migrate", "transfer_authority"))]
    pub fn hand_over(&self, root: EntityId, heir: NodeId, cargo: Vec<u8>) -> Result<()> {
        self.write(Write::HandOver(Box::new(HandOver { root, heir, cargo }))).map(drop)
    }

    /// The peer that owns an entity which is a ghost here, or that this node has lately handed it
    /// to. `None` if it is this node's own, or is unknown here.
    pub fn owning_peer(&self, id: EntityId) -> Option<Peer> {
        self.shared.ingest.foreign_owner(id)
    }
}

impl<T> Batch<T> {
    /// See [`InterestManager::hand_over`].
    pub fn hand_over(&mut self, root: EntityId, heir: NodeId, cargo: Vec<u8>) -> &mut Self {
        self.push(Write::HandOver(Box::new(HandOver { root, heir, cargo })))
    }
}
