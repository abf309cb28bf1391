//! Finds a press's nearest match, without looking at every actor.
//!
//! A step's first search reads all the actors, and each later one reads those written since. An
//! actor that has moved, changed or died may leave an old entry behind. That does no harm, because
//! the index only proposes actors, and the table then judges each as it is now.

use super::actor::{Actor, Shape, size_class};
use super::draft::Draft;
use super::kind_pair::KindInfo;
use super::store::ActorStore;
use super::table::Interactions;
use crate::collections::{Trim, is_buffer_oversized};
use crate::contain::PanicLog;
use crate::geometry::{MAX_COORDINATE, Position};
use crate::id::EntityId;
use crate::spatial::GrowingGrid;

/// Each ring of a search reaches this many times as far as the one before.
const RING_GROWTH: f32 = 3.0;
/// No two valid positions are this far apart.
const ANY_DISTANCE: f32 = 4.0 * MAX_COORDINATE;

/// The targets of one kind and of about one size, so that a huge one widens no other search.
#[derive(Default)]
struct Layer {
    kind: usize,
    size_class: u32,
    /// The largest among the members.
    radius: f32,
    /// The longest among the members, if a swept verb runs to their kind.
    path: f32,
    grid: GrowingGrid,
}

/// A layer that a search has not finished with.
struct OpenLayer {
    layer: usize,
    /// No member that is farther away can match.
    bound: f32,
}

/// The actors that verbs run to, by place, while one step applies its queue.
#[derive(Default)]
pub(super) struct Targets {
    /// Whether this step has read the actors.
    is_read: bool,
    /// The actors that were written after the last search.
    written: Vec<u32>,
    /// By actor, where it was when it was last read.
    positions: Vec<Position>,
    layers: Vec<Layer>,
    /// Actors that panicked as they were read. They could be anywhere, so every search has them.
    unplaced: Vec<u32>,
    /// The actors that one ring proposes.
    ring: Vec<u32>,
}

impl Targets {
    /// Must be told of each actor that is spawned or changed between two searches.
    pub fn note_write<A: Actor + Clone>(&mut self, draft: &Draft<A>, id: EntityId) {
        if self.is_read
            && let Some(actor) = draft.place_of(id)
        {
            self.written.push(actor as u32);
        }
    }

    /// Ends a step's searches. Its memory is kept only while steps go on using it.
    pub fn forget(&mut self) {
        if !self.is_read || is_buffer_oversized(self.positions.capacity(), self.positions.len()) {
            *self = Self::default();
        }
        self.is_read = false;
        self.written.trim();
        self.written.clear();
        self.unplaced.clear();
        self.layers.retain(|layer| !layer.grid.is_empty());
        for layer in &mut self.layers {
            layer.radius = 0.0;
            layer.path = 0.0;
            layer.grid.clear();
        }
    }

    /// Reads the actors that are new to the index, or have been written since it read them.
    pub fn catch_up<A: Actor, C>(
        &mut self,
        rules: &Interactions<A, C>,
        store: &impl ActorStore<A>,
        panics: &PanicLog,
    ) {
        self.positions.resize(store.len(), Position::default());
        if self.is_read {
            let written = std::mem::take(&mut self.written);
            self.read(written.into_iter(), rules, store, panics);
        } else {
            self.is_read = true;
            self.read(0..store.len() as u32, rules, store, panics);
        }
    }

    fn read<A: Actor, C>(
        &mut self,
        actors: impl Iterator<Item = u32>,
        rules: &Interactions<A, C>,
        store: &impl ActorStore<A>,
        panics: &PanicLog,
    ) {
        // Neighbours in a list are mostly of one kind, which spares the lookup.
        let mut last_kind = None;
        let mut kind_info = None;
        for index in actors {
            let mut has_answered = false;
            // One actor's panic must not fail the presses that would never have asked it.
            panics.contain("reading an actor for a press", || {
                if let Some(actor) = store.living(index as usize) {
                    let kind = actor.kind();
                    if last_kind != Some(kind) {
                        kind_info = rules.target_kinds.get(&kind).copied();
                        last_kind = Some(kind);
                    }
                    if let Some(kind) = kind_info {
                        self.add(index, kind, Shape::of(actor));
                    }
                }
                has_answered = true;
            });
            if !has_answered {
                self.unplaced.push(index);
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, actor: u32, kind: KindInfo, shape: Shape) {
        if !shape.is_valid() {
            return;
        }
        let path = if kind.is_swept { shape.path_length() } else { 0.0 };
        let size_class = size_class(shape.radius + path);
        let is_own = |layer: &Layer| layer.kind == kind.number && layer.size_class == size_class;
        let at = self.layers.iter().position(is_own).unwrap_or(self.layers.len());
        if at == self.layers.len() {
            self.layers.push(Layer { kind: kind.number, size_class, ..Layer::default() });
        }
        let layer = &mut self.layers[at];
        if shape.radius > layer.radius {
            layer.radius = shape.radius;
        }
        if path > layer.path {
            layer.path = path;
        }
        layer.grid.add(actor);
        self.positions[actor as usize] = shape.position;
    }

    /// What [`Interactions::target`] would find. The index must have caught up.
    ///
    /// It searches in rings, from the inside out. The first ring with a match has the nearest.
    pub fn nearest<A: Actor, C>(
        &mut self,
        rules: &Interactions<A, C>,
        store: &impl ActorStore<A>,
        actor: usize,
        verb: &str,
        context: &C,
    ) -> Option<usize> {
        let from = store.living(actor)?;
        let shape = Shape::of(from);
        if !shape.is_valid() {
            return None;
        }
        let mut open = self.layers_in_reach(rules, from.kind(), &shape, verb);
        let mut inner = f32::NEG_INFINITY;
        let mut outer = ANY_DISTANCE;
        for &OpenLayer { layer, .. } in &open {
            let grid = &mut self.layers[layer].grid;
            grid.settle(rules.level, &self.positions);
            // An unplaced actor belongs to no ring, so with one there is a single ring of all.
            if self.unplaced.is_empty() {
                outer = outer.min(grid.cheap_radius());
            }
        }
        loop {
            self.gather_ring(&mut open, shape.position, inner, outer);
            let ring = self.ring.iter().map(|&index| index as usize);
            let nearest = rules.nearest(|index| store.living(index), ring, actor, verb, context);
            if nearest.is_some() || open.is_empty() {
                return nearest;
            }
            inner = outer;
            outer *= RING_GROWTH;
        }
    }

    /// The layers that `verb` runs to from an actor of this kind and shape.
    fn layers_in_reach<A: Actor, C>(
        &self,
        rules: &Interactions<A, C>,
        kind: A::Kind,
        shape: &Shape,
        verb: &str,
    ) -> Vec<OpenLayer> {
        let mut open: Vec<OpenLayer> = Vec::new();
        for rule in &rules.rules {
            if rule.from != kind || rule.verb.as_deref() != Some(verb) {
                continue;
            }
            let to = rules.target_kinds[&rule.to].number;
            for (at, layer) in self.layers.iter().enumerate().filter(|(_, layer)| layer.kind == to)
            {
                let radii = shape.radius + layer.radius;
                let paths = shape.path_length() + layer.path;
                let bound = rule.contact.farthest_match(radii, paths).min(ANY_DISTANCE);
                match open.iter_mut().find(|known| known.layer == at) {
                    Some(known) => known.bound = known.bound.max(bound),
                    None => open.push(OpenLayer { layer: at, bound }),
                }
            }
        }
        open
    }

    /// Lists the actors that are farther than `inner` and within `outer`, in list order. It closes
    /// the layers that have nothing beyond.
    fn gather_ring(&mut self, open: &mut Vec<OpenLayer>, centre: Position, inner: f32, outer: f32) {
        self.ring.clone_from(&self.unplaced);
        open.retain(|&OpenLayer { layer, bound }| {
            let grid = &self.layers[layer].grid;
            let radius = outer.min(bound);
            let mut inside = 0;
            grid.within(centre, radius, |actor| {
                // An old entry must not bring its actor into a nearer ring than it is in now.
                let distance = centre.distance(self.positions[actor as usize]);
                if distance <= radius {
                    inside += 1;
                    if distance > inner {
                        self.ring.push(actor);
                    }
                }
            });
            outer < bound && inside < grid.len()
        });
        self.ring.sort_unstable();
        self.ring.dedup();
    }
}
