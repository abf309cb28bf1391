//! The zones of one tick, and which entities are in them.

use std::ops::Range;

use super::entities::Entities;
use super::search_index::SearchIndex;
use super::zone_sets::{ZoneKey, ZoneSets};
use crate::collections::{HashMap, HashSet, Trim};
use crate::contain::contain;
use crate::id::SceneId;
use crate::index::{Slot, SlotList};
use crate::model::Zone;
use crate::sync::Arc;

pub(crate) struct ZoneState {
    pub id: Arc<str>,
    pub zone: Zone,
    subscribers: usize,
    /// The roots inside, scene by scene. Empty while there are no subscribers.
    members: Vec<Slot>,
    by_scene: HashMap<Option<SceneId>, Range<usize>>,
    /// A custom zone's last answer for each slot.
    answers: Vec<Option<bool>>,
}

impl ZoneState {
    pub fn members_in(&self, scene: Option<SceneId>) -> &[Slot] {
        self.by_scene.get(&scene).map_or(&[], |range| &self.members[range.clone()])
    }

    fn find_members<T>(&mut self, entities: &Entities<T>, index: &SearchIndex) {
        self.members.clear();
        self.by_scene.clear();
        if self.subscribers == 0 {
            self.members = Vec::new();
            self.by_scene = HashMap::default();
            self.answers = Vec::new();
            return;
        }
        for (scene, scene_index) in index.scenes() {
            let start = self.members.len();
            for grid in scene_index.grids() {
                match self.zone.bounds() {
                    Some((centre, half_size)) => {
                        grid.cells.around(centre, half_size, |number, at| {
                            if self.zone.contains(at) {
                                self.members.push(Slot(number));
                            }
                        })
                    }
                    None => self.ask_predicate(entities, grid.roots()),
                }
            }
            if start < self.members.len() {
                self.by_scene.insert(scene, start..self.members.len());
            }
        }
        self.members.trim();
        self.by_scene.trim();
    }

    fn ask_predicate<T>(&mut self, entities: &Entities<T>, slots: SlotList<'_>) {
        self.answers.resize(entities.slot_count(), None);
        for slot in slots.iter() {
            let answer = &mut self.answers[slot];
            if answer.is_none() || entities.has_changed_this_tick(slot) {
                let contains = || self.zone.contains(entities.position(slot));
                *answer =
                    Some(contain(format_args!("zone {:?}", self.id), contains).unwrap_or(false));
            }
            if *answer == Some(true) {
                self.members.push(slot);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Zones {
    keys: HashMap<Arc<str>, ZoneKey>,
    states: HashMap<ZoneKey, ZoneState>,
    /// Usually empty, which makes asking about a zone nearly free.
    revealing: HashSet<ZoneKey>,
    next_key: ZoneKey,
    pub sets: ZoneSets,
    /// Whether a zone was registered, or gained its first subscriber or lost its last.
    changed: bool,
}

impl Zones {
    #[cfg(feature = "inspector")]
    pub fn all(&self) -> impl Iterator<Item = (&str, &Zone)> {
        self.states.values().map(|state| (&*state.id, &state.zone))
    }

    /// The zone, if it is a revealing one.
    #[inline]
    pub fn revealing(&self, key: ZoneKey) -> Option<&ZoneState> {
        self.states.get(self.revealing.get(&key)?)
    }

    #[inline]
    pub fn has_revealing(&self) -> bool {
        !self.revealing.is_empty()
    }

    /// Adds a zone, or replaces it and keeps its subscribers.
    pub fn register(&mut self, id: Arc<str>, zone: Zone) {
        let key = *self.keys.entry(id.clone()).or_insert(self.next_key);
        self.next_key += 1;
        if zone.is_revealing() {
            self.revealing.insert(key);
        } else {
            self.revealing.remove(&key);
        }
        let state = ZoneState {
            id,
            zone,
            subscribers: self.states.get(&key).map_or(0, |old| old.subscribers),
            members: Vec::new(),
            by_scene: HashMap::default(),
            answers: Vec::new(),
        };
        self.states.insert(key, state);
        self.changed = true;
    }

    /// The zone must have no subscribers left.
    pub fn unregister(&mut self, id: &str) {
        if let Some(key) = self.keys.remove(id) {
            self.states.remove(&key);
            self.revealing.remove(&key);
            self.revealing.trim();
            self.keys.trim();
            self.states.trim();
        }
    }

    pub(super) fn add_subscriber(&mut self, id: &str) -> Option<ZoneKey> {
        let key = *self.keys.get(id)?;
        let state = self.states.get_mut(&key)?;
        self.changed |= state.subscribers == 0;
        state.subscribers += 1;
        Some(key)
    }

    pub(super) fn remove_subscriber(&mut self, id: &str) -> Option<ZoneKey> {
        let key = *self.keys.get(id)?;
        let state = self.states.get_mut(&key)?;
        state.subscribers -= 1;
        self.changed |= state.subscribers == 0;
        Some(key)
    }

    /// Forgets what was cached by slot.
    pub(super) fn forget_slots(&mut self) {
        for state in self.states.values_mut() {
            state.answers = Vec::new();
        }
    }

    pub(super) fn derive<T>(
        &mut self,
        entities: &Entities<T>,
        index: &SearchIndex,
        has_moves: bool,
    ) {
        if !std::mem::take(&mut self.changed) && !has_moves {
            return;
        }
        for state in self.states.values_mut() {
            state.find_members(entities, index);
        }
        let occupied = self.states.iter().filter(|(_, state)| !state.members.is_empty());
        let occupied = occupied.map(|(&key, state)| (key, &state.members[..]));
        self.sets.rebuild(entities.slot_count(), &occupied.collect::<Vec<_>>());
    }
}
