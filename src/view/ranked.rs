//! One player's view of one tick, ranked as it is read.

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

use super::entries::Entries;
use super::seen::Seen;
use crate::cache::{prefetch_all, prefetch_at};
use crate::frame::{PublishedBlock, ViewColumns, ViewLocation, ViewSpan, Views};
use crate::id::{EntityId, PlayerId};
use crate::ranking::{RankInput, Ranking};
use crate::simd::VectorLevel;
use crate::sync::{Arc, with_stack};

/// What one player saw in one tick. Immutable, and cheap to clone and send.
///
/// It is ordered by higher priority, distance, root id, depth and id, so a parent comes before its
/// children. The ordering is done by [`iter`](Self::iter), on your thread, each time you call it.
/// [`iter_unordered`](Self::iter_unordered) skips that work.
///
/// A held view pins its tick's entities and the views of at most 127 other players. Read it and let
/// it go, or keep a [`compact`](Self::compact) copy.
#[doc(alias("area_of_interest", "aoi", "relevant_set"))]
#[must_use]
pub struct View<T = ()> {
    tick: u64,
    block: Arc<PublishedBlock<T>>,
    span: ViewSpan,
}

impl<T> View<T> {
    /// One of `views`, or an empty one.
    #[inline]
    pub(crate) fn new(tick: u64, views: &Views<T>, found: Option<ViewLocation<'_, T>>) -> Self {
        if let Some(ViewLocation { block, span, .. }) = found {
            return Self { tick, block: block.clone(), span };
        }
        let empty = PublishedBlock { table: views.table.clone(), views: with_stack(Arc::default) };
        Self { tick, block: Arc::new(empty), span: ViewSpan::default() }
    }

    /// The view of whichever registration had this id.
    pub(crate) fn of_player(tick: u64, views: &Views<T>, player: PlayerId) -> Option<Self> {
        Some(Self::new(tick, views, Some(views.of_player(player)?)))
    }

    /// The tick that it shows, counting from 1. Before the first, 0.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// How many entities it holds.
    pub fn len(&self) -> usize {
        self.span.len as usize
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entry for `id`, by a linear search.
    pub fn get(&self, id: EntityId) -> Option<Seen<'_, T>> {
        let entries = self.entries();
        (0..self.len()).map(|place| entries.seen(place)).find(|seen| seen.id() == id)
    }

    /// Whether it holds `id`, by a linear search.
    pub fn contains(&self, id: EntityId) -> bool {
        self.get(id).is_some()
    }

    /// The entries in rank order.
    #[inline]
    pub fn iter(&self) -> ViewIter<'_, T> {
        let entries = self.entries();
        let len = self.len();
        let ViewColumns { distances, priorities, .. } = entries.columns;
        // The ids arrive during ranking.
        self.prefetch();

        let mut ranking = Ranking::default();
        RankInput { priorities, distances, len }.rank(self.level(), &mut ranking, &entries);
        ViewIter { entries: entries.trimmed(), ranking, ranks: 0..len }
    }

    /// The same entries as [`iter`](Self::iter), without the cost of ranking them.
    ///
    /// Their order is unspecified. It may differ between ticks, runs and releases, and a child may
    /// come before its parent.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
    ///
    /// let (manager, mut resolver) = InterestManager::builder().build()?;
    /// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// manager.update_entity(EntityId(7), Entity::new([3.0, 0.0], 20))?;
    /// manager.update_entity(EntityId(8), Entity::new([1.0, 0.0], 5))?;
    /// resolver.tick();
    ///
    /// let gold_in_sight: u32 = viewer.view().iter_unordered().map(|seen| *seen.data()).sum();
    /// assert_eq!(gold_in_sight, 25);
    /// # Ok::<(), purview::Error>(())
    /// ```
    #[inline]
    pub fn iter_unordered(&self) -> impl ExactSizeIterator<Item = Seen<'_, T>> {
        let entries = self.entries().trimmed();
        self.prefetch();
        (0..self.len()).map(move |place| entries.seen(place))
    }

    /// An equal view that owns its entries, and pins nothing but their payloads. Keep these for lag
    /// compensation or a kill cam.
    ///
    /// ```
    /// use std::collections::VecDeque;
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    /// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// let mut history = VecDeque::new();
    /// for x in [1.0, 2.0, 3.0] {
    ///     manager.update_entity(EntityId(7), Entity::at([x, 0.0]))?;
    ///     resolver.tick();
    ///     history.push_back(viewer.view().compact());
    /// }
    ///
    /// let as_the_shooter_saw_it = history.iter().find(|view| view.tick() == 2).unwrap();
    /// assert_eq!(as_the_shooter_saw_it.get(EntityId(7)).unwrap().position().x(), 2.0);
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn compact(&self) -> Self {
        let (block, span) = with_stack(|| self.block.extract(self.span));
        Self { tick: self.tick, block: Arc::new(block), span }
    }

    /// Another thread wrote the entries and their ids, so they are not in our cache.
    #[inline]
    fn prefetch(&self) {
        let entries = self.entries().trimmed();
        let ViewColumns { slots, distances, priorities, .. } = entries.columns;
        prefetch_all(slots.numbers());
        prefetch_all(distances);
        if let Some(priorities) = priorities {
            prefetch_all(priorities);
        }
        for slot in slots.iter() {
            prefetch_at(&entries.table.ids, slot.index());
        }
    }

    #[inline]
    pub(crate) fn entries(&self) -> Entries<'_, T> {
        Entries { table: &self.block.table, columns: self.block.views.columns(self.span) }
    }

    /// Nothing in it has been written since this tick, which is 0 for a view of no player.
    #[inline]
    pub(crate) fn resolved_at(&self) -> u64 {
        self.block.views.resolved_at(self.span)
    }

    /// The level that its columns are padded for.
    pub(crate) fn level(&self) -> VectorLevel {
        self.block.views.level()
    }
}

/// The entries of a [`View`], in rank order.
#[must_use]
pub struct ViewIter<'a, T = ()> {
    entries: Entries<'a, T>,
    ranking: Ranking,
    ranks: Range<usize>,
}

impl<'a, T> Iterator for ViewIter<'a, T> {
    type Item = Seen<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let place = self.ranking.place(self.ranks.next()?);
        Some(self.entries.seen(place))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ranks.size_hint()
    }

    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, first: B, mut step: F) -> B {
        let entries = self.entries.trimmed();
        self.ranking.fold(self.ranks, first, |sum, place| step(sum, entries.seen(place)))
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

impl<T> Clone for View<T> {
    fn clone(&self) -> Self {
        Self { block: self.block.clone(), ..*self }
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
