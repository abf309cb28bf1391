//! One player's candidates, in columns that every stage of the pipeline works on in place.

use fearless_simd::prelude::*;

use super::facts::Facts;
use super::marks::{HELD_BITS, Marks, OFFERED};
use super::priority::PriorityFormula;
use crate::cache::{prefetch_all, prefetch_at};
use crate::index::NOWHERE;
use crate::interest::flags::{self, Flags};
use crate::simd::{VectorLevel, count, grow, is_before, load, store, vectorized};
use crate::spatial::Hits;
use crate::world::{PlayerRef, World};

/// Entities that need looking at one by one, even when found in range by a plain search.
const NOT_PLAIN: u32 = (flags::UNSEARCHED_RESTRICTIONS | flags::PARENT) as u32;

/// What is known of a candidate, as bits.
pub(super) mod note {
    /// Its tier, from 0 for unpinned to `BEST_PIN` for followed.
    pub const PIN: u32 = 7;
    pub const BEST_PIN: u32 = 4;
    /// It was in the player's previous view.
    pub const PREVIOUS: u32 = 1 << 3;
    pub const OBSERVED: u32 = 1 << 4;
    pub const HIDDEN: u32 = 1 << 5;
    /// Not a candidate after all: out of range, or listed twice.
    pub const VOID: u32 = 1 << 6;
    pub const GONE: u32 = HIDDEN | VOID;
    pub const DECIDED: u32 = OBSERVED | GONE;
}

/// A candidate that a built-in rule may have an opinion of, or that may be pinned, boosted or a
/// parent. All others are plain: in range, in a scene of the player's, and unrestricted.
#[derive(Clone, Copy)]
pub(super) struct Notable {
    pub index: u32,
    /// Its parent's place among the notables, or `NOWHERE`.
    pub parent: u32,
    pub facts: Facts,
}

/// One thread's working memory.
#[derive(Default)]
pub(crate) struct Candidates {
    pub(super) hits: Hits,
    pub(super) notes: Vec<u32>,
    pub(super) zone_bonuses: Vec<f32>,
    pub(super) boosts: Vec<f32>,
    pub(super) keys: Vec<i32>,
    pub(super) notables: Vec<Notable>,
    pub(super) void: usize,
    pub(super) hidden: usize,
    /// For each set of zones, the serial of the last player to meet it, and its bonus for that one.
    pub(super) bonus_by_set: Vec<(u64, f32)>,
    /// Search results that are offered one by one.
    pub(super) spill: Hits,
    /// After `emit`, the places in the view of those that entered it.
    pub entered: Vec<usize>,
    pub marks: Marks,
    /// How many of the first candidates are marked `OFFERED`.
    offered: usize,
    pub(super) formula: PriorityFormula,
    pub(super) level: VectorLevel,
}

impl Candidates {
    /// Call it once a tick, before any player. The flags in `ignored` are left out of the marks.
    pub fn prepare<T>(&mut self, world: &World<T>, ignored: Flags) {
        self.marks.reset(world.entities.all_flags().iter().map(|flags| flags.bits() & !ignored));
        self.bonus_by_set.clear();
        self.bonus_by_set.resize(world.zones.sets.set_count(), (u64::MAX, 0.0));
        self.offered = 0;
        (self.formula, self.level) = (PriorityFormula::new(&world.config), world.level);
    }

    /// Starts loading what a player whose turn is near needs from elsewhere in memory.
    #[inline]
    pub fn prefetch<T>(&self, player: &PlayerRef<'_, T>) {
        let world = player.world();
        prefetch_all(player.latest_view().numbers());
        for &slot in player.state.overrides.shown.iter().take(4) {
            self.marks.prefetch(slot);
            prefetch_at(world.entities.all_flags(), slot as usize);
            prefetch_at(&world.entities.table.placements, slot as usize);
            world.zones.sets.prefetch(slot);
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        for &slot in &self.hits.items[..self.offered] {
            self.marks.set_offered(slot, false);
        }
        self.notables.clear();
        (self.hits.len, self.offered, self.void, self.hidden) = (0, 0, 0, 0);
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.hits.len
    }

    pub(super) fn considered(&self) -> usize {
        self.len() - self.void
    }

    pub(super) fn observed(&self) -> usize {
        self.considered() - self.hidden
    }

    /// `distance` less the hysteresis, if that applies to `slot`.
    #[inline]
    pub(super) fn effective(&self, slot: u32, distance: f32) -> f32 {
        self.formula.hysteresis.effective(distance, self.marks.holds(slot))
    }

    /// Adds a root that is not yet offered. All offers come before any search into `hits`.
    #[inline]
    pub(super) fn offer(&mut self, slot: u32, distance: f32) {
        self.marks.set_offered(slot, true);
        self.offered += 1;
        self.push(slot, distance, NOWHERE);
    }

    #[inline]
    pub(super) fn push(&mut self, slot: u32, distance: f32, parent: u32) {
        let at = self.len();
        self.hits.reserve(1);
        self.fit_columns();
        (self.hits.items[at], self.hits.distances[at]) = (slot, distance);
        self.notes[at] = if self.marks.holds(slot) { note::PREVIOUS } else { 0 };
        (self.zone_bonuses[at], self.boosts[at]) = (0.0, 0.0);
        self.notables.push(Notable { index: at as u32, parent, facts: 0 });
        self.hits.len += 1;
    }

    #[inline(always)]
    fn fit_columns(&mut self) {
        if self.notes.len() < self.hits.items.len() {
            let len = self.hits.items.len();
            grow(&mut self.notes, len);
            grow(&mut self.zone_bonuses, len);
            grow(&mut self.boosts, len);
            grow(&mut self.keys, len);
        }
    }

    /// Makes candidates of the plain search results that follow the offers.
    pub(super) fn admit_hits(&mut self, view_distance: f32) {
        self.fit_columns();
        let found = self.offered..self.len();
        self.marks.read_all(&self.hits.items[found.clone()], &mut self.notes[found]);
        vectorized!(self.level, simd => self.marks_to_notes(simd, view_distance));
    }

    #[inline(always)]
    fn marks_to_notes<S: Simd>(&mut self, simd: S, view_distance: f32) {
        let (end, zero) = (self.len(), S::f32s::splat(simd, 0.0));
        let (mut at, held) = (self.offered, self.marks.held());
        while at < end {
            let marks: S::u32s = load(simd, &self.notes, at);
            let distance = load::<S, S::f32s>(simd, &self.hits.distances, at).sqrt();
            let is_previous = (marks & HELD_BITS).simd_eq(held);
            let effective = self.formula.hysteresis.effective_lanes::<S>(distance, is_previous);
            let counts = effective.simd_le(view_distance) & (marks & u32::from(OFFERED)).simd_eq(0);
            let notes = is_previous.to_vector().bitcast::<S::u32s>() & note::PREVIOUS;
            store(counts.select(notes, S::u32s::splat(simd, note::VOID)), &mut self.notes, at);
            store(distance, &mut self.hits.distances, at);
            store(zero, &mut self.zone_bonuses, at);
            store(zero, &mut self.boosts, at);

            let is_filled = is_before(simd, at, end);
            self.void += count::<S>(is_filled & !counts);
            let mut notable = (is_filled & counts & !(marks & NOT_PLAIN).simd_eq(0)).to_bitmask();
            while notable != 0 {
                let index = at as u32 + notable.trailing_zeros();
                self.notables.push(Notable { index, parent: NOWHERE, facts: 0 });
                notable &= notable - 1;
            }
            at += S::u32s::LEN;
        }
    }
}
