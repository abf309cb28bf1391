//! Line of sight on real levels, which are read from the folder that `PURVIEW_MAPS` names.

use purview::*;
use purview_benches::measure::{Flags, median, timed};
use purview_benches::sight::level::{Level, Point, add, occluder_of, sight};
use purview_benches::sight::rays::casters;
use purview_benches::sight::stage::Stage;
use purview_benches::sight::tile_map::TileMap;
use purview_benches::sight::walk::walk;
use serde_json::json;

const TICKS: usize = 128;
const MATCH_PLAYERS: usize = 100;
const WORLD_PLAYERS: usize = 10_000;

/// `None` if its level is missing.
type Case = fn() -> Option<Outcome>;

const CASES: [(&str, Case); 12] = [
    ("dungeon", || Some(against_rays(&Level::load("dungeon.obj")?, 1.0))),
    ("arena", || Some(against_rays(&Level::load("arena.obj")?, 0.5))),
    ("dungeon-sent", || Some(sent(&Level::load("dungeon.obj")?, 16.0))),
    ("arena-sent", || Some(sent(&Level::load("arena.obj")?, 10.0))),
    ("larger", || Some(with_more_triangles(&Level::load("dungeon.obj")?, copied))),
    ("finer", || Some(with_more_triangles(&Level::load("dungeon.obj")?, subdivided))),
    ("tiles", || Some(on_tiles(&TileMap::load("den520d.map", 1)?, 7.2))),
    ("tiles-far", || Some(on_tiles(&TileMap::load("den520d.map", 4)?, 35.0))),
    ("still", || Some(one_step(&TileMap::load("den520d.map", 1)?))),
    ("door", || Some(one_door(&TileMap::load("den520d.map", 1)?))),
    ("crates", || Some(crates(&TileMap::load("den520d.map", 1)?))),
    ("team", || Some(team(&TileMap::load("den520d.map", 1)?))),
];

struct Outcome {
    value: f64,
    against: f64,
    /// The most that the first may be, in multiples of the second.
    target: Option<f64>,
    description: String,
}

/// The median of each job's milliseconds, as they take turns at each tick's places.
fn in_turns<const N: usize>(
    ticks: &[Vec<Point>],
    mut run: impl FnMut(&[Point]) -> [f64; N],
) -> [f64; N] {
    let times: Vec<[f64; N]> = ticks.iter().map(|places| run(places)).collect();
    std::array::from_fn(|job| median(times.iter().map(|times| times[job])))
}

fn against_rays(level: &Level, target: f64) -> Outcome {
    let ticks = walk(level, MATCH_PLAYERS, TICKS);
    let casters = casters(&level.triangles);
    let trials = casters.iter().map(|caster| {
        let [time] = in_turns(&ticks[..9], |places| [timed(|| caster.run(places)).1]);
        (caster, time)
    });
    let (peer, _) = trials.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();

    let mut ours = Stage::new(&ticks[0], f32::INFINITY, Some(level.occluder()));
    let [value, against] =
        in_turns(&ticks, |places| [ours.run(places), timed(|| peer.run(places)).1]);
    let description = format!(
        "ms of a tick, against 17 rays a pair by {}. They send {} and {} entries",
        peer.name(),
        ours.entries,
        peer.run(&ticks[TICKS - 1]),
    );
    Outcome { value, against, target: Some(target), description }
}

fn sent(level: &Level, most_percent: f64) -> Outcome {
    Outcome {
        value: 100.0 * level.share_sent_of_hidden(60_000),
        against: most_percent,
        target: Some(1.0),
        description: "% of the hidden pairs that are sent, against the most allowed".into(),
    }
}

fn with_more_triangles(level: &Level, multiply: fn([Point; 3]) -> Vec<[Point; 3]>) -> Outcome {
    let ticks = walk(level, MATCH_PLAYERS, TICKS / 2);
    let triangles: Vec<_> = level.triangles.iter().copied().flat_map(multiply).collect();
    let (occluder, build_time) = timed(|| occluder_of(&triangles));
    let mut more = Stage::new(&ticks[0], f32::INFINITY, Some(occluder));
    let mut plain = Stage::new(&ticks[0], f32::INFINITY, Some(level.occluder()));
    let [value, against] = in_turns(&ticks, |places| [more.run(places), plain.run(places)]);
    let description = format!(
        "ms of a tick with {} triangles, built in {build_time:.0} ms, against {}. They send {} and {} entries",
        triangles.len(),
        level.triangles.len(),
        more.entries,
        plain.entries,
    );
    Outcome { value, against, target: None, description }
}

/// Makes a level of 10 by 10 copies, with the first in the middle.
fn copied(triangle: [Point; 3]) -> Vec<[Point; 3]> {
    let shift = |steps: i32| (steps - 5) as f32 * 128.0;
    let shifts = (0..100).map(|copy| [shift(copy % 10), 0.0, shift(copy / 10)]);
    shifts.map(|shift| triangle.map(|corner| add(corner, shift))).collect()
}

/// Cuts a triangle into 100. The products are exact, so two neighbours agree on their edge's points.
fn subdivided([a, b, c]: [Point; 3]) -> Vec<[Point; 3]> {
    let point = |i: u8, j: u8| {
        [0, 1, 2].map(|axis| {
            let terms = [(a, 10 - i - j), (b, i), (c, j)];
            let terms = terms.map(|(corner, weight)| f64::from(corner[axis]) * f64::from(weight));
            (terms.iter().sum::<f64>() / 10.0) as f32
        })
    };
    let mut parts = Vec::new();
    for (i, j) in (0..10).flat_map(|i| (0..10 - i).map(move |j| (i, j))) {
        parts.push([point(i, j), point(i + 1, j), point(i, j + 1)]);
        if i + j < 9 {
            parts.push([point(i + 1, j), point(i + 1, j + 1), point(i, j + 1)]);
        }
    }
    parts
}

fn on_tiles(map: &TileMap, view_distance: f32) -> Outcome {
    let ticks = walk(map, WORLD_PLAYERS, TICKS / 2);
    let mut ours = Stage::new(&ticks[0], view_distance, Some(map.occluder()));
    let mut blind = Stage::new(&ticks[0], view_distance, None);
    let [value, against] = in_turns(&ticks, |places| [ours.run(places), blind.run(places)]);
    let [seen, in_range] = [ours.entries, blind.entries].map(|all| all / WORLD_PLAYERS);
    let description = format!(
        "ms of a tick, against one without sight. A player sees {seen} of {in_range} in range"
    );
    Outcome { value, against, target: Some(4.0), description }
}

fn one_step(map: &TileMap) -> Outcome {
    let ticks = walk(map, WORLD_PLAYERS, TICKS);
    let mut ours = Stage::new(&ticks[0], 7.2, Some(map.occluder()));
    let mut blind = Stage::new(&ticks[0], 7.2, None);
    let [value, against] =
        in_turns(&ticks, |places| [ours.run(&places[..1]), blind.run(&places[..1])]);
    let description =
        "ms of a tick in which one of 10,000 players moves, against one without sight";
    Outcome { value, against, target: None, description: description.into() }
}

fn one_door(map: &TileMap) -> Outcome {
    let ticks = walk(map, WORLD_PLAYERS, TICKS);
    let mut ours = Stage::new(&ticks[0], 7.2, Some(map.occluder()));
    let [x, _, z] = ticks[0][1];
    let mut is_shut = false;
    let [value, against] = in_turns(&ticks, |places| {
        is_shut = !is_shut;
        ours.manager.set_tile(OccluderId(0), [x as usize, z as usize], is_shut).unwrap();
        [ours.tick(), ours.run(&places[..1])]
    });
    let description = "ms of a tick in which one tile changes, against one in which a player moves";
    Outcome { value, against, target: None, description: description.into() }
}

/// One crate moves in every tick, so their index is never at rest.
fn crates(map: &TileMap) -> Outcome {
    let ticks = walk(map, 1000, TICKS);
    let crate_at = |at: Point| Occluder::cuboid(at, [0.3, 3.0, 0.3]).unwrap();
    let mut stages = [10_000, 100].map(|crates| {
        let stage = Stage::new(&ticks[0], 7.2, Some(map.occluder()));
        let mut rng = fastrand::Rng::with_seed(3);
        for id in 1..=crates {
            let at = [256.0 * rng.f32(), 0.0, 256.0 * rng.f32()];
            stage.manager.set_occluder(OccluderId(id), crate_at(at)).unwrap();
        }
        stage
    });
    let [value, against] = in_turns(&ticks, |places| {
        stages.each_mut().map(|stage| {
            stage.manager.set_occluder(OccluderId(1), crate_at(add(places[0], [2.0; 3]))).unwrap();
            stage.run(places)
        })
    });
    let description = "ms of a tick with 1,000 players among 10,000 cuboids, against 100";
    Outcome { value, against, target: None, description: description.into() }
}

fn team(map: &TileMap) -> Outcome {
    const TEAM: u64 = 500;
    let ticks = walk(map, 2 * TEAM as usize, TICKS);
    let [mut sharing, mut alone] =
        [(); 2].map(|()| Stage::new(&ticks[0], 20.0, Some(map.occluder())));
    for id in 0..TEAM {
        let spots = |entity: Entity| entity.spots_for(GroupId(1), 20.0, sight());
        sharing.manager.modify_entity(EntityId(id), spots).unwrap();
        sharing.manager.join_group(PlayerId(id), GroupId(1)).unwrap();
    }
    let [time, time_alone] = in_turns(&ticks, |places| [sharing.run(places), alone.run(places)]);
    let description = format!(
        "shafts tested when {TEAM} of 1,000 players share their vision, against none. That takes {} \
         more searches, and {time:.2} ms against {time_alone:.2} for {} entries against {}",
        sharing.report.spotter_searches(),
        sharing.entries,
        alone.entries,
    );
    let [value, against] = [sharing, alone].map(|stage| stage.report.sight_tests() as f64);
    Outcome { value, against, target: Some(1.5), description }
}

fn main() {
    let flags = Flags::read(&CASES.map(|(name, _)| name));
    for (name, case) in CASES.iter().filter(|(name, _)| flags.names.iter().any(|own| own == name)) {
        let Some(Outcome { value, against, target, description }) = case() else {
            eprintln!("Set PURVIEW_MAPS to the folder of levels that docs/performance.md names.");
            std::process::exit(2);
        };
        let ratio = value / against;
        let verdict = match target {
            Some(target) if ratio <= target => format!(", target {target}×, met"),
            Some(target) => format!(", target {target}×, missed"),
            None => String::new(),
        };
        flags.print(
            json!({
                "case": name, "description": description, "value": value, "against": against,
                "ratio": ratio, "target": target,
            }),
            format!(
                "{name}: {ratio:.2}×{verdict} ({value:.3} against {against:.3}): {description}"
            ),
        );
    }
}
