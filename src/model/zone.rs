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
    /// It is asked about every entity when the zone gains its first subscriber, and from then on
    /// about each that changes.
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

    /// `None` for a custom zone.
    pub fn centre(&self) -> Option<Position> {
        self.bounds().map(|(centre, _)| centre)
    }

    /// `None` unless it is circular.
    pub fn radius(&self) -> Option<f32> {
        match self.shape {
            Shape::Sphere { radius, .. } => Some(radius),
            Shape::Rectangle { .. } | Shape::Custom(_) => None,
        }
    }

    /// `None` unless it is rectangular.
    pub fn width(&self) -> Option<f32> {
        match self.shape {
            Shape::Rectangle { width, .. } => Some(width),
            Shape::Sphere { .. } | Shape::Custom(_) => None,
        }
    }

    /// `None` unless it is rectangular.
    pub fn height(&self) -> Option<f32> {
        match self.shape {
            Shape::Rectangle { height, .. } => Some(height),
            Shape::Sphere { .. } | Shape::Custom(_) => None,
        }
    }

    /// See [`with_depth`](Self::with_depth).
    pub fn depth(&self) -> Option<f32> {
        self.depth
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
            Shape::Sphere { centre, radius } => is_in_sphere(position, centre, radius),
            Shape::Rectangle { .. } => {
                self.bounds().is_some_and(|(centre, half)| is_in_box(position, centre, half))
            }
            Shape::Custom(Predicate(ref contains)) => contains(position),
        }
    }

    /// Adds `amount` to the sum of each point that is inside. The zone must not be custom.
    pub(crate) fn add_where_inside(&self, amount: f32, points: [&[f32]; 3], sums: &mut [f32]) {
        // Each shape gets a loop of its own, which the compiler turns into vector instructions.
        fn add(
            amount: f32,
            points: [&[f32]; 3],
            sums: &mut [f32],
            is_in: impl Fn(Position) -> bool,
        ) {
            let [xs, ys, zs] = points.map(|column| &column[..sums.len()]);
            for (at, sum) in sums.iter_mut().enumerate() {
                *sum += if is_in(Position([xs[at], ys[at], zs[at]])) { amount } else { 0.0 };
            }
        }
        let (centre, half) = self.bounds().expect("the zone is not custom");
        if let Shape::Sphere { radius, .. } = self.shape {
            add(amount, points, sums, |point| is_in_sphere(point, centre, radius));
        } else {
            add(amount, points, sums, |point| is_in_box(point, centre, half));
        }
    }

    /// Nothing inside is nearer to `from` than this, however its distance is rounded.
    pub(crate) fn gap_from(&self, from: Position) -> f32 {
        let gap = |to_centre: f32, half: f32| 0.999_99 * to_centre - 1.000_01 * half - 1e-18;
        let Some((centre, half)) = self.bounds() else { return 0.0 };
        if let Shape::Sphere { radius, .. } = self.shape {
            return gap(centre.distance(from), radius).max(0.0);
        }
        let offset = centre.offset_to(from);
        (0..3).map(|axis| gap(offset[axis].abs(), half[axis])).fold(0.0, f32::max)
    }

    pub(crate) fn is_custom(&self) -> bool {
        matches!(self.shape, Shape::Custom(_))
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

#[inline(always)]
fn is_in_sphere(position: Position, centre: Position, radius: f32) -> bool {
    centre.distance(position) <= radius
}

#[inline(always)]
fn is_in_box(position: Position, centre: Position, half: [f32; 3]) -> bool {
    let [x, y, z] = centre.offset_to(position);
    (x.abs() <= half[0]) & (y.abs() <= half[1]) & (z.abs() <= half[2])
}
