//! The manager's calls about occluders.

use super::InterestManager;
use crate::error::Result;
use crate::id::OccluderId;
use crate::model::{Occluder, Write};

/// Occluders. A door is one that comes and goes, or a tile.
impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Adds an occluder, or replaces the one with this id. There can be 1,048,576.
    ///
    /// # Errors
    /// If [`cover`](Occluder::cover) or [`in_xz`](Occluder::in_xz) was used on a kind of occluder that
    /// it is not for.
    pub fn set_occluder(&self, id: OccluderId, occluder: Occluder) -> Result<()> {
        self.write(Write::SetOccluder(id, Box::new(occluder))).map(drop)
    }

    /// Removes an occluder. Returns whether it was there.
    pub fn remove_occluder(&self, id: OccluderId) -> Result<bool> {
        self.write(Write::RemoveOccluder(id))
    }

    /// Makes one of a grid's [`tiles`](Occluder::tiles) opaque or clear, given its column and its
    /// row. No clone of that occluder changes.
    ///
    /// # Errors
    /// If the occluder does not exist, is not a grid, or has no such tile.
    pub fn set_tile(&self, id: OccluderId, tile: [usize; 2], is_opaque: bool) -> Result<()> {
        self.write(Write::SetTile { id, tile, is_opaque }).map(drop)
    }
}
