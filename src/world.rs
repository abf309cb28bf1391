//! The resolver's own mutable state: the entities, players and zones that one tick sees.
//!
//! An entity is a *slot*, which is its row in every column. A player is an *index* into one list.
//! Both change when memory is packed, so nothing outside a tick may keep one without checking it.
//!
//! ```text
//!   written by intake               derived from that
//!   ─────────────────               ─────────────────
//!   Entities   table, flags    ─►   Families      each child's root, and its position
//!                              ─►   SearchIndex   roots by scene and cell; lists by owner and group
//!   Overrides  by id           ─►   each player's overridden slots
//!   Zones      shapes          ─►   each zone's members, and each slot's set of zones
//!   Players    descriptions    ─►   each player's located viewpoints
//! ```
//!
//! A tick with writes calls [`Entities::begin_tick`], makes the writes, and calls
//! [`World::derive`]. From then until the next tick the world is only read, by any number of
//! threads, and:
//!
//! - Every live entity is a *root*, a *child* with a live root, or an *orphan* that nobody sees.
//! - Every root is in exactly one grid. A child has its root's position and scene.
//! - A slot that was freed in this tick is not used again before the next.
//! - A slot is flagged `FRESH` exactly if it holds another generation than in the previous tick.

mod entities;
mod flags;
mod hot_attributes;
mod overrides;
#[cfg(feature = "inspector")]
mod overview;
mod players;
mod refs;
mod renumbering;
mod search_index;
mod slot_lists;
mod spare_tables;
mod table;
mod zone_sets;
mod zones;

use std::fmt;

pub(crate) use entities::MAX_DEPTH;
pub(crate) use flags::EntityFlags;
pub(crate) use players::{LocatedViewpoint, PlayerIndexes, SubscriptionChanges};
pub use refs::{EntityRef, PlayerRef};
pub(crate) use renumbering::Renumbering;
pub(crate) use search_index::SearchRadii;
pub(crate) use table::{EntityTable, Generation, Placement, Revisions, TickStamp};

use self::entities::Entities;
use self::players::Players;
use self::search_index::SearchIndex;
use self::zones::Zones;
use crate::config::Config;
use crate::id::{EntityId, PlayerId};
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::model::{Interest, Player};
use crate::simd::VectorLevel;
use crate::sync::Arc;

/// Everything that one tick saw. [`Resolver::world`](crate::Resolver::world) lends it, and rules
/// reach it through [`PlayerRef::world`].
pub struct World<T = ()> {
    pub(crate) config: Config,
    pub(crate) level: VectorLevel,
    pub(crate) tick: u64,
    pub(crate) entities: Entities<T>,
    pub(crate) players: Players,
    pub(crate) zones: Zones,
    pub(crate) search_index: SearchIndex,
    latest_views: Option<Arc<dyn LatestViews>>,
}

/// The one thing that flows back into the world: what each player saw last, for hysteresis.
///
/// The tick is given the previous views outright. This serves callers who have only a world, such
/// as [`InterestChain::decide`](crate::InterestChain::decide).
pub(crate) trait LatestViews: Send + Sync {
    fn slots_seen_by(&self, player: PlayerIndex) -> SlotList<'_>;
}

impl<T> World<T> {
    /// The tick's number, counting from 1.
    ///
    /// A rule must not depend on it: a tick in which nothing was written asks no rule.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The entity with this id.
    pub fn entity(&self, id: EntityId) -> Option<EntityRef<'_, T>> {
        self.entities.slot_of(id).map(|slot| self.entity_at(slot))
    }

    /// Every entity, in no particular order.
    pub fn entities(&self) -> impl Iterator<Item = EntityRef<'_, T>> {
        self.entities.live_slots().map(|slot| self.entity_at(slot))
    }

    /// The player with this id.
    pub fn player(&self, id: PlayerId) -> Option<PlayerRef<'_, T>> {
        self.players.index_of(id).map(|index| self.player_at(index))
    }

    /// Every player, in no particular order.
    pub fn players(&self) -> impl Iterator<Item = PlayerRef<'_, T>> {
        self.players.states.iter().map(|state| PlayerRef::new(self, state))
    }

    #[inline]
    pub(crate) fn entity_at(&self, slot: Slot) -> EntityRef<'_, T> {
        debug_assert!(self.entities.has(slot, EntityFlags::LIVE));
        EntityRef { world: self, slot }
    }

    #[inline]
    pub(crate) fn player_at(&self, index: PlayerIndex) -> PlayerRef<'_, T> {
        PlayerRef::new(self, &self.players.states[index])
    }

    /// The next in the order of resolving.
    #[inline]
    pub(crate) fn player_after(&self, index: PlayerIndex) -> Option<PlayerRef<'_, T>> {
        Some(PlayerRef::new(self, self.players.states.get(index.index() + 1)?))
    }
}

/// What the resolver does to it.
impl<T> World<T> {
    pub(crate) fn new(config: Config, level: VectorLevel, tick: u64) -> Self {
        Self {
            config,
            level,
            tick,
            entities: Entities::default(),
            players: Players::default(),
            zones: Zones::default(),
            search_index: SearchIndex::default(),
            latest_views: None,
        }
    }

    /// With `None` it clears the override.
    pub(crate) fn set_override(
        &mut self,
        player: PlayerId,
        entity: EntityId,
        to: Option<Interest>,
    ) {
        // The overrides of a player who has gone went along with it.
        if let Some(index) = self.players.index_of(player) {
            self.players.states[index].overrides.set(entity, to, &mut self.entities);
        }
    }

    /// Moves the last player into its place. It must have no subscriptions left.
    pub(crate) fn remove_player(&mut self, index: PlayerIndex) {
        self.players.swap_remove(index, &mut self.entities);
    }

    /// Replaces a player's description. The zones that it names must be registered.
    pub(crate) fn describe_player(
        &mut self,
        index: PlayerIndex,
        player: Player,
    ) -> SubscriptionChanges {
        self.players.describe(index, player, &mut self.zones)
    }

    /// Derives everything that follows from this tick's writes. `radii` affect only speed.
    pub(crate) fn derive(&mut self, radii: SearchRadii) {
        self.entities.derive();
        if !self.entities.changes.reflagged.is_empty() {
            self.search_index.regroup(&self.entities);
        }
        let placements = &self.entities.table.placements;
        self.search_index.rebuild_grids(self.level, placements, true, radii);
        self.zones.derive(&self.entities, &self.search_index, true);
        self.players.locate_viewpoints(&self.entities);
    }

    /// Packs the slots, with neighbours in space next to each other and children after their roots.
    /// Call it before a tick's writes, and give it renumbered views afterwards.
    pub(crate) fn renumber(&mut self) -> Renumbering {
        let entities = &self.entities;
        let mut order = Vec::with_capacity(entities.len());
        for root in self.search_index.roots() {
            // The end of `order` serves as the queue of a breadth-first walk.
            let mut next = order.len();
            order.push(root);
            while let Some(&slot) = order.get(next) {
                if entities.has(slot, EntityFlags::PARENT) {
                    order.extend(entities.children(slot));
                }
                next += 1;
            }
        }
        order.extend(entities.live_slots().filter(|&slot| entities.has(slot, EntityFlags::ORPHAN)));
        self.zones.forget_slots();
        for player in &mut self.players.states {
            player.overrides.forget_slots();
        }
        let renumbering = self.entities.renumber(&order);
        self.search_index.regroup(&self.entities);
        renumbering
    }

    /// `views` must have a view for each player, by today's indexes and slots.
    pub(crate) fn set_latest_views(&mut self, views: Arc<dyn LatestViews>) {
        for (index, player) in self.players.states.iter_mut().enumerate() {
            player.view_index = Some(PlayerIndex::new(index));
        }
        self.latest_views = Some(views);
    }
}

impl<T> fmt::Debug for World<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("tick", &self.tick)
            .field("entities", &self.entities.len())
            .field("players", &self.players.len())
            .finish()
    }
}
