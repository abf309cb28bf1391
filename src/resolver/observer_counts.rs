//! Finds the entities that gained their first observer or lost their last, from only the views
//! that changed.

use super::changes::ViewChange;
use crate::event::{Event, EventKind, Events};
use crate::frame::Views;
use crate::index::{PlayerIndex, SlotList, SlotSet};

#[derive(Default)]
pub(super) struct ObserverCounts {
    /// By slot, how many of the latest views hold it. It is kept only while someone listens.
    counts: Option<Vec<u32>>,
    /// The indexes, among the latest views, of the players who have been removed since.
    departed: Vec<PlayerIndex>,
}

impl ObserverCounts {
    pub fn note_departure(&mut self, view_index: Option<PlayerIndex>) {
        self.departed.extend(view_index);
    }

    /// For slots that have been renumbered.
    pub fn forget_slots(&mut self) {
        self.counts = None;
    }

    /// Call it whenever the views are replaced by those of a tick with writes.
    pub fn queue_events<T>(
        &mut self,
        before: &Views<T>,
        now: &Views<T>,
        changes: &[Vec<ViewChange<T>>],
        events: &mut Events,
    ) {
        let departed = std::mem::take(&mut self.departed);
        if !events.wants(EventKind::FirstObserver) && !events.wants(EventKind::LastObserver) {
            self.counts = None;
            return;
        }
        debug_assert_eq!(before.table.revisions.numbering, now.table.revisions.numbering);
        let counts = self.counts.get_or_insert_with(|| count_all(before));
        counts.resize(now.table.slot_count(), 0);

        // New views are counted first, so that no count passes through zero on its way.
        let changes = || changes.iter().flatten();
        for slot in changes().flat_map(|change| now.columns(change.player).slots.iter()) {
            if counts[slot] == 0 {
                events
                    .queue(EventKind::FirstObserver, || Event::FirstObserver(now.table.ids[slot]));
            }
            counts[slot] += 1;
        }

        let may_have_replacements = !now.table.has_same_generations(before.table.revisions);
        let mut replaced = SlotSet::default();
        let old_views = changes().filter_map(|change| change.previous_index).chain(departed);
        for slot in old_views.map(|index| before.columns(index).slots).flat_map(SlotList::iter) {
            counts[slot] -= 1;
            if counts[slot] == 0 {
                events
                    .queue(EventKind::LastObserver, || Event::LastObserver(before.table.ids[slot]));
            } else if may_have_replacements
                && !now.table.still_holds(slot, before.table.lineages[slot].generation.added)
            {
                replaced.insert(slot);
            }
        }

        // An id that was added again keeps its slot, and is another entity all the same.
        for slot in replaced.iter().filter(|&slot| counts[slot] > 0) {
            events.queue(EventKind::LastObserver, || Event::LastObserver(before.table.ids[slot]));
            events.queue(EventKind::FirstObserver, || Event::FirstObserver(now.table.ids[slot]));
        }
    }
}

fn count_all<T>(views: &Views<T>) -> Vec<u32> {
    let mut counts = vec![0; views.table.slot_count()];
    for slot in views.all_slots() {
        counts[slot] += 1;
    }
    counts
}
