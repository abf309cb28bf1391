//! The outlines of the occluders that a page's viewport shows.

use serde::Serialize;

use super::query::{Id, Plane, Query};
use crate::geometry::{Position, dot};
use crate::id::OccluderId;
use crate::occlusion::{Bounds, Geometry, Ground, Obstacle, Point, Tiles};
use crate::world::World;

/// Over all occluders.
const MOST_SHAPES: usize = 12_000;
/// A viewport with more of a grid's tiles in it would take the tick too long to draw.
const MOST_TILES: usize = 1 << 20;

/// Two ends of a line, or two corners of a box.
type Shape = [[f32; 2]; 2];

#[derive(Default, Serialize)]
pub(super) struct Occluders {
    outlines: Vec<Outline>,
    /// Whether any mesh is drawn as a cut through it, and not by its upright faces.
    are_cut: bool,
    /// Whether some shapes are left out, for there being too many.
    are_incomplete: bool,
    /// Walls and tiles that are seen from the side, where they have no outline.
    edge_on: usize,
    #[serde(skip)]
    shapes: usize,
}

#[derive(Serialize)]
struct Outline {
    id: Id,
    cover: bool,
    /// Whether its shapes are boxes, and not lines.
    solid: bool,
    shapes: Vec<Shape>,
}

impl Occluders {
    /// Meshes are cut at the depth of `eye`, if there is one. `blocker` is drawn before any other.
    pub fn new<T>(
        world: &World<T>,
        query: &Query,
        eye: Option<Position>,
        blocker: Option<OccluderId>,
    ) -> Self {
        let mut all = Vec::from_iter(world.occluders_in(query.scene()));
        all.sort_unstable_by_key(|&(id, _)| (Some(id) != blocker, id));
        let mut occluders = Self::default();
        for (id, obstacle) in all {
            if query.overlaps_box(projected(query.plane, obstacle.bounds())) {
                occluders.add(id, obstacle, query, eye);
            }
        }
        occluders
    }

    fn add(&mut self, id: OccluderId, obstacle: &Obstacle, query: &Query, eye: Option<Position>) {
        let plane = query.plane;
        let is_from_above =
            matches!((obstacle.ground, plane), (Ground::Xy, Plane::Xy) | (Ground::Xz, Plane::Xz));
        let shapes = match (&obstacle.geometry, eye) {
            (Geometry::Cuboid(mesh), _) => self.take([projected(plane, mesh.bounds)], query),
            (Geometry::Mesh(mesh), Some(eye)) => {
                self.are_cut = true;
                self.take(mesh.triangles().filter_map(|corners| cut(plane, corners, eye)), query)
            }
            (Geometry::Mesh(mesh), None) => {
                self.take(mesh.triangles().filter_map(|corners| upright(plane, corners)), query)
            }
            (Geometry::Walls(_) | Geometry::Tiles(_), _) if !is_from_above => {
                self.edge_on += 1;
                return;
            }
            // The second half of each wall would be the same line again.
            (Geometry::Walls(mesh), _) => {
                let halves = mesh.triangles().step_by(2);
                self.take(halves.filter_map(|corners| upright(Plane::Xy, corners)), query)
            }
            (Geometry::Tiles(tiles), _) => self.take_tiles(tiles, query),
        };
        if !shapes.is_empty() {
            let solid = matches!(obstacle.geometry, Geometry::Cuboid(_) | Geometry::Tiles(_));
            self.outlines.push(Outline { id: Id(id.0), cover: obstacle.is_cover, solid, shapes });
        }
    }

    /// Those that are in the viewport, for as long as there is room.
    fn take(&mut self, shapes: impl IntoIterator<Item = Shape>, query: &Query) -> Vec<Shape> {
        let mut shown = shapes.into_iter().filter(|&shape| query.overlaps_box(shape));
        let taken: Vec<Shape> = shown.by_ref().take(MOST_SHAPES - self.shapes).collect();
        self.shapes += taken.len();
        self.are_incomplete |= shown.next().is_some();
        taken
    }

    /// Each run of opaque tiles in a row is one box.
    fn take_tiles(&mut self, tiles: &Tiles, query: &Query) -> Vec<Shape> {
        let [left, bottom] = tiles.nearest([query.left, query.bottom]);
        let [right, top] = tiles.nearest([query.right, query.top]);
        let (columns, rows) = (left..right + 1, bottom..top + 1);
        if columns.len() * rows.len() > MOST_TILES {
            self.are_incomplete = true;
            return Vec::new();
        }
        let mut runs = Vec::new();
        for y in rows {
            let opaque = Vec::from_iter(columns.clone().filter(|&x| tiles.get([x, y])));
            for run in opaque.chunk_by(|a, b| a + 1 == *b) {
                let bounds =
                    tiles.bounds_of([run[0], y]).union(tiles.bounds_of([run[run.len() - 1], y]));
                runs.push(projected(Plane::Xy, bounds));
            }
        }
        self.take(runs, query)
    }
}

fn projected(plane: Plane, Bounds { low, high }: Bounds) -> Shape {
    [low, high].map(|corner| plane.project(Position(corner)))
}

/// Where a triangle passes through the plane of the page at the depth of `eye`.
fn cut(plane: Plane, corners: [Point; 3], eye: Position) -> Option<Shape> {
    let height = |corner: Point| corner[plane.depth_axis()] - eye.0[plane.depth_axis()];
    let mut crossings = (0..3).filter_map(|edge| {
        let (from, to) = (corners[edge], corners[(edge + 1) % 3]);
        if (height(from) > 0.0) == (height(to) > 0.0) {
            return None;
        }
        let share = height(from) / (height(from) - height(to));
        let point = [0, 1, 2].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        Some(plane.project(Position(point)))
    });
    Some([crossings.next()?, crossings.next()?])
}

/// The longest edge of a triangle as the page shows it, unless the triangle is a floor or a ramp.
fn upright(plane: Plane, corners: [Point; 3]) -> Option<Shape> {
    let [a, b, c] = corners.map(Position);
    let (u, v) = (a.offset_to(b), a.offset_to(c));
    let normal = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
    if 4.0 * normal[plane.depth_axis()].powi(2) > dot(normal, normal) {
        return None;
    }
    let edges = [[a, b], [b, c], [c, a]].map(|ends| ends.map(|end| plane.project(end)));
    let length = |[from, to]: &Shape| Position::from(*from).distance(*to);
    edges.into_iter().max_by(|a, b| length(a).total_cmp(&length(b)))
}
