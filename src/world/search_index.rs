//! Finds roots by scene, audience and place. It is changed in place, a root at a time.
//!
//! ```text
//! (scene, audience) ─► a section ─► a Layer for each class of root ─► a kept grid
//! ```

use smallvec::SmallVec;

use super::entities::Entities;
use super::flags::EntityFlags;
use super::layer::{Audience, Class, Classifier, Layer, Reach};
use crate::collections::{HashMap, Trim};
use crate::id::SceneId;
use crate::index::{GridIndex, Slot};
use crate::spatial::KeptGrids;
use crate::watch::{Subject, Touched};

const _: () = assert!(
    EntityFlags::PARTITIONS.without(EntityFlags::IN_SCENE).is_empty(),
    "the index is divided only by scene, so any other flag that hides must have the role Restriction"
);

/// The roots of one scene, or of none, that one audience searches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Section {
    pub scene: Option<SceneId>,
    pub audience: Audience,
}

impl Section {
    /// Whoever searches it must watch this. It is touched when the section is made, too.
    #[inline]
    pub fn subject(self) -> Subject {
        match self.audience {
            Audience::Everyone => Subject::Scene(self.scene),
            Audience::Group(group) => Subject::GroupInScene(group, self.scene),
            Audience::Nobody => Subject::Nothing,
            Audience::Spotters => Subject::SpottersIn(self.scene),
        }
    }
}

pub(crate) struct SearchIndex {
    pub grids: KeptGrids,
    /// A section keeps its empty layers until all are empty, because adding one makes all its
    /// players search again.
    sections: HashMap<Section, SmallVec<[Layer; 1]>>,
    section_of_grid: Vec<Section>,
    /// For each scene that has any, how many sections it has for groups.
    group_sections: HashMap<Option<SceneId>, usize>,
    /// No root has a larger one.
    pub largest_radius: f32,
    classifier: Classifier,
}

impl SearchIndex {
    pub(super) fn new(classifier: Classifier) -> Self {
        Self {
            grids: KeptGrids::default(),
            sections: HashMap::default(),
            section_of_grid: Vec::new(),
            group_sections: HashMap::default(),
            largest_radius: 0.0,
            classifier,
        }
    }

    /// A finite distance that suits the world's scale.
    pub fn typical_distance(&self) -> f32 {
        self.classifier.view_distance()
    }

    #[inline]
    pub fn layers(&self, section: Section) -> &[Layer] {
        self.sections.get(&section).map_or(&[], |layers| layers)
    }

    #[inline]
    pub fn has_group_sections(&self, scene: Option<SceneId>) -> bool {
        self.group_sections.contains_key(&scene)
    }

    pub fn sections(&self) -> impl Iterator<Item = Section> {
        self.sections.keys().copied()
    }

    /// For slots that have been renumbered.
    pub(super) fn rebuild<T>(&mut self, entities: &Entities<T>, touched: &mut Touched) {
        *self = Self::new(self.classifier);
        for slot in entities.live_slots() {
            self.insert_if_root(slot, entities, touched, |_, _| true);
        }
    }

    /// Follows a tick's changes.
    pub(super) fn update<T>(&mut self, entities: &Entities<T>, touched: &mut Touched) {
        let mut maybe_empty = Vec::new();
        entities.changes.reflagged.for_each_batch(|slots| {
            self.grids.prefetch_if_scattered(slots);
            for &slot in slots {
                let is_last = |&grid: &GridIndex| self.grids.len(grid) == 1;
                maybe_empty.extend(self.grids.grids_of(slot).filter(is_last));
                self.grids.remove(slot, touched);
                self.insert_if_root(slot, entities, touched, |_, _| true);
            }
        });
        for grid in maybe_empty {
            self.remove_if_empty(self.section_of_grid[grid]);
        }

        let placements = &entities.table.placements[..];
        entities.changes.any.for_each_batch(|slots| {
            self.grids.move_all(slots, |slot| placements[slot].position, touched);
        });
    }

    /// Call it in every tick that has spotters, before they search. The first call goes through the
    /// whole world.
    pub(super) fn open_to_spotters<T>(&mut self, entities: &Entities<T>, touched: &mut Touched) {
        if std::mem::replace(&mut self.classifier.has_spotters, true) {
            return;
        }
        for slot in
            entities.live_slots().filter(|&slot| entities.has(slot, EntityFlags::RESTRICTIONS))
        {
            self.insert_if_root(slot, entities, touched, |audience, _| {
                audience == Audience::Spotters
            });
        }
    }

    /// For a slot that a group has begun or ceased to spot. It changes no layer that spotters search,
    /// since they have already searched in this tick.
    pub(super) fn update_revealed<T>(
        &mut self,
        slot: Slot,
        entities: &Entities<T>,
        touched: &mut Touched,
    ) {
        let is_revealed = |&grid: &GridIndex| {
            let mut layers = self.layers(self.section_of_grid[grid]).iter();
            layers.any(|layer| layer.grid == grid && layer.class.reach == Reach::Revealed)
        };
        let left: SmallVec<[GridIndex; 2]> =
            self.grids.grids_of(slot).filter(is_revealed).collect();
        for &grid in &left {
            self.grids.remove_from(grid, slot, touched);
        }
        self.insert_if_root(slot, entities, touched, |_, class| class.reach == Reach::Revealed);
        for grid in left {
            self.remove_if_empty(self.section_of_grid[grid]);
        }
    }

    /// Puts it in those of its layers that are wanted.
    fn insert_if_root<T>(
        &mut self,
        slot: Slot,
        entities: &Entities<T>,
        touched: &mut Touched,
        is_wanted: fn(Audience, Class) -> bool,
    ) {
        if !entities.has(slot, EntityFlags::LIVE) || entities.has(slot, EntityFlags::CHILD) {
            return;
        }
        self.largest_radius = self.largest_radius.max(entities.radius(slot));
        for (audience, class) in self.classifier.layers_of(slot, entities) {
            if !is_wanted(audience, class) {
                continue;
            }
            let section = Section { scene: entities.scene(slot), audience };
            let layer = self.layer_mut(section, class, touched);
            let grid = layer.grid;
            // A new layer's bounds always grow.
            if layer.include(slot, entities) {
                touched.add(section.subject());
            }
            self.grids.insert(grid, slot, entities.position(slot), touched);
        }
    }

    /// Makes it if it is not there.
    fn layer_mut(&mut self, section: Section, class: Class, touched: &mut Touched) -> &mut Layer {
        let layers = self.sections.entry(section).or_default();
        if let Some(at) = layers.iter().position(|layer| layer.class == class) {
            return &mut layers[at];
        }
        if layers.is_empty()
            && let Audience::Group(group) = section.audience
        {
            *self.group_sections.entry(section.scene).or_default() += 1;
            touched.add(Subject::Group(group));
        }
        let cell_size = self.classifier.cell_size(section.audience, class);
        let grid = self.grids.add_grid(cell_size, section.subject());
        match self.section_of_grid.get_mut(grid.index()) {
            Some(reused) => *reused = section,
            None => self.section_of_grid.push(section),
        }
        layers.push(Layer::new(class, grid));
        layers.last_mut().expect("it was just added")
    }

    fn remove_if_empty(&mut self, section: Section) {
        // Every player watches this one, so it should not come and go.
        if section == (Section { scene: None, audience: Audience::Everyone }) {
            return;
        }
        if self.layers(section).iter().any(|layer| self.grids.len(layer.grid) > 0) {
            return;
        }
        let Some(layers) = self.sections.remove(&section) else { return };
        self.sections.trim();
        for layer in layers {
            self.grids.remove_grid(layer.grid);
        }
        if let Audience::Group(_) = section.audience {
            let count = self.group_sections.get_mut(&section.scene).expect("it was counted");
            *count -= 1;
            if *count == 0 {
                self.group_sections.remove(&section.scene);
                self.group_sections.trim();
            }
        }
    }
}
