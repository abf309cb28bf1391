//! Runs the stages for one player, searching no farther than the cap makes necessary.

use super::candidates::Candidates;
use super::chain::{InterestChain, Resolution};
use super::priority::ZONE_BONUS;
use crate::geometry::MAX_COORDINATE;
use crate::world::PlayerRef;

/// How far past last tick's cut a search goes, so that ordinary movement needs no second search.
const MARGIN: f32 = 1.05;

/// What one tick's search tells the next. It affects only speed.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchHint {
    pub radius: Option<f32>,
    limit: i32,
}

impl<T> InterestChain<T> {
    /// Returns the limit to emit by. `candidates` is left remembering the previous view.
    #[inline]
    pub(crate) fn resolve_view(
        &self,
        player: &PlayerRef<'_, T>,
        hint: &mut SearchHint,
        candidates: &mut Candidates,
    ) -> (Resolution, i32) {
        let (world, cap) = (player.world(), player.cap());
        let full = candidates.formula.hysteresis.farthest(player.view_distance());
        let zone_bonus = ZONE_BONUS * player.state.zones.len() as f32;
        let cheap_radius = || {
            let scene = world.search_index.scene(player.state.home_scene());
            scene.and_then(|scene| scene.main.grid.row_height()).unwrap_or(full)
        };
        let may_stop_early = self.source().searches() && cap < world.entities.len();
        let mut radius =
            if may_stop_early { hint.radius.unwrap_or_else(cheap_radius) } else { full };

        candidates.marks.remember(player.latest_view().numbers());
        let limit = loop {
            // No two valid positions are farther apart than this.
            radius = if radius > 4.0 * MAX_COORDINATE { full } else { radius.min(full) };
            self.source().gather(player, radius, candidates);
            self.judge(player, candidates);
            let observed = candidates.observed();
            let wider = if observed >= cap {
                let cut = candidates.find_cut(cap, hint.limit, radius, zone_bonus);
                let needed = MARGIN * candidates.formula.radius_to_beat(cut.limit, zone_bonus);
                *hint = SearchHint { radius: Some(needed), limit: cut.limit };
                if radius == full || cut.limit < cut.best_unsearched {
                    candidates.settle_ties(cut, cap, &world.entities.table);
                    break cut.limit;
                }
                needed
            } else if radius == full {
                hint.radius = Some(f32::INFINITY);
                break i32::MAX;
            } else {
                radius * (MARGIN * MARGIN * cap as f32 / (observed + 1) as f32).sqrt()
            };
            let wider = wider.max(1.2 * radius).max(cheap_radius() / 4.0);
            // Zero and the smallest floats round back to themselves, however they are scaled.
            radius = if wider > radius { wider } else { full };
        };
        (Resolution::of(candidates), limit)
    }
}
