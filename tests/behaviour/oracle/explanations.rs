//! `explain`, `resolve`, `decide` and `observers`, for every pair of a player and an entity.

use std::collections::{BTreeSet, HashSet};
use std::mem::{Discriminant, discriminant};

use purview::*;

use super::model::Sight;
use super::scenario::{Chains, Kind, Scenario};
use super::seeds;
use super::sight::Perceived;
use super::writes::Run;

/// What the runs have come across.
#[derive(Default)]
struct Reached {
    reasons: HashSet<Discriminant<Reason>>,
    cuts_from_the_band: usize,
}

fn check_player(run: &Run, player: u64, view: &[Sight], reached: &mut Reached) {
    let (model, chain, world) = (&run.model, run.resolver.chain(), run.resolver.world());
    let ranked: Vec<_> = model.observed(player).iter().map(|sight| EntityId(sight.id)).collect();
    let mut observed = Vec::new();
    let counts = chain.resolve(world, PlayerId(player), &mut observed).unwrap();
    assert!(observed.iter().eq(ranked.iter().collect::<BTreeSet<_>>()));
    assert_eq!(counts.considered() - counts.hidden(), ranked.len());

    for (&id, thing) in model.things.iter() {
        let (is_allowed, cause) = model.verdict(player, id);
        let is_visible = view.iter().any(|sight| sight.id == id);
        let rank = ranked.iter().position(|ranked| ranked.0 == id).map(|place| place + 1);
        let cause = match (rank, thing.parent) {
            _ if is_visible || !is_allowed => cause,
            (Some(_), _) => Reason::Capped,
            (None, Some(parent)) => Reason::ParentHidden(EntityId(parent)),
            (None, None) => Reason::NotACandidate,
        };
        let explanation = run.resolver.explain(PlayerId(player), EntityId(id));
        // Any of the occluders that hide it may be named.
        let cause = match (explanation.reason(), cause) {
            (&Reason::Occluded(named), Reason::Occluded(_)) => {
                let perceived = model.perceive(&model.people[&player], id, false);
                let is_right =
                    matches!(perceived, Some(Perceived::Unseen(all)) if all.contains(&named.0));
                assert!(is_right, "{explanation}");
                Reason::Occluded(named)
            }
            (_, cause) => cause,
        };
        assert_eq!(
            (explanation.is_visible(), explanation.reason(), explanation.rank()),
            (is_visible, &cause, rank),
            "{explanation}"
        );
        assert_eq!(is_visible, rank.is_some_and(|rank| rank <= model.cap_of(player)));
        let decision = chain.decide(world, PlayerId(player), EntityId(id)).unwrap();
        assert_eq!(decision == Interest::Observed, is_allowed);

        let was_just_cut = rank.is_none() && model.people[&player].cut.contains(&id);
        assert_eq!(
            explanation.to_string().contains("the cap cut it"),
            was_just_cut,
            "{explanation}"
        );
        reached.cuts_from_the_band += usize::from(was_just_cut);
        reached.reasons.insert(discriminant(&cause));
    }
}

fn check_runs(kind: Kind, chains: Chains, count: u64) -> Reached {
    let mut reached = Reached::default();
    for seed in seeds(count) {
        let mut run = Run::new(Scenario::new(seed, kind, chains));
        for _ in 0..run.scenario.ticks() {
            run.write();
            run.resolver.tick();
            let views = run.model.tick();
            for (&player, view) in &views {
                check_player(&run, player, view, &mut reached);
            }
            for &id in run.model.things.keys() {
                let seeing =
                    views.iter().filter(|(_, view)| view.iter().any(|sight| sight.id == id));
                let seeing = seeing.filter(|(player, _)| run.model.people[player].is_active());
                let seeing: Vec<_> = seeing.map(|(&player, _)| PlayerId(player)).collect();
                assert_eq!(run.manager.observers(EntityId(id)), seeing);
            }
        }
    }
    reached
}

#[test]
fn they_agree_under_the_standard_chain() {
    let reached = check_runs(Kind::Busy, Chains::Usual, 60);
    assert_eq!(reached.reasons.len(), 10, "the runs should reach every reason that this chain has");
    assert!(reached.cuts_from_the_band > 0);
}

#[test]
fn they_agree_under_random_chains() {
    let reached = check_runs(Kind::Busy, Chains::Random, 40);
    assert_eq!(
        reached.reasons.len(),
        13,
        "the runs should reach every reason that a pure chain has"
    );
}

#[test]
fn they_agree_with_line_of_sight() {
    let reached = check_runs(Kind::Walled, Chains::Usual, 24);
    assert_eq!(reached.reasons.len(), 14, "sight has four more reasons than the standard chain");
    assert!(check_runs(Kind::Walled, Chains::Random, 12).reasons.len() > 10);
}

#[test]
fn they_agree_at_extreme_settings() {
    assert!(check_runs(Kind::Extreme, Chains::Usual, 20).reasons.len() > 5);
}

#[test]
fn they_agree_while_entities_mount_and_dismount() {
    assert!(check_runs(Kind::Mounted, Chains::Usual, 20).reasons.len() > 5);
}
