//! Another node of a cluster, and the write that gives it a family of entities.

use std::fmt;

use crate::error::{Check, ErrorKind, Result};
use crate::id::{EntityId, NodeId};
use crate::sync::Arc;

const MOST_CARGO_BYTES: usize = 1 << 20;

/// Another node of the cluster. It displays as `node 7 ("west")`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Peer {
    pub(crate) id: NodeId,
    pub(crate) name: Arc<str>,
}

impl Peer {
    /// What stands for this run of it.
    pub fn id(&self) -> NodeId {
        self.id
    }

    /// The [name](crate::cluster::NodeOptions::with_name) that it joined with.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.id, self.name)
    }
}

/// What became of a [hand-over](crate::InterestManager::hand_over), as its giver hears of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum HandOverOutcome {
    /// The heir has adopted the family.
    Delivered,
    /// The heir expired first, so it may or may not have the family, which this node no longer
    /// shows. `Delivered` may still follow, until you [abandon](crate::cluster::Node::abandon) it.
    InDoubt,
    /// It was never offered, and this node owns it again: the codec refused a payload, or it
    /// would take what is in flight to this heir past 32 MiB.
    Kept,
}

pub(crate) struct HandOver {
    pub root: EntityId,
    pub heir: NodeId,
    pub cargo: Vec<u8>,
}

impl HandOver {
    pub fn validate(&self) -> Result<()> {
        let check = Check(ErrorKind::LimitExceeded, self.root);
        check.at_most("the length of the cargo", self.cargo.len(), MOST_CARGO_BYTES)
    }
}
