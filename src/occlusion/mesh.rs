//! Triangles that know their neighbours.
//!
//! An edge of exactly two triangles *joins* them, and any other is *open*. The triangles that touch
//! a shaft fall into *sheets*, through the joining edges that touch it. A sheet with no open edge in
//! the shaft divides the shaft into an inside and an outside. So it seals the shaft if the segment
//! between the centres crosses it an odd number of times, and neither centre is on it.

mod faces;
mod facet;
mod sheet;
mod sightline;

pub(super) use sheet::SheetBuffers;

use self::facet::{Facet, Side};
use super::bounds::{Bounds, Point};
use super::exact::{Triangle, has_area};
use super::tree::Tree;
use crate::collections::HashMap;

pub(crate) struct Mesh {
    facets: Vec<Facet>,
    tree: Tree,
    pub bounds: Bounds,
    pub open_edges: usize,
}

impl Mesh {
    /// Triangles with no area are left out, and `None` means that all were. Each coordinate must be
    /// valid for a position.
    pub fn new(triangles: impl Iterator<Item = Triangle>) -> Option<Self> {
        let mut facets = facets_of(triangles);
        let open_edges = join(&mut facets, |_| true);
        Self::of_joined(facets, open_edges)
    }

    fn of_joined(facets: Vec<Facet>, open_edges: usize) -> Option<Self> {
        if facets.is_empty() {
            return None;
        }
        let tree = Tree::new(facets.iter().map(Facet::bounds));
        let bounds = Bounds::of_points(facets.iter().flat_map(Facet::corners));
        Some(Self { facets, tree, bounds, open_edges })
    }

    /// The surface of a box. `None` unless it has some thickness on every axis.
    pub fn cuboid(bounds: Bounds) -> Option<Self> {
        /// The corners of each face, in order around it.
        const FACES: [[usize; 4]; 6] =
            [[0, 2, 6, 4], [1, 3, 7, 5], [0, 1, 5, 4], [2, 3, 7, 6], [0, 1, 3, 2], [4, 5, 7, 6]];
        if (0..3).any(|axis| bounds.low[axis] >= bounds.high[axis]) {
            return None;
        }
        let faces = FACES.iter().map(|face| face.map(|corner| bounds.corner(corner)));
        Self::new(faces.flat_map(halves))
    }

    /// Segments in x and y, as upright faces from -1 to 1 in z. A shaft that keeps well within those
    /// heights meets them as it would meet walls with no top or bottom.
    pub fn walls(segments: &[[[f32; 2]; 2]]) -> Option<Self> {
        let face = |&[a, b]: &[[f32; 2]; 2]| {
            [[a[0], a[1], -1.0], [b[0], b[1], -1.0], [b[0], b[1], 1.0], [a[0], a[1], 1.0]]
        };
        let mut facets = facets_of(segments.iter().map(face).flat_map(halves));
        // The halves of a wall are joined even if another wall has the same diagonal.
        for (first, [lower, upper]) in (0..).step_by(2).zip(facets.as_chunks_mut().0) {
            lower.neighbours[2] = Side::new(first + 1, 0);
            upper.neighbours[0] = Side::new(first, 2);
        }
        // No shaft comes near a top or a bottom, so those do not count as open.
        let open_ends = join(&mut facets, |[from, to]| from[..2] == to[..2]);
        Self::of_joined(facets, open_ends)
    }

    #[cfg(feature = "inspector")]
    pub fn triangles(&self) -> impl ExactSizeIterator<Item = Triangle> {
        self.facets.iter().map(Facet::corners)
    }
}

/// Those that have an area, with no neighbours.
fn facets_of(triangles: impl Iterator<Item = Triangle>) -> Vec<Facet> {
    let mut facets: Vec<_> =
        triangles.filter(|&corners| has_area(corners)).map(Facet::new).collect();
    facets.shrink_to_fit();
    facets
}

fn halves([a, b, c, d]: [Point; 4]) -> [Triangle; 2] {
    [[a, b, c], [a, c, d]]
}

/// Equal points have equal keys. Adding zero makes the two zeros one.
fn key(point: Point) -> [u32; 3] {
    point.map(|coordinate| (coordinate + 0.0).to_bits())
}

/// Gives each triangle its neighbours across the edges that are wanted, and returns how many of
/// those edges are open.
fn join(facets: &mut [Facet], is_wanted: fn([Point; 2]) -> bool) -> usize {
    let mut vertices = HashMap::default();
    let mut sides = Vec::with_capacity(3 * facets.len());
    for (number, facet) in (0..).zip(&*facets) {
        let numbers = facet.corners().map(|corner| {
            let next = vertices.len() as u32;
            *vertices.entry(key(corner)).or_insert(next)
        });
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            if is_wanted([facet.corner(from), facet.corner(to)]) {
                let vertices = (numbers[from].min(numbers[to]), numbers[from].max(numbers[to]));
                sides.push((vertices, Side::new(number, from)));
            }
        }
    }
    sides.sort_unstable_by_key(|&(vertices, _)| vertices);

    let mut open_edges = 0;
    for edge in sides.chunk_by(|(a, _), (b, _)| a == b) {
        if let [(_, a), (_, b)] = *edge {
            facets[a.facet() as usize].neighbours[a.edge()] = b;
            facets[b.facet() as usize].neighbours[b.edge()] = a;
        } else {
            open_edges += 1;
        }
    }
    open_edges
}
