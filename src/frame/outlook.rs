//! Where each player looked from in one tick, and the index that finds those near a place.

use smallvec::SmallVec;

use crate::collections::HashMap;
use crate::id::{PlayerId, SceneId};
use crate::index::{GridIndex, PlayerIndex, Slot};
use crate::spatial::KeptGrids;
use crate::sync::OnceLock;
use crate::watch::{Subject, Unwatched};
use crate::world::{LocatedViewpoint, PlayerState};

/// Players are sparser than entities, so top cells are this many view distances wide.
const CELL: f32 = 4.0;

/// A player's viewpoints and the scenes that it entered, as they were when its view was resolved.
/// A change to either resolves it again.
#[derive(Clone, Default)]
pub(super) struct Outlook {
    viewpoints: SmallVec<[LocatedViewpoint; 1]>,
    /// Sorted.
    entered: SmallVec<[SceneId; 2]>,
}

impl Outlook {
    /// A passive player is given no viewpoint, and so is near nothing.
    #[inline]
    pub fn copy_from(&mut self, state: &PlayerState) {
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
        for (id, index, Outlook { viewpoints, entered }) in players {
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
        outlook_of: impl Fn(PlayerIndex) -> &'a Outlook,
    ) -> Option<&ViewpointGrid> {
        let in_scene = self.0.get(&scene)?;
        Some(in_scene.grid.get_or_init(|| {
            let mut grids = KeptGrids::default();
            let grid = grids.add_grid(CELL * typical_distance, Subject::Nothing);
            let mut players = Vec::new();
            for &(id, index) in &in_scene.players {
                let Outlook { viewpoints, entered } = outlook_of(index);
                for viewpoint in viewpoints.iter().filter(|own| own.measures(scene, entered)) {
                    grids.insert(
                        grid,
                        Slot::new(players.len()),
                        viewpoint.position,
                        &mut Unwatched,
                    );
                    players.push(id);
                }
            }
            Box::new(ViewpointGrid { grids, grid, players })
        }))
    }
}
