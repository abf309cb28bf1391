//! What happens when things meet: the table of rules, its sweep, and the shared list of actors.

mod actor;
mod broad;
mod cast;
mod chunks;
pub mod conditions;
mod draft;
mod edit;
mod guarded;
mod list;
mod press;
mod report;
mod rule;
mod snapshot;
mod sweep;
mod sweeper;
mod table;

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
