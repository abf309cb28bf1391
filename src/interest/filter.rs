//! Stage 2, filter: asks the rules. It is the one evaluator of the chain.
//!
//! **Reads** the chain's rules and fallback, and a player with its world.
//!
//! **Changes** [`Candidates`], which must hold only roots, with no verdicts. It removes none.
//!
//! - It appends every child of an observed candidate, as a special candidate at its parent's
//!   distance.
//! - It gives a verdict to each candidate that is hidden, and to each that a rule observes. One
//!   that is left with no verdict is observed by the fallback, so *observed* always means "not
//!   hidden".
//! - It raises the tier of each observed candidate that is pinned, or that has such a descendant.
//!   The others keep the tier that `gather` gave them.
//!
//! It works one depth at a time: the roots, then the children of those observed, and so on. Within
//! a depth it asks one rule about all the undecided before it asks the next, so that a user's
//! closure is inlined in a loop and a panic is caught once for many calls.

use std::ops::Range;

use super::built_in::{BuiltIn, RuleInputs};
use super::candidates::{Candidates, Special, Verdict};
use super::chain::InterestChain;
use super::hysteresis::Hysteresis;
use super::look::{Looks, look};
use super::rule::{CustomRule, Logic, Rule};
use crate::contain::About;
use crate::index::Slot;
use crate::model::Interest;
use crate::world::{EntityFlags, PlayerRef};

/// Where the candidates of one depth begin. They run to the end of the list.
#[derive(Clone, Copy, Default)]
pub(super) struct DepthStart {
    first_place: usize,
    /// An index into the list of special candidates.
    first_special: usize,
}

/// `was_visible` tells whether a child was in the player's previous view. `inputs` is a buffer to
/// reuse, whose contents do not matter.
#[inline]
pub(super) fn filter<T>(
    chain: &InterestChain<T>,
    player: &PlayerRef<'_, T>,
    was_visible: impl Fn(Slot) -> bool,
    inputs: &mut Vec<RuleInputs>,
    looks: &mut Looks,
    candidates: &mut Candidates,
) {
    debug_assert!((0..candidates.len).all(|place| !candidates.state(place).is_decided()));
    let entities = &player.world().entities;
    let special_roots = candidates.special.len();
    let mut depth = DepthStart::default();
    while depth.first_place < candidates.len {
        ask_chain(chain, player, depth, inputs, looks, candidates);

        let next =
            DepthStart { first_place: candidates.len, first_special: candidates.special.len() };
        for (special, own_inputs) in (depth.first_special..).zip(inputs.iter()) {
            let place = candidates.special[special].place;
            if candidates.state(place).is_hidden() {
                continue;
            }
            let slot = candidates.slot(place);
            let flags = entities.flags(slot);
            candidates.raise_tier(place, own_inputs.tier(flags));
            if flags.has(EntityFlags::PARENT) {
                let distance = candidates.distances[place];
                // A child that has just been attached must not count as nearer than its parent,
                // or the cap could keep it alone.
                let parent_was_visible = candidates.state(place).was_visible();
                for child in entities.children(slot) {
                    let was_visible = parent_was_visible && was_visible(child);
                    candidates.push_special(child, distance, was_visible, Some(place));
                }
            }
        }
        depth = next;
    }
    lend_tiers_to_parents(special_roots..candidates.special.len(), candidates);
}

/// Asks the rules in order about the candidates of one depth, and then the fallback. For a player
/// who sees all it asks neither, which leaves them all observed.
///
/// It leaves `inputs` with one [`RuleInputs`] for each special candidate of that depth, in order.
/// Those are the facts that built-in rules and tiers go by.
#[inline]
pub(super) fn ask_chain<T>(
    chain: &InterestChain<T>,
    player: &PlayerRef<'_, T>,
    depth: DepthStart,
    inputs: &mut Vec<RuleInputs>,
    looks: &mut Looks,
    candidates: &mut Candidates,
) {
    let all_inputs = read_inputs(player, depth, candidates, inputs);
    if player.sees_all() {
        return;
    }
    // Children follow their roots, which all come first.
    let sight = player.sight().filter(|_| depth.first_place == 0);
    for (number, rule) in chain.rules().iter().enumerate() {
        // A rule's test of the player is user code, so it is not run with nothing left to decide.
        if rule.is_for_some_players() && are_all_decided(depth, candidates) {
            continue;
        }
        // A user may limit a rule to some players. If that test panics, the rule hides all that is
        // left.
        match rule.applies_to(player) {
            Ok(true) => {}
            Ok(false) => continue,
            Err(_) => {
                decide_the_rest(Verdict::panic_in(number), depth, candidates);
                continue;
            }
        }
        match &rule.logic {
            // A built-in rule has an opinion only when some input is true. So if it has none of all
            // the inputs taken together, which is usual, it has none of any candidate.
            Logic::BuiltIn(built_in) if built_in.opinion(all_inputs).is_none() => {}
            Logic::BuiltIn(built_in) => ask_built_in(*built_in, number, depth, inputs, candidates),
            Logic::Custom(custom) => ask_custom(rule, &**custom, number, player, depth, candidates),
        }
        if let Some(sight) = sight
            && rule.is_range()
        {
            look(player, sight, number, looks, candidates);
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
    depth: DepthStart,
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
    depth: DepthStart,
    inputs: &[RuleInputs],
    candidates: &mut Candidates,
) {
    for (special, &inputs) in (depth.first_special..).zip(inputs) {
        let verdict = rule.opinion(inputs).map(|interest| Verdict::new(interest, number));
        candidates.decide_if_undecided(candidates.special[special].place, verdict);
    }
}

/// A panic hides the candidate that caused it. `ask_from` then skips that one as decided, and goes
/// on.
fn ask_custom<T>(
    rule: &Rule<T>,
    custom: &dyn CustomRule<T>,
    number: usize,
    player: &PlayerRef<'_, T>,
    depth: DepthStart,
    candidates: &mut Candidates,
) {
    let mut place = depth.first_place;
    while let Err(panic) = rule.catch(|| custom.ask_from(&mut place, number, player, candidates)) {
        let entity = player.world().entities.id(candidates.slot(place));
        panic.report(About { player: Some(player.id()), entity: Some(entity) });
        candidates.decide(place, Verdict::panic_in(number));
    }
}

fn are_all_decided(depth: DepthStart, candidates: &Candidates) -> bool {
    (depth.first_place..candidates.len).all(|place| candidates.state(place).is_decided())
}

fn decide_the_rest(verdict: Verdict, depth: DepthStart, candidates: &mut Candidates) {
    for place in depth.first_place..candidates.len {
        candidates.decide_if_undecided(place, Some(verdict));
    }
}

/// Raises each parent's tier to its highest child's, so that the cap never keeps a child without
/// its parent. Within a tier the parent is ahead already, by having the lower depth.
///
/// `children` are indexes into the list of special candidates. Going backwards passes a tier all
/// the way up, since parents come first.
#[inline]
fn lend_tiers_to_parents(children: Range<usize>, candidates: &mut Candidates) {
    for child in children.rev() {
        let Special { place, parent } = candidates.special[child];
        let parent = parent.expect("every candidate after the roots is a child");
        candidates.raise_tier(parent, candidates.state(place).tier());
    }
}
