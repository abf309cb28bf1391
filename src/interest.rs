//! Decides what one player sees.
//!
//! The user's [`InterestChain`] is a plain value: a [`Source`], [`Rule`]s and a fallback. A
//! [`Pipeline`] runs it for one player at a time, in four stages. Each stage is a file, and opens
//! with what it reads and what it writes.
//!
//! ```text
//!            ┌──────────────── a wider search, if the cut is in doubt ──────────────┐
//!            ▼                                                                      │
//! world ─► gather ─► Candidates ─► filter ─► Candidates, with verdicts and tiers ─► select ─► Selection
//!                                                          │                                    │
//!                                                          └─────────────► emit ◄───────────────┘
//!                                                                           └─► the view
//! ```
//!
//! For a player who has a sight, `filter` runs a fifth stage, `look`, where the rule `range` stands.
//!
//! Always true:
//!
//! - The stages only read the world, so any number of threads can resolve players at once.
//! - The view is what judging every entity and sorting would give. The width of a search, the
//!   hints and the vector level affect only speed.
//! - Under a local chain, the view depends on nothing but what `gather` lists as read, and the
//!   occluders around the shafts that `look` tests.
//! - `filter` is the only code that runs the rules, for ticks and for explanations alike.
//!
//! Most candidates are *plain*: a search found them in range or revealed, and they have no
//! restriction or child. But for sight, no built-in rule has an opinion of those, so they are handled a
//! vector at a time. The others are *special*, and are handled one by one.

mod bonus;
mod built_in;
mod candidates;
mod chain;
mod diagnosis;
mod emit;
mod filter;
mod gather;
mod hysteresis;
mod look;
mod pipeline;
mod priority;
mod rule;
mod search;
mod select;
mod slot_scratch;
mod source;

pub(crate) use built_in::{is_in_range, is_revealed_without_spotters, range_of};
pub use chain::InterestChain;
pub(crate) use diagnosis::Decider;
pub use diagnosis::Resolution;
pub(crate) use emit::ViewBuffers;
pub(crate) use hysteresis::Hysteresis;
pub(crate) use look::{Perception, perceive};
pub(crate) use pipeline::{Pipeline, PlayerMemory};
pub(crate) use priority::PriorityFormula;
pub use rule::{Rule, rule_fn};
pub(crate) use slot_scratch::ViewAge;
pub use source::{Offers, Source, source_fn};
