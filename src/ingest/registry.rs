//! What the structure lock guards: counts, and the reverse indexes that removals clean up by.

use std::borrow::Borrow;
use std::hash::Hash;

use crate::collections::{HashMap, HashSet, Trim};
use crate::id::{EntityId, PlayerId};
use crate::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub entities: usize,
    pub players: usize,
    pub zones: usize,
    pub subscriptions: usize,
    pub overrides: usize,
}

/// Updates `count` for one thing that may have come or gone.
pub(super) fn recount(count: &mut usize, was_present: bool, is_present: bool) {
    if is_present && !was_present {
        *count += 1;
    } else if was_present && !is_present {
        *count -= 1;
    }
}

/// Which of the rarely written maps a tick must drain.
#[derive(Clone, Copy, Default)]
pub(crate) struct Touched {
    pub zones: bool,
    pub overrides: bool,
}

#[derive(Default)]
pub(super) struct Registry {
    pub counts: Counts,
    pub touched: Touched,
    pub overrides: OverrideIndex,
    pub subscribers: MultiMap<Arc<str>, PlayerId>,
}

/// Which pairs have an override.
#[derive(Default)]
pub(super) struct OverrideIndex {
    by_player: MultiMap<PlayerId, EntityId>,
    by_entity: MultiMap<EntityId, PlayerId>,
}

/// One side of an override.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Player(PlayerId),
    Entity(EntityId),
}

impl OverrideIndex {
    pub fn contains(&self, (player, entity): (PlayerId, EntityId)) -> bool {
        self.by_player.0.get(&player).is_some_and(|entities| entities.contains(&entity))
    }

    pub fn set(&mut self, (player, entity): (PlayerId, EntityId), is_present: bool) {
        if is_present {
            self.by_player.insert(&player, entity);
            self.by_entity.insert(&entity, player);
        } else {
            self.by_player.remove(&player, entity);
            self.by_entity.remove(&entity, player);
        }
    }

    pub fn pairs_with(&self, side: Side) -> Vec<(PlayerId, EntityId)> {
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

/// Sets by key. An empty set takes no memory.
pub(super) struct MultiMap<K, V>(HashMap<K, HashSet<V>>);

impl<K, V> Default for MultiMap<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash + Clone, V: Eq + Hash + Copy> MultiMap<K, V> {
    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> impl Iterator<Item = V>
    where
        K: Borrow<Q>,
    {
        self.0.get(key).into_iter().flatten().copied()
    }

    /// Returns false if it was there already.
    pub fn insert(&mut self, key: &K, value: V) -> bool {
        self.0.entry(key.clone()).or_default().insert(value)
    }

    /// Returns false if it was not there.
    pub fn remove(&mut self, key: &K, value: V) -> bool {
        let Some(values) = self.0.get_mut(key) else { return false };
        let was_present = values.remove(&value);
        values.trim();
        if values.is_empty() {
            self.0.remove(key);
            self.0.trim();
        }
        was_present
    }
}
