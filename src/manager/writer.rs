//! One connection's frequent writes.

use std::fmt;

use super::InterestManager;
use crate::error::Result;
use crate::geometry::Position;
use crate::id::{EntityId, Registration};
use crate::ingest::Permit;
use crate::model::{ChangedParts, EntityData, Part, PlayerEdit, Sight, Viewpoint, Write};
use crate::sync::Arc;

/// Writes for one connection, for as long as its registration lasts.
///
/// None lands after any write of the batch that unregistered or replaced its player, so an old
/// connection's late move cannot reach the new one's avatar. That is what
/// [`Batch::only_if`](crate::Batch::only_if) promises, but with only the locks of
/// [`InterestManager::move_entity`].
///
/// It does not ask who owns an entity: check the ids that a client sends.
///
/// ```
/// use purview::{Entity, EntityId, ErrorKind, InterestManager, Player, PlayerId};
///
/// let (manager, _resolver) = InterestManager::<()>::builder().build()?;
/// let (me, avatar) = (PlayerId(1), EntityId(1));
/// manager.update_entity(avatar, Entity::at([0.0, 0.0]))?;
/// let viewer = manager.register_player(me, Player::following(avatar))?;
/// let writer = manager.writer(&viewer.registration());
/// writer.move_entity(avatar, [1.0, 0.0])?;
///
/// let _reconnected = manager.replace_player(me, Player::following(avatar))?;
/// let late = writer.move_entity(avatar, [2.0, 0.0]);
/// assert_eq!(late.unwrap_err().kind(), ErrorKind::StaleRegistration);
/// # Ok::<(), purview::Error>(())
/// ```
///
/// # Errors
/// Each call has the errors of the manager's, and is refused once the registration has ended.
pub struct Writer<T = ()> {
    manager: InterestManager<T>,
    registration: Registration,
    permit: Arc<Permit>,
}

impl<T: Send + Sync + 'static> InterestManager<T> {
    /// The handle for a connection's moves. If the registration has ended, it refuses them all.
    pub fn writer(&self, registration: &Registration) -> Writer<T> {
        let permit = self.shared.ingest.permit(*registration);
        Writer { manager: self.clone(), registration: *registration, permit }
    }
}

impl<T: Send + Sync + 'static> Writer<T> {
    /// See [`InterestManager::move_entity`].
    #[inline]
    pub fn move_entity(&self, id: EntityId, position: impl Into<Position>) -> Result<()> {
        let position = position.into();
        if !self.manager.shared.ingest.try_move(id, position, Some(&self.permit)) {
            self.write(Write::MoveEntity(id, position))?;
        }
        Ok(())
    }

    /// See [`InterestManager::set_entity_data`].
    pub fn set_entity_data(&self, id: EntityId, data: T) -> Result<()> {
        self.set_payload(id, data, ChangedParts::ALL)
    }

    /// See [`InterestManager::set_entity_parts`].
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
        if !self.manager.shared.ingest.try_swap_payload(id, &mut data, Some(&self.permit)) {
            self.write(Write::SetEntityData(id, data, changed))?;
        }
        Ok(())
    }

    /// [`InterestManager::update_player_position`], for its own player.
    pub fn update_player_position(&self, position: impl Into<Position>) -> Result<()> {
        self.edit_player(PlayerEdit::look_from([Viewpoint::at(position)]))
    }

    /// [`InterestManager::set_sight`], for its own player.
    pub fn set_sight(&self, sight: impl Into<Option<Sight>>) -> Result<()> {
        self.edit_player(PlayerEdit::sight(sight.into()))
    }

    fn edit_player(&self, edit: PlayerEdit) -> Result<()> {
        let id = self.registration.player;
        edit.validate(id)?;
        if self.manager.shared.ingest.try_edit_player(id, &edit, Some(&self.permit)).is_none() {
            self.write(Write::EditPlayer(id, edit))?;
        }
        Ok(())
    }

    /// Makes one write under the structure lock, or finds out why it is refused.
    fn write(&self, write: Write<T>) -> Result<()> {
        self.manager.commit(&mut vec![write], &[self.registration], |error, _| error).map(drop)
    }
}

impl<T> Clone for Writer<T> {
    fn clone(&self) -> Self {
        Self { manager: self.manager.clone(), permit: self.permit.clone(), ..*self }
    }
}

impl<T> fmt::Debug for Writer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("player", &self.registration.player).finish_non_exhaustive()
    }
}
