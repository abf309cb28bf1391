//! Which slot each entity got when the slots were last packed.

use crate::geometry::Position;
use crate::id::SceneId;
use crate::index::Slot;

/// An order of places in which neighbours are mostly close: by scene, by strip, and along the strip.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Locality {
    scene: Option<SceneId>,
    z: i32,
    y: i32,
    x: i32,
}

impl Locality {
    /// Strips run along x, and are `width` across.
    pub fn new(scene: Option<SceneId>, position: Position, width: f32) -> Self {
        /// How many steps along a strip make its width.
        const STEPS: f32 = 16.0;
        let [x, y, z] = position.0.map(|value| value / width);
        Self { scene, z: z as i32, y: y as i32, x: (STEPS * x) as i32 }
    }
}

/// It lists only the entities that were live, so it is no larger than the world that it left.
#[derive(Default)]
pub(crate) struct SparseRenumbering {
    /// (old, new), sorted.
    pairs: Vec<(Slot, Slot)>,
}

impl SparseRenumbering {
    /// `None` if `old` was free.
    pub fn new_slot(&self, old: Slot) -> Option<Slot> {
        let at = self.pairs.binary_search_by_key(&old, |&(old, _)| old).ok()?;
        Some(self.pairs[at].1)
    }
}

/// It has a place for every old slot, so it is quick to ask, and is kept only while the tick needs
/// it.
pub(crate) struct Renumbering {
    /// A free slot has `NO_SLOT`.
    new_slots: Vec<Slot>,
}

impl Renumbering {
    /// Gives the slots `0..` to the entities in `order`. Every old slot is below `slot_count`.
    pub(super) fn new(order: &[Slot], slot_count: usize) -> Self {
        let mut new_slots = vec![NO_SLOT; slot_count];
        for (new, &old) in order.iter().enumerate() {
            debug_assert_eq!(new_slots[old], NO_SLOT, "an entity is listed twice");
            new_slots[old] = Slot::new(new);
        }
        Self { new_slots }
    }

    /// `old` must have been live.
    #[inline]
    pub fn new_slot(&self, old: Slot) -> Slot {
        debug_assert_ne!(self.new_slots[old], NO_SLOT);
        self.new_slots[old]
    }

    pub(super) fn to_sparse(&self) -> SparseRenumbering {
        let pairs = self.new_slots.iter().enumerate().map(|(old, &new)| (Slot::new(old), new));
        SparseRenumbering { pairs: pairs.filter(|&(_, new)| new != NO_SLOT).collect() }
    }
}

const NO_SLOT: Slot = Slot(u32::MAX);
