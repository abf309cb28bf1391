//! A tick's views turned inside out: who sees each entity.

use crate::id::PlayerId;
use crate::index::{Slot, SlotList};

pub(super) struct Observers {
    /// Where each slot's observers begin in `players`, and then where the last one's end.
    starts: Vec<usize>,
    players: Vec<PlayerId>,
}

impl Observers {
    /// A counting sort of the entries of all `views` by slot. Every slot is below `slot_count`.
    pub fn new<'a>(
        slot_count: usize,
        views: impl Iterator<Item = (PlayerId, SlotList<'a>)> + Clone,
    ) -> Self {
        let mut starts = vec![0; slot_count + 1];
        for (_, view) in views.clone() {
            for slot in view.iter() {
                starts[slot] += 1;
            }
        }
        // Each count becomes the end of its slot's observers. Filling from there leaves the start.
        let mut total = 0;
        for count in &mut starts {
            total += *count;
            *count = total;
        }
        let mut players = vec![PlayerId(0); total];
        for (player, view) in views {
            for slot in view.iter() {
                starts[slot] -= 1;
                players[starts[slot]] = player;
            }
        }
        Self { starts, players }
    }

    /// In no particular order.
    pub fn of(&self, slot: Slot) -> &[PlayerId] {
        &self.players[self.starts[slot]..self.starts[slot.index() + 1]]
    }
}
