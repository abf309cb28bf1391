//! Stage 1, gather: lists the roots that a player might see.
//!
//! **Reads** the chain's source, a player with its world, a search radius, and the slot scratch, in
//! which that player's previous view is remembered.
//!
//! **Fills** [`Candidates`] with each root that the source yields: once, with its true distance and
//! whether it was visible, and with no verdict. A source is any mix of three kinds:
//!
//! | Kind | Yields |
//! |---|---|
//! | Standard | The roots that are in range, pinned or revealed |
//! | All | Every root |
//! | Custom | The roots that a user's closure names |
//!
//! **May leave out** a root of a main grid that is farther than the radius, if the source yields it
//! only for being in range. `select` finds out whether that mattered.
//!
//! A root gets in by one of two ways:
//!
//! 1. It is *offered*: measured and added on its own, as a special candidate.
//! 2. It is *admitted*: added along with a vector of others, as a plain candidate unless its flags
//!    make it special. This comes last. It is the way for what a search of the main grids finds, as
//!    long as the player has only one viewpoint.

use fearless_simd::prelude::*;

use super::built_in::is_in_range;
use super::candidates::{Candidates, Special, StateLanes};
use super::hysteresis::Hysteresis;
use super::slot_scratch::SlotScratch;
use super::source::{Offers, Source};
use crate::contain::contain;
use crate::index::{Slot, SlotList, set_bits};
use crate::simd::{VectorLevel, count, grow, is_before, load, store, vectorized};
use crate::spatial::Hits;
use crate::world::{EntityFlags, LocatedViewpoint, PlayerRef};

/// Working memory that means nothing between two calls.
#[derive(Default)]
pub(super) struct SearchBuffers {
    hits: Hits,
    /// The slot scratch's notes on each hit.
    notes: Vec<i32>,
}

/// Replaces the contents of `candidates`. It leaves `scratch` as it found it.
#[inline]
pub(super) fn gather<T>(
    source: &Source<T>,
    player: &PlayerRef<'_, T>,
    radius: f32,
    scratch: &mut SlotScratch,
    buffers: &mut SearchBuffers,
    candidates: &mut Candidates,
) {
    candidates.clear();
    let world = player.world();
    let hysteresis = Hysteresis::of(&world.config);
    let mut offering = Offering { player, hysteresis, scratch, candidates };
    offering.offer_custom(source);
    if source.has_all {
        for slot in world.entities.live_slots() {
            offering.offer_if_root(slot);
        }
    }

    let hits = &mut buffers.hits;
    hits.clear();
    if source.searches() {
        offering.offer_pinned();
        offering.offer_revealed();
        for viewpoint in &player.state.viewpoints {
            search_side_grids(player, viewpoint, hysteresis, hits);
        }
        offering.offer_in_range(hits);
        for viewpoint in &player.state.viewpoints {
            search_main_grids(player, viewpoint, radius, hits);
        }
        // Several viewpoints may find a root twice, or from one that is not the nearest. So their
        // hits are offered instead, which leaves none to be admitted.
        if player.state.viewpoints.len() > 1 {
            offering.offer_in_range(hits);
        }
    }

    let offered = candidates.len;
    let test = InRangeTest { view_distance: player.view_distance(), hysteresis };
    admit_hits(world.level, test, scratch, buffers, candidates);
    for place in 0..offered {
        scratch.set_offered(candidates.slot(place), false);
    }
}

/// Searches for the roots that have a boost or a range of their own. The radius does not apply: it
/// goes as far as any of them could be in range.
#[inline]
fn search_side_grids<T>(
    player: &PlayerRef<'_, T>,
    viewpoint: &LocatedViewpoint,
    hysteresis: Hysteresis,
    hits: &mut Hits,
) {
    let world = player.world();
    player.for_each_measured_scene(viewpoint, |scene| {
        for grid in &scene.side_grids {
            let range = grid.range.unwrap_or(player.view_distance());
            grid.cells.within(world.level, viewpoint.position, hysteresis.farthest(range), hits);
        }
    });
}

#[inline]
fn search_main_grids<T>(
    player: &PlayerRef<'_, T>,
    viewpoint: &LocatedViewpoint,
    radius: f32,
    hits: &mut Hits,
) {
    let level = player.world().level;
    player.for_each_measured_scene(viewpoint, |scene| {
        scene.main_grid.cells.within(level, viewpoint.position, radius, hits);
    });
}

/// Adds special candidates one by one, and notes each in the scratch so that none is added twice.
struct Offering<'a, T> {
    player: &'a PlayerRef<'a, T>,
    hysteresis: Hysteresis,
    scratch: &'a mut SlotScratch,
    candidates: &'a mut Candidates,
}

impl<T> Offering<'_, T> {
    /// What the user's own sources yield. One that panics keeps what it had yielded.
    #[inline]
    fn offer_custom(&mut self, source: &Source<T>) {
        let player = self.player;
        for yield_entities in &source.custom {
            let mut add = |id| {
                if let Some(slot) = player.world().entities.slot_of(id) {
                    self.offer_if_root(slot);
                }
            };
            let _ = contain("a source", || yield_entities(player, &mut Offers(&mut add)));
        }
    }

    /// What is followed, owned, shown or always visible. These need no distance, so every scene
    /// that the player is in counts, even one that no viewpoint measures.
    #[inline]
    fn offer_pinned(&mut self) {
        let player = self.player;
        for slot in player.followed_slots() {
            self.offer_for_pin(slot);
        }
        for &slot in player.world().entities.owned_by(player.id()) {
            self.offer_for_pin(slot);
        }
        for &slot in &player.state.overrides.shown_slots {
            self.offer_for_pin(slot);
        }
        player.for_each_scene(|_, scene| {
            for &slot in &scene.always_visible {
                self.offer_for_pin(slot);
            }
        });
    }

    /// What is revealed to one of the player's groups, or by one of its zones.
    #[inline]
    fn offer_revealed(&mut self) {
        let player = self.player;
        let zones = &player.world().zones;
        if player.groups().is_empty() && !zones.has_revealing() {
            return;
        }
        player.for_each_scene(|scene_id, scene| {
            for revealed in player.groups().iter().filter_map(|group| scene.revealed.get(group)) {
                for &slot in revealed {
                    self.offer_if_root(slot);
                }
            }
            for zone in player.state.zones.iter().filter_map(|&key| zones.revealing(key)) {
                for &slot in zone.members_in(scene_id) {
                    self.offer_if_root(slot);
                }
            }
        });
    }

    /// Offers those of `hits` that are in range, and empties the list.
    #[inline]
    fn offer_in_range(&mut self, hits: &mut Hits) {
        for root in SlotList::new(hits.items()).iter() {
            self.offer_if_in_range(root);
        }
        hits.clear();
    }

    /// A pinned child is seen only along with its root, to which it lends its tier. So that root
    /// must be offered if it is in range: it may lie beyond the radius of the search.
    #[inline]
    fn offer_for_pin(&mut self, slot: Slot) {
        let entities = &self.player.world().entities;
        if !entities.has(slot, EntityFlags::CHILD) {
            self.offer_if_root(slot);
        } else if !entities.has(slot, EntityFlags::ORPHAN) {
            self.offer_if_in_range(entities.root(slot));
        }
    }

    #[inline]
    fn offer_if_root(&mut self, slot: Slot) {
        // An orphan is flagged as a child too.
        let is_child = self.player.world().entities.has(slot, EntityFlags::CHILD);
        if !is_child && !self.scratch.is_offered(slot) {
            self.push(slot, self.player.distance_to_slot(slot));
        }
    }

    fn offer_if_in_range(&mut self, root: Slot) {
        if self.scratch.is_offered(root) {
            return;
        }
        let distance = self.player.distance_to_slot(root);
        let effective = self.hysteresis.effective(distance, self.scratch.was_visible(root));
        if is_in_range(self.player, root, effective) {
            self.push(root, distance);
        }
    }

    #[inline]
    fn push(&mut self, root: Slot, distance: f32) {
        self.scratch.set_offered(root, true);
        self.candidates.push_special(root, distance, self.scratch.was_visible(root), None);
    }
}

/// What decides whether a root of a main grid is in range.
#[derive(Clone, Copy)]
struct InRangeTest {
    view_distance: f32,
    hysteresis: Hysteresis,
}

/// Appends the hits that are in range and were not offered. They must come from one viewpoint.
fn admit_hits(
    level: VectorLevel,
    test: InRangeTest,
    scratch: &SlotScratch,
    buffers: &mut SearchBuffers,
    candidates: &mut Candidates,
) {
    let SearchBuffers { hits, notes } = buffers;
    if hits.len == 0 {
        return;
    }
    grow(notes, hits.len);
    scratch.read_notes(SlotList::new(hits.items()), notes);
    candidates.reserve(hits.len);
    vectorized!(level, simd => admit_hits_kernel(simd, test, scratch, buffers, candidates));
}

#[inline(always)]
fn admit_hits_kernel<S: Simd>(
    simd: S,
    test: InRangeTest,
    scratch: &SlotScratch,
    SearchBuffers { hits, notes }: &SearchBuffers,
    candidates: &mut Candidates,
) {
    // Columns of one length share their bounds checks, which saves 5% of this kernel.
    let end = hits.len.next_multiple_of(S::u32s::LEN);
    let hit_slots = &hits.items[..end];
    let squared_distances = &hits.squared_distances[..end];
    let hit_notes = &notes[..end];
    let room = candidates.len + end;
    let slot_column = &mut candidates.slots[..room];
    let distance_column = &mut candidates.distances[..room];
    let state_column = &mut candidates.states[..room];

    let mut len = candidates.len;
    let mut at = 0;
    while at < end {
        let notes = scratch.decode::<S>(load(simd, hit_notes, at));
        let slots: S::u32s = load(simd, hit_slots, at);
        let distances = load::<S, S::f32s>(simd, squared_distances, at).sqrt();
        let effective = test.hysteresis.effective_lanes::<S>(distances, notes.was_visible);
        let is_in_range = effective.simd_le(test.view_distance);
        let is_admitted = is_in_range & !notes.is_offered & is_before(simd, at, hits.len);

        let StateLanes(states) = StateLanes::undecided(simd, notes.was_visible);
        store(slots.compress(is_admitted), slot_column, len);
        store(distances.compress(is_admitted), distance_column, len);
        store(states.compress(is_admitted), state_column, len);

        let admitted_lanes = is_admitted.to_bitmask();
        for lane in set_bits((is_admitted & notes.is_special).to_bitmask()) {
            let admitted_before = admitted_lanes & ((1 << lane) - 1);
            let place = len + admitted_before.count_ones() as usize;
            candidates.special.push(Special { place, parent: None });
        }
        len += count::<S>(is_admitted);
        at += S::u32s::LEN;
    }
    candidates.len = len;
}
