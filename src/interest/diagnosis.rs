//! Runs a chain outside a tick, for tests, tools and explanations. It uses the tick's own stages,
//! so its answers cannot differ from the tick's.

use super::candidates::Candidates;
use super::chain::InterestChain;
use super::filter::{DepthStart, ask_chain};
use super::look::Looks;
use super::pipeline::Pipeline;
use super::rule::Rule;
use super::slot_scratch::ViewAge;
use crate::error::{Error, Result};
use crate::id::{EntityId, PlayerId};
use crate::index::{Slot, SlotList};
use crate::model::Interest;
use crate::world::{EntityFlags, PlayerRef, World};

/// What [`InterestChain::resolve`] counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    considered: usize,
    hidden: usize,
}

impl Resolution {
    /// How many candidates the source yielded, with the children of those observed.
    pub fn considered(&self) -> usize {
        self.considered
    }

    /// How many of them a rule or the fallback hid.
    pub fn hidden(&self) -> usize {
        self.hidden
    }
}

/// What had the last word on an entity.
pub(crate) enum Decider<'a, T> {
    /// Any rule but `range`.
    Rule(&'a Rule<T>),
    Range,
    Panicked(&'a Rule<T>),
    Fallback,
    HiddenParent(EntityId),
    NoRoot,
}

impl<T> InterestChain<T> {
    /// Replaces the contents of `observed` with all that the player observes, uncapped and in id
    /// order. Hysteresis goes by the player's latest view. It is meant for tests and tools: each
    /// call costs time in proportion to the whole world.
    ///
    /// # Errors
    /// If the player is not in `world`.
    pub fn resolve(
        &self,
        world: &World<T>,
        player: PlayerId,
        observed: &mut Vec<EntityId>,
    ) -> Result<Resolution> {
        let player = world.player(player).ok_or_else(|| Error::unknown_player(player))?;
        let Pipeline { candidates, .. } =
            Pipeline::filtered_uncapped(self, &player, player.latest_view(), ViewAge::ThisTick);
        observed.clear();
        observed
            .extend(candidates.observed().map(|place| world.entities.id(candidates.slot(place))));
        observed.sort_unstable();
        Ok(Resolution { considered: candidates.len, hidden: candidates.hidden })
    }

    /// What the rules and the fallback say of one entity, after its ancestors. Neither the source
    /// nor the cap is consulted.
    ///
    /// # Errors
    /// If the player or the entity is not in `world`.
    pub fn decide(&self, world: &World<T>, player: PlayerId, entity: EntityId) -> Result<Interest> {
        let player = world.player(player).ok_or_else(|| Error::unknown_player(player))?;
        let slot = world.entities.slot_of(entity).ok_or_else(|| Error::unknown_entity(entity))?;
        Ok(self.decide_slot(&player, slot).0)
    }

    pub(crate) fn decide_slot(
        &self,
        player: &PlayerRef<'_, T>,
        slot: Slot,
    ) -> (Interest, Decider<'_, T>) {
        let entities = &player.world().entities;
        if entities.has(slot, EntityFlags::ORPHAN) {
            return (Interest::Hidden, Decider::NoRoot);
        }
        if let Some(parent) = entities.parent(slot)
            && let (Interest::Hidden, _) = self.decide_slot(player, parent)
        {
            return (Interest::Hidden, Decider::HiddenParent(entities.id(parent)));
        }

        let mut candidates = Candidates::default();
        let was_visible = player.latest_view().contains(slot);
        candidates.push_special(slot, player.distance_to_slot(slot), was_visible, None);
        let (mut inputs, mut looks) = (Vec::new(), Looks::default());
        ask_chain(self, player, DepthStart::default(), &mut inputs, &mut looks, &mut candidates);

        let Some(verdict) = candidates.state(0).verdict() else {
            return (Interest::Observed, Decider::Fallback);
        };
        let decider = match self.rules().get(verdict.rule) {
            None => Decider::Fallback,
            Some(rule) if verdict.is_panic => Decider::Panicked(rule),
            Some(rule) if rule.is_range() => Decider::Range,
            Some(rule) => Decider::Rule(rule),
        };
        (verdict.interest, decider)
    }

    /// Whether the rule `range`, and so sight, applies to the player.
    pub(crate) fn asks_range(&self, player: &PlayerRef<'_, T>) -> bool {
        let mut ranges = self.rules().iter().filter(|rule| rule.is_range());
        ranges.any(|rule| rule.applies_to(player).unwrap_or(false))
    }

    /// An observed entity's rank in the cap's order, counting from 1, with hysteresis going by
    /// `view`.
    pub(crate) fn rank(
        &self,
        player: &PlayerRef<'_, T>,
        slot: Slot,
        view: SlotList<'_>,
        age: ViewAge,
    ) -> Option<usize> {
        let Pipeline { candidates, mut selection, .. } =
            Pipeline::filtered_uncapped(self, player, view, age);
        selection.rank_of(slot, player, &candidates)
    }
}
