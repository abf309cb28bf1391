//! The actors as they were when a sweep began, in *layers* by kind and by size.
//!
//! Each actor gets a *ball* that holds it and, if its kind is swept, its whole path. A huge actor
//! has a layer of its own, and so widens no other search.

use std::ops::{Index, Range};

use super::actor::{Shape, size_class};
use super::kind_pair::KindInfo;
use crate::collections::{Trim, is_buffer_oversized};
use crate::geometry::Position;
use crate::simd::VectorLevel;
use crate::spatial::{Ball, Balls, Limits};

#[derive(Default)]
pub(super) struct Layer {
    size_class: u32,
    pub is_swept: bool,
    /// In list order.
    pub members: Vec<u32>,
    /// The largest among the members.
    pub radius: f32,
    /// The farthest that a member's path strays from its centre.
    pub travel: f32,
    pub balls: Balls,
    /// Whether `balls` holds this sweep's members. It is built by the first join that needs it.
    is_built: bool,
}

impl Layer {
    #[cold]
    fn add_to(layers: &mut Vec<Self>, size_class: u32, is_swept: bool) -> &mut Self {
        layers.push(Self { size_class, is_swept, ..Self::default() });
        layers.last_mut().expect("it was just added")
    }

    pub fn members_among(&self, actors: &Range<u32>) -> &[u32] {
        let start = self.members.partition_point(|&member| member < actors.start);
        let end = self.members.partition_point(|&member| member < actors.end);
        &self.members[start..end]
    }

    /// Whether every member is one of `actors`.
    pub fn is_among(&self, actors: &Range<u32>) -> bool {
        let ends = [self.members.first(), self.members.last()];
        ends.into_iter().flatten().all(|member| actors.contains(member))
    }
}

#[derive(Clone, Copy)]
pub(super) struct LayerIndex {
    pub kind: usize,
    pub layer: usize,
}

#[derive(Default)]
pub(super) struct Layers {
    pub level: VectorLevel,
    /// Each actor's centre and size.
    pub balls: Vec<(Position, f32)>,
    /// By actor, and filled only for swept kinds. The ball of any other is all of its shape.
    pub shapes: Vec<Shape>,
    /// If rules run from one list to another, the second list's kinds count as further ones.
    by_kind: Vec<Vec<Layer>>,
    /// What is added to a kind's number for the actors that rules run to.
    pub to_offset: usize,
}

impl Layers {
    pub fn is_oversized_for(&self, actors: usize) -> bool {
        is_buffer_oversized(self.balls.capacity(), actors)
    }

    pub fn begin(&mut self, level: VectorLevel, actors: usize, kinds: usize, has_two_lists: bool) {
        self.level = level;
        self.to_offset = if has_two_lists { kinds } else { 0 };
        self.balls.resize(actors, Default::default());
        self.by_kind.resize_with(kinds + self.to_offset, Vec::new);
        for layer in self.by_kind.iter_mut().flatten() {
            layer.members.clear();
            layer.radius = 0.0;
            layer.travel = 0.0;
            layer.is_built = false;
        }
    }

    /// Actors must come in list order, and `shape` must be valid.
    #[inline(always)]
    pub fn add(&mut self, actor: usize, kind: KindInfo, is_in_second_list: bool, shape: Shape) {
        let mut centre = shape.position;
        let mut travel = 0.0;
        if kind.is_swept {
            centre = shape.position.midpoint(shape.previous);
            travel = centre.distance(shape.position).max(centre.distance(shape.previous));
            self.shapes.resize(self.balls.len(), Shape::default());
            self.shapes[actor] = shape;
        }
        let size = shape.radius + travel;
        self.balls[actor] = (centre, size);

        let size_class = size_class(size);
        let offset = if is_in_second_list { self.to_offset } else { 0 };
        let layers = &mut self.by_kind[kind.number + offset];
        let layer = match layers.iter_mut().find(|layer| layer.size_class == size_class) {
            Some(layer) => layer,
            None => Layer::add_to(layers, size_class, kind.is_swept),
        };
        layer.members.push(actor as u32);
        if shape.radius > layer.radius {
            layer.radius = shape.radius;
        }
        if travel > layer.travel {
            layer.travel = travel;
        }
    }

    /// Call it once every actor has been added.
    pub fn finish(&mut self) {
        for layers in &mut self.by_kind {
            layers.retain(|layer| !layer.members.is_empty());
            // The smallest first, so that a grid is fitted to its narrowest search.
            layers.sort_unstable_by_key(|layer| layer.size_class);
        }
    }

    /// Sorts a layer's balls into their grid, unless that has been done in this sweep.
    pub fn build(&mut self, index: LayerIndex, limits: Limits) {
        let layer = &mut self.by_kind[index.kind][index.layer];
        if !layer.is_built {
            layer.is_built = true;
            layer.members.trim();
            layer.balls.rebuild(self.level, &self.balls, &layer.members, limits);
        }
    }

    pub fn of_kind(&self, kind: usize) -> &[Layer] {
        &self.by_kind[kind]
    }

    pub fn members(&self, kind: usize) -> impl Iterator<Item = u32> {
        self.by_kind[kind].iter().flat_map(|layer| &layer.members).copied()
    }

    /// The least and greatest corner of the box around the centres of these actors.
    pub fn corners(&self, actors: &[u32]) -> [Position; 2] {
        let mut low = [f32::INFINITY; 3];
        let mut high = [f32::NEG_INFINITY; 3];
        for &actor in actors {
            let (centre, _) = self.balls[actor as usize];
            for axis in 0..3 {
                low[axis] = low[axis].min(centre.0[axis]);
                high[axis] = high[axis].max(centre.0[axis]);
            }
        }
        [Position(low), Position(high)]
    }

    /// The shape of the member of `layer` that has this ball.
    #[inline]
    pub fn shape(&self, layer: &Layer, ball: Ball) -> Shape {
        if layer.is_swept {
            self.shapes[ball.item as usize]
        } else {
            Shape { position: ball.centre, previous: ball.centre, radius: ball.size }
        }
    }
}

impl Index<LayerIndex> for Layers {
    type Output = Layer;

    fn index(&self, index: LayerIndex) -> &Layer {
        &self.by_kind[index.kind][index.layer]
    }
}
