//! One seamless world on several servers.

mod area;
mod lattice;
mod want;
