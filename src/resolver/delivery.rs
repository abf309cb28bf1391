//! Sends each player's delta, or catches up a player whose channel was full.

use super::Resolver;
use super::changes::ViewChange;
use crate::cache::prefetch;
use crate::collections::HashSet;
use crate::frame::{BLOCK_PLAYERS, Views};
use crate::interest::SearchHint;
use crate::sync::Arc;
use crate::sync::Ordering;
use crate::sync::unordered::AtomicU64;
use crate::view::{Connection, Delta, DeltaSender, Entries, Exit};
use crate::world::World;

/// What the resolver keeps for one player, beside the world's own state.
pub(super) struct Seat<T> {
    /// A reader that is behind is described by the exits that would empty it.
    pub sender: DeltaSender<T, Vec<Exit>>,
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
    mut changes: Vec<ViewChange<T>>,
) -> u64 {
    for change in &changes {
        prefetch(&*seats[(change.player - first) as usize].sender.connection);
    }
    let (mut changes, mut held_back) = (changes.iter_mut().peekable(), 0);
    for (Seat { sender, .. }, player) in seats.iter_mut().zip(first..) {
        let catch_up = |held: &Vec<Exit>| catch_up(world, views, player, held);
        if let Some(change) = changes.next_if(|change| change.player == player) {
            let held = || Exit::of_view(&previous.table, previous.slots(change.previous_index));
            sender.deliver(change.delta.take(), held, catch_up);
            held_back += u64::from(sender.is_behind());
        } else if sender.is_behind() {
            sender.deliver(None, Vec::new, catch_up);
        }
    }
    held_back
}

/// The delta from `held` to the latest view of the player with this index.
fn catch_up<T>(world: &World<T>, views: &Views<T>, player: u32, held: &[Exit]) -> Option<Delta<T>> {
    let columns = views.columns(player);
    let entries = Entries { table: &views.table, columns };
    let generation = |slot: u32| entries.table.lineages[slot as usize].generation;
    let mut gone: HashSet<_> = held.iter().map(|exit| (exit.id(), exit.generation)).collect();
    let is_new =
        |&at: &usize| !gone.remove(&(entries.seen(at).id(), generation(columns.slots.get(at))));
    let mut entered: Vec<usize> = (0..columns.slots.len()).filter(is_new).collect();
    let exited =
        held.iter().filter(|exit| gone.contains(&(exit.id(), exit.generation))).map(|exit| {
            exit.removed_unless(
                world
                    .entities
                    .slot_of(exit.id())
                    .is_some_and(|slot| generation(slot).added == exit.generation.added),
            )
        });
    Delta::new(world.tick, exited.collect(), entries, &mut entered)
}
