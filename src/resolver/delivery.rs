//! Part of phase 4, publish: sends each player's delta, or catches up one whose channel was full.

use smallvec::SmallVec;

use super::changes::ViewChange;
use super::output::{BlockOutputs, PlayerOutput};
use super::workers::Workers;
use crate::cache::prefetch;
use crate::frame::{Comparison, KnownView, Remounts, Views};
use crate::index::PlayerIndex;
use crate::view::{Delta, Entries};
use crate::world::World;

pub(super) struct Delivery<'a, T> {
    pub world: &'a World<T>,
    /// What this tick publishes.
    pub views: &'a Views<T>,
    /// What the tick before published.
    pub previous: &'a Views<T>,
}

impl<T: Send + Sync> Delivery<'_, T> {
    /// `changes` goes block by block, or is empty if no view was resolved. Returns how many deltas
    /// were held back because a channel was full.
    pub fn run(
        &self,
        changes: Vec<Vec<ViewChange<T>>>,
        outputs: &mut [PlayerOutput<T>],
        workers: &Workers,
    ) -> u64 {
        let mut changes = changes.into_iter();
        let mut tasks = Vec::new();
        for outputs in BlockOutputs::split(outputs) {
            let changes = changes.next().unwrap_or_default();
            if !changes.is_empty() || outputs.is_any_behind() {
                tasks.push((outputs, changes));
            }
        }
        let mut held_back = vec![0; workers.count_for(tasks.len())];
        workers.share(&mut held_back, tasks, |held_back, (outputs, changes)| {
            *held_back += self.deliver_block(outputs, changes);
        });
        held_back.iter().sum()
    }

    fn deliver_block(
        &self,
        mut outputs: BlockOutputs<'_, T>,
        mut changes: Vec<ViewChange<T>>,
    ) -> u64 {
        for change in &changes {
            prefetch(&*outputs.sender(change.player).connection);
        }
        for change in &mut changes {
            let sender = outputs.sender(change.player);
            if sender.is_in_step() {
                let delta = change.delta.take().expect("a reader in step is given its delta");
                let previous_view = || self.previous.slots(change.previous_index);
                sender.deliver(delta, || KnownView::new(&self.previous.table, previous_view()));
            }
        }
        if !outputs.is_any_behind() {
            return 0;
        }
        for (player, output) in outputs.players() {
            output.sender.catch_up(|known| self.delta_from(known, player));
        }
        changes.iter().filter(|change| outputs.sender(change.player).is_behind()).count() as u64
    }

    /// The delta from `known` to the player's latest view.
    fn delta_from(&self, known: &mut KnownView, player: PlayerIndex) -> Option<Delta<T>> {
        let entries = Entries { table: &self.views.table, columns: self.views.columns(player) };
        let slot_of = |id| self.world.entities.slot_of(id);
        let mut comparison = Comparison::default();
        let mut exited = SmallVec::new();
        known.advance(
            entries.table,
            entries.columns.slots,
            slot_of,
            &mut comparison,
            |exit, ()| {
                exited.push(exit);
            },
        );
        let mut remounts = Remounts::default();
        for remounted in &comparison.remounted {
            remounts.add(remounted.child, remounted.from, remounted.to);
        }
        let entered = &mut comparison.entered;
        Delta::new(self.world.tick, exited, entries, entered, remounts.into_boxed())
    }
}
