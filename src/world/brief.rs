//! The traits that are read most, copied into slot order to spare two cache misses each.

use super::body::Traits;
use crate::id::{GroupId, SceneId};

/// A slot's flags say which of these count.
#[derive(Clone, Copy, Default)]
pub(super) struct Brief {
    pub scene: SceneId,
    pub only_group: GroupId,
    pub range: f32,
    pub boost: f32,
}

impl Brief {
    pub fn of(traits: &Traits) -> Self {
        Self {
            scene: traits.scene.unwrap_or_default(),
            only_group: traits.only_for.iter().flatten().next().copied().unwrap_or_default(),
            range: traits.range.unwrap_or_default(),
            boost: traits.boost,
        }
    }
}
