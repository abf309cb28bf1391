//! One result of a query.

use std::fmt;

use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::Slot;
use crate::world::EntityTable;

/// An entity that [`Frame::within`](crate::Frame::within) or
/// [`Frame::nearest`](crate::Frame::nearest) found.
pub struct Nearby<'a, T = ()> {
    pub(super) table: &'a EntityTable<T>,
    pub(super) slot: Slot,
    pub(super) distance: f32,
}

impl<'a, T> Nearby<'a, T> {
    /// The entity's id.
    #[inline]
    pub fn id(&self) -> EntityId {
        self.table.ids[self.slot]
    }

    /// Its position, or its root's if it is a child.
    #[inline]
    pub fn position(&self) -> Position {
        self.table.placements[self.slot].position
    }

    /// From the query's position to its edge.
    #[inline]
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// See [`Entity::with_kind`](crate::Entity::with_kind).
    #[inline]
    pub fn kind(&self) -> &'a str {
        self.table.data(self.slot).kind()
    }

    /// Your payload.
    #[inline]
    pub fn data(&self) -> &'a T {
        self.table.data(self.slot).payload()
    }
}

impl<T> Clone for Nearby<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Nearby<'_, T> {}

/// Leaves the payload out, so that it needs no bound on `T`.
impl<T> fmt::Debug for Nearby<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nearby")
            .field("id", &self.id())
            .field("kind", &self.kind())
            .field("position", &self.position())
            .field("distance", &self.distance)
            .finish_non_exhaustive()
    }
}
