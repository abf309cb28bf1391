//! The attributes that are read most, copied into slot order to spare two cache misses each.

use crate::id::{GroupId, SceneId};
use crate::model::Attributes;

/// They are not options, to keep this small. A slot's flags say which of them count.
#[derive(Clone, Copy, Default)]
pub(super) struct HotAttributes {
    /// A child has its root's.
    pub scene: SceneId,
    pub only_group: GroupId,
    pub range: f32,
    pub boost: f32,
}

impl HotAttributes {
    pub fn of(attributes: &Attributes) -> Self {
        Self {
            scene: attributes.scene.unwrap_or_default(),
            only_group: only_group(attributes).unwrap_or_default(),
            range: attributes.range.unwrap_or_default(),
            boost: attributes.boost,
        }
    }
}

/// The entity's audience, if that is exactly one group.
pub(super) fn only_group(attributes: &Attributes) -> Option<GroupId> {
    match attributes.only_for.as_deref() {
        Some(&[group]) => Some(group),
        _ => None,
    }
}
