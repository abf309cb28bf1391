//! Values by cell, where all cells are boxes of one size, and most have no value.

use std::array;
use std::hash::Hash;

use crate::collections::{HashMap, Trim};
use crate::geometry::Position;
use crate::id::SceneId;

pub(super) type Cell = [i64; 3];

/// A box along the axes. It is in `f64`, in which a cell's faces are exact.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub low: [f64; 3],
    pub high: [f64; 3],
}

impl Bounds {
    /// Its high faces are outside, as those of a cell are.
    #[inline]
    pub fn contains(&self, position: Position) -> bool {
        let at = position.0.map(f64::from);
        (0..3).all(|axis| self.low[axis] <= at[axis] && at[axis] < self.high[axis])
    }

    pub fn grown(&self, by: [f64; 3]) -> Self {
        Self {
            low: array::from_fn(|axis| self.low[axis] - by[axis]),
            high: array::from_fn(|axis| self.high[axis] + by[axis]),
        }
    }
}

/// The sides of a cell, each of which is a power of two.
#[derive(Clone, Copy)]
pub(super) struct CellSize([f64; 3]);

impl CellSize {
    /// Small enough for any world, and large enough that a cell's number is exact as an `f64`.
    const SMALLEST: f64 = 1.0 / (1 << 20) as f64;
    /// Two of these span the world.
    const LARGEST: f64 = (1 << 30) as f64;

    /// The largest that is no longer than `sides`, within those limits.
    pub fn at_most(sides: [f64; 3]) -> Self {
        const EXPONENT: u64 = 0x7FF << 52;
        let limited = sides.map(|side| side.clamp(Self::SMALLEST, Self::LARGEST));
        Self(limited.map(|side| f64::from_bits(side.to_bits() & EXPONENT)))
    }

    pub fn cell_at(self, position: Position) -> Cell {
        self.cell_of(position.0.map(f64::from))
    }

    fn cell_of(self, point: [f64; 3]) -> Cell {
        array::from_fn(|axis| (point[axis] / self.0[axis]).floor() as i64)
    }

    pub fn bounds(self, cell: Cell) -> Bounds {
        let low: [f64; 3] = array::from_fn(|axis| cell[axis] as f64 * self.0[axis]);
        Bounds { low, high: array::from_fn(|axis| low[axis] + self.0[axis]) }
    }
}

pub(super) struct Lattice<V> {
    pub size: CellSize,
    values: HashMap<Cell, V>,
    /// A box around every cell that has had a value. In a flat world it spares a whole axis.
    low: Cell,
    high: Cell,
}

impl<V> Lattice<V> {
    fn new(size: CellSize) -> Self {
        Self { size, values: HashMap::default(), low: [i64::MAX; 3], high: [i64::MIN; 3] }
    }

    pub fn get_or_insert_with(&mut self, cell: Cell, make: impl FnOnce() -> V) -> &mut V {
        self.low = array::from_fn(|axis| self.low[axis].min(cell[axis]));
        self.high = array::from_fn(|axis| self.high[axis].max(cell[axis]));
        self.values.entry(cell).or_insert_with(make)
    }

    fn remove(&mut self, cell: Cell) {
        self.values.remove(&cell);
        self.values.trim();
    }

    /// Visits at least the cells that overlap `bounds` and have a value. It takes no longer than
    /// visiting them all.
    pub fn visit_near(&self, bounds: &Bounds, mut visit: impl FnMut(Cell, &V)) {
        let (from, to) = (self.size.cell_of(bounds.low), self.size.cell_of(bounds.high));
        let from: Cell = array::from_fn(|axis| from[axis].max(self.low[axis]));
        let to: Cell = array::from_fn(|axis| to[axis].min(self.high[axis]));
        if (0..3).any(|axis| from[axis] > to[axis]) {
            return;
        }
        let cells: f64 = (0..3).map(|axis| to[axis].abs_diff(from[axis]) as f64 + 1.0).product();
        if cells > self.values.len() as f64 {
            for (&cell, value) in &self.values {
                visit(cell, value);
            }
            return;
        }
        for x in from[0]..=to[0] {
            for y in from[1]..=to[1] {
                for z in from[2]..=to[2] {
                    if let Some(value) = self.values.get(&[x, y, z]) {
                        visit([x, y, z], value);
                    }
                }
            }
        }
    }
}

/// A lattice for each scene and each key `K`. An empty one takes no memory.
pub(super) struct Lattices<K, V>(HashMap<Option<SceneId>, HashMap<K, Lattice<V>>>);

impl<K, V> Default for Lattices<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Eq + Hash + Copy, V> Lattices<K, V> {
    pub fn in_scene(&self, scene: Option<SceneId>) -> impl Iterator<Item = (K, &Lattice<V>)> {
        self.0.get(&scene).into_iter().flatten().map(|(&key, lattice)| (key, lattice))
    }

    /// `size` is asked only for a new lattice.
    pub fn get_or_add(
        &mut self,
        scene: Option<SceneId>,
        key: K,
        size: impl FnOnce() -> CellSize,
    ) -> &mut Lattice<V> {
        self.0.entry(scene).or_default().entry(key).or_insert_with(|| Lattice::new(size()))
    }

    /// The cell must have a value.
    pub fn remove(&mut self, scene: Option<SceneId>, key: K, cell: Cell) {
        let in_scene = self.0.get_mut(&scene).expect("the cell is in a lattice");
        let lattice = in_scene.get_mut(&key).expect("the cell is in a lattice");
        lattice.remove(cell);
        if lattice.values.is_empty() {
            in_scene.remove(&key);
            in_scene.trim();
        }
        if in_scene.is_empty() {
            self.0.remove(&scene);
            self.0.trim();
        }
    }
}
