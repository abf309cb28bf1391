#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

// A module imports only from the groups above its own.
mod clock;
mod collections;
mod config;
mod contain;
mod error;
mod geometry;
mod id;
mod sync;

mod spatial;

mod world;

mod ingest;
mod interest;
mod view;

mod event;
mod metrics;

mod interaction;
mod replication;
mod resolver;

mod manager;

#[cfg(feature = "inspector")]
mod inspector;

pub use clock::Clock;
pub use config::Config;
pub use contain::Panic;
pub use error::{Error, ErrorKind, Refused, Result};
pub use event::{Event, EventKind, Subscription};
pub use geometry::Position;
pub use id::{EntityId, GroupId, PlayerId, Registration, SceneId};
#[cfg(feature = "inspector")]
pub use inspector::{Inspector, InspectorOptions};
pub use interaction::{
    Actor, ActorList, Draft, Interaction, Interactions, Meeting, Press, PressOutcome,
};
pub use interaction::{Snapshot, StepReport, Sweeper, conditions};
pub use interest::{InterestChain, Offers, Resolution, Rule, Source, rule_fn, source_fn};
pub use manager::{Batch, Builder, InterestManager, Stats};
pub use metrics::TickReport;
pub use replication::{Packet, PacketId, ReplicationRate, Replicator, Sending};
pub use resolver::{Caller, Explanation, Reason, Resolver, ResolverHandle};
pub use spatial::VectorLevel;
pub use view::{Delta, Exit, ExitReason, Seen, SeenIter, View, ViewIter, Viewer, WaitError};
pub use world::{Entity, EntityRef, Interest, Player, PlayerRef, Viewpoint, World, Zone};
