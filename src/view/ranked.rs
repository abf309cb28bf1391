//! One player's view of one tick, ranked as it is read.

use std::cmp::Ordering;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use super::seen::{Record, Seen};
use crate::cache::{prefetch_all, prefetch_at};
use crate::id::EntityId;
use crate::spatial::{Contest, Judge, Ranking, exact_key};
use crate::sync::Arc;
use crate::world::{Block, Page, Table, Views};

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
    page: Arc<Page<T>>,
    range: Range<usize>,
}

impl<T> View<T> {
    /// The view of the player with this index, or an empty one.
    #[inline]
    pub(crate) fn new(tick: u64, views: &Views<T>, player: Option<u32>) -> Self {
        let Some(player) = player else {
            return Self {
                tick,
                page: Arc::new(Page { table: views.table.clone(), block: Arc::default() }),
                range: 0..0,
            };
        };
        let page = views.page_of(player);
        Self { tick, range: page.block.range(player), page: page.clone() }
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
        let entries = self.entries();
        self.range().map(|at| entries.seen(at)).find(|seen| seen.id() == id)
    }

    /// Whether it holds `id`, by a linear search.
    pub fn contains(&self, id: EntityId) -> bool {
        self.get(id).is_some()
    }

    /// The entries in rank order.
    #[inline]
    pub fn iter(&self) -> ViewIter<'_, T> {
        let (Entries { table, block }, range) = (self.entries(), self.range());
        let (slots, len) = (&block.slots[range.clone()], range.len());
        let (distances, priorities) =
            (&block.distances[range.start..], &block.priorities[range.start..]);
        // Another thread wrote all this, so it is not in our cache. The ids arrive during ranking.
        prefetch_all(slots);
        prefetch_all(&distances[..len]);
        prefetch_all(&priorities[..len]);
        slots.iter().for_each(|&slot| prefetch_at(&table.ids, slot as usize));

        let contest = Contest { priorities, distances, len, top: block.max_priority };
        let mut ranking = Ranking::default();
        contest.rank(block.level, &mut ranking, self);
        let (distances, priorities) = (&distances[..len], &priorities[..len]);
        ViewIter { table, slots, distances, priorities, ranking, ranks: 0..len }
    }

    /// Where its entries are, unranked, in [`entries`](Self::entries).
    pub(crate) fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    #[inline]
    pub(crate) fn entries(&self) -> Entries<'_, T> {
        Entries { table: &self.page.table, block: &self.page.block }
    }
}

impl<T> Judge for View<T> {
    fn compare(&self, a: usize, b: usize) -> Ordering {
        self.entries().compare(self.range.start + a, self.range.start + b)
    }

    fn expect(&self, place: usize) {
        let slot = self.page.block.slots[self.range.start + place];
        prefetch_at(&self.page.table.lineages, slot as usize);
    }
}

/// A block's entries, with the table that their slots refer to.
pub(crate) struct Entries<'a, T> {
    pub table: &'a Table<T>,
    pub block: &'a Block,
}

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
}

/// The entries of a [`View`], in rank order.
#[must_use]
pub struct ViewIter<'a, T = ()> {
    table: &'a Table<T>,
    slots: &'a [u32],
    distances: &'a [f32],
    priorities: &'a [f32],
    ranking: Ranking,
    ranks: Range<usize>,
}

impl<'a, T> Iterator for ViewIter<'a, T> {
    type Item = Seen<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let at = self.ranking.place(self.ranks.next()?);
        Some(Seen::new(self.table, self.slots[at], self.distances[at], self.priorities[at]))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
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
        Self { tick: self.tick, page: self.page.clone(), range: self.range() }
    }
}

impl<T> Clone for ViewIter<'_, T> {
    fn clone(&self) -> Self {
        Self { ranking: self.ranking.clone(), ranks: self.ranks.clone(), ..*self }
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
