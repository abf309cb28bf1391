//! Random occluders on small whole coordinates, so that ties are common. Many are messy.

use fastrand::Rng;
use purview::{Occluder, SceneId, Sight};

use super::Vision;
use super::exact::{End, Piece, Shaft, edges_of, halves, has_size, pieces_seal, tiles_seal};
use crate::oracle::model::Point;
use crate::oracle::scenario::pick;

#[derive(Clone, Debug)]
pub enum Shape {
    Mesh(Vec<[Point; 3]>),
    /// A centre and a half-size.
    Cuboid(Point, Point),
    Walls(Vec<[[f32; 2]; 2]>),
    Tiles {
        origin: [f32; 2],
        size: f32,
        width: usize,
        is_opaque: Vec<bool>,
    },
}

#[derive(Clone, Debug)]
pub struct Blocker {
    pub shape: Shape,
    pub is_in_xz: bool,
    pub is_cover: bool,
    pub scene: Option<u64>,
}

fn whole(rng: &mut Rng, most: i8) -> f32 {
    rng.i8(-most..=most).into()
}

pub fn point_within(rng: &mut Rng, most: i8) -> Point {
    [(); 3].map(|()| whole(rng, most))
}

pub fn half_size(rng: &mut Rng) -> Point {
    let choices = pick(rng, &[[0.0; 4], [0.0, 0.5, 1.0, 1.0], [0.0, 1.0, 2.0, 3.0]]);
    [(); 3].map(|()| pick(rng, &choices))
}

impl Vision {
    pub fn random(rng: &mut Rng) -> Self {
        let degrees = pick(rng, &[0.0, 10.0, 90.0, 90.0, 180.0, 270.0, 360.0]);
        let cone = (point_within(rng, 1), degrees, pick(rng, &[0.0, 3.0, 5.0]));
        Self {
            offset: point_within(rng, 1),
            reach: half_size(rng),
            cone: (rng.u8(..3) == 0).then_some(cone),
            hysteresis: pick(rng, &[0.0, 0.0, 1.0, 2.0]),
        }
    }

    pub fn build(&self) -> Sight {
        let sight = Sight::new().offset(self.offset).reach(self.reach).hysteresis(self.hysteresis);
        self.cone.map_or(sight, |(direction, degrees, near)| sight.cone(direction, degrees, near))
    }
}

/// A crumpled sheet that is wider than the world, or one that is not.
fn sheet(rng: &mut Rng) -> Vec<[Point; 3]> {
    let (across, cells, level) = (rng.usize(..3), rng.usize(1..5), whole(rng, 3));
    let (width, roughness) = (pick(rng, &[12, 24, 36]), pick(rng, &[0, 0, 1, 4]));
    let mut vertex = |number: usize| {
        let along = |step: usize| (step * width / cells) as f32 - (width / 2) as f32;
        let mut point = [level, along(number % (cells + 1)), along(number / (cells + 1))];
        point.rotate_right(across);
        point.map(|coordinate| coordinate + whole(rng, roughness))
    };
    let vertices: Vec<Point> = (0..(cells + 1) * (cells + 1)).map(&mut vertex).collect();
    let mut triangles = Vec::new();
    for first in (0..cells * cells).map(|cell| cell + cell / cells) {
        let mut quad =
            [first, first + 1, first + cells + 2, first + cells + 1].map(|at| vertices[at]);
        quad.rotate_left(rng.usize(..2));
        triangles.extend([[quad[0], quad[1], quad[2]], [quad[0], quad[3], quad[2]]]);
    }
    triangles
}

/// A closed surface, which may pass through itself.
fn octahedron(rng: &mut Rng) -> Vec<[Point; 3]> {
    let tips = [0, 1, 2].map(|axis| {
        [-5.0, 5.0].map(|out| {
            let mut tip = point_within(rng, 3);
            tip[axis] += out;
            tip
        })
    });
    (0..8).map(|face| [0, 1, 2].map(|axis| tips[axis][face >> axis & 1])).collect()
}

fn mesh(rng: &mut Rng) -> Vec<[Point; 3]> {
    let mut triangles = Vec::new();
    for _ in 0..rng.u8(1..3) {
        triangles.extend(if rng.u8(..3) == 0 { octahedron(rng) } else { sheet(rng) });
    }
    for _ in 0..pick(rng, &[0, 0, 1, 3]) {
        let at = rng.usize(..triangles.len());
        let [a, b, c] = triangles[at];
        match rng.u8(..5) {
            0 if triangles.len() > 1 => _ = triangles.swap_remove(at),
            1 => triangles.push([c, b, a]),
            2 => triangles.push([a, b, b]),
            3 => triangles.push([a, b, point_within(rng, 8)]),
            _ => triangles[at] = [a, b, c].map(|corner| corner.map(|value| -(0.0 - value))),
        }
    }
    triangles
}

fn walls(rng: &mut Rng) -> Vec<[[f32; 2]; 2]> {
    let mut walls = Vec::new();
    for _ in 0..rng.u8(1..3) {
        let corners: Vec<_> = (0..rng.u8(2..7)).map(|_| [whole(rng, 10), whole(rng, 10)]).collect();
        walls.extend(corners.windows(2).map(|ends| [ends[0], ends[1]]));
        if rng.bool() {
            walls.push([corners[0], corners[rng.usize(..corners.len())]]);
        }
    }
    walls
}

fn tiles(rng: &mut Rng) -> Shape {
    let size = pick(rng, &[0.5, 1.0, 2.0, 3.0]);
    let [mut width, height] = [(); 2].map(|()| rng.usize(1..(16.0 / size) as usize));
    let mut origin = [width, height].map(|len| whole(rng, 2) - size * (len / 2) as f32);
    if rng.u8(..3) == 0 {
        // A row then has two words, which meet among the entities.
        width = 80;
        origin[0] = whole(rng, 2) - 63.0 * size;
    }
    let share = pick(rng, &[0.1, 0.3, 0.5, 0.9]);
    let is_opaque = (0..width * height).map(|_| rng.f32() < share).collect();
    Shape::Tiles { origin, size, width, is_opaque }
}

impl Blocker {
    pub fn random(rng: &mut Rng) -> Self {
        loop {
            let shape = match rng.u8(..4) {
                0 => Shape::Mesh(mesh(rng)),
                1 => Shape::Cuboid(
                    point_within(rng, 5),
                    [(); 3].map(|()| pick(rng, &[0.5, 2.0, 4.0, 9.0])),
                ),
                2 => Shape::Walls(walls(rng)),
                _ => tiles(rng),
            };
            let is_flat = matches!(shape, Shape::Walls(_) | Shape::Tiles { .. });
            let may_cover = matches!(shape, Shape::Cuboid(..) | Shape::Tiles { .. });
            let (is_in_xz, is_cover) = (is_flat && rng.bool(), may_cover && rng.bool());
            let blocker = Self { shape, is_in_xz, is_cover, scene: None };
            if matches!(blocker.shape, Shape::Tiles { .. }) || !blocker.pieces().is_empty() {
                return blocker;
            }
        }
    }

    pub fn build(&self) -> Occluder {
        let occluder = match &self.shape {
            Shape::Mesh(triangles) => {
                let indexes =
                    (0..triangles.len() as u32).map(|first| [0, 1, 2].map(|i| 3 * first + i));
                Occluder::mesh(triangles.as_flattened(), &Vec::from_iter(indexes))
            }
            Shape::Cuboid(centre, half_size) => Occluder::cuboid(*centre, *half_size),
            Shape::Walls(walls) => Occluder::walls(walls),
            Shape::Tiles { origin, size, width, is_opaque } => {
                Occluder::tiles(*origin, *size, *width, is_opaque)
            }
        };
        let mut occluder = occluder.unwrap().in_scene(self.scene.map(SceneId));
        if self.is_in_xz {
            occluder = occluder.in_xz();
        }
        if self.is_cover { occluder.cover() } else { occluder }
    }

    pub fn open_edges(&self) -> usize {
        edges_of(&self.pieces()).values().filter(|owners| owners.len() != 2).count()
    }

    fn pieces(&self) -> Vec<Piece> {
        let mut pieces: Vec<Piece> = match &self.shape {
            Shape::Mesh(all) => {
                all.iter().map(|piece| piece.map(|at| at.map(halves)).into()).collect()
            }
            Shape::Walls(all) => {
                all.iter().map(|ends| ends.map(|[x, y]| [x, y, 0.0].map(halves)).into()).collect()
            }
            Shape::Cuboid(centre, half_size) => {
                let End { low, high, .. } = End::new(*centre, [0.0; 3], *half_size).in_halves();
                let corner = |number: usize| [0, 1, 2].map(|i| [low, high][number >> i & 1][i]);
                // These four corners are each joined to their three neighbours, two at a time.
                let fans = [0, 3, 5, 6].into_iter().flat_map(|apex| {
                    [[1, 2], [2, 4], [4, 1]]
                        .map(|[a, b]| [apex, apex ^ a, apex ^ b].map(corner).into())
                });
                fans.collect()
            }
            Shape::Tiles { .. } => Vec::new(),
        };
        pieces.retain(has_size);
        pieces
    }

    pub fn seals(&self, shaft: &Shaft) -> bool {
        let from_above = shaft.on_ground(if self.is_in_xz { 2 } else { 1 });
        match &self.shape {
            Shape::Cuboid(centre, half_size) if self.is_cover => {
                let End { low, high, .. } = End::new(*centre, [0.0; 3], *half_size).in_halves();
                !shaft.eye.touches(low, high) && pieces_seal(&self.pieces(), shaft, true)
            }
            Shape::Mesh(_) | Shape::Cuboid(..) => pieces_seal(&self.pieces(), shaft, false),
            Shape::Walls(_) => pieces_seal(&self.pieces(), &from_above, false),
            Shape::Tiles { origin, size, width, is_opaque } => {
                let opaque = (0..is_opaque.len()).filter(|&at| is_opaque[at]);
                let opaque = opaque.map(|at| [at % width, at / width].map(|i| i as i128)).collect();
                tiles_seal(origin.map(halves), halves(*size), &opaque, self.is_cover, &from_above)
            }
        }
    }
}
