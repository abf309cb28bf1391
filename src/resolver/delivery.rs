//! Sends each player's delta, or catches up a player whose channel was full.

use smallvec::SmallVec;

use super::Resolver;
use super::changes::ViewChange;
use crate::cache::prefetch;
use crate::frame::{BLOCK_PLAYERS, Comparison, HeldView, Views};
use crate::interest::SearchHint;
use crate::sync::Arc;
use crate::sync::Ordering;
use crate::sync::unordered::AtomicU64;
use crate::view::{Connection, Delta, DeltaSender, Entries};
use crate::world::World;

/// What the resolver keeps for one player, beside the world's own state.
pub(super) struct Seat<T> {
    pub sender: DeltaSender<T>,
    pub hint: SearchHint,
}

impl<T> Seat<T> {
    pub fn new(connection: Arc<Connection<T>>) -> Self {
        Self { sender: DeltaSender::new(connection), hint: SearchHint::default() }
    }
}

/// Each block's seats, with the index of its first player.
pub(super) fn seat_blocks<T>(seats: &mut [Seat<T>]) -> impl Iterator<Item = (u32, &mut [Seat<T>])> {
    (0..).step_by(BLOCK_PLAYERS).zip(seats.chunks_mut(BLOCK_PLAYERS))
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// `changes` goes block by block, and may be empty. Returns how many deltas were held back.
    pub(super) fn deliver(&mut self, previous: &Views<T>, changes: Vec<Vec<ViewChange<T>>>) -> u64 {
        let (world, views, coalesced) = (&self.world, &*self.views, AtomicU64::new(0));
        let changes = changes.into_iter().chain(std::iter::repeat_with(Vec::new));
        let blocks = seat_blocks(&mut self.seats).zip(changes).filter(|((_, seats), changes)| {
            !changes.is_empty() || seats.iter().any(|seat| seat.sender.is_behind())
        });
        self.workers.share(blocks.collect(), |_, ((first, seats), changes)| {
            let held_back = deliver_block(world, views, previous, first, seats, changes);
            // Relaxed: `share` joins the workers before it is read.
            coalesced.fetch_add(held_back, Ordering::Relaxed);
        });
        coalesced.into_inner()
    }
}

fn deliver_block<T>(
    world: &World<T>,
    views: &Views<T>,
    previous: &Views<T>,
    first: u32,
    seats: &mut [Seat<T>],
    changes: Vec<ViewChange<T>>,
) -> u64 {
    for change in &changes {
        prefetch(&*seats[(change.player - first) as usize].sender.connection);
    }
    let mut held_back = 0;
    let mut changes = changes.into_iter().peekable();
    for (Seat { sender, .. }, player) in seats.iter_mut().zip(first..) {
        let change = changes.next_if(|change| change.player == player);
        let has_changed = change.is_some();
        if sender.is_behind() {
            sender.catch_up(|held| delta_from(held, world, views, player));
        } else if sender.is_in_step()
            && let Some(ViewChange { delta: Some(delta), previous_index, .. }) = change
        {
            sender
                .deliver(delta, || HeldView::new(&previous.table, previous.slots(previous_index)));
        }
        if has_changed && sender.is_behind() {
            held_back += 1;
        }
    }
    held_back
}

/// The delta from `held` to the player's latest view.
fn delta_from<T>(
    held: &mut HeldView,
    world: &World<T>,
    views: &Views<T>,
    player: u32,
) -> Option<Delta<T>> {
    let entries = Entries { table: &views.table, columns: views.columns(player) };
    let mut comparison = Comparison::default();
    held.compare(
        entries.table,
        entries.columns.slots,
        |id| world.entities.slot_of(id),
        &mut comparison,
    );
    let mut exited = SmallVec::new();
    held.drop_exited(&comparison, |exit, ()| exited.push(exit));
    Delta::new(world.tick, exited, entries, &mut comparison.diff.entered().to_vec())
}
