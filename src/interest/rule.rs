//! The built-in rules, and rules of your own.

use std::borrow::Cow;
use std::fmt;

use super::candidates::note;
use crate::contain::{Contained, Panic, contain};
use crate::sync::Arc;
use crate::world::flags::{CHILD, HAS_AUDIENCE, OWNER_ONLY};
use crate::world::{EntityRef, Interest, PlayerRef};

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

    pub(super) fn built_in(rule: BuiltIn) -> Self {
        let name = match rule {
            BuiltIn::Scene => "scene",
            BuiltIn::Override => "override",
            BuiltIn::Owner => "owner",
            BuiltIn::Audience => "audience",
            BuiltIn::Range => "range",
        };
        Self { name: name.into(), logic: Logic::BuiltIn(rule), players: None }
    }

    pub(super) fn is_range(&self) -> bool {
        matches!(self.logic, Logic::BuiltIn(BuiltIn::Range))
    }

    #[inline]
    pub(super) fn applies_to(&self, player: &PlayerRef<'_, T>) -> Result<bool, Panic> {
        match (&self.players, &self.logic) {
            (Some(applies), _) => self.contain(|| applies(player)),
            (None, Logic::BuiltIn(rule)) => Ok(rule.applies_to(player)),
            (None, Logic::Custom(_)) => Ok(true),
        }
    }

    pub(super) fn contain<R>(&self, run: impl FnOnce() -> R) -> Result<R, Panic> {
        contain(format_args!("rule {:?}", self.name), run)
    }

    /// Its answer for one entity. `effective` is the distance less any hysteresis.
    pub(super) fn opinion(
        &self,
        player: &PlayerRef<'_, T>,
        slot: u32,
        effective: f32,
    ) -> Result<Option<Interest>, Panic> {
        match &self.logic {
            _ if !self.applies_to(player)? => Ok(None),
            Logic::BuiltIn(rule) => Ok(rule.opinion(player, slot, effective)),
            Logic::Custom(rule) => self.contain(|| rule.opinion(player, slot)),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    Scene,
    Override,
    Owner,
    Audience,
    Range,
}

impl BuiltIn {
    /// False if it could have no opinion of any entity for this player.
    #[inline]
    fn applies_to<T>(self, player: &PlayerRef<'_, T>) -> bool {
        let overrides = &player.state.overrides;
        match self {
            Self::Scene => player.world().index.has_scenes(),
            Self::Override => !overrides.shown.is_empty() || !overrides.hidden.is_empty(),
            Self::Owner | Self::Audience | Self::Range => true,
        }
    }

    #[inline(always)]
    pub fn opinion<T>(
        self,
        player: &PlayerRef<'_, T>,
        slot: u32,
        effective: f32,
    ) -> Option<Interest> {
        let entities = &player.world().entities;
        let hides = match self {
            Self::Scene => entities.scene(slot).is_some_and(|scene| !player.is_in_scene(scene)),
            Self::Override if player.is_shown(slot) => return Some(Interest::Observed),
            Self::Override => player.state.overrides.hidden.binary_search(&slot).is_ok(),
            Self::Owner if player.follows(slot) || player.owns(slot) => {
                return Some(Interest::Observed);
            }
            Self::Owner => entities.has(slot, OWNER_ONLY),
            Self::Audience => {
                entities.has(slot, HAS_AUDIENCE)
                    && entities
                        .traits(slot)
                        .only_for
                        .as_ref()
                        .is_some_and(|groups| !player.is_in_any(groups))
            }
            Self::Range => {
                !(player.is_in_range(slot, effective)
                    || entities.has(slot, CHILD)
                    || player.is_revealed(slot))
            }
        };
        hides.then_some(Interest::Hidden)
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
    match opinion {
        Some(Interest::Observed) => *note |= note::OBSERVED,
        Some(Interest::Hidden) => {
            *note |= note::HIDDEN;
            *hidden += 1;
        }
        None => {}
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
