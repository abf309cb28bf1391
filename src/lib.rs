//! The concurrent core that a multiplayer game server embeds to decide who sees what, and what
//! happens when things meet. Many threads write, one owner computes, and everyone reads immutable
//! snapshots.
//!
//! | To | Start at |
//! |---|---|
//! | Write entities, players and zones from any thread | [`InterestManager`], [`Batch`], [`Writer`] |
//! | Turn them into views, by hand or on a thread | [`Resolver`] |
//! | Read one player's view and deltas, without a lock | [`Viewer`] |
//! | Ask what or who is near a place | [`Frame`] |
//! | Hide what is behind a wall, and share a team's vision | [`Sight`], [`Occluder`], [`Entity::spots_for`] |
//! | Change who sees what, or ask why | [`InterestChain`], [`Resolver::explain`] |
//! | Decide what fits in this packet, over a stream or datagrams | [`Replicator`], [`Replica`], [`Part`] |
//! | Say what happens when things meet | [`Interactions`], [`ActorList`] |
//!
//! ```
//! use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
//!
//! let (manager, mut resolver) = InterestManager::builder().view_distance(50.0).build()?;
//! let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
//! manager.update_entity(EntityId(7), Entity::new([10.0, 0.0], "Sera"))?;
//! resolver.tick();
//!
//! assert!(viewer.view().iter().map(|seen| *seen.data()).eq(["Sera"]));
//! # Ok::<(), purview::Error>(())
//! ```
//!
//! The feature `serde` loads [`Config`], `tracing` gives spans and warnings, `inspector` adds a live
//! page through `Resolver::inspect`, `cluster` and `nats` spread one world over several servers
//! through `Resolver::join`, and `cli` builds the `purview` command. With `--cfg loom` the crate is
//! built on loom's types, so that your own models can check your use of it. The manual is in the
//! package's folder `docs/`, and starts with `guide.md`.
//!
#![cfg_attr(doc, doc = include_str!("../docs/promises.md"))]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

// `docs/architecture.md` gives the order in which these may import each other, and a test keeps it.
mod cache;
mod clock;
mod collections;
mod config;
mod contain;
mod error;
mod event;
mod frame;
mod geometry;
mod id;
mod index;
mod ingest;
mod interaction;
mod interest;
mod manager;
mod metrics;
mod model;
mod occlusion;
mod query;
mod ranking;
mod replication;
mod resolver;
mod reuse;
mod signal;
mod simd;
mod spatial;
mod sync;
mod trace;
mod view;
mod watch;
mod world;

#[cfg(feature = "cluster")]
pub mod cluster;
#[cfg(all(feature = "nats", loom))]
compile_error!("Purview's feature `nats` needs real sockets: turn it off under `--cfg loom`");

#[cfg(all(feature = "inspector", not(loom)))]
mod inspector;
#[cfg(all(feature = "inspector", loom))]
compile_error!(
    "Purview's features `inspector` and `cli` need real sockets and threads: turn them off under `--cfg loom`"
);

/// Compiles the largest calls for the payload `()` in this crate. Rustc then links other crates to
/// the `#[inline(never)]` functions among them, so the command and each example and test need not
/// compile those again. It is only for `cli`, whose command has that payload in any case.
#[cfg(feature = "cli")]
#[expect(dead_code, reason = "a static is compiled even if nothing uses it")]
static SHARED_CALLS: fn(Builder, Batch) -> Result<TickReport> = |builder, batch| {
    let (manager, mut resolver) = builder.build()?;
    manager.apply(batch)?;
    Ok(resolver.tick())
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "nats"))]
#[doc = include_str!("../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../docs/visibility.md")]
struct Visibility;

#[cfg(doctest)]
#[doc = include_str!("../docs/gameplay.md")]
struct Gameplay;

#[cfg(doctest)]
#[doc = include_str!("../docs/interactions.md")]
struct InteractionsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/sight.md")]
struct LineOfSight;

#[cfg(doctest)]
#[doc = include_str!("../docs/replication.md")]
struct Replication;

#[cfg(doctest)]
#[doc = include_str!("../docs/observability.md")]
struct Observability;

#[cfg(all(doctest, feature = "inspector"))]
#[doc = include_str!("../docs/inspector.md")]
struct InspectorPage;

/// The version that [`Viewer::deltas`] comes from, for its `select!` and its errors.
pub use crossbeam_channel;
/// The version whose `Meter` [`Builder::meter`] takes.
pub use opentelemetry;

pub use clock::Clock;
pub use config::Config;
pub use contain::Panic;
pub use error::{Error, ErrorKind, Refused, Result};
pub use event::{Event, EventKind, Subscription};
pub use frame::{Attachment, Exit, ExitReason};
pub use geometry::Position;
pub use id::{EntityId, GroupId, OccluderId, PlayerId, Registration, SceneId};
#[cfg(all(feature = "inspector", not(loom)))]
pub use inspector::{Inspector, InspectorOptions};
pub use interaction::{
    Actor, ActorList, Draft, Interaction, Interactions, Meeting, Press, PressOutcome,
};
pub use interaction::{Snapshot, StepReport, Sweeper, conditions};
pub use interest::{InterestChain, Offers, Resolution, Rule, Source, rule_fn, source_fn};
pub use manager::{Batch, Builder, InterestManager, Stats, Writer};
pub use metrics::TickReport;
pub use model::{Entity, Interest, Occluder, Part, Parts, Player, Sight, Viewpoint, Zone};
pub use query::{Frame, Nearby};
pub use replication::{
    Packet, PacketEntry, PacketId, Replica, ReplicationRate, Replicator, ReplicatorStats, Sending,
};
pub use resolver::{Caller, Explanation, Reason, Resolver, ResolverHandle};
pub use simd::VectorLevel;
pub use view::{Delta, Seen, SeenIter, View, ViewIter, Viewer, WaitError};
pub use world::{EntityRef, PlayerRef, World};
