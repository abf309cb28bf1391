//! A source, rules in order, and a fallback.

use std::fmt;

use super::rule::{Logic, Rule};
use super::source::Source;
use crate::model::Interest;
use crate::world::{EntityFlags, FinalRestrictions};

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

impl<T> InterestChain<T> {
    /// Shows everything: every entity is a candidate, there are no rules, and the fallback is
    /// [`Interest::Observed`].
    pub fn new() -> Self {
        Self { source: Source::all(), rules: Vec::new(), fallback: Interest::Observed }
    }

    /// The chain that a manager starts with: [`Source::standard`], and the rules `scene`,
    /// `override`, `owner`, `audience` and `range`.
    pub fn standard() -> Self {
        Self::new().with_source(Source::standard()).with_rules(Rule::standard())
    }

    /// Adds a rule at the end, or just before `range` if that is last.
    pub fn rule(mut self, rule: Rule<T>) -> Self {
        if self.rules.last().is_some_and(Rule::is_range) {
            self.rules.insert(self.rules.len() - 1, rule);
        } else {
            self.rules.push(rule);
        }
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

    /// Whether a view depends on nothing but what resolving it watched.
    pub(crate) fn is_local(&self) -> bool {
        let is_standard = self.source.searches() && !self.source.runs_user_code();
        is_standard && self.rules.iter().all(Rule::is_local)
    }

    /// The restrictions that are enforced for every player before any user's rule is asked. A
    /// built-in rule gets an entity past one only for a player who has it pinned.
    pub(crate) fn final_restrictions(&self) -> FinalRestrictions {
        let mut restrictions = EntityFlags::NONE;
        for rule in &self.rules {
            let Logic::BuiltIn(built_in) = rule.logic else { break };
            if !rule.is_for_some_players() {
                restrictions = restrictions.union(built_in.enforces());
            }
        }
        FinalRestrictions(restrictions)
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
