//! One player's candidates: the list that passes from stage to stage.
//!
//! | Part | Written by | Then |
//! |---|---|---|
//! | Roots: slot, distance, was visible | `gather` | never changed |
//! | Children: the same, after the roots | `filter` | never changed |
//! | Each one's verdict and tier | `filter`, or `gather` for the tier of a plain one | only read |

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::search::Horizon;
use crate::index::{Slot, SlotList};
use crate::model::Interest;
use crate::simd::{grow, load};

/// No entity is listed twice, and a parent comes before its children.
///
/// The three columns are padded for vector kernels, and only their first `len` places count.
#[derive(Default)]
pub(super) struct Candidates {
    pub len: usize,
    /// How many of them are hidden.
    pub hidden: usize,
    pub slots: Vec<u32>,
    /// The true distance from the nearest viewpoint. A child has its root's.
    pub distances: Vec<f32>,
    /// The bits of a [`CandidateState`].
    pub states: Vec<u32>,
    /// The candidates that are not plain, in the same order.
    pub special: Vec<Special>,
    /// The places of the plain candidates that have a boost, and perhaps of some special ones.
    pub boosted: Vec<Range<usize>>,
    /// Whether any plain candidate may be pinned.
    pub has_plain_pins: bool,
    /// Where the search for them stopped short. It is empty after a complete search.
    pub horizons: Vec<Horizon>,
}

/// A candidate that a built-in rule may have an opinion of, or that may be pinned by name, a
/// parent or a child.
#[derive(Clone, Copy)]
pub(super) struct Special {
    /// Its place in the columns.
    pub place: usize,
    /// Its parent's place.
    pub parent: Option<usize>,
}

impl Candidates {
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
        self.hidden = 0;
        self.special.clear();
        self.boosted.clear();
        self.has_plain_pins = false;
        self.horizons.clear();
    }

    /// Makes room for `more` candidates in the columns.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        grow(&mut self.slots, self.len + more);
        grow(&mut self.distances, self.len + more);
        grow(&mut self.states, self.len + more);
    }

    #[inline]
    pub fn push_special(
        &mut self,
        slot: Slot,
        distance: f32,
        was_visible: bool,
        parent: Option<usize>,
    ) {
        debug_assert!(parent.is_none_or(|parent| parent < self.len));
        self.reserve(1);
        let place = self.len;
        self.slots[place] = slot.0;
        self.distances[place] = distance;
        self.states[place] = CandidateState::undecided(was_visible).0;
        self.special.push(Special { place, parent });
        self.len += 1;
    }

    #[inline]
    pub fn slot_list(&self) -> SlotList<'_> {
        SlotList::new(&self.slots[..self.len])
    }

    #[inline]
    pub fn slot(&self, place: usize) -> Slot {
        debug_assert!(place < self.len);
        SlotList::new(&self.slots).get(place)
    }

    #[inline]
    pub fn state(&self, place: usize) -> CandidateState {
        CandidateState(self.states[place])
    }

    /// Gives an undecided candidate its verdict.
    #[inline]
    pub fn decide(&mut self, place: usize, verdict: Verdict) {
        debug_assert!(!self.state(place).is_decided(), "the first opinion is final");
        self.decide_if_undecided(place, Some(verdict));
    }

    /// It has no branch, because for a built-in rule either test is a coin toss. That saves about
    /// 1.5% of a tick on the workload `rules`.
    #[inline]
    pub fn decide_if_undecided(&mut self, place: usize, verdict: Option<Verdict>) {
        let bits = verdict.map_or(0, Verdict::bits);
        let added = select_unpredictable(self.state(place).is_decided(), 0, bits);
        self.states[place] |= added;
        self.hidden += usize::from(added & HIDDEN != 0);
    }

    /// Leaves a candidate's tier alone if that is higher already.
    #[inline]
    pub fn raise_tier(&mut self, place: usize, tier: Tier) {
        let state = self.state(place);
        self.states[place] = state.with_tier(tier.max(state.tier())).0;
    }

    /// The states of the vector of candidates at `place`.
    #[inline(always)]
    pub fn state_lanes<S: Simd>(&self, simd: S, place: usize) -> StateLanes<S> {
        StateLanes(load(simd, &self.states, place))
    }

    /// The greatest distance of any that is not pinned, or 0.
    pub fn farthest_unpinned(&self) -> f32 {
        // No distance is negative, so their bits are in their order, and compare more quickly.
        let mut farthest = 0;
        for (distance, &state) in self.distances[..self.len].iter().zip(&self.states) {
            let is_unpinned = CandidateState(state).tier() == Tier::UNPINNED;
            farthest = farthest.max(if is_unpinned { distance.to_bits() as i32 } else { 0 });
        }
        f32::from_bits(farthest as u32)
    }

    /// The places of those that `filter` did not hide.
    pub fn observed(&self) -> impl Iterator<Item = usize> {
        (0..self.len).filter(|&place| !self.state(place).is_hidden())
    }
}

/// Decides who goes first under the cap. Every tier but the lowest is *pinned*.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Tier(pub u32);

impl Tier {
    pub const UNPINNED: Self = Self(0);
    pub const ALWAYS_VISIBLE: Self = Self(1);
    pub const SHOWN: Self = Self(2);
    pub const OWNED: Self = Self(3);
    pub const FOLLOWED: Self = Self(4);
}

/// What a rule said of a candidate.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub interest: Interest,
    /// The rule's place in the chain. The fallback's is just past the last rule.
    pub rule: usize,
    /// It is hidden because the rule panicked.
    pub is_panic: bool,
}

impl Verdict {
    #[inline]
    pub fn new(interest: Interest, rule: usize) -> Self {
        Self { interest, rule, is_panic: false }
    }

    pub fn panic_in(rule: usize) -> Self {
        Self { interest: Interest::Hidden, rule, is_panic: true }
    }

    /// Its part of a [`CandidateState`].
    #[inline]
    fn bits(self) -> u32 {
        let interest = match self.interest {
            Interest::Observed => OBSERVED,
            Interest::Hidden => HIDDEN,
        };
        let panic = if self.is_panic { PANIC } else { 0 };
        interest | panic | ((self.rule as u32) << RULE_SHIFT)
    }
}

/// What is known of a candidate. It is one word, so that vector kernels can read it.
///
/// ```text
///  31                7      6         5         4           3        2    0
/// [ the deciding rule | panic | observed | hidden | was visible | tier ]
/// ```
///
/// One that no rule had an opinion of keeps no verdict if the fallback observes it.
#[derive(Clone, Copy)]
pub(super) struct CandidateState(u32);

const TIER: u32 = 0b111;
const WAS_VISIBLE: u32 = 1 << 3;
const HIDDEN: u32 = 1 << 4;
const OBSERVED: u32 = 1 << 5;
const PANIC: u32 = 1 << 6;
const RULE_SHIFT: u32 = 7;

impl CandidateState {
    #[inline]
    fn undecided(was_visible: bool) -> Self {
        Self(if was_visible { WAS_VISIBLE } else { 0 })
    }

    /// Whether it was in the player's previous view, as the same generation.
    #[inline]
    pub fn was_visible(self) -> bool {
        self.0 & WAS_VISIBLE != 0
    }

    #[inline]
    pub fn is_decided(self) -> bool {
        self.0 & (HIDDEN | OBSERVED) != 0
    }

    #[inline]
    pub fn is_hidden(self) -> bool {
        self.0 & HIDDEN != 0
    }

    pub fn verdict(self) -> Option<Verdict> {
        if !self.is_decided() {
            return None;
        }
        Some(Verdict {
            interest: if self.is_hidden() { Interest::Hidden } else { Interest::Observed },
            rule: (self.0 >> RULE_SHIFT) as usize,
            is_panic: self.0 & PANIC != 0,
        })
    }

    #[inline]
    pub fn tier(self) -> Tier {
        Tier(self.0 & TIER)
    }

    #[inline]
    fn with_tier(self, Tier(tier): Tier) -> Self {
        Self((self.0 & !TIER) | tier)
    }
}

/// A vector of [`CandidateState`]s.
#[derive(Clone, Copy)]
pub(super) struct StateLanes<S: Simd>(pub S::u32s);

impl<S: Simd> StateLanes<S> {
    #[inline(always)]
    pub fn undecided(simd: S, was_visible: S::mask32s, Tier(tier): Tier) -> Self {
        let states = S::u32s::splat(simd, tier);
        Self(was_visible.select(states | WAS_VISIBLE, states))
    }

    #[inline(always)]
    pub fn was_visible(self) -> S::mask32s {
        (self.0 & WAS_VISIBLE).simd_eq(WAS_VISIBLE)
    }

    #[inline(always)]
    pub fn is_observed(self) -> S::mask32s {
        (self.0 & HIDDEN).simd_eq(0)
    }

    #[inline(always)]
    pub fn tiers(self) -> S::u32s {
        self.0 & TIER
    }

    #[inline(always)]
    pub fn is_unpinned(self) -> S::mask32s {
        self.tiers().simd_eq(Tier::UNPINNED.0)
    }
}
