//! One seamless world on several servers.

mod area;
mod fragments;
mod lattice;
mod stats;
mod want;
mod wire;
