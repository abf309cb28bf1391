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

    pub(super) fn rebuild(&mut self, slots: usize, zones: &[(ZoneKey, &[Slot])]) {
        let members = || {
            zones
                .iter()
                .flat_map(|&(key, slots)| slots.iter().map(move |&slot| (key, slot.index())))
        };
        self.of_slots.clear();
        self.of_slots.resize(if zones.is_empty() { 0 } else { slots }, 0);

        // Each zone splits the sets that it cuts: this is a set's last split, and the new part.
        let mut splits = vec![(ZoneKey::MAX, 0)];
        members().for_each(|(key, slot)| {
            let set = self.of_slots[slot] as usize;
            if splits[set].0 != key {
                splits[set] = (key, splits.len() as u32);
                splits.push((ZoneKey::MAX, 0));
            }
            self.of_slots[slot] = splits[set].1;
        });

        // One slot of each set tells its zones.
        let mut examples = vec![usize::MAX; splits.len()];
        let mut pairs = Vec::new();
        members().for_each(|(key, slot)| {
            let set = self.of_slots[slot] as usize;
            if examples[set] == usize::MAX || examples[set] == slot {
                examples[set] = slot;
                pairs.push((set, key));
            }
        });
        pairs.sort_unstable();
        self.keys = pairs.iter().map(|&(_, key)| key).collect();
        let mut start = 0;
        let starts = (0..=splits.len()).map(|set| {
            start += pairs[start..].iter().take_while(|pair| pair.0 < set).count();
            start
        });
        self.starts = starts.collect();
        self.of_slots.trim();
    }
}
