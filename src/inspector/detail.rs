//! The selected player and entity.

use serde::Serialize;

use super::map::{Id, Plane};
use crate::id::{EntityId, PlayerId};
use crate::resolver::Resolver;

const MOST_RANKED: usize = 500;
const MOST_OBSERVERS: usize = 100;

#[derive(Serialize)]
pub(super) struct PlayerDetail {
    scene: Option<Id>,
    viewpoints: Vec<[f32; 2]>,
    /// Infinity is sent as null.
    range: f32,
    hysteresis: f32,
    cap: Option<usize>,
    visible: usize,
    view: Vec<Ranked>,
}

#[derive(Serialize)]
struct Ranked {
    id: Id,
    kind: String,
    at: [f32; 2],
    distance: f32,
    priority: f32,
}

impl PlayerDetail {
    pub fn new<T: Send + Sync + 'static>(
        resolver: &Resolver<T>,
        id: PlayerId,
        plane: Plane,
    ) -> Option<Self> {
        let world = resolver.world();
        let player = world.player(id)?;
        let view = resolver.view_of(id);
        let ranked = view.iter().take(MOST_RANKED).map(|seen| Ranked {
            id: Id(seen.id().0),
            kind: seen.kind().into(),
            at: plane.project(seen.position()),
            distance: seen.distance(),
            priority: seen.priority(),
        });
        Some(Self {
            scene: player.home_scene().map(|scene| Id(scene.0)),
            viewpoints: player
                .viewpoint_positions()
                .map(|position| plane.project(position))
                .collect(),
            range: player.view_distance(),
            hysteresis: world.config().hysteresis(),
            cap: Some(player.cap()).filter(|&cap| cap < usize::MAX),
            visible: view.len(),
            view: ranked.collect(),
        })
    }
}

#[derive(Serialize)]
pub(super) struct EntityDetail {
    kind: String,
    scene: Option<Id>,
    at: [f32; 2],
    position: [f32; 3],
    observer_count: usize,
    observers: Vec<Id>,
    /// For the selected player: whether it is visible, and the line that says why.
    explanation: Option<(bool, String)>,
}

impl EntityDetail {
    pub fn new<T: Send + Sync + 'static>(
        resolver: &Resolver<T>,
        id: EntityId,
        player: Option<PlayerId>,
        plane: Plane,
    ) -> Option<Self> {
        let world = resolver.world();
        let entity = world.entity(id)?;
        // One scan is cheaper for the tick than the index that `observers` would build.
        let seeing = world.players().filter(|player| player.sees(&entity));
        let mut observers: Vec<_> = seeing.map(|player| player.id().0).collect();
        observers.sort_unstable();
        Some(Self {
            kind: entity.kind().into(),
            scene: entity.scene().map(|scene| Id(scene.0)),
            at: plane.project(entity.position()),
            position: entity.position().0,
            observer_count: observers.len(),
            observers: observers.into_iter().take(MOST_OBSERVERS).map(Id).collect(),
            explanation: player
                .map(|player| resolver.explain(player, id))
                .map(|why| (why.is_visible(), why.to_string())),
        })
    }
}
