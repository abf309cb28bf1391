//! The `show` and `hide` overrides of one tick.

use crate::collections::{HashMap, HashSet, Trim};
use crate::id::{EntityId, PlayerId};

/// Whether a player should know of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("relevancy", "relevance"))]
#[non_exhaustive]
pub enum Interest {
    /// It is in the player's view, if the cap has room.
    Observed,
    /// It is not.
    Hidden,
}

#[derive(Default)]
pub(crate) struct PlayerOverrides {
    pub shown: HashSet<EntityId>,
    pub hidden: HashSet<EntityId>,
}

#[derive(Default)]
pub(crate) struct Overrides {
    by_player: HashMap<PlayerId, PlayerOverrides>,
    /// How many players each entity is hidden from.
    hiders: HashMap<EntityId, u32>,
}

impl Overrides {
    #[inline]
    pub fn of(&self, player: PlayerId) -> Option<&PlayerOverrides> {
        self.by_player.get(&player)
    }

    pub fn hidden_from_some(&self) -> impl Iterator<Item = EntityId> {
        self.hiders.keys().copied()
    }

    /// Returns whether that changed [`hidden_from_some`](Self::hidden_from_some).
    pub fn set(&mut self, player: PlayerId, entity: EntityId, interest: Option<Interest>) -> bool {
        let own = self.by_player.entry(player).or_default();
        let set_member = |set: &mut HashSet<EntityId>, member: bool| {
            let changed = if member { set.insert(entity) } else { set.remove(&entity) };
            set.trim();
            changed
        };
        set_member(&mut own.shown, interest == Some(Interest::Observed));
        let hides = interest == Some(Interest::Hidden);
        let hiding_changed = set_member(&mut own.hidden, hides);
        if own.shown.is_empty() && own.hidden.is_empty() {
            self.by_player.remove(&player);
            self.by_player.trim();
        }
        if !hiding_changed {
            return false;
        }
        let hiders = self.hiders.entry(entity).or_default();
        *hiders = if hides { *hiders + 1 } else { *hiders - 1 };
        let is_first_or_last = *hiders == u32::from(hides);
        if *hiders == 0 {
            self.hiders.remove(&entity);
            self.hiders.trim();
        }
        is_first_or_last
    }
}
