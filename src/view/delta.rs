//! What left and what entered one player's view.

use std::fmt;

use smallvec::SmallVec;

use super::entries::Entries;
use super::seen::{OwnedEntry, SeenIter};
use crate::collections::HashMap;
use crate::frame::Exit;
use crate::ranking::Compare;

/// A change to the set of entities in one view. Apply the exits first, then the enters.
///
/// It owns its data, so a queued delta pins nothing but the payloads that entered.
pub struct Delta<T = ()>(Box<Contents<T>>);

/// Boxed, because a channel allocates all its places at once.
struct Contents<T> {
    tick: u64,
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
    ) -> Option<Self> {
        Exit::sort(&mut exited);
        entered.sort_unstable_by(|&a, &b| entries.compare(a, b));
        let entered = entered.iter().map(|&place| entries.owned(place)).collect();
        Contents { tick, exited, entered }.unless_empty()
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

    /// Reading them is a cache miss each, and so is dropping the delta.
    #[inline]
    pub(crate) fn prefetch_payloads(&self) {
        for entry in &self.0.entered {
            entry.prefetch_payload();
        }
    }

    /// One delta with the effect of consecutive ones.
    pub(crate) fn merge(mut deltas: impl Iterator<Item = Self>) -> Option<Self> {
        let first = deltas.next()?;
        let Some(second) = deltas.next() else { return Some(first) };
        // An enter and an exit of the same generation cancel, in either order. So each is noted
        // with its place in its list, where it leaves a hole if it is cancelled.
        let mut exited = Vec::new();
        let mut entered = Vec::new();
        let mut exit_places = HashMap::default();
        let mut enter_places = HashMap::default();
        let mut tick = 0;
        for delta in [first, second].into_iter().chain(deltas) {
            tick = delta.0.tick;
            for exit in delta.0.exited {
                let key = (exit.id(), exit.generation);
                if let Some(place) = enter_places.remove(&key) {
                    entered[place] = None;
                } else {
                    exit_places.insert(key, exited.len());
                    exited.push(Some(exit));
                }
            }
            for entry in delta.0.entered {
                let key = (entry.seen().id(), entry.generation);
                if let Some(place) = exit_places.remove(&key) {
                    exited[place] = None;
                } else {
                    enter_places.insert(key, entered.len());
                    entered.push(Some(entry));
                }
            }
        }
        let exited = exited.into_iter().flatten().collect();
        let entered = entered.into_iter().flatten().collect();
        Contents { tick, exited, entered }.unless_empty()
    }
}

impl<T> Contents<T> {
    #[inline]
    fn unless_empty(self) -> Option<Delta<T>> {
        if self.exited.is_empty() && self.entered.is_empty() {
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
        }))
    }
}

impl<T> fmt::Debug for Delta<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Delta")
            .field("tick", &self.0.tick)
            .field("exited", &self.0.exited)
            .field("entered", &self.entered())
            .finish()
    }
}
