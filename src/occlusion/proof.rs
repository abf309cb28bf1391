//! Keeps the proof that a sheet seals a shaft, for as long as its two ends stay near.
//!
//! Say that a sheet seals a shaft of larger boxes, and stays out of a region around each centre. Then
//! the occluder seals every shaft whose boxes are within those, and whose centres are in those regions:
//!
//! - A centre that moves within its region does not pass through the sheet. So the segment between
//!   the centres still crosses it an odd number of times.
//! - The smaller shaft may cut the sheet into several. None has an open edge there or touches a
//!   centre, and their crossings add up to an odd number, so one of them seals.
//!
//! The *leeway* of each end is stretched the way that it has been going, which lasts longer than a
//! margin all around and takes in fewer triangles. That guess affects only speed.

use super::bounds::{Bounds, CentredBox, Point};
use super::shaft::Shaft;
use crate::geometry::{Position, smaller};

/// A leeway reaches as far as its end would go in so many more looks.
const LOOKS_AHEAD: f32 = 10.0;
/// It reaches this share of that distance in every other direction, to allow for a curve.
const SIDEWAYS_SHARE: f32 = 1.0 / 16.0;
/// After a proof with leeway has failed, so many are made without any.
const LOOKS_BEFORE_RETRY: u8 = 10;

/// That one obstacle sealed a shaft, by the sheet of one triangle.
pub(crate) struct Proof {
    /// Where the obstacle was in its set, and the number that tells it from any other.
    pub(super) place: u32,
    pub(super) serial: u64,
    pub(super) triangle: u32,
    leeway: [Leeway; 2],
    /// How many looks it has served, with the one that made it.
    looks: u16,
    looks_until_retry: u8,
}

/// How far one end may go.
#[derive(Clone, Copy)]
struct Leeway {
    /// Its centre when the proof was made, and what its box must stay within.
    grown: CentredBox,
    /// What its centre must stay within.
    region: Bounds,
}

impl Leeway {
    fn none(end: CentredBox) -> Self {
        Self { grown: end, region: Bounds::of_points([end.centre]) }
    }

    /// For an end that has come from `start` in so many looks. It reaches no farther than `limit`, so
    /// that a teleport does not make it take in the whole level.
    #[inline]
    fn ahead_of(end: CentredBox, start: Point, looks: u16, limit: f32) -> Self {
        let gone = Bounds::of_points([start, end.centre]).longest_side();
        let mut leeway = Self::none(end);
        if gone == 0.0 {
            return leeway;
        }
        let distance = smaller(gone * LOOKS_AHEAD / f32::from(looks), limit);
        for (axis, step) in Position(start).offset_to(Position(end.centre)).into_iter().enumerate()
        {
            let ahead = step / gone * distance;
            for bounds in [&mut leeway.grown.bounds, &mut leeway.region] {
                bounds.low[axis] += ahead.min(0.0) - SIDEWAYS_SHARE * distance;
                bounds.high[axis] += ahead.max(0.0) + SIDEWAYS_SHARE * distance;
            }
        }
        leeway
    }

    #[inline]
    fn allows(&self, end: &CentredBox) -> bool {
        self.grown.bounds.holds(&end.bounds) & self.region.holds_point(end.centre)
    }
}

impl Proof {
    /// It lasts only while neither end moves.
    pub(super) fn new(place: usize, serial: u64, triangle: u32, shaft: &Shaft) -> Self {
        let leeway = [Leeway::none(shaft.eye), Leeway::none(shaft.body)];
        Self { place: place as u32, serial, triangle, leeway, looks: 1, looks_until_retry: 0 }
    }

    /// Whether it proves that its obstacle seals this shaft too. If so, that counts as a look.
    #[inline]
    pub(super) fn serves(&mut self, shaft: &Shaft) -> bool {
        let [eye, body] = &self.leeway;
        let is_allowed = eye.allows(&shaft.eye) & body.allows(&shaft.body);
        self.looks = self.looks.saturating_add(is_allowed.into());
        is_allowed
    }

    /// Makes it anew, and returns false if its obstacle does not seal this shaft. `seal` looks for a
    /// sheet that stays out of some regions, starting with that of a triangle.
    pub(super) fn renew(
        &mut self,
        shaft: &Shaft,
        mut seal: impl FnMut(&Shaft, &[Bounds], u32) -> Option<u32>,
    ) -> bool {
        if self.looks_until_retry == 0 {
            let limit = shaft.bounds().longest_side() / 4.0;
            let eye = Leeway::ahead_of(shaft.eye, self.leeway[0].grown.centre, self.looks, limit);
            let body = Leeway::ahead_of(shaft.body, self.leeway[1].grown.centre, self.looks, limit);
            let grown = Shaft { eye: eye.grown, body: body.grown };
            if let Some(triangle) = seal(&grown, &[eye.region, body.region], self.triangle) {
                *self = Self { triangle, leeway: [eye, body], looks: 1, ..*self };
                return true;
            }
            self.looks_until_retry = LOOKS_BEFORE_RETRY;
        }
        let Some(triangle) = seal(shaft, &[], self.triangle) else { return false };
        let looks_until_retry = self.looks_until_retry - 1;
        *self = Self {
            looks_until_retry,
            ..Self::new(self.place as usize, self.serial, triangle, shaft)
        };
        true
    }
}
