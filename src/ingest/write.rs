//! Every kind of write, as data.

use super::ledger::Editor;
use super::status::{MOVED, REWRITTEN};
use crate::collections::set_member;
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::model::{
    Entity, EntityData, Interest, Player, Viewpoint, Viewpoints, Zone, check_cap,
    check_view_distance, check_viewpoints,
};
use crate::sync::Arc;

/// The large and rare are boxed, to keep a batch of moves small.
pub(crate) enum Write<T> {
    UpdateEntity(EntityId, Entity<T>),
    MoveEntity(EntityId, Position),
    SetEntityData(EntityId, Arc<EntityData<T>>),
    RemoveEntity(EntityId),
    RegisterPlayer {
        id: PlayerId,
        player: Box<Player>,
        may_replace: bool,
    },
    UnregisterPlayer(PlayerId),
    EditPlayer(PlayerId, PlayerEdit),
    Override(PlayerId, EntityId, Option<Interest>),
    RegisterZone(Arc<str>, Box<Zone>),
    UnregisterZone(Arc<str>),
    /// Subscribes if true, else unsubscribes.
    Subscription(PlayerId, Arc<str>, bool),
}

impl<T> Write<T> {
    /// Checks what can be checked without looking at the world.
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::UpdateEntity(id, entity) => entity.validate(*id),
            Self::MoveEntity(id, position) => {
                Check(ErrorKind::InvalidValue, id).position("position", *position)
            }
            Self::RegisterPlayer { id, player, .. } => player.validate(*id),
            Self::EditPlayer(id, edit) => edit.validate(*id),
            Self::RegisterZone(id, zone) => zone.validate(id),
            _ => Ok(()),
        }
    }
}

/// A write to one player's own entry. Where there is a `bool`, true joins and false leaves.
pub(crate) enum PlayerEdit {
    Viewpoints(Viewpoints),
    ViewDistance(Option<f32>),
    Cap(Option<usize>),
    Scene(SceneId, bool),
    Group(GroupId, bool),
}

impl PlayerEdit {
    pub fn look_from(viewpoints: impl IntoIterator<Item = Viewpoint>) -> Self {
        Self::Viewpoints(viewpoints.into_iter().collect())
    }

    pub fn validate(&self, id: PlayerId) -> Result<()> {
        match self {
            Self::Viewpoints(viewpoints) => check_viewpoints(id, viewpoints),
            Self::ViewDistance(distance) => check_view_distance(id, *distance),
            Self::Cap(cap) => check_cap(id, *cap),
            Self::Scene(..) | Self::Group(..) => Ok(()),
        }
    }

    /// Undoing is never an error, so that clean-up need not know what was set up.
    pub(super) fn is_undo(&self) -> bool {
        matches!(self, Self::Scene(_, false) | Self::Group(_, false))
    }

    /// Returns whether it changed anything.
    pub(super) fn apply<C: Clone>(
        &self,
        mut editor: Editor<'_, PlayerId, PlayerRecord<C>>,
    ) -> bool {
        match self {
            Self::Viewpoints(viewpoints) if editor.get().player.viewpoints == *viewpoints => {
                return false;
            }
            Self::Viewpoints(viewpoints) => {
                editor.change(MOVED).player.viewpoints.clone_from(viewpoints)
            }
            Self::ViewDistance(distance) => {
                editor.change(REWRITTEN).player.view_distance = *distance
            }
            Self::Cap(cap) => editor.change(REWRITTEN).player.cap = *cap,
            Self::Scene(scene, joins) => {
                return set_member(&mut editor.change(REWRITTEN).player.scenes, *scene, *joins);
            }
            Self::Group(group, joins) => {
                return set_member(&mut editor.change(REWRITTEN).player.groups, *group, *joins);
            }
        }
        true
    }
}

/// A registered player. `C` is the handle to its reader.
#[derive(Clone)]
pub(crate) struct PlayerRecord<C> {
    pub player: Player,
    pub serial: u64,
    pub connection: C,
}
