//! One seamless world on several servers.

mod area;
mod buckets;
mod catalogue;
mod claims;
mod contents;
mod demand;
mod expiring;
mod exporter;
mod exports;
mod fragments;
mod ghosts;
mod hand_overs;
mod lattice;
mod link;
mod local;
mod metrics;
mod node;
mod options;
mod peer_set;
mod peers;
mod queue;
mod stats;
mod stream;
mod want;
mod wanting;
mod wire;
