//! What the inspector draws, beyond what rules can read. It reads the world only through this and
//! the public methods, so the world's storage can change without it.

use super::flags::EntityFlags;
use super::{EntityRef, PlayerRef, World};
use crate::collections::HashMap;
use crate::config::Config;
use crate::geometry::Position;
use crate::id::{EntityId, OccluderId, SceneId};
use crate::model::{Spotter, Zone};
use crate::occlusion::{Obstacle, ObstacleSet};

impl<T> World<T> {
    pub(crate) fn config(&self) -> &Config {
        &self.config
    }

    pub(crate) fn entity_count(&self) -> usize {
        self.entities.len()
    }

    pub(crate) fn player_count(&self) -> usize {
        self.players.len()
    }

    /// Each scene that has a root, and `None` in any case, with its number of roots.
    pub(crate) fn scenes(&self) -> impl Iterator<Item = (Option<SceneId>, usize)> {
        let mut roots = HashMap::default();
        roots.insert(None, 0);
        for slot in self.entities.live_slots() {
            if !self.entities.has(slot, EntityFlags::CHILD) {
                *roots.entry(self.entities.scene(slot)).or_default() += 1;
            }
        }
        roots.into_iter()
    }

    pub(crate) fn zones(&self) -> impl Iterator<Item = (&str, &Zone)> {
        self.zones.all()
    }

    /// Those in `scene`, and those in none.
    pub(crate) fn occluders_in(
        &self,
        scene: Option<SceneId>,
    ) -> impl Iterator<Item = (OccluderId, &Obstacle)> {
        self.occluders.applying_in(scene).into_iter().flatten().flat_map(ObstacleSet::iter)
    }
}

impl<T> EntityRef<'_, T> {
    /// Whether it is a child with no live root, and so is nowhere.
    pub(crate) fn is_orphan(&self) -> bool {
        self.world.entities.has(self.slot, EntityFlags::ORPHAN)
    }

    /// Its own, or its root's if it is a child.
    pub(crate) fn radius(&self) -> f32 {
        self.world.entities.radius(self.slot)
    }

    pub(crate) fn spotter(&self) -> Option<&Spotter> {
        let entities = &self.world.entities;
        if !entities.has(self.slot, EntityFlags::SPOTS) {
            return None;
        }
        entities.attributes(self.slot).spotter.as_deref()
    }

    /// Those that are not orphans.
    pub(crate) fn children(&self) -> impl Iterator<Item = EntityId> {
        let entities = &self.world.entities;
        let is_parent = entities.has(self.slot, EntityFlags::PARENT);
        let slots = is_parent.then(|| entities.children(self.slot)).into_iter().flatten();
        slots.map(|child| entities.id(child))
    }
}

impl<T> PlayerRef<'_, T> {
    /// The scene that it mostly looks at.
    pub(crate) fn home_scene(&self) -> Option<SceneId> {
        self.state.home_scene()
    }

    pub(crate) fn viewpoint_positions(&self) -> impl Iterator<Item = Position> {
        self.state.viewpoints.iter().map(|viewpoint| viewpoint.position)
    }

    /// Those of its viewpoints that are in `scene`, or in none.
    pub(crate) fn viewpoints_in(&self, scene: Option<SceneId>) -> impl Iterator<Item = Position> {
        let entered = &self.state.description.scenes;
        let here = self.state.viewpoints.iter().filter(move |viewpoint| {
            let is_in_none = match viewpoint.followed {
                Some(_) => viewpoint.scene.is_none(),
                None => entered.is_empty(),
            };
            is_in_none || scene.is_some() && viewpoint.measures(scene, entered)
        });
        here.map(|viewpoint| viewpoint.position)
    }

    /// Those that it entered, and those of the entities that it follows.
    pub(crate) fn scenes(&self) -> &[SceneId] {
        &self.state.scenes
    }

    /// Whether it goes unnoticed, as one who sees all does too.
    pub(crate) fn is_passive(&self) -> bool {
        !self.state.description.is_active()
    }

    pub(crate) fn visible_count(&self) -> usize {
        self.latest_view().len()
    }

    /// Whether its latest view holds `entity`, by a linear search.
    pub(crate) fn sees(&self, entity: &EntityRef<'_, T>) -> bool {
        self.latest_view().contains(entity.slot)
    }
}
