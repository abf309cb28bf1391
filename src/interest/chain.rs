//! A source, rules in order, and a fallback.

use std::fmt;

use super::candidates::Candidates;
use super::facts;
use super::rule::Rule;
use super::source::Source;
use crate::error::{Error, Result};
use crate::id::{EntityId, PlayerId};
use crate::interest::flags::*;
use crate::model::Interest;
use crate::world::{PlayerRef, World};

/// Decides which entities a player observes, before the cap.
///
/// A [`Source`] yields candidates. For each, the [`Rule`]s are asked in order until one has an
/// opinion; if none has, the fallback holds.
///
/// ```
/// use purview::{Entity, EntityId, Interest, InterestChain, InterestManager, Player, PlayerId, rule_fn};
///
/// let chain = InterestChain::<()>::standard()
///     .rule(rule_fn("no ghosts", |_, entity| (entity.kind() == "ghost").then_some(Interest::Hidden)));
///
/// let (manager, mut resolver) = InterestManager::builder().chain(chain.clone()).build()?;
/// manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
/// manager.update_entity(EntityId(7), Entity::at([1.0, 0.0]).with_kind("ghost"))?;
/// resolver.tick();
///
/// assert_eq!(chain.decide(resolver.world(), PlayerId(1), EntityId(7))?, Interest::Hidden);
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias("relevancy", "filter"))]
#[must_use]
pub struct InterestChain<T = ()> {
    source: Source<T>,
    rules: Vec<Rule<T>>,
    fallback: Interest,
}

/// What [`InterestChain::resolve`] counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resolution {
    considered: usize,
    hidden: usize,
}

impl Resolution {
    pub(super) fn of(candidates: &Candidates) -> Self {
        Self { considered: candidates.considered(), hidden: candidates.hidden }
    }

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
    Rule(&'a Rule<T>),
    Range,
    Panicked(&'a Rule<T>),
    Fallback,
    HiddenParent(EntityId),
    NoRoot,
}

impl<T> InterestChain<T> {
    /// Shows everything: every entity is a candidate, there are no rules, and the fallback is
    /// [`Interest::Observed`].
    pub fn new() -> Self {
        Self { source: Source::all(), rules: Vec::new(), fallback: Interest::Observed }
    }

    /// The chain that a manager starts with: [`Source::standard`], and the rules `scene`, `override`,
    /// `owner`, `audience` and `range`.
    pub fn standard() -> Self {
        Self::new().with_source(Source::standard()).with_rules(Rule::standard())
    }

    /// Adds a rule at the end, or just before `range` if that is last.
    pub fn rule(mut self, rule: Rule<T>) -> Self {
        let at = self.rules.len() - usize::from(self.rules.last().is_some_and(Rule::is_range));
        self.rules.insert(at, rule);
        self
    }

    /// Replaces all the rules. The built-in ones can be cloned from [`rules`](Self::rules).
    pub fn with_rules(mut self, rules: impl IntoIterator<Item = Rule<T>>) -> Self {
        self.rules = rules.into_iter().collect();
        self
    }

    /// Replaces the source.
    pub fn with_source(mut self, source: Source<T>) -> Self {
        self.source = source;
        self
    }

    /// Replaces the fallback.
    pub fn with_fallback(mut self, fallback: Interest) -> Self {
        self.fallback = fallback;
        self
    }

    /// The rules, in the order in which they are asked.
    pub fn rules(&self) -> &[Rule<T>] {
        &self.rules
    }

    /// The source.
    pub fn source(&self) -> &Source<T> {
        &self.source
    }

    /// What holds when no rule has an opinion.
    pub fn fallback(&self) -> Interest {
        self.fallback
    }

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
        let candidates = self.judge_all(&player, player.latest_view().numbers(), FRESH);
        observed.clear();
        observed.extend(
            candidates
                .observed_indexes()
                .map(|index| world.entities.id(candidates.hits.items[index])),
        );
        observed.sort_unstable();
        Ok(Resolution::of(&candidates))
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
        slot: u32,
    ) -> (Interest, Decider<'_, T>) {
        let world = player.world();
        if world.entities.has(slot, crate::world::EntityFlags::ORPHAN) {
            return (Interest::Hidden, Decider::NoRoot);
        }
        if let Some(parent) = world.entities.attributes(slot).parent.and_then(|id| world.entity(id))
            && self.decide_slot(player, parent.slot).0 == Interest::Hidden
        {
            return (Interest::Hidden, Decider::HiddenParent(parent.id()));
        }
        let was_visible = player.latest_view().contains(slot);
        let effective = super::Hysteresis::of(&world.config)
            .effective(player.distance_to_slot(slot), was_visible);
        let facts = facts::of(player, slot, world.entities.flags(slot).bits(), effective);
        let opinion = self.rules.iter().find_map(|rule| match rule.opinion(player, slot, facts) {
            Ok(opinion) => {
                Some((opinion?, if rule.is_range() { Decider::Range } else { Decider::Rule(rule) }))
            }
            Err(_) => Some((Interest::Hidden, Decider::Panicked(rule))),
        });
        opinion.unwrap_or((self.fallback, Decider::Fallback))
    }

    /// An observed entity's place in the cap's order, counting from 1.
    pub(crate) fn rank(&self, player: &PlayerRef<'_, T>, slot: u32) -> Option<usize> {
        let candidates = self.judge_all(player, player.latest_view().numbers(), FRESH);
        candidates.rank_of(slot, &player.world().entities.table)
    }

    /// As [`rank`](Self::rank), with hysteresis going by the view of the tick before, as it did
    /// while the latest tick ran.
    pub(crate) fn rank_during_tick(
        &self,
        player: &PlayerRef<'_, T>,
        view_before: &[u32],
        slot: u32,
    ) -> Option<usize> {
        let candidates = self.judge_all(player, view_before, 0);
        candidates.rank_of(slot, &player.world().entities.table)
    }

    /// Hysteresis goes by `view`. A view of the latest tick holds that tick's fresh entities too, and
    /// for one of those `ignored` is `FRESH`.
    fn judge_all(&self, player: &PlayerRef<'_, T>, view: &[u32], ignored: Flags) -> Candidates {
        let mut candidates = Candidates::default();
        candidates.prepare(player.world(), ignored);
        candidates.marks.remember(view);
        self.source.gather(
            player,
            candidates.formula.hysteresis.farthest(player.view_distance()),
            &mut candidates,
        );
        self.judge(player, &mut candidates);
        candidates
    }
}

impl<T> Default for InterestChain<T> {
    /// The same as [`new`](Self::new), which shows everything. The chain that a manager starts with
    /// is [`standard`](Self::standard).
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for InterestChain<T> {
    fn clone(&self) -> Self {
        Self { source: self.source.clone(), rules: self.rules.clone(), fallback: self.fallback }
    }
}

impl<T> fmt::Debug for InterestChain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InterestChain")
            .field("source", &self.source)
            .field("rules", &self.rules)
            .field("fallback", &self.fallback)
            .finish()
    }
}
