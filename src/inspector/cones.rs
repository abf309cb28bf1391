//! Where players and spotters are looking.

use serde::Serialize;

use super::query::Plane;
use crate::geometry::Position;
use crate::model::Sight;
use crate::world::EntityRef;

#[derive(Serialize)]
pub(super) struct ConeOutline {
    at: [f32; 2],
    heading: [f32; 2],
    degrees: f32,
    /// Infinity is sent as null.
    near: f32,
}

impl ConeOutline {
    /// `None` for a sight that looks all around.
    pub fn new(sight: &Sight, viewpoint: Position, plane: Plane) -> Option<Self> {
        let cone = sight.cone?;
        Some(Self {
            at: plane.project(Position(sight.eye_box(viewpoint).centre)),
            heading: plane.project(Position(cone.direction)),
            degrees: cone.degrees,
            near: cone.near,
        })
    }
}

#[derive(Serialize)]
pub(super) struct SpotterOutline {
    at: [f32; 2],
    /// Infinity is sent as null.
    range: f32,
    cone: Option<ConeOutline>,
}

impl SpotterOutline {
    /// `None` unless the entity is a spotter.
    pub fn new<T>(entity: &EntityRef<'_, T>, plane: Plane) -> Option<Self> {
        let spotter = entity.spotter()?;
        let cone = ConeOutline::new(&spotter.sight, entity.position(), plane);
        Some(Self { at: plane.project(entity.position()), range: spotter.range, cone })
    }
}
