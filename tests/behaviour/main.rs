//! What users can observe, one module per behaviour. It is one binary to keep linking short.

mod acks;
mod api;
mod batches;
#[cfg(all(feature = "nats", unix))]
mod broker;
mod chain;
mod channels;
#[cfg(feature = "cluster")]
mod cluster;
mod containment;
mod cost;
mod datagrams;
mod dispose;
mod errors;
mod events;
mod explanations;
mod gameplay;
#[cfg(feature = "inspector")]
mod inspector;
mod interactions;
mod metrics;
mod mounts;
mod oracle;
mod packets;
mod parts;
mod priorities;
mod ranking;
mod reports;
mod rules;
mod search;
mod sight;
#[cfg(feature = "serde")]
mod stored_config;
mod stress;
mod support;
mod threads;
mod two_channels;
mod views;
mod wakers;
mod watchdog;
mod workers;
mod writers;
mod zones;
