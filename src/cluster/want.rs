//! One thing that a node asks its peers for.

use serde::{Deserialize, Serialize};

use super::area::Area;
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};

/// Entities that a node asks its peers for, through [`Node::declare`](super::Node::declare). Each
/// comes with its whole family.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Want {
    pub(super) scope: Scope,
    /// Whether it is for a player who is not passive.
    pub(super) is_active: bool,
}

/// Which families a want stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Scope {
    Everything,
    /// The one that has this member.
    Entity(EntityId),
    /// Those whose root this player owns.
    Player(PlayerId),
    /// Those whose root is revealed to this group, or that have a spotter for it.
    Group(GroupId),
    /// Those whose root is always visible in just this scene, or in none.
    Scene(Option<SceneId>),
    /// Those whose root is near a place.
    Area(Area),
}

impl Want {
    /// Every entity of every peer.
    pub fn everything() -> Self {
        Self::passive(Scope::Everything)
    }

    /// One entity, wherever it is and whoever owns it.
    pub fn entity(id: EntityId) -> Self {
        Self::passive(Scope::Entity(id))
    }

    /// At least what [`Frame::within`](crate::Frame::within) would find with the same arguments on a
    /// single server.
    ///
    /// # Errors
    /// If `position` is not within ±1e9, or `radius` is negative or NaN.
    pub fn within(
        scene: impl Into<Option<SceneId>>,
        position: impl Into<Position>,
        radius: f32,
    ) -> Result<Self> {
        let position = position.into();
        let check = Check(ErrorKind::InvalidValue, "the want");
        check.position("position", position)?;
        check.size("radius", radius)?;
        let area = Area::boxed(position, [radius; 3]).in_scene(scene.into());
        Ok(Self::passive(Scope::Area(area)))
    }

    fn passive(scope: Scope) -> Self {
        Self { scope, is_active: false }
    }

    /// Itself, and for an area in a scene also the same in none.
    pub(super) fn with_sceneless(self) -> Vec<Self> {
        match self.scope {
            Scope::Area(area) if area.scene.is_some() => {
                vec![self, Self { scope: Scope::Area(area.in_scene(None)), ..self }]
            }
            _ => vec![self],
        }
    }
}
