//! The players of one tick, in the order in which they are resolved.

use super::entities::Entities;
use super::locality::Locality;
use super::player_state::{PlayerState, Subscription};
use super::zones::Zones;
use crate::collections::{HashMap, Trim, permute, sorted_set};
use crate::id::{PlayerId, Registration};
use crate::index::{BitSet, PlayerIndex};
use crate::model::Player;
use crate::sync::Arc;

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
    last_revision: u64,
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
        self.states.push(PlayerState::new(registration));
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

    /// Call it when a player's description or viewpoints have changed.
    #[inline]
    pub(super) fn revise(&mut self, index: PlayerIndex) {
        self.last_revision += 1;
        self.states[index].revision = self.last_revision;
    }

    /// Replaces a description, and tells `zones` of the subscriptions that this changes.
    pub(super) fn describe(
        &mut self,
        index: PlayerIndex,
        description: Player,
        zones: &mut Zones,
    ) -> SubscriptionChanges {
        self.revise(index);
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
        state.describe(description);
        changes
    }

    /// Puts neighbours next to each other, so that each search finds its cells in the cache.
    /// Returns where each player stood before.
    pub(super) fn sort_by_position(&mut self, strip_width: f32) -> Vec<PlayerIndex> {
        let locality = |state: &PlayerState| {
            let position = state.viewpoints.first()?.position;
            Some(Locality::new(state.home_scene(), position, strip_width))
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
