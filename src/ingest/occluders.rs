//! Which occluders exist, and what an epoch has done to them.
//!
//! Only the world keeps their geometry. So later writes to tiles change the grid in place there,
//! where a copy kept here would have it copied in every tick.

use std::collections::BTreeMap;

use crate::collections::HashMap;
use crate::id::OccluderId;
use crate::model::Occluder;

/// What a write needs to know of an occluder that exists.
#[derive(Clone, Copy)]
pub(super) struct KnownOccluder {
    /// Its columns and rows, if it is a grid of tiles.
    pub grid_size: Option<[usize; 2]>,
}

impl KnownOccluder {
    pub fn of(occluder: &Occluder) -> Self {
        Self { grid_size: occluder.grid_size() }
    }
}

/// One epoch's net changes. They are in order of id, so that the same writes make the same world.
#[derive(Default)]
pub(crate) struct OccluderChanges(BTreeMap<OccluderId, OccluderChange>);

/// What happened to one id, in the order of these fields.
#[derive(Default)]
pub(crate) struct OccluderChange {
    /// The occluder that it had when the epoch began was removed or replaced.
    pub is_removed: bool,
    pub added: Option<Occluder>,
    /// Whether each of these tiles is now opaque.
    pub tiles: HashMap<[usize; 2], bool>,
}

impl OccluderChanges {
    /// `existed` says whether the id had an occluder just before this write. Returns one that no
    /// tick will now see.
    pub(super) fn replace(
        &mut self,
        id: OccluderId,
        existed: bool,
        added: Option<Occluder>,
    ) -> Option<Occluder> {
        let earlier = self.0.remove(&id).unwrap_or_default();
        let is_removed = earlier.is_removed || (existed && earlier.added.is_none());
        // One that comes and goes within an epoch needs no report, and so takes no memory.
        if is_removed || added.is_some() {
            self.0.insert(id, OccluderChange { is_removed, added, tiles: HashMap::default() });
        }
        earlier.added
    }

    pub(super) fn set_tile(&mut self, id: OccluderId, tile: [usize; 2], is_opaque: bool) {
        self.0.entry(id).or_default().tiles.insert(tile, is_opaque);
    }

    pub fn into_each(self) -> impl Iterator<Item = (OccluderId, OccluderChange)> {
        self.0.into_iter()
    }
}
