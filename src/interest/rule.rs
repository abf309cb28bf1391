//! One rule of a chain, built in or the user's own.

use std::borrow::Cow;
use std::fmt;

use super::built_in::BuiltIn;
use super::candidates::{Candidates, Verdict};
use crate::contain::{Contained, Panic, contain};
use crate::model::Interest;
use crate::sync::Arc;
use crate::world::{EntityRef, PlayerRef};

/// One link of an [`InterestChain`](crate::InterestChain): it says observed, hidden, or nothing.
///
/// [`rule_fn`] makes one. The built-in ones are in
/// [`InterestChain::standard`](crate::InterestChain::standard).
#[must_use]
pub struct Rule<T = ()> {
    name: Cow<'static, str>,
    pub(super) logic: Logic<T>,
    players: Option<Arc<PlayerFilter<T>>>,
}

type PlayerFilter<T> = dyn Fn(&PlayerRef<'_, T>) -> bool + Send + Sync;

pub(super) enum Logic<T> {
    BuiltIn(BuiltIn),
    Custom(Arc<dyn CustomRule<T>>),
}

/// Makes a rule of a closure, which answers `None` to pass the question on.
///
/// It must be pure: it is skipped for what the cap would cut, and on ticks in which nothing was
/// written. If it panics the entity is hidden. To read the payload's fields, name its type as
/// below.
///
/// ```
/// use purview::{Interest, InterestChain, rule_fn};
///
/// struct Unit {
///     sneaking: bool,
/// }
///
/// let chain = InterestChain::standard().rule(rule_fn::<Unit>("stealth", |player, entity| {
///     (entity.data().sneaking && player.distance_to(entity) > 5.0).then_some(Interest::Hidden)
/// }));
/// ```
pub fn rule_fn<T>(
    name: impl Into<Cow<'static, str>>,
    decide: impl Fn(&PlayerRef<'_, T>, &EntityRef<'_, T>) -> Option<Interest> + Send + Sync + 'static,
) -> Rule<T> {
    Rule {
        name: name.into(),
        logic: Logic::Custom(Arc::new(Contained::new(decide))),
        players: None,
    }
}

impl<T> Rule<T> {
    /// The name that explanations give.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Skips the rule, at no cost per candidate, for players of whom `applies` is false.
    pub fn for_players(
        mut self,
        applies: impl Fn(&PlayerRef<'_, T>) -> bool + Send + Sync + 'static,
    ) -> Self {
        let applies = Contained::new(applies);
        self.players = Some(Arc::new(move |player| applies(player)));
        self
    }

    pub(super) fn standard() -> [Self; 5] {
        BuiltIn::ALL.map(|rule| Self {
            name: rule.name().into(),
            logic: Logic::BuiltIn(rule),
            players: None,
        })
    }

    pub(crate) fn runs_user_code(&self) -> bool {
        matches!(self.logic, Logic::Custom(_)) || self.is_for_some_players()
    }

    pub(super) fn is_for_some_players(&self) -> bool {
        self.players.is_some()
    }

    pub(super) fn is_range(&self) -> bool {
        matches!(self.logic, Logic::BuiltIn(BuiltIn::Range))
    }

    #[inline]
    pub(super) fn applies_to(&self, player: &PlayerRef<'_, T>) -> Result<bool, Panic> {
        match &self.players {
            Some(applies) => self.contain(|| applies(player)),
            None => Ok(true),
        }
    }

    pub(super) fn contain<R>(&self, run: impl FnOnce() -> R) -> Result<R, Panic> {
        contain(format_args!("rule {:?}", self.name), run)
    }
}

/// A user's closure. The loop is behind the pointer too, so that the closure is inlined in it.
pub(super) trait CustomRule<T>: Send + Sync {
    /// Asks about each undecided candidate from `*place` on, and gives verdicts as the rule with
    /// this number. After a panic, `*place` is the candidate that caused it.
    fn ask_from(
        &self,
        place: &mut usize,
        number: usize,
        player: &PlayerRef<'_, T>,
        candidates: &mut Candidates,
    );
}

impl<T, F> CustomRule<T> for Contained<F>
where
    F: Fn(&PlayerRef<'_, T>, &EntityRef<'_, T>) -> Option<Interest> + Send + Sync,
{
    fn ask_from(
        &self,
        place: &mut usize,
        number: usize,
        player: &PlayerRef<'_, T>,
        candidates: &mut Candidates,
    ) {
        let decide = &**self;
        while *place < candidates.len {
            if !candidates.state(*place).is_decided() {
                let entity = player.world().entity_at(candidates.slot(*place));
                if let Some(interest) = decide(player, &entity) {
                    candidates.decide(*place, Verdict::new(interest, number));
                }
            }
            *place += 1;
        }
    }
}

impl<T> Clone for Rule<T> {
    fn clone(&self) -> Self {
        let logic = match &self.logic {
            Logic::BuiltIn(rule) => Logic::BuiltIn(*rule),
            Logic::Custom(rule) => Logic::Custom(rule.clone()),
        };
        Self { name: self.name.clone(), logic, players: self.players.clone() }
    }
}

impl<T> fmt::Debug for Rule<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.name).finish()
    }
}
