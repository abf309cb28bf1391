//! Geometry that hides what is behind it.

use std::fmt;

use crate::error::{Check, Error, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{OccluderId, SceneId};
use crate::occlusion::{CentredBox, Geometry, Ground, Mesh, Obstacle, Tiles};
use crate::sync::Arc;

const MOST_TRIANGLES: usize = 1 << 22;
const MOST_VERTICES: usize = 3 * MOST_TRIANGLES;
/// Each is two triangles.
const MOST_WALLS: usize = MOST_TRIANGLES / 2;
const MOST_TILES_A_SIDE: usize = 1 << 14;

/// A level, a wall, a door or smoke: geometry that hides entities from those with a
/// [`Sight`](crate::Sight).
///
/// An entity is hidden only on proof that one occluder seals every line of sight to it. So seams
/// block, and outlines and cracks reveal. Separate occluders do not combine: a door must overlap
/// its wall.
///
/// It is built on the caller's thread, and its clones share that work.
///
/// ```
/// use purview::{InterestManager, Occluder, OccluderId, SceneId};
///
/// let corners = [[0.0, -9.0, 0.0], [0.0, 9.0, 0.0], [0.0, 9.0, 4.0], [0.0, -9.0, 4.0]];
/// let level = Occluder::mesh(&corners, &[[0, 1, 2], [0, 2, 3]])?;
/// assert_eq!(level.open_edges(), 4);
///
/// let (manager, _resolver) = InterestManager::<()>::builder().build()?;
/// for instance in 0..1000 {
///     manager.set_occluder(OccluderId(instance), level.clone().in_scene(SceneId(instance)))?;
/// }
/// # Ok::<(), purview::Error>(())
/// ```
///
/// # Errors
/// Each way of making one refuses NaN, a coordinate beyond ±1e9, and geometry with nothing in it.
#[derive(Clone)]
#[doc(alias("wall", "door", "smoke", "level"))]
#[must_use]
pub struct Occluder {
    pub(crate) obstacle: Obstacle,
    pub(crate) scene: Option<SceneId>,
}

impl Occluder {
    /// Up to 4,194,304 triangles, each of which is three indexes into `vertices`.
    ///
    /// Equal vertices are one, triangles with no area are left out, and winding does not matter.
    /// Duplicates, slivers and T-junctions are accepted, and make [open edges](Self::open_edges).
    pub fn mesh(vertices: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        let limit = Check(ErrorKind::LimitExceeded, "the mesh");
        limit.at_most("the number of triangles", triangles.len(), MOST_TRIANGLES)?;
        limit.at_most("the number of vertices", vertices.len(), MOST_VERTICES)?;
        for (number, &vertex) in vertices.iter().enumerate() {
            Check(ErrorKind::InvalidValue, format_args!("vertex {number} of the mesh"))
                .position("its position", vertex.into())?;
        }
        for (number, indexes) in triangles.iter().enumerate() {
            if let Some(index) = indexes.iter().find(|&&index| index as usize >= vertices.len()) {
                let len = vertices.len();
                return Err(invalid(format!(
                    "triangle {number} of the mesh names vertex {index}, but there are only {len}"
                )));
            }
        }
        let corners = |indexes: &[u32; 3]| indexes.map(|index| vertices[index as usize]);
        let mesh = Mesh::new(triangles.iter().map(corners))
            .ok_or_else(|| invalid("the mesh has no triangles with any area"))?;
        Ok(Self::new(Geometry::Mesh(Arc::new(mesh))))
    }

    /// A box that is aligned with the axes. It must have some thickness on all three, even in a
    /// flat world.
    pub fn cuboid(centre: impl Into<Position>, half_size: [f32; 3]) -> Result<Self> {
        let centre = centre.into();
        let check = Check(ErrorKind::InvalidValue, "the cuboid");
        check.position("centre", centre)?;
        check.half_size("half_size", half_size)?;
        let bounds = CentredBox::new(centre.0, [0.0; 3], half_size).bounds;
        let mesh = Mesh::cuboid(bounds).ok_or_else(|| {
            invalid(format!(
                "the cuboid: half_size is {half_size:?}, which leaves it flat at {centre:?}, \
                 but it must have some thickness on every axis"
            ))
        })?;
        Ok(Self::new(Geometry::Cuboid(Arc::new(mesh))))
    }

    /// Up to 2,097,152 segments in x and y, which are walls with no top or bottom.
    ///
    /// Exactly two walls that share an end are joined there. Any other end is open.
    pub fn walls(segments: &[[[f32; 2]; 2]]) -> Result<Self> {
        let limit = Check(ErrorKind::LimitExceeded, "the walls");
        limit.at_most("their number", segments.len(), MOST_WALLS)?;
        for (number, ends) in segments.iter().enumerate() {
            for &end in ends {
                Check(ErrorKind::InvalidValue, format_args!("wall {number}"))
                    .position("an end", end.into())?;
            }
        }
        let mesh =
            Mesh::walls(segments).ok_or_else(|| invalid("there are no walls with any length"))?;
        Ok(Self::new(Geometry::Walls(Arc::new(mesh))))
    }

    /// A grid of square tiles in x and y, with no top or bottom, of up to 16,384 a side.
    ///
    /// `is_opaque` has one row of `width` tiles after another. The tile `[x, y]` starts at
    /// `origin + [x, y] * tile_size`, as `f32` rounds that, and all is clear beyond the grid. Nothing
    /// shows between two opaque tiles that meet at a corner.
    pub fn tiles(
        origin: [f32; 2],
        tile_size: f32,
        width: usize,
        is_opaque: &[bool],
    ) -> Result<Self> {
        let check = Check(ErrorKind::InvalidValue, "the tiles");
        check.count("width", width, usize::MAX)?;
        let len = is_opaque.len();
        let has_whole_rows = len > 0 && len.is_multiple_of(width);
        check.that(has_whole_rows, "their number", len, &format!("whole rows of {width}"))?;
        let height = len / width;
        let limit = Check(ErrorKind::LimitExceeded, "the tiles");
        limit.at_most("width", width, MOST_TILES_A_SIDE)?;
        limit.at_most("the number of rows", height, MOST_TILES_A_SIDE)?;

        check.position("origin", origin.into())?;
        check.that(tile_size > 0.0, "tile_size", tile_size, "more than 0")?;
        let end = [origin[0] + width as f32 * tile_size, origin[1] + height as f32 * tile_size];
        check.position("the far corner", end.into())?;
        let tiles = Tiles::new(origin, tile_size, width, is_opaque).ok_or_else(|| {
            invalid(format!(
                "the tiles: tile_size is {tile_size:?}, which is too small for an f32 to tell \
                 the tiles apart between {origin:?} and {end:?}"
            ))
        })?;
        Ok(Self::new(Geometry::Tiles(Arc::new(tiles))))
    }

    /// Lays walls or tiles in x and z, for a world in which y is up.
    pub fn in_xz(mut self) -> Self {
        self.obstacle.ground = Ground::Xz;
        self
    }

    /// Makes a cuboid or tiles something that can be walked into: smoke, one bush, high ground.
    ///
    /// It is ignored for an eye whose box touches it, and hides a body that is wholly inside it. So
    /// whoever is inside sees out, and is not seen.
    pub fn cover(mut self) -> Self {
        self.obstacle.is_cover = true;
        self
    }

    /// Makes it hide only the entities in `scene`, and those in no scene from a viewpoint that
    /// follows an entity there. With `None` it is in every scene.
    pub fn in_scene(mut self, scene: impl Into<Option<SceneId>>) -> Self {
        self.scene = scene.into();
        self
    }

    /// How many edges of a mesh, or ends of walls, do not join exactly two. Nothing is hidden past
    /// an open edge, so a level with many hides less.
    pub fn open_edges(&self) -> usize {
        match &self.obstacle.geometry {
            Geometry::Mesh(mesh) | Geometry::Cuboid(mesh) | Geometry::Walls(mesh) => {
                mesh.open_edges
            }
            Geometry::Tiles(_) => 0,
        }
    }

    fn new(geometry: Geometry) -> Self {
        Self { obstacle: Obstacle { geometry, ground: Ground::Xy, is_cover: false }, scene: None }
    }

    /// The columns and rows of a grid of tiles.
    pub(crate) fn grid_size(&self) -> Option<[usize; 2]> {
        match &self.obstacle.geometry {
            Geometry::Tiles(tiles) => Some(tiles.size()),
            Geometry::Mesh(_) | Geometry::Cuboid(_) | Geometry::Walls(_) => None,
        }
    }

    pub(crate) fn validate(&self, id: OccluderId) -> Result<()> {
        let Obstacle { geometry, ground, is_cover } = &self.obstacle;
        let kind = geometry.name();
        if *is_cover && matches!(geometry, Geometry::Mesh(_) | Geometry::Walls(_)) {
            return Err(invalid(format!("{id}: only a cuboid or tiles can be cover, not {kind}")));
        }
        if *ground == Ground::Xz && matches!(geometry, Geometry::Mesh(_) | Geometry::Cuboid(_)) {
            return Err(invalid(format!("{id}: in_xz is for walls and tiles, not for {kind}")));
        }
        Ok(())
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidValue, message)
}

impl fmt::Debug for Occluder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Occluder")
            .field("kind", &self.obstacle.geometry.name())
            .field("scene", &self.scene)
            .field("is_cover", &self.obstacle.is_cover)
            .finish_non_exhaustive()
    }
}
