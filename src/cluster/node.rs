//! The handle to a node, and what it shares with the tick.

use std::fmt;

use super::stats::NodeStats;
use super::want::Want;
use crate::collections::HashSet;
use crate::id::{EntityId, NodeId};
use crate::model::Peer;
use crate::sync::{Arc, Mutex, MutexGuard, lock};

/// What any thread may ask of a node, from [`Resolver::join`](crate::Resolver::join). Its answers
/// are from the latest tick. Clones share one node, and dropping them all does not end it.
///
/// Hand-overs are writes, so they are the [manager's](crate::InterestManager::hand_over).
#[derive(Clone)]
pub struct Node {
    id: NodeId,
    exchange: Arc<Mutex<Exchange>>,
}

/// What the handles and the tick tell each other.
#[derive(Default)]
pub(super) struct Exchange {
    // From the tick.
    pub peers: Vec<Peer>,
    pub stats: NodeStats,
    pub wanted: HashSet<EntityId>,
    pub in_doubt: HashSet<EntityId>,

    // For the next tick.
    pub declared: Option<Vec<Want>>,
    pub abandoned: Vec<EntityId>,
}

impl Node {
    pub(super) fn new(id: NodeId) -> Self {
        Self { id, exchange: Arc::default() }
    }

    pub(super) fn exchange(&self) -> MutexGuard<'_, Exchange> {
        lock(&self.exchange)
    }

    /// What its peers know it by.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The live peers, in the order that they became so.
    pub fn peers(&self) -> Vec<Peer> {
        self.exchange().peers.clone()
    }

    /// The live peer with this [name](super::NodeOptions::with_name). For up to a lease after a
    /// peer's restart two have its name, and then this is the newer.
    pub fn peer_named(&self, name: &str) -> Option<Peer> {
        self.exchange().peers.iter().rfind(|peer| peer.name() == name).cloned()
    }

    /// What it has counted.
    pub fn stats(&self) -> NodeStats {
        self.exchange().stats
    }

    /// Whether some peer is sent this node's entity for the sake of a player who is not passive.
    ///
    /// [`observers`](crate::InterestManager::observers) lists only this node's players, so ask this
    /// too before you put a creature to sleep. It errs towards true, since peers are sent more than
    /// their players see.
    pub fn is_wanted(&self, entity: EntityId) -> bool {
        self.exchange().wanted.contains(&entity)
    }

    /// Asks for ghosts that no player here would bring: those that your own rules, sources or
    /// queries read from afar. From the next tick, it replaces what was declared before.
    ///
    /// ```
    /// use purview::cluster::{LocalNetwork, NodeOptions, Want};
    /// use purview::{EntityId, InterestManager};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    /// let node = resolver.join(LocalNetwork::new().link(), NodeOptions::new("my game 1"))?;
    /// let (quest_giver, tower) = (EntityId(900), [40.0, 10.0]);
    /// node.declare([Want::entity(quest_giver), Want::within(None, tower, 25.0)?]);
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn declare(&self, wants: impl IntoIterator<Item = Want>) {
        let wants = wants.into_iter().flat_map(Want::with_sceneless).collect();
        self.exchange().declared = Some(wants);
    }

    /// Stops offering a family whose hand-over is [in doubt](super::HandOverOutcome::InDoubt), and
    /// frees it. The heir may have it all the same, so it never becomes this node's again. Returns
    /// false, and does nothing, if no hand-over of `root` is in doubt.
    pub fn abandon(&self, root: EntityId) -> bool {
        let mut exchange = self.exchange();
        let is_in_doubt = exchange.in_doubt.remove(&root);
        if is_in_doubt {
            exchange.abandoned.push(root);
        }
        is_in_doubt
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("id", &self.id).finish_non_exhaustive()
    }
}
