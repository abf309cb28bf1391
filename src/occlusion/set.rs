//! The obstacles of one scene, indexed so that a shaft is tried only against those on its way.
//!
//! A door should not cost as much as its level. So the obstacles are in two trees: a large one for
//! those that are *settled*, and a small one for those that have come since, which is built again
//! after each change. A removal leaves a gap. All are settled anew only once that would pay, so
//! whatever changes often stays in the small tree, and never makes the large one be built.

use super::bounds::Bounds;
use super::obstacle::{Geometry, Obstacle, ObstacleBuffers, Seal};
use super::proof::Proof;
use super::shaft::Shaft;
use super::tree::Tree;
use crate::collections::{HashMap, Trim};
use crate::id::OccluderId;
use crate::simd::{VectorLevel, vectorized};
use crate::sync::Arc;

/// With no more places than this, it is quicker to try them all than to search.
const FEW_PLACES: usize = 2;

#[derive(Default)]
pub(crate) struct ObstacleSet {
    entries: Vec<Option<Entry>>,
    places: HashMap<OccluderId, usize>,
    /// The entries before this are settled.
    first_recent: usize,
    /// How many have been inserted since the last indexing.
    inserted: usize,
    /// How often a recent one has been indexed again unchanged, which settling it would have spared.
    reindexed: usize,
    settled: Tree,
    recent: Tree,
}

struct Entry {
    id: OccluderId,
    /// No other entry of any set has had it.
    serial: u64,
    obstacle: Obstacle,
}

/// Working memory that means nothing between two shafts.
#[derive(Default)]
pub(crate) struct SealBuffers {
    places: Vec<usize>,
    stack: Vec<u32>,
    of_obstacle: ObstacleBuffers,
}

/// Changing it. Call [`index`](Self::index) before it is next asked.
impl ObstacleSet {
    /// The id must not be in it, and no set may have been given this serial number.
    pub fn insert(&mut self, id: OccluderId, serial: u64, obstacle: Obstacle) {
        self.inserted += 1;
        self.places.insert(id, self.entries.len());
        self.entries.push(Some(Entry { id, serial, obstacle }));
    }

    pub fn remove(&mut self, id: OccluderId) -> Option<Obstacle> {
        let place = self.places.remove(&id)?;
        self.entries[place].take().map(|entry| entry.obstacle)
    }

    /// Returns where the tile is, if this changed it.
    pub fn set_tile(
        &mut self,
        id: OccluderId,
        tile: [usize; 2],
        is_opaque: bool,
    ) -> Option<Bounds> {
        let Entry { obstacle, .. } = self.entries[*self.places.get(&id)?].as_mut()?;
        let Geometry::Tiles(tiles) = &mut obstacle.geometry else { return None };
        if tiles.get(tile) == is_opaque {
            return None;
        }
        Arc::make_mut(tiles).set(tile, is_opaque);
        Some(obstacle.ground.column_over(tiles.bounds_of(tile)))
    }

    pub fn index(&mut self) {
        let recent = self.entries.split_off(self.first_recent);
        self.entries.extend(recent.into_iter().filter(Option::is_some));
        let recent_len = self.entries.len() - self.first_recent;
        self.reindexed += recent_len.saturating_sub(std::mem::take(&mut self.inserted));

        let live = self.places.len();
        let gaps = self.entries.len() - live;
        // Building the large tree costs as much as indexing each obstacle once.
        if self.reindexed > live || 2 * recent_len > live || gaps > live {
            self.entries.retain(Option::is_some);
            self.entries.trim();
            self.places = HashMap::default();
            self.note_places(0);
            self.first_recent = self.entries.len();
            self.reindexed = 0;
            self.settled = tree_of(&self.entries);
        }
        self.note_places(self.first_recent);
        self.recent = tree_of(&self.entries[self.first_recent..]);
    }

    /// For the entries from `first` on, which may have moved.
    fn note_places(&mut self, first: usize) {
        for (place, entry) in (first..).zip(&self.entries[first..]) {
            self.places.extend(entry.as_ref().map(|entry| (entry.id, place)));
        }
    }
}

fn tree_of(entries: &[Option<Entry>]) -> Tree {
    let bounds = |entry: &Option<Entry>| match entry {
        Some(entry) => entry.obstacle.bounds(),
        None => Bounds::EMPTY,
    };
    Tree::new(entries.iter().map(bounds))
}

impl ObstacleSet {
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    #[cfg(feature = "inspector")]
    pub fn iter(&self) -> impl Iterator<Item = (OccluderId, &Obstacle)> {
        self.entries.iter().flatten().map(|entry| (entry.id, &entry.obstacle))
    }

    /// Whether a glance shows that nothing here is within `bounds`.
    pub fn is_absent_from(&self, bounds: &Bounds) -> bool {
        let may_touch = |place: usize| {
            self.entries[place].as_ref().is_some_and(|entry| entry.obstacle.may_touch(bounds))
        };
        if self.entries.len() <= FEW_PLACES {
            return !(0..self.entries.len()).any(may_touch);
        }
        !self.settled.any_touching(bounds, &may_touch)
            && !self.recent.any_touching(bounds, &|item| may_touch(self.first_recent + item))
    }

    /// The obstacle that `proof` is about, if that is here and seals this shaft too. It brings the
    /// proof up to date.
    #[inline]
    pub fn seal_again(
        &self,
        proof: &mut Proof,
        shaft: &Shaft,
        level: VectorLevel,
        buffers: &mut SealBuffers,
    ) -> Option<OccluderId> {
        let entry = self.entries.get(proof.place as usize)?.as_ref()?;
        let find_sheet = |shaft: &Shaft, keep_out: &[Bounds], guess| {
            entry.obstacle.find_sheet(shaft, keep_out, Some(guess), level, &mut buffers.of_obstacle)
        };
        let seals =
            entry.serial == proof.serial && (proof.serves(shaft) || proof.renew(shaft, find_sheet));
        seals.then_some(entry.id)
    }

    /// Any one of the obstacles that seal the shaft, with a proof if that is worth keeping.
    pub fn seal(
        &self,
        shaft: &Shaft,
        level: VectorLevel,
        buffers: &mut SealBuffers,
    ) -> Option<(OccluderId, Option<Proof>)> {
        self.list_on_the_way(shaft, level, buffers);
        buffers.places.iter().find_map(|&place| {
            let Entry { id, serial, obstacle } = self.entries[place].as_ref()?;
            let proof = match obstacle.seal(shaft, level, &mut buffers.of_obstacle)? {
                Seal::Sheet(triangle) => Some(Proof::new(place, *serial, triangle, shaft)),
                Seal::Other => None,
            };
            Some((*id, proof))
        })
    }

    /// Fills the buffers with the places of the obstacles that could seal the shaft.
    #[inline]
    fn list_on_the_way(&self, shaft: &Shaft, level: VectorLevel, buffers: &mut SealBuffers) {
        let SealBuffers { places, stack, .. } = buffers;
        places.clear();
        if self.entries.len() <= FEW_PLACES {
            places.extend(0..self.entries.len());
            return;
        }
        vectorized!(level, simd => {
            for (tree, first_place) in [(&self.settled, 0), (&self.recent, self.first_recent)] {
                let mut along = tree.along(shaft.centres(), stack);
                while let Some(item) = along.next(simd) {
                    places.push(first_place + item as usize);
                }
            }
        });
    }
}
