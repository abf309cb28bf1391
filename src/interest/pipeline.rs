//! Runs the four stages for one player, searching no farther than the cap makes necessary.

use super::built_in::RuleInputs;
use super::candidates::Candidates;
use super::chain::InterestChain;
use super::emit::{ViewBuffers, emit};
use super::filter::filter;
use super::gather::{SearchBuffers, gather};
use super::hysteresis::Hysteresis;
use super::select::{Search, SelectResult, Selection, select};
use super::slot_scratch::{SlotScratch, ViewAge};
use crate::cache::{prefetch_all, prefetch_at};
use crate::geometry::MAX_COORDINATE;
use crate::index::{Slot, SlotList};
use crate::world::{PlayerRef, World};

/// A search goes this much past the radius that seems enough, so that ordinary movement needs no
/// second one.
const MARGIN: f32 = 1.05;
/// A second search is at least this much wider than the first, so that there are few in all.
const LEAST_GROWTH: f32 = 1.2;
/// A second search covers at least this share of the height of a grid's rows. Less costs no less.
const LEAST_SHARE_OF_ROW: f32 = 0.25;
/// No two valid positions are farther apart than this.
const WIDEST_SEARCH: f32 = 4.0 * MAX_COORDINATE;
/// How many of a player's shown entities are asked for ahead of its turn.
const SHOWN_PREFETCHED: usize = 4;

/// What one tick's search for a player tells the next. It affects only speed.
#[derive(Clone, Copy, Default)]
pub(crate) struct SearchHint {
    /// Infinite if the cap was not filled.
    pub radius: Option<f32>,
    cut: i32,
}

/// What resolving one view counted.
pub(crate) struct ViewCounts {
    /// The candidates of the last and widest search.
    pub considered: usize,
    pub hidden: usize,
    /// The entries of the view.
    pub len: usize,
    /// Those of them that were in the previous view too.
    pub stayed: usize,
}

/// One thread's working memory for the stages.
#[derive(Default)]
pub(crate) struct Pipeline {
    scratch: SlotScratch,
    search_buffers: SearchBuffers,
    rule_inputs: Vec<RuleInputs>,
    pub(super) candidates: Candidates,
    pub(super) selection: Selection,
}

impl Pipeline {
    /// Call it once a tick, before any player.
    pub fn reset<T>(&mut self, world: &World<T>, age: ViewAge) {
        self.scratch.reset(world.entities.all_flags(), age);
        self.selection.reset(world);
    }

    /// Writes the player's view to the buffers that `make_room` gives for so many entries.
    #[inline]
    pub fn resolve<'b, T>(
        &mut self,
        chain: &InterestChain<T>,
        player: &PlayerRef<'_, T>,
        previous_view: SlotList<'_>,
        hint: &mut SearchHint,
        make_room: impl FnOnce(usize) -> ViewBuffers<'b>,
    ) -> ViewCounts {
        self.scratch.remember(previous_view);
        let radii = Radii::of(player);
        let may_stop_early =
            chain.source().searches() && player.cap() < player.world().entities.len();
        let mut radius = if may_stop_early { radii.first(hint.radius) } else { radii.complete };
        loop {
            self.gather_and_filter(chain, player, radius);
            let is_complete = radius == radii.complete;
            let search = Search { radius, is_complete };
            match select(player, &self.candidates, search, &mut hint.cut, &mut self.selection) {
                SelectResult::TooNarrow { wanted_radius } => {
                    radius = radii.next(radius, wanted_radius)
                }
                SelectResult::Final { enough_radius } => {
                    hint.radius = Some(MARGIN * enough_radius);
                    let len = self.selection.len;
                    let stayed = emit(&self.candidates, &self.selection, make_room(len));
                    let Candidates { len: considered, hidden, .. } = self.candidates;
                    return ViewCounts { considered, hidden, len, stayed };
                }
            }
        }
    }

    /// Gives a function that tells where the entity in a slot stood in the previous view of the
    /// player who was resolved last.
    #[inline]
    pub fn places_in_previous_view(&self) -> impl Fn(Slot) -> Option<usize> {
        self.scratch.places_in_view()
    }

    /// Starts loading what a player whose turn is near needs from elsewhere in memory.
    #[inline]
    pub fn prefetch<T>(&self, player: &PlayerRef<'_, T>, previous_view: SlotList<'_>) {
        let world = player.world();
        prefetch_all(previous_view.numbers());
        for slot in player.followed_slots() {
            prefetch_at(world.entities.all_flags(), slot.index());
        }
        for &slot in player.state.overrides.shown_slots.iter().take(SHOWN_PREFETCHED) {
            self.scratch.prefetch(slot);
            prefetch_at(world.entities.all_flags(), slot.index());
            prefetch_at(&world.entities.table.placements, slot.index());
            world.zones.sets.prefetch(slot);
        }
    }

    /// A pipeline that has run the first two stages for one player, with a complete search, and
    /// with hysteresis going by `view`. It takes time in proportion to the whole world.
    pub(super) fn filtered_uncapped<T>(
        chain: &InterestChain<T>,
        player: &PlayerRef<'_, T>,
        view: SlotList<'_>,
        age: ViewAge,
    ) -> Self {
        let mut pipeline = Self::default();
        pipeline.reset(player.world(), age);
        pipeline.scratch.remember(view);
        pipeline.gather_and_filter(chain, player, Radii::of(player).complete);
        pipeline
    }

    #[inline]
    fn gather_and_filter<T>(
        &mut self,
        chain: &InterestChain<T>,
        player: &PlayerRef<'_, T>,
        radius: f32,
    ) {
        let Self { scratch, search_buffers, rule_inputs, candidates, .. } = self;
        gather(chain.source(), player, radius, scratch, search_buffers, candidates);
        filter(chain, player, |child| scratch.was_visible(child), rule_inputs, candidates);
    }
}

/// Chooses the radii of one player's searches. They grow strictly, and end at `complete`.
struct Radii<'a, T> {
    player: &'a PlayerRef<'a, T>,
    /// It takes in everything that can be within the view distance.
    complete: f32,
}

impl<'a, T> Radii<'a, T> {
    #[inline]
    fn of(player: &'a PlayerRef<'a, T>) -> Self {
        let hysteresis = Hysteresis::of(&player.world().config);
        Self { player, complete: hysteresis.farthest(player.view_distance()) }
    }

    #[inline]
    fn first(&self, hint: Option<f32>) -> f32 {
        self.limited(hint.unwrap_or_else(|| self.row_height()))
    }

    fn next(&self, last: f32, wanted: f32) -> f32 {
        let least = f32::max(LEAST_GROWTH * last, LEAST_SHARE_OF_ROW * self.row_height());
        let next = f32::max(MARGIN * wanted, least);
        // Zero and the smallest floats round back to themselves, however they are scaled.
        if next > last { self.limited(next) } else { self.complete }
    }

    #[inline]
    fn limited(&self, radius: f32) -> f32 {
        if radius > WIDEST_SEARCH { self.complete } else { radius.min(self.complete) }
    }

    /// A radius that is cheap to search, in the scene where the player mostly is.
    fn row_height(&self) -> f32 {
        let scene = self.player.world().search_index.scene(self.player.state.home_scene());
        scene.and_then(|scene| scene.main_grid.cells.row_height()).unwrap_or(self.complete)
    }
}
