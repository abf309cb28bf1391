//! What a connection holds: its player's views and deltas, and the wait for the next tick.
//!
//! ```text
//! Viewer ── ViewReader ────► the latest frame ─► View ── pins one block and one table
//!       └── DeltaReceiver ◄─ a bounded channel ◄─ DeltaSender, which the resolver holds
//! ```
//!
//! Always true:
//!
//! - Reading a view takes no lock, and nothing here reads the resolver's mutable state.
//! - A [`View`] refers to its frame by slots. A [`Delta`] owns copies, so a queued one pins no
//!   frame. A [`Seen`] is an entry of either.
//! - Applied in order, the deltas in a channel lead to the view of the last one's tick.

mod connection;
mod delta;
mod entries;
mod ranked;
mod reader;
mod seen;
mod viewer;

pub(crate) use connection::{Connection, DeltaReceiver, DeltaSender};
pub use delta::Delta;
pub(crate) use entries::Entries;
pub use ranked::{View, ViewIter};
pub(crate) use reader::ViewReader;
pub use reader::WaitError;
pub(crate) use seen::Lacking;
pub use seen::{Seen, SeenIter};
pub use viewer::Viewer;
