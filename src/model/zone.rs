//! The description of one zone.

use std::fmt;

use crate::contain::Contained;
use crate::error::{Check, ErrorKind, Result};
use crate::geometry::Position;
use crate::sync::Arc;

/// A named region. For a player who subscribes to it, each entity inside gains 0.5 priority.
///
/// Edges are inside, and scenes are ignored.
///
/// ```
/// use purview::Zone;
///
/// let market = Zone::rectangular([0.0, 0.0], 40.0, 20.0).revealing();
/// assert!(market.contains([20.0, -10.0, 999.0]));
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "region")]
#[must_use]
pub struct Zone {
    pub(crate) shape: Shape,
    depth: Option<f32>,
    priority: i32,
    revealing: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Sphere { centre: Position, radius: f32 },
    Rectangle { centre: Position, width: f32, height: f32 },
    Custom(Predicate),
}

#[derive(Clone)]
pub(crate) struct Predicate(Arc<dyn Fn(Position) -> bool + Send + Sync>);

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Zone {
    /// A sphere.
    pub fn circular(centre: impl Into<Position>, radius: f32) -> Self {
        Self::new(Shape::Sphere { centre: centre.into(), radius })
    }

    /// `width` along x and `height` along y. Unbounded in z unless [given a
    /// depth](Self::with_depth).
    pub fn rectangular(centre: impl Into<Position>, width: f32, height: f32) -> Self {
        Self::new(Shape::Rectangle { centre: centre.into(), width, height })
    }

    /// Wherever `contains` holds. It must be pure: answers are cached until an entity changes.
    /// While the zone has subscribers it is asked about every entity that moved.
    pub fn custom(contains: impl Fn(Position) -> bool + Send + Sync + 'static) -> Self {
        let contains = Contained::new(contains);
        Self::new(Shape::Custom(Predicate(Arc::new(move |position| (*contains)(position)))))
    }

    fn new(shape: Shape) -> Self {
        Self { shape, depth: None, priority: 0, revealing: false }
    }

    /// Makes a rectangle a box, `depth` along z. On another shape, registering is an error.
    pub fn with_depth(mut self, depth: f32) -> Self {
        self.depth = Some(depth);
        self
    }

    /// Orders it in [`zones_at`](crate::InterestManager::zones_at), highest first. Default 0.
    pub fn with_priority(mut self, priority: i32) -> Self {
        self.priority = priority;
        self
    }

    /// Lets its subscribers see what is inside at any range.
    pub fn revealing(mut self) -> Self {
        self.revealing = true;
        self
    }

    /// See [`with_priority`](Self::with_priority).
    pub fn priority(&self) -> i32 {
        self.priority
    }

    /// See [`revealing`](Self::revealing).
    pub fn is_revealing(&self) -> bool {
        self.revealing
    }

    /// Whether `position` is inside or on the edge.
    #[inline]
    pub fn contains(&self, position: impl Into<Position>) -> bool {
        let position = position.into();
        match self.shape {
            Shape::Sphere { centre, radius } => centre.distance(position) <= radius,
            Shape::Rectangle { .. } => self.bounds().is_some_and(|(centre, half)| {
                let offset = centre.offset_to(position);
                (0..3).all(|axis| offset[axis].abs() <= half[axis])
            }),
            Shape::Custom(Predicate(ref contains)) => contains(position),
        }
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.shape, Shape::Custom(_))
    }

    #[cfg(feature = "inspector")]
    pub(crate) fn is_sphere(&self) -> bool {
        matches!(self.shape, Shape::Sphere { .. })
    }

    /// The centre and half-sizes of a box around it, if one is known.
    #[inline]
    pub(crate) fn bounds(&self) -> Option<(Position, [f32; 3])> {
        match self.shape {
            Shape::Sphere { centre, radius } => Some((centre, [radius; 3])),
            Shape::Rectangle { centre, width, height } => {
                let depth = self.depth.unwrap_or(f32::INFINITY);
                Some((centre, [width / 2.0, height / 2.0, depth / 2.0]))
            }
            Shape::Custom(_) => None,
        }
    }

    pub(crate) fn validate(&self, id: &str) -> Result<()> {
        let check = Check(ErrorKind::InvalidZone, format!("zone {id:?}"));
        check.that(!id.is_empty(), "the id", id, "at least one character")?;
        if let Some(depth) = self.depth {
            let is_rectangle = matches!(self.shape, Shape::Rectangle { .. });
            check.that(is_rectangle, "depth", depth, "left out, unless the zone is rectangular")?;
            check.size("depth", depth)?;
        }
        match self.shape {
            Shape::Sphere { centre, radius } => {
                check.position("centre", centre)?;
                check.size("radius", radius)
            }
            Shape::Rectangle { centre, width, height } => {
                check.position("centre", centre)?;
                check.size("width", width)?;
                check.size("height", height)
            }
            Shape::Custom(_) => Ok(()),
        }
    }
}
