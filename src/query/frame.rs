//! One tick, as game logic asks about it.

use std::fmt;

use super::finder::{EntitySearch, Finder};
use super::nearby::Nearby;
use crate::frame::StoredFrame;
use crate::geometry::Position;
use crate::id::{EntityId, PlayerId, SceneId};
use crate::model::{Entity, EntityData};
use crate::sync::Arc;
use crate::view::View;

/// One tick of the whole world, for aggro, spells and chat. Immutable, and cheap to clone and send.
///
/// It is the server's truth: no rule or cap applies, so do not pass its answers to a client
/// unchecked. It pins that tick's entities and views, so ask it and let it go.
///
/// ```
/// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
///
/// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
/// manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
/// manager.update_entity(EntityId(7), Entity::at([3.0, 0.0]).with_kind("rat"))?;
/// manager.update_entity(EntityId(8), Entity::at([30.0, 0.0]).with_kind("ogre").with_radius(22.0))?;
/// resolver.tick();
///
/// let frame = manager.frame();
/// let burnt: Vec<_> = frame.within(None, [0.0, 0.0], 10.0).map(|hit| hit.id().0).collect();
/// assert_eq!(burnt, [7, 8]);
///
/// let ogre = frame.nearest(None, [0.0, 0.0], 50.0, |entity| entity.kind() == "ogre");
/// assert_eq!(ogre.map(|ogre| ogre.distance()), Some(8.0));
/// assert!(frame.players_within(None, [3.0, 0.0], 5.0).eq([(PlayerId(1), 3.0)]));
/// # Ok::<(), purview::Error>(())
/// ```
///
/// # Scenes and bad input
/// A query for entities in a scene also finds those in no scene, and one of `None` finds only
/// those. [`players_within`](Self::players_within) with `None` finds the players of every scene.
///
/// A position that is not finite finds nothing, and so does a radius that is negative or NaN.
///
/// # Cost
/// The first query indexes the world, on the calling thread, and queries made meanwhile wait for
/// that. So it goes for each of the resolver's few tables, and again after it has packed its
/// memory. From then on ticks keep those indexes up to date. None waits for the resolver.
#[doc(alias("snapshot", "spatial_query"))]
#[must_use]
pub struct Frame<T = ()>(pub(crate) Arc<StoredFrame<T>>);

impl<T> Frame<T> {
    /// The tick that it shows, counting from 1. Before the first, 0.
    pub fn tick(&self) -> u64 {
        self.0.tick
    }

    /// The entity as this tick saw it. A child has its root's position, scene and radius, which mean
    /// nothing if it has no live root.
    pub fn entity(&self, id: EntityId) -> Option<Entity<T>> {
        let table = &self.0.views.table;
        let slot = table.slot_of(id)?;
        let mut data = table.data(slot).clone();
        let root = table.lineages[slot].root;
        if root != slot {
            let of_root = table.data(root).attributes();
            let own = EntityData::attributes_mut(&mut data);
            own.scene = of_root.scene;
            own.radius = of_root.radius;
        }
        Some(Entity { position: table.placements[slot].position, data })
    }

    /// The entities whose edges are within `radius`, inclusive, by distance and then id. A child is
    /// found where its root is, and not at all without a live one.
    #[doc(alias("overlap_sphere", "in_radius"))]
    pub fn within<S: Into<Option<SceneId>>, P: Into<Position>>(
        &self,
        scene: S,
        position: P,
        radius: f32,
    ) -> impl ExactSizeIterator<Item = Nearby<'_, T>> + use<'_, T, S, P> {
        let table = &*self.0.views.table;
        let search = self.search(scene.into(), position.into(), radius);
        let found = search.map(|search| Finder::lend(|finder| finder.within(&search)));
        found.unwrap_or_default().into_iter().map(|(slot, distance)| Nearby {
            table,
            slot,
            distance,
        })
    }

    /// The first of [`within`](Self::within) that `filter` accepts.
    ///
    /// It searches outwards, asks about each entity in that order, and stops at the first yes. So
    /// even an infinite `radius` costs only as much as lies about as near as the answer.
    #[doc(alias = "closest")]
    pub fn nearest(
        &self,
        scene: impl Into<Option<SceneId>>,
        position: impl Into<Position>,
        radius: f32,
        mut filter: impl FnMut(&Nearby<'_, T>) -> bool,
    ) -> Option<Nearby<'_, T>> {
        let table = &*self.0.views.table;
        let search = self.search(scene.into(), position.into(), radius)?;
        let accepts = &mut |slot, distance| filter(&Nearby { table, slot, distance });
        let (slot, distance) = Finder::lend(|finder| finder.nearest(&search, accepts))?;
        Some(Nearby { table, slot, distance })
    }

    /// The players with a viewpoint within `radius`, inclusive, in `scene`, or with `None` in any.
    /// Each comes once with its nearest distance, by that and then id. Passive ones are left out.
    ///
    /// The first call for a tick and a scene indexes those players, on the calling thread.
    #[doc(alias("earshot", "aggro"))]
    pub fn players_within<S: Into<Option<SceneId>>, P: Into<Position>>(
        &self,
        scene: S,
        position: P,
        radius: f32,
    ) -> impl ExactSizeIterator<Item = (PlayerId, f32)> + use<T, S, P> {
        let StoredFrame { ref views, level, typical_distance, .. } = *self.0;
        let position = position.into();
        let mut found = Vec::new();
        if is_answerable(position, radius)
            && let Some(grid) = views.viewpoint_grid(scene.into(), typical_distance)
        {
            found = Finder::lend(|finder| finder.players(grid, level, position, radius));
        }
        found.into_iter()
    }

    /// The player's view in this tick, or `None` if it had no such player.
    pub fn view(&self, player: PlayerId) -> Option<View<T>> {
        View::of_player(self.0.tick, &self.0.views, player)
    }

    /// As [`InterestManager::observers`](crate::InterestManager::observers), in this tick.
    pub fn observers(&self, entity: EntityId) -> Vec<PlayerId> {
        self.0.views.observers(entity)
    }

    /// `None` if it can find nothing.
    #[inline]
    fn search(
        &self,
        scene: Option<SceneId>,
        position: Position,
        radius: f32,
    ) -> Option<EntitySearch<'_>> {
        let StoredFrame { ref views, level, typical_distance, .. } = *self.0;
        if !is_answerable(position, radius) {
            return None;
        }
        let index = views.table.query_index(typical_distance);
        let ids = &views.table.ids;
        Some(EntitySearch { index, ids, level, typical_distance, scene, position, radius })
    }
}

#[inline]
fn is_answerable(position: Position, radius: f32) -> bool {
    radius >= 0.0 && position.0.iter().all(|coordinate| coordinate.is_finite())
}

impl<T> Clone for Frame<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for Frame<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame").field("tick", &self.tick()).finish_non_exhaustive()
    }
}
