//! Makes one delta with the effect of consecutive ones.

use super::{Contents, Delta};
use crate::collections::{HashMap, HashSet};
use crate::frame::{Exit, Remounts};
use crate::id::EntityId;
use crate::view::seen::OwnedEntry;
use crate::world::TickStamp;

impl<T> Delta<T> {
    /// `None` if they come to nothing.
    pub(crate) fn merge(mut deltas: impl Iterator<Item = Self>) -> Option<Self> {
        let first = deltas.next()?;
        let Some(second) = deltas.next() else { return Some(first) };
        let mut merged = Merged::default();
        for delta in [first, second].into_iter().chain(deltas) {
            merged.add(*delta.0);
        }
        merged.finish()
    }
}

/// An enter and an exit of the same generation cancel, in either order. So each is noted with its
/// place in its list, where it leaves a hole if it is cancelled.
struct Merged<T> {
    tick: u64,
    exited: Vec<Option<Exit>>,
    entered: Vec<Option<OwnedEntry<T>>>,
    exit_places: HashMap<(EntityId, TickStamp), usize>,
    enter_places: HashMap<EntityId, usize>,
    /// For the entities that the client holds at both ends, if they may have changed parents.
    parents: HashMap<EntityId, Parents>,
}

#[derive(Clone, Copy)]
struct Parents {
    first: Option<EntityId>,
    last: Option<EntityId>,
}

impl<T> Default for Merged<T> {
    fn default() -> Self {
        Self {
            tick: 0,
            exited: Vec::new(),
            entered: Vec::new(),
            exit_places: HashMap::default(),
            enter_places: HashMap::default(),
            parents: HashMap::default(),
        }
    }
}

impl<T> Merged<T> {
    fn add(&mut self, delta: Contents<T>) {
        self.tick = delta.tick;
        let remounts = delta.remounts.map_or_else(Remounts::default, |remounts| *remounts);
        for link in remounts.detached {
            self.change_parent(link.child(), Parents { first: Some(link.parent()), last: None });
        }
        for exit in delta.exited {
            self.add_exit(exit);
        }
        for entry in delta.entered {
            self.add_enter(entry);
        }
        for link in remounts.attached {
            self.change_parent(link.child(), Parents { first: None, last: Some(link.parent()) });
        }
    }

    fn change_parent(&mut self, child: EntityId, change: Parents) {
        // One that has only just entered does so under its last parent, as its first may be gone.
        if let Some(&place) = self.enter_places.get(&child)
            && let Some(entry) = &mut self.entered[place]
        {
            entry.set_parent(change.last);
        } else {
            self.parents.entry(child).or_insert(change).last = change.last;
        }
    }

    fn add_exit(&mut self, mut exit: Exit) {
        if let Some(place) = self.enter_places.remove(&exit.id()) {
            self.entered[place] = None;
            return;
        }
        if let Some(parents) = self.parents.remove(&exit.id()) {
            exit.set_parent(parents.first);
        }
        self.exit_places.insert((exit.id(), exit.relinked), self.exited.len());
        self.exited.push(Some(exit));
    }

    fn add_enter(&mut self, entry: OwnedEntry<T>) {
        let id = entry.seen().id();
        if let Some(place) = self.exit_places.remove(&(id, entry.relinked))
            && let Some(exit) = self.exited[place].take()
        {
            // It may have been remounted while it was out of view.
            self.parents.insert(id, Parents { first: exit.parent(), last: entry.seen().parent() });
            return;
        }
        self.enter_places.insert(id, self.entered.len());
        self.entered.push(Some(entry));
    }

    fn finish(self) -> Option<Delta<T>> {
        let gone: HashSet<EntityId> = self.exit_places.keys().map(|&(id, _)| id).collect();
        let mut remounts = Remounts::default();
        for (child, Parents { first, last }) in self.parents {
            // A parent that exits is not the one with its id that has entered since.
            if first != last || first.is_some_and(|parent| gone.contains(&parent)) {
                remounts.add(child, first, last);
            }
        }

        let mut exited = self.exited;
        exited.reverse();
        let mut exited = parents_first(exited, |exit| (exit.id(), exit.parent()));
        exited.reverse();
        let entered =
            parents_first(self.entered, |entry| (entry.seen().id(), entry.seen().parent()));
        let (exited, entered) = (exited.into(), entered.into());
        Contents { tick: self.tick, exited, entered, remounts: remounts.into_boxed() }
            .unless_empty()
    }
}

/// Closes a list's holes, and keeps its order except that a parent is moved ahead of its child.
/// `link` gives an item's id and its parent's.
fn parents_first<V>(
    mut items: Vec<Option<V>>,
    link: impl Fn(&V) -> (EntityId, Option<EntityId>),
) -> Vec<V> {
    if items.iter().flatten().all(|item| link(item).1.is_none()) {
        return items.into_iter().flatten().collect();
    }
    let place_of = |(place, item): (usize, &Option<V>)| Some((link(item.as_ref()?).0, place));
    let places: HashMap<EntityId, usize> = items.iter().enumerate().filter_map(place_of).collect();
    let mut ordered = Vec::with_capacity(places.len());
    for place in 0..items.len() {
        let start = ordered.len();
        let mut next = Some(place);
        while let Some(item) = next.and_then(|place| items[place].take()) {
            next = link(&item).1.and_then(|parent| places.get(&parent).copied());
            ordered.push(item);
        }
        ordered[start..].reverse();
    }
    ordered
}
