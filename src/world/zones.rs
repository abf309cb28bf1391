//! The zones of one tick.
//!
//! A sphere or a box keeps no list of members: it is quicker to test the few entities that a
//! subscriber considers. A predicate may be slow, so a custom zone remembers its answers.

use super::entities::Entities;
use super::flags::EntityFlags;
use crate::collections::{HashMap, HashSet, Trim};
use crate::contain::{About, catch};
use crate::index::Slot;
use crate::model::Zone;
use crate::sync::Arc;
use crate::watch::{Subject, Touched};

/// Zones are known inside a tick by a number that is never reused.
pub(crate) type ZoneKey = u64;

pub(crate) struct ZoneState {
    id: Arc<str>,
    pub zone: Zone,
    subscribers: usize,
    /// The roots inside, for a custom zone with subscribers.
    pub members: HashSet<Slot>,
}

impl ZoneState {
    /// The zone must have a subscriber.
    #[inline]
    pub fn contains<T>(&self, root: Slot, entities: &Entities<T>) -> bool {
        if self.zone.is_custom() {
            self.members.contains(&root)
        } else {
            self.zone.contains(entities.position(root))
        }
    }

    /// Follows a change to a slot, and returns whether the slot was a member or is one now.
    fn ask_predicate<T>(&mut self, slot: Slot, entities: &Entities<T>) -> bool {
        let is_root =
            entities.has(slot, EntityFlags::LIVE) && !entities.has(slot, EntityFlags::CHILD);
        if is_root && self.is_accepted(slot, entities) {
            self.members.insert(slot);
            return true;
        }
        self.members.remove(&slot)
    }

    /// A predicate that panics accepts nothing.
    fn is_accepted<T>(&self, root: Slot, entities: &Entities<T>) -> bool {
        let contains = || self.zone.contains(entities.position(root));
        catch(format_args!("zone {:?}", self.id), contains).unwrap_or_else(|panic| {
            panic.report(About { player: None, entity: Some(entities.id(root)) });
            false
        })
    }
}

/// How much a custom zone's members can be trusted.
#[derive(Clone, Copy, PartialEq)]
enum Answers {
    /// They are right but for this tick's changes.
    Kept,
    Missing,
}

#[derive(Default)]
pub(crate) struct Zones {
    keys: HashMap<Arc<str>, ZoneKey>,
    states: HashMap<ZoneKey, ZoneState>,
    next_key: ZoneKey,
    /// The custom zones that have subscribers.
    asked: HashMap<ZoneKey, Answers>,
}

impl Zones {
    #[cfg(feature = "inspector")]
    pub fn all(&self) -> impl Iterator<Item = (&str, &Zone)> {
        self.states.values().map(|state| (&*state.id, &state.zone))
    }

    /// A zone is there for as long as any player names its key.
    #[inline]
    pub fn get(&self, key: ZoneKey) -> &ZoneState {
        &self.states[&key]
    }

    /// Adds a zone, or replaces it and keeps its subscribers.
    pub(super) fn register(&mut self, id: Arc<str>, zone: Zone, touched: &mut Touched) {
        let key = *self.keys.entry(id.clone()).or_insert(self.next_key);
        self.next_key += 1;
        let subscribers = self.states.get(&key).map_or(0, |old| old.subscribers);
        self.states.insert(key, ZoneState { id, zone, subscribers, members: HashSet::default() });
        self.restart_answers(key);
        touched.add(Subject::Zone(key));
    }

    /// The zone must have no subscribers left.
    pub fn unregister(&mut self, id: &str) {
        if let Some(key) = self.keys.remove(id) {
            self.states.remove(&key);
            self.keys.trim();
            self.states.trim();
        }
    }

    pub(super) fn add_subscriber(&mut self, id: &str) -> Option<ZoneKey> {
        let key = *self.keys.get(id)?;
        let state = self.states.get_mut(&key)?;
        state.subscribers += 1;
        if state.subscribers == 1 {
            self.restart_answers(key);
        }
        Some(key)
    }

    pub(super) fn remove_subscriber(&mut self, id: &str) -> Option<ZoneKey> {
        let key = *self.keys.get(id)?;
        let state = self.states.get_mut(&key)?;
        state.subscribers -= 1;
        if state.subscribers == 0 {
            self.restart_answers(key);
        }
        Some(key)
    }

    /// Forgets a zone's members, and has them found again if they are needed.
    fn restart_answers(&mut self, key: ZoneKey) {
        let state = self.states.get_mut(&key).expect("the zone is registered");
        state.members = HashSet::default();
        if state.zone.is_custom() && state.subscribers > 0 {
            self.asked.insert(key, Answers::Missing);
        } else {
            self.asked.remove(&key);
            self.asked.trim();
        }
    }

    /// For slots that have been renumbered.
    pub(super) fn forget_slots(&mut self) {
        for key in Vec::from_iter(self.asked.keys().copied()) {
            self.restart_answers(key);
        }
    }

    /// Brings the members of custom zones up to date.
    pub(super) fn derive<T>(&mut self, entities: &Entities<T>, touched: &mut Touched) {
        for (&key, answers) in &mut self.asked {
            let state = self.states.get_mut(&key).expect("the zone is registered");
            if *answers == Answers::Missing {
                for slot in entities.live_slots() {
                    state.ask_predicate(slot, entities);
                }
                *answers = Answers::Kept;
                continue;
            }
            let mut has_member_changed = false;
            for slot in entities.changes.any.iter() {
                has_member_changed |= state.ask_predicate(slot, entities);
            }
            state.members.trim();
            // Any other member is found by a search, which watches its cell.
            if has_member_changed && state.zone.is_revealing() {
                touched.add(Subject::Zone(key));
            }
        }
    }
}
