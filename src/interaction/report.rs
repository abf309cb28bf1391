//! What one step did.

use std::fmt;

use super::draft::ActorChanges;
use super::snapshot::Snapshot;
use crate::contain::Panic;
use crate::error::Error;
use crate::id::EntityId;

/// What went on in a step, besides the changes to its actors.
#[derive(Default)]
pub(super) struct StepLog {
    pub fired: usize,
    pub missed: Vec<EntityId>,
    pub faults: Vec<Error>,
    pub panics: Vec<Panic>,
}

/// What one step of a [`Sweeper`](crate::Sweeper) did. Each list of actors is in list order.
pub struct StepReport<A> {
    pub(super) snapshot: Snapshot<A>,
    pub(super) changes: ActorChanges<A>,
    pub(super) log: StepLog,
}

impl<A> StepReport<A> {
    /// What the step published.
    pub fn snapshot(&self) -> &Snapshot<A> {
        &self.snapshot
    }

    /// How many rules fired, in the sweep and by presses.
    pub fn fired(&self) -> usize {
        self.log.fired
    }

    /// The actors that spawned and are still alive.
    pub fn spawned(&self) -> impl ExactSizeIterator<Item = (EntityId, &A)> {
        self.actors(&self.changes.spawned)
    }

    /// The other living actors that an edit, your closure or an effect borrowed mutably.
    pub fn changed(&self) -> impl ExactSizeIterator<Item = (EntityId, &A)> {
        self.actors(&self.changes.changed)
    }

    /// The actors that died, with their last values. An id may be here and have spawned again.
    pub fn died(&self) -> impl ExactSizeIterator<Item = (EntityId, &A)> {
        self.changes.died.iter().map(|(id, actor)| (*id, &**actor))
    }

    /// The ids of updates and kills that found no such actor, as when one races a death.
    pub fn missed(&self) -> &[EntityId] {
        &self.log.missed
    }

    /// Each actor that the sweep left out for a bad position or radius.
    pub fn faults(&self) -> &[Error] {
        &self.log.faults
    }

    /// Each edit, press, closure or sweep that panicked and was undone, and each panic in an
    /// actor's own code elsewhere in the step.
    ///
    /// Last come the panics in a waker or an actor's `Drop` since the report before, on any thread.
    /// Those undo nothing, and at most 16 different ones are given.
    pub fn panics(&self) -> &[Panic] {
        &self.log.panics
    }

    /// The inline size of the actors that were cloned to keep snapshots and checkpoints intact.
    pub fn bytes_copied(&self) -> usize {
        self.snapshot.0.chunks.bytes_copied
    }

    fn actors(&self, indexes: &[usize]) -> impl ExactSizeIterator<Item = (EntityId, &A)> {
        indexes.iter().map(|&index| self.snapshot.0.chunks.get(index).expect("it was published"))
    }
}

impl<A> fmt::Debug for StepReport<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StepReport")
            .field("step", &self.snapshot.step())
            .field("fired", &self.fired())
            .field("spawned", &self.spawned().len())
            .field("changed", &self.changed().len())
            .field("died", &self.died().len())
            .field("faults", &self.faults())
            .field("panics", &self.panics())
            .finish()
    }
}
