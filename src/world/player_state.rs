//! One player in one tick: its description, and what follows from that and the rest of the world.

use smallvec::SmallVec;

use super::entities::Entities;
use super::flags::EntityFlags;
use super::overrides::Overrides;
use super::zones::{ZoneKey, Zones};
use crate::cache::{prefetch, prefetch_at};
use crate::geometry::{Position, distance_to_edge};
use crate::id::{EntityId, Registration, SceneId};
use crate::index::{PlayerIndex, Slot};
use crate::model::{Access, Player, Viewpoint};
use crate::sync::Arc;

/// A viewpoint as it stands in this tick.
#[derive(Clone, Copy)]
pub(crate) struct LocatedViewpoint {
    pub position: Position,
    /// `None` for a bare position.
    pub followed: Option<Slot>,
    /// The followed entity's scene.
    pub scene: Option<SceneId>,
}

impl LocatedViewpoint {
    /// Whether it has a distance to the entities in `scene`. `entered` are the scenes that its
    /// player entered, sorted.
    #[inline]
    pub fn measures(&self, scene: Option<SceneId>, entered: &[SceneId]) -> bool {
        let Some(scene) = scene else { return true };
        match self.followed {
            Some(_) => self.scene == Some(scene),
            None => entered.binary_search(&scene).is_ok(),
        }
    }

    /// `None` if the entity does not exist, or has no live root. `last_slot` is a guess at its
    /// slot.
    #[inline]
    fn following<T>(id: EntityId, last_slot: Option<Slot>, entities: &Entities<T>) -> Option<Self> {
        // Last tick's slot is nearly always still right, and spares a lookup.
        let slot = match last_slot {
            Some(slot) if entities.is_in_slot(id, slot) => slot,
            _ => entities.slot_of(id)?,
        };
        Self::of_entity(slot, entities)
    }

    /// `None` if the entity has no live root.
    #[inline]
    pub(super) fn of_entity<T>(slot: Slot, entities: &Entities<T>) -> Option<Self> {
        if entities.has(slot, EntityFlags::ORPHAN) {
            return None;
        }
        let position = entities.position(slot);
        Some(Self { position, followed: Some(slot), scene: entities.scene(slot) })
    }
}

/// A zone that a player subscribed to.
#[derive(Clone, Copy)]
pub(crate) struct Subscription {
    pub zone: ZoneKey,
    /// No point in the zone is nearer than this to any of the player's viewpoints.
    pub gap: f32,
    pub is_revealing: bool,
}

impl Subscription {
    /// No entity in the zone whose radius is at most `radius` is nearer than this.
    #[inline]
    pub fn gap_for(&self, radius: f32) -> f32 {
        distance_to_edge(self.gap, radius)
    }
}

/// A player's description, and what follows from it in this tick.
pub(crate) struct PlayerState {
    pub registration: Registration,
    pub description: Player,
    /// It is replaced only when it changes, so a reader can tell that by its address.
    pub access: Arc<Access>,
    /// Those of the description's that are anywhere.
    pub viewpoints: SmallVec<[LocatedViewpoint; 1]>,
    /// Those that it entered or follows an entity in, sorted.
    pub scenes: SmallVec<[SceneId; 2]>,
    /// The nearest first.
    pub zones: SmallVec<[Subscription; 3]>,
    pub has_revealing_zone: bool,
    /// It gets a new one, which no player has had, whenever its description or its viewpoints
    /// change. It does not count that what it follows has moved.
    pub revision: u64,
    pub overrides: Overrides,
    /// The index that it had when its latest view was published, if it has had one.
    pub view_index: Option<PlayerIndex>,
}

impl PlayerState {
    /// With an empty description.
    pub(super) fn new(registration: Registration) -> Self {
        Self {
            registration,
            description: Player::default(),
            access: Arc::new(Access::new(registration.player, &Player::default())),
            viewpoints: SmallVec::new(),
            scenes: SmallVec::new(),
            zones: SmallVec::new(),
            has_revealing_zone: false,
            revision: 0,
            overrides: Overrides::default(),
            view_index: None,
        }
    }

    pub(super) fn describe(&mut self, description: Player) {
        self.description = description;
        self.update_access();
    }

    #[inline]
    pub(super) fn copy_viewpoints(&mut self, from: &Player) {
        let follows_the_same = self.description.followed().eq(from.followed());
        self.description.viewpoints.clone_from(&from.viewpoints);
        if !follows_the_same {
            self.update_access();
        }
    }

    fn update_access(&mut self) {
        let access = Access::new(self.registration.player, &self.description);
        if *self.access != access {
            self.access = Arc::new(access);
        }
    }

    /// Works out all that follows from its description and the rest of the world. Returns whether
    /// it needs a new revision.
    #[inline]
    pub(super) fn derive<T>(&mut self, entities: &Entities<T>, zones: &Zones) -> bool {
        let has_new_viewpoints = self.locate_viewpoints(entities);
        self.list_scenes();
        self.overrides.find_slots(entities);
        self.has_revealing_zone = false;
        if !self.zones.is_empty() {
            self.measure_zones(zones);
        }
        has_new_viewpoints
    }

    #[inline]
    fn list_scenes(&mut self) {
        self.scenes.clear();
        let entered = self.description.scenes.iter().copied();
        for scene in entered.chain(self.viewpoints.iter().filter_map(|viewpoint| viewpoint.scene)) {
            self.scenes.push(scene);
        }
        if self.scenes.len() > 1 {
            self.scenes.sort_unstable();
            self.scenes.dedup();
        }
    }

    fn measure_zones(&mut self, zones: &Zones) {
        for subscription in &mut self.zones {
            let zone = &zones.get(subscription.zone).zone;
            let gaps = self.viewpoints.iter().map(|viewpoint| zone.gap_from(viewpoint.position));
            subscription.gap = gaps.fold(f32::INFINITY, f32::min);
            subscription.is_revealing = zone.is_revealing();
            self.has_revealing_zone |= zone.is_revealing();
        }
        self.zones.sort_unstable_by(|a, b| a.gap.total_cmp(&b.gap));
    }

    /// Overwrites the last tick's viewpoints in place, so that each can start from its old slot.
    /// Returns whether they differ in more than their positions.
    fn locate_viewpoints<T>(&mut self, entities: &Entities<T>) -> bool {
        let old_len = self.viewpoints.len();
        let mut has_changed = false;
        let mut len = 0;
        for viewpoint in &self.description.viewpoints {
            let located = match *viewpoint {
                Viewpoint::At(position) => {
                    Some(LocatedViewpoint { position, followed: None, scene: None })
                }
                Viewpoint::Following(id) => {
                    let last_slot = self.viewpoints.get(len).and_then(|last| last.followed);
                    LocatedViewpoint::following(id, last_slot, entities)
                }
            };
            let Some(located) = located else { continue };
            match self.viewpoints.get_mut(len) {
                Some(last) => {
                    has_changed |= last.followed != located.followed || last.scene != located.scene;
                    *last = located;
                }
                None => self.viewpoints.push(located),
            }
            len += 1;
        }
        self.viewpoints.truncate(len);
        has_changed || len != old_len
    }

    /// Starts loading what resolving it reads.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.description);
        prefetch(&self.description.groups);
        prefetch(&self.description.sees_all);
        prefetch(&self.viewpoints);
        prefetch(&self.scenes);
        prefetch(&self.zones);
        prefetch(&self.overrides);
        prefetch(&self.registration);
        prefetch(&self.revision);
    }

    /// Starts loading what deriving it reads of the entities that it last followed.
    #[inline]
    pub(super) fn prefetch_followed<T>(&self, entities: &Entities<T>) {
        for slot in self.viewpoints.iter().filter_map(|viewpoint| viewpoint.followed) {
            prefetch_at(entities.all_flags(), slot.index());
            prefetch_at(&entities.table.ids, slot.index());
            prefetch_at(&entities.table.placements, slot.index());
        }
    }

    /// The scene that most of its searching is in.
    pub fn home_scene(&self) -> Option<SceneId> {
        let followed_scene = self.viewpoints.first().and_then(|viewpoint| viewpoint.scene);
        followed_scene.or(self.description.scenes.first().copied())
    }
}
