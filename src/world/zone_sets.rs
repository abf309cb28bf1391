//! Which zones each slot is in. Slots in the same zones share one set.

use crate::collections::Trim;

/// Zones are known inside a tick by a number that is never reused.
pub(crate) type ZoneKey = u64;

#[derive(Default)]
pub(crate) struct ZoneSets {
    /// Each slot's set. Empty if no slot is in a zone.
    pub of_slots: Vec<u32>,
    /// Where each set begins in `keys`, and then where the last one ends.
    starts: Vec<usize>,
    keys: Vec<ZoneKey>,
}

impl ZoneSets {
    /// Every set's number is below this.
    pub fn bound(&self) -> usize {
        self.starts.len()
    }

    /// Those zones with subscribers that contain the root in `slot`, sorted.
    #[inline]
    pub fn containing(&self, slot: u32) -> &[ZoneKey] {
        let keys = |&set: &u32| self.starts[set as usize]..self.starts[set as usize + 1];
        &self.keys[self.of_slots.get(slot as usize).map_or(0..0, keys)]
    }

    pub(super) fn rebuild(&mut self, slots: usize, zones: &[(ZoneKey, &[u32])]) {
        let members = || {
            zones
                .iter()
                .flat_map(|&(key, slots)| slots.iter().map(move |&slot| (key, slot as usize)))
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
