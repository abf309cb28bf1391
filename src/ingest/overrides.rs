//! Which `show` and `hide` overrides exist, and which have changed in the open epoch.
//!
//! They are written only under the structure lock, and nothing reads one back. So they need no
//! concurrent map: a tick takes their changes as it closes the epoch, and the world keeps the
//! values.

use crate::collections::{HashMap, MultiMap, Trim};
use crate::id::{EntityId, PlayerId};
use crate::model::Interest;

/// What names an override.
pub(crate) type Pair = (PlayerId, EntityId);

/// One side of a pair.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Player(PlayerId),
    Entity(EntityId),
}

/// A set of pairs that can be searched from either side, since removing either clears its
/// overrides.
#[derive(Default)]
pub(super) struct PairSet {
    by_player: MultiMap<PlayerId, EntityId>,
    by_entity: MultiMap<EntityId, PlayerId>,
}

impl PairSet {
    pub fn contains(&self, (player, entity): Pair) -> bool {
        self.by_player.contains(&player, entity)
    }

    /// Returns whether it was present before.
    pub fn set(&mut self, (player, entity): Pair, is_present: bool) -> bool {
        if is_present {
            self.by_player.insert(&player, entity);
            !self.by_entity.insert(&entity, player)
        } else {
            self.by_player.remove(&player, entity);
            self.by_entity.remove(&entity, player)
        }
    }

    pub fn pairs_with(&self, side: Side) -> Vec<Pair> {
        match side {
            Side::Player(player) => {
                self.by_player.get(&player).map(|entity| (player, entity)).collect()
            }
            Side::Entity(entity) => {
                self.by_entity.get(&entity).map(|player| (player, entity)).collect()
            }
        }
    }
}

/// One epoch's net changes.
#[derive(Default)]
pub(crate) struct OverrideChanges(HashMap<Pair, Change>);

struct Change {
    /// Whether the pair had an override when the epoch began.
    was_set: bool,
    now: Option<Interest>,
}

impl OverrideChanges {
    /// `was_set` says whether the pair had an override just before this write.
    pub(super) fn record(&mut self, pair: Pair, was_set: bool, now: Option<Interest>) {
        let change = self.0.entry(pair).or_insert(Change { was_set, now });
        change.now = now;
        // One that comes and goes within an epoch needs no report, and so takes no memory.
        if !change.was_set && now.is_none() {
            self.0.remove(&pair);
            self.0.trim();
        }
    }

    /// Each pair with its new override, or `None` if that was cleared.
    pub fn iter(&self) -> impl Iterator<Item = (Pair, Option<Interest>)> {
        self.0.iter().map(|(&pair, change)| (pair, change.now))
    }
}
