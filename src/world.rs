//! The resolver's own mutable state: the entities, players and zones that one tick sees.
//!
//! An entity is a *slot*, which is its row in every column. A player is an *index* into one list.
//! Both change when memory is packed, so nothing outside a tick may keep one without checking it.
//!
//! ```text
//!   written by intake               derived from that
//!   ─────────────────               ─────────────────
//!   Entities   table, flags    ─►   each child's root and position, and the slots that changed
//!                              ─►   SearchIndex: roots by scene, audience, class and cell
//!   Zones      shapes          ─►   the members of custom zones
//!   Occluders  geometry        ─►   their trees, and where they changed
//!                              ─►   Spotting: the roots that each group's spotters see
//!   Players    descriptions,   ─►   each player's viewpoints, scenes, nearest zones and shown slots
//!              overrides
//! ```
//!
//! Nothing is derived anew: each part is mended where the tick's writes changed it, and notes what
//! that touched, for `watch`.
//!
//! A tick with writes calls [`World::begin_tick`], makes the writes, calls [`World::derive`], and
//! then [`World::derive_players`] for those whom they could affect. From then until the next
//! tick the world is only read, by any number of threads, and:
//!
//! - Every live entity is a *root*, a *child* with a live root, or an *orphan* that nobody sees.
//! - Every root is in at least one layer of the index. A child has its root's position and scene.
//! - A slot that was freed in this tick is not used again before the next.
//! - A slot is flagged `FRESH` exactly if it holds another generation than in the previous tick.

mod entities;
mod flags;
mod free_slots;
mod history;
mod hot_attributes;
mod layer;
mod locality;
mod looking;
mod occluders;
mod overrides;
#[cfg(feature = "inspector")]
mod overview;
mod player_state;
mod players;
mod query_index;
mod refs;
mod renumbering;
mod search_index;
mod slot_lists;
mod spare_tables;
mod spotted;
mod spotting;
mod table;
mod zones;

use std::fmt;

pub(crate) use entities::Entities;
pub(crate) use flags::EntityFlags;
pub(crate) use history::{EntityChange, TickStamp, Ticks};
pub(crate) use layer::{Audience, FinalRestrictions, Layer, Reach};
pub(crate) use looking::{Eye, Looker, SightMemory, Sighting, Target};
pub(crate) use player_state::{LocatedViewpoint, PlayerState, Subscription};
pub(crate) use players::{PlayerIndexes, SubscriptionChanges};
pub(crate) use query_index::QueryIndex;
pub use refs::{EntityRef, PlayerRef};
pub(crate) use renumbering::Renumbering;
pub(crate) use search_index::Section;
pub(crate) use table::{EntityTable, Placement, Revisions};

use self::layer::Classifier;
use self::occluders::Occluders;
use self::players::Players;
use self::search_index::SearchIndex;
use self::spotting::{Spotting, Surroundings};
use self::zones::Zones;
use crate::config::Config;
use crate::id::{EntityId, PlayerId};
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::model::{Interest, Player, Zone};
use crate::simd::VectorLevel;
use crate::sync::Arc;
use crate::watch::{Subject, Touched, Watch};

/// Everything that one tick saw. [`Resolver::world`](crate::Resolver::world) lends it, and rules
/// reach it through [`PlayerRef::world`].
pub struct World<T = ()> {
    /// The manager's, with the default view distance and cap as they were last written.
    pub(crate) config: Config,
    pub(crate) level: VectorLevel,
    pub(crate) tick: u64,
    pub(crate) entities: Entities<T>,
    pub(crate) players: Players,
    pub(crate) zones: Zones,
    pub(crate) occluders: Occluders,
    pub(crate) search_index: SearchIndex,
    pub(crate) spotting: Spotting,
    touched: Touched,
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
    /// A rule must not depend on it: a tick in which nothing was written seldom asks any rule.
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
}

/// What the resolver does to it.
impl<T> World<T> {
    pub(crate) fn new(
        config: Config,
        level: VectorLevel,
        tick: u64,
        restrictions: FinalRestrictions,
    ) -> Self {
        let classifier = Classifier::new(&config, restrictions);
        Self {
            config,
            level,
            tick,
            entities: Entities::new(classifier.plain_cell_size()),
            players: Players::default(),
            zones: Zones::default(),
            occluders: Occluders::default(),
            search_index: SearchIndex::new(classifier),
            spotting: Spotting::default(),
            touched: Touched::default(),
            latest_views: None,
        }
    }

    pub(crate) fn begin_tick(&mut self) {
        self.entities.begin_tick(self.tick as TickStamp);
        self.touched.clear();
    }

    /// Adds a zone, or replaces it and keeps its subscribers.
    pub(crate) fn register_zone(&mut self, id: Arc<str>, zone: Zone) {
        self.zones.register(id, zone, &mut self.touched);
    }

    /// For a player whose description has changed in nothing else.
    #[inline]
    pub(crate) fn copy_viewpoints(&mut self, id: PlayerId, index: PlayerIndex, from: &Player) {
        self.players.states[index].copy_viewpoints(from);
        self.players.revise(index);
        self.touch_player(id);
    }

    #[inline]
    fn touch_player(&mut self, player: PlayerId) {
        self.touched.add(Subject::Player(player));
    }

    pub(crate) fn set_default_view_distance(&mut self, distance: f32) {
        if distance != self.config.view_distance() {
            self.config = self.config.clone().with_view_distance(distance);
            self.touch_players(|player| player.view_distance.is_none());
        }
    }

    pub(crate) fn set_default_cap(&mut self, cap: usize) {
        if cap != self.config.cap() {
            self.config = self.config.clone().with_cap(cap);
            self.touch_players(|player| player.cap.is_none());
        }
    }

    fn touch_players(&mut self, is_affected: impl Fn(&Player) -> bool) {
        for state in &self.players.states {
            if is_affected(&state.description) {
                self.touched.add(Subject::Player(state.registration.player));
            }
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
            self.touch_player(player);
        }
    }

    /// For a player who keeps an override on an entity that has gone.
    #[cfg(feature = "cluster")]
    pub(crate) fn find_shown_again(&mut self, player: PlayerId) {
        if let Some(index) = self.players.index_of(player) {
            self.players.states[index].overrides.forget_slots();
            self.touch_player(player);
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
        self.touch_player(self.player_at(index).id());
        self.players.describe(index, player, &mut self.zones)
    }

    /// Derives what follows from this tick's writes, for all but the players.
    pub(crate) fn derive(&mut self) {
        self.touched.add(Subject::Anything);
        self.entities.derive();
        self.search_index.update(&self.entities, &mut self.touched);
        self.zones.derive(&self.entities, &mut self.touched);
        self.occluders.derive();
        self.spotting.derive(Surroundings {
            entities: &mut self.entities,
            index: &mut self.search_index,
            occluders: &self.occluders,
            touched: &mut self.touched,
            level: self.level,
        });

        // These two can come into a view by name, and so through no cell or slot that is watched.
        let entities = &self.entities;
        for slot in entities.changes.reflagged.iter() {
            if entities.has(slot, EntityFlags::FRESH) {
                self.touched.add(Subject::NewEntity(entities.id(slot)));
            }
            if entities.has(slot, EntityFlags::OWNED)
                && let Some(owner) = entities.attributes(slot).owner
            {
                self.touched.add(Subject::Player(owner));
            }
        }
    }

    /// Whether this tick has changed anything that a view depends on.
    #[inline]
    pub(crate) fn has_changed(&self, watch: &Watch) -> bool {
        watch.is_affected_by(&self.entities.changes.any, &self.touched)
    }

    /// Call it with the players whose watches have changed, after [`derive`](Self::derive).
    pub(crate) fn derive_players(&mut self, players: &[PlayerIndex]) {
        /// A player's state is asked for twice this many turns early, and what it follows once.
        const AHEAD: usize = 4;
        for (turn, &index) in players.iter().enumerate() {
            let states = &self.players.states;
            if let Some(&later) = players.get(turn + 2 * AHEAD) {
                states[later].prefetch();
            }
            if let Some(&soon) = players.get(turn + AHEAD) {
                states[soon].prefetch_followed(&self.entities);
            }
            if self.players.states[index].derive(&self.entities, &self.zones) {
                self.players.revise(index);
            }
        }
    }

    /// Returns where each player stood before.
    pub(crate) fn sort_players(&mut self) -> Vec<PlayerIndex> {
        self.players.sort_by_position(self.entities.strip_width)
    }

    /// Packs the slots, with neighbours in space next to each other.
    /// Call it before a tick's writes, and give it renumbered views afterwards. No watch is of any
    /// use after it.
    pub(crate) fn renumber(&mut self) -> Renumbering {
        self.zones.forget_slots();
        for player in &mut self.players.states {
            player.overrides.forget_slots();
        }
        let renumbering = self.entities.renumber();
        self.search_index.rebuild(&self.entities, &mut self.touched);
        self.spotting.restart(&self.entities);
        // It was sized for the old cells.
        self.touched = Touched::default();
        renumbering
    }

    /// `views` must have a view for each player, by today's indexes and slots.
    pub(crate) fn set_latest_views(&mut self, views: Arc<dyn LatestViews>) {
        self.players.note_published();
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
