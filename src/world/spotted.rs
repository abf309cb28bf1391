//! Which roots each group's spotters see.

use smallvec::SmallVec;

use crate::collections::{HashMap, Trim};
use crate::id::GroupId;
use crate::index::{Slot, SlotSet};

#[derive(Default)]
pub(crate) struct Spotted {
    /// The keys of `counts`, which spares most roots a lookup.
    roots: SlotSet,
    counts: HashMap<Slot, SmallVec<[SpotterCount; 1]>>,
}

/// How many of a group's spotters see one root. It is never zero.
struct SpotterCount {
    group: GroupId,
    count: usize,
}

impl Spotted {
    #[inline]
    pub fn contains(&self, root: Slot) -> bool {
        self.roots.contains(root)
    }

    /// The groups that it is revealed to by their spotters.
    #[inline]
    pub fn groups(&self, root: Slot) -> impl Iterator<Item = GroupId> {
        let counts = if self.contains(root) { &self.counts[&root][..] } else { &[] };
        counts.iter().map(|counted| counted.group)
    }

    /// Counts one more spotter that sees it. Returns whether that is the group's first.
    pub(super) fn add(&mut self, root: Slot, group: GroupId) -> bool {
        self.roots.insert(root);
        let counts = self.counts.entry(root).or_default();
        if let Some(counted) = counts.iter_mut().find(|counted| counted.group == group) {
            counted.count += 1;
            return false;
        }
        counts.push(SpotterCount { group, count: 1 });
        true
    }

    /// Undoes an [`add`](Self::add). Returns whether that was the group's last.
    pub(super) fn remove(&mut self, root: Slot, group: GroupId) -> bool {
        let counts = self.counts.get_mut(&root).expect("it was added");
        let at = counts.iter().position(|counted| counted.group == group).expect("it was added");
        counts[at].count -= 1;
        if counts[at].count > 0 {
            return false;
        }
        counts.swap_remove(at);
        if counts.is_empty() {
            self.counts.remove(&root);
            self.counts.trim();
            self.roots.remove(root);
        }
        true
    }
}
