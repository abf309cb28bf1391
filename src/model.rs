//! What users describe: entities, players, zones and occluders, and the writes that change them.
//!
//! These are plain values. They name each other by the user's ids, and know nothing of ticks, slots
//! or threads. Each has a `validate` that checks all that can be checked without a world, and
//! nothing is stored before it has passed. So later modules never meet a NaN or a negative size.
//!
//! ```text
//! Entity ── position
//!       └── Arc<EntityData> ── payload, kind
//!                          └── Arc<Attributes> ── scene, parent, owner, audience, range, boost ..
//! ```
//!
//! An entity is split by how often each piece changes. A move replaces only the position, so every
//! tick shares the same data, and a new payload shares the same attributes.
#![deny(clippy::wildcard_enum_match_arm)]

mod access;
mod entity;
#[cfg(feature = "cluster")]
mod hand_over;
mod interest;
mod occluder;
mod part;
mod player;
mod sight;
mod write;
mod zone;

pub(crate) use access::{Access, PartReader};
pub use entity::Entity;
pub(crate) use entity::{Attributes, EntityData, MAX_DEPTH};
#[cfg(feature = "cluster")]
pub(crate) use hand_over::HandOver;
#[cfg(feature = "cluster")]
pub use hand_over::{HandOverOutcome, Peer};
pub use interest::Interest;
pub use occluder::Occluder;
pub(crate) use part::{ChangedParts, MOST_PARTS};
pub use part::{Part, Parts};
pub(crate) use player::PlayerEdit;
pub use player::{Player, Viewpoint};
pub use sight::Sight;
pub(crate) use sight::{Body, Spotter};
pub(crate) use write::Write;
pub use zone::Zone;
