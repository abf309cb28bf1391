//! Finds entities by scene, place, owner and group.

use super::entities::Entities;
use super::flags::EntityFlags;
use super::table::Placement;
use crate::collections::{HashMap, Trim};
use crate::id::{GroupId, SceneId};
use crate::index::{Slot, SlotList};
use crate::simd::VectorLevel;
use crate::spatial::{Grid, RowHeight};

const _: () = assert!(
    EntityFlags::PARTITIONS.without(EntityFlags::IN_SCENE).is_empty(),
    "the index is divided only by scene, so any other flag that hides must have the role Restriction"
);

/// Side grids are sparse, so fewer and taller rows are cheaper: this many times their search
/// radius.
const SIDE_ROW_FACTOR: f32 = 2.0;
/// Searches may grow or shrink by this factor before a grid is fitted to them again.
const RADIUS_TOLERANCE: f32 = 1.5;

/// Roots that are searched together. Every root is in exactly one grid.
#[derive(Default)]
pub(crate) struct RootGrid {
    /// No member is in range from farther than this. `None` where the player's distance applies.
    pub range: Option<f32>,
    /// The [`range_class`] of every member.
    class: Option<f32>,
    pub cells: Grid,
    /// Slots, as the plain numbers that a grid takes.
    members: Vec<u32>,
}

impl RootGrid {
    /// In the order of the grid's cells.
    pub fn roots(&self) -> SlotList<'_> {
        SlotList::new(self.cells.items())
    }
}

/// One scene's entities, or those in no scene.
#[derive(Default)]
pub(crate) struct SceneIndex {
    /// Roots whose rank follows from their distance and zones, so that a search may stop early.
    pub main_grid: RootGrid,
    /// Boosted roots, and those with their own range. Kept apart, they widen no other search.
    pub side_grids: Vec<RootGrid>,
    pub always_visible: Vec<Slot>,
    pub revealed: HashMap<GroupId, Vec<Slot>>,
}

impl SceneIndex {
    pub fn grids(&self) -> impl Iterator<Item = &RootGrid> {
        [&self.main_grid].into_iter().chain(&self.side_grids)
    }

    fn grids_mut(&mut self) -> impl Iterator<Item = &mut RootGrid> {
        [&mut self.main_grid].into_iter().chain(&mut self.side_grids)
    }

    #[inline]
    fn add_root<T>(&mut self, slot: Slot, entities: &Entities<T>) {
        if entities.has(slot, EntityFlags::IN_SIDE_GRID) {
            self.add_to_side_grid(slot, entities.range(slot));
        } else {
            self.main_grid.members.push(slot.0);
        }
        if entities.has(slot, EntityFlags::REVEALED) {
            for &group in &entities.attributes(slot).revealed_to {
                self.revealed.entry(group).or_default().push(slot);
            }
        }
    }

    fn add_to_side_grid(&mut self, slot: Slot, range: Option<f32>) {
        let class = range.map(range_class);
        let at = self.side_grids.iter().position(|grid| grid.class == class).unwrap_or_else(|| {
            self.side_grids.push(RootGrid { class, ..RootGrid::default() });
            self.side_grids.len() - 1
        });
        let grid = &mut self.side_grids[at];
        if grid.members.is_empty() || grid.range < range {
            grid.range = range;
        }
        grid.members.push(slot.0);
    }
}

/// It lists no orphan. Children are only in the lists by owner and of the always visible.
#[derive(Default)]
pub(crate) struct SearchIndex {
    /// What is in no scene.
    pub(super) everywhere: SceneIndex,
    scenes: HashMap<SceneId, SceneIndex>,
    /// The search radius that the grids were last fitted to.
    fitted_radius: f32,
}

impl SearchIndex {
    #[inline]
    pub fn scene(&self, scene: Option<SceneId>) -> Option<&SceneIndex> {
        match scene {
            Some(scene) => self.scenes.get(&scene),
            None => Some(&self.everywhere),
        }
    }

    pub fn scenes(&self) -> impl Iterator<Item = (Option<SceneId>, &SceneIndex)> {
        let named = self.scenes.iter().map(|(&scene, index)| (Some(scene), index));
        [(None, &self.everywhere)].into_iter().chain(named)
    }

    /// Every root, with neighbours in space close together.
    pub fn roots(&self) -> impl Iterator<Item = Slot> {
        let grids = self.scenes().flat_map(|(_, scene)| scene.grids());
        grids.flat_map(|grid| grid.roots().iter())
    }

    fn scenes_mut(&mut self) -> impl Iterator<Item = &mut SceneIndex> {
        [&mut self.everywhere].into_iter().chain(self.scenes.values_mut())
    }

    /// Sorts every entity into its lists again.
    pub(super) fn regroup<T>(&mut self, entities: &Entities<T>) {
        for scene in self.scenes_mut() {
            for grid in scene.grids_mut() {
                grid.members.clear();
            }
            scene.always_visible = Vec::new();
            scene.revealed = HashMap::default();
        }

        // Slots are mostly in scene order, so the last scene is usually the next one.
        let mut scene_id = None;
        let mut scene = &mut self.everywhere;
        for slot in entities.live_slots() {
            let flags = entities.flags(slot);
            if flags.has(EntityFlags::ORPHAN) {
                continue;
            }
            if entities.scene(slot) != scene_id {
                scene_id = entities.scene(slot);
                scene = match scene_id {
                    Some(id) => self.scenes.entry(id).or_default(),
                    None => &mut self.everywhere,
                };
            }
            if !flags.has(EntityFlags::CHILD) {
                scene.add_root(slot, entities);
            }
            if flags.has(EntityFlags::ALWAYS_VISIBLE) {
                scene.always_visible.push(slot);
            }
        }

        for scene in self.scenes_mut() {
            scene.side_grids.retain(|grid| !grid.members.is_empty());
            for grid in scene.grids_mut() {
                grid.members.trim();
            }
        }
        self.scenes.retain(|_, scene| scene.grids().any(|grid| !grid.members.is_empty()));
        self.scenes.trim();
    }

    /// Rebuilds the grids if anything moved, or if searches have changed size.
    pub(super) fn rebuild_grids(
        &mut self,
        level: VectorLevel,
        placements: &[Placement],
        has_moves: bool,
        radii: SearchRadii,
    ) {
        let still_fits = radii.searched <= RADIUS_TOLERANCE * self.fitted_radius
            && self.fitted_radius <= RADIUS_TOLERANCE * radii.searched;
        if !has_moves && still_fits {
            return;
        }
        self.fitted_radius = radii.searched;

        let rebuild = |grid: &mut RootGrid, radius: f32| {
            let height = RowHeight::for_radius(radius);
            grid.cells.rebuild(level, (placements, &grid.members), height, |_, _| ());
        };
        for scene in self.scenes_mut() {
            rebuild(&mut scene.main_grid, radii.searched);
            for grid in &mut scene.side_grids {
                rebuild(grid, SIDE_ROW_FACTOR * grid.range.unwrap_or(radii.view));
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
    pub view: f32,
}

/// The least power of four that is at least `range`, and at least 1.
fn range_class(range: f32) -> f32 {
    let mut class = 1.0;
    while class < range {
        class *= 4.0;
    }
    class
}
