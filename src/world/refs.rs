//! Players and entities as rules and sources see them.

use std::fmt;

use super::World;
use super::flags::EntityFlags;
use super::player_state::{LocatedViewpoint, PlayerState};
use super::zones::ZoneState;
use crate::geometry::{Position, distance_to_edge};
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::index::{Slot, SlotList};
use crate::model::{Sight, Viewpoint};

/// An entity in a [`World`].
pub struct EntityRef<'a, T = ()> {
    pub(super) world: &'a World<T>,
    pub(super) slot: Slot,
}

impl<'a, T> EntityRef<'a, T> {
    /// Its id.
    pub fn id(&self) -> EntityId {
        self.world.entities.id(self.slot)
    }

    /// Its position, or its root's if it is a child.
    pub fn position(&self) -> Position {
        self.world.entities.position(self.slot)
    }

    /// Its scene, or its root's if it is a child.
    pub fn scene(&self) -> Option<SceneId> {
        self.world.entities.scene(self.slot)
    }

    /// See [`Entity::with_kind`](crate::Entity::with_kind).
    pub fn kind(&self) -> &'a str {
        self.world.entities.table.data(self.slot).kind()
    }

    /// Your payload.
    pub fn data(&self) -> &'a T {
        self.world.entities.table.data(self.slot).payload()
    }

    /// See [`Entity::owned_by`](crate::Entity::owned_by).
    pub fn owner(&self) -> Option<PlayerId> {
        self.world.entities.attributes(self.slot).owner
    }

    /// See [`Entity::child_of`](crate::Entity::child_of).
    pub fn parent(&self) -> Option<EntityId> {
        self.world.entities.attributes(self.slot).parent
    }
}

/// A player in a [`World`].
pub struct PlayerRef<'a, T = ()> {
    world: &'a World<T>,
    pub(crate) state: &'a PlayerState,
}

impl<'a, T> PlayerRef<'a, T> {
    #[inline]
    pub(super) fn new(world: &'a World<T>, state: &'a PlayerState) -> Self {
        Self { world, state }
    }

    /// Its id.
    pub fn id(&self) -> PlayerId {
        self.state.registration.player
    }

    /// The world that it is in.
    pub fn world(&self) -> &'a World<T> {
        self.world
    }

    /// Its own view distance, or else the manager's.
    pub fn view_distance(&self) -> f32 {
        self.state.description.view_distance.unwrap_or(self.world.config.view_distance())
    }

    /// Its own cap, or else the manager's.
    pub fn cap(&self) -> usize {
        self.state.description.cap.unwrap_or(self.world.config.cap())
    }

    /// The groups that it joined, in id order.
    pub fn groups(&self) -> &'a [GroupId] {
        &self.state.description.groups
    }

    /// Whether it joined `group`.
    pub fn is_in_group(&self, group: GroupId) -> bool {
        self.groups().binary_search(&group).is_ok()
    }

    /// Whether it entered `scene`, or follows an entity there.
    pub fn is_in_scene(&self, scene: SceneId) -> bool {
        self.state.scenes.binary_search(&scene).is_ok()
    }

    /// Where it looks from, as that was written. [`following`](Self::following) tells where the
    /// entities among them are.
    pub fn viewpoints(&self) -> &'a [Viewpoint] {
        &self.state.description.viewpoints
    }

    /// The live entities that it follows.
    pub fn following(&self) -> impl Iterator<Item = EntityRef<'a, T>> + use<'a, T> {
        let world = self.world;
        self.followed_slots().map(move |slot| world.entity_at(slot))
    }

    /// The distance to the entity's edge from the nearest viewpoint that sees into its scene, or
    /// infinity.
    pub fn distance_to(&self, entity: &EntityRef<'_, T>) -> f32 {
        self.distance_to_slot(entity.slot)
    }
}

/// What the stages ask.
impl<'a, T> PlayerRef<'a, T> {
    #[inline]
    pub(crate) fn distance_to_slot(&self, slot: Slot) -> f32 {
        let entities = &self.world.entities;
        if self.follows(slot) {
            return 0.0;
        }
        if entities.has(slot, EntityFlags::ORPHAN) {
            return f32::INFINITY;
        }
        let position = entities.position(slot);
        let mut nearest = f32::INFINITY;
        for viewpoint in self.viewpoints_measuring(entities.scene(slot)) {
            nearest = nearest.min(viewpoint.distance(position));
        }
        distance_to_edge(nearest, entities.radius(slot))
    }

    /// Where those of its viewpoints are that have a distance to the entities in `scene`.
    #[inline]
    pub(crate) fn viewpoints_measuring(
        &self,
        scene: Option<SceneId>,
    ) -> impl Iterator<Item = Position> {
        let all = self.state.viewpoints.iter();
        all.filter(move |viewpoint| self.measures(viewpoint, scene))
            .map(|viewpoint| viewpoint.position)
    }

    #[inline]
    pub(crate) fn measures(&self, viewpoint: &LocatedViewpoint, scene: Option<SceneId>) -> bool {
        viewpoint.measures(scene, &self.state.description.scenes) || self.sees_all()
    }

    #[inline]
    pub(crate) fn sees_all(&self) -> bool {
        self.state.description.sees_all
    }

    #[inline]
    pub(crate) fn sight(&self) -> Option<&'a Sight> {
        self.state.description.sight.as_deref()
    }

    /// Whether the entity is in one of its scenes, or in none.
    pub(crate) fn shares_scene_with(&self, slot: Slot) -> bool {
        self.world.entities.scene(slot).is_none_or(|scene| self.is_in_scene(scene))
    }

    #[inline]
    pub(crate) fn followed_slots(&self) -> impl Iterator<Item = Slot> + use<'a, T> {
        self.state.viewpoints.iter().filter_map(|viewpoint| viewpoint.followed)
    }

    #[inline]
    pub(crate) fn follows(&self, slot: Slot) -> bool {
        self.state.viewpoints.iter().any(|viewpoint| viewpoint.followed == Some(slot))
    }

    #[inline]
    pub(crate) fn is_in_any(&self, groups: &[GroupId]) -> bool {
        groups.iter().any(|&group| self.is_in_group(group))
    }

    /// The revealing zones that it subscribed to.
    #[inline]
    pub(crate) fn revealing_zones(&self) -> impl Iterator<Item = &'a ZoneState> + use<'a, T> {
        let zones = &self.world.zones;
        let subscriptions = if self.state.has_revealing_zone { &self.state.zones[..] } else { &[] };
        let revealing = subscriptions.iter().filter(|subscription| subscription.is_revealing);
        revealing.map(|subscription| zones.get(subscription.zone))
    }

    /// The slots in its latest published view.
    #[inline]
    pub(crate) fn latest_view(&self) -> SlotList<'a> {
        match (&self.world.latest_views, self.state.view_index) {
            (Some(views), Some(index)) => views.slots_seen_by(index),
            _ => SlotList::default(),
        }
    }
}

impl<T> Clone for EntityRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for EntityRef<'_, T> {}

impl<T> Clone for PlayerRef<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PlayerRef<'_, T> {}

impl<T> fmt::Debug for EntityRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("EntityRef").field(&self.id()).finish()
    }
}

impl<T> fmt::Debug for PlayerRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PlayerRef").field(&self.id()).finish()
    }
}
