//! The `show` and `hide` overrides of one tick.

use smallvec::SmallVec;

use super::entities::Entities;
use crate::collections::{HashMap, Trim};
use crate::id::{EntityId, PlayerId};
use crate::index::Slot;
use crate::model::Interest;

/// One player's overrides of live entities, as sorted slots.
#[derive(Default)]
pub(crate) struct OverriddenSlots {
    pub shown: SmallVec<[Slot; 4]>,
    pub hidden: SmallVec<[Slot; 4]>,
}

impl OverriddenSlots {
    #[inline]
    pub fn shows(&self, slot: Slot) -> bool {
        self.shown.binary_search(&slot).is_ok()
    }

    #[inline]
    pub fn hides(&self, slot: Slot) -> bool {
        self.hidden.binary_search(&slot).is_ok()
    }
}

/// By id, since an override may be set before its entity exists.
#[derive(Default)]
pub(super) struct Overrides(HashMap<PlayerId, HashMap<EntityId, Interest>>);

impl Overrides {
    pub fn set(&mut self, player: PlayerId, entity: EntityId, interest: Option<Interest>) {
        let own = self.0.entry(player).or_default();
        match interest {
            Some(interest) => own.insert(entity, interest),
            None => own.remove(&entity),
        };
        own.trim();
        if own.is_empty() {
            self.0.remove(&player);
            self.0.trim();
        }
    }

    /// Also flags each entity that is hidden from the player.
    pub(super) fn find_slots<T>(
        &self,
        player: PlayerId,
        entities: &mut Entities<T>,
    ) -> OverriddenSlots {
        let mut slots = OverriddenSlots::default();
        for (&entity, interest) in self.0.get(&player).into_iter().flatten() {
            match (entities.slot_of(entity), interest) {
                (Some(slot), Interest::Observed) => slots.shown.push(slot),
                (Some(slot), Interest::Hidden) => {
                    slots.hidden.push(slot);
                    entities.mark_hidden_from_some(slot);
                }
                (None, _) => {}
            }
        }
        slots.shown.sort_unstable();
        slots.hidden.sort_unstable();
        slots
    }
}
