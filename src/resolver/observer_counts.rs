//! Finds the entities that gained their first observer or lost their last, from only the views
//! that changed.

use super::changes::ViewChange;
use crate::collections::sorted_set;
use crate::event::{Event, EventKind, Events};
use crate::frame::Views;
use crate::id::PlayerId;
use crate::index::{PlayerIndex, SlotSet};

#[derive(Default)]
pub(super) struct ObserverCounts {
    /// By slot, how many active players' latest views hold it. It is kept only while someone
    /// listens.
    counts: Option<Vec<u32>>,
    /// The indexes, among the latest views, of the players who have been removed since.
    departed: Vec<PlayerIndex>,
    /// The players who have become passive or active since, each with its index among those views.
    switched: Vec<(PlayerId, Option<PlayerIndex>)>,
}

impl ObserverCounts {
    pub fn note_departure(&mut self, view_index: Option<PlayerIndex>) {
        self.departed.extend(view_index);
    }

    /// For a player who stays registered, and becomes passive or active.
    pub fn note_switch(&mut self, player: PlayerId, view_index: Option<PlayerIndex>) {
        self.switched.push((player, view_index));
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
        let switched = std::mem::take(&mut self.switched);
        if !events.wants(EventKind::FirstObserver) && !events.wants(EventKind::LastObserver) {
            self.counts = None;
            return;
        }
        debug_assert_eq!(before.table.revisions.numbering, now.table.revisions.numbering);
        let counts = self.counts.get_or_insert_with(|| count_all(before));
        counts.resize(now.table.slot_count(), 0);

        // Each player's index now and before, once, although it may have both switched and changed.
        let changed = changes.iter().flatten().map(|change| (change.player, change.previous_index));
        let switched = switched.iter().filter_map(|&(id, then)| Some((now.index_of(id)?, then)));
        let recounted = sorted_set(changed.chain(switched));

        // New views are counted first, so that no count passes through zero on its way.
        for slot in recounted.iter().flat_map(|&(index, _)| now.watched_by(index).iter()) {
            if counts[slot] == 0 {
                events
                    .queue(EventKind::FirstObserver, || Event::FirstObserver(now.table.ids[slot]));
            }
            counts[slot] += 1;
        }

        let may_have_replacements = !now.table.has_same_generations(before.table.revisions);
        let mut replaced = SlotSet::default();
        let old_views = recounted.iter().filter_map(|&(_, then)| then).chain(departed);
        for slot in old_views.flat_map(|index| before.watched_by(index).iter()) {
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
    for slot in views.all_watched() {
        counts[slot] += 1;
    }
    counts
}
