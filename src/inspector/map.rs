//! The part of the world that a page's viewport shows.

use std::cmp::Reverse;

use serde::Serialize;

use super::cones::SpotterOutline;
use super::query::{Id, Query};
use crate::collections::HashMap;
use crate::geometry::Position;
use crate::world::{EntityRef, World};

/// With more in the viewport, only their density is sent.
const MOST_ENTITIES: usize = 3000;
const MOST_PLAYERS: usize = 3000;
/// For scenes, and for zones.
const MOST_LISTED: usize = 500;
const DENSITY_CELLS: [usize; 2] = [128, 96];

/// Each list that can be cut short has its full count beside it.
#[derive(Default, Serialize)]
pub(super) struct Map {
    /// The corners of a box around most of the scene.
    bounds: Option<[[f32; 2]; 2]>,
    /// Each with its number of roots, the largest first.
    scenes: Vec<(Option<Id>, usize)>,
    scene_count: usize,
    in_viewport: usize,
    /// Each with its index in `kinds`.
    entities: Vec<(Id, [f32; 2], usize)>,
    /// The indexes in `entities` of the children, which stand where their roots do.
    children: Vec<usize>,
    /// The index in `entities` of each root that has a radius, with the radius.
    radii: Vec<(usize, f32)>,
    kinds: Vec<String>,
    /// Those among `entities`.
    spotters: Vec<SpotterOutline>,
    density: Option<([usize; 2], Vec<u32>)>,
    /// Each at its first viewpoint that is in the viewport.
    players: Vec<(Id, [f32; 2])>,
    passive_players: Vec<Id>,
    players_in_viewport: usize,
    zones: Vec<ZoneOutline>,
    zones_in_viewport: usize,
    /// These have no outline to draw.
    custom_zones: usize,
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
        let mut spread = Spread::default();
        map.add_entities(world, query, &mut spread);
        map.add_players(world, query, &mut spread);
        map.bounds = spread.bounds();
        map.add_scenes(world);
        map.add_zones(world, query);
        map
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.entity_ids().chain(self.players.iter().map(|player| player.0))
    }

    pub fn entity_ids(&self) -> impl Iterator<Item = Id> {
        self.entities.iter().map(|entity| entity.0)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(String::as_str)
    }

    fn add_entities<T>(&mut self, world: &World<T>, query: &Query, spread: &mut Spread) {
        let mut counts = vec![0; DENSITY_CELLS[0] * DENSITY_CELLS[1]];
        let mut listed = Vec::new();
        for entity in world.entities() {
            if entity.is_orphan() || !query.shows(entity.scene()) {
                continue;
            }
            let at = query.plane.project(entity.position());
            spread.add(at);
            if query.overlaps(at, [entity.radius(); 2]) {
                counts[density_cell(query, at)] += 1;
                self.in_viewport += 1;
                if self.in_viewport <= MOST_ENTITIES {
                    listed.push((entity, at));
                }
            }
        }
        if self.in_viewport > MOST_ENTITIES {
            self.density = Some((DENSITY_CELLS, counts));
        } else {
            let spotters =
                listed.iter().filter_map(|(entity, _)| SpotterOutline::new(entity, query.plane));
            self.spotters = spotters.collect();
            self.list_entities(listed);
        }
    }

    fn list_entities<T>(&mut self, listed: Vec<(EntityRef<'_, T>, [f32; 2])>) {
        let mut kind_indexes = HashMap::default();
        for (index, (entity, at)) in listed.into_iter().enumerate() {
            let kind = *kind_indexes.entry(entity.kind()).or_insert_with(|| {
                self.kinds.push(entity.kind().into());
                self.kinds.len() - 1
            });
            self.entities.push((Id(entity.id().0), at, kind));
            if entity.parent().is_some() {
                self.children.push(index);
            } else if entity.radius() > 0.0 {
                self.radii.push((index, entity.radius()));
            }
        }
    }

    fn add_players<T>(&mut self, world: &World<T>, query: &Query, spread: &mut Spread) {
        let mut found = Vec::new();
        for player in world.players() {
            let viewpoints =
                || player.viewpoints_in(query.scene()).map(|at| query.plane.project(at));
            viewpoints().for_each(|at| spread.add(at));
            if let Some(at) = viewpoints().find(|&at| query.overlaps(at, [0.0; 2])) {
                found.push((Id(player.id().0), at, player.is_passive()));
            }
        }
        self.players_in_viewport = found.len();
        // Players are stored by place, so the first few would all be in one corner.
        let listed = found.len().min(MOST_PLAYERS);
        for number in 0..listed {
            let (id, at, is_passive) = found[number * found.len() / listed];
            self.players.push((id, at));
            if is_passive {
                self.passive_players.push(id);
            }
        }
    }

    fn add_scenes<T>(&mut self, world: &World<T>) {
        let scenes = world.scenes().map(|(scene, roots)| (scene.map(|scene| Id(scene.0)), roots));
        self.scenes = scenes.collect();
        self.scenes.sort_unstable_by_key(|&(scene, roots)| (Reverse(roots), scene));
        self.scene_count = self.scenes.len();
        self.scenes.truncate(MOST_LISTED);
    }

    fn add_zones<T>(&mut self, world: &World<T>, query: &Query) {
        for (id, zone) in world.zones() {
            let Some((centre, half)) = zone.bounds() else {
                self.custom_zones += 1;
                continue;
            };
            let centre = query.plane.project(centre);
            // JSON has no infinity, and this is wider than any world.
            let half = query.plane.project(Position(half)).map(|half| half.min(4e9));
            if !query.overlaps(centre, half) {
                continue;
            }
            self.zones_in_viewport += 1;
            if self.zones_in_viewport <= MOST_LISTED {
                let (round, revealing) = (zone.radius().is_some(), zone.is_revealing());
                self.zones.push(ZoneOutline { id: id.into(), centre, half, round, revealing });
            }
        }
    }
}

fn density_cell(query: &Query, [x, y]: [f32; 2]) -> usize {
    let [columns, rows] = DENSITY_CELLS;
    let cell = |share: f32, cells: usize| ((share * cells as f32) as usize).min(cells - 1);
    let row = cell((y - query.bottom) / (query.top - query.bottom), rows);
    let column = cell((x - query.left) / (query.right - query.left), columns);
    row * columns + column
}

/// An even sample of any number of points, from which their bounds are taken.
#[derive(Default)]
struct Spread {
    sample: Vec<[f32; 2]>,
    count: usize,
    /// One point in two to this power is kept.
    thinnings: u32,
}

impl Spread {
    const MOST_SAMPLED: usize = 4000;

    fn add(&mut self, point: [f32; 2]) {
        if self.count.trailing_zeros() >= self.thinnings {
            self.sample.push(point);
        }
        self.count += 1;
        if self.sample.len() == Self::MOST_SAMPLED {
            self.sample = self.sample.iter().copied().step_by(2).collect();
            self.thinnings += 1;
        }
    }

    /// Without the outermost few, so that one stray does not shrink the world to a dot.
    fn bounds(mut self) -> Option<[[f32; 2]; 2]> {
        let last = self.sample.len().checked_sub(1)?;
        let strays = self.sample.len() / 200;
        let mut nth = |n, axis: usize| {
            self.sample.select_nth_unstable_by(n, |a, b| a[axis].total_cmp(&b[axis])).1[axis]
        };
        Some([strays, last - strays].map(|n| [nth(n, 0), nth(n, 1)]))
    }
}
