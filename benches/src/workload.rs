//! The seeded worlds.

use fastrand::Rng;

use crate::rules::Rules;

pub const NAMES: [&str; 15] = [
    "uniform",
    "hotspot",
    "idle",
    "crowd",
    "million",
    "y-up",
    "volume",
    "islands",
    "instances",
    "churn",
    "rules",
    "scenery",
    "spawns",
    "royale",
    "asleep",
];
pub const CAP: usize = 100;
const STEP: f32 = 0.25;
const ROAM: f32 = 20.0;

/// Whether the workload has a million entities.
pub fn is_huge(name: &str) -> bool {
    matches!(name, "million" | "scenery" | "spawns")
}

pub type Point = [f32; 3];

pub struct Walker {
    /// Sparse and unrelated to position. Ids rise with the index, so peers can break ties by that.
    pub id: u64,
    pub at: Point,
    home: Point,
    goal: Point,
}

pub struct Workload {
    pub name: &'static str,
    /// The first `players` are followed by one player each.
    pub walkers: Vec<Walker>,
    pub players: usize,
    pub view: f32,
    /// Walker `n` is in scene `n % scenes`. With 1 there are no scenes.
    pub scenes: usize,
    /// The axes that the world extends along.
    pub axes: &'static [usize],
    pub rules: Option<Rules>,
    /// The indexes of the walkers that may move.
    pub movers: Vec<usize>,
    /// How many respawn each tick, besides those that `churn` picks by chance.
    respawns: usize,
    side: f32,
    /// The centres of towns or islands.
    centres: Vec<Point>,
    rng: Rng,
}

#[derive(Default)]
pub struct Updates {
    pub moves: Vec<(u64, Point)>,
    /// The id that is removed, and the id and place of the one that is added.
    pub respawns: Vec<(u64, u64, Point)>,
}

impl Workload {
    pub fn new(name: &str) -> Self {
        Self::scaled(name, 1.0)
    }

    /// With `scale` times the entities and players, at the same density.
    pub fn scaled(name: &str, scale: f32) -> Self {
        let name = *NAMES.iter().find(|known| **known == name).expect("a known workload");
        let (entities, players, side) = match name {
            "crowd" => (5e3, 5e3, 100.0 * scale.sqrt()),
            "million" => (1e6, 5e4, 4000.0 * (10.0 * scale).sqrt()),
            "scenery" | "spawns" => (1e6, 2e3, 4000.0 * (10.0 * scale).sqrt()),
            "royale" => (5e4, 100.0, 4000.0 * (0.5 * scale).sqrt()),
            // These sides give about as many visible per player as `uniform`, edges allowed for.
            "volume" => (1e5, 1e4, 985.0 * scale.cbrt()),
            "islands" => (1e5, 1e4, 375.0),
            "instances" => (1e5, 1e4, 94.0),
            _ => (1e5, 1e4, 4000.0 * scale.sqrt()),
        };
        let count = |full: f32| (full * scale).round().max(1.0) as usize;
        let mut workload = Self {
            name,
            walkers: Vec::new(),
            players: count(players),
            view: if name == "crowd" { 150.0 } else { 50.0 },
            scenes: if name == "instances" { count(1000.0) } else { 1 },
            axes: match name {
                "y-up" => &[0, 2],
                "volume" => &[0, 1, 2],
                _ => &[0, 1],
            },
            rules: None,
            movers: Vec::new(),
            respawns: if name == "spawns" { count(100.0) } else { 0 },
            side,
            centres: Vec::new(),
            rng: Rng::with_seed(7),
        };
        workload.centres = match name {
            "hotspot" => {
                (0..count(10.0)).map(|_| workload.around([side / 2.0; 3], 0.4 * side)).collect()
            }
            "islands" => (0..count(100.0)).map(|_| workload.around([0.0; 3], 1e6)).collect(),
            _ => Vec::new(),
        };
        workload.walkers = (0..count(entities)).map(|index| workload.spawn(index)).collect();
        workload.movers = match name {
            "scenery" | "spawns" => workload.players_and_others(count(8000.0)),
            "royale" => workload.players_and_others(count(500.0)),
            "asleep" => (0..count(100.0)).collect(),
            _ => (0..workload.walkers.len()).collect(),
        };
        if name == "rules" {
            workload.rules = Some(Rules::new(&workload.walkers, workload.players, count(200.0)));
        }
        workload
    }

    /// The others are spread over the indexes, so that no engine finds them side by side in memory
    /// just because they were added together.
    fn players_and_others(&self, others: usize) -> Vec<usize> {
        let rest = self.players..self.walkers.len();
        let stride = rest.len() / others;
        (0..self.players).chain(rest.step_by(stride).take(others)).collect()
    }

    fn around(&mut self, centre: Point, half: f32) -> Point {
        let mut point = [0.0; 3];
        self.axes
            .iter()
            .for_each(|&axis| point[axis] = centre[axis] + (2.0 * self.rng.f32() - 1.0) * half);
        point
    }

    fn spawn(&mut self, index: usize) -> Walker {
        let half = self.side / 2.0;
        let home = match self.name {
            "hotspot" if index.is_multiple_of(2) => {
                let town = self.centres[index / 2 % self.centres.len()];
                let radius = 60.0 * (-2.0 * (1.0 - self.rng.f32()).ln()).sqrt();
                let (sin, cos) = (std::f32::consts::TAU * self.rng.f32()).sin_cos();
                [town[0] + radius * cos, town[1] + radius * sin, 0.0]
            }
            "islands" => self.around(self.centres[index % self.centres.len()], half),
            _ => self.around([half; 3], half),
        };
        let id = (index as u64) << 40 | self.rng.u64(..1 << 40);
        Walker { id, at: self.around(home, ROAM), home, goal: self.around(home, ROAM) }
    }

    pub fn step(&mut self) -> Updates {
        let mut updates = Updates::default();
        for mover in 0..self.movers.len() {
            let index = self.movers[mover];
            let Walker { id, at, home, goal } = self.walkers[index];
            let roll = self.rng.f32();
            if self.name == "idle" && roll >= 0.05 {
                continue;
            }
            let distance = distance(at, goal);
            let respawn_chance =
                0.02 * self.walkers.len() as f32 / (self.walkers.len() - self.players) as f32;
            if self.name == "churn" && index >= self.players && roll < respawn_chance {
                self.respawn(index, &mut updates);
                continue;
            } else if self.name == "churn" && roll >= 0.99 {
                self.walkers[index] = Walker { id, ..self.spawn(index) };
            } else if distance <= STEP {
                self.walkers[index] = Walker { id, at: goal, home, goal: self.around(home, ROAM) };
            } else {
                self.walkers[index].at =
                    [0, 1, 2].map(|axis| at[axis] + (goal[axis] - at[axis]) * STEP / distance);
            }
            updates.moves.push((id, self.walkers[index].at));
        }
        for _ in 0..self.respawns {
            let index = self.rng.usize(self.players..self.walkers.len());
            self.respawn(index, &mut updates);
        }
        updates
    }

    fn respawn(&mut self, index: usize, updates: &mut Updates) {
        let old = self.walkers[index].id;
        self.walkers[index] = self.spawn(index);
        updates.respawns.push((old, self.walkers[index].id, self.walkers[index].at));
    }

    /// The lowest coordinate and the side of a square that holds the world, if one is small enough.
    pub fn bounds(&self) -> Option<(f32, f32)> {
        (self.name != "islands").then_some((-2.0 * ROAM, self.side + 4.0 * ROAM))
    }
}

#[inline]
pub fn square(a: Point, b: Point) -> f32 {
    let (dx, dy, dz) = (a[0] - b[0], a[1] - b[1], a[2] - b[2]);
    dx * dx + dy * dy + dz * dz
}

#[inline]
pub fn distance(a: Point, b: Point) -> f32 {
    square(a, b).sqrt()
}
