//! The description of one player, and the edits that change one part of it.

use smallvec::{SmallVec, smallvec};

use super::Sight;
use crate::collections::{insert_sorted, remove_sorted};
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::sync::Arc;

/// Each candidate is measured from every viewpoint.
const MOST_VIEWPOINTS: usize = 256;

/// A place that a player looks from. Every viewpoint sees the entities that are in no scene.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Viewpoint {
    /// A bare position. It also sees into the scenes that the player entered.
    At(Position),
    /// Wherever this entity is in the same tick. It also sees into that entity's scene. While the
    /// entity does not exist, or is a child with no live root, it has a distance to nothing.
    Following(EntityId),
}

impl Viewpoint {
    /// [`Viewpoint::At`], from anything that makes a [`Position`].
    pub fn at(position: impl Into<Position>) -> Self {
        Self::At(position.into())
    }
}

type Viewpoints = SmallVec<[Viewpoint; 1]>;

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
    pub(crate) passive: bool,
    pub(crate) sees_all: bool,
    /// Boxed, so that it costs the players who have none little room.
    pub(crate) sight: Option<Box<Sight>>,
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

    /// Hides from it what its viewpoints cannot see. Without one, no occluder hides anything.
    pub fn with_sight(mut self, sight: Sight) -> Self {
        self.sight = Some(Box::new(sight));
        self
    }

    /// Starts the player in a scene, besides any others.
    pub fn in_scene(mut self, scene: SceneId) -> Self {
        insert_sorted(&mut self.scenes, scene);
        self
    }

    /// Starts the player in a group, besides any others.
    pub fn in_group(mut self, group: GroupId) -> Self {
        insert_sorted(&mut self.groups, group);
        self
    }

    /// Lets it watch without being noticed, as a spectator or a minimap does. It is left out of
    /// [`observers`](crate::InterestManager::observers),
    /// [`players_within`](crate::Frame::players_within), and the events `FirstObserver` and `LastObserver`.
    #[doc(alias = "spectator")]
    pub fn passive(mut self) -> Self {
        self.passive = true;
        self
    }

    /// Lets it observe every entity that has a live root, at any range and in every scene. The
    /// chain is not asked, so it sees even past a `hide`. Its distances ignore scenes, its cap
    /// still holds, and it counts as [`passive`](Self::passive).
    #[doc(alias("game_master", "omniscient"))]
    pub fn sees_all(mut self) -> Self {
        self.sees_all = true;
        self
    }

    /// Where it looks from, in the order given.
    pub fn viewpoints(&self) -> &[Viewpoint] {
        &self.viewpoints
    }

    /// Its own view distance, or `None` if it has the manager's.
    pub fn view_distance(&self) -> Option<f32> {
        self.view_distance
    }

    /// Its own cap, or `None` if it has the manager's.
    pub fn cap(&self) -> Option<usize> {
        self.cap
    }

    /// See [`with_sight`](Self::with_sight).
    pub fn sight(&self) -> Option<Sight> {
        self.sight.as_deref().copied()
    }

    /// The scenes that it entered, in id order.
    pub fn scenes(&self) -> &[SceneId] {
        &self.scenes
    }

    /// The groups that it joined, in id order.
    pub fn groups(&self) -> &[GroupId] {
        &self.groups
    }

    /// Whether [`passive`](Self::passive) is set. [`sees_all`](Self::sees_all) has that effect too,
    /// but does not set it.
    pub fn is_passive(&self) -> bool {
        self.passive
    }

    /// See [`sees_all`](Self::sees_all).
    pub fn is_seeing_all(&self) -> bool {
        self.sees_all
    }

    /// The ids that it follows, whether or not they exist.
    #[inline]
    pub(crate) fn followed(&self) -> impl Iterator<Item = EntityId> {
        self.viewpoints.iter().filter_map(|viewpoint| match *viewpoint {
            Viewpoint::At(_) => None,
            Viewpoint::Following(id) => Some(id),
        })
    }

    /// Whether it counts among the observers of what it sees.
    #[inline]
    pub(crate) fn is_active(&self) -> bool {
        !self.passive && !self.sees_all
    }

    pub(crate) fn validate(&self, id: PlayerId) -> Result<()> {
        check_viewpoints(id, &self.viewpoints)?;
        check_view_distance(id, self.view_distance)?;
        check_sight(id, self.sight.as_deref())?;
        check_cap(id, self.cap)
    }
}

/// A write that changes one part of a player, and touches nothing else.
pub(crate) enum PlayerEdit {
    Viewpoints(Viewpoints),
    ViewDistance(Option<f32>),
    Cap(Option<usize>),
    Passive(bool),
    SeesAll(bool),
    Sight(Option<Box<Sight>>),
    EnterScene(SceneId),
    LeaveScene(SceneId),
    JoinGroup(GroupId),
    LeaveGroup(GroupId),
}

impl PlayerEdit {
    pub fn look_from(viewpoints: impl IntoIterator<Item = Viewpoint>) -> Self {
        Self::Viewpoints(viewpoints.into_iter().collect())
    }

    pub fn sight(sight: Option<Sight>) -> Self {
        Self::Sight(sight.map(Box::new))
    }

    pub fn validate(&self, id: PlayerId) -> Result<()> {
        match self {
            Self::Viewpoints(viewpoints) => check_viewpoints(id, viewpoints),
            Self::ViewDistance(distance) => check_view_distance(id, *distance),
            Self::Cap(cap) => check_cap(id, *cap),
            Self::Sight(sight) => check_sight(id, sight.as_deref()),
            Self::Passive(_)
            | Self::SeesAll(_)
            | Self::EnterScene(_)
            | Self::LeaveScene(_)
            | Self::JoinGroup(_)
            | Self::LeaveGroup(_) => Ok(()),
        }
    }

    /// Undoing is never an error, so that clean-up need not know what was set up.
    pub fn is_undo(&self) -> bool {
        matches!(self, Self::LeaveScene(_) | Self::LeaveGroup(_))
    }

    /// Returns false if the player had already entered, left or joined as it says.
    pub fn apply(&self, player: &mut Player) -> bool {
        match self {
            Self::Viewpoints(viewpoints) => player.viewpoints.clone_from(viewpoints),
            Self::ViewDistance(distance) => player.view_distance = *distance,
            Self::Cap(cap) => player.cap = *cap,
            Self::Passive(passive) => player.passive = *passive,
            Self::SeesAll(sees_all) => player.sees_all = *sees_all,
            Self::Sight(sight) => player.sight.clone_from(sight),
            Self::EnterScene(scene) => return insert_sorted(&mut player.scenes, *scene),
            Self::LeaveScene(scene) => return remove_sorted(&mut player.scenes, scene),
            Self::JoinGroup(group) => return insert_sorted(&mut player.groups, *group),
            Self::LeaveGroup(group) => return remove_sorted(&mut player.groups, group),
        }
        true
    }
}

fn check_viewpoints(id: PlayerId, viewpoints: &[Viewpoint]) -> Result<()> {
    let limit = Check(ErrorKind::LimitExceeded, id);
    limit.at_most("the number of viewpoints", viewpoints.len(), MOST_VIEWPOINTS)?;
    for viewpoint in viewpoints {
        if let Viewpoint::At(position) = *viewpoint {
            Check(ErrorKind::InvalidValue, id).position("position", position)?;
        }
    }
    Ok(())
}

fn check_view_distance(id: PlayerId, distance: Option<f32>) -> Result<()> {
    Check(ErrorKind::InvalidConfig, id).size("view_distance", distance.unwrap_or(0.0))
}

fn check_sight(id: PlayerId, sight: Option<&Sight>) -> Result<()> {
    sight.map_or(Ok(()), |sight| sight.validate(id))
}

fn check_cap(id: PlayerId, cap: Option<usize>) -> Result<()> {
    Check(ErrorKind::InvalidConfig, id).count("cap", cap.unwrap_or(1), usize::MAX)
}
