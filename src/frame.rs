//! What a tick publishes.

mod publisher;

pub(crate) use publisher::{Poll, Publisher, Waiter};
