//! Decides when to pack memory and put it in spatial order again. None of that changes a result.
//!
//! Each trigger takes about as many writes or ticks as the work costs, so the cost is amortised.

use crate::world::World;

/// Movement alone decays the order too, so it is renewed after this many ticks with writes.
const TICKS_BETWEEN_RENUMBERINGS: u32 = 1024;
const TICKS_BETWEEN_SORTS: u32 = 128;
/// Slots are renumbered once this many entities have been added for each that the last time left.
const GROWTH_FACTOR: usize = 2;
/// They are also renumbered once there are this many slots for each live entity.
const SLOTS_PER_ENTITY: usize = 2;
/// Players are sorted once more than one in this many is out of place.
const PLAYERS_PER_DISPLACED: usize = 4;
/// A world this small is not worth renumbering.
const FEW_ENTITIES: usize = 16;

/// The disorder that has built up.
#[derive(Default)]
pub(super) struct Upkeep {
    entities_added: usize,
    entities_when_renumbered: usize,
    ticks_since_renumbering: u32,
    players_displaced: usize,
    ticks_since_sort: u32,
}

impl Upkeep {
    pub fn count_added_entity(&mut self) {
        self.entities_added += 1;
    }

    /// For a player who is added at the end of the list, or moved into a gap in it.
    pub fn count_displaced_player(&mut self) {
        self.players_displaced += 1;
    }

    /// Call it before every tick. If it returns true, it counts the slots as renumbered.
    pub fn take_renumbering<T>(&mut self, world: &World<T>) -> bool {
        let entities = &world.entities;
        let has_grown =
            self.entities_added > GROWTH_FACTOR * self.entities_when_renumbered + FEW_ENTITIES;
        let is_mostly_free =
            entities.slot_count() > SLOTS_PER_ENTITY * entities.len() + FEW_ENTITIES;
        let is_old = self.ticks_since_renumbering > TICKS_BETWEEN_RENUMBERINGS;
        if !(has_grown || is_mostly_free || is_old) {
            return false;
        }
        *self = Self {
            entities_when_renumbered: entities.len(),
            // Enough to have the players sorted in the same tick.
            players_displaced: world.players.len() + 1,
            ..Self::default()
        };
        true
    }

    /// Call it in every tick that resolves. If it returns true, it counts the players as sorted.
    pub fn take_sort(&mut self, players: usize) -> bool {
        self.ticks_since_renumbering += 1;
        self.ticks_since_sort += 1;
        let is_due = self.players_displaced > players / PLAYERS_PER_DISPLACED
            || self.ticks_since_sort > TICKS_BETWEEN_SORTS;
        if is_due {
            self.players_displaced = 0;
            self.ticks_since_sort = 0;
        }
        is_due
    }
}
