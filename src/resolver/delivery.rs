//! Sends each player's delta, or catches up a player whose channel was full.

use super::Resolver;
use crate::collections::HashSet;
use crate::interest::SearchHint;
use crate::sync::{AtomicU64, Ordering};
use crate::view::{Connection, Delta, Entries, Exit, Outbox};
use crate::world::{BLOCK_PLAYERS, NOWHERE, Views, World};

/// What the resolver keeps for one player, beside the world's own state.
pub(super) struct Seat<T> {
    /// A reader that is behind is described by the exits that would empty it.
    pub outbox: Outbox<Delta<T>, Vec<Exit>>,
    pub hint: SearchHint,
    /// These three are a worker's word to `deliver`.
    pub delta: Option<Delta<T>>,
    pub has_changed: bool,
    pub previous_view: u32,
}

impl<T> Seat<T> {
    pub fn new(connection: Connection<T>) -> Self {
        let (outbox, hint) = (Outbox::new(connection), SearchHint::default());
        Self { outbox, hint, delta: None, has_changed: false, previous_view: NOWHERE }
    }
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Returns how many deltas were held back.
    pub(super) fn deliver(&mut self, previous: &Views<T>) -> u64 {
        let (world, coalesced) = (&self.world, AtomicU64::new(0));
        let blocks = self.seats.chunks_mut(BLOCK_PLAYERS).zip((0..).step_by(BLOCK_PLAYERS));
        let has_work = |seat: &Seat<T>| seat.has_changed || seat.outbox.is_behind();
        self.workers.share(
            blocks.filter(|block| block.0.iter().any(has_work)).collect(),
            |_, (seats, first)| {
                for (seat, index) in
                    seats.iter_mut().zip(first..).filter(|(seat, _)| has_work(seat))
                {
                    let held = || {
                        previous
                            .slots(seat.previous_view)
                            .iter()
                            .map(|&slot| Exit::of(&previous.table, slot))
                            .collect()
                    };
                    seat.outbox
                        .deliver(seat.delta.take(), held, |held| catch_up(world, index, held));
                    if std::mem::take(&mut seat.has_changed) && seat.outbox.is_behind() {
                        // Relaxed: `share` joins the workers before it is read.
                        coalesced.fetch_add(1, Ordering::Relaxed);
                    }
                }
            },
        );
        coalesced.into_inner()
    }
}

/// The delta from `held` to the latest view of the player with this index.
fn catch_up<T>(world: &World<T>, player: u32, held: &[Exit]) -> Option<Delta<T>> {
    let entries = Entries { table: &world.views.table, block: &world.views.page_of(player).block };
    let life = |slot: u32| entries.table.lineages[slot as usize].life;
    let mut gone: HashSet<_> = held.iter().map(|exit| (exit.id(), exit.life)).collect();
    let is_new =
        |&at: &usize| !gone.remove(&(entries.seen(at).id(), life(entries.block.slots[at])));
    let mut entered: Vec<usize> = entries.block.range(player).filter(is_new).collect();
    let exited = held.iter().filter(|exit| gone.contains(&(exit.id(), exit.life))).map(|exit| {
        exit.removed_unless(
            world
                .entities
                .slot_of(exit.id())
                .is_some_and(|slot| life(slot).added == exit.life.added),
        )
    });
    Delta::new(world.tick, exited.collect(), entries, &mut entered)
}
