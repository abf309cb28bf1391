//! A map of tiles that are one unit wide, in x and z. The tests of the promise use it too.

use fastrand::Rng;
use purview::Occluder;

use super::level::{Point, map_file};
use super::walk::Terrain;

pub struct TileMap {
    pub width: usize,
    pub is_opaque: Vec<bool>,
}

impl TileMap {
    /// The map, repeated so many times along each axis.
    pub fn load(name: &str, copies: usize) -> Option<Self> {
        let text = std::fs::read_to_string(map_file(name)?).unwrap();
        let rows = text.lines().skip_while(|&line| line != "map").skip(1);
        let rows: Vec<String> = rows.map(|row| row.repeat(copies)).collect();
        let is_opaque = rows.concat().repeat(copies).chars().map(|tile| tile != '.').collect();
        Some(Self { width: rows[0].len(), is_opaque })
    }

    pub fn occluder(&self) -> Occluder {
        Occluder::tiles([0.0, 0.0], 1.0, self.width, &self.is_opaque).unwrap().in_xz()
    }

    pub fn has_tile_at(&self, [x, _, z]: Point) -> bool {
        let height = self.is_opaque.len() / self.width;
        (0.0..self.width as f32).contains(&x) && (0.0..height as f32).contains(&z)
    }

    pub fn is_floor(&self, at: Point) -> bool {
        self.has_tile_at(at) && !self.is_opaque[at[2] as usize * self.width + at[0] as usize]
    }
}

impl Terrain for TileMap {
    fn place_to_stand(&self, rng: &mut Rng) -> Point {
        let height = self.is_opaque.len() / self.width;
        loop {
            let at = [rng.f32() * self.width as f32, 0.0, rng.f32() * height as f32];
            if self.is_floor(at) {
                return at;
            }
        }
    }

    fn step(&self, _: Point, to: Point, ahead: Point) -> Option<Point> {
        (self.is_floor(to) && self.is_floor(ahead)).then_some(to)
    }
}
