//! What happens when things meet: the table of rules, its sweep, and the shared list of actors.
//!
//! It has two halves, and the first needs no threads.
//!
//! ```text
//! Interactions ─► a sweep:  read the actors ─► BroadPhase finds candidates ─► fire them in order
//!                           over an ActorStore: plain slices, or a Draft
//!
//! ActorList ─► a queue ─► Sweeper ─► a step:  edits and presses ─► your closure ─► a sweep ─► publish
//! (any thread)                                all on the Draft                                 Snapshot
//! ```
//!
//! Always true:
//!
//! - A sweep fires what a plain double loop would, in the same order.
//! - A sweep's memory follows its actors, however many pairs they make.
//! - A press finds the target that a look at every actor would.
//! - A draft shares its chunks of actors with the snapshots, and copies a chunk before it writes to
//!   it. So a snapshot never changes, and keeping the old chunks is enough to undo a phase.
//! - A panic in user code undoes its edit, press or phase, and the rest of the step stands.

mod actor;
mod broad;
mod candidate;
mod chunks;
pub mod conditions;
mod draft;
mod edit;
mod guarded;
mod kind_pair;
mod layers;
mod list;
mod pairing;
mod press;
mod printing;
mod report;
mod rule;
mod snapshot;
mod span;
mod store;
mod sweep;
mod sweeper;
mod table;
mod targets;

pub use actor::Actor;
pub use draft::Draft;
pub use edit::Meeting;
pub use list::ActorList;
pub use press::{Press, PressOutcome};
pub use report::StepReport;
pub use rule::Interaction;
pub use snapshot::Snapshot;
pub use sweeper::Sweeper;
pub use table::Interactions;
