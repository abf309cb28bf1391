//! Keeps memory packed and in spatial order. None of it changes a result.

use super::Resolver;
use crate::collections::permute;
use crate::interest::Hysteresis;
use crate::sync::Arc;
use crate::world::SearchRadii;

/// Movement alone decays the order too, so it is renewed after this many working ticks.
const TICKS_BETWEEN_RENUMBERINGS: u32 = 1024;
const TICKS_BETWEEN_SORTS: u32 = 128;

/// The disorder that has built up.
#[derive(Default)]
pub(super) struct Upkeep {
    pub entities_added: usize,
    entities_when_renumbered: usize,
    ticks_since_renumbering: u32,
    pub players_displaced: usize,
    ticks_since_sort: u32,
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Each trigger takes as many writes or ticks as the work costs, so the cost is amortised.
    pub(super) fn renumber_if_due(&mut self) -> bool {
        let (upkeep, entities) = (&mut self.upkeep, &self.world.entities);
        let is_due = upkeep.entities_added > 2 * upkeep.entities_when_renumbered + 16
            || entities.slot_count() > 2 * entities.len() + 16
            || upkeep.ticks_since_renumbering > TICKS_BETWEEN_RENUMBERINGS;
        if is_due {
            *upkeep = Upkeep {
                entities_when_renumbered: entities.len(),
                players_displaced: self.seats.len() + 1,
                ..Upkeep::default()
            };
            let renumbering = self.world.renumber();
            let table = self.world.entities.table.clone();
            self.views = Arc::new(self.views.renumbered(table, &renumbering));
            self.world.set_latest_views(self.views.clone());
            self.service.ingest.entities.renumber(|slot| renumbering.new_slot(slot));
        }
        is_due
    }

    pub(super) fn sort_players_if_due(&mut self) {
        let upkeep = &mut self.upkeep;
        upkeep.ticks_since_renumbering += 1;
        upkeep.ticks_since_sort += 1;
        if upkeep.players_displaced > self.seats.len() / 4
            || upkeep.ticks_since_sort > TICKS_BETWEEN_SORTS
        {
            (upkeep.players_displaced, upkeep.ticks_since_sort) = (0, 0);
            permute(
                &mut self.seats,
                &self.world.players.sort_by_position(&self.world.search_index),
            );
            self.workers.forget_scratch();
        }
    }

    /// The medians over a sample of players.
    pub(super) fn typical_radii(&self) -> SearchRadii {
        let config = &self.world.config;
        let sample = (0..self.seats.len()).step_by(self.seats.len() / 32 + 1);
        let full = |index| {
            Hysteresis::of(config).farthest(self.world.player_at(index as u32).view_distance())
        };
        let searched =
            |index: usize| self.seats[index].hint.radius.unwrap_or(f32::INFINITY).min(full(index));
        let median = |radii: &mut dyn Iterator<Item = f32>| {
            let mut radii: Vec<f32> = radii.filter(|&radius| radius > 0.0).collect();
            radii.sort_unstable_by(f32::total_cmp);
            radii.get(radii.len() / 2).copied().unwrap_or(f32::INFINITY)
        };
        SearchRadii {
            searched: median(&mut sample.clone().map(searched)),
            view: median(&mut sample.map(full)),
        }
    }
}
