//! Runs the four stages for one player, searching no farther than the cap makes necessary.

use super::built_in::RuleInputs;
use super::candidates::Candidates;
use super::chain::InterestChain;
use super::emit::{ViewBuffers, emit, needs_priorities};
use super::filter::filter;
use super::gather::{Gathering, SearchBuffers, gather};
use super::look::Looks;
use super::search::{Search, SearchHint};
use super::select::{SelectResult, Selection, select};
use super::slot_scratch::{SlotScratch, ViewAge};
use crate::cache::{prefetch_all, prefetch_at};
use crate::index::{Slot, SlotList};
use crate::watch::{Reads, Watch};
use crate::world::{PlayerRef, SightMemory, World};

/// In a world this small, one complete search is quicker than the risk of a second.
const FEW_ENTITIES: usize = 8;
/// How many of a player's shown entities are asked for ahead of its turn.
const SHOWN_PREFETCHED: usize = 4;

/// What resolving a player leaves for later ticks.
#[derive(Default)]
pub(crate) struct PlayerMemory {
    /// The view stays right until something here changes, if the chain is local.
    pub watch: Watch,
    /// For a player who has a sight. Its view also depends on the occluders that this names.
    pub sight: Option<Box<SightMemory>>,
    hint: SearchHint,
}

/// What resolving one view counted.
pub(crate) struct ViewCounts {
    /// The candidates of the last and widest search.
    pub considered: usize,
    pub hidden: usize,
    /// The entries of the view.
    pub len: usize,
    /// The shafts that were tested, in all the searches.
    pub sight_tests: usize,
}

/// One thread's working memory for the stages.
pub(crate) struct Pipeline {
    scratch: SlotScratch,
    search_buffers: SearchBuffers,
    reads: Reads,
    rule_inputs: Vec<RuleInputs>,
    looks: Looks,
    pub(super) candidates: Candidates,
    pub(super) selection: Selection,
}

impl Pipeline {
    /// It takes time in proportion to the whole world.
    pub fn new<T>(world: &World<T>, age: ViewAge) -> Self {
        let entities = &world.entities;
        Self {
            scratch: SlotScratch::new(entities.all_flags(), &entities.changes.reflagged, age),
            search_buffers: SearchBuffers::default(),
            reads: Reads::default(),
            rule_inputs: Vec::new(),
            looks: Looks::default(),
            candidates: Candidates::default(),
            selection: Selection::new(world),
        }
    }

    /// Call it in every later tick that has writes, until the slots are renumbered.
    pub fn update<T>(&mut self, world: &World<T>) {
        self.scratch.update(world.entities.all_flags(), &world.entities.changes.reflagged);
    }

    /// Frees the memory that was sized for the largest view so far.
    pub fn shrink<T>(&mut self, world: &World<T>) {
        self.search_buffers = SearchBuffers::default();
        self.reads = Reads::default();
        self.rule_inputs = Vec::new();
        self.looks = Looks::default();
        self.candidates = Candidates::default();
        self.selection = Selection::new(world);
    }

    /// Writes the player's view to the buffers that `make_room` gives for so many entries, with
    /// priorities or without.
    #[inline]
    pub fn resolve<'b, T>(
        &mut self,
        chain: &InterestChain<T>,
        player: &PlayerRef<'_, T>,
        previous_view: SlotList<'_>,
        memory: &mut PlayerMemory,
        make_room: impl FnOnce(usize, bool) -> ViewBuffers<'b>,
    ) -> ViewCounts {
        let matters = !self.selection.formula.hysteresis.is_zero()
            || player.sight().is_some_and(|sight| sight.hysteresis > 0.0);
        self.scratch.remember(if matters { previous_view } else { SlotList::default() });
        let world = player.world();
        let typical_distance = world.search_index.typical_distance();
        let may_stop_early = world.entities.len() > player.cap().max(FEW_ENTITIES);
        let mut search = if may_stop_early {
            Search::first(memory.hint, typical_distance)
        } else {
            Search::COMPLETE
        };
        let sight_memory = memory.sight.take();
        if player.sight().is_some() {
            self.looks.begin(sight_memory.unwrap_or_default());
        }
        let cut = loop {
            self.gather_and_filter(chain, player, &search);
            match select(player, &self.candidates, search.cut, &mut self.selection) {
                SelectResult::Final { cut } => break cut,
                SelectResult::TooFew { shortfall } => search.widen(shortfall, typical_distance),
                SelectResult::InDoubt { cut } => search.reach_for(cut, typical_distance),
            }
        };
        memory.hint = cut.map_or(SearchHint::Unfilled, SearchHint::Cut);
        memory.watch.replace(&self.reads);
        memory.sight = self.looks.end();
        let sight_tests = memory.sight.as_ref().map_or(0, |sight| sight.tests);

        let len = self.selection.len;
        let view = make_room(len, needs_priorities(&self.candidates, &self.selection));
        emit(&self.candidates, &self.selection, view);
        let Candidates { len: considered, hidden, .. } = self.candidates;
        ViewCounts { considered, hidden, len, sight_tests }
    }

    /// Whether any slot of a previous view now holds another generation.
    #[inline]
    pub fn is_any_fresh<T>(&self, world: &World<T>, previous_view: SlotList<'_>) -> bool {
        world.entities.changes.has_fresh_survivor && self.scratch.is_any_fresh(previous_view)
    }

    /// Gives a function that tells where the entity in a slot stood among these entries of a
    /// previous view. Call it between two players.
    #[inline]
    pub fn places_among(&mut self, previous: SlotList<'_>) -> impl Fn(Slot) -> Option<usize> {
        self.scratch.remember(previous);
        self.scratch.places_in_view()
    }

    /// Starts loading what a player whose turn is near needs from elsewhere in memory.
    #[inline]
    pub fn prefetch<T>(&self, player: &PlayerRef<'_, T>, previous_view: SlotList<'_>) {
        let world = player.world();
        prefetch_all(previous_view.numbers());
        prefetch_at(player.groups(), 0);
        for slot in player.followed_slots() {
            self.scratch.prefetch(slot);
            prefetch_at(world.entities.all_flags(), slot.index());
        }
        for &slot in player.state.overrides.shown_slots.iter().take(SHOWN_PREFETCHED) {
            self.scratch.prefetch(slot);
            prefetch_at(world.entities.all_flags(), slot.index());
            prefetch_at(&world.entities.table.placements, slot.index());
        }
    }

    /// Starts loading the notes on what a player saw last. Neighbours' notes share a cache line, so
    /// asking for every other one is enough.
    #[inline]
    pub fn prefetch_notes(&self, previous_view: SlotList<'_>) {
        for slot in previous_view.iter().step_by(2) {
            self.scratch.prefetch(slot);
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
        let mut pipeline = Self::new(player.world(), age);
        pipeline.scratch.remember(view);
        pipeline.gather_and_filter(chain, player, &Search::EXHAUSTIVE);
        pipeline
    }

    #[inline]
    fn gather_and_filter<T>(
        &mut self,
        chain: &InterestChain<T>,
        player: &PlayerRef<'_, T>,
        search: &Search,
    ) {
        let Self {
            scratch,
            search_buffers: buffers,
            reads,
            rule_inputs,
            looks,
            candidates,
            selection,
        } = self;
        let formula = &selection.formula;
        let gathering = Gathering { player, search, formula, scratch, buffers, candidates, reads };
        gather(chain.source(), gathering);
        filter(chain, player, |child| scratch.was_visible(child), rule_inputs, looks, candidates);
    }
}
