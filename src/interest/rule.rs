//! One rule of a chain, built in or the user's own.

use std::borrow::Cow;
use std::fmt;

use super::built_in::BuiltIn;
use super::candidates::{Candidates, Verdict};
use crate::cache::prefetch;
use crate::contain::{About, Contained, Panic, catch};
use crate::index::SlotList;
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
    is_declared_local: bool,
}

type PlayerFilter<T> = dyn Fn(&PlayerRef<'_, T>) -> bool + Send + Sync;

pub(super) enum Logic<T> {
    BuiltIn(BuiltIn),
    Custom(Arc<dyn CustomRule<T>>),
}

/// Makes a rule of a closure, which answers `None` to pass the question on.
///
/// It must be pure: it is skipped for what the cap would cut, and on ticks in which nothing was
/// written. Mark it [`local`](Rule::local) if you can. If it panics the entity is hidden. To read
/// the payload's fields, name its type as below.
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
        is_declared_local: false,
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

    /// Declares that the rule and its [`for_players`](Self::for_players) read only the player, the
    /// entities that it follows, and the entity asked about.
    ///
    /// Any other rule of yours may read the whole world, so with one in the chain every write makes
    /// the next tick resolve every player. If all are local, it resolves only the players whom the
    /// write could affect. A rule that reads more than it declares leaves views out of date.
    ///
    /// ```
    /// use purview::*;
    ///
    /// let no_ghosts =
    ///     rule_fn::<()>("no ghosts", |_, entity| (entity.kind() == "ghost").then_some(Interest::Hidden));
    /// let chain = InterestChain::standard().rule(no_ghosts.local());
    /// let (manager, mut resolver) = InterestManager::builder().chain(chain).build()?;
    /// manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// manager.update_entity(EntityId(7), Entity::at([9000.0, 0.0]))?;
    /// resolver.tick();
    ///
    /// manager.move_entity(EntityId(7), [9001.0, 0.0])?;
    /// assert_eq!(resolver.tick().resolved(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn local(mut self) -> Self {
        self.is_declared_local = true;
        self
    }

    pub(super) fn is_local(&self) -> bool {
        self.is_declared_local || !self.runs_user_code()
    }

    pub(super) fn standard() -> [Self; 5] {
        BuiltIn::ALL.map(|rule| Self {
            name: rule.name().into(),
            logic: Logic::BuiltIn(rule),
            players: None,
            is_declared_local: false,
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
        let Some(applies) = &self.players else { return Ok(true) };
        self.catch(|| applies(player)).inspect_err(|panic| {
            panic.clone().report(About { player: Some(player.id()), entity: None });
        })
    }

    /// Runs the user's part of the rule. The caller must report a panic.
    pub(super) fn catch<R>(&self, run: impl FnOnce() -> R) -> Result<R, Panic> {
        catch(format_args!("rule {:?}", self.name), run)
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
        // Nearly every rule reads the payload or the kind, which is a cache miss for each entity.
        let all_data = &player.world().entities.table.data[..];
        for slot in SlotList::new(&candidates.slots[*place..candidates.len]).iter() {
            if let Some(data) = &all_data[slot] {
                prefetch(&**data);
            }
        }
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
        Self { name: self.name.clone(), logic, players: self.players.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Rule<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rule").field(&self.name).finish()
    }
}
