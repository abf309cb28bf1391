//! What a page asks for, and how ids and positions are sent back.

use serde::{Deserialize, Serialize, Serializer};

use super::names::Names;
use crate::geometry::Position;
use crate::id::{EntityId, PlayerId, SceneId};

/// Sent as text, because JavaScript's numbers cannot hold every `u64`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id(pub u64);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(&self.0)
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Plane {
    #[default]
    Xy,
    Xz,
    Yz,
}

impl Plane {
    /// The axis that points out of the page.
    pub fn depth_axis(self) -> usize {
        match self {
            Self::Xy => 2,
            Self::Xz => 1,
            Self::Yz => 0,
        }
    }

    pub fn project(self, Position([x, y, z]): Position) -> [f32; 2] {
        match self {
            Self::Xy => [x, y],
            Self::Xz => [x, z],
            Self::Yz => [y, z],
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Query {
    pub plane: Plane,
    scene: Option<u64>,
    pub left: f32,
    pub bottom: f32,
    pub right: f32,
    pub top: f32,
    player: Option<u64>,
    entity: Option<u64>,
    /// In place of an id, whatever the user typed.
    player_name: Option<String>,
    entity_name: Option<String>,
}

impl Query {
    pub fn scene(&self) -> Option<SceneId> {
        self.scene.map(SceneId)
    }

    pub fn player(&self, names: &Names) -> Option<PlayerId> {
        self.player.or_else(|| names.find(self.player_name.as_ref()?)).map(PlayerId)
    }

    pub fn entity(&self, names: &Names) -> Option<EntityId> {
        self.entity.or_else(|| names.find(self.entity_name.as_ref()?)).map(EntityId)
    }

    /// What is in no scene is always shown.
    pub fn shows(&self, scene: Option<SceneId>) -> bool {
        scene.is_none() || scene == self.scene()
    }

    /// Whether the box with these two corners reaches into the viewport.
    pub fn overlaps_box(&self, [a, b]: [[f32; 2]; 2]) -> bool {
        a[0].max(b[0]) >= self.left
            && a[0].min(b[0]) <= self.right
            && a[1].max(b[1]) >= self.bottom
            && a[1].min(b[1]) <= self.top
    }

    /// Whether a box reaches into the viewport.
    pub fn overlaps(&self, [x, y]: [f32; 2], [half_width, half_height]: [f32; 2]) -> bool {
        self.overlaps_box([[x - half_width, y - half_height], [x + half_width, y + half_height]])
    }
}
