//! Which zones each slot is in. Slots in the same zones share one set.

use crate::cache::prefetch_at;
use crate::collections::Trim;
use crate::index::Slot;

/// Zones are known inside a tick by a number that is never reused.
pub(crate) type ZoneKey = u64;

#[derive(Default)]
pub(crate) struct ZoneSets {
    /// Each slot's set. Empty if no slot is in a zone.
    of_slots: Vec<u32>,
    /// Where each set begins in `keys`, and then where the last one ends.
    starts: Vec<usize>,
    keys: Vec<ZoneKey>,
}

impl ZoneSets {
    /// Every set's number is below this.
    pub fn set_count(&self) -> usize {
        self.starts.len()
    }

    /// The number of a slot's set. `None` if no slot is in a zone.
    #[inline]
    pub fn set_of(&self, slot: Slot) -> Option<usize> {
        Some(*self.of_slots.get(slot.index())? as usize)
    }

    #[inline]
    pub fn prefetch(&self, slot: Slot) {
        prefetch_at(&self.of_slots, slot.index());
    }

    /// Those zones with subscribers that contain the root in `slot`, sorted.
    #[inline]
    pub fn containing(&self, slot: Slot) -> &[ZoneKey] {
        match self.set_of(slot) {
            Some(set) => &self.keys[self.starts[set]..self.starts[set + 1]],
            None => &[],
        }
    }

    /// `zones` are those with members. Every member is below `slot_count`.
    pub(super) fn rebuild(&mut self, slot_count: usize, zones: &[(ZoneKey, &[Slot])]) {
        self.of_slots.clear();
        if !zones.is_empty() {
            self.of_slots.resize(slot_count, 0);
        }
        self.of_slots.trim();

        // All slots start in set 0, and each zone moves its members of each set to a new one. By
        // set, this has the zone that last split it, and the set that it made.
        let mut splits = vec![(ZoneKey::MAX, 0)];
        for &(key, members) in zones {
            for &slot in members {
                let set = self.of_slots[slot] as usize;
                if splits[set].0 != key {
                    splits[set] = (key, splits.len() as u32);
                    splits.push((ZoneKey::MAX, 0));
                }
                self.of_slots[slot] = splits[set].1;
            }
        }

        // Any one slot of a set tells its zones.
        let mut examples = vec![None; splits.len()];
        let mut pairs = Vec::new();
        for &(key, members) in zones {
            for &slot in members {
                let set = self.of_slots[slot] as usize;
                if *examples[set].get_or_insert(slot) == slot {
                    pairs.push((set, key));
                }
            }
        }
        pairs.sort_unstable();
        self.keys = pairs.iter().map(|&(_, key)| key).collect();
        let mut start = 0;
        let starts = (0..=splits.len()).map(|set| {
            start += pairs[start..].iter().take_while(|&&(earlier, _)| earlier < set).count();
            start
        });
        self.starts = starts.collect();
    }
}
