//! A frame's queries against a scan of the model, on fresh frames and on those held for a while.

use std::collections::BTreeMap;

use fastrand::Rng;
use purview::*;

use super::model::{Model, Point, Sight, distance};
use super::scenario::{Chains, EXTREME_DISTANCES, Kind, Scenario, pick};
use super::writes::Run;
use super::{seeds, sight};

/// An id, a position, a distance and a payload.
type Hit = (u64, Point, f32, u32);

fn hit(nearby: &Nearby<'_, u32>) -> Hit {
    (nearby.id().0, nearby.position().to_array(), nearby.distance(), *nearby.data())
}

impl Model {
    fn within(&self, scene: Option<u64>, at: Point, radius: f32) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (&id, thing) in self.things.iter() {
            let Some(root) = self.root(id) else { continue };
            let distance = (distance(root.at, at) - root.radius).max(0.0);
            if (root.scene.is_none() || root.scene == scene) && distance <= radius {
                hits.push((id, root.at, distance, thing.data));
            }
        }
        hits.sort_by(|a, b| a.2.total_cmp(&b.2));
        hits
    }

    fn players_within(&self, scene: Option<u64>, at: Point, radius: f32) -> Vec<(PlayerId, f32)> {
        let mut players = Vec::new();
        for (&id, person) in self.people.iter().filter(|(_, person)| person.is_active()) {
            let distance = self.distance_to_point(person, scene, at);
            players.extend(distance.filter(|&own| own <= radius).map(|own| (PlayerId(id), own)));
        }
        players.sort_by(|a, b| a.1.total_cmp(&b.1));
        players
    }
}

/// A frame, with what the model said of its tick.
struct Held {
    frame: Frame<u32>,
    model: Model,
    views: BTreeMap<u64, Vec<Sight>>,
}

impl Held {
    /// Returns how many entities and how many players were found.
    fn check_queries(&self, rng: &mut Rng, at: Point) -> [usize; 2] {
        let Self { frame, model, .. } = self;
        let scene = pick(rng, &[None, Some(0), Some(1), Some(2)]);
        let everything = model.within(scene, at, f32::INFINITY);
        let radius = match rng.u8(..4) {
            0 => pick(rng, &EXTREME_DISTANCES),
            1 => rng.f32() * 40.0,
            // An entity then lies exactly on the edge.
            _ => rng.choice(&everything).map_or(0.0, |hit| hit.2),
        };
        let query = format!("{scene:?}, {at:?}, {radius} in tick {}", model.tick);
        let id_of_scene = scene.map(SceneId);

        let expected = model.within(scene, at, radius);
        let found = frame.within(id_of_scene, at, radius);
        assert_eq!(found.map(|nearby| hit(&nearby)).collect::<Vec<_>>(), expected, "{query}");

        let one_in = pick(rng, &[1, 3, 40, 5000]);
        let answer = expected.iter().position(|hit| hit.3 % one_in == one_in - 1);
        let mut asked = Vec::new();
        let nearest = frame.nearest(id_of_scene, at, radius, |nearby| {
            asked.push(hit(nearby));
            nearby.data() % one_in == one_in - 1
        });
        assert_eq!(nearest.as_ref().map(hit), answer.map(|place| expected[place]), "{query}");
        assert_eq!(asked, expected[..answer.map_or(expected.len(), |place| place + 1)], "{query}");

        let players: Vec<_> = frame.players_within(id_of_scene, at, radius).collect();
        assert_eq!(players, model.players_within(scene, at, radius), "{query}");
        [expected.len(), players.len()]
    }

    fn check_entity(&self, id: u64) {
        let entity = self.frame.entity(EntityId(id));
        assert_eq!(
            entity.as_ref().map(|entity| (*entity.data(), entity.parent())),
            self.model.things.get(&id).map(|thing| (thing.data, thing.parent.map(EntityId)))
        );
        if let Some(root) = self.model.root(id) {
            let entity = entity.unwrap();
            assert_eq!(
                (entity.position().to_array(), entity.scene(), entity.radius()),
                (root.at, root.scene.map(SceneId), root.radius)
            );
        }
        let mut observers = Vec::new();
        for (player, view) in &self.views {
            if self.model.people[player].is_active() && view.iter().any(|sight| sight.id == id) {
                observers.push(PlayerId(*player));
            }
        }
        assert_eq!(self.frame.observers(EntityId(id)), observers);
    }

    fn check_view(&self, player: u64) {
        let view = self.frame.view(PlayerId(player));
        let sights = |view: &View<u32>| view.iter().map(sight).collect::<Vec<_>>();
        assert_eq!(view.as_ref().map(sights).as_ref(), self.views.get(&player));

        let Some(view) = view else { return };
        let all = |view: &View<u32>| {
            let entries = view.iter().map(|seen| (sight(seen), seen.parent(), seen.version()));
            (view.tick(), view.len(), entries.collect::<Vec<_>>())
        };
        assert_eq!(all(&view.compact()), all(&view));
        assert_eq!(all(&view.compact().compact()), all(&view));
    }
}

/// Adds the entities and the players that were found to `found`.
fn check_frames(scenario: Scenario, found: &mut [usize; 2]) {
    let mut rng = Rng::with_seed(scenario.seed);
    let mut run = Run::new(scenario);
    let mut held = Vec::new();
    for tick in 1..=run.scenario.ticks() {
        run.write();
        run.resolver.tick();
        let views = run.model.tick();
        held.push(Held { frame: run.manager.frame(), model: run.model.clone(), views });
        assert_eq!(run.manager.frame().tick(), tick);

        // Frames that are held, or never asked, give the resolver indexes of every age to mend.
        for own in &held {
            for _ in 0..pick(&mut rng, &[0, 0, 4]) {
                let on_a_thing = own.model.root(run.entity_id()).filter(|_| rng.bool());
                let at = on_a_thing.map_or_else(|| run.point(), |root| root.at);
                let [entities, players] = own.check_queries(&mut rng, at);
                *found = [found[0] + entities, found[1] + players];
                own.check_entity(run.entity_id());
                own.check_view(rng.u64(..8));
            }
        }
        held.retain(|_| rng.bool());
    }
}

#[test]
fn queries_match_in_every_kind_of_world() {
    use Kind::*;
    let runs = [(Busy, 20), (Extreme, 40), (Mounted, 30), (Still, 8), (Crowded, 4), (Wide, 1)];
    for (kind, count) in runs {
        let mut found = [0, 0];
        for seed in seeds(count) {
            let chains = if seed % 3 == 2 { Chains::Random } else { Chains::Usual };
            let scenario = Scenario { is_local: true, ..Scenario::new(seed, kind, chains) };
            check_frames(scenario, &mut found);
        }
        assert!(found[0] > 100 && found[1] > 20, "{kind:?} worlds gave only {found:?}");
    }
}
