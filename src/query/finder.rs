//! Searches an index, measures what that finds, and puts it in order.

use std::cell::Cell;
use std::cmp::Ordering;

use crate::collections::is_buffer_oversized;
use crate::frame::ViewpointGrid;
use crate::geometry::{Position, distance_to_edge};
use crate::id::{EntityId, PlayerId, SceneId};
use crate::index::Slot;
use crate::ranking::{Compare, RankInput, Ranking};
use crate::simd::{VectorLevel, grow};
use crate::spatial::{Hits, Region};
use crate::watch::Reads;
use crate::world::QueryIndex;

/// `nearest` first searches this many times as far as entities are apart, which seldom finds none.
const FIRST_REACH: f32 = 1.0;
/// Each further search goes this many times as far as the one before.
const GROWTH: f32 = 2.0;
/// Zero stays zero, however often it grows.
const LEAST_REACH: f32 = 1e-3;

/// One query for entities. Its position is finite, and its radius is 0 or more.
pub(super) struct EntitySearch<'a> {
    pub index: &'a QueryIndex,
    /// By slot.
    pub ids: &'a [EntityId],
    pub level: VectorLevel,
    pub typical_distance: f32,
    pub scene: Option<SceneId>,
    pub position: Position,
    pub radius: f32,
}

/// Working memory. It belongs to the thread, so that a query allocates only its answer.
#[derive(Default)]
pub(super) struct Finder {
    /// A search lists its cells here. Nobody watches them.
    reads: Reads,
    hits: Hits,

    // What was near enough: the first `len` places of two padded columns.
    len: usize,
    slots: Vec<Slot>,
    /// The bits of floats, which are in their order since none is negative.
    distances: Vec<u32>,
    ranking: Ranking,
}

thread_local! {
    /// Taken while in use, because a filter may make another query.
    static FINDER: Cell<Option<Box<Finder>>> = const { Cell::new(None) };
}

impl Finder {
    #[inline]
    pub fn lend<R>(run: impl FnOnce(&mut Self) -> R) -> R {
        let mut finder = FINDER.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = run(&mut finder);
        if !is_buffer_oversized(finder.hits.slots.len(), finder.hits.len) {
            // That fails only while the thread is ending.
            let _ = FINDER.try_with(|own| own.set(Some(finder)));
        }
        result
    }

    pub fn within(&mut self, search: &EntitySearch<'_>) -> Vec<(Slot, f32)> {
        self.find(search, search.radius, None);
        self.rank(search);
        (0..self.len).map(|rank| self.entry(self.ranking.place(rank))).collect()
    }

    /// Searches farther and farther, and asks about what each search adds.
    pub fn nearest(
        &mut self,
        search: &EntitySearch<'_>,
        accepts: &mut dyn FnMut(Slot, f32) -> bool,
    ) -> Option<(Slot, f32)> {
        let EntitySearch { index, scene, position, radius, .. } = *search;
        let mut total = 0;
        let mut spacing = search.typical_distance;
        for layer in index.layers(scene) {
            total += index.grids.len(layer.grid);
            if let Some(own) = index.grids.spacing_at(layer.grid, position) {
                spacing = spacing.min(own);
            }
        }

        let mut reach = (FIRST_REACH * spacing).max(LEAST_REACH).min(radius);
        let mut searched = None;
        let mut unasked = total;
        while unasked > 0 && searched != Some(radius) {
            self.find(search, reach, searched);
            if let Some(found) = self.first_accepted(search, accepts) {
                return Some(found);
            }
            unasked -= self.len;
            searched = Some(reach);
            reach = (GROWTH * reach).min(radius);
            // Each search covers the earlier ones again. When that is most of the world, finishing
            // at once is cheaper than stepping out to a straggler.
            if unasked < total / 2 {
                reach = radius;
            }
        }
        None
    }

    fn first_accepted(
        &mut self,
        search: &EntitySearch<'_>,
        accepts: &mut dyn FnMut(Slot, f32) -> bool,
    ) -> Option<(Slot, f32)> {
        // The very first is often the answer, and then the rest need no order.
        let order = self.order(search);
        let (slot, distance) = self.entry((0..self.len).min_by(|&a, &b| order.compare(a, b))?);
        if accepts(slot, distance) {
            return Some((slot, distance));
        }
        self.rank(search);
        let mut rest = (1..self.len).map(|rank| self.entry(self.ranking.place(rank)));
        rest.find(|&(slot, distance)| accepts(slot, distance))
    }

    pub fn players(
        &mut self,
        viewpoints: &ViewpointGrid,
        level: VectorLevel,
        position: Position,
        radius: f32,
    ) -> Vec<(PlayerId, f32)> {
        let ViewpointGrid { grids, grid, players } = viewpoints;
        self.reads.clear();
        self.hits.clear();
        grids.search(
            *grid,
            &Region::ball(position, radius),
            level,
            &mut self.reads,
            &mut self.hits,
        );

        let hits = self.hits.slot_list().iter().zip(&self.hits.squared_distances);
        let mut found: Vec<_> = hits.map(|(slot, square)| (players[slot], square.sqrt())).collect();
        found.retain(|&(_, distance)| distance <= radius);
        // Each player stays only with its nearest viewpoint.
        found.sort_unstable_by_key(|&(player, distance)| (player, distance.to_bits()));
        found.dedup_by_key(|&mut (player, _)| player);
        found.sort_unstable_by_key(|&(player, distance)| (distance.to_bits(), player));
        found
    }

    /// Fills the columns with what is within `reach`, and farther than `beyond`.
    fn find(&mut self, search: &EntitySearch<'_>, reach: f32, beyond: Option<f32>) {
        let EntitySearch { index, level, scene, position, .. } = *search;
        let beyond = beyond.unwrap_or(-1.0);
        self.len = 0;
        self.hits.clear();
        for layer in index.layers(scene) {
            let first = self.hits.len;
            let region = Region::ball(position, reach + layer.largest_radius);
            self.reads.clear();
            index.grids.search(layer.grid, &region, level, &mut self.reads, &mut self.hits);

            grow(&mut self.slots, self.hits.len);
            grow(&mut self.distances, self.hits.len);
            let slots = self.hits.slot_list().part(first..self.hits.len);
            for (slot, square) in slots.iter().zip(&self.hits.squared_distances[first..]) {
                let mut distance = square.sqrt();
                if layer.largest_radius > 0.0 {
                    distance = distance_to_edge(distance, index.radii[slot]);
                }
                // Writing it in any case, and counting it only if it is wanted, spares a branch.
                self.slots[self.len] = slot;
                self.distances[self.len] = distance.to_bits();
                self.len += usize::from((distance > beyond) & (distance <= reach));
            }
        }
    }

    fn rank(&mut self, search: &EntitySearch<'_>) {
        if self.len == 0 {
            return;
        }
        let order = Order { slots: &self.slots, distances: &self.distances, ids: search.ids };
        let input = RankInput { priorities: None, distances: &self.distances, len: self.len };
        input.rank(search.level, &mut self.ranking, &order);
    }

    fn order<'a>(&'a self, search: &EntitySearch<'a>) -> Order<'a> {
        Order { slots: &self.slots, distances: &self.distances, ids: search.ids }
    }

    #[inline]
    fn entry(&self, place: usize) -> (Slot, f32) {
        (self.slots[place], f32::from_bits(self.distances[place]))
    }
}

/// By distance, and then id.
struct Order<'a> {
    slots: &'a [Slot],
    distances: &'a [u32],
    ids: &'a [EntityId],
}

impl Compare for Order<'_> {
    #[inline]
    fn compare(&self, a: usize, b: usize) -> Ordering {
        let id = |place: usize| self.ids[self.slots[place]];
        self.distances[a].cmp(&self.distances[b]).then_with(|| id(a).cmp(&id(b)))
    }
}
