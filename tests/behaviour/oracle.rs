//! Random worlds, checked against a brute-force model. `PURVIEW_SEEDS` sets how many.

pub mod model;
pub mod writes;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex};

use purview::*;

use self::model::{Life, Model, Sight};
use self::writes::Run;

pub const TICKS: u64 = 24;

pub fn seeds(default: u64) -> impl Iterator<Item = u64> {
    let count = std::env::var("PURVIEW_SEEDS").map_or(default, |count| count.parse().unwrap());
    // Shown only for a failed test, where the last line names the seed.
    (0..count).inspect(|seed| println!("seed {seed}"))
}

pub fn sight(seen: Seen<'_, u32>) -> Sight {
    let at = seen.position().to_array();
    Sight {
        id: seen.id().0,
        at,
        distance: seen.distance(),
        priority: seen.priority(),
        data: *seen.data(),
    }
}

/// What the model said of one tick.
struct Truth {
    model: Model,
    views: BTreeMap<u64, Vec<Sight>>,
}

/// A client that reads when it likes. It holds lives, so a missed re-entry shows.
struct Reader {
    viewer: Viewer<u32>,
    /// Each with its parent and the tick that added it.
    held: BTreeMap<u64, (Life, Option<u64>, u64)>,
}

impl Reader {
    fn apply(&mut self, delta: &Delta<u32>, truth: &Truth, is_merged: bool) {
        let (history, player) = (&truth.model.history, self.viewer.player().0);
        for exit in delta.exited() {
            let id = exit.id().0;
            let (_, _, added) = self.held.remove(&id).expect("an exit needs an enter");
            assert!(
                self.held.values().all(|held| held.1 != Some(id)),
                "a parent left before its child"
            );
            let exists = history.get(&id).is_some_and(|now| now.1 == added);
            assert!(is_merged || exists == (exit.reason() == ExitReason::Hidden), "{exit:?}");
        }
        for seen in delta.entered() {
            let (id, parent) = (seen.id().0, seen.parent().map(|parent| parent.0));
            assert!(
                is_merged || truth.views[&player].contains(&sight(seen)),
                "{seen:?} is not of its tick"
            );
            assert!(
                parent.is_none_or(|parent| self.held.contains_key(&parent)),
                "a child came before its parent"
            );
            assert!(
                self.held.insert(id, (truth.model.life(id), parent, history[&id].1)).is_none(),
                "entered twice"
            );
        }
        assert_eq!(self.lives(), truth.model.people[&player].previous);
    }

    fn lives(&self) -> BTreeSet<Life> {
        self.held.values().map(|held| held.0).collect()
    }
}

fn check_views_and_deltas(mut run: Run) {
    let (mut truths, mut readers) = (Vec::new(), BTreeMap::new());
    for tick in 1..=TICKS {
        let is_settling = tick > TICKS - 2;
        for viewer in if is_settling { Vec::new() } else { run.write() } {
            readers.insert(viewer.player().0, Reader { viewer, held: BTreeMap::new() });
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
            if *player == 0 || tick == TICKS {
                assert_eq!(reader.lives(), run.model.people[player].previous);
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
        assert_eq!(stats.subscriptions(), people.map(|person| person.zones.len()).sum::<usize>());
    }
}

#[test]
fn views_and_deltas_match_at_every_vector_level_and_worker_count() {
    for seed in seeds(60) {
        for (level, workers) in VectorLevel::available()
            .into_iter()
            .zip([1, 2, 3].into_iter().cycle().skip(seed as usize))
        {
            check_views_and_deltas(Run::new(seed, level, workers, Source::standard()));
        }
    }
}

#[test]
fn the_all_entities_source_gives_the_same_views() {
    seeds(60).for_each(|seed| {
        check_views_and_deltas(Run::new(seed, VectorLevel::best(), 1, Source::all()))
    });
}

#[test]
fn explain_resolve_decide_and_observers_agree_for_every_pair() {
    let mut reasons = HashSet::new();
    for seed in seeds(60) {
        let mut run = Run::new(seed, VectorLevel::best(), 1, Source::standard());
        for _ in 0..TICKS {
            run.write();
            run.resolver.tick();
            let (views, model) = (run.model.tick(), &run.model);
            let (chain, world) = (run.resolver.chain(), run.resolver.world());
            for (&player, view) in &views {
                let ranked: Vec<_> =
                    model.observed(player).iter().map(|sight| EntityId(sight.id)).collect();
                let mut observed = Vec::new();
                let counts = chain.resolve(world, PlayerId(player), &mut observed).unwrap();
                assert!(observed.iter().eq(ranked.iter().collect::<BTreeSet<_>>()));
                assert_eq!(counts.considered() - counts.hidden(), ranked.len());

                for &id in model.things.keys() {
                    let explanation = run.resolver.explain(PlayerId(player), EntityId(id));
                    let (is_observed, cause) = model.verdict(player, id);
                    let is_visible = view.iter().any(|sight| sight.id == id);
                    let cause = if is_observed && !is_visible { Reason::Capped } else { cause };
                    let rank =
                        ranked.iter().position(|ranked| ranked.0 == id).map(|place| place + 1);
                    assert_eq!(
                        (explanation.is_visible(), explanation.reason(), explanation.rank()),
                        (is_visible, &cause, rank)
                    );
                    assert_eq!(is_visible, rank.is_some_and(|rank| rank <= model.cap_of(player)));
                    assert_eq!(
                        chain.decide(world, PlayerId(player), EntityId(id)).unwrap()
                            == Interest::Observed,
                        is_observed
                    );
                    reasons.insert(std::mem::discriminant(&cause));
                }
            }
            for &id in model.things.keys() {
                let seeing =
                    views.iter().filter(|(_, view)| view.iter().any(|sight| sight.id == id));
                assert_eq!(
                    run.manager.observers(EntityId(id)),
                    seeing.map(|(&player, _)| PlayerId(player)).collect::<Vec<_>>()
                );
            }
        }
    }
    assert_eq!(reasons.len(), 9, "the runs should reach every reason that the standard chain has");
}

#[test]
fn entity_and_observer_events_are_the_net_change_between_ticks() {
    for seed in seeds(40) {
        let mut run = Run::new(seed, VectorLevel::best(), 2, Source::standard());
        let heard = Arc::new(Mutex::new(Vec::new()));
        for kind in [
            EventKind::EntityRemoved,
            EventKind::EntityAdded,
            EventKind::LastObserver,
            EventKind::FirstObserver,
        ] {
            let heard = heard.clone();
            run.manager.on(kind, move |event| heard.lock().unwrap().push(event.clone())).detach();
        }
        let (mut live, mut watched) = (BTreeSet::new(), BTreeSet::new());
        for _ in 0..TICKS {
            run.write();
            run.resolver.tick();
            let views = run.model.tick();
            let with_added = |id: u64| (EntityId(id), run.model.history[&id].1);
            let live_now: BTreeSet<_> = run.model.things.keys().map(|&id| with_added(id)).collect();
            let watched_now: BTreeSet<_> =
                views.values().flatten().map(|sight| with_added(sight.id)).collect();
            let expected: Vec<_> = (live
                .difference(&live_now)
                .map(|life: &(EntityId, u64)| Event::EntityRemoved(life.0)))
            .chain(live_now.difference(&live).map(|life| Event::EntityAdded(life.0)))
            .chain(
                watched
                    .difference(&watched_now)
                    .map(|life: &(EntityId, u64)| Event::LastObserver(life.0)),
            )
            .chain(watched_now.difference(&watched).map(|life| Event::FirstObserver(life.0)))
            .collect();
            assert_eq!(std::mem::take(&mut *heard.lock().unwrap()), expected);
            (live, watched) = (live_now, watched_now);
        }
    }
}
