//! Finds the entities that gained their first observer or lost their last.

use crate::event::{Event, EventKind, Events};
use crate::frame::Views;

/// The two ticks must number their slots alike.
pub(super) fn queue_changes<T>(before: &Views<T>, now: &Views<T>, events: &mut Events) {
    if !events.wants(EventKind::FirstObserver) && !events.wants(EventKind::LastObserver) {
        return;
    }
    let [was_observed, is_observed] = [before, now].map(|views| {
        let mut observed = vec![false; now.table.ids.len()];
        views.all_slots().for_each(|slot| observed[slot as usize] = true);
        observed
    });
    let added = |views: &Views<T>, slot: usize| views.table.lineages[slot].generation.added;
    for (slot, (was, is)) in was_observed.into_iter().zip(is_observed).enumerate() {
        if was && is && added(before, slot) == added(now, slot) {
            continue;
        }
        if was {
            events.queue(EventKind::LastObserver, || Event::LastObserver(before.table.ids[slot]));
        }
        if is {
            events.queue(EventKind::FirstObserver, || Event::FirstObserver(now.table.ids[slot]));
        }
    }
}
