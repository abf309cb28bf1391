//! One seamless world on several servers.

mod area;
mod contents;
mod fragments;
mod lattice;
mod link;
mod local;
mod options;
mod queue;
mod stats;
mod stream;
mod want;
mod wanting;
mod wire;
