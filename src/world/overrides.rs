//! One player's `show` and `hide` overrides.

use smallvec::SmallVec;

use super::entities::Entities;
use crate::collections::{HashSet, Trim};
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::Interest;

/// They go by id, since an override may be set before its entity exists.
#[derive(Default)]
pub(crate) struct Overrides {
    /// The slots of the shown entities that exist, sorted.
    pub shown_slots: SmallVec<[Slot; 4]>,
    /// The shown ids that do not.
    pub awaited: Vec<EntityId>,
    /// Whether those two must be made again. Removing an entity clears its overrides, so a slot
    /// never goes stale unnoticed.
    is_stale: bool,
    shown: HashSet<EntityId>,
    hidden: HashSet<EntityId>,
}

impl Overrides {
    #[inline]
    pub fn shows(&self, slot: Slot) -> bool {
        self.shown_slots.binary_search(&slot).is_ok()
    }

    #[inline]
    pub fn hides(&self, entity: EntityId) -> bool {
        self.hidden.contains(&entity)
    }

    /// With `None` it clears the override.
    pub(super) fn set<T>(
        &mut self,
        id: EntityId,
        to: Option<Interest>,
        entities: &mut Entities<T>,
    ) {
        self.is_stale |= set_member(&mut self.shown, id, to == Some(Interest::Observed));
        let is_hidden = to == Some(Interest::Hidden);
        if set_member(&mut self.hidden, id, is_hidden) {
            entities.count_hider(id, is_hidden);
        }
    }

    /// For a player who is removed.
    pub(super) fn end<T>(self, entities: &mut Entities<T>) {
        for id in self.hidden {
            entities.count_hider(id, false);
        }
    }

    pub(super) fn forget_slots(&mut self) {
        self.is_stale = true;
    }

    #[inline]
    pub(super) fn find_slots<T>(&mut self, entities: &Entities<T>) {
        if !self.is_stale && self.awaited.is_empty() {
            return;
        }
        self.is_stale = false;
        self.shown_slots = SmallVec::new();
        self.awaited = Vec::new();
        for &id in &self.shown {
            match entities.slot_of(id) {
                Some(slot) => self.shown_slots.push(slot),
                None => self.awaited.push(id),
            }
        }
        self.shown_slots.sort_unstable();
    }
}

/// Returns whether that changed the set.
fn set_member(set: &mut HashSet<EntityId>, id: EntityId, is_member: bool) -> bool {
    if is_member {
        return set.insert(id);
    }
    let was_member = set.remove(&id);
    set.trim();
    was_member
}
