//! The actors as one step left them.

use std::fmt;

use super::chunks::Chunks;
use crate::collections::HashMap;
use crate::id::EntityId;
use crate::sync::{Arc, OnceLock};

/// Built by the first reader to need it, and shared while no actor comes or goes.
pub(super) type LazyIndex = Arc<OnceLock<HashMap<EntityId, usize>>>;

pub(super) struct Published<A> {
    pub chunks: Chunks<A>,
    pub len: usize,
    pub index: LazyIndex,
}

/// The living actors after one step of an [`ActorList`](crate::ActorList). It shows all of that
/// step, never changes, and is cheap to clone and send.
#[must_use]
pub struct Snapshot<A>(pub(super) Arc<Published<A>>);

impl<A> Snapshot<A> {
    /// The step that it shows, counting from 1. Before the first, 0.
    pub fn step(&self) -> u64 {
        self.0.chunks.step
    }

    /// How many actors it holds.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The actors in list order, which is the order in which they spawned.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &A)> {
        self.0.chunks.iter()
    }

    /// The actor with this id. The first call after any actor came or went indexes them all, and
    /// calls made meanwhile wait for that.
    pub fn get(&self, id: EntityId) -> Option<&A> {
        let Published { chunks, index, .. } = &*self.0;
        let indexes = index.get_or_init(|| chunks.indexes());
        let (_, actor) = chunks.get(*indexes.get(&id)?)?;
        Some(actor)
    }
}

impl<A> Clone for Snapshot<A> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A> fmt::Debug for Snapshot<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot").field("step", &self.step()).field("len", &self.len()).finish()
    }
}
