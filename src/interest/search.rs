//! How far `gather` searches each layer. That affects only speed: wherever a search stops short it
//! leaves a [`Horizon`], and `select` asks for a wider one if anything beyond could have mattered.

use super::priority::{Favour, PriorityFormula, ZONE_BONUS};
use crate::geometry::MAX_COORDINATE;
use crate::world::{Layer, Subscription};

/// A search goes this much past the radius that seems enough, so that ordinary movement needs no
/// second one.
const MARGIN: f32 = 1.05;
/// A second search is at least this much wider than the first, and each later one grows by this
/// much more, so that there are few in all.
const LEAST_GROWTH: f32 = 1.2;
/// A search with nothing to go by starts at this share of a typical view distance.
const FIRST_SHARE: f32 = 1.0 / 16.0;
/// Zero and the smallest floats round back to themselves, however they are scaled.
const SMALLEST_RADIUS: f32 = 1e-3;
/// No two valid positions are farther apart than this.
const WIDEST_SEARCH: f32 = 4.0 * MAX_COORDINATE;

/// What one tick's search for a player tells the next.
#[derive(Clone, Copy, Default)]
pub(crate) enum SearchHint {
    #[default]
    Unknown,
    /// The cap was not filled.
    Unfilled,
    /// The key of the last candidate that fitted.
    Cut(i32),
}

/// Some roots that were not searched for. None is nearer than `radius`, or better favoured.
#[derive(Clone, Copy)]
pub(super) struct Horizon {
    pub radius: f32,
    pub favour: Favour,
}

#[derive(Clone, Copy)]
pub(super) struct Search {
    /// Each layer is searched as far as its roots could have this key, times `scale`.
    pub cut: i32,
    scale: f32,
    /// And at least this far.
    least_radius: f32,
    /// How much the next widening grows it, at least.
    growth: f32,
    /// Whether it also finds roots that are indexed for other audiences than the player's. Those
    /// matter to a chain other than the manager's, and to counts of what is hidden.
    pub has_all_audiences: bool,
}

impl Search {
    /// It finds everything that the player could observe.
    pub const COMPLETE: Self = Self {
        cut: 0,
        scale: MARGIN,
        least_radius: f32::INFINITY,
        growth: LEAST_GROWTH,
        has_all_audiences: false,
    };

    /// It finds everything that the standard source yields.
    pub const EXHAUSTIVE: Self = Self { has_all_audiences: true, ..Self::COMPLETE };

    #[inline]
    pub fn first(hint: SearchHint, typical_distance: f32) -> Self {
        match hint {
            SearchHint::Unknown => {
                Self { least_radius: first_radius(typical_distance), ..Self::COMPLETE }
            }
            SearchHint::Unfilled => Self::COMPLETE,
            SearchHint::Cut(cut) => Self { cut, least_radius: 0.0, ..Self::COMPLETE },
        }
    }

    /// For a search that filled the cap up to `cut`, and may have missed something better.
    pub fn reach_for(&mut self, cut: i32, typical_distance: f32) {
        if cut > self.cut {
            // More candidates can only lower the cut, so this happens at most once.
            self.cut = cut;
        } else {
            self.widen(1.0, typical_distance);
        }
    }

    /// For a search that needs about `shortfall` times as many candidates. Repeated, it ends with
    /// every layer searched in full.
    pub fn widen(&mut self, shortfall: f32, typical_distance: f32) {
        // On a plane, the number found goes with the square of the radius.
        let growth = self.growth.max(MARGIN * shortfall.sqrt());
        self.growth *= LEAST_GROWTH;
        self.scale *= growth;
        self.least_radius = first_radius(typical_distance).max(growth * self.least_radius);
        if self.least_radius > WIDEST_SEARCH {
            self.least_radius = f32::INFINITY;
        }
    }

    /// How far to search a layer whose roots are never candidates beyond `limit`. If that is less
    /// than the limit, it adds the horizons that this leaves. All these distances are to edges.
    ///
    /// `zones` are the player's. A root has at most the bonus of those that come as near as it is.
    #[inline]
    pub fn radius(
        &self,
        formula: &PriorityFormula,
        layer: &Layer,
        zones: &[Subscription],
        limit: f32,
        horizons: &mut Vec<Horizon>,
    ) -> f32 {
        if self.least_radius >= limit {
            return limit;
        }
        let gap = |zone: &Subscription| zone.gap_for(layer.largest_radius);
        let zones = &zones[..zones.partition_point(|zone| gap(zone) <= limit)];
        let favour = |zone_count: usize| Favour {
            may_be_pinned: layer.class.may_be_pinned,
            zone_bonus: ZONE_BONUS * zone_count as f32,
            boost: layer.most_boost,
        };
        let mut needed = formula.radius_for_key(self.cut, favour(0));
        for (nearer, zone) in zones.iter().enumerate().rev() {
            let with_zone = formula.radius_for_key(self.cut, favour(nearer + 1));
            if with_zone >= gap(zone) {
                needed = with_zone;
                break;
            }
        }
        let radius = self.least_radius.max(self.scale * needed);
        if radius >= limit.min(WIDEST_SEARCH) {
            return limit;
        }

        let reached = zones.partition_point(|zone| gap(zone) <= radius);
        horizons.push(Horizon { radius, favour: favour(reached) });
        for (nearer, zone) in zones.iter().enumerate().skip(reached) {
            horizons.push(Horizon { radius: gap(zone), favour: favour(nearer + 1) });
        }
        radius
    }
}

fn first_radius(typical_distance: f32) -> f32 {
    SMALLEST_RADIUS.max(FIRST_SHARE * typical_distance)
}
