//! The manager's calls about entities.

use super::InterestManager;
use crate::error::{Error, Result};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::model::{ChangedParts, Entity, EntityData, Part, Write};

/// Entities.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Adds an entity, or replaces the whole description of a live one, which stays the same
    /// entity.
    pub fn update_entity(&self, id: EntityId, mut entity: Entity<T>) -> Result<()> {
        entity.validate(id)?;
        if !self.shared.ingest.try_swap(id, &mut entity) {
            self.write(Write::UpdateEntity(id, entity))?;
        }
        Ok(())
    }

    /// Moves a live entity, under one short shard lock. A move to where it is changes nothing.
    ///
    /// # Errors
    /// If it does not exist: a move never revives.
    #[inline]
    pub fn move_entity(&self, id: EntityId, position: impl Into<Position>) -> Result<()> {
        let position = position.into();
        if !self.shared.ingest.try_move(id, position, None) {
            self.write(Write::MoveEntity(id, position))?;
        }
        Ok(())
    }

    /// Replaces a live entity's payload. All its parts count as changed.
    ///
    /// # Errors
    /// If it does not exist.
    pub fn set_entity_data(&self, id: EntityId, data: T) -> Result<()> {
        self.set_payload(id, data, ChangedParts::ALL)
    }

    /// Replaces a live entity's payload, and says which [`Part`]s of it differ. A
    /// [`Replicator`](crate::Replicator) then sends only those, and only to whoever may read them.
    /// A part that differs and is not named does not reach the clients that hold it already.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Part, Player, PlayerId, Replicator};
    ///
    /// const HEALTH: Part = Part(1);
    ///
    /// let (manager, mut resolver) = InterestManager::builder().build()?;
    /// let mut replicator = Replicator::new(manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?);
    /// manager.update_entity(EntityId(7), Entity::new([1.0, 0.0], ("Sera", 100)))?;
    /// resolver.tick();
    /// assert_eq!(replicator.next_packet(1200, |_, _| 20).enters().len(), 1);
    ///
    /// manager.set_entity_parts(EntityId(7), ("Sera", 70), [HEALTH])?;
    /// resolver.tick();
    /// let packet = replicator.next_packet(1200, |_, _| 20);
    /// let update = packet.updates().next().unwrap();
    /// assert!(update.parts().iter().eq([HEALTH]) && !update.has_moved());
    /// # Ok::<(), purview::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it does not exist, or a part's number is above 31.
    pub fn set_entity_parts(
        &self,
        id: EntityId,
        data: T,
        parts: impl IntoIterator<Item = Part>,
    ) -> Result<()> {
        self.set_payload(id, data, ChangedParts::new(parts))
    }

    fn set_payload(&self, id: EntityId, data: T, changed: ChangedParts) -> Result<()> {
        changed.validate(id)?;
        let mut data = EntityData::with_changed_parts(data, changed.parts);
        if !self.shared.ingest.try_swap_payload(id, &mut data, None) {
            self.write(Write::SetEntityData(id, data, changed))?;
        }
        Ok(())
    }

    /// Replaces a live entity with what `modify` makes of it. If another write gets in between,
    /// `modify` runs again on the newer entity, so neither change is lost. It runs under no lock.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager};
    ///
    /// let (manager, _resolver) = InterestManager::builder().build()?;
    /// manager.update_entity(EntityId(7), Entity::new([0.0, 0.0], 100))?;
    /// manager.modify_entity(EntityId(7), |mut entity| {
    ///     *entity.data_mut() -= 30;
    ///     entity.with_boost(2.0)
    /// })?;
    /// assert_eq!(manager.entity(EntityId(7)).map(|entity| *entity.data()), Some(70));
    /// # Ok::<(), purview::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it does not exist.
    pub fn modify_entity(
        &self,
        id: EntityId,
        mut modify: impl FnMut(Entity<T>) -> Entity<T>,
    ) -> Result<()> {
        let ingest = &self.shared.ingest;
        while let Some(before) = ingest.entity(id) {
            let mut after = modify(before.clone());
            after.validate(id)?;
            if ingest.compare_and_swap(id, &mut after, &before) {
                return Ok(());
            }
            // A swap that only another node may make would fail for ever.
            #[cfg(feature = "cluster")]
            if ingest.is_ghost(id) || after.parent() != before.parent() {
                ingest.check_owned(id, after.parent())?;
            }
        }
        #[cfg(feature = "cluster")]
        ingest.check_owned(id, None)?;
        Err(if ingest.is_disposed() { Error::disposed() } else { Error::unknown_entity(id) })
    }

    /// Removes an entity and its overrides. Returns false, and does nothing, if it does not exist.
    ///
    /// Its attached children are [detached](Self::detach) in the same write. Its `child_of`
    /// children stay, hidden until it is added again.
    pub fn remove_entity(&self, id: EntityId) -> Result<bool> {
        self.write(Write::RemoveEntity(id))
    }

    /// Makes a live entity a child of another, as when a rider mounts. Unlike with
    /// [`child_of`](Entity::child_of), it stays the same entity: a player who sees it before and
    /// after gets no exit or enter for it or its descendants, only an entry in `attached`.
    ///
    /// The attachment lasts until it is detached, either of the two is removed, or a description
    /// of the child names another parent or none.
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    /// let (rider, horse) = (EntityId(1), EntityId(2));
    /// let viewer = manager.register_player(PlayerId(1), Player::following(rider))?;
    /// manager.update_entity(rider, Entity::at([0.0, 0.0]))?;
    /// manager.update_entity(horse, Entity::at([2.0, 0.0]))?;
    /// resolver.tick();
    /// assert_eq!(viewer.visibility_changes().unwrap().entered().len(), 2);
    ///
    /// manager.attach(rider, horse)?;
    /// resolver.tick();
    /// let delta = viewer.visibility_changes().unwrap();
    /// assert!(delta.exited().is_empty());
    /// assert_eq!((delta.attached()[0].child(), delta.attached()[0].parent()), (rider, horse));
    ///
    /// manager.move_entity(horse, [40.0, 0.0])?;
    /// manager.detach(rider)?;
    /// assert_eq!(manager.entity(rider).unwrap().position().x(), 40.0);
    /// # Ok::<(), purview::Error>(())
    /// ```
    ///
    /// # Errors
    /// If either does not exist, if that would make a loop, or if the child or a descendant would be
    /// more than 8 steps from its root.
    #[doc(alias("mount", "board"))]
    pub fn attach(&self, child: EntityId, parent: EntityId) -> Result<()> {
        self.write(Write::Attach { child, parent }).map(drop)
    }

    /// Makes any child a root, at its root's last written position and scene, with no exit or
    /// enter. One with no live root keeps its own. Returns false, and does nothing, if it is not a
    /// child or does not exist.
    #[doc(alias = "dismount")]
    pub fn detach(&self, child: EntityId) -> Result<bool> {
        self.write(Write::Detach(child))
    }

    /// The entity as it was last written, whether or not a tick has seen that.
    pub fn entity(&self, id: EntityId) -> Option<Entity<T>> {
        self.shared.ingest.entity(id)
    }
}
