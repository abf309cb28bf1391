//! A manager that skips players, beside a twin that is given the same writes and resolves them all.

use std::fmt::Debug;

use purview::*;

use super::model::Sight;
use super::scenario::{Chains, Kind, Scenario};
use super::writes::Run;
use super::{seeds, sight};

fn entry(seen: Seen<'_, u32>) -> (Sight, u64, Option<EntityId>) {
    (sight(seen), seen.version(), seen.parent())
}

fn entries_of(view: &View<u32>) -> Vec<(Sight, u64, Option<EntityId>)> {
    view.iter().map(entry).collect()
}

/// All that a reader can learn of a player in one tick, and it takes the player's deltas.
fn read_all(viewer: &Viewer<u32>) -> impl PartialEq + Debug {
    let view = viewer.view();
    let describe = |delta: Delta<u32>| {
        let entered: Vec<_> = delta.entered().map(entry).collect();
        let remounts = [delta.detached().to_vec(), delta.attached().to_vec()];
        (delta.tick(), delta.exited().to_vec(), entered, remounts)
    };
    let deltas: Vec<_> = viewer.deltas().try_iter().map(describe).collect();
    (view.tick(), entries_of(&view), deltas)
}

/// Returns how many views were kept in ticks with writes, and how many there were in those.
fn compare_with_twin(scenario: Scenario) -> (u64, u64) {
    let ticks = scenario.ticks();
    let mut rng = fastrand::Rng::with_seed(scenario.seed);
    let mut skipping = Run::new(Scenario { is_local: true, ..scenario.clone() });
    let reads_the_world = rule_fn("no opinion", |_, _| None);
    let mut twin = Run::with_chain(scenario, |chain| chain.rule(reads_the_world));
    let mut viewers = Vec::new();
    let mut held = Vec::new();
    let mut kept = 0;
    let mut all = 0;
    for tick in 1..=ticks {
        viewers.extend(skipping.write().into_iter().zip(twin.write()));
        let report = skipping.resolver.tick();
        let expected = twin.resolver.tick();
        // The model's views take far longer than both managers', and are not needed here.
        skipping.model.tick = tick;
        twin.model.tick = tick;

        for (viewer, its_twin) in &viewers {
            assert_eq!(read_all(viewer), read_all(its_twin), "{viewer:?}");
        }
        // Views that are held for a while make the resolver write to spares of every age.
        if let Some((viewer, _)) = viewers.first().filter(|_| rng.bool()) {
            held.push((viewer.view(), entries_of(&viewer.view())));
        }
        held.retain(|(view, entries)| {
            assert_eq!(entries_of(view), *entries, "a held view changed");
            rng.u8(..3) > 0
        });

        let counts = |report: &TickReport| (report.capped(), report.enters(), report.exits());
        assert_eq!(counts(&report), counts(&expected), "tick {tick}");
        assert!([0, expected.players() as u64].contains(&expected.resolved()));
        kept += expected.resolved() - report.resolved();
        all += expected.resolved();
    }
    (kept, all)
}

#[test]
fn a_kept_view_is_just_what_resolving_it_would_give() {
    for (kind, count) in
        [(Kind::Quiet, 24), (Kind::Still, 40), (Kind::Extreme, 30), (Kind::WalledAndStill, 100)]
    {
        let mut kept = 0;
        let mut all = 0;
        for seed in seeds(count) {
            let chains = if seed % 3 == 0 { Chains::Random } else { Chains::Usual };
            let (own_kept, own_all) = compare_with_twin(Scenario::new(seed, kind, chains));
            kept += own_kept;
            all += own_all;
        }
        assert!(10 * kept > all, "{kind:?} worlds kept only {kept} views of {all}");
    }
}
