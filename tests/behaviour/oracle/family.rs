//! A strict client's tree of entities, which deltas and packets must never break.

use std::collections::BTreeMap;

use purview::*;

use super::model::{Life, Model};

/// The four lists that change what a client holds.
#[derive(Default)]
pub struct Lists<'a> {
    pub detached: &'a [Attachment],
    pub exits: &'a [Exit],
    pub enters: Vec<Seen<'a, u32>>,
    pub attached: &'a [Attachment],
}

/// By id, each entity's life and its parent's.
#[derive(Default)]
pub struct Family(BTreeMap<u64, (Life, Option<Life>)>);

impl Family {
    /// `model` is as of the tick that the lists lead to.
    pub fn apply(&mut self, lists: Lists<'_>, model: &Model) {
        assert!(lists.detached.is_sorted() && lists.attached.is_sorted());
        let before = self.0.clone();
        for link in lists.detached {
            let (_, parent) = self.0.get_mut(&link.child().0).expect("only the held are detached");
            assert_eq!(parent.take().map(|life| life.0), Some(link.parent().0));
        }
        for exit in lists.exits {
            let (life, _) = self.0.remove(&exit.id().0).expect("an exit needs an enter");
            assert!(self.0.values().all(|held| held.1 != Some(life)), "a parent left its child");
        }
        for seen in lists.enters {
            let parent = seen.parent().map(|parent| self.life_of_parent(parent));
            let life = model.life(seen.id().0);
            assert!(self.0.insert(life.0, (life, parent)).is_none(), "{seen:?} entered twice");
        }
        for link in lists.attached {
            let parent = self.life_of_parent(link.parent());
            let held = self.0.get_mut(&link.child().0).expect("only the held are attached");
            assert!(held.1.replace(parent).is_none(), "{link:?} has another parent");
        }
        for link in lists.detached.iter().chain(lists.attached) {
            let (then, now) = (before[&link.child().0], self.0[&link.child().0]);
            assert!(then.0 == now.0 && then.1 != now.1, "{link:?} is no remount of what is kept");
        }

        // Only a child whose parent has yet to enter may stand alone.
        for (id, &(_, parent)) in &self.0 {
            let true_parent = model.history[id].0.filter(|parent| self.0.contains_key(parent));
            assert_eq!(parent, true_parent.map(|id| model.life(id)), "the parent of {id}");
        }
    }

    pub fn life_of_parent(&self, parent: EntityId) -> Life {
        self.0.get(&parent.0).expect("a child came before its parent").0
    }
}
