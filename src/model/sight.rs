//! What line of sight needs to know of an eye, a body and a spotter.

use std::fmt::Display;

use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::GroupId;
use crate::occlusion::{CentredBox, LARGEST_HALF_SIZE};

/// Turns on line of sight for a player or a spotter, and says where its eye can be.
///
/// The *eye box* is centred on each viewpoint plus [`offset`](Self::offset), and has the half-size
/// [`reach`](Self::reach). Make it hold wherever the eye can be by the time that a packet lands.
///
/// # The promise
/// If the eye and the [body](crate::Entity::with_body) can each get from the centre of its box to
/// some point of it, without leaving the box or touching an [`Occluder`](crate::Occluder), and a
/// segment that touches none joins those two points, then the entity is not occluded. Teleports,
/// cones and cover are outside the promise.
///
/// ```
/// use purview::*;
///
/// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
/// manager.set_occluder(OccluderId(1), Occluder::walls(&[[[5.0, -10.0], [5.0, 10.0]]])?)?;
/// let sight = Sight::new().reach([1.0, 1.0, 0.0]);
/// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]).with_sight(sight))?;
/// manager.update_entity(EntityId(7), Entity::at([10.0, 0.0]).with_radius(0.5))?;
/// resolver.tick();
/// assert!(viewer.view().is_empty());
///
/// manager.remove_occluder(OccluderId(1))?;
/// resolver.tick();
/// assert!(viewer.view().contains(EntityId(7)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias("line_of_sight", "fog_of_war", "occlusion"))]
#[must_use]
pub struct Sight {
    offset: [f32; 3],
    reach: [f32; 3],
    pub(crate) cone: Option<Cone>,
    pub(crate) hysteresis: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Cone {
    pub direction: [f32; 3],
    pub degrees: f32,
    pub near: f32,
}

impl Sight {
    /// An eye that is a point at the viewpoint, and looks all around.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the eye from the viewpoint. Lift it off the ground: an eye under the floor sees nothing.
    pub fn offset(mut self, offset: [f32; 3]) -> Self {
        self.offset = offset;
        self
    }

    /// How far the eye can move along each axis before the client has the next view.
    pub fn reach(mut self, reach: [f32; 3]) -> Self {
        self.reach = reach;
        self
    }

    /// Hides what is outside a cone that is `degrees` wide from edge to edge, from 0 to 360.
    ///
    /// A body is inside if its centre is within `near` of the eye's, or if that centre or a corner
    /// of its box passes the test of [`facing`](crate::conditions::facing). `direction` need not
    /// have length 1, and with length 0 it faces nothing. Occluders still apply.
    #[doc(alias = "field_of_view")]
    pub fn cone(mut self, direction: [f32; 3], degrees: f32, near: f32) -> Self {
        self.cone = Some(Cone { direction, degrees, near });
        self
    }

    /// Grows the body box of what was in the previous view by this much on every side, so that
    /// nothing flickers at a corner. A spotter has no view, and so ignores it.
    pub fn hysteresis(mut self, hysteresis: f32) -> Self {
        self.hysteresis = hysteresis;
        self
    }

    #[inline]
    pub(crate) fn eye_box(&self, viewpoint: Position) -> CentredBox {
        CentredBox::new(viewpoint.0, self.offset, self.reach)
    }

    pub(crate) fn validate(&self, subject: impl Display) -> Result<()> {
        let check = Check(ErrorKind::InvalidValue, subject);
        check.position("the sight's offset", self.offset.into())?;
        check.half_size("the sight's reach", self.reach)?;
        check.length("the sight's hysteresis", self.hysteresis)?;
        let Some(Cone { direction, degrees, near }) = self.cone else { return Ok(()) };
        check.position("the cone's direction", direction.into())?;
        let is_an_angle = (0.0..=360.0).contains(&degrees);
        check.that(is_an_angle, "the cone's degrees", degrees, "from 0 to 360")?;
        check.size("the cone's near", near)
    }
}

/// Where a root can be by the time that a packet lands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Body {
    pub offset: [f32; 3],
    pub half_size: [f32; 3],
}

impl Body {
    /// That of an entity which was given none.
    #[inline]
    pub fn around(radius: f32) -> Self {
        Self { offset: [0.0; 3], half_size: [radius.min(LARGEST_HALF_SIZE); 3] }
    }

    #[inline]
    pub fn grown(self, margin: f32) -> Self {
        Self { half_size: self.half_size.map(|half| half + margin), ..self }
    }

    #[inline]
    pub fn at(&self, position: Position) -> CentredBox {
        CentredBox::new(position.0, self.offset, self.half_size)
    }

    pub fn validate(&self, subject: impl Display) -> Result<()> {
        let check = Check(ErrorKind::InvalidValue, subject);
        check.position("the body's offset", self.offset.into())?;
        check.half_size("the body's half-size", self.half_size)
    }
}

/// See [`Entity::spots_for`](crate::Entity::spots_for).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Spotter {
    pub group: GroupId,
    pub range: f32,
    #[cfg_attr(feature = "cluster", serde(with = "SightOnWire"))]
    pub sight: Sight,
}

/// It lets nodes exchange a sight, without making that a format which users could store.
#[cfg(feature = "cluster")]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(remote = "Sight")]
struct SightOnWire {
    offset: [f32; 3],
    reach: [f32; 3],
    cone: Option<Cone>,
    hysteresis: f32,
}

impl Spotter {
    pub fn validate(&self, subject: impl Display + Copy) -> Result<()> {
        Check(ErrorKind::InvalidValue, subject).size("the range of spots_for", self.range)?;
        self.sight.validate(subject)
    }
}
