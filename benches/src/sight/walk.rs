//! Players who run about a level, and turn away from its walls and its drops. The tests of the
//! promise use them too.

use std::f32::consts::TAU;

use fastrand::Rng;

use super::level::{Level, Point, add};

/// 6 units a second, at 64 Hz.
const STRIDE: f32 = 6.0 / 64.0;
/// How near to a wall a player goes, and how high a step it climbs.
const CLEARANCE: f32 = 0.4;
/// The most that a player turns in a tick of its own accord, in radians.
const WANDER: f32 = 0.1;

pub trait Terrain {
    fn place_to_stand(&self, rng: &mut Rng) -> Point;

    /// The ground at `to`, if one can walk there and on towards `ahead`.
    fn step(&self, from: Point, to: Point, ahead: Point) -> Option<Point>;
}

impl Terrain for Level {
    fn place_to_stand(&self, rng: &mut Rng) -> Point {
        self.place_to_stand(rng)
    }

    fn step(&self, from: Point, to: Point, ahead: Point) -> Option<Point> {
        const WAIST: Point = [0.0, 0.9, 0.0];
        if !self.is_clear(add(from, WAIST), add(ahead, WAIST)) {
            return None;
        }
        let [above, below] = [CLEARANCE, -CLEARANCE].map(|height| add(to, [0.0, height, 0.0]));
        let share = self.hits(above, below).reduce(f64::min)?;
        Some(add(above, [0.0, -2.0 * CLEARANCE * share as f32, 0.0]))
    }
}

/// Where each player is in each tick.
pub fn walk(terrain: &impl Terrain, players: usize, ticks: usize) -> Vec<Vec<Point>> {
    let mut rng = Rng::with_seed(7);
    let mut start = || (terrain.place_to_stand(&mut rng), rng.f32() * TAU);
    let mut walkers: Vec<(Point, f32)> = (0..players).map(|_| start()).collect();
    let mut advance = |(at, heading): &mut (Point, f32)| {
        *heading += WANDER * (2.0 * rng.f32() - 1.0);
        for _ in 0..8 {
            let after =
                |length: f32| add(*at, [length * heading.cos(), 0.0, length * heading.sin()]);
            if let Some(to) = terrain.step(*at, after(STRIDE), after(STRIDE + CLEARANCE)) {
                *at = to;
                break;
            }
            *heading = rng.f32() * TAU;
        }
        *at
    };
    (0..ticks).map(|_| walkers.iter_mut().map(&mut advance).collect()).collect()
}
