//! What entered and left each view of a block, and the deltas that say so.
//!
//! An entity's row is rarely in the cache. So it is asked for when a change is found, and read only
//! when the whole block is done.

use std::ops::Range;

use crate::cache::{prefetch, prefetch_at};
use crate::event::{Event, EventKind, Events};
use crate::frame::ViewBlock;
use crate::frame::Views;
use crate::interest::Candidates;
use crate::view::{Delta, Entries, Exit};
use crate::world::{PlayerRef, World};

/// A view that differs from the one before it.
pub(super) struct Change<T> {
    /// The player's index.
    pub player: u32,
    /// Where the view before is among the previous tick's.
    pub previous_view: Option<u32>,
    /// `None` if nobody has a use for it.
    pub delta: Option<Delta<T>>,
}

impl<T> Change<T> {
    pub fn queue_event(&self, world: &World<T>, events: &mut Events) {
        let Some(delta) = &self.delta else { return };
        events.queue(EventKind::VisibilityChanged, || Event::VisibilityChanged {
            player: world.player_at(self.player).id(),
            exited: delta.exited().iter().map(Exit::id).collect(),
            entered: delta.entered().map(|seen| seen.id()).collect(),
        });
    }
}

struct Found {
    player: u32,
    previous_view: Option<u32>,
    /// Its stretches of `entered` and `exited`.
    enters: Range<usize>,
    exits: Range<usize>,
}

/// One block's changes so far.
#[derive(Default)]
pub(super) struct Changes {
    found: Vec<Found>,
    /// Places in their views.
    entered: Vec<usize>,
    /// Slots of the previous tick.
    exited: Vec<u32>,
}

impl Changes {
    /// Notes that the player's view changed. `view` is the new one, and `exits` how many left,
    /// if a delta is wanted.
    #[inline]
    pub fn note<T>(
        &mut self,
        (player, index): (&PlayerRef<'_, T>, u32),
        previous: &Views<T>,
        candidates: &mut Candidates,
        view: &[u32],
        exits: Option<usize>,
    ) {
        let (first_enter, first_exit) = (self.entered.len(), self.exited.len());
        let (before, now) = (&previous.table, &player.world().entities.table);
        if let Some(exits) = exits {
            for &at in &candidates.entered {
                let slot = view[at];
                now.prefetch_identity(slot);
                prefetch_at(&now.placements, slot as usize);
                prefetch_at(&now.data, slot as usize);
                self.entered.push(at);
            }
            if exits > 0 {
                candidates.marks.remember(view);
                let gone =
                    player.latest_view().iter().filter(|&slot| !candidates.marks.holds(slot));
                for slot in gone.take(exits) {
                    before.prefetch_identity(slot);
                    self.exited.push(slot);
                }
            }
        }
        self.found.push(Found {
            player: index,
            previous_view: player.state.view_index,
            enters: first_enter..self.entered.len(),
            exits: first_exit..self.exited.len(),
        });
    }

    /// Takes the block's changes, in the players' order.
    pub fn finish<T>(
        &mut self,
        world: &World<T>,
        previous: &Views<T>,
        block: &ViewBlock,
    ) -> Vec<Change<T>> {
        let (before, now) = (&*previous.table, &*world.entities.table);
        for Found { player, enters, .. } in &self.found {
            let slots = block.columns_of(*player).slots;
            self.entered[enters.clone()]
                .iter()
                .for_each(|&at| prefetch(&**now.data(slots.get(at))));
        }
        let has_same_generations = now.has_same_generations(before.revisions);
        let exit = |&slot: &u32| {
            let exit = Exit::of(before, slot);
            let is_found =
                || now.find(exit.id(), exit.generation.added, slot, before.revisions).is_some();
            exit.removed_unless(has_same_generations || is_found())
        };
        let changes = self.found.drain(..).map(|Found { player, previous_view, enters, exits }| {
            let exited = self.exited[exits].iter().map(exit);
            let entries = Entries { table: now, columns: block.columns_of(player) };
            let delta =
                Delta::new(world.tick, exited.collect(), entries, &mut self.entered[enters]);
            Change { player, previous_view, delta }
        });
        let changes = changes.collect();
        self.entered.clear();
        self.exited.clear();
        changes
    }
}
