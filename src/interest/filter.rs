//! Stage 2, filter: asks the rules. It is the one evaluator of the chain.
//!
//! **Takes** the chain, a player, and [`Candidates`] that hold roots with no verdicts.
//!
//! **Gives** the same list, with these changes, and the number of candidates that are hidden:
//!
//! - Every child of an observed candidate is appended, as a special candidate.
//! - Every candidate is either hidden or observed. A hidden one stays in the list.
//! - Every observed one has its tier, which is at least that of each of its observed children.
//!
//! It works one depth at a time: the roots, then the children of those observed, and so on. Within a
//! depth it asks one rule about all the undecided before it asks the next, so that a user's closure
//! is inlined in a loop and a panic is caught once for many calls.

use std::ops::Range;

use super::built_in::{BuiltIn, RuleInputs};
use super::candidates::{Candidates, Special, Verdict};
use super::chain::InterestChain;
use super::hysteresis::Hysteresis;
use super::rule::{CustomRule, Logic, Rule};
use crate::index::Slot;
use crate::model::Interest;
use crate::world::{EntityFlags, PlayerRef};

/// The candidates of one depth, which are always the end of the list.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    first_place: usize,
    /// Where they begin among the special candidates.
    first_special: usize,
}

/// `was_visible` tells whether a child was in the player's previous view. `inputs` is working memory.
#[inline]
pub(super) fn filter<T>(
    chain: &InterestChain<T>,
    player: &PlayerRef<'_, T>,
    was_visible: impl Fn(Slot) -> bool,
    inputs: &mut Vec<RuleInputs>,
    candidates: &mut Candidates,
) {
    debug_assert!((0..candidates.len).all(|place| !candidates.state(place).is_decided()));
    let entities = &player.world().entities;
    let special_roots = candidates.special.len();
    let mut depth = Depth::default();
    while depth.first_place < candidates.len {
        ask_chain(chain, player, depth, inputs, candidates);

        let next = Depth { first_place: candidates.len, first_special: candidates.special.len() };
        for (special, inputs) in (depth.first_special..).zip(inputs.iter()) {
            let place = candidates.special[special].place;
            if candidates.state(place).is_hidden() {
                continue;
            }
            let slot = candidates.slot(place);
            let flags = entities.flags(slot);
            candidates.raise_tier(place, inputs.tier(flags));
            if flags.has(EntityFlags::PARENT) {
                let distance = candidates.distances[place];
                for child in entities.children(slot) {
                    candidates.push_special(child, distance, was_visible(child), Some(place));
                }
            }
        }
        depth = next;
    }
    lend_tiers_to_parents(special_roots..candidates.special.len(), candidates);
}

/// Asks the rules in order about the candidates of one depth, and then the fallback.
///
/// It leaves in `inputs` those of each special candidate of that depth.
#[inline]
pub(super) fn ask_chain<T>(
    chain: &InterestChain<T>,
    player: &PlayerRef<'_, T>,
    depth: Depth,
    inputs: &mut Vec<RuleInputs>,
    candidates: &mut Candidates,
) {
    let all_inputs = read_inputs(player, depth, candidates, inputs);
    for (number, rule) in chain.rules().iter().enumerate() {
        match rule.applies_to(player) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(_) => {
                decide_the_rest(Verdict::panic_in(number), depth, candidates);
                continue;
            }
        }
        match &rule.logic {
            // Usually a built-in rule has no opinion of anything, which one look shows.
            Logic::BuiltIn(built_in) if built_in.opinion(all_inputs).is_none() => {}
            Logic::BuiltIn(built_in) => ask_built_in(*built_in, number, depth, inputs, candidates),
            Logic::Custom(custom) => ask_custom(rule, &**custom, number, player, depth, candidates),
        }
    }
    if chain.fallback() == Interest::Hidden {
        decide_the_rest(Verdict::new(Interest::Hidden, chain.rules().len()), depth, candidates);
    }
}

/// Fills `inputs` for the special candidates of one depth, and returns their union.
#[inline]
fn read_inputs<T>(
    player: &PlayerRef<'_, T>,
    depth: Depth,
    candidates: &Candidates,
    inputs: &mut Vec<RuleInputs>,
) -> RuleInputs {
    let hysteresis = Hysteresis::of(&player.world().config);
    let mut union = RuleInputs::default();
    inputs.clear();
    for &Special { place, .. } in &candidates.special[depth.first_special..] {
        let was_visible = candidates.state(place).was_visible();
        let effective = hysteresis.effective(candidates.distances[place], was_visible);
        let own = RuleInputs::of(player, candidates.slot(place), effective);
        inputs.push(own);
        union = union.union(own);
    }
    union
}

/// A built-in rule has no opinion of a plain candidate, so only the special ones are asked about.
#[inline]
fn ask_built_in(
    rule: BuiltIn,
    number: usize,
    depth: Depth,
    inputs: &[RuleInputs],
    candidates: &mut Candidates,
) {
    for (special, &inputs) in (depth.first_special..).zip(inputs) {
        let verdict = rule.opinion(inputs).map(|interest| Verdict::new(interest, number));
        candidates.decide_if_undecided(candidates.special[special].place, verdict);
    }
}

/// A panic hides the candidate that caused it, and the rule goes on from the next.
fn ask_custom<T>(
    rule: &Rule<T>,
    custom: &dyn CustomRule<T>,
    number: usize,
    player: &PlayerRef<'_, T>,
    depth: Depth,
    candidates: &mut Candidates,
) {
    let mut place = depth.first_place;
    while rule.contain(|| custom.ask_from(&mut place, number, player, candidates)).is_err() {
        candidates.decide(place, Verdict::panic_in(number));
    }
}

fn decide_the_rest(verdict: Verdict, depth: Depth, candidates: &mut Candidates) {
    for place in depth.first_place..candidates.len {
        if !candidates.state(place).is_decided() {
            candidates.decide(place, verdict);
        }
    }
}

/// So the cap never keeps a child without its parent. `children` are places among the special
/// candidates. Going backwards passes a tier all the way up, since parents come first.
#[inline]
fn lend_tiers_to_parents(children: Range<usize>, candidates: &mut Candidates) {
    for child in children.rev() {
        let Special { place, parent } = candidates.special[child];
        let parent = parent.expect("every candidate after the roots is a child");
        candidates.raise_tier(parent, candidates.state(place).tier());
    }
}
