//! The players of one tick, in the order in which they are resolved.

use smallvec::SmallVec;

use super::entities::Entities;
use super::flags::EntityFlags;
use super::locality::Locality;
use super::overrides::Overrides;
use super::zones::{ZoneKey, Zones};
use crate::cache::prefetch;
use crate::collections::{HashMap, Trim, permute, sorted_set};
use crate::geometry::Position;
use crate::id::{EntityId, PlayerId, Registration, SceneId};
use crate::index::{BitSet, PlayerIndex, Slot};
use crate::model::{Player, Viewpoint};
use crate::sync::Arc;

/// A viewpoint as it stands in this tick.
#[derive(Clone, Copy)]
pub(crate) struct LocatedViewpoint {
    pub position: Position,
    /// `None` for a bare position.
    pub followed: Option<Slot>,
    /// The followed entity's scene.
    pub scene: Option<SceneId>,
}

impl LocatedViewpoint {
    /// `None` if the entity does not exist, or has no live root. `last_slot` is a guess at its
    /// slot.
    #[inline]
    fn following<T>(id: EntityId, last_slot: Option<Slot>, entities: &Entities<T>) -> Option<Self> {
        // Last tick's slot is nearly always still right, and spares a lookup.
        let slot = match last_slot {
            Some(slot) if entities.is_in_slot(id, slot) => slot,
            _ => entities.slot_of(id)?,
        };
        if entities.has(slot, EntityFlags::ORPHAN) {
            return None;
        }
        let position = entities.position(slot);
        Some(Self { position, followed: Some(slot), scene: entities.scene(slot) })
    }
}

/// A zone that a player subscribed to.
#[derive(Clone, Copy)]
pub(crate) struct Subscription {
    pub zone: ZoneKey,
    /// Nothing in the zone is nearer than this to any of the player's viewpoints.
    pub gap: f32,
    pub is_revealing: bool,
}

/// A player's description, and what follows from it in this tick.
pub(crate) struct PlayerState {
    pub registration: Registration,
    pub description: Player,
    /// Those of the description's that are anywhere.
    pub viewpoints: SmallVec<[LocatedViewpoint; 1]>,
    /// Those that it entered or follows an entity in, sorted.
    pub scenes: SmallVec<[SceneId; 2]>,
    /// The nearest first.
    pub zones: SmallVec<[Subscription; 3]>,
    pub has_revealing_zone: bool,
    pub overrides: Overrides,
    /// The index that it had when its latest view was published, if it has had one.
    pub view_index: Option<PlayerIndex>,
}

impl PlayerState {
    /// Works out all that follows from its description and the rest of the world.
    #[inline]
    pub(super) fn derive<T>(&mut self, entities: &Entities<T>, zones: &Zones) {
        self.locate_viewpoints(entities);
        self.list_scenes();
        self.overrides.find_slots(entities);
        self.has_revealing_zone = false;
        if !self.zones.is_empty() {
            self.measure_zones(zones);
        }
    }

    #[inline]
    fn list_scenes(&mut self) {
        self.scenes.clear();
        let entered = self.description.scenes.iter().copied();
        for scene in entered.chain(self.viewpoints.iter().filter_map(|viewpoint| viewpoint.scene)) {
            self.scenes.push(scene);
        }
        if self.scenes.len() > 1 {
            self.scenes.sort_unstable();
            self.scenes.dedup();
        }
    }

    fn measure_zones(&mut self, zones: &Zones) {
        for subscription in &mut self.zones {
            let zone = &zones.get(subscription.zone).zone;
            let gaps = self.viewpoints.iter().map(|viewpoint| zone.gap_from(viewpoint.position));
            subscription.gap = gaps.fold(f32::INFINITY, f32::min);
            subscription.is_revealing = zone.is_revealing();
            self.has_revealing_zone |= zone.is_revealing();
        }
        self.zones.sort_unstable_by(|a, b| a.gap.total_cmp(&b.gap));
    }

    /// Overwrites the last tick's viewpoints in place, so that each can start from its old slot.
    fn locate_viewpoints<T>(&mut self, entities: &Entities<T>) {
        let mut len = 0;
        for viewpoint in &self.description.viewpoints {
            let located = match *viewpoint {
                Viewpoint::At(position) => {
                    Some(LocatedViewpoint { position, followed: None, scene: None })
                }
                Viewpoint::Following(id) => {
                    let last_slot = self.viewpoints.get(len).and_then(|last| last.followed);
                    LocatedViewpoint::following(id, last_slot, entities)
                }
            };
            let Some(located) = located else { continue };
            match self.viewpoints.get_mut(len) {
                Some(last) => *last = located,
                None => self.viewpoints.push(located),
            }
            len += 1;
        }
        self.viewpoints.truncate(len);
    }

    /// Starts loading what resolving it reads.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.description);
        prefetch(&self.description.groups);
        prefetch(&self.viewpoints);
        prefetch(&self.scenes);
        prefetch(&self.zones);
        prefetch(&self.overrides);
        prefetch(&self.registration);
    }

    /// The scene that most of its searching is in.
    pub fn home_scene(&self) -> Option<SceneId> {
        let followed_scene = self.viewpoints.first().and_then(|viewpoint| viewpoint.scene);
        followed_scene.or(self.description.scenes.first().copied())
    }
}

pub(crate) type PlayerIndexes = HashMap<PlayerId, PlayerIndex>;

/// The zones that one new description left and joined.
#[derive(Default)]
pub(crate) struct SubscriptionChanges {
    pub left: Vec<Arc<str>>,
    pub joined: Vec<Arc<str>>,
}

#[derive(Default)]
pub(crate) struct Players {
    pub states: Vec<PlayerState>,
    /// Frames share it, so it is copied only in a tick that changes it.
    pub indexes: Arc<PlayerIndexes>,
    /// The indexes whose players may have another `view_index`.
    displaced: BitSet<PlayerIndex>,
}

impl Players {
    pub fn len(&self) -> usize {
        self.states.len()
    }

    pub fn index_of(&self, id: PlayerId) -> Option<PlayerIndex> {
        self.indexes.get(&id).copied()
    }

    /// The index that the player had when its latest view was published, if it has had one.
    #[inline]
    pub fn view_index(&self, index: PlayerIndex) -> Option<PlayerIndex> {
        // The test nearly always spares a cache miss.
        if self.displaced.contains(index) { self.states[index].view_index } else { Some(index) }
    }

    /// Call it when every player has a view at the index that it has now.
    pub(super) fn note_published(&mut self) {
        for index in std::mem::take(&mut self.displaced).iter() {
            if let Some(state) = self.states.get_mut(index.index()) {
                state.view_index = Some(index);
            }
        }
    }

    /// Appends a player with an empty description.
    pub fn add(&mut self, registration: Registration) -> PlayerIndex {
        debug_assert!(self.index_of(registration.player).is_none());
        let index = PlayerIndex::new(self.len());
        self.displaced.insert(index);
        Arc::make_mut(&mut self.indexes).insert(registration.player, index);
        self.states.push(PlayerState {
            registration,
            description: Player::default(),
            viewpoints: SmallVec::new(),
            scenes: SmallVec::new(),
            zones: SmallVec::new(),
            has_revealing_zone: false,
            overrides: Overrides::default(),
            view_index: None,
        });
        index
    }

    /// Moves the last player into its place. It must have no subscriptions left.
    pub(super) fn swap_remove<T>(&mut self, index: PlayerIndex, entities: &mut Entities<T>) {
        self.displaced.insert(index);
        let removed = self.states.swap_remove(index.index());
        debug_assert!(removed.zones.is_empty());
        removed.overrides.end(entities);
        let indexes = Arc::make_mut(&mut self.indexes);
        indexes.remove(&removed.registration.player);
        if let Some(moved) = self.states.get(index.index()) {
            indexes.insert(moved.registration.player, index);
        }
        indexes.trim();
        self.states.trim();
    }

    /// Replaces a description, and tells `zones` of the subscriptions that this changes.
    pub(super) fn describe(
        &mut self,
        index: PlayerIndex,
        description: Player,
        zones: &mut Zones,
    ) -> SubscriptionChanges {
        let state = &mut self.states[index];
        let changes = SubscriptionChanges {
            left: difference(&state.description.zones, &description.zones),
            joined: difference(&description.zones, &state.description.zones),
        };
        if !changes.left.is_empty() {
            let left = sorted_set(changes.left.iter().filter_map(|id| zones.remove_subscriber(id)));
            state.zones.retain(|own| left.binary_search(&own.zone).is_err());
        }
        for zone in changes.joined.iter().filter_map(|id| zones.add_subscriber(id)) {
            state.zones.push(Subscription { zone, gap: 0.0, is_revealing: false });
        }
        state.description = description;
        changes
    }

    /// Puts neighbours next to each other, so that each search finds its cells in the cache.
    /// Returns where each player stood before.
    pub(super) fn sort_by_position(&mut self, typical_distance: f32) -> Vec<PlayerIndex> {
        let locality = |state: &PlayerState| {
            let position = state.viewpoints.first()?.position;
            Some(Locality::new(state.home_scene(), position, typical_distance))
        };
        let mut order: Vec<_> = (0..self.len()).map(PlayerIndex::new).collect();
        order.sort_by_cached_key(|&at| locality(&self.states[at]));
        self.displaced.extend(order.len(), order.iter().copied());
        permute(&mut self.states, &order);
        let indexes = Arc::make_mut(&mut self.indexes);
        for (index, state) in self.states.iter().enumerate() {
            indexes.insert(state.registration.player, PlayerIndex::new(index));
        }
        order
    }
}

/// What is in `these` and not in `others`, which is sorted.
fn difference(these: &[Arc<str>], others: &[Arc<str>]) -> Vec<Arc<str>> {
    these.iter().filter(|zone| others.binary_search(zone).is_err()).cloned().collect()
}
