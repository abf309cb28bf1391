//! Nodes as real processes, over a real `nats-server`.
//!
//! Each test starts a broker of its own on loopback. They are ignored, so that the other tests need
//! no broker. This builds the example that some of them run, and runs them all:
//!
//! ```text
//! cargo test --workspace --all-features -- --ignored broker::
//! ```

// The tests.
mod example;
mod link;
mod nodes;
mod outages;

// What they run on.
mod child;
mod process;
mod remote;
mod server;
