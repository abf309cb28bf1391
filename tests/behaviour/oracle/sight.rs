//! Line of sight in the model, and the runs that compare the library with it.

pub mod exact;
pub mod shapes;
mod ties;

use std::collections::{BTreeMap, BTreeSet};

use purview::{OccluderId, Reason};

use self::exact::{End, Shaft};
use self::shapes::Blocker;
use super::model::{Eye, Model, Person, Point, Thing, distance};

#[derive(Clone, Copy, Debug)]
pub struct Vision {
    pub offset: Point,
    pub reach: Point,
    /// A direction, degrees, and how near is near.
    pub cone: Option<(Point, f32, f32)>,
    pub hysteresis: f32,
}

/// Where an eye is, with the scene of the entity that it follows.
type Standpoint = (Point, Option<u64>);

/// By root, each spotter that sees it, with its group.
pub type Spotted = BTreeMap<u64, BTreeSet<(u64, u64)>>;

#[derive(PartialEq)]
pub enum Perceived {
    Seen,
    Sensed,
    /// With every occluder that hides it from an eye which faces it.
    Unseen(BTreeSet<u64>),
}

impl Perceived {
    /// Of several occluders, the library may name any. This names the first.
    pub fn why_hidden(&self) -> Option<Reason> {
        let Self::Unseen(occluders) = self else { return None };
        Some(occluders.first().map_or(Reason::OutsideCone, |&id| Reason::Occluded(OccluderId(id))))
    }
}

fn is_in_cone(vision: &Vision, eye: Point, body: &End<f32>) -> bool {
    let Some((direction, degrees, near)) = vision.cone else { return true };
    let least_cosine = (degrees / 2.0).to_radians().cos() - 1e-6;
    let length = distance(direction, [0.0; 3]);
    let faces = |point: Point| {
        let along: f32 = (0..3).map(|axis| direction[axis] * (point[axis] - eye[axis])).sum();
        length > 0.0 && along >= least_cosine * length * distance(point, eye)
    };
    let corner = |number: usize| [0, 1, 2].map(|i| [body.low, body.high][number >> i & 1][i]);
    distance(eye, body.centre) <= near || faces(body.centre) || (0..8).map(corner).any(faces)
}

impl Model {
    fn look(&self, vision: &Vision, from: Standpoint, root: &Thing, growth: f32) -> Perceived {
        let (offset, half_size) = root.body.unwrap_or(([0.0; 3], [root.radius; 3]));
        let eye = End::new(from.0, vision.offset, vision.reach);
        let plain = End::new(root.at, offset, half_size);
        let body = End::new(root.at, offset, half_size.map(|half| half + growth));
        if !is_in_cone(vision, eye.centre, &plain) && !is_in_cone(vision, eye.centre, &body) {
            return Perceived::Unseen(BTreeSet::new());
        }
        let shaft = Shaft { eye: eye.in_halves(), body: body.in_halves() };
        let scene = root.scene.or(from.1);
        let seals = |blocker: &Blocker| {
            (blocker.scene.is_none() || blocker.scene == scene) && blocker.seals(&shaft)
        };
        let sealing = self.occluders.iter().filter(|(_, blocker)| seals(blocker));
        let sealing: BTreeSet<u64> = sealing.map(|(&id, _)| id).collect();
        if sealing.is_empty() { Perceived::Seen } else { Perceived::Unseen(sealing) }
    }

    /// For a root. `None` if no eye has it in range.
    pub fn perceive(&self, person: &Person, id: u64, was_visible: bool) -> Option<Perceived> {
        let root = &self.things[&id];
        let credit = if was_visible { self.hysteresis } else { 0.0 };
        let mut eyes = Vec::new();
        let mut is_own = false;
        for eye in &person.eyes {
            let from = match *eye {
                Eye::At(at) => (at, None),
                Eye::Following(followed) => {
                    let Some((own_id, own)) = self.root_with_id(followed) else { continue };
                    is_own |= own_id == id;
                    (own.at, own.scene)
                }
            };
            let to_centre = self.distance_from(person, eye, root.scene, root.at);
            let to_edge = (to_centre.unwrap_or(f32::INFINITY) - root.radius).max(0.0);
            if self.is_in_range(person, root, to_edge - credit) {
                eyes.push((from, to_edge));
            }
        }
        if eyes.is_empty() {
            return None;
        }
        let Some(vision) = person.vision.filter(|_| !is_own) else { return Some(Perceived::Seen) };
        if eyes.iter().any(|&(_, to_edge)| root.sensed.is_some_and(|sensed| to_edge <= sensed)) {
            return Some(Perceived::Sensed);
        }
        let growth = if was_visible { vision.hysteresis } else { 0.0 };
        let mut occluders = BTreeSet::new();
        for (from, _) in eyes {
            match self.look(&vision, from, root, growth) {
                Perceived::Unseen(more) => occluders.extend(more),
                seen => return Some(seen),
            }
        }
        Some(Perceived::Unseen(occluders))
    }

    /// Each spotter is a player who follows it and has never seen anything.
    pub fn spot(&self) -> Spotted {
        let mut spotted = Spotted::new();
        for (&spotter, thing) in self.things.iter() {
            let Some((group, range, vision)) = thing.spotter else { continue };
            let eyes = vec![Eye::Following(spotter)];
            let person =
                Person { eyes, range: Some(range), vision: Some(vision), ..Person::default() };
            for (&id, _) in self.things.iter().filter(|(_, thing)| thing.parent.is_none()) {
                if matches!(
                    self.perceive(&person, id, false),
                    Some(Perceived::Seen | Perceived::Sensed)
                ) {
                    spotted.entry(id).or_default().insert((spotter, group));
                }
            }
        }
        spotted
    }

    /// The lowest of the spotters that reveal a root to this person.
    pub fn spotter_of(&self, person: &Person, id: u64) -> Option<u64> {
        let mut spotters = self.spotted.get(&id)?.iter();
        spotters.find(|(_, group)| person.groups.contains(group)).map(|&(spotter, _)| spotter)
    }
}
