//! No late reveal: whatever the eye could come to see has been sent. This casts plain rays between
//! points that can be reached, and knows nothing of shafts or sheets.

#[path = "../../../benches/src/sight/level.rs"]
mod level;
#[path = "../../../benches/src/sight/tile_map.rs"]
mod tile_map;
#[path = "../../../benches/src/sight/walk.rs"]
mod walk;

use fastrand::Rng;
use purview::*;

use self::level::{BODY_HALF_SIZE, BODY_OFFSET, EYE_OFFSET, EYE_REACH, Level, Point, add};
use self::tile_map::TileMap;
use self::walk::{Terrain, walk};
use crate::oracle::seeds;
use crate::support::builder;

const PLAYERS: usize = 16;

/// A point of a box that two straight moves lead to from its centre. Most are on its sides.
fn reachable(level: &Level, centre: Point, half_size: Point, rng: &mut Rng) -> Point {
    let mut at = centre;
    for _ in 0..2 {
        let offset = half_size.map(|half| half * (4.0 * rng.f32() - 2.0).clamp(-0.999, 0.999));
        if level.is_clear(at, add(centre, offset)) {
            at = add(centre, offset);
        }
    }
    at
}

/// How often a pair that was not sent proved to be in sight after all.
#[derive(Debug, Default)]
struct Tally {
    withheld: usize,
    late_reveals: usize,
    /// The same, for an eye that goes farther than its box says. Finding some shows that the rays
    /// come near enough to matter.
    after_overstepping: usize,
}

impl Tally {
    /// Players run about, so that kept proofs are put to use. `truth` has the occluder's surfaces.
    fn add_match(
        &mut self,
        terrain: &impl Terrain,
        truth: &Level,
        occluder: Occluder,
        ticks: usize,
    ) {
        let settings = builder().view_distance(f32::INFINITY);
        let (manager, mut resolver) = settings.build().unwrap();
        manager.set_occluder(OccluderId(0), occluder).unwrap();
        let join = |id| {
            let player = Player::following(EntityId(id)).with_sight(level::sight());
            manager.register_player(PlayerId(id), player).unwrap()
        };
        let viewers = Vec::from_iter((0..PLAYERS as u64).map(join));

        let mut rng = Rng::with_seed(self.withheld as u64);
        for places in walk(terrain, PLAYERS, ticks) {
            for (id, &at) in (0..).zip(&places) {
                manager.update_entity(EntityId(id), level::figure(at)).unwrap();
            }
            resolver.tick();
            for (viewer, &from) in viewers.iter().zip(&places) {
                let view = viewer.view();
                for (_, &to) in (0..).zip(&places).filter(|&(id, _)| !view.contains(EntityId(id))) {
                    self.add_pair(truth, from, to, &mut rng);
                }
            }
        }
    }

    fn add_pair(&mut self, truth: &Level, from: Point, to: Point, rng: &mut Rng) {
        let mut is_in_sight = |reach: Point| {
            let eye = reachable(truth, add(from, EYE_OFFSET), reach, rng);
            truth.is_clear(eye, reachable(truth, add(to, BODY_OFFSET), BODY_HALF_SIZE, rng))
        };
        self.withheld += 1;
        self.late_reveals += usize::from((0..3).any(|_| is_in_sight(EYE_REACH)));
        self.after_overstepping += usize::from(is_in_sight(EYE_REACH.map(|half| 2.5 * half)));
    }

    #[track_caller]
    fn assert_kept(&self) {
        assert_eq!(self.late_reveals, 0);
        assert!(self.withheld > 5000 && self.after_overstepping > 0, "{self:?}");
    }
}

fn halves([a, b, c, d]: [Point; 4]) -> [[Point; 3]; 2] {
    [[a, b, c], [a, c, d]]
}

fn upright([from, to]: [[f32; 2]; 2], height: f32) -> [[Point; 3]; 2] {
    let at = |[x, z]: [f32; 2], y: f32| [x, y, z];
    halves([at(from, -1.0), at(to, -1.0), at(to, height), at(from, height)])
}

fn floor() -> [[Point; 3]; 2] {
    halves([[0.0, 0.0, 0.0], [0.0, 0.0, 40.0], [40.0, 0.0, 40.0], [40.0, 0.0, 0.0]])
}

/// Crooked lines that cross each other, of which some close on themselves.
fn random_walls(rng: &mut Rng) -> Vec<[[f32; 2]; 2]> {
    let mut walls = Vec::new();
    for _ in 0..8 {
        let start = [40.0 * rng.f32(), 40.0 * rng.f32()];
        let mut from = start;
        for _ in 0..rng.u8(1..5) {
            let to = from.map(|coordinate| coordinate + 24.0 * (rng.f32() - 0.5));
            walls.push([from, to]);
            from = to;
        }
        walls.extend(rng.bool().then_some([from, start]));
    }
    walls
}

/// Walls of several heights, with holes, duplicates and cracks.
fn messy_level(rng: &mut Rng) -> Level {
    let height = |rng: &mut Rng| [1.5, 2.2, 6.0, 6.0, 6.0, 6.0][rng.usize(..6)];
    let walls = random_walls(rng).into_iter();
    let mut triangles = Vec::from_iter(walls.flat_map(|wall| upright(wall, height(rng))));
    for _ in 0..3 {
        triangles.swap_remove(rng.usize(..triangles.len()));
        triangles.push(triangles[rng.usize(..triangles.len())]);
        let cracked = rng.usize(..triangles.len());
        triangles[cracked][0][0] += 0.01;
    }
    triangles.extend(floor());
    Level::new(triangles)
}

/// The sides of its opaque tiles that face a clear one.
fn surfaces_of(map: &TileMap) -> Level {
    let mut triangles = Vec::new();
    for (x, z) in
        (0..map.is_opaque.len()).map(|at| ((at % map.width) as f32, (at / map.width) as f32))
    {
        let is_floor = |dx: f32, dz: f32| map.is_floor([x + dx, 0.0, z + dz]);
        let sides = [
            ([-1.0, 0.0], [[x, z], [x, z + 1.0]]),
            ([1.0, 0.0], [[x + 1.0, z], [x + 1.0, z + 1.0]]),
            ([0.0, -1.0], [[x, z], [x + 1.0, z]]),
            ([0.0, 1.0], [[x, z + 1.0], [x + 1.0, z + 1.0]]),
        ];
        let is_outside = |dx: f32, dz: f32| !map.has_tile_at([x + dx, 0.0, z + dz]);
        for ([dx, dz], side) in sides {
            if !is_floor(0.0, 0.0) && (is_floor(dx, dz) || is_outside(dx, dz)) {
                triangles.extend(upright(side, 9.0));
            }
        }
    }
    Level::new(triangles)
}

#[test]
fn it_holds_for_generated_meshes_walls_and_tiles() {
    let [mut of_meshes, mut of_walls, mut of_tiles] = [(); 3].map(|()| Tally::default());
    for seed in seeds(6) {
        let mut rng = Rng::with_seed(seed);
        let level = messy_level(&mut rng);
        of_meshes.add_match(&level, &level, level.occluder(), 20);

        let walls = random_walls(&mut rng);
        let level =
            Level::new(walls.iter().flat_map(|&wall| upright(wall, 9.0)).chain(floor()).collect());
        of_walls.add_match(&level, &level, Occluder::walls(&walls).unwrap().in_xz(), 20);

        let map = TileMap { width: 30, is_opaque: (0..900).map(|_| rng.f32() < 0.3).collect() };
        of_tiles.add_match(&map, &surfaces_of(&map), map.occluder(), 20);
    }
    [of_meshes, of_walls, of_tiles].iter().for_each(Tally::assert_kept);
}

#[test]
#[ignore = "it needs the real levels, in the folder that PURVIEW_MAPS names"]
fn it_holds_on_real_levels() {
    for name in ["dungeon.obj", "arena.obj"] {
        let (level, mut tally) = (Level::load(name).unwrap(), Tally::default());
        tally.add_match(&level, &level, level.occluder(), 400);
        tally.assert_kept();
    }
    let (map, mut tally) = (TileMap::load("den520d.map", 1).unwrap(), Tally::default());
    tally.add_match(&map, &surfaces_of(&map), map.occluder(), 400);
    tally.assert_kept();
}

#[test]
#[ignore = "it needs the real levels, in the folder that PURVIEW_MAPS names"]
fn few_hidden_pairs_are_sent_on_real_levels() {
    for (name, most) in [("dungeon.obj", 0.16), ("arena.obj", 0.10)] {
        let share = Level::load(name).unwrap().share_sent_of_hidden(8000);
        assert!(share <= most, "{share} of the hidden pairs are sent on {name}");
    }
}
