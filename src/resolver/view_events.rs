//! Queues the events that follow from a tick's views, for those kinds that have a listener.

use super::changes::ViewChange;
use crate::event::{Event, EventKind, Events};
use crate::frame::{Exit, Views};
use crate::index::all_slots;
use crate::world::World;

/// If it has a listener, every change must have its delta.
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
        events.queue(EventKind::VisibilityChanged, || Event::VisibilityChanged {
            player: world.player_at(change.player).id(),
            exited: delta.exited().iter().map(Exit::id).collect(),
            entered: delta.entered().map(|seen| seen.id()).collect(),
        });
    }
}

/// Finds the entities that gained their first observer or lost their last.
pub(super) fn queue_observer_changes<T>(before: &Views<T>, now: &Views<T>, events: &mut Events) {
    if !events.wants(EventKind::FirstObserver) && !events.wants(EventKind::LastObserver) {
        return;
    }
    debug_assert_eq!(before.table.revisions.numbering, now.table.revisions.numbering);
    let slot_count = now.table.slot_count();
    let observed_before = observed_slots(before, slot_count);
    let observed_now = observed_slots(now, slot_count);
    for slot in all_slots(slot_count) {
        let was_observed = observed_before[slot];
        let is_observed = observed_now[slot];
        if was_observed && is_observed {
            let added = before.table.lineages[slot].generation.added;
            if now.table.still_holds(slot, added) {
                continue;
            }
        }
        if was_observed {
            events.queue(EventKind::LastObserver, || Event::LastObserver(before.table.ids[slot]));
        }
        if is_observed {
            events.queue(EventKind::FirstObserver, || Event::FirstObserver(now.table.ids[slot]));
        }
    }
}

/// By slot, whether any view holds it.
fn observed_slots<T>(views: &Views<T>, slot_count: usize) -> Vec<bool> {
    let mut is_observed = vec![false; slot_count];
    for slot in views.all_slots() {
        is_observed[slot] = true;
    }
    is_observed
}
