//! Where each player looked from in one tick and what it could read, and the index that finds those
//! near a place.

use smallvec::SmallVec;

use crate::cache::{prefetch, prefetch_all};
use crate::collections::HashMap;
use crate::id::{PlayerId, SceneId};
use crate::index::{GridIndex, PlayerIndex, Slot};
use crate::model::{Access, Parts};
use crate::spatial::KeptGrids;
use crate::sync::{Arc, OnceLock};
use crate::watch::{Subject, Unwatched};
use crate::world::{EntityTable, LocatedViewpoint, Placement, PlayerState};

/// Players are sparser than entities, so top cells are this many view distances wide.
const CELL: f32 = 4.0;

/// A player's viewpoints, the scenes that it entered, and its access. It is stored along with its
/// view, since a change to any of them resolves that again.
#[derive(Clone, Default)]
pub(super) struct Outlook {
    /// `None` until it is written.
    pub access: Option<Arc<Access>>,
    /// The position of one that follows an entity is out of date, and is in the table instead.
    viewpoints: SmallVec<[LocatedViewpoint; 1]>,
    /// Sorted.
    entered: SmallVec<[SceneId; 2]>,
}

impl Outlook {
    /// A passive player is given no viewpoint, and so is near nothing.
    fn copy_from(&mut self, state: &PlayerState) {
        // The test spares a cache miss on the reference count.
        if !self.access.as_ref().is_some_and(|own| Arc::ptr_eq(own, &state.access)) {
            self.access = Some(state.access.clone());
        }
        self.viewpoints.clear();
        self.entered.clear();
        if !state.description.is_active() {
            return;
        }
        for &viewpoint in &state.viewpoints {
            self.viewpoints.push(viewpoint);
        }
        for &scene in &state.description.scenes {
            self.entered.push(scene);
        }
    }
}

/// The outlooks of one block's players. Most seldom change, so each is copied only when it has.
#[derive(Clone, Default)]
pub(super) struct Outlooks {
    all: Vec<Outlook>,
    /// The revision of a player's state that each is a copy of, or 0 for none.
    revisions: Vec<u64>,
}

impl Outlooks {
    /// Starts writing them again, for so many players.
    pub fn begin(&mut self, players: usize) {
        self.all.resize(players, Outlook::default());
        self.revisions.resize(players, 0);
        prefetch_all(&self.revisions);
    }

    #[inline]
    pub fn write(&mut self, place: usize, state: &PlayerState) {
        if self.revisions[place] != state.revision {
            self.revisions[place] = state.revision;
            self.all[place].copy_from(state);
        }
    }

    #[inline]
    pub fn keep(&mut self, place: usize, from: &Self, place_then: usize) {
        if self.revisions[place] != from.revisions[place_then] {
            self.revisions[place] = from.revisions[place_then];
            self.all[place].clone_from(&from.all[place_then]);
        }
    }

    pub fn get(&self, place: usize) -> &Outlook {
        &self.all[place]
    }

    /// It reads nothing, so it costs nothing for a reader who does not ask about parts.
    #[inline]
    pub fn access(&self, place: usize) -> AccessRef<'_> {
        AccessRef(self.all.get(place).map(|outlook| &outlook.access))
    }

    /// Outlooks of one player, which have only the access of this one.
    pub fn extract(&self, place: usize) -> Self {
        let access = self.access(place).get().cloned();
        Self { all: vec![Outlook { access, ..Outlook::default() }], revisions: vec![0] }
    }
}

/// Where a view's access is.
#[derive(Clone, Copy)]
pub(crate) struct AccessRef<'a>(Option<&'a Option<Arc<Access>>>);

impl<'a> AccessRef<'a> {
    /// `None` only for an empty view.
    #[inline]
    pub fn get(self) -> Option<&'a Arc<Access>> {
        self.0?.as_ref()
    }

    #[inline]
    pub fn prefetch(self) {
        if let Some(access) = self.0 {
            prefetch(access);
        }
    }

    /// The parts of an entity in the view that its player may read.
    #[inline]
    pub fn readable_parts<T>(self, table: &EntityTable<T>, slot: Slot) -> Parts {
        let attributes = table.data(slot).attributes();
        if attributes.private_parts.is_empty() {
            return Parts::ALL;
        }
        let access = self.get().expect("a view with entries has a player");
        access.readable_parts(table.ids[slot], attributes)
    }
}

/// One tick's players by scene. A scene's grid is made only if that scene is asked about, since
/// all of them together could hold each viewpoint once for every scene.
pub(super) struct PlayersByScene(HashMap<Option<SceneId>, ScenePlayers>);

#[derive(Default)]
struct ScenePlayers {
    /// Those who may have a viewpoint that measures the scene.
    players: Vec<(PlayerId, PlayerIndex)>,
    grid: OnceLock<Box<ViewpointGrid>>,
}

/// The viewpoints that measure one scene. Their slots are only places in `players`.
pub(crate) struct ViewpointGrid {
    pub grids: KeptGrids,
    pub grid: GridIndex,
    pub players: Vec<PlayerId>,
}

impl PlayersByScene {
    pub fn new<'a>(players: impl Iterator<Item = (PlayerId, PlayerIndex, &'a Outlook)>) -> Self {
        let mut by_scene = HashMap::<_, ScenePlayers>::default();
        for (id, index, Outlook { viewpoints, entered, .. }) in players {
            let followed = viewpoints.iter().filter_map(|viewpoint| viewpoint.scene);
            for scene in followed.chain(entered.iter().copied()).map(Some).chain([None]) {
                let players = &mut by_scene.entry(scene).or_default().players;
                if players.last() != Some(&(id, index)) {
                    players.push((id, index));
                }
            }
        }
        Self(by_scene)
    }

    /// `None` if no player is in the scene. `typical_distance` affects only speed.
    pub fn grid<'a>(
        &self,
        scene: Option<SceneId>,
        typical_distance: f32,
        placements: &[Placement],
        outlook_of: impl Fn(PlayerIndex) -> &'a Outlook,
    ) -> Option<&ViewpointGrid> {
        let in_scene = self.0.get(&scene)?;
        Some(in_scene.grid.get_or_init(|| {
            let mut grids = KeptGrids::default();
            let grid = grids.add_grid(CELL * typical_distance, Subject::Nothing);
            let mut players = Vec::new();
            for &(id, index) in &in_scene.players {
                let Outlook { viewpoints, entered, .. } = outlook_of(index);
                for viewpoint in viewpoints.iter().filter(|own| own.measures(scene, entered)) {
                    let followed = viewpoint.followed.map(|slot| placements[slot].position);
                    let position = followed.unwrap_or(viewpoint.position);
                    grids.insert(grid, Slot::new(players.len()), position, &mut Unwatched);
                    players.push(id);
                }
            }
            Box::new(ViewpointGrid { grids, grid, players })
        }))
    }
}
