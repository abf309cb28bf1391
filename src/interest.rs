//! Decides what one player sees: gather, judge, key, cut, emit.

mod candidates;
mod cap;
mod chain;
mod emit;
mod facts;
mod flags;
mod gather;
mod hysteresis;
mod judge;
mod marks;
mod pipeline;
mod priority;
mod rule;
mod source;

pub(crate) use candidates::Candidates;
pub(crate) use chain::Decider;
pub use chain::{InterestChain, Resolution};

pub(crate) use emit::ViewBuffers;
pub(crate) use hysteresis::Hysteresis;
pub(crate) use pipeline::SearchHint;
pub use rule::{Rule, rule_fn};
pub use source::{Offers, Source, source_fn};
