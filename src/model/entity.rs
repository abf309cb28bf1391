//! The description of one entity.

mod data;

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

pub(crate) use data::EntityData;

use super::{Body, Part, PartReader, Sight, Spotter};
use crate::collections::{insert_sorted, sorted_set};
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::sync::Arc;

/// The most steps from a child to its root.
pub(crate) const MAX_DEPTH: u32 = 8;

/// What decides who sees an entity. Each field has its meaning on the method of [`Entity`] that
/// sets it, and its row in the table in `world/flags.rs`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Attributes {
    pub scene: Option<SceneId>,
    pub parent: Option<EntityId>,
    pub owner: Option<PlayerId>,
    pub owner_only: bool,
    pub always_visible: bool,
    /// Sorted.
    pub only_for: Option<SmallVec<[GroupId; 2]>>,
    /// Sorted.
    pub revealed_to: Vec<GroupId>,
    pub range: Option<f32>,
    pub boost: f32,
    pub radius: f32,
    pub body: Option<Body>,
    pub sensed_within: Option<f32>,
    pub spotter: Option<Box<Spotter>>,
    /// Sorted.
    pub private_parts: Vec<(Part, PartReader)>,
}

static DEFAULT_ATTRIBUTES: Attributes = Attributes {
    scene: None,
    parent: None,
    owner: None,
    owner_only: false,
    always_visible: false,
    only_for: None,
    revealed_to: Vec::new(),
    range: None,
    boost: 0.0,
    radius: 0.0,
    body: None,
    sensed_within: None,
    spotter: None,
    private_parts: Vec::new(),
};

impl Attributes {
    pub fn validate(&self, id: EntityId) -> Result<()> {
        let check = Check(ErrorKind::InvalidValue, id);
        check.size("visible_within", self.range.unwrap_or(0.0))?;
        check.finite_size("radius", self.radius)?;
        check.size("sensed_within", self.sensed_within.unwrap_or(0.0))?;
        if let Some(body) = &self.body {
            body.validate(id)?;
        }
        if let Some(spotter) = &self.spotter {
            spotter.validate(id)?;
        }
        for (part, _) in &self.private_parts {
            part.validate(id)?;
        }
        check.that(self.boost.is_finite(), "boost", self.boost, "finite")
    }
}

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
    pub(crate) data: Arc<EntityData<T>>,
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
        Self { position: position.into(), data: EntityData::new(data) }
    }

    /// Puts it somewhere else.
    pub fn with_position(mut self, position: impl Into<Position>) -> Self {
        self.position = position.into();
        self
    }

    /// Gives it another payload.
    pub fn with_data(mut self, data: T) -> Self {
        EntityData::swap_payload(&mut self.data, &mut EntityData::new(data));
        self
    }

    /// Labels it for your own rules and for the inspector. The default is `""`.
    pub fn with_kind(mut self, kind: impl Into<Cow<'static, str>>) -> Self {
        EntityData::set_kind(&mut self.data, kind.into());
        self
    }

    /// Adds to its priority before that is clamped. May be negative.
    pub fn with_boost(self, boost: f32) -> Self {
        self.with_attributes(|attributes| attributes.boost = boost)
    }

    /// Gives it a size, so that it is seen by its edge: every distance to it is less by `radius`,
    /// and at least 0. That holds for range, priority, the cap and queries. A child has its root's.
    /// Zones go by its centre, and a player who follows it looks from there.
    #[doc(alias("size", "extent"))]
    pub fn with_radius(self, radius: f32) -> Self {
        self.with_attributes(|attributes| attributes.radius = radius)
    }

    /// Gives it the *body box* that line of sight goes by: centred on its position plus `offset`, and
    /// holding wherever any of it can be by the time that a packet lands. The default is the cube
    /// around its radius. Only a root's counts, so that must enclose its children.
    ///
    /// Lift it off the ground: a body whose centre is under the floor is hidden.
    #[doc(alias = "hitbox")]
    pub fn with_body(self, offset: [f32; 3], half_size: [f32; 3]) -> Self {
        self.with_attributes(|attributes| attributes.body = Some(Body { offset, half_size }))
    }

    /// Lets it past occluders and cones when it is within `distance` of a viewpoint, as footsteps and
    /// gunfire are. It must still be in range, and only a root's counts. A door's own entity wants `f32::INFINITY`.
    #[doc(alias("heard", "audible"))]
    pub fn sensed_within(self, distance: impl Into<Option<f32>>) -> Self {
        self.with_attributes(|attributes| attributes.sensed_within = distance.into())
    }

    /// Makes it a ward or a teammate. In each tick, its root and every root that it has in range and
    /// in sight count as [`revealed_to`](Self::revealed_to) `group`.
    ///
    /// It sees what a player would who followed it with `range` for a view distance, but without
    /// hysteresis. Rules before `range` still hide what it spots. It spots for one group, so a second
    /// call replaces the first.
    #[doc(alias("ward", "team_vision", "shared_vision"))]
    pub fn spots_for(self, group: GroupId, range: f32, sight: Sight) -> Self {
        let spotter = Box::new(Spotter { group, range, sight });
        self.with_attributes(|attributes| attributes.spotter = Some(spotter))
    }

    /// Hides it from players who are not in `scene`. With `None` it is in every scene.
    pub fn in_scene(self, scene: impl Into<Option<SceneId>>) -> Self {
        self.with_attributes(|attributes| attributes.scene = scene.into())
    }

    /// Makes it a child: it takes its root's position, scene, distance and unpinned priority, and
    /// is seen only along with `parent`. It is hidden unless a live root is at most 8 steps up.
    ///
    /// Giving a live entity another parent this way makes it exit and enter every view. To mount a
    /// rider, use [`attach`](crate::InterestManager::attach).
    #[doc(alias = "hierarchy")]
    pub fn child_of(self, parent: impl Into<Option<EntityId>>) -> Self {
        self.with_attributes(|attributes| attributes.parent = parent.into())
    }

    /// Shows it to `owner` at any range, pinned under the cap. A child is still seen only along
    /// with its parent.
    pub fn owned_by(self, owner: impl Into<Option<PlayerId>>) -> Self {
        self.with_attributes(|attributes| attributes.owner = owner.into())
    }

    /// Hides it from all but its owner and its followers.
    pub fn owner_only(self) -> Self {
        self.with_attributes(|attributes| attributes.owner_only = true)
    }

    /// Hides it from players in none of `groups`. An empty list hides it from all.
    pub fn only_for(self, groups: impl IntoIterator<Item = GroupId>) -> Self {
        let groups = SmallVec::from_iter(sorted_set(groups));
        self.with_attributes(|attributes| attributes.only_for = Some(groups))
    }

    /// Lets players in any of `groups` see it at any range.
    pub fn revealed_to(self, groups: impl IntoIterator<Item = GroupId>) -> Self {
        self.with_attributes(|attributes| attributes.revealed_to = sorted_set(groups))
    }

    /// Lets its whole scene see it at any range, pinned under the cap. A child is still seen only
    /// along with its parent.
    #[doc(alias("always_relevant", "global"))]
    pub fn always_visible(self) -> Self {
        self.with_attributes(|attributes| attributes.always_visible = true)
    }

    /// Replaces every player's view distance for this entity, up or down.
    #[doc(alias = "cull_distance")]
    pub fn visible_within(self, range: impl Into<Option<f32>>) -> Self {
        self.with_attributes(|attributes| attributes.range = range.into())
    }

    /// Makes a part of its payload private, and lets its owner and the players who follow it read
    /// that. A part's readers add up, and a part with none named is public.
    pub fn with_part_for_owner(self, part: Part) -> Self {
        self.with_private_part(part, PartReader::Owner)
    }

    /// Makes a part of its payload private, and lets the players in `group` read that. Its owner
    /// needs [`with_part_for_owner`](Self::with_part_for_owner) as well.
    pub fn with_part_for_group(self, part: Part, group: GroupId) -> Self {
        self.with_private_part(part, PartReader::Group(group))
    }

    /// Forgets who may read a part, which makes it public until it is given a reader again.
    pub fn with_public_part(self, part: Part) -> Self {
        self.with_attributes(|attributes| attributes.private_parts.retain(|own| own.0 != part))
    }

    /// Undoes [`owner_only`](Self::owner_only), [`only_for`](Self::only_for),
    /// [`revealed_to`](Self::revealed_to), [`always_visible`](Self::always_visible) and
    /// [`spots_for`](Self::spots_for). Private parts stay private.
    pub fn reset_visibility(self) -> Self {
        self.with_attributes(|attributes| {
            // Every field is named, so that a new attribute has to say whether it is undone here.
            *attributes = Attributes {
                scene: attributes.scene,
                parent: attributes.parent,
                owner: attributes.owner,
                range: attributes.range,
                boost: attributes.boost,
                radius: attributes.radius,
                body: attributes.body,
                sensed_within: attributes.sensed_within,
                private_parts: std::mem::take(&mut attributes.private_parts),
                owner_only: false,
                only_for: None,
                revealed_to: Vec::new(),
                always_visible: false,
                spotter: None,
            };
        })
    }

    /// Where it is. A child is seen at its root's position instead.
    pub fn position(&self) -> Position {
        self.position
    }

    /// Your payload.
    pub fn data(&self) -> &T {
        self.data.payload()
    }

    /// Your payload, cloned first unless this entity is sure to be its only holder.
    pub fn data_mut(&mut self) -> &mut T
    where
        T: Clone,
    {
        EntityData::payload_mut(&mut self.data)
    }

    /// See [`with_kind`](Self::with_kind).
    pub fn kind(&self) -> &str {
        self.data.kind()
    }

    /// See [`in_scene`](Self::in_scene).
    pub fn scene(&self) -> Option<SceneId> {
        self.data.attributes().scene
    }

    /// See [`child_of`](Self::child_of).
    pub fn parent(&self) -> Option<EntityId> {
        self.data.attributes().parent
    }

    /// See [`owned_by`](Self::owned_by).
    pub fn owner(&self) -> Option<PlayerId> {
        self.data.attributes().owner
    }

    /// See [`owner_only`](Self::owner_only).
    pub fn is_owner_only(&self) -> bool {
        self.data.attributes().owner_only
    }

    /// See [`always_visible`](Self::always_visible).
    pub fn is_always_visible(&self) -> bool {
        self.data.attributes().always_visible
    }

    /// The groups of [`only_for`](Self::only_for), in id order. `None` if it is for everyone.
    pub fn audience(&self) -> Option<&[GroupId]> {
        self.data.attributes().only_for.as_deref()
    }

    /// The groups of [`revealed_to`](Self::revealed_to), in id order.
    pub fn revealed_groups(&self) -> &[GroupId] {
        &self.data.attributes().revealed_to
    }

    /// See [`visible_within`](Self::visible_within).
    pub fn range(&self) -> Option<f32> {
        self.data.attributes().range
    }

    /// See [`with_boost`](Self::with_boost).
    pub fn boost(&self) -> f32 {
        self.data.attributes().boost
    }

    /// See [`with_radius`](Self::with_radius). The default is 0.
    pub fn radius(&self) -> f32 {
        self.data.attributes().radius
    }

    /// The offset and the half-size of [`with_body`](Self::with_body).
    pub fn body(&self) -> Option<([f32; 3], [f32; 3])> {
        self.data.attributes().body.map(|body| (body.offset, body.half_size))
    }

    /// See [`sensed_within`](Self::sensed_within).
    pub fn sensed_range(&self) -> Option<f32> {
        self.data.attributes().sensed_within
    }

    /// The group, the range and the sight of [`spots_for`](Self::spots_for).
    pub fn spotter(&self) -> Option<(GroupId, f32, Sight)> {
        let spotter = self.data.attributes().spotter.as_ref()?;
        Some((spotter.group, spotter.range, spotter.sight))
    }

    /// The parts of [`with_part_for_owner`](Self::with_part_for_owner), in order.
    pub fn parts_for_owner(&self) -> impl Iterator<Item = Part> {
        let private = self.data.attributes().private_parts.iter();
        private.filter(|(_, reader)| *reader == PartReader::Owner).map(|&(part, _)| part)
    }

    /// The pairs of [`with_part_for_group`](Self::with_part_for_group), in order.
    pub fn parts_for_groups(&self) -> impl Iterator<Item = (Part, GroupId)> {
        self.data.attributes().private_parts.iter().filter_map(|&(part, reader)| match reader {
            PartReader::Owner => None,
            PartReader::Group(group) => Some((part, group)),
        })
    }

    pub(crate) fn validate(&self, id: EntityId) -> Result<()> {
        Check(ErrorKind::InvalidValue, id).position("position", self.position)?;
        self.data.attributes().validate(id)
    }

    fn with_private_part(self, part: Part, reader: PartReader) -> Self {
        self.with_attributes(|attributes| {
            insert_sorted(&mut attributes.private_parts, (part, reader));
        })
    }

    fn with_attributes(mut self, edit: impl FnOnce(&mut Attributes)) -> Self {
        edit(EntityData::attributes_mut(&mut self.data));
        self
    }
}

impl<T> Clone for Entity<T> {
    fn clone(&self) -> Self {
        Self { position: self.position, data: self.data.clone() }
    }
}

impl<T: fmt::Debug> fmt::Debug for Entity<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entity")
            .field("position", &self.position)
            .field("kind", &self.kind())
            .field("data", self.data())
            .field("attributes", &self.data.own_attributes())
            .finish()
    }
}
