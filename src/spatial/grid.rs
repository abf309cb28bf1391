//! Points sorted by cell.

use super::layout::{Layout, RowHeight};
use crate::cache::prefetch_at;
use crate::collections::Trim;
use crate::geometry::Position;
use crate::simd::{PADDING, VectorLevel, vectorized};

/// Something that a grid can hold.
pub(crate) trait Point {
    fn position(&self) -> Position;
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

    /// A radius that is cheap to search. `None` if the points are too few to need cells.
    pub fn row_height(&self) -> Option<f32> {
        self.layout.row_height()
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
        let half = half_size.map(padded);
        let low = Position([0, 1, 2].map(|axis| centre.0[axis] - half[axis]));
        let high = Position([0, 1, 2].map(|axis| centre.0[axis] + half[axis]));
        self.layout.for_each_run(low, high, |first, end| {
            for at in self.starts[first] as usize..self.starts[end] as usize {
                visit(self.items[at], Position([xs[at], ys[at], zs[at]]));
            }
        });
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
                let height = RowHeight { points: 64.0, least: 0.0, most: radius };
                grid.rebuild(level, (&points, &members), height, |_, _| ());
                let fullest = grid.starts.windows(2).map(|cell| cell[1] - cell[0]).max();
                assert!(fullest < Some(12), "{fullest:?} in one cell of ±{half}, {level}");
            }
        }
    }
}
