//! The table of rules.

use std::fmt;

use super::actor::{Actor, Shape};
use super::broad::BroadPhase;
use super::kind_pair::{KindInfo, KindPair, RuleRef};
use super::rule::Interaction;
use super::store::{ActorStore, Slices};
use crate::collections::HashMap;
use crate::error::{Error, ErrorKind};
use crate::simd::VectorLevel;
use crate::sync::unordered::AtomicU64;
use crate::sync::{Mutex, Ordering};

type FaultHandler<C> = Box<dyn Fn(&Error, &mut C) + Send + Sync>;

/// One table of what happens when one kind of [`Actor`] meets another. `C` is your game state.
///
/// It needs no threads and no manager, and gives the same firings in the same order as a plain
/// double loop, for dozens of actors or for 100,000. It prints as a table.
///
/// ```
/// use purview::{Actor, Interactions, Position};
///
/// #[derive(Clone, Copy, PartialEq, Eq, Hash)]
/// enum Kind { Shot, Rock }
/// struct Thing { kind: Kind, x: f32, alive: bool }
///
/// impl Actor for Thing {
///     type Kind = Kind;
///     fn kind(&self) -> Kind { self.kind }
///     fn position(&self) -> Position { [self.x, 0.0].into() }
///     fn radius(&self) -> f32 { 1.0 }
///     fn alive(&self) -> bool { self.alive }
/// }
///
/// let rules = Interactions::<Thing, u32>::new().on(Kind::Shot, Kind::Rock, |rule| {
///     rule.effect(|shot, rock, score| {
///         (shot.alive, rock.alive) = (false, false);
///         *score += 10;
///     })
/// });
///
/// let mut things = [(Kind::Shot, 0.0), (Kind::Rock, 1.0), (Kind::Rock, -1.0)]
///     .map(|(kind, x)| Thing { kind, x, alive: true });
/// let mut score = 0;
/// // The shot overlaps both rocks, but it is dead after the first.
/// assert_eq!(rules.resolve(&mut things, &mut score), 1);
/// assert_eq!(score, 10);
/// ```
#[doc(alias("collisions", "triggers"))]
#[must_use]
pub struct Interactions<A: Actor, C = ()> {
    pub(super) rules: Vec<Interaction<A, C>>,
    /// The kinds that any sweep involves.
    pub(super) kinds: HashMap<A::Kind, KindInfo>,
    pub(super) kind_pairs: Vec<KindPair>,
    /// The kinds that any verb runs to.
    pub(super) target_kinds: HashMap<A::Kind, KindInfo>,
    /// Taken for the length of a sweep. A second sweep at the same time makes its own.
    pub(super) scratch: Mutex<Option<Box<BroadPhase>>>,
    pub(super) level: VectorLevel,
    on_fault: Option<FaultHandler<C>>,
    faults: AtomicU64,
}

impl<A: Actor, C> Interactions<A, C> {
    /// An empty table.
    pub fn new() -> Self {
        Self {
            rules: Vec::new(),
            kinds: HashMap::default(),
            kind_pairs: Vec::new(),
            target_kinds: HashMap::default(),
            scratch: Mutex::new(None),
            level: VectorLevel::best(),
            on_fault: None,
            faults: AtomicU64::new(0),
        }
    }

    /// Adds a rule for when a `from` meets a `to`. It runs that way round only, and a pair of kinds
    /// may have several.
    pub fn on(
        mut self,
        from: A::Kind,
        to: A::Kind,
        build: impl FnOnce(Interaction<A, C>) -> Interaction<A, C>,
    ) -> Self {
        let rule = build(Interaction::new(from, to));
        if rule.verb.is_none() {
            let from = Self::note_kind(&mut self.kinds, from, rule.contact.is_swept);
            let to = Self::note_kind(&mut self.kinds, to, rule.contact.is_swept);
            let number = self.rules.len() as u32;
            self.kind_pair(from, to).add(RuleRef { number, contact: rule.contact });
        } else {
            Self::note_kind(&mut self.target_kinds, to, rule.contact.is_swept);
        }
        self.rules.push(rule);
        // It was fitted to the rules before this one.
        self.scratch = Mutex::new(None);
        self
    }

    /// Tells `handler` of each actor that a sweep leaves out for a bad position or radius, and of
    /// edits that a plain slice could not take.
    pub fn on_fault(mut self, handler: impl Fn(&Error, &mut C) + Send + Sync + 'static) -> Self {
        self.on_fault = Some(Box::new(handler));
        self
    }

    /// Sweeps with these vector instructions instead of the best.
    pub fn vector_level(mut self, level: VectorLevel) -> Self {
        self.level = level;
        self
    }

    /// How many [faults](Self::on_fault) there have been, with or without a handler.
    pub fn faults(&self) -> u64 {
        self.faults.load(Ordering::Relaxed)
    }

    /// Sweeps every ordered pair of one list, and returns how many rules fired.
    ///
    /// The candidates are the pairs and rules that match by life, kind and reach when the sweep
    /// begins. For each actor in list order, its swept candidates go by impact time, other actor
    /// and rule, and then the rest by other actor and rule. At its turn a candidate is checked
    /// again, and its conditions are asked.
    pub fn resolve(&self, actors: &mut [A], context: &mut C) -> usize {
        self.on_slices(Slices::new(actors, None), context, |store, context| {
            self.sweep(store, context, drop)
        })
    }

    /// As [`resolve`](Self::resolve), with each rule running from an actor of `from` to one of
    /// `to`.
    pub fn pair(&self, from: &mut [A], to: &mut [A], context: &mut C) -> usize {
        self.on_slices(Slices::new(from, Some(to)), context, |store, context| {
            self.sweep(store, context, drop)
        })
    }

    /// The index of the nearest other living actor that `verb` matches from `actor`, the earliest
    /// if several are as near. It looks at every actor.
    pub fn target(&self, actors: &[A], actor: usize, verb: &str, context: &C) -> Option<usize> {
        self.nearest(
            |index| actors.get(index).filter(|actor| actor.alive()),
            0..actors.len(),
            actor,
            verb,
            context,
        )
    }

    /// Fires the first rule of `verb` that matches from `actor` to `target` now. Returns whether
    /// there was one.
    pub fn perform(
        &self,
        actors: &mut [A],
        actor: usize,
        target: usize,
        verb: &str,
        context: &mut C,
    ) -> bool {
        self.on_slices(Slices::new(actors, None), context, |store, context| {
            let (Some(from), Some(to)) = (store.living(actor), store.living(target)) else {
                return false;
            };
            if actor == target {
                return false;
            }
            let Some(rule) = self.verb_rule(verb, from, to, context) else { return false };
            store.meet(actor, target, |from, to, meeting| rule.fire(from, to, context, meeting));
            true
        })
    }

    /// Returns the kind's number.
    fn note_kind(kinds: &mut HashMap<A::Kind, KindInfo>, kind: A::Kind, is_swept: bool) -> usize {
        let next = KindInfo { number: kinds.len(), is_swept };
        let info = kinds.entry(kind).or_insert(next);
        info.is_swept |= is_swept;
        info.number
    }

    fn kind_pair(&mut self, from: usize, to: usize) -> &mut KindPair {
        let known = self.kind_pairs.iter().position(|pair| pair.from == from && pair.to == to);
        let at = known.unwrap_or(self.kind_pairs.len());
        if known.is_none() {
            self.kind_pairs.push(KindPair { from, to, ..KindPair::default() });
        }
        &mut self.kind_pairs[at]
    }

    /// See [`target`](Self::target). It looks at the actors `among`, which are in list order.
    pub(super) fn nearest<'a>(
        &self,
        living: impl Fn(usize) -> Option<&'a A>,
        among: impl Iterator<Item = usize>,
        actor: usize,
        verb: &str,
        context: &C,
    ) -> Option<usize>
    where
        A: 'a,
    {
        let from = living(actor)?;
        let mut nearest = None;
        let mut least_distance = f32::INFINITY;
        for index in among.filter(|&index| index != actor) {
            let Some(to) = living(index) else { continue };
            let distance = from.position().distance(to.position());
            if distance < least_distance && self.verb_rule(verb, from, to, context).is_some() {
                nearest = Some(index);
                least_distance = distance;
            }
        }
        nearest
    }

    /// The first rule of `verb` that matches.
    pub(super) fn verb_rule(
        &self,
        verb: &str,
        from: &A,
        to: &A,
        context: &C,
    ) -> Option<&Interaction<A, C>> {
        let are_valid = || Shape::of(from).is_valid() && Shape::of(to).is_valid();
        self.rules.iter().find(|rule| {
            rule.verb.as_deref() == Some(verb) && are_valid() && rule.matches(from, to, context)
        })
    }

    pub(super) fn report(&self, fault: &Error, context: &mut C) {
        self.faults.fetch_add(1, Ordering::Relaxed);
        if let Some(handler) = &self.on_fault {
            handler(fault, context);
        }
    }

    fn on_slices<R>(
        &self,
        mut store: Slices<'_, A>,
        context: &mut C,
        run: impl FnOnce(&mut Slices<'_, A>, &mut C) -> R,
    ) -> R {
        let result = run(&mut store, context);
        if !store.meeting.edits.is_empty() {
            let message = format!(
                "effects made {} edits, which only an ActorList can take",
                store.meeting.edits.len()
            );
            self.report(&Error::new(ErrorKind::InvalidValue, message), context);
        }
        result
    }
}

impl<A: Actor, C> Default for Interactions<A, C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A: Actor, C> fmt::Debug for Interactions<A, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.rules).finish()
    }
}
