//! What a player may read of the entities that it sees.

use smallvec::SmallVec;

use super::{Attributes, Parts, Player};
use crate::id::{EntityId, GroupId, PlayerId};

/// Whom a private part is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cluster", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum PartReader {
    Owner,
    Group(GroupId),
}

/// As much of a player as decides which entities are its own, and which parts it may read.
#[derive(PartialEq)]
pub(crate) struct Access {
    player: PlayerId,
    followed: SmallVec<[EntityId; 2]>,
    /// Sorted.
    groups: SmallVec<[GroupId; 2]>,
}

impl Access {
    pub fn new(id: PlayerId, player: &Player) -> Self {
        Self {
            player: id,
            followed: player.followed().collect(),
            groups: SmallVec::from_slice(&player.groups),
        }
    }

    /// Whether the player owns the entity or follows it.
    #[inline]
    pub fn is_own(&self, entity: EntityId, attributes: &Attributes) -> bool {
        attributes.owner == Some(self.player) || self.followed.contains(&entity)
    }

    #[inline]
    pub fn readable_parts(&self, entity: EntityId, attributes: &Attributes) -> Parts {
        let mut private = Parts::NONE;
        let mut allowed = Parts::NONE;
        for &(part, reader) in &attributes.private_parts {
            private.insert(part);
            let is_reader = match reader {
                PartReader::Owner => self.is_own(entity, attributes),
                PartReader::Group(group) => self.groups.binary_search(&group).is_ok(),
            };
            if is_reader {
                allowed.insert(part);
            }
        }
        Parts::ALL.without(private).union(allowed)
    }
}
