//! Team vision: finds what each spotter sees, once for its whole group.
//!
//! A spotter keeps a watch as a player does, and searches again only when that is touched. What its
//! group sees is indexed as revealed to that group, so players find it as they find any such root.

use std::collections::BTreeMap;

use super::entities::Entities;
use super::flags::EntityFlags;
use super::layer::{Audience, Reach};
use super::looking::{Looker, SightMemory, Sighting, Target};
use super::occluders::Occluders;
use super::player_state::LocatedViewpoint;
use super::search_index::{SearchIndex, Section};
use crate::geometry::distance_to_edge;
use crate::id::{GroupId, SceneId};
use crate::index::{Slot, SlotSet};
use crate::model::Spotter;
use crate::occlusion::SealBuffers;
use crate::simd::VectorLevel;
use crate::spatial::{Hits, Region};
use crate::watch::{Reads, Touched, Watch};

#[derive(Default)]
pub(crate) struct Spotting {
    /// In order, so that neighbours search in turn.
    spotters: BTreeMap<Slot, SpotterState>,
    /// The roots that a group has begun or ceased to see in this tick.
    changed: SlotSet,
    buffers: SpotBuffers,
    /// How many spotters searched in this tick, and how many shafts they tested.
    pub searches: u64,
    pub tests: u64,
}

/// What one spotter found when it last searched.
#[derive(Default)]
struct SpotterState {
    group: GroupId,
    roots: Vec<Slot>,
    scene: Option<SceneId>,
    /// `None` until it has searched.
    watch: Option<Watch>,
    memory: SightMemory,
}

/// Working memory that means nothing between two spotters.
#[derive(Default)]
struct SpotBuffers {
    reads: Reads,
    hits: Hits,
    seals: SealBuffers,
    roots: Vec<Slot>,
}

/// The rest of the world, as spotting needs it.
pub(super) struct Surroundings<'a, T> {
    pub entities: &'a mut Entities<T>,
    pub index: &'a mut SearchIndex,
    pub occluders: &'a Occluders,
    pub touched: &'a mut Touched,
    pub level: VectorLevel,
}

impl Spotting {
    /// For slots that have been renumbered, of which none then counts as spotted.
    pub(super) fn restart<T>(&mut self, entities: &Entities<T>) {
        if !self.spotters.is_empty() {
            let slots =
                entities.live_slots().filter(|&slot| entities.has(slot, EntityFlags::SPOTS));
            let spotters = slots.map(|slot| (slot, SpotterState::default())).collect();
            *self = Self { spotters, ..Self::default() };
        }
    }

    #[cfg(feature = "cluster")]
    pub fn spotters(&self) -> impl Iterator<Item = Slot> {
        self.spotters.keys().copied()
    }

    /// The spotters that see a root, each with its group. It goes through them all.
    pub fn spotters_of(&self, root: Slot) -> impl Iterator<Item = (Slot, GroupId)> {
        let seeing = self.spotters.iter().filter(move |(_, state)| state.roots.contains(&root));
        seeing.map(|(&slot, state)| (slot, state.group))
    }

    /// Call it once the index and the occluders have followed this tick's writes.
    pub(super) fn derive<T>(&mut self, mut world: Surroundings<'_, T>) {
        self.searches = 0;
        self.tests = 0;
        self.add_and_remove_spotters(world.entities);
        if !self.spotters.is_empty() {
            world.index.open_to_spotters(world.entities, world.touched);
            self.search_again(&mut world);
        }
        for root in self.changed.iter() {
            world.index.update_revealed(root, world.entities, world.touched);
            // That tells the players who read it by name.
            world.entities.changes.any.insert(root);
        }
        self.changed.clear();
    }

    fn add_and_remove_spotters<T>(&mut self, entities: &mut Entities<T>) {
        let mut gone = Vec::new();
        for slot in entities.changes.reflagged.iter() {
            if entities.has(slot, EntityFlags::SPOTS) {
                self.spotters.entry(slot).or_default();
            } else if !self.spotters.is_empty() {
                gone.extend(self.spotters.remove(&slot));
            }
        }
        for state in gone {
            state.uncount(entities, &mut self.changed);
        }
    }

    fn search_again<T>(&mut self, world: &mut Surroundings<'_, T>) {
        for (&slot, state) in &mut self.spotters {
            if !state.is_due(world) {
                continue;
            }
            let spotter =
                **world.entities.attributes(slot).spotter.as_ref().expect("it is flagged");
            state.search(slot, &spotter, world, &mut self.buffers);
            self.searches += 1;
            self.tests += state.memory.tests as u64;
            if self.buffers.roots == state.roots && spotter.group == state.group {
                continue;
            }
            // Counting the new list first keeps what is in both from ever reaching zero.
            for &root in &self.buffers.roots {
                if world.entities.spotted.add(root, spotter.group) {
                    self.changed.insert(root);
                }
            }
            state.uncount(world.entities, &mut self.changed);
            state.group = spotter.group;
            state.roots = self.buffers.roots.clone();
        }
    }
}

impl SpotterState {
    fn is_due<T>(&self, world: &Surroundings<'_, T>) -> bool {
        let Some(watch) = &self.watch else { return true };
        watch.is_affected_by(&world.entities.changes.any, world.touched)
            || world.occluders.have_changed()
                && self.memory.is_affected_by(world.occluders, self.scene.as_slice())
    }

    fn uncount<T>(&self, entities: &mut Entities<T>, changed: &mut SlotSet) {
        for &root in &self.roots {
            if entities.spotted.remove(root, self.group) {
                changed.insert(root);
            }
        }
    }

    /// Fills the buffers with the roots that the spotter in `slot` sees, and renews its watch.
    fn search<T>(
        &mut self,
        slot: Slot,
        spotter: &Spotter,
        world: &Surroundings<'_, T>,
        SpotBuffers { reads, hits, seals, roots }: &mut SpotBuffers,
    ) {
        let entities = &*world.entities;
        reads.clear();
        roots.clear();
        self.memory.begin();
        reads.add_slot(slot);
        if let Some(viewpoint) = LocatedViewpoint::of_entity(slot, entities) {
            self.scene = viewpoint.scene;
            find_near(&viewpoint, spotter.range, world, reads, hits);

            let Surroundings { occluders, level, .. } = *world;
            let mut looker = Looker { occluders, level, memory: &mut self.memory, buffers: seals };
            let eye = looker.open_eye(&spotter.sight, viewpoint, 0, Some(spotter.range));
            let own_root = entities.root(slot);
            roots.push(own_root);
            for root in hits.slot_list().iter().filter(|&root| root != own_root) {
                let target = Target::new(entities, root, false);
                let to_centre = viewpoint.position.distance(target.position);
                let distance = distance_to_edge(to_centre, entities.radius(root));
                if distance > entities.range(root).unwrap_or(spotter.range) {
                    continue;
                }
                if eye.plainly_sees(entities, root)
                    || entities.is_sensed(root, distance)
                    || looker.look(&eye, target) == Sighting::Seen
                {
                    roots.push(root);
                }
            }
        }
        self.memory.end();
        self.watch.get_or_insert_default().replace(reads);
    }
}

/// Fills `hits` with the roots that may be in range of a spotter, whatever their audience.
fn find_near<T>(
    viewpoint: &LocatedViewpoint,
    view_distance: f32,
    world: &Surroundings<'_, T>,
    reads: &mut Reads,
    hits: &mut Hits,
) {
    hits.clear();
    for scene in viewpoint.scene.map(Some).into_iter().chain([None]) {
        for audience in [Audience::Everyone, Audience::Spotters] {
            let section = Section { scene, audience };
            reads.add(section.subject());
            for layer in world.index.layers(section) {
                let range = match layer.class.reach {
                    Reach::ViewDistance => view_distance,
                    Reach::OwnRange(_) => layer.longest_range,
                    // Spotting these would change nothing.
                    Reach::AlwaysVisible | Reach::Revealed => continue,
                };
                let region = Region::ball(viewpoint.position, range + layer.largest_radius);
                world.index.grids.search(layer.grid, &region, world.level, reads, hits);
            }
        }
    }
}
