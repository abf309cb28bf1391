//! One seamless world on several servers.
//!
//! Each process, a *node*, owns some entities and some players, anywhere in the world. Others'
//! entities that its players might see appear in its manager as read-only *ghosts*, so writers and
//! readers use the same API as on one server. The crate's docs have the
//! [promises](crate#several-servers). `docs/cluster.md` has what you must do to keep them, and what
//! can be lost.
//!
//! ```
//! use purview::cluster::{LocalNetwork, NodeOptions};
//! use purview::{Entity, EntityId, ErrorKind, InterestManager, Player, PlayerId};
//!
//! // Between processes, use a `NatsLink`.
//! let network = LocalNetwork::new();
//! let (west, mut west_resolver) = InterestManager::<u32>::builder().build()?;
//! let (east, mut east_resolver) = InterestManager::<u32>::builder().build()?;
//! west_resolver.join(network.link(), NodeOptions::new("my game 1").with_name("west"))?;
//! let east_node = east_resolver.join(network.link(), NodeOptions::new("my game 1").with_name("east"))?;
//! let mut run = |ticks| {
//!     for _ in 0..ticks {
//!         west_resolver.tick();
//!         east_resolver.tick();
//!     }
//! };
//!
//! let wolf = EntityId(7);
//! west.update_entity(wolf, Entity::new([-5.0, 0.0], 100))?;
//! let viewer = east.register_player(PlayerId(1), Player::at([5.0, 0.0]))?;
//! run(4);
//! assert!(viewer.view().contains(wolf));
//! assert_eq!(east.move_entity(wolf, [1.0, 0.0]).unwrap_err().kind(), ErrorKind::NotOwner);
//!
//! west.hand_over(wolf, east_node.id(), b"hungry".to_vec())?;
//! run(1);
//! east.move_entity(wolf, [1.0, 0.0])?;
//! # Ok::<(), purview::Error>(())
//! ```

mod area;
mod buckets;
mod catalogue;
mod claims;
mod contents;
mod demand;
mod expiring;
mod exporter;
mod exports;
mod fragments;
mod ghosts;
mod hand_overs;
mod lattice;
mod link;
mod local;
mod metrics;
#[cfg(all(feature = "nats", not(loom)))]
mod nats;
mod node;
mod options;
mod peer_set;
mod peers;
mod protocol;
mod queue;
mod stats;
mod stream;
mod want;
mod wanting;
mod wire;

/// The version whose `Client` [`NatsLink::new`] takes.
#[cfg(all(feature = "nats", not(loom)))]
pub use async_nats;

pub use self::link::Link;
pub use self::local::{LocalLink, LocalNetwork};
#[cfg(all(feature = "nats", not(loom)))]
pub use self::nats::NatsLink;
pub use self::node::Node;
pub use self::options::NodeOptions;
pub(crate) use self::protocol::{NodeProtocol, Protocol, TickChanges};
pub use self::stats::{NodeStats, RefusalCause};
pub use self::want::Want;
pub use crate::id::NodeId;
pub use crate::model::{HandOverOutcome, Peer};
