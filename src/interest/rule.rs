//! The built-in rules, and rules of your own.

use std::borrow::Cow;
use std::fmt;

use super::candidates::note;
use super::facts::{self, Facts};
use crate::contain::{Contained, Panic, contain};
use crate::sync::Arc;

use crate::model::Interest;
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
    Custom(Arc<dyn Custom<T>>),
}

/// Makes a rule of a closure, which answers `None` to pass the question on.
///
/// It must be pure: it is skipped for what the cap would cut, and on ticks in which nothing was
/// written. If it panics the entity is hidden. To read the payload's fields, name its type as below.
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
        STANDARD.map(|(name, rule)| Self {
            name: name.into(),
            logic: Logic::BuiltIn(rule),
            players: None,
        })
    }

    pub(crate) fn runs_user_code(&self) -> bool {
        matches!(self.logic, Logic::Custom(_)) || self.players.is_some()
    }

    pub(super) fn is_range(&self) -> bool {
        matches!(self.logic, Logic::BuiltIn(RANGE))
    }

    #[inline]
    pub(super) fn applies_to(&self, player: &PlayerRef<'_, T>) -> Result<bool, Panic> {
        self.players.as_ref().map_or(Ok(true), |applies| self.contain(|| applies(player)))
    }

    pub(super) fn contain<R>(&self, run: impl FnOnce() -> R) -> Result<R, Panic> {
        contain(format_args!("rule {:?}", self.name), run)
    }

    /// Its answer for one entity.
    pub(super) fn opinion(
        &self,
        player: &PlayerRef<'_, T>,
        slot: u32,
        facts: Facts,
    ) -> Result<Option<Interest>, Panic> {
        match &self.logic {
            _ if !self.applies_to(player)? => Ok(None),
            Logic::BuiltIn(rule) => Ok(rule.opinion(facts)),
            Logic::Custom(rule) => self.contain(|| rule.opinion(player, slot)),
        }
    }
}

/// Observes an entity that has any of the first facts, and else hides one with any of the second.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct BuiltIn {
    pub observes: Facts,
    pub hides: Facts,
}

const RANGE: BuiltIn = BuiltIn { observes: 0, hides: facts::OUT_OF_RANGE };
const STANDARD: [(&str, BuiltIn); 5] = [
    ("scene", BuiltIn { observes: 0, hides: facts::IN_OTHER_SCENE }),
    ("override", BuiltIn { observes: facts::SHOWN, hides: facts::HIDDEN }),
    ("owner", BuiltIn { observes: facts::FOLLOWED | facts::OWNED, hides: facts::OWNER_ONLY }),
    ("audience", BuiltIn { observes: 0, hides: facts::FOR_OTHER_GROUPS }),
    ("range", RANGE),
];

impl BuiltIn {
    #[inline(always)]
    pub fn opinion(self, facts: Facts) -> Option<Interest> {
        let hidden = (facts & self.hides != 0).then_some(Interest::Hidden);
        if facts & self.observes != 0 { Some(Interest::Observed) } else { hidden }
    }
}

pub(super) trait Custom<T>: Send + Sync {
    fn opinion(&self, player: &PlayerRef<'_, T>, slot: u32) -> Option<Interest>;

    /// Asks about each undecided candidate from `*next` on, with the closure inlined in the loop.
    /// After a panic, `*next` is the candidate that caused it.
    fn judge(
        &self,
        player: &PlayerRef<'_, T>,
        slots: &[u32],
        notes: &mut [u32],
        next: &mut usize,
        hidden: &mut usize,
    ) {
        while let (Some(&slot), Some(note)) = (slots.get(*next), notes.get_mut(*next)) {
            if *note & note::DECIDED == 0 {
                record(self.opinion(player, slot), note, hidden);
            }
            *next += 1;
        }
    }
}

impl<T, F> Custom<T> for Contained<F>
where
    F: Fn(&PlayerRef<'_, T>, &EntityRef<'_, T>) -> Option<Interest> + Send + Sync,
{
    #[inline]
    fn opinion(&self, player: &PlayerRef<'_, T>, slot: u32) -> Option<Interest> {
        (**self)(player, &player.world().entity_at(slot))
    }
}

/// Notes an opinion of an undecided candidate.
#[inline(always)]
pub(super) fn record(opinion: Option<Interest>, note: &mut u32, hidden: &mut usize) {
    let verdict = |interest, bit: u32| bit * u32::from(opinion == Some(interest));
    *note |= verdict(Interest::Observed, note::OBSERVED) | verdict(Interest::Hidden, note::HIDDEN);
    *hidden += usize::from(opinion == Some(Interest::Hidden));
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
