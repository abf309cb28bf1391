//! Loom models of the library's own files, compiled here against a `sync` made of loom's types.
#![cfg(test)]
#![allow(dead_code, reason = "the models use only part of each shipped file")]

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

mod models;
mod sync;
