//! Entities, players and zones: the state that one tick sees.

mod entities;
mod family;
pub(crate) mod flags;
mod hot_attributes;
mod moves;
mod overrides;
mod players;
mod refs;
mod renumbering;
mod search_index;
mod table;
mod zone_sets;
mod zones;

use std::fmt;

pub(crate) use family::MAX_DEPTH;
pub(crate) use players::PlayerIndexes;
pub use refs::{EntityRef, PlayerRef};
pub(crate) use renumbering::Renumbering;
pub(crate) use search_index::SearchRadii;
pub(crate) use table::{EntityTable, Generation, NOWHERE, Placement, Revisions, TickStamp};

use self::entities::Entities;
use self::overrides::Overrides;
use self::players::Players;
use self::search_index::SearchIndex;
use self::zones::Zones;
use crate::config::Config;
use crate::id::{EntityId, PlayerId};
use crate::index::{PlayerIndex, SlotList};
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
    pub(crate) overrides: Overrides,
    pub(crate) index: SearchIndex,
    latest_views: Option<Arc<dyn LatestViews>>,
}

/// The one thing that flows back into the world: what each player saw last, for hysteresis.
///
/// The tick is given the previous views outright. This serves callers who have only a world, such as
/// [`InterestChain::decide`](crate::InterestChain::decide).
pub(crate) trait LatestViews: Send + Sync {
    fn slots_seen_by(&self, player: PlayerIndex) -> SlotList<'_>;
}

impl<T> World<T> {
    pub(crate) fn new(config: Config, level: VectorLevel, tick: u64) -> Self {
        Self {
            config,
            level,
            tick,
            entities: Entities::default(),
            players: Players::default(),
            zones: Zones::default(),
            overrides: Overrides::default(),
            index: SearchIndex::default(),
            latest_views: None,
        }
    }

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
    pub(crate) fn entity_at(&self, slot: u32) -> EntityRef<'_, T> {
        EntityRef { world: self, slot }
    }

    #[inline]
    pub(crate) fn player_at(&self, index: usize) -> PlayerRef<'_, T> {
        PlayerRef::new(self, &self.players.states[index])
    }

    /// Derives everything that follows from this tick's writes.
    pub(crate) fn settle(&mut self, reach: SearchRadii) {
        let settled = self.entities.settle();
        if settled.reshaped {
            self.index.regroup(&self.entities);
            for player in &mut self.players.states {
                player.overrides = self.overrides.find_slots(player.id, &mut self.entities);
            }
        }
        self.index.place(self.level, &self.entities.table.placements, settled.moved, reach);
        self.zones.settle(&self.entities, &self.index, settled.moved);
        self.players.locate(&self.entities);
    }

    /// Packs the slots, with neighbours in space next to each other. Call it before a tick's
    /// writes.
    pub(crate) fn renumber(&mut self) -> Renumbering {
        let entities = &self.entities;
        let mut order = Vec::with_capacity(entities.len());
        for root in self.index.roots() {
            let mut next = order.len();
            order.push(root);
            while let Some(&slot) = order.get(next) {
                if entities.has(slot, flags::PARENT) {
                    order.extend(entities.families.children(slot));
                }
                next += 1;
            }
        }
        order.extend(entities.live_slots().filter(|&slot| entities.has(slot, flags::ORPHAN)));
        self.zones.renumbered();
        self.entities.renumber(&order)
    }

    /// `views` must have a view for each player, in today's order and by today's slots.
    pub(crate) fn set_latest_views(&mut self, views: Arc<dyn LatestViews>) {
        for (index, player) in self.players.states.iter_mut().enumerate() {
            player.view_index = Some(index as PlayerIndex);
        }
        self.latest_views = Some(views);
    }
}

impl<T> fmt::Debug for World<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World")
            .field("tick", &self.tick)
            .field("entities", &self.entities.len())
            .field("players", &self.players.states.len())
            .finish()
    }
}
