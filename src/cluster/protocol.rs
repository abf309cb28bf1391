//! One node's side of the protocol. It does no I/O and reads no clock: time is its own ticks.
//!
//! No rule, cap or priority is distributed. Each node resolves its own players with the ordinary
//! chain, so it is exact if all that they could observe is in its world. That is what *wants* say.
//!
//! ```text
//!            receiving, before intake                      sending, after the index
//!
//!        ┌─► Claims ─► Ghosts ─────► ingest ─► the world ─┬─► Wanting ───────────────┐
//! link ──┼─► offers ─► HandOvers ──►                      ├─► HandOvers: offers ─────┼─► link
//!        └─► wants ───────────────────────────────────────┴─► Catalogue ─► Exports ──┘
//! ```
//!
//! Each tick sends each peer one message, and a peer applies a message whole, before one tick of
//! its own. `stream` keeps them in order.
//!
//! Always true:
//!
//! - A peer's claims are just what it was exporting to this node, at the last tick that was applied.
//! - The read-only entries in `ingest` are the ghosts, and the frozen entities that are not in doubt.
//! - An id has at most one owner. `hand_overs` has the argument.

mod receiving;
mod sending;

use opentelemetry::metrics::Meter;

use super::area::Scale;
use super::exporter::Exporter;
use super::fragments::Signature;
use super::ghosts::Ghosts;
use super::hand_overs::HandOvers;
use super::link::Link;
use super::metrics::NodeMetrics;
use super::node::{Exchange, Node};
use super::options::{Codec, NodeOptions};
use super::peers::Peers;
use super::stats::{NodeStats, RefusalCause};
use super::wanting::Wanting;
use crate::collections::{HashSet, Trim};
use crate::config::Config;
use crate::contain::{Contained, contain};
use crate::error::Result;
use crate::event::Events;
use crate::id::EntityId;
use crate::index::PlayerIndex;
use crate::ingest::{GivenFamily, Ingest};
use crate::sync::Arc;
use crate::view::Connection;
use crate::world::World;

pub(crate) type NodeIngest<T> = Ingest<T, Arc<Connection<T>>>;

/// What a tick with work changed, beyond what the world lists.
pub(crate) struct TickChanges {
    pub due_players: Vec<PlayerIndex>,
    pub given: Vec<GivenFamily>,
}

/// What a tick calls, once each.
pub(crate) trait Protocol<T>: Send + Sync {
    /// Call it before the epoch is closed, once the world has this tick's number.
    fn receive(&mut self, ingest: &NodeIngest<T>, world: &World<T>, events: &mut Events);

    /// Call it once the world has been derived. `changes` is `None` in a tick with no work.
    fn send(
        &mut self,
        ingest: &NodeIngest<T>,
        world: &World<T>,
        changes: Option<TickChanges>,
        events: &mut Events,
    );
}

pub(crate) struct NodeProtocol<T> {
    link: Contained<Box<dyn Link>>,
    codec: Codec<T>,
    signature: Signature,
    name: String,
    lease: u64,
    /// The ticks in which it has sent.
    age: u64,

    peers: Peers<T>,
    ghosts: Ghosts,
    hand_overs: HandOvers,
    wanting: Wanting,
    exporter: Exporter<T>,

    node: Node,
    stats: NodeStats,
    metrics: Option<NodeMetrics>,
}

impl<T: 'static> NodeProtocol<T> {
    /// `yields_all` says whether the chain's source yields every entity.
    pub fn new(
        link: Box<dyn Link>,
        options: NodeOptions<T>,
        config: &Config,
        yields_all: bool,
        meter: Option<&Meter>,
    ) -> Result<Self> {
        options.validate()?;
        let signature =
            Signature { node: link.node_id(), fingerprint: options.fingerprint(config) };
        let lease = options.lease.into();
        Ok(Self {
            link: Contained::new(link),
            codec: options.codec,
            signature,
            name: options.name,
            lease,
            age: 0,
            peers: Peers::default(),
            ghosts: Ghosts::new(lease),
            hand_overs: HandOvers::new(lease),
            wanting: Wanting::new(yields_all),
            exporter: Exporter::new(Scale::new(config)),
            node: Node::new(signature.node),
            stats: NodeStats::default(),
            metrics: meter.map(NodeMetrics::new),
        })
    }

    pub fn node(&self) -> Node {
        self.node.clone()
    }

    /// Tells the handles and the meter what this tick did.
    fn report(&mut self, now: u64) {
        let exports = &mut self.exporter.exports;
        for _ in 0..std::mem::take(&mut exports.unencodable) {
            self.stats.count(RefusalCause::Unencodable);
        }
        let mut live = Vec::from_iter(self.peers.all_live());
        self.stats.peers = live.len();
        self.stats.ghosts = self.ghosts.len() + self.hand_overs.shown_count();
        self.stats.lag_ticks = live.iter().map(|(_, state)| state.lag(now)).max().unwrap_or(0);
        live.sort_by_key(|(_, state)| state.since);
        let peers = live.into_iter().map(|(peer, _)| peer.clone()).collect();

        let mut exchange = self.node.exchange();
        exchange.stats = self.stats;
        exchange.peers = peers;
        update_set(&mut exchange.wanted, std::mem::take(&mut exports.wanted_changes));
        update_set(&mut exchange.in_doubt, std::mem::take(&mut self.hand_overs.doubt_changes));
        drop(exchange);

        if let Some(metrics) = &mut self.metrics {
            let _ = contain("the meter", || metrics.record(&self.stats));
        }
    }
}

/// Each change says whether its id is a member from then on.
fn update_set(set: &mut HashSet<EntityId>, changes: Vec<(EntityId, bool)>) {
    for (id, is_member) in changes {
        if is_member {
            set.insert(id);
        } else {
            set.remove(&id);
        }
    }
    set.trim();
}

impl<T: Send + Sync + 'static> Protocol<T> for NodeProtocol<T> {
    fn receive(&mut self, ingest: &NodeIngest<T>, world: &World<T>, events: &mut Events) {
        let arrivals = self.read_link(world.tick);
        self.act_on(arrivals, ingest, world, events);
    }

    fn send(
        &mut self,
        ingest: &NodeIngest<T>,
        world: &World<T>,
        changes: Option<TickChanges>,
        events: &mut Events,
    ) {
        let has_changes = changes.is_some();
        let TickChanges { due_players, given } =
            changes.unwrap_or(TickChanges { due_players: Vec::new(), given: Vec::new() });
        for family in given {
            self.offer(family, ingest, world, events);
        }
        self.update_wants(world, has_changes.then_some(&due_players));
        self.export(world, has_changes);
        self.send_messages(world.tick);
        self.report(world.tick);
    }
}

impl<T> Drop for NodeProtocol<T> {
    /// A node that has ended has no peers, and nothing of its is wanted.
    fn drop(&mut self) {
        let mut stats = self.stats;
        stats.peers = 0;
        stats.ghosts = 0;
        stats.lag_ticks = 0;
        *self.node.exchange() = Exchange { stats, ..Exchange::default() };
    }
}
