//! The players of one tick, in the order in which they are resolved.

use smallvec::SmallVec;

use super::entities::Entities;
use super::flags::{LIVE, ORPHAN};
use super::overrides::OverriddenSlots;
use super::search_index::SearchIndex;
use super::table::NOWHERE;
use super::zone_sets::ZoneKey;
use super::zones::Zones;
use crate::collections::{HashMap, Trim, permute};
use crate::geometry::Position;
use crate::id::{PlayerId, Registration, SceneId};
use crate::index::PlayerIndex;
use crate::model::{Player, Viewpoint};
use crate::sync::Arc;

/// A viewpoint as it stands in this tick.
#[derive(Clone, Copy)]
pub(crate) struct LocatedViewpoint {
    pub position: Position,
    /// The followed entity's slot, or `NOWHERE` for a bare viewpoint.
    pub followed: u32,
    /// The followed entity's scene.
    pub scene: Option<SceneId>,
}

pub(crate) struct PlayerState {
    pub id: PlayerId,
    pub serial: u64,
    pub description: Player,
    pub viewpoints: SmallVec<[LocatedViewpoint; 1]>,
    /// Sorted.
    pub zones: SmallVec<[ZoneKey; 3]>,
    pub overrides: OverriddenSlots,
    /// Where its latest view is among the published ones, if it has had one.
    pub view_index: Option<PlayerIndex>,
}

impl PlayerState {
    fn locate<T>(&mut self, entities: &Entities<T>) {
        let mut len = 0;
        for viewpoint in &self.description.viewpoints {
            let viewpoint = match *viewpoint {
                Viewpoint::At(position) => {
                    LocatedViewpoint { position, followed: NOWHERE, scene: None }
                }
                Viewpoint::Following(id) => {
                    // Last tick's slot is nearly always still right, and spares a lookup.
                    let last = self.viewpoints.get(len).map(|viewpoint| viewpoint.followed).filter(
                        |&slot| {
                            (slot as usize) < entities.flags.len()
                                && entities.has(slot, LIVE)
                                && entities.id(slot) == id
                        },
                    );
                    let slot = last.or_else(|| entities.slot_of(id));
                    let Some(slot) = slot.filter(|&slot| !entities.has(slot, ORPHAN)) else {
                        continue;
                    };
                    LocatedViewpoint {
                        position: entities.position(slot),
                        followed: slot,
                        scene: entities.scene(slot),
                    }
                }
            };
            match self.viewpoints.get_mut(len) {
                Some(place) => *place = viewpoint,
                None => self.viewpoints.push(viewpoint),
            }
            len += 1;
        }
        self.viewpoints.truncate(len);
    }

    /// The scene that most of its searching is in.
    pub fn home(&self) -> Option<SceneId> {
        self.viewpoints.first().and_then(|viewpoint| viewpoint.scene).or(self
            .description
            .scenes
            .first()
            .copied())
    }
}

pub(crate) type PlayerIndexes = HashMap<PlayerId, PlayerIndex>;

#[derive(Default)]
pub(crate) struct Players {
    pub states: Vec<PlayerState>,
    pub indexes: Arc<PlayerIndexes>,
}

impl Players {
    pub fn index_of(&self, id: PlayerId) -> Option<usize> {
        self.indexes.get(&id).map(|&index| index as usize)
    }

    /// Appends a player with an empty description.
    pub fn add(&mut self, Registration { player: id, serial }: Registration) -> usize {
        let index = self.states.len();
        Arc::make_mut(&mut self.indexes).insert(id, index as u32);
        let (description, viewpoints, zones, overrides) = Default::default();
        self.states.push(PlayerState {
            id,
            serial,
            description,
            viewpoints,
            zones,
            overrides,
            view_index: None,
        });
        index
    }

    /// Moves the last player into its place. It must have no subscriptions left.
    pub fn swap_remove(&mut self, index: usize) {
        let indexes = Arc::make_mut(&mut self.indexes);
        indexes.remove(&self.states.swap_remove(index).id);
        if let Some(seat) = self.states.get(index).and_then(|moved| indexes.get_mut(&moved.id)) {
            *seat = index as u32;
        }
        indexes.trim();
        self.states.trim();
    }

    /// Replaces a description, and tells `subscription_changed` of each zone joined or left.
    pub fn describe(
        &mut self,
        index: usize,
        description: Player,
        zones: &mut Zones,
        mut subscription_changed: impl FnMut(&Arc<str>, bool),
    ) {
        let state = &mut self.states[index];
        let (old, new) = (&state.description.zones, &description.zones);
        for (these, others, is_joining) in [(old, new, false), (new, old, true)] {
            for zone in these.iter().filter(|zone| others.binary_search(zone).is_err()) {
                if let Some(key) = zones.count_subscriber(zone, is_joining) {
                    if is_joining {
                        state.zones.push(key)
                    } else {
                        state.zones.retain(|own| *own != key)
                    }
                }
                subscription_changed(zone, is_joining);
            }
        }
        state.zones.sort_unstable();
        state.description = description;
    }

    pub(super) fn locate<T>(&mut self, entities: &Entities<T>) {
        self.states.iter_mut().for_each(|state| state.locate(entities));
    }

    /// Puts neighbours next to each other, so that each search finds its cells in the cache.
    /// Returns where each player stood before.
    pub fn sort_by_place(&mut self, index: &SearchIndex) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.states.len() as u32).collect();
        order.sort_by_cached_key(|&at| {
            let state = &self.states[at as usize];
            let place = index.scene(state.home()).zip(state.viewpoints.first());
            (
                state.home(),
                place.map(|(scene, viewpoint)| scene.plain.grid.cell(viewpoint.position)),
            )
        });
        permute(&mut self.states, &order);
        let indexes = Arc::make_mut(&mut self.indexes);
        for (state, index) in self.states.iter().zip(0..) {
            indexes.insert(state.id, index);
        }
        order
    }
}
