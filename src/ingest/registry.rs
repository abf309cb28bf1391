//! What the structure lock guards: counts, and the reverse indexes that removals clean up by.

use super::families::{Families, Link, ParentChanges};
use super::occluders::{KnownOccluder, OccluderChanges};
use super::overrides::{OverrideChanges, PairSet};
use crate::collections::{HashMap, MultiMap};
use crate::id::{EntityId, OccluderId, PlayerId};
use crate::sync::Arc;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub entities: usize,
    pub players: usize,
    pub zones: usize,
    pub subscriptions: usize,
    pub overrides: usize,
    pub occluders: usize,
}

/// Updates `count` for one thing that may have come or gone.
pub(super) fn recount(count: &mut usize, was_present: bool, is_present: bool) {
    if is_present && !was_present {
        *count += 1;
    } else if was_present && !is_present {
        *count -= 1;
    }
}

/// What a tick takes from the registry as it closes an epoch.
#[derive(Default)]
pub(crate) struct Pending {
    /// Whether the map of zones needs draining.
    pub has_zone_changes: bool,
    pub overrides: OverrideChanges,
    pub parents: ParentChanges,
    pub occluders: OccluderChanges,
    /// `None` if it was not written, like the next.
    pub default_view_distance: Option<f32>,
    pub default_cap: Option<usize>,
    #[cfg(feature = "cluster")]
    pub given: Vec<super::GivenFamily>,
    /// Those with an override on a ghost that was dropped. Unlike a removal, that keeps it.
    #[cfg(feature = "cluster")]
    pub players_who_lost_ghosts: Vec<PlayerId>,
}

#[derive(Default)]
pub(super) struct Registry {
    pub counts: Counts,
    pub pending: Pending,
    pub overrides: PairSet,
    pub families: Families,
    pub occluders: HashMap<OccluderId, KnownOccluder>,
    /// By zone.
    pub subscribers: MultiMap<Arc<str>, PlayerId>,
    #[cfg(feature = "cluster")]
    pub foreign: super::foreign::Foreign,
}

impl Registry {
    /// For a description that names this parent. An attachment to the same one lasts.
    pub fn name_parent(&mut self, id: EntityId, parent: Option<EntityId>) {
        if self.families.parent(id) != parent {
            self.families.set_link(id, parent.map(Link::child_of));
            self.pending.parents.note_reparented(id);
        }
    }
}
