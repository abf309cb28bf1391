//! The part of the world that a page's viewport shows.

use serde::{Deserialize, Serialize, Serializer};

use crate::collections::HashMap;
use crate::geometry::Position;
use crate::id::SceneId;
use crate::world::World;

/// With more in the viewport, only their density is sent.
const MOST_ENTITIES: usize = 3000;
const MOST_LISTED: usize = 500;
/// About how many entities the bounds of a scene are taken from.
const SAMPLED_ENTITIES: usize = 2000;
const DENSITY_CELLS: [usize; 2] = [128, 96];

/// Sent as text, because JavaScript's numbers cannot hold every `u64`.
#[derive(Clone, Copy)]
pub(super) struct Id(pub u64);

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.collect_str(&self.0)
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Plane {
    #[default]
    Xy,
    Xz,
    Yz,
}

impl Plane {
    pub fn project(self, Position([x, y, z]): Position) -> [f32; 2] {
        match self {
            Self::Xy => [x, y],
            Self::Xz => [x, z],
            Self::Yz => [y, z],
        }
    }
}

/// What a page asks for.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Query {
    pub plane: Plane,
    /// Entities in no scene are always shown.
    scene: Option<u64>,
    left: f32,
    bottom: f32,
    right: f32,
    top: f32,
    pub player: Option<u64>,
    pub entity: Option<u64>,
}

impl Query {
    fn shows(&self, scene: Option<SceneId>) -> bool {
        scene.is_none_or(|scene| Some(scene.0) == self.scene)
    }

    fn overlaps(&self, [x, y]: [f32; 2], [half_width, half_height]: [f32; 2]) -> bool {
        x + half_width >= self.left
            && x - half_width <= self.right
            && y + half_height >= self.bottom
            && y - half_height <= self.top
    }

    fn density_cell(&self, [x, y]: [f32; 2]) -> usize {
        let [columns, rows] = DENSITY_CELLS;
        let cell = |share: f32, cells: usize| ((share * cells as f32) as usize).min(cells - 1);
        cell((y - self.bottom) / (self.top - self.bottom), rows) * columns
            + cell((x - self.left) / (self.right - self.left), columns)
    }
}

#[derive(Default, Serialize)]
pub(super) struct Map {
    /// The corners of a box around most of the scene.
    bounds: Option<[[f32; 2]; 2]>,
    /// Each with its number of roots, the largest first.
    scenes: Vec<(Option<Id>, usize)>,
    in_viewport: usize,
    /// Each with its index in `kinds`.
    entities: Vec<(Id, [f32; 2], usize)>,
    kinds: Vec<String>,
    density: Option<([usize; 2], Vec<u32>)>,
    players: Vec<(Id, [f32; 2])>,
    zones: Vec<ZoneOutline>,
}

#[derive(Serialize)]
struct ZoneOutline {
    id: String,
    centre: [f32; 2],
    half: [f32; 2],
    round: bool,
    revealing: bool,
}

impl Map {
    pub fn new<T>(world: &World<T>, query: &Query) -> Self {
        let mut map = Self::default();
        map.add_entities(world, query);

        map.scenes =
            world.scenes().map(|(scene, roots)| (scene.map(|scene| Id(scene.0)), roots)).collect();
        map.scenes.sort_unstable_by_key(|&(scene, roots)| {
            (std::cmp::Reverse(roots), scene.map(|id| id.0))
        });
        map.scenes.truncate(MOST_LISTED);

        let players = world.players().filter(|player| query.shows(player.home_scene()));
        let players = players.filter_map(|player| {
            let position = player.viewpoint_positions().next()?;
            Some((Id(player.id().0), query.plane.project(position)))
        });
        map.players = players
            .filter(|player| query.overlaps(player.1, [0.0; 2]))
            .take(MOST_ENTITIES)
            .collect();

        let zones = world.zones().filter_map(|(id, zone)| {
            let (centre, half) = zone.bounds()?;
            let centre = query.plane.project(centre);
            let half = query.plane.project(Position(half)).map(|half| half.min(4e9));
            query.overlaps(centre, half).then(|| ZoneOutline {
                id: id.into(),
                centre,
                half,
                round: zone.radius().is_some(),
                revealing: zone.is_revealing(),
            })
        });
        map.zones = zones.take(MOST_LISTED).collect();
        map
    }

    fn add_entities<T>(&mut self, world: &World<T>, query: &Query) {
        let mut counts = vec![0; DENSITY_CELLS[0] * DENSITY_CELLS[1]];
        let mut listed = Vec::new();
        let mut sample = Vec::new();
        let stride = world.entity_count() / SAMPLED_ENTITIES + 1;
        let shown =
            world.entities().filter(|entity| !entity.is_orphan() && query.shows(entity.scene()));
        for (number, entity) in shown.enumerate() {
            let at = query.plane.project(entity.position());
            if number % stride == 0 {
                sample.push(at);
            }
            if query.overlaps(at, [0.0; 2]) {
                counts[query.density_cell(at)] += 1;
                self.in_viewport += 1;
                if self.in_viewport <= MOST_ENTITIES {
                    listed.push((entity, at));
                }
            }
        }

        // Without the outermost few, so that one stray does not shrink the world to a dot.
        self.bounds = (!sample.is_empty()).then(|| {
            let strays = sample.len() / 200;
            let ends = [strays, sample.len() - 1 - strays];
            ends.map(|nth| {
                [0, 1].map(|axis| {
                    sample.select_nth_unstable_by(nth, |a, b| a[axis].total_cmp(&b[axis])).1[axis]
                })
            })
        });
        if self.in_viewport > MOST_ENTITIES {
            self.density = Some((DENSITY_CELLS, counts));
            return;
        }
        let mut numbers = HashMap::default();
        for (entity, at) in listed {
            let kind = entity.kind();
            let number = *numbers.entry(kind).or_insert_with(|| {
                self.kinds.push(kind.into());
                self.kinds.len() - 1
            });
            self.entities.push((Id(entity.id().0), at, number));
        }
    }
}
