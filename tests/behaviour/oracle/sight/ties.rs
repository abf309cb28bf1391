//! One occluder at a time, against the exact model, where rounded arithmetic would go wrong.

use std::collections::HashMap;

use fastrand::Rng;
use purview::*;

use super::exact::{End, Shaft};
use super::shapes::{Blocker, Shape, half_size, point_within};
use crate::oracle::model::Point;
use crate::oracle::seeds;
use crate::support::V;

const BODIES: u64 = 12;

/// How a small world is made hard to compute in.
#[derive(Clone, Copy, Debug)]
struct Distortion {
    /// The world is stretched by this, and then each length is nudged by up to one unit. That turns
    /// ties into the nearest of misses.
    stretch: f32,
    /// It is then moved this far along each axis.
    shift: f32,
    /// The library gets it multiplied by this power of two, which changes no answer.
    scale: f32,
}

const PLAIN: Distortion = Distortion { stretch: 1.0, shift: 0.0, scale: 1.0 };

const DISTORTIONS: [Distortion; 6] = [
    PLAIN,
    Distortion { stretch: 65_536.0, ..PLAIN },
    Distortion { stretch: 30_011.0, scale: 128.0, ..PLAIN },
    Distortion { shift: 4_000_000.0, scale: 128.0, ..PLAIN },
    // The least `f32` is then a half.
    Distortion { scale: f32::from_bits(2), ..PLAIN },
    Distortion { stretch: 1001.0, scale: 1.0 / (1_u128 << 80) as f32, ..PLAIN },
];

impl Distortion {
    fn length(&self, value: f32, rng: &mut Rng) -> f32 {
        let nudge = if self.stretch > 1.0 { rng.u8(..2) } else { 0 };
        value * self.stretch + f32::from(nudge)
    }

    fn coordinate(&self, value: f32, rng: &mut Rng) -> f32 {
        self.length(value, rng) + self.shift
    }

    fn apply(&self, blocker: &Blocker, rng: &mut Rng) -> Blocker {
        // Equal coordinates stay equal, so that seams stay shut.
        let seed = rng.u64(..);
        let rng_for = |value: f32| Rng::with_seed(seed ^ u64::from((value + 0.0).to_bits()));
        let coordinate = |value| self.coordinate(value, &mut rng_for(value));
        mapped(blocker, coordinate, |value| self.length(value, &mut rng_for(value)))
    }
}

fn mapped(blocker: &Blocker, at: impl Fn(f32) -> f32, length: impl Fn(f32) -> f32) -> Blocker {
    let mut blocker = blocker.clone();
    let (coordinates, lengths) = match &mut blocker.shape {
        Shape::Mesh(triangles) => (triangles.as_flattened_mut().as_flattened_mut(), &mut [][..]),
        Shape::Cuboid(centre, half_size) => (&mut centre[..], &mut half_size[..]),
        Shape::Walls(walls) => (walls.as_flattened_mut().as_flattened_mut(), &mut [][..]),
        Shape::Tiles { origin, size, .. } => (&mut origin[..], std::slice::from_mut(size)),
    };
    coordinates.iter_mut().for_each(|value| *value = at(*value));
    lengths.iter_mut().for_each(|value| *value = length(*value));
    blocker
}

/// Returns the kind of occluder, and how many shafts it sealed and left open.
fn check_one_occluder(seed: u64, level: VectorLevel) -> (String, [usize; 2]) {
    let mut rng = Rng::with_seed(seed);
    let distortion = DISTORTIONS[rng.usize(..DISTORTIONS.len())];
    let blocker = distortion.apply(&Blocker::random(&mut rng), &mut rng);
    let scaled = |point: Point| point.map(|value| value * distortion.scale);
    let occluder =
        mapped(&blocker, |value| value * distortion.scale, |value| value * distortion.scale);
    let occluder = occluder.build();
    assert_eq!(occluder.open_edges(), blocker.open_edges(), "{blocker:?}");

    let builder = InterestManager::builder().view_distance(f32::INFINITY).vector_level(level);
    let (manager, mut resolver): (InterestManager, _) = builder.build().unwrap();
    let viewer = manager.register_player(V, Player::default()).unwrap();
    manager.set_occluder(OccluderId(0), occluder).unwrap();

    let mut places: Vec<Point> = (0..=BODIES).map(|_| point_within(&mut rng, 8)).collect();
    let mut counts = [0; 2];
    // Each tick moves everything a little, so that what sealed a shaft is tried again.
    for _ in 0..5 {
        let mut ends = Vec::new();
        for (id, place) in (0..).zip(&mut places) {
            let step = point_within(&mut rng, 1);
            *place = [0, 1, 2].map(|axis| place[axis] + step[axis]);
            let at = place.map(|value| distortion.coordinate(value, &mut rng));
            let half = half_size(&mut rng).map(|value| distortion.length(value, &mut rng));
            ends.push(End::new(at, [0.0; 3], half).in_halves());
            if id == BODIES {
                manager.update_player_position(V, scaled(at)).unwrap();
                manager.set_sight(V, Sight::new().reach(scaled(half))).unwrap();
            } else {
                let entity = Entity::at(scaled(at)).with_body([0.0; 3], scaled(half));
                manager.update_entity(EntityId(id), entity).unwrap();
            }
        }
        resolver.tick();

        let eye = ends.pop().unwrap();
        for (id, body) in (0..).map(EntityId).zip(ends) {
            let shaft = Shaft { eye, body };
            let is_sealed = blocker.seals(&shaft);
            let with_hints = !viewer.view().contains(id);
            let without = resolver.chain().decide(resolver.world(), V, id) == Ok(Interest::Hidden);
            assert_eq!(
                [with_hints, without],
                [is_sealed; 2],
                "{distortion:?}\n{blocker:?}\n{shaft:?}"
            );
            counts[usize::from(!is_sealed)] += 1;
        }
    }
    let kind = format!("{:?}", std::mem::discriminant(&blocker.shape));
    (format!("{kind}, cover: {}", blocker.is_cover), counts)
}

#[test]
fn every_kind_of_occluder_seals_just_what_exact_arithmetic_says() {
    let levels = VectorLevel::available();
    let mut totals: HashMap<String, [usize; 2]> = HashMap::new();
    for seed in seeds(1500) {
        let (kind, [sealed, open]) = check_one_occluder(seed, levels[seed as usize % levels.len()]);
        let total = totals.entry(kind).or_default();
        *total = [total[0] + sealed, total[1] + open];
    }
    assert_eq!(totals.len(), 6, "four kinds, of which two can be cover");
    let is_mixed = |&[sealed, open]: &[usize; 2]| 20 * sealed > open && 20 * open > sealed;
    assert!(totals.values().all(is_mixed), "{totals:?}");
}
