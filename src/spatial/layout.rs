//! How space is cut into cells.
//!
//! The cells form a box that wraps around on every axis, so the grid has no bounds and its memory
//! follows the number of points. Far-apart points may share a cell; the distance test parts them.
//! A layout only ever affects speed: a search is exact as long as `index` is monotonic.

use fearless_simd::prelude::*;

use crate::geometry::{MAX_COORDINATE, Position};
use crate::simd::{load, store};

/// Cells are this much narrower than rows, so that a search trims each row closely and still reads
/// it as one contiguous run.
const CELLS_PER_ROW_HEIGHT: f64 = 4.0;
/// So few points are quicker to scan than to look up.
const FEW_POINTS: usize = 128;
const MOST_CELLS_PER_POINT: usize = 2;
/// How many points are turned into columns at a time.
const BATCH: usize = 64;
const MOST_SAMPLES: usize = 256;
/// Adding this, 1.5 × 2⁵², leaves the rounded value in the low bits, faster than `floor` and a
/// cast.
const ROUND: f64 = 6_755_399_441_055_744.0;
/// A little over 1 keeps a search within three rows. Being far from a round number keeps maps that
/// are laid out at round offsets from wrapping onto each other.
const SLACK: f64 = 1.0137;

/// Rows are as tall as a square or cube that holds `points` on average, within these limits.
#[derive(Clone, Copy)]
pub(crate) struct RowHeight {
    pub points: f64,
    pub least: f32,
    pub most: f32,
}

#[derive(Clone, Copy, Default)]
struct Axis {
    /// Which of x, y and z this is.
    coordinate: usize,
    cells_per_unit: f64,
    /// The number of cells, a power of two, less one.
    mask: u32,
    /// Where this axis lies in a cell's number.
    shift: u32,
}

impl Axis {
    /// The cell along this axis, before wrapping and with an arbitrary origin. In `f32` the low
    /// bits, which are the ones that count, would be lost far from the origin.
    #[inline(always)]
    fn index(&self, position: Position) -> u64 {
        let value = position.0[self.coordinate].clamp(-MAX_COORDINATE, MAX_COORDINATE);
        (f64::from(value) * self.cells_per_unit + ROUND).to_bits()
    }

    /// [`index`](Self::index) for a vector of values, wrapped and in its place in a cell's number.
    #[inline(always)]
    fn parts<S: Simd>(&self, values: S::f32s) -> S::u32s {
        let (low, high) = values.max(-MAX_COORDINATE).min(MAX_COORDINATE).widen();
        let low: S::u64s = (low * self.cells_per_unit + ROUND).to_bits();
        let indexes = low.narrow((high * self.cells_per_unit + ROUND).to_bits());
        (indexes & self.mask) << self.shift
    }

    /// The first cell that `low..=high` touches, and how many it touches.
    #[inline(always)]
    fn span(&self, low: Position, high: Position) -> (u32, u32) {
        if self.mask == 0 {
            return (0, 1);
        }
        let first = self.index(low);
        match self.index(high) - first {
            more if more < u64::from(self.mask) => (first as u32 & self.mask, more as u32 + 1),
            _ => (0, self.mask + 1),
        }
    }

    fn period(&self) -> f64 {
        f64::from(self.mask) / self.cells_per_unit
    }
}

/// The default layout has one cell.
#[derive(Clone, Copy, Default)]
pub(super) struct Layout {
    /// Rows run along the first.
    axes: [Axis; 3],
    row_height: Option<f32>,
}

impl Layout {
    pub fn fit(len: usize, position: impl Fn(usize) -> Position, wanted: RowHeight) -> Self {
        if len <= FEW_POINTS {
            return Self::default();
        }
        let extents = typical_extents(len, position);
        let height = size_holding(wanted.points, extents, len)
            .min(wanted.most.into())
            .max(wanted.least.into())
            .clamp(1e-4, 1e10)
            * SLACK;
        let is_flat = |coordinate: usize| extents[coordinate] < 1.5 * height;
        // The natural order is kept otherwise, so that rows do not turn from one tick to the next.
        let mut order = [0, 1, 2];
        order.sort_by_key(|&coordinate| is_flat(coordinate));

        let mut axes = order.map(|coordinate| {
            let size = if coordinate == order[0] { height / CELLS_PER_ROW_HEIGHT } else { height };
            let cells = if is_flat(coordinate) { 1.0 } else { extents[coordinate] / size + 2.0 };
            let mask = (cells.min(1e9) as u32).next_power_of_two() - 1;
            Axis { coordinate, cells_per_unit: 1.0 / size, mask, shift: 0 }
        });
        let most_bits = (MOST_CELLS_PER_POINT * len).next_power_of_two().ilog2().min(30);
        while axes.iter().map(|axis| axis.mask.count_ones()).sum::<u32>() > most_bits {
            let longest = axes.iter_mut().max_by(|a, b| a.period().total_cmp(&b.period()));
            longest.expect("there are three axes").mask >>= 1;
        }
        axes[1].shift = axes[0].mask.count_ones();
        axes[2].shift = axes[1].shift + axes[1].mask.count_ones();
        Self { axes, row_height: Some(height as f32) }
    }

    pub fn row_height(&self) -> Option<f32> {
        self.row_height
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.mask as usize + 1).product()
    }

    /// Writes the cell of each member into a padded column.
    #[inline(always)]
    pub fn cells_of<S: Simd>(
        &self,
        simd: S,
        members: &[u32],
        position: impl Fn(u32) -> Position,
        cells: &mut [u32],
    ) {
        let lanes = S::f32s::LEN;
        let mut points = [[0.0; BATCH]; 3];
        for (members, first) in members.chunks(BATCH).zip((0..).step_by(BATCH)) {
            for (at, &item) in (0..BATCH).zip(members) {
                [points[0][at], points[1][at], points[2][at]] = position(item).0;
            }
            for at in (0..members.len()).step_by(lanes) {
                let mut cell = S::u32s::splat(simd, 0);
                for axis in self.axes.iter().filter(|axis| axis.mask != 0) {
                    cell |= axis.parts::<S>(load(simd, &points[axis.coordinate], at));
                }
                store(cell, cells, first + at);
            }
        }
    }

    /// Visits the ranges of cells that cover the box `low..=high`. No cell is visited twice.
    #[inline(always)]
    pub fn for_each_run(&self, low: Position, high: Position, mut visit: impl FnMut(usize, usize)) {
        let [along, across, up] = &self.axes;
        let (first, cells) = along.span(low, high);
        let (first_row, rows) = across.span(low, high);
        let (first_layer, layers) = up.span(low, high);
        let end = (first + cells).min(along.mask + 1);
        let mut from = first;
        let mut to = end;
        let mut wrapped = first + cells - end;
        loop {
            for layer in first_layer..first_layer + layers {
                for row in first_row..first_row + rows {
                    let base = (layer & up.mask) << up.shift | (row & across.mask) << across.shift;
                    visit((base + from) as usize, (base + to) as usize);
                }
            }
            if wrapped == 0 {
                return;
            }
            from = 0;
            to = wrapped;
            wrapped = 0;
        }
    }
}

/// The size of the points' bounding box, from a sample and without its outliers.
fn typical_extents(len: usize, position: impl Fn(usize) -> Position) -> [f64; 3] {
    let samples = (len / 8).min(MOST_SAMPLES);
    let mut columns = [[0.0; MOST_SAMPLES]; 3];
    for sample in 0..samples {
        // Golden-ratio steps: even ones could fall on the same spot of every row.
        let fraction = u64::from((sample as u32).wrapping_mul(0x9E37_79B9));
        let point = position(((fraction * len as u64) >> 32) as usize);
        for (column, value) in columns.iter_mut().zip(point.0) {
            column[sample] = value.clamp(-MAX_COORDINATE, MAX_COORDINATE);
        }
    }
    let outliers = samples / 100;
    columns.each_mut().map(|column| {
        let mut nth = |n| f64::from(*column[..samples].select_nth_unstable_by(n, f32::total_cmp).1);
        1.05 * (nth(samples - 1 - outliers) - nth(outliers))
    })
}

/// The side of a line, square or cube that would hold `points` if they were spread evenly.
fn size_holding(points: f64, mut extents: [f64; 3], len: usize) -> f64 {
    extents.sort_by(f64::total_cmp);
    let line = extents[2] * points / len as f64;
    line.max((line * extents[1]).sqrt()).max((line * extents[1] * extents[0]).cbrt())
}
