//! Points sorted by cell, and the search for those near a place.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::layout::{Layout, RowHeight};
use crate::cache::prefetch_at;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::simd::{PADDING, VectorLevel, count, grow, is_before, store, vectorized};

/// How far past the end of a run a search asks the cache for points.
const AHEAD: usize = 32;

/// Something that a grid can hold.
pub(crate) trait Point {
    fn position(&self) -> Position;
}

/// What a search found: two columns, of which the first `len` places are filled.
#[derive(Default)]
pub(crate) struct Hits {
    pub items: Vec<u32>,
    pub squared_distances: Vec<f32>,
    pub len: usize,
}

impl Hits {
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline]
    pub fn items(&self) -> &[u32] {
        &self.items[..self.len]
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        grow(&mut self.items, self.len + more);
        grow(&mut self.squared_distances, self.len + more);
    }
}

/// An unbounded grid of numbered points, rebuilt whole by a counting sort.
#[derive(Default)]
pub(crate) struct Grid {
    pub(super) layout: Layout,
    /// Where each cell's points begin, and then where the last cell's end.
    pub(super) starts: Vec<u32>,
    pub(super) coordinates: [Vec<f32>; 3],
    items: Vec<u32>,
    /// Each point's cell, in the order given. Kept only to be reused.
    cells: Vec<u32>,
}

impl Grid {
    /// Replaces the contents with `members`, which are indexes of `points` that are not NaN.
    /// `height` affects only speed. `placed` sees each point with its place among the
    /// [`items`](Self::items).
    pub fn rebuild<P: Point>(
        &mut self,
        level: VectorLevel,
        (points, members): (&[P], &[u32]),
        height: RowHeight,
        mut placed: impl FnMut(usize, &P),
    ) {
        let position = |item: u32| points[item as usize].position();
        let layout = Layout::fit(members.len(), |at| position(members[at]), height);
        self.layout = layout;
        let padded = members.len() + PADDING;
        let cells = resize(&mut self.cells, padded);
        vectorized!(level, simd => layout.cells_of(simd, members, position, cells));
        self.cells.truncate(members.len());

        // Counted two places up and advanced one place up, each entry ends as its cell's start.
        self.starts.clear();
        resize(&mut self.starts, layout.cells() + 2);
        let starts = &mut self.starts[..];
        for &cell in &self.cells {
            starts[cell as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut *starts {
            total += *start;
            *start = total;
        }

        // Zeroing it in order brings it into the cache far faster than scattering would.
        self.items.clear();
        let items = resize(&mut self.items, padded);
        for (&item, &cell) in members.iter().zip(&self.cells) {
            let next = &mut starts[cell as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        // One scattered read per point is cheaper than three more scattered writes.
        let [xs, ys, zs] = self.coordinates.each_mut().map(|column| resize(column, padded));
        let columns = xs.iter_mut().zip(ys).zip(zs);
        for (at, (((x, y), z), (&item, &later))) in
            columns.zip(items.iter().zip(&items[PADDING..])).enumerate()
        {
            prefetch_at(points, later as usize);
            let point = &points[item as usize];
            [*x, *y, *z] = point.position().0;
            placed(at, point);
        }
    }

    /// The items in cell order.
    pub fn items(&self) -> &[u32] {
        &self.items[..self.cells.len()]
    }

    /// A number that is close for positions that are close.
    pub fn cell(&self, position: Position) -> u32 {
        self.layout.cell(position)
    }

    /// A radius that is cheap to search. `None` if the points are too few to need cells.
    pub fn row_height(&self) -> Option<f32> {
        self.layout.row_height()
    }

    /// Appends every item whose rounded distance from `centre` is at most `radius`, and perhaps a
    /// few that are a hair farther.
    #[inline]
    pub fn within(&self, level: VectorLevel, centre: Position, radius: f32, hits: &mut Hits) {
        if !self.cells.is_empty() {
            self.search(level, centre, radius, hits);
        }
    }

    fn search(&self, level: VectorLevel, centre: Position, radius: f32, hits: &mut Hits) {
        vectorized!(level, simd => self.search_with(simd, centre, radius, hits));
    }

    #[inline(always)]
    fn search_with<S: Simd>(&self, simd: S, centre: Position, radius: f32, hits: &mut Hits) {
        let radius = padded(radius);
        let [x, y, z] = centre.0;
        self.for_each_run(
            centre,
            [radius; 3],
            #[inline(always)]
            |run| {
                // The next search is probably a little farther along the same rows.
                for column in &self.coordinates {
                    prefetch_at(column, run.end + AHEAD);
                }
                prefetch_at(&self.items, run.end + AHEAD);

                hits.reserve(run.len());
                let lanes = S::f32s::LEN;
                let mut len = hits.len;
                let mut left = run.len();
                let room = hits.items.len().min(hits.squared_distances.len());
                let found = &mut hits.items[..room];
                let squares = &mut hits.squared_distances[..room];
                let whole = run.start..run.start + left.next_multiple_of(lanes);
                let vectors =
                    |axis: usize| self.coordinates[axis][whole.clone()].chunks_exact(lanes);
                let points = vectors(0).zip(vectors(1)).zip(vectors(2));
                for (((xs, ys), zs), items) in
                    points.zip(self.items[whole.clone()].chunks_exact(lanes))
                {
                    let dx = S::f32s::from_slice(simd, xs) - x;
                    let dy = S::f32s::from_slice(simd, ys) - y;
                    let dz = S::f32s::from_slice(simd, zs) - z;
                    let square = dx * dx + dy * dy + dz * dz;
                    let near = square.simd_le(radius * radius) & is_before(simd, 0, left);
                    store(S::u32s::from_slice(simd, items).compress(near), found, len);
                    store(square.compress(near), squares, len);
                    len += count::<S>(near);
                    left = left.wrapping_sub(lanes);
                }
                hits.len = len;
            },
        );
    }

    /// Visits every item within `half_size` of `centre` on each axis, and some others.
    pub fn around(
        &self,
        centre: Position,
        half_size: [f32; 3],
        mut visit: impl FnMut(u32, Position),
    ) {
        if self.cells.is_empty() {
            return;
        }
        let [xs, ys, zs] = &self.coordinates;
        self.for_each_run(centre, half_size.map(padded), |run| {
            for at in run {
                visit(self.items[at], Position([xs[at], ys[at], zs[at]]));
            }
        });
    }

    #[inline(always)]
    fn for_each_run(&self, centre: Position, half: [f32; 3], mut visit: impl FnMut(Range<usize>)) {
        let [x, y, z] = centre.0;
        self.layout.for_each_run(
            Position([x - half[0], y - half[1], z - half[2]]),
            Position([x + half[0], y + half[1], z + half[2]]),
            #[inline(always)]
            |first, end| visit(self.starts[first] as usize..self.starts[end] as usize),
        );
    }
}

/// Allows for rounding in a distance, and for squares that underflow.
#[inline(always)]
pub(super) fn padded(radius: f32) -> f32 {
    radius * 1.000_01 + 1e-18
}

fn resize<T: Copy + Default>(column: &mut Vec<T>, len: usize) -> &mut [T] {
    column.resize(len, T::default());
    column.trim();
    column
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// Cells only affect speed, so no test of results can see this.
    #[test]
    fn tiny_cells_far_from_the_origin_still_part_the_points() {
        let mut state = 1_u64;
        let mut fraction = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        let members: Vec<u32> = (0..10_000).collect();
        for (half, radius) in [(1e3, 0.0), (1e5, 0.0), (1e6, 0.0), (1e8, 0.01), (1e9, 50.0)] {
            let point = |_| (Position([half * fraction(), half * fraction(), 0.0]), ());
            let points: Vec<_> = members.iter().map(point).collect();
            for level in VectorLevel::available() {
                let mut grid = Grid::default();
                grid.rebuild(level, (&points, &members), RowHeight::for_radius(radius), |_, _| ());
                let fullest = grid.starts.windows(2).map(|cell| cell[1] - cell[0]).max();
                assert!(fullest < Some(12), "{fullest:?} in one cell of ±{half}, {level}");
            }
        }
    }
}
