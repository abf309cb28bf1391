//! An entity that left a view.

use std::cmp::Reverse;
use std::fmt;
use std::hash::{Hash, Hasher};

use crate::id::EntityId;
use crate::index::Slot;
use crate::world::{EntityTable, TickStamp};

/// Why an entity left a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExitReason {
    /// It no longer exists, though its id may have been added again.
    Removed,
    /// It still exists: it is out of range, over the cap, hidden by a rule, or being reparented.
    Hidden,
}

/// An entity that left a view. It does not say where the entity went.
#[derive(Clone, Copy)]
pub struct Exit {
    id: EntityId,
    reason: ExitReason,
    /// As the client has it. A root has its own id, since an `Option` would make deltas larger.
    parent: EntityId,
    depth: u8,
    /// When its generation began, which tells that from every other of its id.
    pub(crate) relinked: TickStamp,
}

impl Exit {
    /// The exit of the entity in `slot`, as `Hidden`.
    #[inline]
    pub(crate) fn of<T>(table: &EntityTable<T>, slot: Slot) -> Self {
        let lineage = table.lineages[slot];
        Self {
            id: table.ids[slot],
            reason: ExitReason::Hidden,
            parent: table.ids[lineage.parent],
            depth: lineage.depth as u8,
            relinked: lineage.generation.relinked,
        }
    }

    #[inline]
    pub(crate) fn mark_removed(&mut self) {
        self.reason = ExitReason::Removed;
    }

    pub(crate) fn parent(&self) -> Option<EntityId> {
        if self.parent == self.id { None } else { Some(self.parent) }
    }

    pub(crate) fn set_parent(&mut self, parent: Option<EntityId>) {
        self.parent = parent.unwrap_or(self.id);
    }

    /// Children leave before their parents.
    pub(crate) fn sort(exits: &mut [Self]) {
        exits.sort_unstable_by_key(|exit| (Reverse(exit.depth), exit.id));
    }

    /// The entity's id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// The [`life`](crate::Seen::life) that it entered with.
    pub fn life(&self) -> u32 {
        self.relinked
    }

    /// Why it left.
    pub fn reason(&self) -> ExitReason {
        self.reason
    }
}

impl PartialEq for Exit {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.reason) == (other.id, other.reason)
    }
}

impl Eq for Exit {}

impl Hash for Exit {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.id, self.reason).hash(state);
    }
}

impl fmt::Debug for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exit").field("id", &self.id).field("reason", &self.reason).finish()
    }
}
