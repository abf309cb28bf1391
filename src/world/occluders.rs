//! The occluders of one tick, by scene, and where that tick changed them.

use crate::collections::{HashMap, Trim};
use crate::id::{OccluderId, SceneId};
use crate::model::Occluder;
use crate::occlusion::{Bounds, ObstacleSet, Tree};

#[derive(Default)]
pub(crate) struct Occluders {
    /// Those in no scene, which apply in all.
    shared: ObstacleSet,
    by_scene: HashMap<SceneId, ObstacleSet>,
    scenes: HashMap<OccluderId, Option<SceneId>>,
    last_serial: u64,
    /// Where this tick's writes have changed each scene, until `derive` makes trees of them.
    written: HashMap<Option<SceneId>, Vec<Bounds>>,
    changed: HashMap<Option<SceneId>, Tree>,
}

impl Occluders {
    /// Those that apply in a scene, or in none.
    #[inline(always)]
    pub fn applying_in(&self, scene: Option<SceneId>) -> [Option<&ObstacleSet>; 2] {
        [Some(&self.shared), scene.and_then(|scene| self.by_scene.get(&scene))]
    }

    /// Whether this tick has changed any.
    #[inline]
    pub fn have_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Whether this tick has changed any that touch `bounds`, in one of `scenes` or in none.
    pub fn have_changed_within(&self, bounds: &Bounds, scenes: &[SceneId]) -> bool {
        let mut all = scenes.iter().copied().map(Some).chain([None]);
        all.any(|scene| {
            self.changed.get(&scene).is_some_and(|tree| tree.any_touching(bounds, &|_| true))
        })
    }

    /// The id must not have one.
    pub fn add(&mut self, id: OccluderId, Occluder { obstacle, scene }: Occluder) {
        self.scenes.insert(id, scene);
        self.note_change(scene, obstacle.bounds());
        self.last_serial += 1;
        let serial = self.last_serial;
        self.set_of(scene).insert(id, serial, obstacle);
    }

    pub fn remove(&mut self, id: OccluderId) {
        let Some(scene) = self.scenes.remove(&id) else { return };
        self.scenes.trim();
        if let Some(obstacle) = self.set_of(scene).remove(id) {
            self.note_change(scene, obstacle.bounds());
        }
    }

    pub fn set_tile(&mut self, id: OccluderId, tile: [usize; 2], is_opaque: bool) {
        let Some(&scene) = self.scenes.get(&id) else { return };
        if let Some(bounds) = self.set_of(scene).set_tile(id, tile, is_opaque) {
            self.note_change(scene, bounds);
        }
    }

    fn set_of(&mut self, scene: Option<SceneId>) -> &mut ObstacleSet {
        match scene {
            Some(scene) => self.by_scene.entry(scene).or_default(),
            None => &mut self.shared,
        }
    }

    fn note_change(&mut self, scene: Option<SceneId>, bounds: Bounds) {
        self.written.entry(scene).or_default().push(bounds);
    }

    /// Call it once all who look have been asked whether the changes affect them.
    pub fn forget_changes(&mut self) {
        self.changed = HashMap::default();
    }

    /// Call it in every tick that has writes, after them.
    pub(super) fn derive(&mut self) {
        for (scene, written) in std::mem::take(&mut self.written) {
            self.changed.insert(scene, Tree::new(written));
            let set = self.set_of(scene);
            set.index();
            if set.is_empty()
                && let Some(scene) = scene
            {
                self.by_scene.remove(&scene);
                self.by_scene.trim();
            }
        }
    }
}
