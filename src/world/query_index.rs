//! Finds the entities of one table by scene and place, for queries on any thread.
//!
//! The resolver's own index will not do. It changes while readers still hold earlier ticks, and it
//! is divided by audience, which a query ignores. So a table has an index of its own, from the
//! first time that it is queried. Whenever that table is written again, its index is told of the
//! rows that change, and catches up before the table is published.
//!
//! A game that never queries pays nothing, and one that does pays for what changes.

use smallvec::SmallVec;

use super::layer::SizeClass;
use super::table::EntityTable;
use crate::collections::{HashMap, Trim};
use crate::id::SceneId;
use crate::index::{GridIndex, Slot, SlotSet, all_slots};
use crate::spatial::KeptGrids;
use crate::watch::{Subject, Unwatched};

/// Top cells are this many view distances wide.
const CELL: f32 = 1.6;

/// The entities of one scene, or of none, that are alike in size.
#[derive(Clone, Copy)]
pub(crate) struct QueryLayer {
    size: SizeClass,
    pub grid: GridIndex,
    /// No entity in it has a larger one.
    pub largest_radius: f32,
}

/// It holds every root and child, at its root's position and with its root's scene and radius.
#[derive(Clone)]
pub(crate) struct QueryIndex {
    pub grids: KeptGrids,
    /// No layer is empty.
    layers: HashMap<Option<SceneId>, SmallVec<[QueryLayer; 1]>>,
    scene_of_grid: Vec<Option<SceneId>>,
    /// By slot. It is valid only in layers that have a radius.
    pub radii: Vec<f32>,
    /// A finite distance that suits the world's scale.
    typical_distance: f32,

    // The rows that it has yet to catch up on.
    moved: SlotSet,
    rewritten: SlotSet,
}

impl QueryIndex {
    /// It takes time in proportion to the table. `typical_distance` affects only speed.
    pub(super) fn new<T>(table: &EntityTable<T>, typical_distance: f32) -> Self {
        let mut index = Self {
            grids: KeptGrids::default(),
            layers: HashMap::default(),
            scene_of_grid: Vec::new(),
            radii: Vec::new(),
            typical_distance,
            moved: SlotSet::default(),
            rewritten: SlotSet::default(),
        };
        for slot in all_slots(table.slot_count()) {
            index.put_in_layer(slot, table);
        }
        index
    }

    /// The layers that a query of `scene` searches: its own, and those of what is in no scene.
    #[inline]
    pub fn layers(&self, scene: Option<SceneId>) -> impl Iterator<Item = &QueryLayer> + Clone {
        let of = |scene| self.layers.get(&scene).map_or(&[][..], |layers| layers);
        let own = if scene.is_some() { of(scene) } else { &[] };
        own.iter().chain(of(None))
    }

    pub(super) fn note_moved(&mut self, rows: &SlotSet) {
        self.moved.insert_all(rows);
    }

    /// Those rows must be noted as moved too.
    pub(super) fn note_rewritten(&mut self, rows: &SlotSet) {
        self.rewritten.insert_all(rows);
    }

    pub(super) fn catch_up<T>(&mut self, table: &EntityTable<T>) {
        let mut rewritten = std::mem::take(&mut self.rewritten);
        for slot in rewritten.iter() {
            self.put_in_layer(slot, table);
        }
        rewritten.clear();
        self.rewritten = rewritten;

        let placements = &table.placements[..];
        self.moved.for_each_batch(|slots| {
            self.grids.move_all(slots, |slot| placements[slot].position, &mut Unwatched);
        });
        self.moved.clear();
    }

    /// Leaves a slot in the layer that suits it, or in none if it is free or an orphan.
    fn put_in_layer<T>(&mut self, slot: Slot, table: &EntityTable<T>) {
        let old_grid = self.grids.grids_of(slot).next();
        let mut new_grid = None;
        if table.is_live(slot) {
            let of_root = table.data(table.lineages[slot].root).attributes();
            // An orphan is its own root, and names a parent all the same.
            if of_root.parent.is_none() {
                new_grid = Some(self.grid_for(of_root.scene, of_root.radius));
            }
            if of_root.radius > 0.0 {
                self.radii.resize(table.slot_count(), 0.0);
                self.radii[slot] = of_root.radius;
            }
        }
        if old_grid == new_grid {
            return;
        }

        self.grids.remove(slot, &mut Unwatched);
        if let Some(grid) = new_grid {
            self.grids.insert(grid, slot, table.placements[slot].position, &mut Unwatched);
        }
        if let Some(grid) = old_grid
            && self.grids.len(grid) == 0
        {
            self.remove_layer(grid);
        }
    }

    /// Makes the layer if it is not there, and widens it to take this radius.
    fn grid_for(&mut self, scene: Option<SceneId>, radius: f32) -> GridIndex {
        let size = SizeClass::new(radius, self.typical_distance);
        let layers = self.layers.entry(scene).or_default();
        if let Some(layer) = layers.iter_mut().find(|layer| layer.size == size) {
            layer.largest_radius = layer.largest_radius.max(radius);
            return layer.grid;
        }
        let cell_size = CELL * size.search_distance(self.typical_distance);
        let grid = self.grids.add_grid(cell_size, Subject::Nothing);
        layers.push(QueryLayer { size, grid, largest_radius: radius });
        self.scene_of_grid.resize(self.scene_of_grid.len().max(grid.index() + 1), None);
        self.scene_of_grid[grid] = scene;
        grid
    }

    fn remove_layer(&mut self, grid: GridIndex) {
        self.grids.remove_grid(grid);
        let scene = self.scene_of_grid[grid];
        let layers = self.layers.get_mut(&scene).expect("every grid is a layer of its scene");
        layers.retain(|layer| layer.grid != grid);
        if layers.is_empty() {
            self.layers.remove(&scene);
            self.layers.trim();
        }
    }
}
