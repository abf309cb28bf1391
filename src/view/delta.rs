//! What left and what entered one player's view.

use std::cmp::Reverse;
use std::fmt;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use super::entries::Entries;
use super::seen::{Record, SeenIter};
use crate::collections::HashMap;
use crate::id::EntityId;
use crate::index::SlotList;
use crate::ranking::Compare;
use crate::world::{EntityTable, Generation};

/// Why an entity left a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ExitReason {
    /// It no longer exists, though its id may have been added again.
    Removed,
    /// It still exists: it is out of range, over the cap, hidden by a rule, or being reattached.
    Hidden,
}

/// An entity that left a view. It does not say where the entity went.
#[derive(Clone, Copy)]
pub struct Exit {
    id: EntityId,
    reason: ExitReason,
    depth: u32,
    pub(crate) generation: Generation,
}

impl Exit {
    /// The exit of the entity in `slot`, as `Hidden`.
    #[inline]
    pub(crate) fn of<T>(table: &EntityTable<T>, slot: u32) -> Self {
        let lineage = table.lineages[slot as usize];
        Self {
            id: table.ids[slot as usize],
            reason: ExitReason::Hidden,
            depth: lineage.depth,
            generation: lineage.generation,
        }
    }

    /// The exits that would empty a view, in the view's order.
    pub(crate) fn of_view<T>(table: &EntityTable<T>, slots: SlotList<'_>) -> Vec<Self> {
        slots.iter().map(|slot| Self::of(table, slot)).collect()
    }

    #[inline]
    pub(crate) fn removed_unless(self, still_exists: bool) -> Self {
        Self { reason: if still_exists { ExitReason::Hidden } else { ExitReason::Removed }, ..self }
    }

    /// Children leave before their parents.
    pub(crate) fn sort(exits: &mut [Self]) {
        exits.sort_unstable_by_key(|exit| (Reverse(exit.depth), exit.id));
    }

    /// The entity's id.
    pub fn id(&self) -> EntityId {
        self.id
    }

    /// Why it left.
    pub fn reason(&self) -> ExitReason {
        self.reason
    }
}

/// A change to the set of entities in one view. Apply the exits first, then the enters.
///
/// It owns its data, so a queued delta pins nothing but the payloads that entered.
pub struct Delta<T = ()>(Box<Contents<T>>);

/// Boxed, because a channel allocates all its places at once.
struct Contents<T> {
    tick: u64,
    exited: Exits,
    entered: SmallVec<[Record<T>; 3]>,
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
        Contents { tick, exited, entered: entered.iter().map(|&at| entries.record(at)).collect() }
            .unless_empty()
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

    /// One delta with the effect of consecutive ones.
    pub(crate) fn merge(mut deltas: impl Iterator<Item = Self>) -> Option<Self> {
        let first = deltas.next()?;
        let Some(second) = deltas.next() else { return Some(first) };
        let (mut tick, mut exited, mut entered) = (0, Vec::new(), Vec::new());
        // An enter and an exit of the same generation cancel, in either order.
        let (mut exits, mut enters) = (HashMap::default(), HashMap::default());
        for delta in [first, second].into_iter().chain(deltas) {
            tick = delta.0.tick;
            for exit in delta.0.exited {
                if let Some(at) = enters.remove(&(exit.id, exit.generation)) {
                    entered[at] = None;
                } else {
                    exits.insert((exit.id, exit.generation), exited.len());
                    exited.push(Some(exit));
                }
            }
            for record in delta.0.entered {
                let key = (record.seen().id(), record.generation);
                if let Some(at) = exits.remove(&key) {
                    exited[at] = None;
                } else {
                    enters.insert(key, entered.len());
                    entered.push(Some(record));
                }
            }
        }
        let (exited, entered) =
            (exited.into_iter().flatten().collect(), entered.into_iter().flatten().collect());
        Contents { tick, exited, entered }.unless_empty()
    }
}

impl<T> Contents<T> {
    #[inline]
    fn unless_empty(self) -> Option<Delta<T>> {
        (!self.exited.is_empty() || !self.entered.is_empty()).then(|| Delta(Box::new(self)))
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
