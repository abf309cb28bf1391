//! The description of one player.

use smallvec::{SmallVec, smallvec};

use crate::collections::set_member;
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::sync::Arc;

/// Each candidate is measured from every viewpoint.
const MOST_VIEWPOINTS: usize = 256;

/// A place that a player looks from. Every viewpoint measures the entities that are in no scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// A bare position. It also measures the scenes that the player entered.
    At(Position),
    /// Wherever this entity is in the same tick. It also measures that entity's scene. While the
    /// entity does not exist, or is a child with no live root, it measures nothing.
    Following(EntityId),
}

impl Viewpoint {
    /// [`Viewpoint::At`], from anything that makes a [`Position`].
    pub fn at(position: impl Into<Position>) -> Self {
        Self::At(position.into())
    }
}

pub(crate) type Viewpoints = SmallVec<[Viewpoint; 1]>;

/// Someone who is given a view: where they look from, and what they belong to.
///
/// The default has no viewpoint, and so sees only what is visible at any range.
///
/// ```
/// use purview::{EntityId, GroupId, Player, Viewpoint};
///
/// let scout = Player::following(EntityId(7))
///     .with_viewpoint(Viewpoint::at([500.0, 80.0]))
///     .with_view_distance(120.0)
///     .in_group(GroupId(2));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Player {
    pub(crate) viewpoints: Viewpoints,
    pub(crate) view_distance: Option<f32>,
    pub(crate) cap: Option<usize>,
    /// Sorted, like the next two.
    pub(crate) scenes: Vec<SceneId>,
    pub(crate) groups: Vec<GroupId>,
    pub(crate) zones: Vec<Arc<str>>,
}

impl Player {
    /// A player who looks from a bare position.
    pub fn at(position: impl Into<Position>) -> Self {
        Self { viewpoints: smallvec![Viewpoint::at(position)], ..Self::default() }
    }

    /// A player who looks from an entity, and has it pinned in view. While that entity does not
    /// exist or has no live root, the player sees nothing by distance, and not the entity either.
    pub fn following(entity: EntityId) -> Self {
        Self { viewpoints: smallvec![Viewpoint::Following(entity)], ..Self::default() }
    }

    /// Adds a viewpoint, up to 256. Distance is from the nearest.
    pub fn with_viewpoint(mut self, viewpoint: Viewpoint) -> Self {
        self.viewpoints.push(viewpoint);
        self
    }

    /// Replaces the manager's view distance for this player.
    pub fn with_view_distance(mut self, view_distance: f32) -> Self {
        self.view_distance = Some(view_distance);
        self
    }

    /// Replaces the manager's cap for this player.
    pub fn with_cap(mut self, cap: usize) -> Self {
        self.cap = Some(cap);
        self
    }

    /// Starts the player in a scene, besides any others.
    pub fn in_scene(mut self, scene: SceneId) -> Self {
        set_member(&mut self.scenes, scene, true);
        self
    }

    /// Starts the player in a group, besides any others.
    pub fn in_group(mut self, group: GroupId) -> Self {
        set_member(&mut self.groups, group, true);
        self
    }

    pub(crate) fn validate(&self, id: PlayerId) -> Result<()> {
        check_viewpoints(id, &self.viewpoints)?;
        check_view_distance(id, self.view_distance)?;
        check_cap(id, self.cap)
    }
}

pub(crate) fn check_viewpoints(id: PlayerId, viewpoints: &[Viewpoint]) -> Result<()> {
    let count = viewpoints.len().max(1);
    Check(ErrorKind::LimitExceeded, id).count(
        "the number of viewpoints",
        count,
        MOST_VIEWPOINTS,
    )?;
    viewpoints.iter().try_for_each(|viewpoint| match *viewpoint {
        Viewpoint::At(position) => {
            Check(ErrorKind::InvalidValue, id).position("position", position)
        }
        Viewpoint::Following(_) => Ok(()),
    })
}

pub(crate) fn check_view_distance(id: PlayerId, distance: Option<f32>) -> Result<()> {
    Check(ErrorKind::InvalidConfig, id).size("view_distance", distance.unwrap_or(0.0))
}

pub(crate) fn check_cap(id: PlayerId, cap: Option<usize>) -> Result<()> {
    Check(ErrorKind::InvalidConfig, id).count("cap", cap.unwrap_or(1), usize::MAX)
}
