//! The manager's calls about entities.

use super::InterestManager;
use crate::error::{Error, Result};
use crate::geometry::Position;
use crate::id::EntityId;
use crate::model::{Entity, EntityData, Write};

/// Entities.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Adds an entity, or replaces the whole description of a live one, which stays the same
    /// entity.
    pub fn update_entity(&self, id: EntityId, mut entity: Entity<T>) -> Result<()> {
        entity.validate(id)?;
        if !self.shared.ingest.try_swap(id, &mut entity, None) {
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

    /// Replaces a live entity's payload.
    ///
    /// # Errors
    /// If it does not exist.
    pub fn set_entity_data(&self, id: EntityId, data: T) -> Result<()> {
        let mut data = EntityData::new(data);
        if !self.shared.ingest.try_swap_payload(id, &mut data, None) {
            self.write(Write::SetEntityData(id, data))?;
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
            if ingest.try_swap(id, &mut after, Some(&before)) {
                return Ok(());
            }
        }
        Err(if ingest.is_disposed() { Error::disposed() } else { Error::unknown_entity(id) })
    }

    /// Removes an entity and its overrides. Returns false, and does nothing, if it does not exist.
    /// Its children stay, hidden until it is added again.
    pub fn remove_entity(&self, id: EntityId) -> Result<bool> {
        self.write(Write::RemoveEntity(id))
    }

    /// The entity as it was last written, whether or not a tick has seen that.
    pub fn entity(&self, id: EntityId) -> Option<Entity<T>> {
        self.shared.ingest.entity(id)
    }
}
