//! Answers "why can't I see it?".

use std::fmt;

use super::Resolver;
use crate::id::{EntityId, PlayerId, Registration};
use crate::interest::{Decider, Hysteresis, ViewAge, is_in_range, is_revealed, range_of};
use crate::model::Interest;
use crate::world::{MAX_DEPTH, PlayerRef};

/// Whether a player saw an entity in the latest tick, and why. It prints as one line.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Explanation {
    player: PlayerId,
    entity: EntityId,
    is_visible: bool,
    reason: Reason,
    /// The distance and the range.
    measure: Option<(f32, f32)>,
    /// The rank and the cap.
    standing: Option<(usize, usize)>,
    /// Hysteresis still kept it when the latest tick began, and it lost that by being cut.
    was_just_cut: bool,
}

/// What decided whether an entity is visible.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The latest tick had no such player.
    UnknownPlayer,
    /// The latest tick had no such entity.
    UnknownEntity,
    /// The rule with this name observed it or hid it.
    Rule(String),
    /// The rule with this name panicked, which hides.
    RulePanicked(String),
    /// It is in range, and no rule had an opinion.
    InRange,
    /// It is beyond its range, but was in the view and is within the hysteresis.
    Hysteresis,
    /// It is always visible, revealed to a group of the player's, or in a revealing zone.
    Revealed,
    /// The range rule hid it.
    OutOfRange,
    /// No rule had an opinion, and the chain's fallback decided.
    Fallback,
    /// It is seen along with this parent.
    WithParent(EntityId),
    /// This parent is not observed.
    ParentHidden(EntityId),
    /// Its ancestry does not reach a live root within 8 steps.
    NoRoot,
    /// The rules would observe it, but the source does not yield it.
    NotACandidate,
    /// It is observed, but its rank is past the cap.
    Capped,
    /// Asked again, the chain contradicts the view, so some answer has changed with no write. These
    /// are the parts of yours that could have changed it, such as `rule "stealth"` or `a source`.
    NotPure(Vec<String>),
}

impl Explanation {
    /// Whether the entity is in the player's latest view.
    pub fn is_visible(&self) -> bool {
        self.is_visible
    }

    /// What decided that.
    pub fn reason(&self) -> &Reason {
        &self.reason
    }

    /// From the nearest viewpoint, if both exist. Infinite if no viewpoint measures the entity.
    pub fn distance(&self) -> Option<f32> {
        self.measure.map(|(distance, _)| distance)
    }

    /// The range of the entity's root, or else the player's view distance, if both exist.
    pub fn range(&self) -> Option<f32> {
        self.measure.map(|(_, range)| range)
    }

    /// Its place in the cap's order, counting from 1, if it is observed.
    pub fn rank(&self) -> Option<usize> {
        self.standing.map(|(rank, _)| rank)
    }

    /// The player's cap, if the entity is observed.
    pub fn cap(&self) -> Option<usize> {
        self.standing.map(|(_, cap)| cap)
    }
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Says whether `player` saw `entity` in the latest tick, and why.
    ///
    /// It asks your rules again. If their answers now contradict the view, the reason is
    /// [`Reason::NotPure`]. A changed answer that leads to the same view cannot be noticed.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId, Registration};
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
        let unknown = |reason| Explanation {
            player,
            entity,
            is_visible: false,
            reason,
            measure: None,
            standing: None,
            was_just_cut: false,
        };
        let Some(viewer) = self.world.player(player) else { return unknown(Reason::UnknownPlayer) };
        let Some(slot) = self.world.entities.slot_of(entity) else {
            return unknown(Reason::UnknownEntity);
        };

        let is_visible = viewer.latest_view().contains(slot);
        let (interest, decider) = self.chain.decide_slot(&viewer, slot);
        let rank = (interest == Interest::Observed)
            .then(|| self.chain.rank(&viewer, slot, viewer.latest_view(), ViewAge::ThisTick))
            .flatten();
        let parent = self.world.entities.attributes(slot).parent;
        let fits = rank.is_some_and(|rank| rank <= viewer.cap());
        let is_pure = fits == is_visible;
        let reason = match decider {
            _ if !is_pure => Reason::NotPure(self.suspects(interest, &decider)),
            _ if interest == Interest::Observed && !is_visible => match rank {
                Some(_) => Reason::Capped,
                None => parent.map_or(Reason::NotACandidate, Reason::ParentHidden),
            },
            Decider::Rule(rule) => Reason::Rule(rule.name().to_owned()),
            Decider::Panicked(rule) => Reason::RulePanicked(rule.name().to_owned()),
            Decider::Range => Reason::OutOfRange,
            Decider::HiddenParent(parent) => Reason::ParentHidden(parent),
            Decider::NoRoot => Reason::NoRoot,
            Decider::Fallback if is_visible => {
                parent.map_or_else(|| self.why_near_enough(&viewer, slot), Reason::WithParent)
            }
            Decider::Fallback => Reason::Fallback,
        };
        let measure =
            (viewer.distance_to_slot(slot), range_of(&viewer, self.world.entities.root(slot)));
        let measure = (reason != Reason::NoRoot).then_some(measure);
        Explanation {
            player,
            entity,
            is_visible,
            reason,
            measure,
            standing: rank.filter(|_| is_pure).map(|rank| (rank, viewer.cap())),
            was_just_cut: !is_visible && rank.is_none() && self.was_just_cut(&viewer, slot),
        }
    }

    /// The user's rules and sources that could have made a view which the chain now contradicts.
    fn suspects(&self, interest: Interest, decider: &Decider<'_, T>) -> Vec<String> {
        // If a rule now hides the entity itself, then it or a rule before it has changed its answer.
        // Any other contradiction could come from an answer about another entity, or from a source.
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
    fn was_just_cut(&self, player: &PlayerRef<'_, T>, slot: u32) -> bool {
        let Some(before) = &self.views_before else { return false };
        let registration =
            Registration { player: player.id(), serial: player.state.registration.serial };
        let Some(view) = before.of_registration(registration, &0.into()) else { return false };
        let view = view.slots();
        // Only what was in that view had any hysteresis to lose.
        view.contains(self.world.entities.root(slot))
            && self
                .chain
                .rank(player, slot, view, ViewAge::PreviousTick)
                .is_some_and(|rank| rank > player.cap())
    }

    fn why_near_enough(&self, player: &PlayerRef<'_, T>, root: u32) -> Reason {
        let distance = player.distance_to_slot(root);
        if is_in_range(player, root, distance) {
            Reason::InRange
        } else if is_revealed(player, root) {
            Reason::Revealed
        } else if is_in_range(
            player,
            root,
            Hysteresis::of(&self.world.config).effective(distance, true),
        ) {
            Reason::Hysteresis
        } else {
            Reason::Fallback
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (state, verb) =
            if self.is_visible { ("visible to", "observes") } else { ("hidden from", "hides") };
        write!(f, "{} is {state} {}: ", self.entity, self.player)?;
        match &self.reason {
            Reason::UnknownPlayer => write!(f, "the player was not registered in the latest tick"),
            Reason::UnknownEntity => write!(f, "the entity did not exist in the latest tick"),
            Reason::Rule(name) => write!(f, "rule {name:?} {verb} it"),
            Reason::RulePanicked(name) => write!(f, "rule {name:?} panicked"),
            Reason::InRange => write!(f, "in range"),
            Reason::Hysteresis => write!(f, "kept by hysteresis"),
            Reason::Revealed => write!(f, "revealed at any range"),
            Reason::OutOfRange => write!(f, "out of range"),
            Reason::Fallback => write!(f, "no rule has an opinion, and the fallback {verb} it"),
            Reason::WithParent(parent) => write!(f, "its parent, {parent}, is visible"),
            Reason::ParentHidden(parent) => write!(f, "its parent, {parent}, is hidden"),
            Reason::NoRoot => write!(f, "it does not reach a live root within {MAX_DEPTH} steps"),
            Reason::NotACandidate => write!(f, "the source does not yield it"),
            Reason::Capped => write!(f, "over the cap"),
            Reason::NotPure(suspects) => {
                let suspects = suspects.join(" or ");
                write!(f, "{suspects} is not pure: an answer has changed with no write")
            }
        }?;
        if self.was_just_cut {
            write!(f, ", since the cap cut it while hysteresis kept it")?;
        }
        match self.measure {
            Some((f32::INFINITY, _)) => write!(f, " (no viewpoint measures it")?,
            Some((distance, range)) => write!(f, " (distance {distance}, range {range}")?,
            None => return Ok(()),
        }
        match self.standing {
            Some((rank, usize::MAX)) => write!(f, "; rank {rank})"),
            Some((rank, cap)) => write!(f, "; rank {rank}, cap {cap})"),
            None => write!(f, ")"),
        }
    }
}
