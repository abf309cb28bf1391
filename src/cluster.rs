//! One seamless world on several servers.

mod area;
mod fragments;
mod lattice;
mod link;
mod local;
mod queue;
mod stats;
mod stream;
mod want;
mod wire;
