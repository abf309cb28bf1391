//! What a sweep reads of an actor, and when two are within reach.

use std::fmt::Display;
use std::hash::Hash;

use crate::error::{Check, ErrorKind, Result};
use crate::geometry::{MAX_COORDINATE, Position};

/// Leaves the top bits of a float's exponent, so that a class holds sizes within a factor of 16.
/// Finer classes cost more in joins than they save in searching.
const SIZE_CLASS_SHIFT: u32 = 25;

/// Something that meets other things under [`Interactions`](crate::Interactions).
///
/// An actor with a NaN, a coordinate beyond ±1e9 or a negative radius meets nothing, and is
/// [reported](crate::Interactions::on_fault).
pub trait Actor {
    /// What rules are written for, usually a plain enum.
    type Kind: Copy + Eq + Hash;

    /// Which rules apply to it.
    fn kind(&self) -> Self::Kind;

    /// Where it is now.
    fn position(&self) -> Position;

    /// How far from its position it can be touched.
    fn radius(&self) -> f32 {
        0.0
    }

    /// A dead actor meets nothing, from that moment on.
    fn alive(&self) -> bool {
        true
    }

    /// Where its path in this step began, for [swept](crate::Interaction::swept) rules.
    fn previous_position(&self) -> Position {
        self.position()
    }
}

/// An actor's geometry at one moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub position: Position,
    pub previous: Position,
    pub radius: f32,
}

impl Shape {
    #[inline]
    pub fn of(actor: &impl Actor) -> Self {
        Self {
            position: actor.position(),
            previous: actor.previous_position(),
            radius: actor.radius(),
        }
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        self.position.is_valid()
            && self.previous.is_valid()
            && (0.0..=MAX_COORDINATE).contains(&self.radius)
    }

    #[inline]
    pub fn path_length(&self) -> f32 {
        self.previous.distance(self.position)
    }

    pub fn validate(&self, subject: impl Display) -> Result<()> {
        let check = Check(ErrorKind::InvalidValue, subject);
        check.position("position", self.position)?;
        check.position("previous_position", self.previous)?;
        check.that(self.is_valid(), "radius", self.radius, "from 0 to 1e9")
    }
}

/// A little more than a sum of distances, to allow for rounding and for squares that underflow.
#[inline]
pub(super) fn generous(distance: f32) -> f32 {
    distance * 1.001 + 1e-18
}

/// A number that is the same for sizes that are alike, and grows with them.
#[inline]
pub(super) fn size_class(size: f32) -> u32 {
    size.to_bits() >> SIZE_CLASS_SHIFT
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reach {
    /// The two radii added.
    Touch,
    Within(f32),
    Any,
}

/// The geometric half of a rule.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub reach: Reach,
    pub is_swept: bool,
}

impl Contact {
    /// For two actors whose radii add up to `radii`. `None` for any range.
    #[inline]
    pub fn reach(self, radii: f32) -> Option<f32> {
        match self.reach {
            Reach::Touch => Some(radii),
            Reach::Within(reach) => Some(reach),
            Reach::Any => None,
        }
    }

    /// How far apart two actors that match can end, if their radii add up to at most `radii` and
    /// their paths' lengths to at most `paths`.
    pub fn farthest_match(self, radii: f32, paths: f32) -> f32 {
        let reach = self.reach(radii).unwrap_or(f32::INFINITY);
        if self.is_swept { generous(reach + paths) } else { reach }
    }

    /// If the two match, when in the step they first did: from 0 to 1, and 0 unless swept.
    #[inline]
    pub fn time(self, a: &Shape, b: &Shape) -> Option<f32> {
        let Some(reach) = self.reach(a.radius + b.radius) else { return Some(0.0) };
        if self.is_swept
            && let Some(time) = impact_time(a, b, reach)
        {
            return Some(time);
        }
        // A swept pair that ends within reach matches too, in case rounding lost its impact.
        let time = if self.is_swept { 1.0 } else { 0.0 };
        if a.position.distance(b.position) <= reach { Some(time) } else { None }
    }
}

/// When in the step the two paths first come within `reach`, if they do.
///
/// It works in `f64`, because the terms nearly cancel for a long path that grazes.
fn impact_time(a: &Shape, b: &Shape, reach: f32) -> Option<f32> {
    fn offset(from: Position, to: Position) -> [f64; 3] {
        [0, 1, 2].map(|axis| f64::from(to.0[axis]) - f64::from(from.0[axis]))
    }
    fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
        a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
    }
    if a.previous.distance(b.previous) <= reach {
        return Some(0.0);
    }

    // Seen from `a`, `b` moves in a straight line from `start` to `end`.
    let start = offset(a.previous, b.previous);
    let end = offset(a.position, b.position);
    let motion = [0, 1, 2].map(|axis| end[axis] - start[axis]);
    let closing = -dot(start, motion);
    if closing <= 0.0 {
        return None;
    }
    let speed_squared = dot(motion, motion);
    let nearest_time = closing / speed_squared;
    let nearest = [0, 1, 2].map(|axis| start[axis] + motion[axis] * nearest_time);

    // The line is within reach for half a chord on either side of its nearest point.
    let half_chord_squared = f64::from(reach).powi(2) - dot(nearest, nearest);
    if half_chord_squared < 0.0 {
        return None;
    }
    let time = nearest_time - (half_chord_squared / speed_squared).sqrt();
    if time <= 0.0 {
        Some(0.0)
    } else if time <= 1.0 {
        Some(time as f32)
    } else {
        None
    }
}
