//! Stage 1, gather: lists the roots that a player might see.
//!
//! **Takes** the chain's source, a player, a search radius, and the slot scratch with that player's
//! previous view remembered.
//!
//! **Gives** [`Candidates`] that hold each root which the source yields, once, with its true distance
//! and whether it was visible. None has a verdict yet. The one exception: a root that is in range
//! only by the player's view distance, with no boost, pin or reveal, may be left out if it is farther
//! than the radius. `select` finds out whether that mattered.
//!
//! A root gets in by one of two ways. It is *offered* by name, and is then special. Or it is *found*
//! by searching the main grids, which happens last, and is then special only if its flags say so.

use fearless_simd::prelude::*;

use super::built_in::is_in_range;
use super::candidates::{Candidates, Special, StateLanes};
use super::hysteresis::Hysteresis;
use super::slot_scratch::SlotScratch;
use super::source::{Offers, Source};
use crate::contain::contain;
use crate::index::{Slot, SlotList};
use crate::simd::{VectorLevel, count, grow, is_before, load, set_bits, store, vectorized};
use crate::spatial::Hits;
use crate::world::{EntityFlags, LocatedViewpoint, PlayerRef};

/// Working memory that means nothing between two calls.
#[derive(Default)]
pub(super) struct SearchBuffers {
    hits: Hits,
    /// Each hit's word in the slot scratch.
    words: Vec<i32>,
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
            search_own_grids(player, viewpoint, hysteresis, hits);
        }
        offering.offer_in_range(hits);
        for viewpoint in &player.state.viewpoints {
            search_main_grids(player, viewpoint, radius, hits);
        }
        // Several viewpoints may find a root twice, and from one that is not the nearest.
        if player.state.viewpoints.len() > 1 {
            offering.offer_in_range(hits);
        }
    }

    let offered = candidates.len;
    let range = Range { view_distance: player.view_distance(), hysteresis };
    admit_hits(world.level, range, scratch, buffers, candidates);
    for place in 0..offered {
        scratch.set_offered(candidates.slot(place), false);
    }
}

/// Searches for the roots that have a boost or a range of their own, as far as any could be in range.
#[inline]
fn search_own_grids<T>(
    player: &PlayerRef<'_, T>,
    viewpoint: &LocatedViewpoint,
    hysteresis: Hysteresis,
    hits: &mut Hits,
) {
    let world = player.world();
    player.for_each_measured_scene(viewpoint, |scene| {
        for layer in &scene.apart {
            let range = layer.range.unwrap_or(player.view_distance());
            layer.grid.within(world.level, viewpoint.position, hysteresis.farthest(range), hits);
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
        scene.main.grid.within(level, viewpoint.position, radius, hits);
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

    /// What is followed, owned, shown or always visible.
    #[inline]
    fn offer_pinned(&mut self) {
        let player = self.player;
        let search_index = &player.world().search_index;
        for slot in player.followed_slots() {
            self.offer_for_pin(slot);
        }
        for &slot in search_index.owned_by(player.id()) {
            self.offer_for_pin(slot);
        }
        for &slot in &player.state.overrides.shown {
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
    /// must be offered if it is in range: a search that the cap cuts short could miss it.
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
struct Range {
    view_distance: f32,
    hysteresis: Hysteresis,
}

/// Appends the hits that are in range and were not offered. They must come from one viewpoint.
fn admit_hits(
    level: VectorLevel,
    range: Range,
    scratch: &SlotScratch,
    buffers: &mut SearchBuffers,
    candidates: &mut Candidates,
) {
    let SearchBuffers { hits, words } = buffers;
    grow(words, hits.len);
    scratch.read_words(SlotList::new(hits.items()), words);
    candidates.reserve(hits.len);
    vectorized!(level, simd => admit_hits_kernel(simd, range, scratch, buffers, candidates));
}

#[inline(always)]
fn admit_hits_kernel<S: Simd>(
    simd: S,
    range: Range,
    scratch: &SlotScratch,
    SearchBuffers { hits, words }: &SearchBuffers,
    candidates: &mut Candidates,
) {
    let mut len = candidates.len;
    let mut at = 0;
    while at < hits.len {
        let notes = scratch.decode::<S>(load(simd, words, at));
        let slots: S::u32s = load(simd, &hits.items, at);
        let distances = load::<S, S::f32s>(simd, &hits.squared_distances, at).sqrt();
        let effective = range.hysteresis.effective_lanes::<S>(distances, notes.was_visible);
        let is_in_range = effective.simd_le(range.view_distance);
        let is_admitted = is_in_range & !notes.is_offered & is_before(simd, at, hits.len);

        let StateLanes(states) = StateLanes::undecided(simd, notes.was_visible);
        store(slots.compress(is_admitted), &mut candidates.slots, len);
        store(distances.compress(is_admitted), &mut candidates.distances, len);
        store(states.compress(is_admitted), &mut candidates.states, len);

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
