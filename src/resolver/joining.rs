//! The resolver as a node of a cluster.

use super::Resolver;
use crate::cluster::{Link, Node, NodeOptions, NodeProtocol, Protocol, TickChanges};
use crate::error::{Error, ErrorKind, Result};
use crate::event::Events;
use crate::index::PlayerIndex;
use crate::ingest::{GivenFamily, Pending};

pub(super) struct Membership<T> {
    /// It is a trait object so that a program which never joins does not compile the protocol.
    protocol: Option<Box<dyn Protocol<T>>>,
    /// The hand-overs among this tick's writes.
    given: Vec<GivenFamily>,
}

impl<T> Default for Membership<T> {
    fn default() -> Self {
        Self { protocol: None, given: Vec::new() }
    }
}

impl<T> Membership<T> {
    /// Keeps the hand-overs, and returns the rest.
    pub fn take_given(&mut self, mut pending: Pending) -> Pending {
        self.given = std::mem::take(&mut pending.given);
        pending
    }

    pub fn end(&mut self) {
        *self = Self::default();
    }
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Makes it a node of the cluster at the other end of `link`, until it is dropped or its manager
    /// is disposed of. From now on each tick takes in what the peers sent, and sends them what they
    /// want of its changes. [`cluster`](crate::cluster) has an example.
    ///
    /// # Errors
    /// If an option is invalid, it has joined already, or the manager was disposed of.
    pub fn join(&mut self, link: impl Link, options: NodeOptions<T>) -> Result<Node> {
        if self.shared.ingest.is_disposed() {
            return Err(Error::disposed());
        }
        if self.membership.protocol.is_some() {
            let message = "the resolver has joined a cluster already";
            return Err(Error::new(ErrorKind::AlreadyRegistered, message));
        }
        let config = &self.shared.ingest.config;
        let yields_all = self.chain.source().has_all;
        let meter = self.reporting.meter();
        let protocol = NodeProtocol::new(Box::new(link), options, config, yields_all, meter)?;
        let node = protocol.node();
        self.membership.protocol = Some(Box::new(protocol));
        Ok(node)
    }

    /// Those of `ids` that are ghosts, each with its owner. Unless it has joined, it neither reads
    /// `ids` nor takes a lock.
    #[cfg(all(feature = "inspector", not(loom)))]
    pub(crate) fn ghosts_among(
        &self,
        ids: impl Iterator<Item = crate::id::EntityId>,
    ) -> Vec<(crate::id::EntityId, crate::model::Peer)> {
        if self.membership.protocol.is_none() {
            return Vec::new();
        }
        self.shared.ingest.foreign_owners(&Vec::from_iter(ids))
    }

    pub(super) fn receive_from_peers(&mut self, events: &mut Events) {
        if let Some(protocol) = &mut self.membership.protocol {
            protocol.receive(&self.shared.ingest, &self.world, events);
        }
    }

    /// Call it before any player who is due has been resolved.
    pub(super) fn send_to_peers(&mut self, has_work: bool, events: &mut Events) {
        let Some(protocol) = &mut self.membership.protocol else { return };
        let mut changes = None;
        if has_work {
            let due = self.outputs.iter().enumerate().filter(|(_, output)| output.is_due);
            changes = Some(TickChanges {
                due_players: due.map(|(index, _)| PlayerIndex::new(index)).collect(),
                given: std::mem::take(&mut self.membership.given),
            });
        }
        protocol.send(&self.shared.ingest, &self.world, changes, events);
    }
}
