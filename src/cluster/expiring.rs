//! Values by entity, each of which is forgotten a fixed number of ticks after it was last set.

use std::collections::VecDeque;

use crate::collections::{HashMap, Trim};
use crate::id::EntityId;

pub(super) struct Expiring<V> {
    lifetime: u64,
    /// Each with the tick in which it was set.
    values: HashMap<EntityId, (V, u64)>,
    /// Every setting, the oldest first.
    settings: VecDeque<(EntityId, u64)>,
}

impl<V: Copy> Expiring<V> {
    pub fn new(lifetime: u64) -> Self {
        Self { lifetime, values: HashMap::default(), settings: VecDeque::new() }
    }

    /// The value, and the tick in which it was set.
    pub fn get(&self, id: EntityId) -> Option<(V, u64)> {
        self.values.get(&id).copied()
    }

    pub fn set(&mut self, id: EntityId, value: V, now: u64) {
        self.values.insert(id, (value, now));
        self.settings.push_back((id, now));
    }

    pub fn remove(&mut self, id: EntityId) {
        self.values.remove(&id);
    }

    /// Forgets those whose time has come, and returns their ids.
    pub fn expire(&mut self, now: u64) -> Vec<EntityId> {
        let mut expired = Vec::new();
        while let Some(&(id, set_at)) = self.settings.front()
            && now - set_at >= self.lifetime
        {
            self.settings.pop_front();
            if self.get(id).is_some_and(|(_, last_set_at)| last_set_at == set_at) {
                self.values.remove(&id);
                expired.push(id);
            }
        }
        self.values.trim();
        self.settings.trim();
        expired
    }
}
