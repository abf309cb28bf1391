//! A tick's views turned inside out: who sees each entity.

use crate::collections::HashMap;
use crate::id::{EntityId, PlayerId};

/// A list of sightings for each entity that some view holds, so its size follows the views.
pub(super) struct Observers {
    last_sightings: HashMap<EntityId, usize>,
    sightings: Vec<Sighting>,
}

struct Sighting {
    player: PlayerId,
    /// The entity's sighting before this one. It is its own place if there is none.
    earlier: usize,
}

impl Observers {
    pub fn new(pairs: impl Iterator<Item = (PlayerId, EntityId)>) -> Self {
        let mut last_sightings = HashMap::default();
        let mut sightings = Vec::new();
        for (place, (player, entity)) in pairs.enumerate() {
            let earlier = last_sightings.insert(entity, place).unwrap_or(place);
            sightings.push(Sighting { player, earlier });
        }
        Self { last_sightings, sightings }
    }

    /// In no particular order.
    pub fn of(&self, entity: EntityId) -> Vec<PlayerId> {
        let mut players = Vec::new();
        let Some(mut place) = self.last_sightings.get(&entity).copied() else { return players };
        loop {
            let Sighting { player, earlier } = self.sightings[place];
            players.push(player);
            if earlier == place {
                return players;
            }
            place = earlier;
        }
    }
}
