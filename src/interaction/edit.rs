//! Changes to a list, as data.

use std::any::Any;
use std::fmt;

use crate::id::EntityId;

pub(super) enum Edit<A> {
    Spawn(EntityId, A),
    Update(EntityId, Box<dyn Update<A>>),
    Kill(EntityId),
}

impl<A> Edit<A> {
    /// The actor that it changes.
    pub fn id(&self) -> EntityId {
        let (Self::Spawn(id, _) | Self::Update(id, _) | Self::Kill(id)) = self;
        *id
    }
}

/// A closure that can also be turned back into its own type, for handing back.
pub(super) trait Update<A>: Send {
    fn apply(self: Box<Self>, actor: &mut A);
    fn into_any(self: Box<Self>) -> Box<dyn Any>;
}

impl<A, F: FnOnce(&mut A) + Send + 'static> Update<A> for F {
    fn apply(self: Box<Self>, actor: &mut A) {
        self(actor);
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}

/// Lets an [effect](crate::Interaction::effect_in_list) see who met, and change the rest of an
/// [`ActorList`](crate::ActorList). Its edits apply in order, before the step is published.
pub struct Meeting<A> {
    pub(super) ids: (EntityId, EntityId),
    pub(super) impact_time: Option<f32>,
    pub(super) edits: Vec<Edit<A>>,
}

impl<A> Meeting<A> {
    pub(super) fn new() -> Self {
        Self { ids: Default::default(), impact_time: None, edits: Vec::new() }
    }

    /// The ids of the two actors, in the rule's order. In a plain slice they are the indexes.
    pub fn ids(&self) -> (EntityId, EntityId) {
        self.ids
    }

    /// When the two first came within reach, from 0 at their previous positions to 1 at their
    /// present ones. `None` unless the rule is [`swept`](crate::Interaction::swept).
    pub fn impact_time(&self) -> Option<f32> {
        self.impact_time
    }

    /// Adds an actor, or replaces a live one. It first meets others in the next step.
    pub fn spawn(&mut self, id: EntityId, actor: A) {
        self.edits.push(Edit::Spawn(id, actor));
    }

    /// Changes an actor, once the sweep or the press is over.
    pub fn update(&mut self, id: EntityId, update: impl FnOnce(&mut A) + Send + 'static) {
        self.edits.push(Edit::Update(id, Box::new(update)));
    }

    /// Kills an actor. It stops counting as soon as the effect returns.
    pub fn kill(&mut self, id: EntityId) {
        self.edits.push(Edit::Kill(id));
    }
}

impl<A> fmt::Debug for Meeting<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Meeting").field("ids", &self.ids).finish_non_exhaustive()
    }
}
