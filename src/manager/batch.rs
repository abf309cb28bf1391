//! Writes that one tick sees together.

use std::fmt;

use crate::geometry::Position;
use crate::id::{EntityId, GroupId, OccluderId, PlayerId, Registration, SceneId};
use crate::interaction::StepReport;
use crate::model::{
    ChangedParts, Entity, EntityData, Interest, Occluder, Part, Player, PlayerEdit, Sight,
    Viewpoint, Write, Zone,
};

/// Writes that one tick sees together, or that are refused together.
///
/// [`InterestManager::apply`](super::InterestManager::apply) makes them, in order.
///
/// ```
/// use purview::{Batch, Entity, EntityId, InterestManager, Player, PlayerId};
///
/// let (manager, _resolver) = InterestManager::<()>::builder().build()?;
/// let (me, avatar) = (PlayerId(1), EntityId(1));
/// let viewer = manager.register_player(me, Player::following(avatar))?;
/// manager.update_entity(avatar, Entity::at([0.0, 0.0]))?;
///
/// // Logging out. If the player has reconnected since, this touches nothing.
/// manager.apply(Batch::new().only_if(&viewer.registration()).remove_entity(avatar).unregister_player(me))?;
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias = "transaction")]
pub struct Batch<T = ()> {
    pub(super) writes: Vec<Write<T>>,
    pub(super) only_if: Vec<Registration>,
}

impl<T> Batch<T> {
    /// An empty batch.
    #[must_use]
    pub fn new() -> Self {
        Self { writes: Vec::new(), only_if: Vec::new() }
    }

    /// How many writes it holds.
    pub fn len(&self) -> usize {
        self.writes.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    /// Refuses the whole batch if that player has been unregistered or replaced since. It keeps an
    /// old connection's late writes and clean-up off the new connection.
    pub fn only_if(&mut self, registration: &Registration) -> &mut Self {
        self.only_if.push(*registration);
        self
    }

    /// See [`InterestManager::update_entity`](super::InterestManager::update_entity).
    pub fn update_entity(&mut self, id: EntityId, entity: Entity<T>) -> &mut Self {
        self.push(Write::UpdateEntity(id, entity))
    }

    /// See [`InterestManager::move_entity`](super::InterestManager::move_entity).
    pub fn move_entity(&mut self, id: EntityId, position: impl Into<Position>) -> &mut Self {
        self.push(Write::MoveEntity(id, position.into()))
    }

    /// See [`InterestManager::set_entity_data`](super::InterestManager::set_entity_data).
    pub fn set_entity_data(&mut self, id: EntityId, data: T) -> &mut Self {
        self.push(Write::SetEntityData(id, EntityData::new(data), ChangedParts::ALL))
    }

    /// See [`InterestManager::set_entity_parts`](super::InterestManager::set_entity_parts).
    pub fn set_entity_parts(
        &mut self,
        id: EntityId,
        data: T,
        parts: impl IntoIterator<Item = Part>,
    ) -> &mut Self {
        let changed = ChangedParts::new(parts);
        let data = EntityData::with_changed_parts(data, changed.parts);
        self.push(Write::SetEntityData(id, data, changed))
    }

    /// See [`InterestManager::remove_entity`](super::InterestManager::remove_entity).
    pub fn remove_entity(&mut self, id: EntityId) -> &mut Self {
        self.push(Write::RemoveEntity(id))
    }

    /// See [`InterestManager::attach`](super::InterestManager::attach).
    pub fn attach(&mut self, child: EntityId, parent: EntityId) -> &mut Self {
        self.push(Write::Attach { child, parent })
    }

    /// See [`InterestManager::detach`](super::InterestManager::detach).
    pub fn detach(&mut self, child: EntityId) -> &mut Self {
        self.push(Write::Detach(child))
    }

    /// See [`InterestManager::register_player`](super::InterestManager::register_player).
    pub fn register_player(&mut self, id: PlayerId, player: Player) -> &mut Self {
        self.push(Write::RegisterPlayer { id, player: Box::new(player), may_replace: false })
    }

    /// See [`InterestManager::replace_player`](super::InterestManager::replace_player).
    pub fn replace_player(&mut self, id: PlayerId, player: Player) -> &mut Self {
        self.push(Write::RegisterPlayer { id, player: Box::new(player), may_replace: true })
    }

    /// See [`InterestManager::unregister_player`](super::InterestManager::unregister_player).
    pub fn unregister_player(&mut self, id: PlayerId) -> &mut Self {
        self.push(Write::UnregisterPlayer(id))
    }

    /// See
    /// [`InterestManager::update_player_position`](super::InterestManager::update_player_position).
    pub fn update_player_position(
        &mut self,
        id: PlayerId,
        position: impl Into<Position>,
    ) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::look_from([Viewpoint::at(position)])))
    }

    /// See [`InterestManager::set_viewpoints`](super::InterestManager::set_viewpoints).
    pub fn set_viewpoints(
        &mut self,
        id: PlayerId,
        viewpoints: impl IntoIterator<Item = Viewpoint>,
    ) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::look_from(viewpoints)))
    }

    /// See [`InterestManager::set_view_distance`](super::InterestManager::set_view_distance).
    pub fn set_view_distance(
        &mut self,
        id: PlayerId,
        view_distance: impl Into<Option<f32>>,
    ) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::ViewDistance(view_distance.into())))
    }

    /// See [`InterestManager::set_cap`](super::InterestManager::set_cap).
    pub fn set_cap(&mut self, id: PlayerId, cap: impl Into<Option<usize>>) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::Cap(cap.into())))
    }

    /// See [`InterestManager::set_sight`](super::InterestManager::set_sight).
    pub fn set_sight(&mut self, id: PlayerId, sight: impl Into<Option<Sight>>) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::sight(sight.into())))
    }

    /// See [`InterestManager::set_passive`](super::InterestManager::set_passive).
    pub fn set_passive(&mut self, id: PlayerId, is_passive: bool) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::Passive(is_passive)))
    }

    /// See [`InterestManager::set_sees_all`](super::InterestManager::set_sees_all).
    pub fn set_sees_all(&mut self, id: PlayerId, sees_all: bool) -> &mut Self {
        self.push(Write::EditPlayer(id, PlayerEdit::SeesAll(sees_all)))
    }

    /// See [`InterestManager::set_default_view_distance`](super::InterestManager::set_default_view_distance).
    pub fn set_default_view_distance(&mut self, view_distance: f32) -> &mut Self {
        self.push(Write::SetDefaultViewDistance(view_distance))
    }

    /// See [`InterestManager::set_default_cap`](super::InterestManager::set_default_cap).
    pub fn set_default_cap(&mut self, cap: usize) -> &mut Self {
        self.push(Write::SetDefaultCap(cap))
    }

    /// See [`InterestManager::enter_scene`](super::InterestManager::enter_scene).
    pub fn enter_scene(&mut self, player: PlayerId, scene: SceneId) -> &mut Self {
        self.push(Write::EditPlayer(player, PlayerEdit::EnterScene(scene)))
    }

    /// See [`InterestManager::leave_scene`](super::InterestManager::leave_scene).
    pub fn leave_scene(&mut self, player: PlayerId, scene: SceneId) -> &mut Self {
        self.push(Write::EditPlayer(player, PlayerEdit::LeaveScene(scene)))
    }

    /// See [`InterestManager::join_group`](super::InterestManager::join_group).
    pub fn join_group(&mut self, player: PlayerId, group: GroupId) -> &mut Self {
        self.push(Write::EditPlayer(player, PlayerEdit::JoinGroup(group)))
    }

    /// See [`InterestManager::leave_group`](super::InterestManager::leave_group).
    pub fn leave_group(&mut self, player: PlayerId, group: GroupId) -> &mut Self {
        self.push(Write::EditPlayer(player, PlayerEdit::LeaveGroup(group)))
    }

    /// See [`InterestManager::show`](super::InterestManager::show).
    pub fn show(&mut self, player: PlayerId, entity: EntityId) -> &mut Self {
        self.push(Write::SetOverride(player, entity, Interest::Observed))
    }

    /// See [`InterestManager::hide`](super::InterestManager::hide).
    pub fn hide(&mut self, player: PlayerId, entity: EntityId) -> &mut Self {
        self.push(Write::SetOverride(player, entity, Interest::Hidden))
    }

    /// See [`InterestManager::clear_override`](super::InterestManager::clear_override).
    pub fn clear_override(&mut self, player: PlayerId, entity: EntityId) -> &mut Self {
        self.push(Write::ClearOverride(player, entity))
    }

    /// See [`InterestManager::register_zone`](super::InterestManager::register_zone).
    pub fn register_zone(&mut self, id: &str, zone: Zone) -> &mut Self {
        self.push(Write::RegisterZone(id.into(), Box::new(zone)))
    }

    /// See [`InterestManager::unregister_zone`](super::InterestManager::unregister_zone).
    pub fn unregister_zone(&mut self, id: &str) -> &mut Self {
        self.push(Write::UnregisterZone(id.into()))
    }

    /// See [`InterestManager::subscribe_to_zone`](super::InterestManager::subscribe_to_zone).
    pub fn subscribe_to_zone(&mut self, player: PlayerId, zone: &str) -> &mut Self {
        self.push(Write::Subscribe(player, zone.into()))
    }

    /// See
    /// [`InterestManager::unsubscribe_from_zone`](super::InterestManager::unsubscribe_from_zone).
    pub fn unsubscribe_from_zone(&mut self, player: PlayerId, zone: &str) -> &mut Self {
        self.push(Write::Unsubscribe(player, zone.into()))
    }

    /// See [`InterestManager::set_occluder`](super::InterestManager::set_occluder).
    pub fn set_occluder(&mut self, id: OccluderId, occluder: Occluder) -> &mut Self {
        self.push(Write::SetOccluder(id, Box::new(occluder)))
    }

    /// See [`InterestManager::remove_occluder`](super::InterestManager::remove_occluder).
    pub fn remove_occluder(&mut self, id: OccluderId) -> &mut Self {
        self.push(Write::RemoveOccluder(id))
    }

    /// See [`InterestManager::set_tile`](super::InterestManager::set_tile).
    pub fn set_tile(&mut self, id: OccluderId, tile: [usize; 2], is_opaque: bool) -> &mut Self {
        self.push(Write::SetTile { id, tile, is_opaque })
    }

    pub(super) fn push(&mut self, write: Write<T>) -> &mut Self {
        self.writes.push(write);
        self
    }
}

impl<A> StepReport<A> {
    /// The step as one batch for a manager: the dead are removed, and `describe` gives the entity
    /// of each actor that spawned or changed. No view then shows part of a step.
    ///
    /// An entity with an invalid position is left out, and so stays as the manager last had it.
    #[must_use]
    pub fn to_batch<T>(&self, mut describe: impl FnMut(EntityId, &A) -> Entity<T>) -> Batch<T> {
        let removals = self.died().map(|(id, _)| Write::RemoveEntity(id));
        let living = self.spawned().chain(self.changed());
        // One bad position would have the whole batch refused. It is among the step's faults.
        let updates = living
            .map(|(id, actor)| (id, describe(id, actor)))
            .filter(|(_, entity)| entity.position().is_valid());
        let writes = removals.chain(updates.map(|(id, entity)| Write::UpdateEntity(id, entity)));
        Batch { writes: writes.collect(), only_if: Vec::new() }
    }
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Batch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("len", &self.len()).field("only_if", &self.only_if).finish()
    }
}
