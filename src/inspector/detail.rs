//! The selected player and entity.

use serde::Serialize;

use super::cones::ConeOutline;
use super::names::Names;
use super::query::{Id, Query};
use crate::geometry::Position;
use crate::id::{EntityId, OccluderId, PlayerId};
use crate::resolver::{Reason, Resolver};

const MOST_RANKED: usize = 500;
/// For an entity's observers and children, and for a player's scenes.
const MOST_LISTED: usize = 100;

#[derive(Serialize)]
pub(super) struct PlayerDetail {
    /// The one to show it in.
    scene: Option<Id>,
    scenes: Vec<Id>,
    scene_count: usize,
    viewpoints: Vec<[f32; 2]>,
    /// Those in the scene that the page shows.
    viewpoints_here: Vec<[f32; 2]>,
    /// One for each of those, if its sight has a cone.
    cones: Vec<ConeOutline>,
    has_sight: bool,
    /// The centre of the first one's eye box, if it has a sight.
    #[serde(skip)]
    pub eye: Option<Position>,
    /// Infinity is sent as null.
    range: f32,
    hysteresis: f32,
    cap: Option<usize>,
    passive: bool,
    sees_all: bool,
    visible: usize,
    view: Vec<Ranked>,
}

#[derive(Serialize)]
struct Ranked {
    id: Id,
    kind: String,
    at: [f32; 2],
    /// Whether it is in the scene that the page shows.
    here: bool,
    parent: Option<Id>,
    distance: f32,
    priority: f32,
}

impl PlayerDetail {
    pub fn new<T: Send + Sync + 'static>(
        resolver: &Resolver<T>,
        id: PlayerId,
        query: &Query,
    ) -> Option<Self> {
        let world = resolver.world();
        let player = world.player(id)?;
        let view = resolver.view_of(id);
        let project = |position| query.plane.project(position);
        let ranked = view.iter().take(MOST_RANKED).map(|seen| Ranked {
            id: Id(seen.id().0),
            kind: seen.kind().into(),
            at: project(seen.position()),
            here: world.entity(seen.id()).is_some_and(|entity| query.shows(entity.scene())),
            parent: seen.parent().map(|parent| Id(parent.0)),
            distance: seen.distance(),
            priority: seen.priority(),
        });
        let here = || player.viewpoints_in(query.scene());
        let sight = player.sight();
        Some(Self {
            scene: player.home_scene().map(|scene| Id(scene.0)),
            scenes: player.scenes().iter().take(MOST_LISTED).map(|scene| Id(scene.0)).collect(),
            scene_count: player.scenes().len(),
            viewpoints: player.viewpoint_positions().map(project).collect(),
            viewpoints_here: here().map(project).collect(),
            cones: here().filter_map(|at| ConeOutline::new(sight?, at, query.plane)).collect(),
            has_sight: sight.is_some(),
            eye: sight.zip(here().next()).map(|(sight, at)| Position(sight.eye_box(at).centre)),
            range: player.view_distance(),
            hysteresis: world.config().hysteresis(),
            cap: Some(player.cap()).filter(|&cap| cap < usize::MAX),
            passive: player.is_passive(),
            sees_all: player.sees_all(),
            visible: view.len(),
            view: ranked.collect(),
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.view.iter().flat_map(|ranked| [Some(ranked.id), ranked.parent]).flatten()
    }

    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.view.iter().map(|ranked| ranked.kind.as_str())
    }
}

#[derive(Serialize)]
pub(super) struct EntityDetail {
    kind: String,
    scene: Option<Id>,
    at: [f32; 2],
    position: [f32; 3],
    /// Whether it is in the scene that the page shows.
    here: bool,
    /// Whether it is a child with no live root, and so is nowhere.
    orphan: bool,
    radius: f32,
    parent: Option<Id>,
    child_count: usize,
    children: Vec<Id>,
    observer_count: usize,
    observers: Vec<Id>,
    /// Those of `observers` who are passive.
    passive_observers: Vec<Id>,
    /// For the selected player: whether it is visible, and the line that says why.
    explanation: Option<(bool, String)>,
    /// The occluder that hides it from that player.
    blocker: Option<Id>,
}

impl EntityDetail {
    pub fn new<T: Send + Sync + 'static>(
        resolver: &Resolver<T>,
        id: EntityId,
        query: &Query,
        names: &Names,
    ) -> Option<Self> {
        let world = resolver.world();
        let entity = world.entity(id)?;
        // One scan is cheaper for the tick than the index that `observers` would build.
        let seeing = world.players().filter(|player| player.sees(&entity));
        let (observers, observer_count) = first_few(seeing.map(|player| Id(player.id().0)));
        let is_passive =
            |id: &Id| world.player(PlayerId(id.0)).is_some_and(|player| player.is_passive());
        let (children, child_count) = first_few(entity.children().map(|child| Id(child.0)));
        let explanation = query.player(names).map(|player| resolver.explain(player, id));
        let blocker = match explanation.as_ref().map(|why| why.reason()) {
            Some(Reason::Occluded(occluder)) => Some(Id(occluder.0)),
            _ => None,
        };
        Some(Self {
            kind: entity.kind().into(),
            scene: entity.scene().map(|scene| Id(scene.0)),
            at: query.plane.project(entity.position()),
            position: entity.position().0,
            here: !entity.is_orphan() && query.shows(entity.scene()),
            orphan: entity.is_orphan(),
            radius: entity.radius(),
            parent: entity.parent().map(|parent| Id(parent.0)),
            child_count,
            children,
            observer_count,
            passive_observers: observers.iter().copied().filter(is_passive).collect(),
            observers,
            explanation: explanation.map(|why| (why.is_visible(), why.to_line(&|id| names.of(id)))),
            blocker,
        })
    }

    pub fn blocker(&self) -> Option<OccluderId> {
        self.blocker.map(|id| OccluderId(id.0))
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        self.parent.iter().chain(&self.children).chain(&self.observers).copied()
    }
}

/// The lowest ids, and how many there are in all.
fn first_few(ids: impl Iterator<Item = Id>) -> (Vec<Id>, usize) {
    let mut ids: Vec<_> = ids.collect();
    let count = ids.len();
    ids.sort_unstable();
    ids.truncate(MOST_LISTED);
    (ids, count)
}
