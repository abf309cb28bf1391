//! What all the peers want of this node, indexed for asking who wants one family.

use super::area::{Area, Class, Scale, Shape};
use super::lattice::{Bounds, Lattices};
use super::peer_set::{PeerIndex, Wanter, Wanters};
use super::want::{Scope, Want};
use crate::collections::{HashMap, Trim};
use crate::id::SceneId;

/// A peer has begun or ceased to want something.
pub(super) struct WantChange {
    pub want: Want,
    pub peer: PeerIndex,
    pub is_wanted: bool,
}

impl WantChange {
    pub fn wanter(&self) -> Wanter {
        Wanter { peer: self.peer, is_active: self.want.is_active }
    }
}

#[derive(Default)]
pub(super) struct Demand {
    /// Every scope but areas.
    by_name: HashMap<Scope, Wanters>,
    areas: Lattices<Shape, Wanters>,
}

impl Demand {
    pub fn apply(&mut self, change: &WantChange) {
        let scope = change.want.scope;
        if let Scope::Area(area) = scope {
            self.apply_to_area(area, change);
            return;
        }
        let wanters = self.by_name.entry(scope).or_default();
        wanters.set(change.wanter(), change.is_wanted);
        if wanters.peers().is_empty() {
            self.by_name.remove(&scope);
            self.by_name.trim();
        }
    }

    fn apply_to_area(&mut self, Area { scene, shape, cell }: Area, change: &WantChange) {
        let lattice = self.areas.get_or_add(scene, shape, || shape.cell_size());
        let wanters = lattice.get_or_insert_with(cell, Wanters::default);
        wanters.set(change.wanter(), change.is_wanted);
        if wanters.peers().is_empty() {
            self.areas.remove(scene, shape, cell);
        }
    }

    /// `scope` must not be an area.
    pub fn wanters_of(&self, scope: Scope) -> Wanters {
        self.by_name.get(&scope).copied().unwrap_or_default()
    }

    /// Visits the wanters of each area that reaches the roots of one class in one cell.
    pub fn visit_reaching(
        &self,
        scale: Scale,
        (scene, class): (Option<SceneId>, Class),
        roots: &Bounds,
        mut visit: impl FnMut(Wanters),
    ) {
        for (shape, lattice) in self.areas.in_scene(scene) {
            let reach = scale.reach(shape, class);
            lattice.visit_near(&reach.around(roots), |cell, &wanters| {
                if reach.joins(&lattice.size.bounds(cell), roots) {
                    visit(wanters);
                }
            });
        }
    }
}
