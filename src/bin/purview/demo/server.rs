//! One manager of the arena, which is alone or is a node of a cluster.

use purview::cluster::{Link, Node, NodeOptions, NodeStats};
use purview::{Builder, InterestManager, Resolver, Result};

use super::telemetry::Telemetry;

/// What every manager of the arena is built with.
pub fn settings() -> Builder {
    InterestManager::builder().view_distance(60.0).hysteresis(6.0).cap(96)
}

/// What the node at this index goes by, to its peers and to the user.
pub fn node_name(index: usize) -> String {
    format!("region-{}", index + 1)
}

#[derive(Clone)]
pub struct Server {
    pub manager: InterestManager,
    pub node: Option<Node>,
}

impl Server {
    pub fn alone(telemetry: Option<&Telemetry>) -> Result<(Self, Resolver)> {
        let (manager, resolver) = build(telemetry, None)?;
        Ok((Self { manager, node: None }, resolver))
    }

    /// A node on each link.
    pub fn cluster(
        links: impl IntoIterator<Item = impl Link>,
        telemetry: Option<&Telemetry>,
    ) -> Result<Vec<(Self, Resolver)>> {
        let mut servers = Vec::new();
        for (index, link) in links.into_iter().enumerate() {
            let name = node_name(index);
            let (manager, mut resolver) = build(telemetry, Some(&name))?;
            let node = resolver.join(link, NodeOptions::new("purview demo 1").with_name(&name))?;
            servers.push((Self { manager, node: Some(node) }, resolver));
        }
        Ok(servers)
    }

    /// The tick after the one that may be under way, which has seen every write so far.
    pub fn first_tick_with_every_write(&self) -> u64 {
        self.manager.stats().tick() + 2
    }

    /// All zero for a server that is alone.
    pub fn node_stats(&self) -> NodeStats {
        self.node.as_ref().map(Node::stats).unwrap_or_default()
    }

    /// Its entities that are not ghosts. While hand-overs are under way it may be a few out.
    pub fn owned_entities(&self) -> usize {
        self.manager.stats().entities().saturating_sub(self.node_stats().ghosts())
    }
}

fn build(
    telemetry: Option<&Telemetry>,
    node_name: Option<&str>,
) -> Result<(InterestManager, Resolver)> {
    match telemetry {
        Some(telemetry) => settings().meter(&telemetry.meter(node_name)).build(),
        None => settings().build(),
    }
}
