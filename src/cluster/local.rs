//! Links between nodes in one process.

use std::collections::BTreeMap;
use std::fmt;

use super::link::Link;
use super::queue::Queue;
use crate::id::NodeId;
use crate::sync::{Arc, Mutex, lock};

/// Joins nodes in one process, for tests and demos. Clones share one network.
///
/// A fragment arrives at once, unless 128 MiB are waiting for its node already.
#[derive(Clone, Default)]
pub struct LocalNetwork(Arc<Mutex<Inboxes>>);

#[derive(Default)]
struct Inboxes {
    by_node: BTreeMap<NodeId, Queue>,
    last_id: u64,
}

impl LocalNetwork {
    /// A network with no nodes.
    pub fn new() -> Self {
        Self::default()
    }

    /// A link for a new node. Ids count from 1.
    pub fn link(&self) -> LocalLink {
        let mut inboxes = lock(&self.0);
        inboxes.last_id += 1;
        let id = NodeId(inboxes.last_id);
        inboxes.by_node.insert(id, Queue::default());
        LocalLink { network: self.clone(), id }
    }
}

/// One node's end of a [`LocalNetwork`].
#[derive(Debug)]
pub struct LocalLink {
    network: LocalNetwork,
    id: NodeId,
}

impl Link for LocalLink {
    fn node_id(&self) -> NodeId {
        self.id
    }

    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool {
        let inboxes = &mut lock(&self.network.0).by_node;
        if let Some(to) = to {
            return inboxes.get_mut(&to).is_none_or(|inbox| inbox.push((), fragment));
        }
        let mut has_room = true;
        for (_, inbox) in inboxes.iter_mut().filter(|(id, _)| **id != self.id) {
            has_room &= inbox.push((), fragment.clone());
        }
        has_room
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        let ((), fragment) = lock(&self.network.0).by_node.get_mut(&self.id)?.pop()?;
        Some(fragment)
    }
}

impl Drop for LocalLink {
    fn drop(&mut self) {
        lock(&self.network.0).by_node.remove(&self.id);
    }
}

impl fmt::Debug for LocalNetwork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalNetwork").finish_non_exhaustive()
    }
}
