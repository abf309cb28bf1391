//! A tree of boxes, eight to a node, that finds those which a segment may touch.

mod build;

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, u32x8};

use super::bounds::{Bounds, Point};
use crate::geometry::larger;
use crate::simd::{grow, store};

const WIDTH: usize = 8;
/// A child with this bit is an item, and any other is a node.
const ITEM: u32 = 1 << 31;

/// A search takes each box to be larger by this share of the segment's coordinates. That is several
/// times what its few roundings can add up to.
const MARGIN_SHARE: f32 = 1.0 / (1 << 19) as f32;
const LEAST_MARGIN: f32 = 1e-20;
/// A shorter step along an axis is taken to be this long, which is well within the least margin. No
/// coordinate overflows when it is divided by this.
const LEAST_STEP: f32 = 1e-25;

/// Its *items* are the places of the boxes that it was built from.
#[derive(Default)]
pub(crate) struct Tree {
    /// The root is first, unless there are no items.
    nodes: Vec<Node>,
}

/// A child that is not used has empty bounds.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Node {
    /// The children's low sides on each axis, and then their high sides.
    sides: [[f32; WIDTH]; 6],
    children: [u32; WIDTH],
}

impl Node {
    fn bounds_of(&self, child: usize) -> Bounds {
        Bounds {
            low: from_fn(|axis| self.sides[axis][child]),
            high: from_fn(|axis| self.sides[axis + 3][child]),
        }
    }
}

impl Tree {
    /// Whether any item that touches `bounds` is wanted.
    pub fn any_touching(&self, bounds: &Bounds, is_wanted: &impl Fn(usize) -> bool) -> bool {
        !self.nodes.is_empty() && self.any_below(0, bounds, is_wanted)
    }

    fn any_below(&self, node: u32, bounds: &Bounds, is_wanted: &impl Fn(usize) -> bool) -> bool {
        let node = &self.nodes[node as usize];
        let mut touched = (0..WIDTH).filter(|&child| node.bounds_of(child).touches(bounds));
        touched.any(|child| match node.children[child] {
            item @ ITEM.. => is_wanted((item - ITEM) as usize),
            below => self.any_below(below, bounds, is_wanted),
        })
    }

    /// `stack` is a buffer to reuse, whose contents do not matter.
    #[inline(always)]
    pub(super) fn along<'a>(&'a self, segment: [Point; 2], stack: &'a mut Vec<u32>) -> Along<'a> {
        grow(stack, 1);
        stack[0] = 0;
        let [from, to] = segment;
        Along {
            nodes: &self.nodes,
            slabs: from_fn(|axis| Slab::new(axis, from[axis], to[axis])),
            stack,
            len: usize::from(!self.nodes.is_empty()),
        }
    }
}

/// How a segment passes between the two sides that a box has on one axis.
#[derive(Clone, Copy)]
struct Slab {
    /// Which of a node's sides it enters by, and which it leaves by.
    sides: [usize; 2],
    /// Where it starts, moved by the margin so that it enters sooner and leaves later.
    starts: [f32; 2],
    per_step: f32,
}

impl Slab {
    #[inline(always)]
    fn new(axis: usize, from: f32, to: f32) -> Self {
        let step = to - from;
        let margin = MARGIN_SHARE * larger(from.abs(), to.abs()) + LEAST_MARGIN;
        let ahead = margin.copysign(step);
        let entry = 3 * usize::from(step.is_sign_negative());
        Self {
            sides: [axis + entry, axis + 3 - entry],
            starts: [from + ahead, from - ahead],
            per_step: 1.0 / larger(step.abs(), LEAST_STEP).copysign(step),
        }
    }
}

/// A search that yields every item that a segment touches, and perhaps some that it nearly does.
pub(super) struct Along<'a> {
    nodes: &'a [Node],
    slabs: [Slab; 3],
    /// A padded column of the children that are still to be visited, of which `len` count.
    stack: &'a mut Vec<u32>,
    len: usize,
}

impl Along<'_> {
    #[inline(always)]
    pub fn next<S: Simd>(&mut self, simd: S) -> Option<u32> {
        while self.len > 0 {
            self.len -= 1;
            let child = self.stack[self.len];
            if child & ITEM != 0 {
                return Some(child & !ITEM);
            }
            let node = &self.nodes[child as usize];
            let mut enters = f32x8::splat(simd, 0.0);
            let mut leaves = f32x8::splat(simd, 1.0);
            for Slab { sides, starts, per_step } in self.slabs {
                let entry = f32x8::from_slice(simd, &node.sides[sides[0]]);
                let exit = f32x8::from_slice(simd, &node.sides[sides[1]]);
                enters = enters.max((entry - starts[0]) * per_step);
                leaves = leaves.min((exit - starts[1]) * per_step);
            }
            let is_met = enters.simd_le(leaves);
            grow(self.stack, self.len);
            store(u32x8::from_slice(simd, &node.children).compress(is_met), self.stack, self.len);
            self.len += is_met.to_bitmask().count_ones() as usize;
        }
        None
    }
}
