//! The manager's calls about players.

use super::{Batch, InterestManager};
use crate::error::Result;
use crate::geometry::Position;
use crate::id::{EntityId, GroupId, PlayerId, SceneId};
use crate::model::{Interest, Player, PlayerEdit, Sight, Viewpoint, Write};
use crate::view::Viewer;

/// Players. A call that sets something up is an error for a player who is not registered. A call
/// that undoes something returns whether it was there, and is false for such a player.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Registers a player, and returns the handle for its connection.
    ///
    /// # Errors
    /// If the id is registered already.
    pub fn register_player(&self, id: PlayerId, player: Player) -> Result<Viewer<T>> {
        self.connect(Batch::new().register_player(id, player))
    }

    /// Registers a player, first unregistering any with the same id. The old viewer ends, and the
    /// new one starts from an empty view, with no scenes, groups, overrides or subscriptions but
    /// those in `player`. To set more up before any tick, use a [`Batch`].
    #[doc(alias = "reconnect")]
    pub fn replace_player(&self, id: PlayerId, player: Player) -> Result<Viewer<T>> {
        self.connect(Batch::new().replace_player(id, player))
    }

    /// Removes a player with its overrides and subscriptions, closes its channel and ends its
    /// waits.
    pub fn unregister_player(&self, id: PlayerId) -> Result<bool> {
        self.write(Write::UnregisterPlayer(id))
    }

    /// The player as it was last written, whether or not a tick has seen that. Its overrides and
    /// subscriptions are not part of it.
    pub fn player(&self, id: PlayerId) -> Option<Player> {
        self.shared.ingest.player(id)
    }

    /// Leaves the player with this one bare viewpoint, under one short shard lock.
    pub fn update_player_position(
        &self,
        id: PlayerId,
        position: impl Into<Position>,
    ) -> Result<()> {
        self.set_viewpoints(id, [Viewpoint::at(position)])
    }

    /// Replaces all the player's viewpoints, with at most 256.
    pub fn set_viewpoints(
        &self,
        id: PlayerId,
        viewpoints: impl IntoIterator<Item = Viewpoint>,
    ) -> Result<()> {
        self.edit_player(id, PlayerEdit::look_from(viewpoints)).map(drop)
    }

    /// Gives the player its own view distance, or with `None` the manager's.
    pub fn set_view_distance(
        &self,
        id: PlayerId,
        view_distance: impl Into<Option<f32>>,
    ) -> Result<()> {
        self.edit_player(id, PlayerEdit::ViewDistance(view_distance.into())).map(drop)
    }

    /// Gives the player its own cap, at least 1, or with `None` the manager's.
    pub fn set_cap(&self, id: PlayerId, cap: impl Into<Option<usize>>) -> Result<()> {
        self.edit_player(id, PlayerEdit::Cap(cap.into())).map(drop)
    }

    /// Gives the player a sight, or with `None` takes it away. Call it to turn a cone.
    pub fn set_sight(&self, id: PlayerId, sight: impl Into<Option<Sight>>) -> Result<()> {
        self.edit_player(id, PlayerEdit::sight(sight.into())).map(drop)
    }

    /// Sets or clears [`Player::passive`].
    pub fn set_passive(&self, id: PlayerId, is_passive: bool) -> Result<()> {
        self.edit_player(id, PlayerEdit::Passive(is_passive)).map(drop)
    }

    /// Sets or clears [`Player::sees_all`].
    pub fn set_sees_all(&self, id: PlayerId, sees_all: bool) -> Result<()> {
        self.edit_player(id, PlayerEdit::SeesAll(sees_all)).map(drop)
    }

    /// Changes the view distance of every player without its own, now and later.
    /// [`config`](Self::config) goes on giving the one that the manager was built with.
    pub fn set_default_view_distance(&self, view_distance: f32) -> Result<()> {
        self.write(Write::SetDefaultViewDistance(view_distance)).map(drop)
    }

    /// Changes the cap of every player without its own, now and later, which is a way to shed load.
    /// [`config`](Self::config) goes on giving the one that the manager was built with.
    pub fn set_default_cap(&self, cap: usize) -> Result<()> {
        self.write(Write::SetDefaultCap(cap)).map(drop)
    }

    /// Puts the player in a scene, besides any others.
    pub fn enter_scene(&self, player: PlayerId, scene: SceneId) -> Result<()> {
        self.edit_player(player, PlayerEdit::EnterScene(scene)).map(drop)
    }

    /// Undoes [`enter_scene`](Self::enter_scene).
    pub fn leave_scene(&self, player: PlayerId, scene: SceneId) -> Result<bool> {
        self.edit_player(player, PlayerEdit::LeaveScene(scene))
    }

    /// Puts the player in a group, besides any others.
    pub fn join_group(&self, player: PlayerId, group: GroupId) -> Result<()> {
        self.edit_player(player, PlayerEdit::JoinGroup(group)).map(drop)
    }

    /// Undoes [`join_group`](Self::join_group).
    pub fn leave_group(&self, player: PlayerId, group: GroupId) -> Result<bool> {
        self.edit_player(player, PlayerEdit::LeaveGroup(group))
    }

    /// Shows an entity to the player at any range, pinned under the cap, unless it is in another
    /// scene or is the child of a parent that the player does not see. The entity need not exist
    /// yet. The override goes when either of them is removed.
    pub fn show(&self, player: PlayerId, entity: EntityId) -> Result<()> {
        self.write(Write::SetOverride(player, entity, Interest::Observed)).map(drop)
    }

    /// Hides an entity from the player. Call it before adding the entity, and the player never sees
    /// it. The override goes when either of them is removed.
    pub fn hide(&self, player: PlayerId, entity: EntityId) -> Result<()> {
        self.write(Write::SetOverride(player, entity, Interest::Hidden)).map(drop)
    }

    /// Undoes [`show`](Self::show) or [`hide`](Self::hide).
    pub fn clear_override(&self, player: PlayerId, entity: EntityId) -> Result<bool> {
        self.write(Write::ClearOverride(player, entity))
    }

    fn connect(&self, registration: &mut Batch<T>) -> Result<Viewer<T>> {
        let (_, mut viewers) = self.commit(&mut registration.writes, &[], |error, _| error)?;
        Ok(viewers.pop().expect("a registration makes a viewer"))
    }

    fn edit_player(&self, id: PlayerId, edit: PlayerEdit) -> Result<bool> {
        edit.validate(id)?;
        match self.shared.ingest.try_edit_player(id, &edit, None) {
            Some(changed) => Ok(changed),
            None => self.write(Write::EditPlayer(id, edit)),
        }
    }
}
