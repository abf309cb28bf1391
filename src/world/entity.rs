//! The description of one entity.

use std::borrow::Cow;
use std::fmt;

use super::body::{Body, NO_TRAITS, Traits};

use crate::collections::sorted_set;

use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::sync::Arc;

/// A thing that players may see: a position, your payload, and who it is for.
///
/// Cloning one shares its payload, so `T` need not be `Clone`.
///
/// ```
/// use purview::{Entity, GroupId, SceneId};
///
/// let trap = Entity::new([4.0, 9.0], "spikes")
///     .with_kind("trap")
///     .in_scene(SceneId(3))
///     .only_for([GroupId(1)]);
/// assert_eq!(*trap.data(), "spikes");
/// ```
#[must_use]
pub struct Entity<T = ()> {
    pub(crate) position: Position,
    pub(crate) body: Arc<Body<T>>,
}

impl<T: Default> Entity<T> {
    /// An entity with the default payload.
    pub fn at(position: impl Into<Position>) -> Self {
        Self::new(position, T::default())
    }
}

impl<T> Entity<T> {
    /// An entity in no scene, seen by every player in range.
    pub fn new(position: impl Into<Position>, data: T) -> Self {
        Self { position: position.into(), body: Body::new(data) }
    }

    /// Puts it somewhere else.
    pub fn with_position(mut self, position: impl Into<Position>) -> Self {
        self.position = position.into();
        self
    }

    /// Gives it another payload.
    pub fn with_data(mut self, data: T) -> Self {
        Body::swap_data(&mut self.body, &mut Body::new(data));
        self
    }

    /// Labels it for your own rules and for the inspector. The default is `""`.
    pub fn with_kind(mut self, kind: impl Into<Cow<'static, str>>) -> Self {
        Body::label_mut(&mut self.body).kind = kind.into();
        self
    }

    /// Adds to its priority before that is clamped. May be negative.
    pub fn with_boost(self, boost: f32) -> Self {
        self.with_traits(|traits| traits.boost = boost)
    }

    /// Hides it from players who are not in `scene`. With `None` it is in every scene.
    pub fn in_scene(self, scene: impl Into<Option<SceneId>>) -> Self {
        self.with_traits(|traits| traits.scene = scene.into())
    }

    /// Attaches it: it takes its root's position, scene, distance and priority, and is seen only
    /// along with `parent`. It is hidden unless a live root is at most 8 steps up.
    #[doc(alias("attach", "hierarchy"))]
    pub fn child_of(self, parent: impl Into<Option<EntityId>>) -> Self {
        self.with_traits(|traits| traits.parent = parent.into())
    }

    /// Shows it to `owner` at any range, pinned under the cap. A child is still seen only along with
    /// its parent.
    pub fn owned_by(self, owner: impl Into<Option<PlayerId>>) -> Self {
        self.with_traits(|traits| traits.owner = owner.into())
    }

    /// Hides it from all but its owner and its followers.
    pub fn owner_only(self) -> Self {
        self.with_traits(|traits| traits.owner_only = true)
    }

    /// Hides it from players in none of `groups`. An empty list hides it from all.
    pub fn only_for(self, groups: impl IntoIterator<Item = GroupId>) -> Self {
        self.with_traits(|traits| traits.only_for = Some(sorted_set(groups).into_iter().collect()))
    }

    /// Lets players in any of `groups` see it at any range.
    pub fn revealed_to(self, groups: impl IntoIterator<Item = GroupId>) -> Self {
        self.with_traits(|traits| traits.revealed_to = sorted_set(groups))
    }

    /// Lets its whole scene see it at any range, pinned under the cap. A child is still seen only
    /// along with its parent.
    #[doc(alias("always_relevant", "global"))]
    pub fn always_visible(self) -> Self {
        self.with_traits(|traits| traits.always_visible = true)
    }

    /// Replaces every player's view distance for this entity, up or down.
    #[doc(alias = "cull_distance")]
    pub fn visible_within(self, range: impl Into<Option<f32>>) -> Self {
        self.with_traits(|traits| traits.range = range.into())
    }

    /// Undoes [`owner_only`](Self::owner_only), [`only_for`](Self::only_for),
    /// [`revealed_to`](Self::revealed_to) and [`always_visible`](Self::always_visible).
    pub fn reset_visibility(self) -> Self {
        self.with_traits(|traits| {
            (traits.owner_only, traits.always_visible) = (false, false);
            (traits.only_for, traits.revealed_to) = (None, Vec::new());
        })
    }

    /// Where it is. A child is seen at its root's position instead.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Your payload.
    pub fn data(&self) -> &T {
        self.body.data()
    }

    /// Your payload, cloned first unless this entity is sure to be its only holder.
    pub fn data_mut(&mut self) -> &mut T
    where
        T: Clone,
    {
        Body::data_mut(&mut self.body)
    }

    /// See [`with_kind`](Self::with_kind).
    pub fn kind(&self) -> &str {
        &self.body.label.kind
    }

    /// See [`in_scene`](Self::in_scene).
    pub fn scene(&self) -> Option<SceneId> {
        self.body.traits().scene
    }

    /// See [`child_of`](Self::child_of).
    pub fn parent(&self) -> Option<EntityId> {
        self.body.traits().parent
    }

    /// See [`owned_by`](Self::owned_by).
    pub fn owner(&self) -> Option<PlayerId> {
        self.body.traits().owner
    }

    pub(crate) fn validate(&self, id: EntityId) -> Result<()> {
        let (check, traits) = (Check(ErrorKind::InvalidValue, id), self.body.traits());
        check.position("position", self.position)?;
        check.size("visible_within", traits.range.unwrap_or(0.0))?;
        check.that(traits.boost.is_finite(), "boost", traits.boost, "finite")
    }

    fn with_traits(mut self, edit: impl FnOnce(&mut Traits)) -> Self {
        let traits = &mut Body::label_mut(&mut self.body).traits;
        edit(Arc::make_mut(traits.get_or_insert_with(|| Arc::new(NO_TRAITS.clone()))));
        self
    }
}

impl<T> Clone for Entity<T> {
    fn clone(&self) -> Self {
        Self { position: self.position, body: self.body.clone() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Entity<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entity")
            .field("position", &self.position)
            .field("kind", &self.kind())
            .field("data", self.data())
            .field("traits", &self.body.label.traits)
            .finish()
    }
}
