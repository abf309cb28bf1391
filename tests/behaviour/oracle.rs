//! Random worlds, checked against a brute-force model. `PURVIEW_SEEDS` sets how many.

mod chains;
mod events;
mod explanations;
pub mod family;
mod id_map;
pub mod model;
mod mounts;
mod queries;
mod rebuilding;
pub mod scenario;
mod sight;
mod skipping;
pub mod writes;

use std::collections::{BTreeMap, BTreeSet};

use purview::*;

use self::family::{Family, Lists};
use self::model::{Life, Model, Sight};
use self::scenario::{Chains, Kind, Scenario};
use self::writes::Run;

pub fn seeds(default: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("PURVIEW_SEEDS").map_or(default, |count| count.parse().unwrap());
    // Shown only for a failed test, where the last line names the seed.
    (0..count).inspect(|seed| println!("seed {seed}"))
}

pub fn sight(seen: Seen<'_, u32>) -> Sight {
    assert!(seen.has_moved() && seen.parts() == seen.readable_parts(), "all is lacking here");
    let at = seen.position().to_array();
    Sight {
        id: seen.id().0,
        at,
        distance: seen.distance(),
        priority: seen.priority(),
        data: *seen.data(),
        readable: seen.readable_parts().bits(),
    }
}

fn by_id(sights: impl Iterator<Item = Sight>) -> Vec<Sight> {
    let mut sights: Vec<_> = sights.collect();
    sights.sort_by_key(|sight| sight.id);
    sights
}

/// What the model said of one tick.
struct Truth {
    model: Model,
    views: BTreeMap<u64, Vec<Sight>>,
}

/// A client that reads when it likes. It holds lives, so a missed re-entry shows.
struct Reader {
    viewer: Viewer<u32>,
    /// Each with the tick that added it.
    held: BTreeMap<u64, (Life, u64)>,
    family: Family,
}

impl Reader {
    fn apply(&mut self, delta: &Delta<u32>, truth: &Truth, is_merged: bool) {
        let (history, player) = (&truth.model.history, self.viewer.player().0);
        let lists = Lists {
            detached: delta.detached(),
            exits: delta.exited(),
            enters: delta.entered().collect(),
            attached: delta.attached(),
        };
        self.family.apply(lists, &truth.model);
        for exit in delta.exited() {
            let id = exit.id().0;
            let (_, added) = self.held.remove(&id).unwrap();
            let exists = history.get(&id).is_some_and(|now| now.1 == added);
            assert!(is_merged || exists == (exit.reason() == ExitReason::Hidden), "{exit:?}");
        }
        for seen in delta.entered() {
            let id = seen.id().0;
            assert!(
                is_merged || truth.views[&player].contains(&sight(seen)),
                "{seen:?} is not of its tick"
            );
            self.held.insert(id, (truth.model.life(id), history[&id].1));
        }
        assert_eq!(self.lives(), truth.model.people[&player].previous);
    }

    fn lives(&self) -> BTreeSet<Life> {
        self.held.values().map(|held| held.0).collect()
    }
}

fn check_views_and_deltas(scenario: Scenario) {
    let ticks = scenario.ticks();
    let mut run = Run::new(scenario);
    let (mut truths, mut readers) = (Vec::new(), BTreeMap::new());
    for tick in 1..=ticks {
        let is_settling = tick > ticks - 2;
        for viewer in if is_settling { Vec::new() } else { run.write() } {
            let reader = Reader { viewer, held: BTreeMap::new(), family: Family::default() };
            readers.insert(reader.viewer.player().0, reader);
        }
        readers.retain(|player, _| run.model.people.contains_key(player));
        run.resolver.tick();
        truths.push(Truth { views: run.model.tick(), model: run.model.clone() });

        for (player, reader) in &mut readers {
            let view = reader.viewer.view();
            assert_eq!(view.tick(), tick);
            assert_eq!(
                view.iter().map(sight).collect::<Vec<_>>(),
                truths[tick as usize - 1].views[player],
                "tick {tick}, player {player}"
            );
            assert_eq!(
                by_id(view.iter_unordered().map(sight)),
                by_id(truths[tick as usize - 1].views[player].iter().cloned()),
                "unordered, tick {tick}, player {player}"
            );
            // Player 0 always reads; the others stall until their channels are full.
            let roll = if *player == 0 || is_settling { 0 } else { run.rng.u8(..8) };
            let deltas: Vec<_> = match roll {
                0 => reader.viewer.deltas().try_iter().collect(),
                1 => reader.viewer.visibility_changes().into_iter().collect(),
                _ => continue,
            };
            deltas.iter().for_each(|delta| {
                reader.apply(delta, &truths[delta.tick() as usize - 1], roll == 1)
            });
            if *player == 0 || tick == ticks {
                assert_eq!(reader.lives(), run.model.people[player].previous);
                reader.family.apply(Lists::default(), &run.model);
            }
        }
        let (stats, people) = (run.manager.stats(), run.model.people.values());
        assert_eq!(
            (stats.entities(), stats.players(), stats.zones()),
            (run.model.things.len(), people.len(), run.model.zones.len())
        );
        assert_eq!(
            stats.overrides(),
            people.clone().map(|person| person.overrides.len()).sum::<usize>()
        );
        assert_eq!(stats.occluders(), run.model.occluders.len());
        assert_eq!(stats.subscriptions(), people.map(|person| person.zones.len()).sum::<usize>());
    }
}

fn check_runs(kind: Kind, chains: Chains, count: u64) {
    for seed in seeds(count) {
        check_views_and_deltas(Scenario::new(seed, kind, chains));
    }
}

#[test]
fn views_and_deltas_match_at_every_vector_level_and_worker_count() {
    for seed in seeds(60) {
        let worker_counts = [1, 2, 3].into_iter().cycle().skip(seed as usize);
        for (level, workers) in VectorLevel::available().into_iter().zip(worker_counts) {
            let scenario = Scenario::new(seed, Kind::Busy, Chains::Usual);
            check_views_and_deltas(Scenario { level, workers, ..scenario });
        }
    }
}

#[test]
fn the_all_entities_source_gives_the_same_views() {
    check_runs(Kind::Busy, Chains::AllEntities, 60);
}

#[test]
fn views_match_under_random_chains() {
    check_runs(Kind::Busy, Chains::Random, 120);
}

#[test]
fn views_match_when_several_workers_search_a_grid_of_many_cells() {
    check_runs(Kind::Wide, Chains::Usual, 4);
    check_runs(Kind::Wide, Chains::Random, 7);
}

#[test]
fn views_match_in_worlds_that_are_mostly_still() {
    check_runs(Kind::Still, Chains::Usual, 20);
    check_runs(Kind::Still, Chains::Random, 20);
}

#[test]
fn views_and_deltas_match_while_entities_mount_and_dismount() {
    check_runs(Kind::Mounted, Chains::Usual, 60);
    check_runs(Kind::Mounted, Chains::Random, 20);
}

#[test]
fn views_and_deltas_match_with_line_of_sight_at_every_vector_level_and_worker_count() {
    for (kind, count) in [(Kind::Walled, 48), (Kind::WalledAndStill, 36)] {
        for seed in seeds(count) {
            let chains = if seed % 5 == 0 { Chains::Random } else { Chains::Usual };
            check_views_and_deltas(Scenario {
                is_local: true,
                ..Scenario::new(seed, kind, chains)
            });
        }
    }
}

#[test]
fn views_match_through_every_timed_upkeep() {
    check_runs(Kind::Long, Chains::Usual, 2);
    check_runs(Kind::Long, Chains::Random, 2);
}

#[test]
fn views_match_at_extreme_settings() {
    check_runs(Kind::Extreme, Chains::Usual, 120);
    check_runs(Kind::Extreme, Chains::Random, 40);
}

#[test]
fn views_match_when_rules_are_local() {
    let runs = [(Kind::Still, 30), (Kind::Busy, 40), (Kind::Crowded, 16), (Kind::Long, 1)];
    for (kind, count) in runs {
        for seed in seeds(count) {
            let chains = if seed % 2 == 0 { Chains::Usual } else { Chains::Random };
            let scenario = Scenario::new(seed, kind, chains);
            check_views_and_deltas(Scenario { is_local: true, ..scenario });
        }
    }
}
