//! The usual way to decide line of sight: a pair is sent if any of 17 rays is clear.

use std::time::Duration;

use obvhs::BvhBuildParams;
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::Ray;
use obvhs::triangle::Triangle;

use super::embree::Embree;
use super::level::{BODY_HALF_SIZE, BODY_OFFSET, EYE_OFFSET, EYE_REACH, Point, add};

/// Where a ray starts, from the viewer's feet, and where it ends, from the other's.
pub type Offsets = [Point; 2];

pub const BETWEEN_CENTRES: Offsets = [EYE_OFFSET, BODY_OFFSET];

/// To each corner of the body box: from the eye, and then from the like corner of the eye box.
pub fn to_corners() -> [Offsets; 16] {
    std::array::from_fn(|number| {
        let corner =
            |half: Point| [0, 1, 2].map(|axis| half[axis] * [-1.0, 1.0][number >> axis & 1]);
        let look_ahead = if number < 8 { [0.0; 3] } else { corner(EYE_REACH) };
        [add(EYE_OFFSET, look_ahead), add(BODY_OFFSET, corner(BODY_HALF_SIZE))]
    })
}

/// It only casts rays: it finds no pairs, and builds no views or deltas.
pub trait Caster {
    fn name(&self) -> String;

    /// It tries the ray between the centres first, and stops at the first that is clear.
    fn sees(&self, viewer: Point, seen: Point) -> bool;

    /// How many entries all the views would have.
    fn run(&self, places: &[Point]) -> usize {
        let mut entries = 0;
        for (viewer, &from) in places.iter().enumerate() {
            let is_seen = |&(other, &to): &(usize, &Point)| other == viewer || self.sees(from, to);
            entries += places.iter().enumerate().filter(is_seen).count();
        }
        entries
    }
}

/// Embree in each of its ways, or obvhs if Embree is not installed.
pub fn casters(triangles: &[[Point; 3]]) -> Vec<Box<dyn Caster>> {
    Embree::variants(triangles).unwrap_or_else(|error| {
        eprintln!("Embree 3 cannot be loaded, so the peer is obvhs, which is slower: {error}");
        vec![Box::new(Obvhs::new(triangles))]
    })
}

pub struct Obvhs {
    tree: CwBvh,
    /// In the tree's order.
    triangles: Vec<Triangle>,
    to_corners: [Offsets; 16],
}

impl Obvhs {
    pub fn new(triangles: &[[Point; 3]]) -> Self {
        let convert =
            |&[a, b, c]: &[Point; 3]| Triangle { v0: a.into(), v1: b.into(), v2: c.into() };
        let given: Vec<Triangle> = triangles.iter().map(convert).collect();
        let mut build_time = Duration::ZERO;
        let tree = build_cwbvh_from_tris(&given, BvhBuildParams::slow_build(), &mut build_time);
        let triangles = tree.primitive_indices.iter().map(|&at| given[at as usize]).collect();
        Self { tree, triangles, to_corners: to_corners() }
    }
}

impl Caster for Obvhs {
    fn name(&self) -> String {
        "obvhs".into()
    }

    fn sees(&self, viewer: Point, seen: Point) -> bool {
        [BETWEEN_CENTRES].iter().chain(&self.to_corners).any(|&[start, end]| {
            let (from, to) = (add(viewer, start), add(seen, end));
            let step = [0, 1, 2].map(|axis| to[axis] - from[axis]);
            let ray = Ray::new(from.into(), step.into(), 0.0, 1.0);
            self.tree.ray_traverse_miss(ray, |ray, at| self.triangles[at].intersect(ray))
        })
    }
}
