//! What a connection reads: views, deltas, and the wait for the next tick.

mod delta;
mod entries;
mod mailbox;
mod ranked;
mod seen;
mod viewer;

pub use delta::{Delta, Exit, ExitReason};
pub(crate) use entries::Entries;
pub(crate) use mailbox::{Inbox, Mailbox, Outbox};
pub use ranked::{View, ViewIter};
pub use seen::{Seen, SeenIter};
pub(crate) use viewer::{Connection, ViewReader};
pub use viewer::{Viewer, WaitError};
