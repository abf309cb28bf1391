//! Whether one eye sees one root. Players and spotters both ask here.

use super::entities::Entities;
use super::occluders::Occluders;
use super::player_state::LocatedViewpoint;
use crate::cache::prefetch_all;
use crate::collections::HashMap;
use crate::geometry::{Facing, Position};
use crate::id::{OccluderId, SceneId};
use crate::index::{Slot, set_bits};
use crate::model::{Body, Sight};
use crate::occlusion::{Bounds, CentredBox, LARGEST_HALF_SIZE, Point, Proof, SealBuffers, Shaft};
use crate::simd::VectorLevel;

/// One player or spotter keeps no more, which is 2.5 MB. Other pairs are proved anew at each look.
const MOST_PROOFS: usize = 1 << 14;
/// Each proof is asked for so many turns early.
const PROOFS_AHEAD: usize = 3;

/// One viewpoint of someone who has a [`Sight`].
#[derive(Clone)]
pub(crate) struct Eye {
    pub viewpoint: LocatedViewpoint,
    /// It tells this eye's proofs from those of its owner's others.
    number: u32,
    centred_box: CentredBox,
    /// A box around its centre that no occluder of its own scene touches. A body whose centre is in it
    /// is seen, and in the open that spares most of the tests.
    clearing: Bounds,
    /// With how near a body is seen in any direction.
    cone: Option<(Facing, f32)>,
    hysteresis: f32,
}

impl Eye {
    /// Whether it has a clearing. An eye with a cone has none.
    pub fn is_in_the_open(&self) -> bool {
        self.clearing != Bounds::EMPTY
    }

    /// Whether a glance shows that it sees a root.
    #[inline(always)]
    pub fn plainly_sees<T>(&self, entities: &Entities<T>, root: Slot) -> bool {
        let has_other_occluders =
            entities.scene(root).is_some_and(|scene| Some(scene) != self.viewpoint.scene);
        let centre = entities.body(root).at(entities.position(root)).centre;
        !has_other_occluders && self.clearing.holds_point(centre)
    }

    /// The body's box, with any hysteresis.
    #[inline(always)]
    fn grown_box_of(&self, target: Target) -> CentredBox {
        let margin = if target.was_visible { self.hysteresis } else { 0.0 };
        target.body.grown(margin).at(target.position)
    }

    fn faces(&self, target: Target) -> bool {
        let Some((facing, near)) = self.cone else { return true };
        let apex = Position(self.centred_box.centre);
        let is_inside = |point| facing.holds(apex.offset_to(Position(point)));
        let has_corner_inside =
            |bounds: Bounds| (0..8).any(|corner| is_inside(bounds.corner(corner)));
        let CentredBox { centre, bounds } = target.body.at(target.position);
        let grown = self.grown_box_of(target).bounds;
        // A narrow cone can hold a corner of the body and none of the grown box. Hysteresis must
        // never hide, or that body would flicker.
        apex.distance(centre) <= near
            || is_inside(centre)
            || has_corner_inside(bounds)
            || (grown != bounds && has_corner_inside(grown))
    }
}

/// All that an eye needs to know of a root.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    slot: Slot,
    pub position: Position,
    scene: Option<SceneId>,
    body: Body,
    was_visible: bool,
}

impl Target {
    #[inline(always)]
    pub fn new<T>(entities: &Entities<T>, root: Slot, was_visible: bool) -> Self {
        Self {
            slot: root,
            position: entities.position(root),
            scene: entities.scene(root),
            body: entities.body(root),
            was_visible,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Sighting {
    Seen,
    OutsideCone,
    Occluded(OccluderId),
}

/// What looking leaves for later ticks, for one player or spotter.
pub(crate) struct SightMemory {
    /// No change to an occluder outside this could change an answer.
    tested_within: Bounds,
    /// Each says all that it depends on, so one that is out of date does no harm. They are in the
    /// order of the search that made them, which later ones mostly keep to.
    proofs: Vec<Option<Proof>>,
    /// By root and eye, a place in that list.
    places: HashMap<(Slot, u32), u32>,
    /// How many shafts were tested.
    pub tests: usize,
}

impl Default for SightMemory {
    fn default() -> Self {
        Self {
            tested_within: Bounds::EMPTY,
            proofs: Vec::new(),
            places: HashMap::default(),
            tests: 0,
        }
    }
}

impl SightMemory {
    /// Call it before its owner looks around anew.
    pub fn begin(&mut self) {
        // Reading the map in order is quicker than missing the cache at each lookup.
        std::hint::black_box(self.places.values().max());
        self.tested_within = Bounds::EMPTY;
        self.tests = 0;
    }

    /// Call it when its owner has finished looking.
    pub fn end(&mut self) {
        // The proofs for what has gone out of range pile up, until they are most of them.
        if self.proofs.len() > 2 * self.tests {
            self.proofs = Vec::new();
            self.places = HashMap::default();
        }
    }

    #[inline(always)]
    fn include(&mut self, bounds: Bounds) {
        self.tested_within = self.tested_within.union(bounds);
    }

    /// Whether this tick's changes to occluders could change an answer. `scenes` are its owner's.
    pub fn is_affected_by(&self, occluders: &Occluders, scenes: &[SceneId]) -> bool {
        occluders.have_changed_within(&self.tested_within, scenes)
    }
}

pub(crate) struct Looker<'a> {
    pub occluders: &'a Occluders,
    pub level: VectorLevel,
    pub memory: &'a mut SightMemory,
    pub buffers: &'a mut SealBuffers,
}

impl Looker<'_> {
    /// `distance` is how far its clearing may reach, if it is to have one, and affects only speed.
    pub fn open_eye(
        &mut self,
        sight: &Sight,
        viewpoint: LocatedViewpoint,
        number: usize,
        distance: Option<f32>,
    ) -> Eye {
        let centred_box = sight.eye_box(viewpoint.position);
        let sets = self.occluders.applying_in(viewpoint.scene);
        let is_empty =
            |bounds: &Bounds| sets.iter().flatten().all(|set| set.is_absent_from(bounds));
        let clearing = match (distance, sight.cone) {
            (Some(distance), None) => clearing_around(centred_box.centre, distance, is_empty),
            _ => Bounds::EMPTY,
        };
        self.memory.include(clearing);
        Eye {
            viewpoint,
            number: number as u32,
            centred_box,
            clearing,
            cone: sight.cone.map(|cone| (Facing::new(cone.direction, cone.degrees), cone.near)),
            hysteresis: sight.hysteresis,
        }
    }

    #[inline(always)]
    pub fn look(&mut self, eye: &Eye, target: Target) -> Sighting {
        if eye.cone.is_some() && !eye.faces(target) {
            return Sighting::OutsideCone;
        }
        self.memory.tests += 1;
        let scene = target.scene.or(eye.viewpoint.scene);
        match self.find_occluder(eye, target, scene) {
            Some(occluder) => Sighting::Occluded(occluder),
            None => Sighting::Seen,
        }
    }

    #[inline(never)]
    fn find_occluder(
        &mut self,
        eye: &Eye,
        target: Target,
        scene: Option<SceneId>,
    ) -> Option<OccluderId> {
        let shaft = Shaft { eye: eye.centred_box, body: eye.grown_box_of(target) };
        self.memory.include(shaft.bounds());
        let sets = self.occluders.applying_in(scene);
        let SightMemory { proofs, places, .. } = self.memory;
        let pair = (target.slot, eye.number);
        let place = places.get(&pair).map(|&place| place as usize);
        if let Some(soon) = place.and_then(|place| proofs.get(place + PROOFS_AHEAD)) {
            prefetch_all(std::slice::from_ref(soon));
        }
        if let Some(place) = place
            && let Some(proof) = &mut proofs[place]
        {
            for set in sets.into_iter().flatten() {
                if let Some(occluder) = set.seal_again(proof, &shaft, self.level, self.buffers) {
                    return Some(occluder);
                }
            }
            proofs[place] = None;
        }
        let mut sets = sets.into_iter().flatten();
        let (occluder, proof) = sets.find_map(|set| set.seal(&shaft, self.level, self.buffers))?;
        if let Some(place) = place {
            proofs[place] = proof;
        } else if proof.is_some() && proofs.len() < MOST_PROOFS {
            places.insert(pair, proofs.len() as u32);
            proofs.push(proof);
        }
        Some(occluder)
    }
}

/// A large box around `centre` that `is_empty`, and reaches no farther than `distance`.
fn clearing_around(centre: Point, distance: f32, is_empty: impl Fn(&Bounds) -> bool) -> Bounds {
    /// Each side is pushed out in so many steps, in turn with the others.
    const STEPS: u8 = 3;
    let distance = distance.min(LARGEST_HALF_SIZE);
    let whole = CentredBox::new(centre, [0.0; 3], [distance; 3]).bounds;
    if is_empty(&whole) {
        return whole;
    }
    let mut clearing = Bounds::of_points([centre]);
    if !is_empty(&clearing) {
        return Bounds::EMPTY;
    }
    let mut sides_to_push = 0b11_1111;
    for _ in 0..STEPS {
        for side in set_bits(sides_to_push) {
            let mut wider = clearing;
            match side {
                0..3 => wider.low[side] -= distance / f32::from(STEPS),
                _ => wider.high[side - 3] += distance / f32::from(STEPS),
            }
            if is_empty(&wider) {
                clearing = wider;
            } else {
                sides_to_push &= !(1 << side);
            }
        }
    }
    clearing
}
