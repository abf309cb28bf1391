//! This node's families, filed under all that a peer can want them by.
//!
//! It is mended from a tick's changes and from the wants that came or went, and lists the roots
//! whose wanters may have changed. Nothing else in the world is looked at.

use smallvec::SmallVec;

use super::area::Scale;
use super::buckets::Buckets;
use super::demand::{Demand, WantChange};
use super::peer_set::Wanters;
use super::want::Scope;
use crate::collections::{HashMap, MultiMap, Trim, set_in_rare_column};
use crate::id::EntityId;
use crate::index::{Slot, SlotSet};
use crate::world::{Entities, EntityFlags};

pub(super) struct Catalogue {
    scale: Scale,
    demand: Demand,
    /// By slot, the root of each entity that is this node's to send. It may be shorter than the
    /// world's columns.
    roots: Vec<Option<Slot>>,
    buckets: Buckets,
    /// The players, groups and scenes that each slot is filed under, if any, and the reverse.
    scopes: HashMap<Slot, SmallVec<[Scope; 1]>>,
    slots: MultiMap<Scope, Slot>,
    /// The roots whose wanters may have changed. Some may have ceased to be roots.
    changed_roots: SlotSet,
}

impl Catalogue {
    pub fn new(scale: Scale) -> Self {
        Self {
            scale,
            demand: Demand::default(),
            roots: Vec::new(),
            buckets: Buckets::new(scale),
            scopes: HashMap::default(),
            slots: MultiMap::default(),
            changed_roots: SlotSet::default(),
        }
    }

    /// Forgets every slot, and keeps the wants.
    pub fn forget_slots(&mut self) {
        *self = Self { demand: std::mem::take(&mut self.demand), ..Self::new(self.scale) };
    }

    /// `None` unless the entity is filed.
    fn root_of(&self, slot: Slot) -> Option<Slot> {
        *self.roots.get(slot.index())?
    }

    /// Files a slot anew, and returns whether it is this node's to send. A ghost and an orphan are
    /// not, and nor is a child of this node's that names a ghost.
    pub fn refile<T>(
        &mut self,
        slot: Slot,
        entities: &Entities<T>,
        is_ghost: impl Fn(EntityId) -> bool,
    ) -> bool {
        self.unfile(slot);
        let is_anywhere =
            entities.has(slot, EntityFlags::LIVE) && !entities.has(slot, EntityFlags::ORPHAN);
        if !is_anywhere {
            return false;
        }
        let root = entities.root(slot);
        if is_ghost(entities.id(slot)) || is_ghost(entities.id(root)) {
            return false;
        }
        set_in_rare_column(&mut self.roots, slot, Some(root));
        self.changed_roots.insert(root);

        let attributes = entities.attributes(slot);
        let mut scopes = SmallVec::new();
        scopes.extend(attributes.spotter.as_ref().map(|spotter| Scope::Group(spotter.group)));
        // A child is seen only along with its root, so nothing else about it can bring the family.
        if slot == root {
            let shelf = (attributes.scene, self.scale.class_of(attributes));
            self.buckets.insert(root, shelf, entities.position(root), &self.demand);
            scopes.extend(attributes.owner.map(Scope::Player));
            scopes.extend(attributes.revealed_to.iter().copied().map(Scope::Group));
            if attributes.always_visible {
                scopes.push(Scope::Scene(attributes.scene));
            }
        }
        for scope in &scopes {
            self.slots.insert(scope, slot);
        }
        if !scopes.is_empty() {
            self.scopes.insert(slot, scopes);
        }
        true
    }

    fn unfile(&mut self, slot: Slot) {
        let Some(root) = self.roots.get_mut(slot.index()).and_then(Option::take) else { return };
        self.changed_roots.insert(root);
        self.buckets.remove(slot);
        for scope in self.scopes.remove(&slot).unwrap_or_default() {
            self.slots.remove(&scope, slot);
        }
        self.scopes.trim();
    }

    /// For a slot that may have moved, and is otherwise filed rightly.
    #[inline]
    pub fn follow_move<T>(&mut self, slot: Slot, entities: &Entities<T>) {
        if self.buckets.move_to(slot, entities.position(slot), &self.demand) {
            self.changed_roots.insert(slot);
        }
    }

    /// Call it once every slot is filed rightly.
    pub fn apply<T>(&mut self, change: &WantChange, entities: &Entities<T>) {
        self.demand.apply(change);
        let members = match change.want.scope {
            Scope::Area(area) => {
                return self.buckets.recount(area, change, &mut self.changed_roots);
            }
            Scope::Everything => entities.live_slots().collect(),
            Scope::Entity(id) => Vec::from_iter(entities.slot_of(id)),
            scope @ (Scope::Player(_) | Scope::Group(_) | Scope::Scene(_)) => {
                self.slots.get(&scope).collect()
            }
        };
        for member in members {
            if let Some(root) = self.root_of(member) {
                self.changed_roots.insert(root);
            }
        }
    }

    /// Visits every member of each family whose wanters may have changed since the last call.
    pub fn visit_changed<T>(
        &mut self,
        entities: &Entities<T>,
        mut visit: impl FnMut(Slot, Wanters),
    ) {
        let mut family = Vec::new();
        for root in self.changed_roots.iter() {
            if self.root_of(root) != Some(root) {
                continue;
            }
            self.list_family(root, entities, &mut family);
            let wanters = self.wanters_of(&family, entities);
            for &member in &family {
                visit(member, wanters);
            }
        }
        self.changed_roots.clear();
    }

    /// The root comes first.
    fn list_family<T>(&self, root: Slot, entities: &Entities<T>, family: &mut Vec<Slot>) {
        family.clear();
        family.push(root);
        let mut next = 0;
        while let Some(&parent) = family.get(next) {
            if entities.has(parent, EntityFlags::PARENT) {
                let children = entities.children(parent);
                family.extend(children.filter(|&child| self.root_of(child).is_some()));
            }
            next += 1;
        }
    }

    fn wanters_of<T>(&self, family: &[Slot], entities: &Entities<T>) -> Wanters {
        let mut wanters = self.buckets.wanters_of(family[0]);
        let mut add = |scope| wanters = wanters.union(self.demand.wanters_of(scope));
        add(Scope::Everything);
        for member in family {
            add(Scope::Entity(entities.id(*member)));
            for &scope in self.scopes.get(member).into_iter().flatten() {
                add(scope);
            }
        }
        wanters
    }
}
