//! The crate's own numbers for entities and players. Users' ids are in `id`.

/// An entity's row in every column of the world.
pub(crate) type Slot = u32;
