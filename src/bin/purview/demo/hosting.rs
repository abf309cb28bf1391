//! Builds the servers that the user asked for, and their inspectors.

use std::io::{self, Write};

use purview::cluster::LocalNetwork;
use purview::{Inspector, Resolver};
use tokio::runtime::Runtime;

use super::Options;
use super::broker::Broker;
use super::server::{Server, node_name};
use super::telemetry::Telemetry;
use crate::Failure;

/// It must be kept for as long as the resolvers run.
pub struct Hosting {
    pub servers: Vec<Server>,
    inspectors: Vec<Inspector>,
    /// What links over a broker run on.
    _runtime: Option<Runtime>,
}

impl Hosting {
    /// Returns each server's resolver too.
    pub fn new(
        options: &Options,
        telemetry: Option<&Telemetry>,
    ) -> Result<(Self, Vec<Resolver>), Failure> {
        let mut runtime = None;
        let built = match (options.nodes, &options.nats) {
            (None, _) => vec![Server::alone(telemetry)?],
            (Some(count), None) => {
                let network = LocalNetwork::new();
                Server::cluster((0..count).map(|_| network.link()), telemetry)?
            }
            (Some(count), Some(url)) => {
                let (links_runtime, links) = Broker::from_url(url)?.links(count)?;
                runtime = Some(links_runtime);
                Server::cluster(links, telemetry)?
            }
        };
        let (servers, mut resolvers): (Vec<_>, Vec<_>) = built.into_iter().unzip();
        let mut inspectors = Vec::new();
        for (index, resolver) in (0..).zip(&mut resolvers) {
            inspectors.push(resolver.inspect(options.listen.nth_options(index)?)?);
        }
        Ok((Self { servers, inspectors, _runtime: runtime }, resolvers))
    }

    /// Tells the user where each inspector is.
    pub fn announce(&self) -> io::Result<()> {
        let mut lines = String::new();
        for (index, inspector) in self.inspectors.iter().enumerate() {
            lines += &format!("inspector: {}", inspector.url());
            if self.servers[index].node.is_some() {
                lines += &format!(" ({})", node_name(index));
            }
            lines.push('\n');
        }
        io::stderr().write_all(lines.as_bytes())
    }
}
