//! Works out why a player saw an entity or did not, by running the chain again.

use super::Resolver;
use super::explanation::{Explanation, Measure, Rank, Reason};
use crate::id::{EntityId, PlayerId};
use crate::index::Slot;
use crate::interest::{
    Decider, Hysteresis, Perception, ViewAge, is_in_range, is_revealed_without_spotters, perceive,
    range_of,
};
use crate::model::Interest;
use crate::world::{PlayerRef, Sighting};

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Says whether `player` saw `entity` in the latest tick, and why.
    ///
    /// It asks your rules again. If their answers now contradict the view, the reason is
    /// [`Reason::NotPure`]. A changed answer that leads to the same view cannot be noticed.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().view_distance(50.0).build()?;
    /// manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// manager.update_entity(EntityId(7), Entity::at([80.0, 0.0]))?;
    /// resolver.tick();
    ///
    /// assert_eq!(
    ///     resolver.explain(PlayerId(1), EntityId(7)).to_string(),
    ///     "entity 7 is hidden from player 1: out of range (distance 80, range 50)",
    /// );
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn explain(&self, player: PlayerId, entity: EntityId) -> Explanation {
        let mut explanation = Explanation {
            player,
            entity,
            is_visible: false,
            reason: Reason::UnknownPlayer,
            measure: None,
            rank: None,
            was_just_cut: false,
        };
        let Some(player) = &self.world.player(player) else { return explanation };
        let Some(slot) = self.world.entities.slot_of(entity) else {
            explanation.reason = Reason::UnknownEntity;
            return explanation;
        };

        let view = player.latest_view();
        let is_visible = view.contains(slot);
        let (interest, decider) = self.chain.decide_slot(player, slot);
        // Even what the rules would observe has no rank if the source does not yield it.
        let rank = match interest {
            Interest::Observed => self.chain.rank(player, slot, view, ViewAge::ThisTick),
            Interest::Hidden => None,
        };
        let should_be_visible = rank.is_some_and(|rank| rank <= player.cap());

        explanation.is_visible = is_visible;
        if should_be_visible == is_visible {
            explanation.reason = if interest == Interest::Observed && !is_visible {
                self.why_left_out(slot, rank)
            } else {
                self.why_decided(player, slot, interest, decider)
            };
            explanation.rank = rank.map(|rank| Rank { number: rank, cap: player.cap() });
        } else {
            explanation.reason = Reason::NotPure(self.suspects(interest, &decider));
        }
        if explanation.reason != Reason::NoRoot {
            let range = range_of(player, self.world.entities.root(slot));
            explanation.measure = Some(Measure { distance: player.distance_to_slot(slot), range });
        }
        explanation.was_just_cut = !is_visible && rank.is_none() && self.was_just_cut(player, slot);
        explanation
    }

    /// For an entity that the rules observe, and that is not in the view all the same.
    fn why_left_out(&self, slot: Slot, rank: Option<usize>) -> Reason {
        if rank.is_some() {
            return Reason::Capped;
        }
        match self.world.entities.attributes(slot).parent {
            Some(parent) => Reason::ParentHidden(parent),
            None => Reason::NotACandidate,
        }
    }

    /// For an entity that is visible exactly if the rules observe it.
    fn why_decided(
        &self,
        player: &PlayerRef<'_, T>,
        slot: Slot,
        interest: Interest,
        decider: Decider<'_, T>,
    ) -> Reason {
        match decider {
            Decider::Rule(rule) => Reason::Rule(rule.name().to_owned()),
            Decider::Panicked(rule) => Reason::RulePanicked(rule.name().to_owned()),
            Decider::Range => self.why_range_hides(player, slot),
            Decider::HiddenParent(parent) => Reason::ParentHidden(parent),
            Decider::NoRoot => Reason::NoRoot,
            Decider::Fallback if player.sees_all() => Reason::SeesAll,
            Decider::Fallback if interest == Interest::Hidden => Reason::Fallback,
            Decider::Fallback => match self.world.entities.attributes(slot).parent {
                Some(parent) => Reason::WithParent(parent),
                None => self.why_near_enough(player, slot),
            },
        }
    }

    /// The user's rules and sources that could have made a view which the chain now contradicts.
    fn suspects(&self, interest: Interest, decider: &Decider<'_, T>) -> Vec<String> {
        // If a rule now hides the entity itself, then it or a rule before it has changed its
        // answer. Any other contradiction could come from an answer about another entity, or from a
        // source.
        let hider = match decider {
            Decider::Rule(rule) | Decider::Panicked(rule) if interest == Interest::Hidden => {
                Some(*rule)
            }
            _ => None,
        };
        let mut suspects = Vec::new();
        for rule in self.chain.rules() {
            if rule.runs_user_code() {
                suspects.push(format!("rule {:?}", rule.name()));
            }
            if hider.is_some_and(|hider| std::ptr::eq(hider, rule)) {
                return suspects;
            }
        }
        if self.chain.source().runs_user_code() {
            suspects.push("a source".to_owned());
        }
        suspects
    }

    /// Whether the latest tick observed an entity and found no room for it under the cap.
    fn was_just_cut(&self, player: &PlayerRef<'_, T>, slot: Slot) -> bool {
        let Some(replaced) = &self.replaced_views else { return false };
        let Some(view) = replaced.of_registration(player.state.registration, &Default::default())
        else {
            return false;
        };
        // Only what was in that view had any hysteresis to lose.
        if !view.slots().contains(self.world.entities.root(slot)) {
            return false;
        }
        let rank = self.chain.rank(player, slot, view.slots(), ViewAge::PreviousTick);
        rank.is_some_and(|rank| rank > player.cap())
    }

    fn why_range_hides(&self, player: &PlayerRef<'_, T>, root: Slot) -> Reason {
        match self.perception(player, root, player.latest_view().contains(root)) {
            Some(Perception::Unseen(Sighting::Occluded(occluder))) => Reason::Occluded(occluder),
            Some(Perception::Unseen(_)) => Reason::OutsideCone,
            _ => Reason::OutOfRange,
        }
    }

    fn why_near_enough(&self, player: &PlayerRef<'_, T>, root: Slot) -> Reason {
        match self.perception(player, root, false) {
            Some(Perception::Seen) => return Reason::InRange,
            Some(Perception::Sensed) => return Reason::Sensed,
            Some(Perception::Unseen(_)) | None => {}
        }
        if is_revealed_without_spotters(player, root) {
            return Reason::Revealed;
        }
        let spotters = self.world.spotting.spotters_of(root);
        let friendly = spotters.filter(|&(_, group)| player.is_in_group(group));
        if let Some(spotter) = friendly.map(|(slot, _)| self.world.entities.id(slot)).min() {
            return Reason::Spotted(spotter);
        }
        match self.perception(player, root, true) {
            Some(Perception::Seen | Perception::Sensed) => Reason::Hysteresis,
            Some(Perception::Unseen(_)) | None => Reason::Fallback,
        }
    }

    /// `None` if the root is out of range. Where the chain ignores sight, all else is seen.
    fn perception(
        &self,
        player: &PlayerRef<'_, T>,
        root: Slot,
        was_visible: bool,
    ) -> Option<Perception> {
        let distance = player.distance_to_slot(root);
        let effective = Hysteresis::of(&self.world.config).effective(distance, was_visible);
        if !is_in_range(player, root, effective) {
            return None;
        }
        if player.sight().is_none() || !self.chain.asks_range(player) {
            return Some(Perception::Seen);
        }
        Some(perceive(player, root, was_visible))
    }
}
