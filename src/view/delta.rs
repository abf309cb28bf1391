//! What left and what entered one player's view.

mod merge;

use std::fmt;

use smallvec::SmallVec;

use super::entries::Entries;
use super::seen::{OwnedEntry, SeenIter};
use crate::frame::{Attachment, Exit, Remounts};
use crate::ranking::Compare;

/// A change to the set of entities in one view, or to their parents.
///
/// Apply its lists in this order: [`detached`](Self::detached), [`exited`](Self::exited),
/// [`entered`](Self::entered), [`attached`](Self::attached). A client then never holds a child
/// without its parent.
///
/// It owns its data, so a queued delta pins nothing but the payloads that entered.
pub struct Delta<T = ()>(Box<Contents<T>>);

/// Boxed, because a channel allocates all its places at once.
///
/// The remounts come before the lists, where reading them costs no cache line of their own.
#[repr(C)]
struct Contents<T> {
    tick: u64,
    remounts: Option<Box<Remounts>>,
    exited: Exits,
    entered: SmallVec<[OwnedEntry<T>; 3]>,
}

/// Most deltas are this small, and so need no second allocation.
type Exits = SmallVec<[Exit; 3]>;

impl<T> Delta<T> {
    /// `entered` are places in `entries`. `None` if there is no change.
    #[inline]
    pub(crate) fn new(
        tick: u64,
        mut exited: Exits,
        entries: Entries<'_, T>,
        entered: &mut [usize],
        remounts: Option<Box<Remounts>>,
    ) -> Option<Self> {
        Exit::sort(&mut exited);
        entered.sort_unstable_by(|&a, &b| entries.compare(a, b));
        let entered = entered.iter().map(|&place| entries.owned(place)).collect();
        Contents { tick, exited, entered, remounts }.unless_empty()
    }

    /// The tick whose view it leads to.
    pub fn tick(&self) -> u64 {
        self.0.tick
    }

    /// What left, children before their parents.
    pub fn exited(&self) -> &[Exit] {
        &self.0.exited
    }

    /// What entered, parents before their children.
    pub fn entered(&self) -> SeenIter<'_, T> {
        SeenIter(self.0.entered.iter())
    }

    /// The entities that stay in view and have left a parent, in id order.
    pub fn detached(&self) -> &[Attachment] {
        self.0.remounts.as_ref().map_or(&[], |remounts| &remounts.detached)
    }

    /// The entities that stay in view and have joined a parent, in id order. One that has changed
    /// parents is in both lists.
    pub fn attached(&self) -> &[Attachment] {
        self.0.remounts.as_ref().map_or(&[], |remounts| &remounts.attached)
    }

    /// Reading them is a cache miss each, and so is dropping the delta.
    #[inline]
    pub(crate) fn prefetch_payloads(&self) {
        for entry in &self.0.entered {
            entry.prefetch_payload();
        }
    }
}

impl<T> Contents<T> {
    #[inline(always)]
    fn unless_empty(self) -> Option<Delta<T>> {
        if self.exited.is_empty() && self.entered.is_empty() && self.remounts.is_none() {
            return None;
        }
        Some(Delta(Box::new(self)))
    }
}

impl<T> Clone for Delta<T> {
    fn clone(&self) -> Self {
        Self(Box::new(Contents {
            tick: self.0.tick,
            exited: self.0.exited.clone(),
            entered: self.0.entered.clone(),
            remounts: self.0.remounts.clone(),
        }))
    }
}

impl<T> fmt::Debug for Delta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Most deltas mount nobody, so those two lists are shown only when they hold something.
        let mut fields = f.debug_struct("Delta");
        fields.field("tick", &self.0.tick);
        if !self.detached().is_empty() {
            fields.field("detached", &self.detached());
        }
        fields.field("exited", &self.0.exited);
        fields.field("entered", &self.entered());
        if !self.attached().is_empty() {
            fields.field("attached", &self.attached());
        }
        fields.finish()
    }
}
