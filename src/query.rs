//! What game logic asks of one tick: what is near a place, and who.
//!
//! A [`Frame`] is the user's handle to what a tick published. No rule or cap applies to its queries.
//!
//! ```text
//! Frame ─► StoredFrame ─► EntityTable ─► QueryIndex      entities, kept up to date once it is used
//!                     └─► Views ───────► ViewpointGrid   players, made anew for each tick that is asked
//! ```
//!
//! Always true:
//!
//! - A query only reads its frame, apart from making an index that is missing.
//! - Its answer is what measuring every entity or viewpoint and sorting would give.

mod finder;
mod frame;
mod nearby;

pub use frame::Frame;
pub use nearby::Nearby;
