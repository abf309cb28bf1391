//! What a tick publishes. It never changes once it is published, and any thread may read it.
//!
//! ```text
//! Publisher ─► StoredFrame ─► Views ─► PublishedBlock ─► ViewBlock     the views of 128 players, as slots
//!                (tick)         │            │
//!                               └────────────┴─────────► EntityTable   what those slots stand for
//! ```
//!
//! Always true:
//!
//! - A tick publishes all views with one store, so a reader never sees parts of two ticks.
//! - A slot means something only in the table that it was published with.
//! - A view is stored unranked. Each reader ranks its own, on its own thread.
//! - A tick with no writes and no renumbering publishes the same `Views` again, under its own
//!   number. Any other tick shares the blocks in which it resolved no player, and pairs them with
//!   its own table.
//!
//! The resolver writes to a block or a table again only after its last reader has let go.
//!
//! [`ViewDiff`] is the one comparison of two views, and [`KnownView`] keeps a view for it without
//! keeping its frame.

mod block;
mod diff;
mod exit;
mod known;
mod lookup;
mod observers;
mod outlook;
mod publisher;
mod remounts;
mod views;

pub(crate) use block::{BLOCK_PLAYERS, ViewBlock, ViewColumns, ViewSpan};
pub(crate) use diff::ViewDiff;
pub use exit::{Exit, ExitReason};
pub(crate) use known::{Comparison, KnownView, Notes, Remounted};
pub(crate) use lookup::SlotLookup;
pub(crate) use outlook::{AccessRef, ViewpointGrid};
pub(crate) use publisher::{Poll, Publisher, Waiter};
pub use remounts::Attachment;
pub(crate) use remounts::Remounts;
pub(crate) use views::{PublishedBlock, StoredFrame, ViewGuess, ViewLocation, Views};
