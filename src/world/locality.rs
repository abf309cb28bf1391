//! An order of places in which neighbours are mostly close.

use crate::geometry::Position;
use crate::id::SceneId;

/// How many steps along a strip make its width.
const STEPS: u32 = 16;
/// Places that are more strips apart than this have no viewer in common.
const FAR_STRIPS: u32 = 2;

/// It goes by scene, then by strip, and then along the strip. Strips run along x.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Locality {
    scene: Option<SceneId>,
    z: i32,
    y: i32,
    x: i32,
}

impl Locality {
    /// With the width of a top cell, strips are the rows of those cells. Slots, cells and points
    /// then all lie in memory in the same order.
    pub fn new(scene: Option<SceneId>, position: Position, strip_width: f32) -> Self {
        let [x, y, z] = position.0.map(|value| value / strip_width);
        Self { scene, z: z.round() as i32, y: y.round() as i32, x: (STEPS as f32 * x) as i32 }
    }

    pub fn is_far_from(self, other: Self) -> bool {
        let across = self.y.abs_diff(other.y).max(self.z.abs_diff(other.z));
        let along = self.x.abs_diff(other.x) / STEPS;
        self.scene != other.scene || across.max(along) > FAR_STRIPS
    }
}
