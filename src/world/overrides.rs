//! One player's `show` and `hide` overrides.

use smallvec::SmallVec;

use super::entities::Entities;
use crate::collections::{HashSet, Trim};
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::Interest;

#[derive(Default)]
pub(crate) struct Overrides {
    /// The slots of the shown entities that exist, sorted. Whenever one of these is freed, the
    /// tick is told of the override too.
    pub shown_slots: SmallVec<[Slot; 4]>,
    /// Whether those are the slots of all that is shown.
    has_all_slots: bool,
    /// It has the bit of each id that has been hidden since none was. Most players hide only a few,
    /// so this answers most questions without two cache misses.
    hidden_bits: u64,
    /// Most players have none, and are the smaller for it.
    ids: Option<Box<Ids>>,
}

/// Overrides go by id, since one may be set before its entity exists.
#[derive(Default)]
struct Ids {
    shown: HashSet<EntityId>,
    hidden: HashSet<EntityId>,
    /// The shown ones that did not exist when the slots were last found.
    awaited: Vec<EntityId>,
}

impl Overrides {
    #[inline]
    pub fn shows(&self, slot: Slot) -> bool {
        self.shown_slots.binary_search(&slot).is_ok()
    }

    #[inline]
    pub fn hides(&self, entity: EntityId) -> bool {
        self.hidden_bits & bit_for(entity) != 0
            && self.ids.as_ref().is_some_and(|ids| ids.hidden.contains(&entity))
    }

    /// Whether or not they exist. The order stays the same until an override changes.
    #[cfg(feature = "cluster")]
    pub fn shown_ids(&self) -> impl Iterator<Item = EntityId> {
        self.ids.iter().flat_map(|ids| &ids.shown).copied()
    }

    /// The shown ids that do not exist.
    #[inline]
    pub fn awaited(&self) -> &[EntityId] {
        match &self.ids {
            Some(ids) if !self.has_all_slots => &ids.awaited,
            _ => &[],
        }
    }

    /// With `None` it clears the override.
    pub(super) fn set<T>(
        &mut self,
        id: EntityId,
        to: Option<Interest>,
        entities: &mut Entities<T>,
    ) {
        let ids = self.ids.get_or_insert_default();
        let is_shown = to == Some(Interest::Observed);
        // An id that was shown already may have been removed meanwhile, and have lost its slot.
        if set_member(&mut ids.shown, id, is_shown) || is_shown {
            self.has_all_slots = false;
        }
        let is_hidden = to == Some(Interest::Hidden);
        if set_member(&mut ids.hidden, id, is_hidden) {
            entities.count_hider(id, is_hidden);
            self.hidden_bits =
                if ids.hidden.is_empty() { 0 } else { self.hidden_bits | bit_for(id) };
        }
    }

    /// For a player who is removed.
    pub(super) fn end<T>(self, entities: &mut Entities<T>) {
        for id in self.ids.into_iter().flat_map(|ids| ids.hidden) {
            entities.count_hider(id, false);
        }
    }

    /// For slots that have been renumbered or freed.
    pub(super) fn forget_slots(&mut self) {
        self.has_all_slots = false;
    }

    #[inline]
    pub(super) fn find_slots<T>(&mut self, entities: &Entities<T>) {
        let Some(ids) = &mut self.ids else { return };
        if self.has_all_slots {
            return;
        }
        self.shown_slots = SmallVec::new();
        ids.awaited = Vec::new();
        for &id in &ids.shown {
            match entities.slot_of(id) {
                Some(slot) => self.shown_slots.push(slot),
                None => ids.awaited.push(id),
            }
        }
        self.shown_slots.sort_unstable();
        self.has_all_slots = ids.awaited.is_empty();
    }
}

#[inline]
fn bit_for(entity: EntityId) -> u64 {
    1 << (entity.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - u64::BITS.ilog2()))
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
