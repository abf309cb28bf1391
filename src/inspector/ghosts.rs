//! Which of an answer's entities belong to other nodes of a cluster.

use std::collections::BTreeSet;

use serde::Serialize;

use super::query::Id;
use crate::id::EntityId;
use crate::resolver::Resolver;

#[derive(Default, Serialize)]
pub(super) struct Ghosts {
    /// Those that are on the map, in the selected player's view, or selected.
    ids: BTreeSet<Id>,
    /// The selected entity's, if that is a ghost.
    owner: Option<Owner>,
}

#[derive(Serialize)]
struct Owner {
    id: Id,
    name: String,
}

impl Ghosts {
    #[cfg(feature = "cluster")]
    pub fn new<T: Send + Sync + 'static>(
        resolver: &Resolver<T>,
        drawn: impl Iterator<Item = Id>,
        selected: Option<EntityId>,
    ) -> Self {
        let mut ghosts = Self::default();
        let ids = drawn.map(|id| EntityId(id.0)).chain(selected);
        for (id, peer) in resolver.ghosts_among(ids) {
            if Some(id) == selected {
                ghosts.owner = Some(Owner { id: Id(peer.id().0), name: peer.name().into() });
            }
            ghosts.ids.insert(Id(id.0));
        }
        ghosts
    }

    #[cfg(not(feature = "cluster"))]
    pub fn new<T>(_: &Resolver<T>, _: impl Iterator<Item = Id>, _: Option<EntityId>) -> Self {
        Self::default()
    }
}
