//! One row of the table.

use std::borrow::Cow;
use std::fmt;

use super::actor::{Actor, Contact, Reach, Shape};
use super::edit::Meeting;

type When<A, C> = Box<dyn Fn(&A, &A, &C) -> bool + Send + Sync>;
type Effect<A, C> = Box<dyn Fn(&mut A, &mut A, &mut C, &mut Meeting<A>) + Send + Sync>;

/// One rule of an [`Interactions`](crate::Interactions) table, as [`on`](crate::Interactions::on)
/// builds it. By default it fires when the two radii touch, and does nothing.
#[must_use]
pub struct Interaction<A: Actor, C = ()> {
    pub(super) from: A::Kind,
    pub(super) to: A::Kind,
    pub(super) contact: Contact,
    pub(super) verb: Option<Cow<'static, str>>,
    pub(super) name: Cow<'static, str>,
    pub(super) conditions: Vec<When<A, C>>,
    effects: Vec<Effect<A, C>>,
}

impl<A: Actor, C> Interaction<A, C> {
    pub(super) fn new(from: A::Kind, to: A::Kind) -> Self {
        let contact = Contact { reach: Reach::Touch, is_swept: false };
        Self {
            from,
            to,
            contact,
            verb: None,
            name: "".into(),
            conditions: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// Says what it does, for the printed table.
    pub fn named(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.name = name.into();
        self
    }

    /// Matches within this distance, inclusive, whatever the radii.
    ///
    /// # Panics
    /// If `reach` is negative or NaN.
    #[track_caller]
    pub fn reach(mut self, reach: f32) -> Self {
        assert!(reach >= 0.0, "a rule's reach is {reach}, but must be 0 or more");
        self.contact.reach = if reach.is_finite() { Reach::Within(reach) } else { Reach::Any };
        self
    }

    /// Matches at any distance. It costs the product of its two kinds' counts.
    pub fn any_range(self) -> Self {
        self.reach(f32::INFINITY)
    }

    /// Matches anywhere along the two actors' straight paths from their previous positions, so that
    /// a fast shot cannot tunnel. An actor's swept matches fire first, earliest impact first.
    #[doc(alias("continuous", "ccd"))]
    pub fn swept(mut self) -> Self {
        self.contact.is_swept = true;
        self
    }

    /// Makes it fire only when [performed](crate::Interactions::perform), never in a sweep.
    pub fn verb(mut self, verb: impl Into<Cow<'static, str>>) -> Self {
        self.verb = Some(verb.into());
        self
    }

    /// Adds a condition, asked at the rule's turn. All must hold. See
    /// [`conditions`](crate::conditions).
    pub fn when(mut self, holds: impl Fn(&A, &A, &C) -> bool + Send + Sync + 'static) -> Self {
        self.conditions.push(Box::new(holds));
        self
    }

    /// Adds an effect on the two actors, in the rule's order, and on your context.
    pub fn effect(self, effect: impl Fn(&mut A, &mut A, &mut C) + Send + Sync + 'static) -> Self {
        self.effect_in_list(move |from, to, context, _| effect(from, to, context))
    }

    /// Adds an effect that also gets the [`Meeting`], to spawn, update or kill other actors.
    ///
    /// A plain slice cannot take such edits: there they are dropped, and
    /// [reported](crate::Interactions::on_fault).
    pub fn effect_in_list(
        mut self,
        effect: impl Fn(&mut A, &mut A, &mut C, &mut Meeting<A>) + Send + Sync + 'static,
    ) -> Self {
        self.effects.push(Box::new(effect));
        self
    }

    /// Both must be alive.
    #[inline]
    pub(super) fn matches(&self, from: &A, to: &A, context: &C) -> bool {
        from.kind() == self.from
            && to.kind() == self.to
            && self.contact.time(&Shape::of(from), &Shape::of(to)).is_some()
            && self.conditions.iter().all(|holds| holds(from, to, context))
    }

    #[inline]
    pub(super) fn fire(&self, from: &mut A, to: &mut A, context: &mut C, meeting: &mut Meeting<A>) {
        meeting.impact_time = None;
        if self.contact.is_swept {
            meeting.impact_time = self.contact.time(&Shape::of(from), &Shape::of(to));
        }
        for effect in &self.effects {
            effect(from, to, context, meeting);
        }
    }
}

impl<A: Actor, C> fmt::Debug for Interaction<A, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Interaction")
            .field("name", &self.name)
            .field("verb", &self.verb)
            .finish_non_exhaustive()
    }
}
