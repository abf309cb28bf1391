//! One player's view of one tick, ranked as it is read.

use std::cmp::Ordering;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use smallvec::SmallVec;

use super::seen::{Record, Seen};
use crate::id::EntityId;
use crate::spatial::rank_roughly;
use crate::sync::Arc;
use crate::world::{Block, Table, Views};

/// What one player saw in one tick. Immutable, and cheap to clone and send.
///
/// It is ordered by higher priority, distance, root id, depth and id, so a parent comes before its
/// children. The ordering is done by [`iter`](Self::iter), on your thread, each time you call it.
///
/// A held view pins its tick's entities and the views of at most 127 other players. Read it and let
/// it go.
#[doc(alias("area_of_interest", "aoi", "relevant_set"))]
pub struct View<T = ()> {
    tick: u64,
    stored: Option<(Arc<Table<T>>, Arc<Block>)>,
    range: Range<usize>,
}

impl<T> View<T> {
    /// The view of the player with this index, or an empty one.
    #[inline]
    pub(crate) fn new(tick: u64, views: &Views<T>, player: Option<u32>) -> Self {
        let Some(player) = player else { return Self { tick, stored: None, range: 0..0 } };
        let block = views.block_of(player);
        Self {
            tick,
            range: block.range(player),
            stored: Some((views.table.clone(), block.clone())),
        }
    }

    /// The tick that it shows, counting from 1. Before the first, 0.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.range.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The entry for `id`, by a linear search.
    pub fn get(&self, id: EntityId) -> Option<Seen<'_, T>> {
        let entries = self.entries()?;
        self.range().map(|at| entries.seen(at)).find(|seen| seen.id() == id)
    }

    /// Whether it holds `id`, by a linear search.
    pub fn contains(&self, id: EntityId) -> bool {
        self.get(id).is_some()
    }

    /// The entries in rank order.
    #[inline]
    pub fn iter(&self) -> ViewIter<'_, T> {
        let mut iter = ViewIter {
            entries: self.entries(),
            first: self.range.start,
            order: SmallVec::new(),
            next: 0,
        };
        if let Some(entries) = iter.entries {
            entries.rank(self.range(), &mut iter.order);
        }
        iter
    }

    /// Where its entries are, unranked, in [`entries`](Self::entries).
    pub(crate) fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    #[inline]
    pub(crate) fn entries(&self) -> Option<Entries<'_, T>> {
        self.stored.as_ref().map(|(table, block)| Entries { table, block })
    }
}

/// A block's entries, with the table that their slots refer to.
pub(crate) struct Entries<'a, T> {
    pub table: &'a Table<T>,
    pub block: &'a Block,
}

/// Large enough for the default cap to need no allocation.
type Order = SmallVec<[u32; 256]>;

impl<'a, T> Entries<'a, T> {
    #[inline]
    pub fn seen(&self, at: usize) -> Seen<'a, T> {
        Seen::new(
            self.table,
            self.block.slots[at],
            self.block.distances[at],
            self.block.priorities[at],
        )
    }

    #[inline]
    pub fn record(&self, at: usize) -> Record<T> {
        Record::new(
            self.table,
            self.block.slots[at],
            self.block.distances[at],
            self.block.priorities[at],
        )
    }

    /// The order of a view.
    #[inline]
    pub fn compare(&self, a: usize, b: usize) -> Ordering {
        let Block { slots, distances, priorities, .. } = self.block;
        let key = |at: usize| exact_key(priorities[at], distances[at]);
        key(a)
            .cmp(&key(b))
            .then_with(|| self.table.tie_break(slots[a]).cmp(&self.table.tie_break(slots[b])))
    }

    /// Fills `order` with the offsets into `range`, in rank order.
    fn rank(&self, range: Range<usize>, order: &mut Order) {
        let (block, first) = (self.block, range.start);
        let (priorities, distances) = (&block.priorities[first..], &block.distances[first..]);
        let compare = |a: &u32, b: &u32| self.compare(first + *a as usize, first + *b as usize);
        order.extend(0..range.len() as u32);
        if !rank_roughly(block.level, priorities, distances, block.max_priority, order) {
            return order.sort_unstable_by(compare);
        }
        // What is left is to sort each short stretch of near ties.
        let (order, mut highest) = (&mut order[..], 0);
        for at in 0..order.len() {
            let key = exact_key(priorities[order[at] as usize], distances[order[at] as usize]);
            if key <= highest {
                let mut to = at;
                while to > 0 && compare(&order[to], &order[to - 1]).is_lt() {
                    order.swap(to, to - 1);
                    to -= 1;
                }
            }
            highest = highest.max(key);
        }
    }
}

/// Neither value is negative, so their bits are in their order.
#[inline]
fn exact_key(priority: f32, distance: f32) -> u64 {
    u64::from(!priority.abs().to_bits()) << 32 | u64::from(distance.to_bits())
}

/// The entries of a [`View`], in rank order.
#[must_use]
pub struct ViewIter<'a, T = ()> {
    entries: Option<Entries<'a, T>>,
    first: usize,
    order: Order,
    next: usize,
}

impl<'a, T> Iterator for ViewIter<'a, T> {
    type Item = Seen<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let offset = *self.order.get(self.next)?;
        self.next += 1;
        Some(self.entries?.seen(self.first + offset as usize))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.order.len() - self.next;
        (left, Some(left))
    }
}

impl<T> ExactSizeIterator for ViewIter<'_, T> {}
impl<T> FusedIterator for ViewIter<'_, T> {}

impl<'a, T> IntoIterator for &'a View<T> {
    type Item = Seen<'a, T>;
    type IntoIter = ViewIter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> Clone for Entries<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Entries<'_, T> {}

impl<T> Clone for View<T> {
    fn clone(&self) -> Self {
        Self { tick: self.tick, stored: self.stored.clone(), range: self.range() }
    }
}

impl<T> Clone for ViewIter<'_, T> {
    fn clone(&self) -> Self {
        Self { order: self.order.clone(), ..*self }
    }
}

impl<T> fmt::Debug for View<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("tick", &self.tick).field("entries", &self.iter()).finish()
    }
}

impl<T> fmt::Debug for ViewIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
