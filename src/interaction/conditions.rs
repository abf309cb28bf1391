//! Ready-made conditions for [`Interaction::when`](crate::Interaction::when).
//!
//! Each reads your actor through a small trait, and they combine through [`Condition`].
//!
//! ```
//! use purview::conditions::{Condition, HasHeading, HasOwner, facing, not_own};
//! use purview::{Actor, Interaction};
//!
//! fn backstab<A: Actor + HasHeading + HasOwner + 'static>(rule: Interaction<A>) -> Interaction<A> {
//!     rule.verb("stab").reach(2.0).when(facing(90.0).and(not_own()))
//! }
//! ```

use super::actor::Actor;
use crate::geometry::Facing;

/// An actor on one of several parallel tracks, for [`same_lane`].
pub trait HasLane {
    /// Its lane's number, or its offset across the lanes.
    fn lane(&self) -> f32;
}

/// An actor at some height or on some floor, for [`same_plane`].
pub trait HasPlane {
    /// Its floor's number, or its altitude.
    fn plane(&self) -> f32;
}

/// An actor that looks somewhere, for [`facing`].
pub trait HasHeading {
    /// The direction, of any length. With length 0 it faces nothing.
    fn heading(&self) -> [f32; 3];
}

/// An actor that may belong to someone, for [`not_own`].
pub trait HasOwner {
    /// What tells owners apart.
    type Owner: PartialEq;

    /// Give a ship and its shots the same one.
    fn owner(&self) -> Option<Self::Owner>;
}

/// Holds when the two lanes differ by at most `tolerance`.
pub fn same_lane<A: HasLane, C>(tolerance: f32) -> impl Fn(&A, &A, &C) -> bool {
    move |from, to, _| (from.lane() - to.lane()).abs() <= tolerance
}

/// Holds when the two planes differ by at most `tolerance`.
pub fn same_plane<A: HasPlane, C>(tolerance: f32) -> impl Fn(&A, &A, &C) -> bool {
    move |from, to, _| (from.plane() - to.plane()).abs() <= tolerance
}

/// Holds when the second actor is in the first's cone, which is `degrees` wide from edge to edge.
/// The edges and the apex are inside.
pub fn facing<A: Actor + HasHeading, C>(degrees: f32) -> impl Fn(&A, &A, &C) -> bool {
    let cone = Facing::new([0.0; 3], degrees);
    move |from, to, _| {
        cone.turned_to(from.heading()).holds(from.position().offset_to(to.position()))
    }
}

/// Holds unless both have an owner and it is the same.
pub fn not_own<A: HasOwner, C>() -> impl Fn(&A, &A, &C) -> bool {
    |from, to, _| from.owner().is_none_or(|owner| to.owner() != Some(owner))
}

/// Combines conditions. Every `Fn(&A, &A, &C) -> bool` has these methods.
pub trait Condition<A, C>: Fn(&A, &A, &C) -> bool + Sized {
    /// Holds when both do.
    fn and(self, other: impl Fn(&A, &A, &C) -> bool) -> impl Fn(&A, &A, &C) -> bool {
        move |from, to, context| self(from, to, context) && other(from, to, context)
    }

    /// Holds when either does.
    fn or(self, other: impl Fn(&A, &A, &C) -> bool) -> impl Fn(&A, &A, &C) -> bool {
        move |from, to, context| self(from, to, context) || other(from, to, context)
    }

    /// Holds when this does not.
    fn not(self) -> impl Fn(&A, &A, &C) -> bool {
        move |from, to, context| !self(from, to, context)
    }
}

impl<A, C, F: Fn(&A, &A, &C) -> bool> Condition<A, C> for F {}
