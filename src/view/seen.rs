//! One entity as one player sees it.

use std::fmt;
use std::iter::FusedIterator;

use crate::cache::prefetch;
use crate::frame::AccessRef;
use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::Slot;
use crate::model::{EntityData, Parts};
use crate::sync::Arc;
use crate::world::{EntityTable, Placement, TickStamp};

/// One entity as one player saw it in one tick: an entry of a [`View`](crate::View), a
/// [`Delta`](crate::Delta) or a [`Packet`](crate::Packet).
pub struct Seen<'a, T = ()> {
    storage: Storage<'a, T>,
    distance: f32,
    priority: f32,
    /// `None` outside a packet, where the client is taken to lack everything.
    lacking: Option<Lacking>,
}

/// What one client lacks of an entity.
#[derive(Clone, Copy)]
pub(crate) struct Lacking {
    pub position: bool,
    pub parts: Parts,
    /// It is here because a replicator knows it already, and finding it misses the cache.
    pub readable: Parts,
}

/// Nothing is read until it is asked for, so that listing ids touches only ids.
enum Storage<'a, T> {
    Slot(&'a EntityTable<T>, Slot, AccessRef<'a>),
    OwnedEntry(&'a OwnedEntry<T>),
}

/// An entry that owns its data, and so pins no table.
pub(crate) struct OwnedEntry<T> {
    id: EntityId,
    placement: Placement,
    /// When its generation began.
    pub relinked: TickStamp,
    readable: Parts,
    data: Arc<EntityData<T>>,
    distance: f32,
    priority: f32,
}

impl<T> OwnedEntry<T> {
    #[inline]
    pub fn new(
        table: &EntityTable<T>,
        slot: Slot,
        access: AccessRef<'_>,
        distance: f32,
        priority: f32,
    ) -> Self {
        Self {
            id: table.ids[slot],
            placement: table.placements[slot],
            relinked: table.lineages[slot].generation.relinked,
            readable: access.readable_parts(table, slot),
            data: table.data(slot).clone(),
            distance,
            priority,
        }
    }

    pub fn set_parent(&mut self, parent: Option<EntityId>) {
        EntityData::attributes_mut(&mut self.data).parent = parent;
    }

    #[inline]
    pub fn prefetch_payload(&self) {
        prefetch(&*self.data);
    }

    #[inline]
    pub fn seen(&self) -> Seen<'_, T> {
        Seen {
            storage: Storage::OwnedEntry(self),
            distance: self.distance,
            priority: self.priority,
            lacking: None,
        }
    }
}

impl<'a, T> Seen<'a, T> {
    #[inline]
    pub(crate) fn new(
        table: &'a EntityTable<T>,
        slot: Slot,
        access: AccessRef<'a>,
        distance: f32,
        priority: f32,
    ) -> Self {
        Self { storage: Storage::Slot(table, slot, access), distance, priority, lacking: None }
    }

    #[inline]
    pub(crate) fn lacking(self, lacking: Lacking) -> Self {
        Self { lacking: Some(lacking), ..self }
    }

    /// The entity's id.
    #[inline]
    pub fn id(&self) -> EntityId {
        match self.storage {
            Storage::Slot(table, slot, _) => table.ids[slot],
            Storage::OwnedEntry(owned) => owned.id,
        }
    }

    /// Its position, or its root's if it is a child.
    #[inline]
    pub fn position(&self) -> Position {
        self.placement().position
    }

    /// From the nearest viewpoint to its edge, without hysteresis. Infinite if no viewpoint
    /// sees into its scene.
    #[inline]
    pub fn distance(&self) -> f32 {
        self.distance
    }

    /// From 0 to `max_priority`.
    #[inline]
    pub fn priority(&self) -> f32 {
        self.priority
    }

    /// See [`Entity::with_kind`](crate::Entity::with_kind).
    #[inline]
    pub fn kind(&self) -> &'a str {
        self.entity_data().kind()
    }

    /// Your whole payload, private [`Part`](crate::Part)s included. Send only its
    /// [`parts`](Self::parts).
    #[inline]
    pub fn data(&self) -> &'a T {
        self.entity_data().payload()
    }

    /// Its parent, by [`child_of`](crate::Entity::child_of) or by
    /// [`attach`](crate::InterestManager::attach).
    #[inline]
    pub fn parent(&self) -> Option<EntityId> {
        self.entity_data().attributes().parent
    }

    /// A number that changes when the entity or its root does. Compare it only for equality.
    #[inline]
    pub fn version(&self) -> u64 {
        self.placement().version.into()
    }

    /// Tells this life of its id from the others. An id begins a new life when it is added again,
    /// or when it or an ancestor is given another parent by [`child_of`](crate::Entity::child_of).
    /// Compare it only for equality.
    #[inline]
    pub fn life(&self) -> u32 {
        match self.storage {
            Storage::Slot(table, slot, _) => table.lineages[slot].generation.relinked,
            Storage::OwnedEntry(owned) => owned.relinked,
        }
    }

    /// The parts of its payload that this player may read. The client drops any others that it has.
    #[inline]
    pub fn readable_parts(&self) -> Parts {
        match (self.lacking, self.storage) {
            (Some(lacking), _) => lacking.readable,
            (None, Storage::Slot(table, slot, access)) => access.readable_parts(table, slot),
            (None, Storage::OwnedEntry(owned)) => owned.readable,
        }
    }

    /// The parts to write. In a [`Packet`](crate::Packet) and its `size_of`, they are the readable
    /// ones that the client lacks. Elsewhere they are all that are readable.
    #[inline]
    pub fn parts(&self) -> Parts {
        match self.lacking {
            Some(lacking) => lacking.parts,
            None => self.readable_parts(),
        }
    }

    /// Whether to write the position. In a [`Packet`](crate::Packet) and its `size_of`, it is false
    /// if the client has that already. Elsewhere it is always true.
    #[inline]
    pub fn has_moved(&self) -> bool {
        self.lacking.is_none_or(|lacking| lacking.position)
    }

    #[inline]
    fn placement(&self) -> Placement {
        match self.storage {
            Storage::Slot(table, slot, _) => table.placements[slot],
            Storage::OwnedEntry(owned) => owned.placement,
        }
    }

    #[inline]
    fn entity_data(&self) -> &'a EntityData<T> {
        match self.storage {
            Storage::Slot(table, slot, _) => table.data(slot),
            Storage::OwnedEntry(owned) => &owned.data,
        }
    }
}

/// The entries that a [`Delta`](crate::Delta) owns.
#[must_use]
pub struct SeenIter<'a, T = ()>(pub(crate) std::slice::Iter<'a, OwnedEntry<T>>);

impl<T> SeenIter<'_, T> {
    /// Whether no entries are left.
    pub fn is_empty(&self) -> bool {
        self.0.len() == 0
    }
}

impl<'a, T> Iterator for SeenIter<'a, T> {
    type Item = Seen<'a, T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(OwnedEntry::seen)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T> ExactSizeIterator for SeenIter<'_, T> {}
impl<T> FusedIterator for SeenIter<'_, T> {}

impl<T> Clone for SeenIter<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Clone for OwnedEntry<T> {
    fn clone(&self) -> Self {
        Self { data: self.data.clone(), ..*self }
    }
}

impl<T> Clone for Storage<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Storage<'_, T> {}

impl<T> Clone for Seen<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Seen<'_, T> {}

/// Leaves the payload out, so that it needs no bound on `T`.
impl<T> fmt::Debug for Seen<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Seen")
            .field("id", &self.id())
            .field("kind", &self.kind())
            .field("position", &self.position())
            .field("distance", &self.distance)
            .field("priority", &self.priority)
            .finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for SeenIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}
