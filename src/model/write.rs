//! Every kind of write, as data.
//!
//! Three functions interpret a write: `validate` here, and the dry run and the transaction in
//! `ingest`. None has a catch-all arm, so a new kind of write does not compile until each has one
//! for it.

use super::{ChangedParts, Entity, EntityData, Interest, Occluder, Player, PlayerEdit, Zone};
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, OccluderId, PlayerId};
use crate::sync::Arc;

/// The large and rare are boxed, to keep a batch of moves small.
pub(crate) enum Write<T> {
    UpdateEntity(EntityId, Entity<T>),
    MoveEntity(EntityId, Position),
    /// Only the payload of this data is used.
    SetEntityData(EntityId, Arc<EntityData<T>>, ChangedParts),
    RemoveEntity(EntityId),
    Attach {
        child: EntityId,
        parent: EntityId,
    },
    Detach(EntityId),
    RegisterPlayer {
        id: PlayerId,
        player: Box<Player>,
        may_replace: bool,
    },
    UnregisterPlayer(PlayerId),
    EditPlayer(PlayerId, PlayerEdit),
    SetOverride(PlayerId, EntityId, Interest),
    ClearOverride(PlayerId, EntityId),
    RegisterZone(Arc<str>, Box<Zone>),
    UnregisterZone(Arc<str>),
    Subscribe(PlayerId, Arc<str>),
    Unsubscribe(PlayerId, Arc<str>),
    SetOccluder(OccluderId, Box<Occluder>),
    RemoveOccluder(OccluderId),
    SetTile {
        id: OccluderId,
        tile: [usize; 2],
        is_opaque: bool,
    },
    SetDefaultViewDistance(f32),
    SetDefaultCap(usize),
    #[cfg(feature = "cluster")]
    HandOver(Box<super::HandOver>),
}

impl<T> Write<T> {
    /// Checks what can be checked without looking at the world.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::UpdateEntity(id, entity) => entity.validate(*id),
            Self::MoveEntity(id, position) => {
                Check(ErrorKind::InvalidValue, id).position("position", *position)
            }
            Self::SetEntityData(id, _, changed) => changed.validate(*id),
            Self::RegisterPlayer { id, player, .. } => player.validate(*id),
            Self::EditPlayer(id, edit) => edit.validate(*id),
            Self::RegisterZone(id, zone) => zone.validate(id),
            Self::SetOccluder(id, occluder) => occluder.validate(*id),
            Self::SetDefaultViewDistance(distance) => {
                Check(ErrorKind::InvalidConfig, "the defaults").size("view_distance", *distance)
            }
            Self::SetDefaultCap(cap) => {
                Check(ErrorKind::InvalidConfig, "the defaults").count("cap", *cap, usize::MAX)
            }
            #[cfg(feature = "cluster")]
            Self::HandOver(hand_over) => hand_over.validate(),
            Self::RemoveEntity(_)
            | Self::Attach { .. }
            | Self::Detach(_)
            | Self::UnregisterPlayer(_)
            | Self::SetOverride(..)
            | Self::ClearOverride(..)
            | Self::UnregisterZone(_)
            | Self::RemoveOccluder(_)
            | Self::SetTile { .. }
            | Self::Subscribe(..)
            | Self::Unsubscribe(..) => Ok(()),
        }
    }
}
