//! Where a chain's candidates come from.

use std::fmt;

use crate::contain::Contained;
use crate::id::EntityId;
use crate::sync::Arc;
use crate::world::PlayerRef;

pub(super) type OfferFn<T> = dyn Fn(&PlayerRef<'_, T>, &mut Offers<'_>) + Send + Sync;

/// Yields the entities that an [`InterestChain`](crate::InterestChain) asks its rules about.
///
/// Rules filter and sources widen: no rule can show what the source does not yield. A source yields
/// roots. The children of whatever is observed follow by themselves.
#[must_use]
pub struct Source<T = ()> {
    pub(crate) has_all: bool,
    has_standard: bool,
    pub(super) custom: Vec<Arc<OfferFn<T>>>,
}

impl<T> Source<T> {
    /// Every entity, for every player. Its cost is their product.
    pub fn all() -> Self {
        Self { has_all: true, has_standard: false, custom: Vec::new() }
    }

    /// What is in range, found through the grid, and what the built-in rules let through at any
    /// range.
    pub fn standard() -> Self {
        Self { has_all: false, has_standard: true, custom: Vec::new() }
    }

    /// Whatever either source yields.
    pub fn and(mut self, other: Self) -> Self {
        self.has_all |= other.has_all;
        self.has_standard |= other.has_standard;
        self.custom.extend(other.custom);
        self
    }

    /// Whether it searches the grids, so that a smaller radius makes it yield less.
    pub(super) fn searches(&self) -> bool {
        self.has_standard && !self.has_all
    }

    pub(crate) fn runs_user_code(&self) -> bool {
        !self.custom.is_empty()
    }
}

/// A source of your own. The closure must be pure, and may be called more than once per tick.
///
/// The range rule still hides what is far away, so pair the source with a rule that answers
/// [`Observed`](crate::Interest::Observed).
///
/// ```
/// use purview::{EntityId, InterestChain, Source, source_fn};
///
/// let quest_giver = source_fn(|_player, offers| offers.add(EntityId(900)));
/// let chain = InterestChain::<()>::standard().with_source(Source::standard().and(quest_giver));
/// ```
pub fn source_fn<T>(
    offer: impl Fn(&PlayerRef<'_, T>, &mut Offers<'_>) + Send + Sync + 'static,
) -> Source<T> {
    let offer = Contained::new(offer);
    let offer: Arc<OfferFn<T>> = Arc::new(move |player, offers| offer(player, offers));
    Source { has_all: false, has_standard: false, custom: vec![offer] }
}

/// Takes the candidates of a [`source_fn`].
pub struct Offers<'a>(pub(super) &'a mut dyn FnMut(EntityId));

impl Offers<'_> {
    /// Makes an entity a candidate. A repeat, a child or an unknown id is ignored.
    pub fn add(&mut self, entity: EntityId) {
        (self.0)(entity);
    }
}

impl Extend<EntityId> for Offers<'_> {
    fn extend<I: IntoIterator<Item = EntityId>>(&mut self, entities: I) {
        entities.into_iter().for_each(&mut self.0);
    }
}

impl<T> Clone for Source<T> {
    fn clone(&self) -> Self {
        Self { custom: self.custom.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Source<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_list();
        if self.has_all {
            list.entry(&"all");
        }
        if self.has_standard {
            list.entry(&"standard");
        }
        list.entries(self.custom.iter().map(|_| "custom")).finish()
    }
}

impl fmt::Debug for Offers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Offers").finish_non_exhaustive()
    }
}
