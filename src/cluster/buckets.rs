//! This node's roots by place, with who wants each place.
//!
//! A *bucket* holds the roots of one scene and class in one cell. It counts each peer's areas that
//! reach it. So a root that moves within its bucket costs one comparison, and an area that comes or
//! goes costs only the buckets that it reaches.

use smallvec::SmallVec;

use super::area::{Area, Class, Scale};
use super::demand::{Demand, WantChange};
use super::lattice::{Bounds, Cell, Lattices};
use super::peer_set::{Wanter, Wanters};
use crate::collections::{Trim, set_in_rare_column};
use crate::geometry::Position;
use crate::id::SceneId;
use crate::index::{Slot, SlotSet};

/// Where one root is kept.
#[derive(Clone, Copy)]
struct Location {
    bucket: u32,
    place: u32,
}

struct Bucket {
    bounds: Bounds,
    shelf: Shelf,
    cell: Cell,
    roots: Vec<Slot>,
    /// How many areas of each wanter reach it. None is zero.
    counts: SmallVec<[(Wanter, u32); 2]>,
}

/// What the buckets of one lattice have in common.
type Shelf = (Option<SceneId>, Class);

impl Bucket {
    /// Returns whether that was the wanter's first area or its last.
    fn count(&mut self, wanter: Wanter, is_wanted: bool) -> bool {
        let Some(place) = self.counts.iter().position(|(own, _)| *own == wanter) else {
            debug_assert!(is_wanted, "an area goes only after it has come");
            self.counts.push((wanter, 1));
            return true;
        };
        let (_, count) = &mut self.counts[place];
        *count = if is_wanted { *count + 1 } else { *count - 1 };
        let was_last = *count == 0;
        if was_last {
            self.counts.swap_remove(place);
        }
        was_last
    }
}

pub(super) struct Buckets {
    scale: Scale,
    /// By slot. It may be shorter than the world's columns.
    locations: Vec<Option<Location>>,
    buckets: Vec<Bucket>,
    /// The numbers of those that are not in use.
    free: Vec<u32>,
    lattices: Lattices<Class, u32>,
}

impl Buckets {
    pub fn new(scale: Scale) -> Self {
        let lattices = Lattices::default();
        Self { scale, locations: Vec::new(), buckets: Vec::new(), free: Vec::new(), lattices }
    }

    #[inline]
    fn bucket_of(&self, slot: Slot) -> Option<&Bucket> {
        let location = (*self.locations.get(slot.index())?)?;
        Some(&self.buckets[location.bucket as usize])
    }

    /// Those with an area that reaches it.
    pub fn wanters_of(&self, root: Slot) -> Wanters {
        let mut wanters = Wanters::default();
        for &(wanter, _) in self.bucket_of(root).into_iter().flat_map(|bucket| &bucket.counts) {
            wanters.set(wanter, true);
        }
        wanters
    }

    /// Returns whether that changes who wants it. It ignores a slot that it does not hold.
    #[inline]
    pub fn move_to(&mut self, root: Slot, position: Position, demand: &Demand) -> bool {
        match self.bucket_of(root) {
            Some(bucket) if !bucket.bounds.contains(position) => {
                self.move_to_another(root, bucket.shelf, position, demand)
            }
            _ => false,
        }
    }

    fn move_to_another(&mut self, root: Slot, shelf: Shelf, to: Position, demand: &Demand) -> bool {
        let before = self.wanters_of(root);
        self.remove(root);
        self.insert(root, shelf, to, demand);
        self.wanters_of(root) != before
    }

    pub fn insert(&mut self, root: Slot, shelf: Shelf, position: Position, demand: &Demand) {
        let (scene, class) = shelf;
        let lattice = self.lattices.get_or_add(scene, class, || self.scale.cell_size(class));
        let cell = lattice.size.cell_at(position);
        let size = lattice.size;
        let number = *lattice.get_or_insert_with(cell, || {
            let bounds = size.bounds(cell);
            let mut bucket =
                Bucket { bounds, shelf, cell, roots: Vec::new(), counts: SmallVec::new() };
            demand.visit_reaching(self.scale, shelf, &bounds, |wanters| {
                for wanter in wanters.iter() {
                    bucket.count(wanter, true);
                }
            });
            let Some(number) = self.free.pop() else {
                self.buckets.push(bucket);
                return self.buckets.len() as u32 - 1;
            };
            self.buckets[number as usize] = bucket;
            number
        });

        let roots = &mut self.buckets[number as usize].roots;
        let location = Location { bucket: number, place: roots.len() as u32 };
        set_in_rare_column(&mut self.locations, root, Some(location));
        roots.push(root);
    }

    /// It ignores a slot that it does not hold.
    pub fn remove(&mut self, root: Slot) {
        let Some(location) = self.locations.get_mut(root.index()).and_then(Option::take) else {
            return;
        };
        let bucket = &mut self.buckets[location.bucket as usize];
        bucket.roots.swap_remove(location.place as usize);
        bucket.roots.trim();
        if let Some(&moved) = bucket.roots.get(location.place as usize) {
            self.locations[moved] = Some(location);
        }
        if bucket.roots.is_empty() {
            self.free_bucket(location.bucket);
        }
    }

    fn free_bucket(&mut self, number: u32) {
        let Bucket { shelf: (scene, class), cell, .. } = self.buckets[number as usize];
        self.free.push(number);
        self.lattices.remove(scene, class, cell);
    }

    /// Counts an area that has come or gone, and adds the roots whose wanters that changes.
    pub fn recount(&mut self, area: Area, change: &WantChange, changed_roots: &mut SlotSet) {
        let centre = area.shape.cell_size().bounds(area.cell);
        for (class, lattice) in self.lattices.in_scene(area.scene) {
            let reach = self.scale.reach(area.shape, class);
            lattice.visit_near(&reach.around(&centre), |_, &number| {
                let bucket = &mut self.buckets[number as usize];
                if reach.joins(&centre, &bucket.bounds)
                    && bucket.count(change.wanter(), change.is_wanted)
                {
                    bucket.roots.iter().for_each(|&root| changed_roots.insert(root));
                }
            });
        }
    }
}
