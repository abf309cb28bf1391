//! Part of `select`: what zones and boosts add to each candidate's priority.

use super::candidates::{Candidates, Special};
use super::priority::ZONE_BONUS;
use crate::simd::grow;
use crate::world::PlayerRef;

/// Two columns with a place for each candidate, padded to whole vectors.
#[derive(Default)]
pub(super) struct Bonuses {
    pub zone_bonuses: Vec<f32>,
    pub boosts: Vec<f32>,
    /// From this place on, both columns are all zero.
    used: usize,
    /// Working memory: the candidates' positions, as columns.
    coordinates: [Vec<f32>; 3],
}

impl Bonuses {
    #[inline]
    pub fn are_all_zero(&self) -> bool {
        self.used == 0
    }

    /// Fills in both columns. A child has what its root has. A pinned candidate may be left without
    /// its zone bonus, which it has no use for.
    #[inline]
    pub fn find<T>(&mut self, player: &PlayerRef<'_, T>, candidates: &Candidates) {
        grow(&mut self.zone_bonuses, candidates.len);
        grow(&mut self.boosts, candidates.len);
        // Most players have no bonus at all, so the columns are cleared only after one who had.
        if self.used > 0 {
            self.zone_bonuses[..self.used].fill(0.0);
            self.boosts[..self.used].fill(0.0);
            self.used = 0;
        }
        if !player.state.zones.is_empty() {
            self.add_zone_bonuses(player, candidates);
        }

        let entities = &player.world().entities;
        for place in candidates.boosted.iter().cloned().flatten() {
            self.boosts[place] = entities.boost(candidates.slot(place)).unwrap_or_default();
            self.used = candidates.len;
        }
        // A parent comes before its children, so copying from it passes the root's all the way
        // down.
        for &Special { place, parent } in &candidates.special {
            if let Some(parent) = parent {
                self.zone_bonuses[place] = self.zone_bonuses[parent];
                self.boosts[place] = self.boosts[parent];
            } else if let Some(boost) = entities.boost(candidates.slot(place)) {
                self.boosts[place] = boost;
                self.used = candidates.len;
            }
        }
    }

    fn add_zone_bonuses<T>(&mut self, player: &PlayerRef<'_, T>, candidates: &Candidates) {
        let world = player.world();
        let farthest = candidates.farthest_unpinned();
        let zones = &player.state.zones;
        let radius = world.search_index.largest_radius;
        let near = &zones[..zones.partition_point(|zone| zone.gap_for(radius) <= farthest)];
        if near.is_empty() {
            return;
        }

        self.used = candidates.len;
        let slots = candidates.slot_list();
        let [xs, ys, zs] = self.coordinates.each_mut().map(|column| {
            grow(column, slots.len());
            &mut column[..slots.len()]
        });
        let placements = &world.entities.table.placements[..];
        for (((x, y), z), slot) in xs.iter_mut().zip(&mut *ys).zip(&mut *zs).zip(slots.iter()) {
            [*x, *y, *z] = placements[slot].position.0;
        }
        let bonuses = &mut self.zone_bonuses[..slots.len()];
        for subscription in near {
            let state = world.zones.get(subscription.zone);
            if !state.zone.is_custom() {
                state.zone.add_where_inside(ZONE_BONUS, [xs, ys, zs], bonuses);
                continue;
            }
            for (bonus, slot) in bonuses.iter_mut().zip(slots.iter()) {
                if state.members.contains(&slot) {
                    *bonus += ZONE_BONUS;
                }
            }
        }
    }
}
