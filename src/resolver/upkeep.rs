//! Decides when to pack memory and put it in spatial order again. None of that changes a result.
//!
//! Renumbering takes time in proportion to the world, so it waits until most of the world has
//! changed: until it has grown by half, halved, or moved far away. A world of steady size in which
//! most things stay near home is never renumbered.

use crate::world::World;

/// Slots are renumbered once the world has gained one entity for each this many that it had.
const ENTITIES_PER_GAIN: usize = 2;
/// They are also renumbered once there are this many slots for each live entity.
const SLOTS_PER_ENTITY: usize = 2;
/// A world this small is not worth renumbering.
const FEW_ENTITIES: usize = 16;
/// How many ticks with writes pass between two looks at how far the entities have moved.
const TICKS_BETWEEN_SURVEYS: u32 = 1024;
/// Players are sorted once more than one in this many is out of place.
const PLAYERS_PER_DISPLACED: usize = 4;
/// Moving decays their order too, so they are sorted once they have been resolved this often.
const RESOLVES_BETWEEN_SORTS: u64 = 128;

/// The disorder that has built up.
#[derive(Default)]
pub(super) struct Upkeep {
    entities_when_renumbered: usize,
    ticks_since_survey: u32,
    players_displaced: usize,
    resolves_since_sort: u64,
}

impl Upkeep {
    /// For a player who is added at the end of the list, or moved into a gap in it.
    pub fn count_displaced_player(&mut self) {
        self.players_displaced += 1;
    }

    /// Call it in every tick that has writes.
    pub fn count_tick(&mut self, players_resolved: u64) {
        self.ticks_since_survey += 1;
        self.resolves_since_sort += players_resolved;
    }

    /// Call it before every tick. If it returns true, it counts the slots as renumbered.
    pub fn take_renumbering<T>(&mut self, world: &World<T>) -> bool {
        let entities = &world.entities;
        let before = self.entities_when_renumbered;
        let has_grown = entities.len() > before + before / ENTITIES_PER_GAIN + FEW_ENTITIES;
        let is_mostly_free =
            entities.slot_count() > SLOTS_PER_ENTITY * entities.len() + FEW_ENTITIES;
        let mut has_mixed = false;
        if self.ticks_since_survey > TICKS_BETWEEN_SURVEYS {
            self.ticks_since_survey = 0;
            has_mixed = entities.have_most_strayed();
        }
        if !(has_grown || is_mostly_free || has_mixed) {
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

    /// Call it in every tick that has writes. If it returns true, it counts the players as sorted.
    pub fn take_sort(&mut self, players: usize) -> bool {
        let is_due = self.players_displaced > players / PLAYERS_PER_DISPLACED
            || self.resolves_since_sort > RESOLVES_BETWEEN_SORTS * players as u64;
        if is_due {
            self.players_displaced = 0;
            self.resolves_since_sort = 0;
        }
        is_due
    }
}
