//! A level in which y is up, with a plain ray caster that shares no code with the library. The
//! tests of the promise use it too.

use std::path::PathBuf;

use fastrand::Rng;
use purview::*;

pub type Point = [f32; 3];

pub const EYE_OFFSET: Point = [0.0, 1.62, 0.0];
pub const EYE_REACH: Point = [1.0, 0.4, 1.0];
pub const BODY_OFFSET: Point = [0.0, 1.0, 0.0];
pub const BODY_HALF_SIZE: Point = [0.6, 0.95, 0.6];
/// The figure that is really there, which stands on the ground inside its body box.
const FIGURE: Point = [0.8, 1.75, 0.8];
const FARTHEST_PAIR: f32 = 50.0;

pub fn sight() -> Sight {
    Sight::new().offset(EYE_OFFSET).reach(EYE_REACH)
}

pub fn figure(at: Point) -> Entity {
    Entity::at(at).with_body(BODY_OFFSET, BODY_HALF_SIZE)
}

pub fn add(a: Point, b: Point) -> Point {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

/// A file in the folder that `PURVIEW_MAPS` names, if it is there.
pub fn map_file(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("PURVIEW_MAPS")?;
    let path = PathBuf::from(folder).join(name);
    assert!(path.exists(), "PURVIEW_MAPS is set, but there is no {}", path.display());
    Some(path)
}

pub struct Level {
    pub triangles: Vec<[Point; 3]>,
    root: Node,
    /// The triangles that can be walked on, each with the area of all up to it.
    floors: Vec<(usize, f64)>,
}

/// A box around a run of the triangles.
struct Node {
    low: Point,
    high: Point,
    content: Content,
}

enum Content {
    Triangle(usize),
    Halves(Box<[Node; 2]>),
}

impl Level {
    pub fn load(name: &str) -> Option<Self> {
        let options = tobj::LoadOptions { triangulate: true, ..Default::default() };
        let (models, _) = tobj::load_obj(map_file(name)?, &options).unwrap();
        let mut triangles = Vec::new();
        for tobj::Model { mesh, .. } in &models {
            let (vertices, _) = mesh.positions.as_chunks::<3>();
            let (faces, _) = mesh.indices.as_chunks::<3>();
            triangles.extend(faces.iter().map(|face| face.map(|index| vertices[index as usize])));
        }
        Some(Self::new(triangles))
    }

    pub fn new(triangles: Vec<[Point; 3]>) -> Self {
        let root = Node::new(&triangles, &mut Vec::from_iter(0..triangles.len()));
        let mut floors = Vec::new();
        let mut area = 0.0;
        for (number, &[a, b, c]) in triangles.iter().enumerate() {
            let normal = cross(between(a, b), between(a, c));
            let length = dot(normal, normal).sqrt();
            if normal[1] > length * 45_f64.to_radians().cos() {
                area += length;
                floors.push((number, area));
            }
        }
        Self { triangles, root, floors }
    }

    pub fn occluder(&self) -> Occluder {
        occluder_of(&self.triangles)
    }

    /// A point on walkable ground, with room above it to stand.
    pub fn place_to_stand(&self, rng: &mut Rng) -> Point {
        loop {
            let area = rng.f64() * self.floors.last().unwrap().1;
            let (floor, _) = self.floors[self.floors.partition_point(|floor| floor.1 < area)];
            let [a, b, c] = self.triangles[floor];
            let (u, v) = (rng.f32(), rng.f32());
            let at = [0, 1, 2].map(|i| a[i] + u * (b[i] - a[i]) + v * (c[i] - a[i]));
            if u + v < 1.0
                && self.is_clear(add(at, [0.0, 0.05, 0.0]), add(at, [0.0, FIGURE[1], 0.0]))
            {
                return at;
            }
        }
    }

    /// Two places to stand, near enough to be in each other's range.
    pub fn pair(&self, rng: &mut Rng) -> [Point; 2] {
        loop {
            let pair = [self.place_to_stand(rng), self.place_to_stand(rng)];
            if Position::from(pair[0]).distance(pair[1]) <= FARTHEST_PAIR {
                return pair;
            }
        }
    }

    /// Whether the segment touches no triangle.
    pub fn is_clear(&self, from: Point, to: Point) -> bool {
        self.hits(from, to).next().is_none()
    }

    /// How far along the segment, from 0 to 1, it meets each triangle that it does.
    pub fn hits(&self, from: Point, to: Point) -> impl Iterator<Item = f64> {
        let step = between(from, to);
        let mut waiting = vec![&self.root];
        std::iter::from_fn(move || {
            while let Some(node) = waiting.pop() {
                match &node.content {
                    _ if !node.is_met(from, step) => {}
                    Content::Halves(halves) => waiting.extend(halves.iter()),
                    Content::Triangle(number) => {
                        if let Some(share) = hit(from, step, self.triangles[*number]) {
                            return Some(share);
                        }
                    }
                }
            }
            None
        })
    }

    /// Whether the eye of one who stands at `viewer` sees any of 98 points on a figure's surface.
    fn truly_sees(&self, [viewer, seen]: [Point; 2]) -> bool {
        let all = (0..125).map(|number| [number % 5, number / 5 % 5, number / 25]);
        let mut on_surface = all.filter(|steps| steps.contains(&0) || steps.contains(&4));
        on_surface.any(|steps| {
            let [x, y, z] = [0, 1, 2].map(|axis| steps[axis] as f32 / 4.0 * FIGURE[axis]);
            let offset = [x - FIGURE[0] / 2.0, y.max(0.05), z - FIGURE[2] / 2.0];
            self.is_clear(add(viewer, EYE_OFFSET), add(seen, offset))
        })
    }

    /// Of so many random pairs, the share of those that are truly hidden that is sent all the same.
    pub fn share_sent_of_hidden(&self, pairs: usize) -> f64 {
        let mut rng = Rng::with_seed(1);
        let mut hidden = Vec::from_iter((0..pairs).map(|_| self.pair(&mut rng)));
        hidden.retain(|&pair| !self.truly_sees(pair));
        let sent = which_are_sent(self.occluder(), &hidden).into_iter().filter(|&is_sent| is_sent);
        sent.count() as f64 / hidden.len() as f64
    }
}

pub fn occluder_of(triangles: &[[Point; 3]]) -> Occluder {
    let indexes = (0..triangles.len() as u32).map(|number| [0, 1, 2].map(|i| 3 * number + i));
    Occluder::mesh(triangles.as_flattened(), &Vec::from_iter(indexes)).unwrap()
}

/// For each pair of places, whether a player at the first is sent a figure at the second.
pub fn which_are_sent(occluder: Occluder, pairs: &[[Point; 2]]) -> Vec<bool> {
    let builder = InterestManager::builder().view_distance(f32::INFINITY);
    let (manager, mut resolver) = builder.build().unwrap();
    manager.set_occluder(OccluderId(0), occluder).unwrap();
    let player = Player::default().with_sight(sight());
    let viewer = manager.register_player(PlayerId(0), player).unwrap();
    let is_sent = |&[from, to]: &[Point; 2]| {
        manager.update_player_position(PlayerId(0), from).unwrap();
        manager.update_entity(EntityId(0), figure(to)).unwrap();
        resolver.tick();
        !viewer.view().is_empty()
    };
    pairs.iter().map(is_sent).collect()
}

impl Node {
    fn new(triangles: &[[Point; 3]], numbers: &mut [usize]) -> Self {
        let side = |axis: usize, pick: fn(f32, f32) -> f32| {
            let corners = numbers.iter().flat_map(|&number| triangles[number]);
            corners.map(|corner| corner[axis]).reduce(pick).unwrap()
        };
        let low = [0, 1, 2].map(|axis| side(axis, f32::min) - 1e-3);
        let high = [0, 1, 2].map(|axis| side(axis, f32::max) + 1e-3);
        if let [only] = *numbers {
            return Self { low, high, content: Content::Triangle(only) };
        }
        let size = between(low, high);
        let axis = (0..3).max_by(|&a, &b| size[a].total_cmp(&size[b])).unwrap();
        let middle =
            |number: usize| triangles[number].iter().map(|corner| corner[axis]).sum::<f32>();
        numbers.sort_by(|&a, &b| middle(a).total_cmp(&middle(b)));
        let (first, second) = numbers.split_at_mut(numbers.len() / 2);
        let halves = [Self::new(triangles, first), Self::new(triangles, second)];
        Self { low, high, content: Content::Halves(Box::new(halves)) }
    }

    fn is_met(&self, from: Point, step: [f64; 3]) -> bool {
        let (to_low, to_high) = (between(from, self.low), between(from, self.high));
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in 0..3 {
            let (a, b) = (to_low[axis] / step[axis], to_high[axis] / step[axis]);
            enters = enters.max(a.min(b));
            leaves = leaves.min(a.max(b));
        }
        enters <= leaves
    }
}

/// The triangle counts as a hair larger, so that no segment slips through a seam.
fn hit(from: Point, step: [f64; 3], [a, b, c]: [Point; 3]) -> Option<f64> {
    const HAIR: f64 = 1e-9;
    let (first, second, offset) = (between(a, b), between(a, c), between(a, from));
    let scale = dot(first, cross(step, second));
    let u = dot(offset, cross(step, second)) / scale;
    let v = dot(step, cross(offset, first)) / scale;
    let share = dot(second, cross(offset, first)) / scale;
    let is_inside = u >= -HAIR && v >= -HAIR && u + v <= 1.0 + HAIR;
    (is_inside && (-HAIR..=1.0 + HAIR).contains(&share)).then_some(share)
}

fn between(from: Point, to: Point) -> [f64; 3] {
    [0, 1, 2].map(|axis| f64::from(to[axis]) - f64::from(from[axis]))
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
