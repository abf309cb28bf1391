//! Which places a want reaches.
//!
//! Both ends are rounded to cells, so that most moves change nothing. A node wants an [`Area`]: the
//! cell of a viewpoint or of a zone's centre, and a shape around it. An owner keeps its roots in
//! cells too, by their [`Class`]. An area reaches such a cell if any root that could be in it could
//! be in range of any point of the area's cell, with a margin.

use serde::{Deserialize, Serialize};

use super::lattice::{Bounds, Cell, CellSize};
use crate::config::Config;
use crate::geometry::Position;
use crate::id::SceneId;
use crate::model::Attributes;

/// Ghosts come this share of a view distance early, so that they are there before they are seen.
const MARGIN: f64 = 0.1;
/// The cells of wants and of roots are at most these shares of a range wide. Smaller ones bring
/// fewer needless ghosts, and change more often. Roots are many more, so theirs are larger.
const WANT_CELL_SHARE: f64 = 0.5;
const ROOT_CELL_SHARE: f64 = 0.75;
/// Radii up to this share of the view distance are one class.
const SMALL_RADIUS_SHARE: f32 = 1.0 / 16.0;
/// Stands in for a view distance that is zero or infinite, and so says nothing of the world's scale.
const USUAL_VIEW_DISTANCE: f32 = 100.0;

/// A length that is rounded up by at most an eighth, so that similar ones are equal. It is the top
/// bits of an `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Length(u16);

impl Length {
    const DROPPED_BITS: u32 = 20;
    /// No two points are this far apart.
    const LONGEST: f32 = (1_u64 << 33) as f32;

    fn at_least(length: f32) -> Self {
        let bits = length.abs().min(Self::LONGEST).to_bits();
        Self(bits.div_ceil(1 << Self::DROPPED_BITS) as u16)
    }

    /// Any bits make a valid length, so none that a peer sends need checking.
    fn get(self) -> f64 {
        let Self(bits) = self;
        let Self(most) = Self::at_least(Self::LONGEST);
        f32::from_bits(u32::from(bits.min(most)) << Self::DROPPED_BITS).into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Shape {
    /// What is within this view distance, or within its own range if it has one.
    View(Length),
    /// What overlaps a box with this half-size.
    Box([Length; 3]),
}

impl Shape {
    pub fn cell_size(self) -> CellSize {
        let lengths = match self {
            Self::View(distance) => [distance; 3],
            Self::Box(half_size) => half_size,
        };
        CellSize::at_most(lengths.map(|length| length.get() * WANT_CELL_SHARE))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Area {
    /// It reaches only roots that are in just this scene, or with `None` only those in none.
    pub scene: Option<SceneId>,
    pub shape: Shape,
    pub cell: Cell,
}

impl Area {
    pub fn viewed(from: Position, view_distance: f32) -> Self {
        Self::new(from, Shape::View(Length::at_least(view_distance)))
    }

    pub fn boxed(centre: Position, half_size: [f32; 3]) -> Self {
        Self::new(centre, Shape::Box(half_size.map(Length::at_least)))
    }

    fn new(centre: Position, shape: Shape) -> Self {
        Self { scene: None, shape, cell: shape.cell_size().cell_at(centre) }
    }

    pub fn in_scene(self, scene: Option<SceneId>) -> Self {
        Self { scene, ..self }
    }
}

/// What roots have in common if they are seen from about equally far.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Class {
    range: Option<Length>,
    radius: Length,
}

/// The settings of an owner that decide what an area reaches.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    view_distance: f32,
    hysteresis: f64,
}

impl Scale {
    pub fn new(config: &Config) -> Self {
        let configured = config.view_distance();
        let view_distance = if configured.is_normal() { configured } else { USUAL_VIEW_DISTANCE };
        Self { view_distance, hysteresis: config.hysteresis().into() }
    }

    pub fn class_of(self, root: &Attributes) -> Class {
        let mut radius = root.radius;
        if radius > 0.0 {
            radius = radius.max(self.view_distance * SMALL_RADIUS_SHARE);
        }
        Class { range: root.range.map(Length::at_least), radius: Length::at_least(radius) }
    }

    pub fn cell_size(self, class: Class) -> CellSize {
        let range = class.range.map_or(0.0, Length::get);
        let longest = range.max(class.radius.get()).max(self.view_distance.into());
        CellSize::at_most([longest * ROOT_CELL_SHARE; 3])
    }

    pub fn reach(self, shape: Shape, class: Class) -> Reach {
        let (half_size, distance) = match shape {
            Shape::View(view_distance) => {
                let range = class.range.unwrap_or(view_distance).get();
                ([0.0; 3], range + self.hysteresis + MARGIN * view_distance.get())
            }
            Shape::Box(half_size) => {
                (half_size.map(Length::get), MARGIN * f64::from(self.view_distance))
            }
        };
        Reach {
            half_size: half_size.map(past_rounding),
            distance: past_rounding(distance + class.radius.get()),
        }
    }
}

/// Views measure in `f32`, which may make a distance a little shorter than it is, or a tiny one 0.
fn past_rounding(length: f64) -> f64 {
    length * 1.000_01 + 1e-18
}

/// How far one shape reaches for one class: to `distance` beyond a box.
pub(super) struct Reach {
    half_size: [f64; 3],
    distance: f64,
}

impl Reach {
    /// A box that overlaps every cell which this joins to `cell`.
    pub fn around(&self, cell: &Bounds) -> Bounds {
        // Adding a length to a coordinate near 1e9 rounds it, by less than this.
        const LAST_PLACE: f64 = 1e-5;
        cell.grown(self.half_size.map(|half| past_rounding(half + self.distance) + LAST_PLACE))
    }

    /// Its answer does not depend on the order of the two.
    pub fn joins(&self, a: &Bounds, b: &Bounds) -> bool {
        let gap = |axis: usize| {
            let between = (a.low[axis] - b.high[axis]).max(b.low[axis] - a.high[axis]);
            (between - self.half_size[axis]).max(0.0)
        };
        (0..3).map(|axis| gap(axis).powi(2)).sum::<f64>() <= self.distance.powi(2)
    }
}
