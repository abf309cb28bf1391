//! What entered and left each view of a block, and the deltas that say so.
//!
//! An entity's row is rarely in the cache. So it is asked for when a change is found, and read only
//! when the whole block is done.

use std::ops::Range;

use crate::cache::prefetch;
use crate::event::{Event, EventKind, Events};
use crate::frame::{Exit, Remounts, ViewBlock, ViewDiff, Views};
use crate::index::{PlayerIndex, Slot, SlotList};
use crate::view::{Delta, Entries};
use crate::world::{EntityTable, World};

/// A view that differs from the one before it.
pub(super) struct ViewChange<T> {
    pub player: PlayerIndex,
    /// The index that the player had among the previous tick's views.
    pub previous_index: Option<PlayerIndex>,
    /// `None` if nobody has a use for it.
    pub delta: Option<Delta<T>>,
}

/// A [`ViewChange`] whose delta is still to be built, from these stretches of the two lists.
struct UnbuiltChange {
    player: PlayerIndex,
    previous_index: Option<PlayerIndex>,
    enters: Range<usize>,
    exits: Range<usize>,
    remounts: Option<Box<Remounts>>,
}

/// One block's changes so far.
#[derive(Default)]
pub(super) struct BlockChanges {
    unbuilt: Vec<UnbuiltChange>,
    /// Places in their new views.
    entered: Vec<usize>,
    /// Slots in the previous tick's table.
    exited: Vec<Slot>,
}

/// A stretch of one view, with the table that its slots refer to.
pub(super) struct ViewSlots<'a, T> {
    pub table: &'a EntityTable<T>,
    pub slots: SlotList<'a>,
}

impl BlockChanges {
    /// Lists the enters and exits for the next call of [`end_view`](Self::end_view). Without it,
    /// that view's delta has none. `diff` compares a stretch of each view, from `first_place` on.
    #[inline]
    pub fn add_diff<T>(
        &mut self,
        diff: &ViewDiff,
        before: ViewSlots<'_, T>,
        now: ViewSlots<'_, T>,
        first_place: usize,
    ) {
        for &place in diff.entered() {
            now.table.prefetch_row(now.slots.get(place));
            self.entered.push(first_place + place);
        }
        for &place in diff.exited() {
            let slot = before.slots.get(place);
            before.table.prefetch_identity(slot);
            self.exited.push(slot);
        }
    }

    /// Notes that this player's view has changed.
    #[inline]
    pub fn end_view(
        &mut self,
        player: PlayerIndex,
        previous_index: Option<PlayerIndex>,
        remounts: Option<Box<Remounts>>,
    ) {
        let first_enter = self.unbuilt.last().map_or(0, |last| last.enters.end);
        let first_exit = self.unbuilt.last().map_or(0, |last| last.exits.end);
        let enters = first_enter..self.entered.len();
        let exits = first_exit..self.exited.len();
        self.unbuilt.push(UnbuiltChange { player, previous_index, enters, exits, remounts });
    }

    /// Builds the deltas of the finished `block`, and takes its changes in the players' order.
    pub fn finish<T>(
        &mut self,
        world: &World<T>,
        previous: &Views<T>,
        block: &ViewBlock,
    ) -> Vec<ViewChange<T>> {
        let table = &*world.entities.table;
        // A delta shares the data of what entered, which is a second miss behind the first.
        for UnbuiltChange { player, enters, .. } in &self.unbuilt {
            let slots = block.columns_of(*player).slots;
            for &place in &self.entered[enters.clone()] {
                prefetch(&**table.data(slots.get(place)));
            }
        }

        let mut changes = Vec::with_capacity(self.unbuilt.len());
        for UnbuiltChange { player, previous_index, enters, exits, remounts } in
            self.unbuilt.drain(..)
        {
            let exits =
                self.exited[exits].iter().map(|&slot| exit_of(slot, &previous.table, table));
            let entries = Entries { table, columns: block.columns_of(player) };
            let entered = &mut self.entered[enters];
            let delta = Delta::new(world.tick, exits.collect(), entries, entered, remounts);
            changes.push(ViewChange { player, previous_index, delta });
        }
        self.entered.clear();
        self.exited.clear();
        changes
    }
}

/// The exit of the entity that was in `slot` of the table `before`, which is numbered like `now`.
#[inline]
fn exit_of<T>(slot: Slot, before: &EntityTable<T>, now: &EntityTable<T>) -> Exit {
    debug_assert_eq!(before.revisions.numbering, now.revisions.numbering);
    let mut exit = Exit::of(before, slot);
    // The first test nearly always spares the second's cache misses.
    let still_exists = now.has_same_generations(before.revisions)
        || now.still_holds(slot, before.lineages[slot].generation.added);
    if !still_exists {
        exit.mark_removed();
    }
    exit
}

/// Queues `VisibilityChanged`. If that has a listener, every change must have its delta.
pub(super) fn queue_visibility_changes<T>(
    changes: &[Vec<ViewChange<T>>],
    world: &World<T>,
    events: &mut Events,
) {
    if !events.wants(EventKind::VisibilityChanged) {
        return;
    }
    for change in changes.iter().flatten() {
        let delta = change.delta.as_ref().expect("all deltas were asked for");
        if delta.exited().is_empty() && delta.entered().is_empty() {
            continue;
        }
        events.queue(EventKind::VisibilityChanged, || Event::VisibilityChanged {
            player: world.player_at(change.player).id(),
            exited: delta.exited().iter().map(Exit::id).collect(),
            entered: delta.entered().map(|seen| seen.id()).collect(),
        });
    }
}
