//! Finds entities by scene, place, owner and group.

use smallvec::SmallVec;

use super::entities::Entities;
use super::flags::{ALWAYS_VISIBLE, BOOSTED, CHILD, LIVE, ORPHAN, OWN_RANGE, OWNED, REVEALED};
use super::table::Placement;
use crate::collections::{HashMap, Trim};
use crate::id::{GroupId, PlayerId, SceneId};
use crate::simd::VectorLevel;
use crate::spatial::{Grid, RowHeight};

/// Roots that are searched together. Every root is in exactly one layer.
#[derive(Default)]
pub(crate) struct Layer {
    /// No member is in range from farther than this. `None` where the player's distance applies.
    pub range: Option<f32>,
    /// The [`range_class`] of every member.
    class: Option<f32>,
    pub grid: Grid,
    members: Vec<u32>,
}

/// One scene's entities, or those in no scene.
#[derive(Default)]
pub(crate) struct SceneIndex {
    /// Roots whose rank follows from their distance and zones, so that a search may stop early.
    pub plain: Layer,
    /// Boosted roots, and those with their own range. Kept apart, they widen no other search.
    pub apart: Vec<Layer>,
    pub always_visible: Vec<u32>,
    pub revealed: HashMap<GroupId, Vec<u32>>,
}

impl SceneIndex {
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.plain].into_iter().chain(&self.apart)
    }

    fn layers_mut(&mut self) -> impl Iterator<Item = &mut Layer> {
        [&mut self.plain].into_iter().chain(&mut self.apart)
    }

    fn add_apart(&mut self, slot: u32, range: Option<f32>) {
        let class = range.map(range_class);
        let at = self.apart.iter().position(|layer| layer.class == class).unwrap_or_else(|| {
            self.apart.push(Layer { class, ..Layer::default() });
            self.apart.len() - 1
        });
        let layer = &mut self.apart[at];
        if layer.members.is_empty() || layer.range < range {
            layer.range = range;
        }
        layer.members.push(slot);
    }
}

#[derive(Default)]
pub(crate) struct SearchIndex {
    everywhere: SceneIndex,
    scenes: HashMap<SceneId, SceneIndex>,
    owned: HashMap<PlayerId, SmallVec<[u32; 4]>>,
    /// The search radius that the grids were last fitted to.
    reach: f32,
}

impl SearchIndex {
    #[inline]
    pub fn scene(&self, scene: Option<SceneId>) -> Option<&SceneIndex> {
        scene.map_or(Some(&self.everywhere), |scene| self.scenes.get(&scene))
    }

    pub fn scenes(&self) -> impl Iterator<Item = (Option<SceneId>, &SceneIndex)> {
        let named = self.scenes.iter().map(|(&scene, index)| (Some(scene), index));
        [(None, &self.everywhere)].into_iter().chain(named)
    }

    #[inline]
    pub fn owned_by(&self, player: PlayerId) -> &[u32] {
        self.owned.get(&player).map_or(&[], |slots| slots)
    }

    /// Every root, with neighbours in space close together.
    pub fn roots(&self) -> impl Iterator<Item = u32> {
        let layers = self.scenes().flat_map(|(_, scene)| scene.layers());
        layers.flat_map(|layer| layer.grid.items()).copied()
    }

    fn scenes_mut(&mut self) -> impl Iterator<Item = &mut SceneIndex> {
        [&mut self.everywhere].into_iter().chain(self.scenes.values_mut())
    }

    /// Sorts every entity into its lists again.
    pub(super) fn regroup<T>(&mut self, entities: &Entities<T>) {
        self.owned.clear();
        for scene in self.scenes_mut() {
            scene.layers_mut().for_each(|layer| layer.members.clear());
            (scene.always_visible, scene.revealed) = Default::default();
        }

        // Slots are mostly in scene order, so the last scene is usually the next one.
        let (mut current, mut scene) = (None, &mut self.everywhere);
        for (&flags, slot) in entities.flags.iter().zip(0..) {
            if flags & (LIVE | ORPHAN) != LIVE {
                continue;
            }
            if entities.scene(slot) != current {
                current = entities.scene(slot);
                scene = match current {
                    Some(id) => self.scenes.entry(id).or_default(),
                    None => &mut self.everywhere,
                };
            }
            if flags & (CHILD | BOOSTED | OWN_RANGE) == 0 {
                scene.plain.members.push(slot);
            } else if flags & CHILD == 0 {
                scene.add_apart(slot, entities.range(slot));
            }
            if flags & ALWAYS_VISIBLE != 0 {
                scene.always_visible.push(slot);
            }
            if flags & (REVEALED | CHILD) == REVEALED {
                for &group in &entities.attributes(slot).revealed_to {
                    scene.revealed.entry(group).or_default().push(slot);
                }
            }
            if flags & OWNED != 0
                && let Some(owner) = entities.attributes(slot).owner
            {
                self.owned.entry(owner).or_default().push(slot);
            }
        }

        for scene in self.scenes_mut() {
            scene.apart.retain(|layer| !layer.members.is_empty());
            scene.layers_mut().for_each(|layer| layer.members.trim());
        }
        self.scenes.retain(|_, scene| scene.layers().any(|layer| !layer.members.is_empty()));
        self.scenes.trim();
        self.owned.trim();
    }

    /// Rebuilds the grids if anything moved, or if searches have changed size.
    pub(super) fn place(
        &mut self,
        level: VectorLevel,
        placements: &[Placement],
        moved: bool,
        reach: SearchRadii,
    ) {
        if !moved && reach.searched <= 1.5 * self.reach && self.reach <= 1.5 * reach.searched {
            return;
        }
        self.reach = reach.searched;

        let place = |layer: &mut Layer, radius: f32| {
            let height = RowHeight::for_radius(radius);
            layer.grid.rebuild(level, (placements, &layer.members), height, |_, _| ());
        };
        for scene in self.scenes_mut() {
            place(&mut scene.plain, reach.searched);
            for layer in &mut scene.apart {
                // These are sparse, so fewer and taller rows are cheaper.
                place(layer, 2.0 * layer.range.unwrap_or(reach.full));
            }
        }
    }
}

/// The typical player's search radii.
#[derive(Clone, Copy)]
pub(crate) struct SearchRadii {
    /// What it took to fill the cap.
    pub searched: f32,
    /// The view distance.
    pub full: f32,
}

/// The least power of four that is at least `range`, and at least 1.
fn range_class(range: f32) -> f32 {
    let mut class = 1.0;
    while class < range {
        class *= 4.0;
    }
    class
}
