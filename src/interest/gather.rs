//! Stage 1, gather: lists the roots that a player might see.
//!
//! **Reads** the chain's source, a player with its world, a [`Search`], and the slot scratch, in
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
//! It also lists in [`Reads`] all that the standard source's answer depends on. For a player who
//! sees all it yields every root, whatever the source.
//!
//! **May leave out** a root beyond one of the horizons that it lists. `select` finds out whether
//! that mattered. It also leaves out what is indexed for other audiences, which the rules would
//! hide.
//!
//! A root gets in by one of two ways:
//!
//! 1. It is *offered*: measured and added on its own, as a special candidate. That is the way for
//!    what is known by name, and is in this file.
//! 2. It is *admitted*: added along with a vector of others, as a plain candidate unless its flags
//!    make it special. That is the way for most of what a search of the [`layers`] finds.

mod admit;
mod layers;

pub(super) use admit::SearchBuffers;

use super::built_in::{is_in_range, is_revealed};
use super::candidates::Candidates;
use super::priority::PriorityFormula;
use super::search::Search;
use super::slot_scratch::SlotScratch;
use super::source::{Offers, Source};
use crate::contain::{About, catch};
use crate::index::Slot;
use crate::model::Viewpoint;
use crate::watch::{Reads, Subject};
use crate::world::{EntityFlags, PlayerRef};

/// One run of the stage.
pub(super) struct Gathering<'a, T> {
    pub player: &'a PlayerRef<'a, T>,
    pub search: &'a Search,
    pub formula: &'a PriorityFormula,
    pub scratch: &'a mut SlotScratch,
    pub buffers: &'a mut SearchBuffers,
    pub candidates: &'a mut Candidates,
    pub reads: &'a mut Reads,
}

/// Replaces the contents of the candidates and of the reads. It leaves the scratch as it found it.
#[inline]
pub(super) fn gather<T>(source: &Source<T>, mut gathering: Gathering<'_, T>) {
    gathering.candidates.clear();
    gathering.reads.clear();
    let sees_all = gathering.player.sees_all();
    if !sees_all {
        gathering.offer_custom(source);
    }
    if sees_all || source.searches() {
        gathering.read_player();
        gathering.offer_pinned();
        gathering.offer_revealed_by_predicates();
        gathering.search_layers();
    } else if source.has_all {
        for slot in gathering.player.world().entities.live_slots() {
            gathering.offer_if_root(slot);
        }
    }
    gathering.scratch.forget_offered();
}

impl<T> Gathering<'_, T> {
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
            if let Err(panic) = catch("a source", || yield_entities(player, &mut Offers(&mut add)))
            {
                panic.report(About { player: Some(player.id()), entity: None });
            }
        }
    }

    /// Lists as read the player, its zones, and the entities that it names and cannot see yet.
    #[inline]
    fn read_player(&mut self) {
        let state = self.player.state;
        let entities = &self.player.world().entities;
        self.reads.add(Subject::Player(self.player.id()));
        for subscription in &state.zones {
            self.reads.add(Subject::Zone(subscription.zone));
        }
        for &id in state.overrides.awaited() {
            self.reads.add(Subject::NewEntity(id));
        }
        if state.viewpoints.len() == state.description.viewpoints.len() {
            return;
        }
        for viewpoint in &state.description.viewpoints {
            if let Viewpoint::Following(id) = *viewpoint {
                match entities.slot_of(id) {
                    Some(slot) => self.reads.add_slot(slot),
                    None => self.reads.add(Subject::NewEntity(id)),
                }
            }
        }
    }

    /// What is followed, owned or shown.
    #[inline]
    fn offer_pinned(&mut self) {
        let player = self.player;
        for slot in player.followed_slots() {
            self.offer_for_pin(slot);
        }
        for slot in player.world().entities.owned_by(player.id()) {
            self.offer_for_pin(slot);
        }
        for &slot in &player.state.overrides.shown_slots {
            self.offer_for_pin(slot);
        }
    }

    /// A pinned child is seen only along with its root, to which it lends its tier. So that root
    /// must be offered if a complete search would find it: it may lie beyond a horizon.
    #[inline]
    fn offer_for_pin(&mut self, slot: Slot) {
        let entities = &self.player.world().entities;
        self.reads.add_slot(slot);
        if !entities.has(slot, EntityFlags::CHILD) {
            self.offer_if_root(slot);
        } else if !entities.has(slot, EntityFlags::ORPHAN) {
            let root = entities.root(slot);
            self.reads.add_slot(root);
            let player = self.player;
            if player.sees_all() || (player.shares_scene_with(root) && is_revealed(player, root)) {
                self.offer_if_root(root);
            } else {
                self.offer_if_in_range(root);
            }
        }
    }

    /// A custom zone has no shape to search, so all its members are offered.
    #[inline]
    fn offer_revealed_by_predicates(&mut self) {
        let player = self.player;
        for zone in player.revealing_zones() {
            for &root in &zone.members {
                if player.shares_scene_with(root) {
                    self.offer_if_root(root);
                }
            }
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
        let effective = self.formula.hysteresis.effective(distance, self.scratch.was_visible(root));
        if is_in_range(self.player, root, effective) {
            self.push(root, distance);
        }
    }

    #[inline]
    fn push(&mut self, root: Slot, distance: f32) {
        self.scratch.note_offered(root);
        self.candidates.push_special(root, distance, self.scratch.was_visible(root), None);
    }
}
