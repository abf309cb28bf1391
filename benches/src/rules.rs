//! What the `rules` workload adds to `uniform`.

use fastrand::Rng;

use crate::workload::{Point, Walker, square};

pub const HYSTERESIS: f32 = 5.0;
pub const ZONE_RADIUS: f32 = 100.0;
pub const LONG_RANGE: f32 = 500.0;
/// The custom rule hides a sneaking entity beyond this.
pub const SNEAK_RANGE: f32 = 10.0;

#[derive(Clone, Default)]
pub struct Payload {
    pub is_sneaking: bool,
    pub state: [u32; 7],
}

#[derive(Clone)]
pub struct Attributes {
    pub payload: Payload,
    pub parent: Option<u32>,
    pub only_for: Option<u8>,
    pub boost: f32,
    pub is_long_range: bool,
}

#[derive(Clone)]
pub struct Profile {
    pub group: u8,
    /// The three nearest, so that they matter.
    pub zones: [usize; 3],
    pub shown: u32,
    pub hidden: u32,
}

#[derive(Clone)]
pub struct Rules {
    pub zones: Vec<Point>,
    pub attributes: Vec<Attributes>,
    pub profiles: Vec<Profile>,
}

impl Rules {
    pub fn new(walkers: &[Walker], players: usize, zones: usize) -> Self {
        let mut rng = Rng::with_seed(11);
        let roots = (walkers.len() * 9 / 10) as u32;
        let zones: Vec<Point> =
            (0..zones).map(|_| walkers[rng.usize(..walkers.len())].at).collect();
        let attributes = (0..walkers.len() as u32).map(|index| Attributes {
            payload: Payload { is_sneaking: rng.f32() < 0.03, state: [index; 7] },
            parent: (index >= roots).then(|| rng.u32(..roots)),
            only_for: (rng.f32() < 0.05).then(|| rng.u8(..4)),
            boost: if rng.f32() < 0.01 { 2.0 } else { 0.0 },
            is_long_range: rng.f32() < 0.001,
        });
        let attributes = attributes.collect();
        let profiles = walkers[..players].iter().map(|walker| {
            let mut nearest: Vec<usize> = (0..zones.len()).collect();
            nearest.sort_by_key(|&zone| square(zones[zone], walker.at).to_bits());
            let shown = rng.u32(players as u32..roots - 1);
            Profile {
                group: rng.u8(..4),
                zones: [nearest[0], nearest[1], nearest[2]],
                shown,
                hidden: shown + 1,
            }
        });
        Self { profiles: profiles.collect(), zones, attributes }
    }
}
