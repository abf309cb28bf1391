//! The attributes that are read most, copied into slot order to spare two cache misses each.

use crate::id::{GroupId, SceneId};
use crate::model::Attributes;

/// A slot's flags say which of these count.
#[derive(Clone, Copy, Default)]
pub(super) struct HotAttributes {
    pub scene: SceneId,
    pub only_group: GroupId,
    pub range: f32,
    pub boost: f32,
}

impl HotAttributes {
    pub fn of(attributes: &Attributes) -> Self {
        Self {
            scene: attributes.scene.unwrap_or_default(),
            only_group: attributes.only_for.iter().flatten().next().copied().unwrap_or_default(),
            range: attributes.range.unwrap_or_default(),
            boost: attributes.boost,
        }
    }
}
