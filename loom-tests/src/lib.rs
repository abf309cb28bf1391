//! Loom models of the library's own files, compiled here against a `sync` made of loom's types.
#![cfg(test)]
#![allow(
    dead_code,
    unused_imports,
    unexpected_cfgs,
    reason = "the models use only part of each shipped file"
)]

#[path = "../../src/view/board.rs"]
mod board;
#[path = "../../src/ingest/handover.rs"]
mod handover;
#[path = "../../src/ingest/ledger.rs"]
mod ledger;
#[path = "../../src/view/mailbox.rs"]
mod mailbox;
#[path = "../../src/world/spares.rs"]
mod spares;
#[path = "../../src/ingest/status.rs"]
mod status;

/// The actor list is compiled whole, with the plain modules that it uses.
#[path = "../../src"]
mod shipped {
    pub mod cache;
    pub mod collections;
    pub mod error;
    pub mod geometry;
    pub mod id;
    pub mod interaction;
    pub mod signal;
    pub mod spatial;
}
use shipped::*;

/// Catching panics here would also catch loom's own.
mod contain {
    #[derive(Debug)]
    pub enum Panic {}

    #[derive(Default)]
    pub struct PanicLog;

    impl PanicLog {
        pub fn contain(&self, _: &str, run: impl FnOnce()) {
            run();
        }

        pub fn take_unreported(&self) -> Vec<Panic> {
            Vec::new()
        }
    }

    pub fn catch<R>(_: impl std::fmt::Display, run: impl FnOnce() -> R) -> Result<R, Panic> {
        Ok(run())
    }
}

mod models;
mod sync;
