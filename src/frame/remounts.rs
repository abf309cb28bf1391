//! The entities that a client keeps while their parents change.

use crate::id::EntityId;

/// A child and its parent, in `detached` or `attached` of a [`Delta`](crate::Delta) or a
/// [`Packet`](crate::Packet).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Attachment {
    child: EntityId,
    parent: EntityId,
}

impl Attachment {
    pub(crate) fn new(child: EntityId, parent: EntityId) -> Self {
        Self { child, parent }
    }

    /// The entity that the client holds and keeps.
    pub fn child(&self) -> EntityId {
        self.child
    }

    /// The parent that it leaves or joins.
    pub fn parent(&self) -> EntityId {
        self.parent
    }
}

#[derive(Clone, Default)]
pub(crate) struct Remounts {
    pub detached: Vec<Attachment>,
    pub attached: Vec<Attachment>,
}

impl Remounts {
    /// The two parents may have one id, if that has exited and entered.
    pub fn add(&mut self, child: EntityId, from: Option<EntityId>, to: Option<EntityId>) {
        self.detached.extend(from.map(|parent| Attachment { child, parent }));
        self.attached.extend(to.map(|parent| Attachment { child, parent }));
    }

    pub fn is_empty(&self) -> bool {
        self.detached.is_empty() && self.attached.is_empty()
    }

    /// Puts both lists in the order of their children's ids.
    pub fn sort(&mut self) {
        self.detached.sort_unstable();
        self.attached.sort_unstable();
    }

    /// Sorted, and in the form that costs a delta one word when there is none.
    pub fn into_boxed(mut self) -> Option<Box<Self>> {
        self.sort();
        if self.is_empty() { None } else { Some(Box::new(self)) }
    }
}
