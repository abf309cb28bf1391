//! Who is whose child, as last written, and which of those children are attached.
//!
//! A parent changes only under the structure lock. So its holder can check a whole tree, and can
//! detach a parent's attached children in the write that removes it.

use crate::collections::{HashMap, HashSet, MultiMap, Trim};
use crate::error::{Error, ErrorKind, Result};
use crate::id::EntityId;
use crate::model::MAX_DEPTH;

/// How a live child hangs from its parent, which may not exist.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Link {
    pub parent: EntityId,
    /// It was made by `attach`, and not by `child_of`.
    pub is_attachment: bool,
}

impl Link {
    pub fn child_of(parent: EntityId) -> Self {
        Self { parent, is_attachment: false }
    }

    pub fn attachment_to(parent: EntityId) -> Self {
        Self { parent, is_attachment: true }
    }
}

#[derive(Default)]
pub(super) struct Families {
    /// By child.
    links: HashMap<EntityId, Link>,
    children: MultiMap<Link, EntityId>,
}

impl Families {
    pub fn link(&self, child: EntityId) -> Option<Link> {
        self.links.get(&child).copied()
    }

    pub fn parent(&self, child: EntityId) -> Option<EntityId> {
        self.link(child).map(|link| link.parent)
    }

    /// Those that hang by just this link.
    pub fn children(&self, link: Link) -> impl Iterator<Item = EntityId> {
        self.children.get(&link)
    }

    /// Those within [`MAX_DEPTH`] steps below `id` that are attached to their own parents.
    pub fn attached_descendants(&self, id: EntityId) -> Vec<EntityId> {
        let mut attached = Vec::new();
        let mut level = Vec::from_iter(self.all_children(id));
        for _ in 0..MAX_DEPTH {
            attached.extend(level.iter().filter(|&child| self.links[child].is_attachment));
            let below = level.iter().flat_map(|&parent| self.all_children(parent));
            // Parents that were named by `child_of` may lead back to the start.
            level = below.filter(|&child| child != id).collect();
        }
        attached
    }

    fn all_children(&self, parent: EntityId) -> impl Iterator<Item = EntityId> {
        self.children(Link::child_of(parent)).chain(self.children(Link::attachment_to(parent)))
    }

    /// With `None` it is a root, or is removed.
    pub fn set_link(&mut self, child: EntityId, link: Option<Link>) {
        if let Some(old) = self.links.remove(&child) {
            self.children.remove(&old, child);
            self.links.trim();
        }
        if let Some(link) = link {
            self.links.insert(child, link);
            self.children.insert(&link, child);
        }
    }

    /// The id that a child's parents lead to within [`MAX_DEPTH`] steps. It may not exist.
    pub fn root(&self, child: EntityId) -> Option<EntityId> {
        let line = std::iter::successors(Some(child), |&id| self.parent(id));
        line.take(1 + MAX_DEPTH as usize).find(|&id| self.parent(id).is_none())
    }
}

/// The families as a dry run's writes so far would leave them.
pub(super) struct PlannedFamilies<'a> {
    written: &'a Families,
    /// The entities whose links in `written` no longer count.
    relinked: HashSet<EntityId>,
    planned: Families,
}

impl<'a> PlannedFamilies<'a> {
    pub fn new(written: &'a Families) -> Self {
        Self { written, relinked: HashSet::default(), planned: Families::default() }
    }

    pub fn parent(&self, child: EntityId) -> Option<EntityId> {
        if self.relinked.contains(&child) {
            self.planned.parent(child)
        } else {
            self.written.parent(child)
        }
    }

    fn children(&self, link: Link) -> impl Iterator<Item = EntityId> {
        let kept = self.written.children(link).filter(|child| !self.relinked.contains(child));
        kept.chain(self.planned.children(link))
    }

    pub fn set_link(&mut self, child: EntityId, link: Option<Link>) {
        self.relinked.insert(child);
        self.planned.set_link(child, link);
    }

    /// For a description that names this parent. An attachment to the same one lasts.
    pub fn name_parent(&mut self, child: EntityId, parent: Option<EntityId>) {
        if self.parent(child) != parent {
            self.set_link(child, parent.map(Link::child_of));
        }
    }

    pub fn remove(&mut self, id: EntityId) {
        self.name_parent(id, None);
        for child in Vec::from_iter(self.children(Link::attachment_to(id))) {
            self.set_link(child, None);
        }
    }

    /// A root and all below it, however deep, with parents before their children.
    #[cfg(feature = "cluster")]
    pub fn family(&self, root: EntityId) -> Vec<EntityId> {
        debug_assert!(self.parent(root).is_none(), "only below a root can there be no loop");
        let mut members = vec![root];
        let mut next = 0;
        while let Some(&parent) = members.get(next) {
            members.extend(self.children(Link::child_of(parent)));
            members.extend(self.children(Link::attachment_to(parent)));
            next += 1;
        }
        members
    }

    /// Refuses an attachment that would make a loop, or too deep a tree.
    pub fn check_attachment(&self, child: EntityId, parent: EntityId) -> Result<()> {
        let refuse = |kind, cause: &str| {
            Err(Error::new(kind, format!("cannot attach {child} to {parent}: {cause}")))
        };
        // Parents that were named by `child_of` may go round in a loop of their own.
        let ancestors = std::iter::successors(Some(parent), |&id| self.parent(id));
        let mut depth = 0;
        for ancestor in ancestors.take(1 + MAX_DEPTH as usize) {
            if ancestor == child {
                return refuse(ErrorKind::InvalidValue, "that would make a loop");
            }
            depth += 1;
        }

        let mut level = vec![child];
        while !level.is_empty() {
            if depth > MAX_DEPTH {
                let cause = format!("a child would be more than {MAX_DEPTH} steps from its root");
                return refuse(ErrorKind::LimitExceeded, &cause);
            }
            let links = level.iter().flat_map(|&id| [Link::child_of(id), Link::attachment_to(id)]);
            // The child's present link is about to go, and may be part of such a loop.
            level = links.flat_map(|link| self.children(link)).filter(|&id| id != child).collect();
            depth += 1;
        }
        Ok(())
    }
}

/// How the parents of live entities have changed in one epoch.
#[derive(Default)]
pub(crate) struct ParentChanges(HashMap<EntityId, ParentChange>);

#[derive(Clone, Copy, PartialEq)]
enum ParentChange {
    /// Only by being attached or detached.
    Remounted,
    /// By a description that named another, at least once.
    Reparented,
}

impl ParentChanges {
    /// Whether the entity stays the same to every view, whatever has become of its parent.
    pub fn is_remounted(&self, id: EntityId) -> bool {
        self.0.get(&id) == Some(&ParentChange::Remounted)
    }

    pub(super) fn note_remounted(&mut self, id: EntityId) {
        self.0.entry(id).or_insert(ParentChange::Remounted);
    }

    pub(super) fn note_reparented(&mut self, id: EntityId) {
        self.0.insert(id, ParentChange::Reparented);
    }

    /// For an entity that is removed, so that ids which come and go take no memory.
    pub(super) fn forget(&mut self, id: EntityId) {
        self.0.remove(&id);
    }
}
