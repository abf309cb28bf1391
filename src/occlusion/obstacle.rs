//! Geometry as it stands in a world: which way up it is, and whether it can be walked into.

use smallvec::SmallVec;

use super::bounds::{Bounds, CentredBox, FAR, Point};
use super::mesh::{Mesh, SheetBuffers};
use super::shaft::Shaft;
use super::tiles::{FloodBuffers, Tiles};
use crate::simd::VectorLevel;
use crate::sync::Arc;

#[derive(Clone)]
pub(crate) enum Geometry {
    Mesh(Arc<Mesh>),
    Cuboid(Arc<Mesh>),
    Walls(Arc<Mesh>),
    /// A write to a tile copies the part of the grid that it is in, if that is shared.
    Tiles(Arc<Tiles>),
}

impl Geometry {
    /// What messages call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Mesh(_) => "a mesh",
            Self::Cuboid(_) => "a cuboid",
            Self::Walls(_) => "walls",
            Self::Tiles(_) => "tiles",
        }
    }
}

/// The plane of the world that walls or tiles lie in. Their own coordinates are always x and y.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ground {
    Xy,
    Xz,
}

impl Ground {
    #[inline]
    fn project(self, [x, y, z]: Point) -> [f32; 2] {
        match self {
            Self::Xy => [x, y],
            Self::Xz => [x, z],
        }
    }

    /// A box as it is seen from above. Its height is within that of a mesh of walls, and is not zero,
    /// since no edge could then be called without exact arithmetic.
    fn flatten(self, Bounds { low, high }: Bounds) -> Bounds {
        let ([left, bottom], [right, top]) = (self.project(low), self.project(high));
        Bounds { low: [left, bottom, -0.5], high: [right, top, 0.5] }
    }

    fn flatten_shaft(self, shaft: &Shaft) -> Shaft {
        let flat = |CentredBox { centre, bounds }| {
            let [x, y] = self.project(centre);
            CentredBox { centre: [x, y, 0.0], bounds: self.flatten(bounds) }
        };
        Shaft { eye: flat(shaft.eye), body: flat(shaft.body) }
    }

    /// Where a point on the ground is in the world.
    pub fn lift(self, [x, y, _]: Point, height: f32) -> Point {
        match self {
            Self::Xy => [x, y, height],
            Self::Xz => [x, height, y],
        }
    }

    /// All that is above or below a rectangle on the ground.
    pub fn column_over(self, Bounds { low, high }: Bounds) -> Bounds {
        Bounds { low: self.lift(low, -FAR), high: self.lift(high, FAR) }
    }
}

/// The geometric part of an [`Occluder`](crate::Occluder).
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub geometry: Geometry,
    pub ground: Ground,
    pub is_cover: bool,
}

#[derive(Default)]
pub(super) struct ObstacleBuffers {
    sheets: SheetBuffers,
    flood: FloodBuffers,
}

/// What seals a shaft.
#[derive(Clone, Copy)]
pub(super) enum Seal {
    /// The sheet of this triangle does, which is worth a [`Proof`](super::Proof).
    Sheet(u32),
    /// Tiles or cover do, whose rules depend on more than the sheet.
    Other,
}

impl Obstacle {
    /// It can seal a shaft only if the segment between the centres touches these.
    pub fn bounds(&self) -> Bounds {
        match &self.geometry {
            Geometry::Mesh(mesh) | Geometry::Cuboid(mesh) => mesh.bounds,
            Geometry::Walls(mesh) => self.ground.column_over(mesh.bounds),
            Geometry::Tiles(tiles) => self.ground.column_over(tiles.bounds()),
        }
    }

    /// If not, it seals no shaft whose centres are both within `bounds`.
    #[inline]
    pub(super) fn may_touch(&self, bounds: &Bounds) -> bool {
        match &self.geometry {
            Geometry::Tiles(tiles) => !tiles.is_clear_between(
                self.ground.project(bounds.low),
                self.ground.project(bounds.high),
            ),
            Geometry::Mesh(_) | Geometry::Cuboid(_) | Geometry::Walls(_) => {
                self.bounds().touches(bounds)
            }
        }
    }

    pub(super) fn seal(
        &self,
        shaft: &Shaft,
        level: VectorLevel,
        buffers: &mut ObstacleBuffers,
    ) -> Option<Seal> {
        let seals = match &self.geometry {
            Geometry::Tiles(tiles) => {
                tiles.seals(&self.ground.flatten_shaft(shaft), self.is_cover, &mut buffers.flood)
            }
            Geometry::Cuboid(mesh) if self.is_cover => {
                // The bounds of each of a cuboid's triangles are just its face.
                let keep_out = [shaft.body.bounds];
                !mesh.bounds.touches(&shaft.eye.bounds)
                    && self.find_sheet(shaft, &keep_out, None, level, buffers).is_some()
            }
            Geometry::Mesh(_) | Geometry::Cuboid(_) | Geometry::Walls(_) => {
                return self.find_sheet(shaft, &[], None, level, buffers).map(Seal::Sheet);
            }
        };
        seals.then_some(Seal::Other)
    }

    /// A triangle of a sheet that seals the shaft, and of which no triangle's bounds touch any of
    /// `keep_out`. `guess` is one to start with.
    pub(super) fn find_sheet(
        &self,
        shaft: &Shaft,
        keep_out: &[Bounds],
        guess: Option<u32>,
        level: VectorLevel,
        ObstacleBuffers { sheets, .. }: &mut ObstacleBuffers,
    ) -> Option<u32> {
        match &self.geometry {
            Geometry::Mesh(mesh) | Geometry::Cuboid(mesh) => {
                mesh.seal(shaft, keep_out, guess, level, sheets)
            }
            Geometry::Walls(mesh) => {
                let flattened = keep_out.iter().map(|&bounds| self.ground.flatten(bounds));
                let keep_out: SmallVec<[Bounds; 2]> = flattened.collect();
                mesh.seal(&self.ground.flatten_shaft(shaft), &keep_out, guess, level, sheets)
            }
            Geometry::Tiles(_) => None,
        }
    }
}
