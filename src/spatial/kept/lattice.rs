//! Where a grid's top cells lie.

use crate::geometry::{MAX_COORDINATE, Position};

/// Adding this, 1.5 × 2⁵², leaves the rounded value in the low bits, faster than `round` and a
/// cast.
const ROUND: f64 = 6_755_399_441_055_744.0;

/// A top cell's *coordinates* are its number along each axis. Cell 0 is centred on the origin, so a
/// flat world lies in one layer of cells.
#[derive(Clone)]
pub(super) struct Lattice {
    cells_per_unit: f64,
    /// The lowest and highest coordinates that any cell has had, or somewhat more. They spare a
    /// search the layers above and below a flat world.
    bounds: Option<([i32; 3], [i32; 3])>,
}

impl Lattice {
    pub fn new(cell_size: f32) -> Self {
        // With smaller cells, the coordinates of a valid position would overflow.
        let cell_size = cell_size.clamp(1.0, MAX_COORDINATE);
        Self { cells_per_unit: 1.0 / f64::from(cell_size), bounds: None }
    }

    #[inline(always)]
    fn number(&self, value: f32) -> i32 {
        (f64::from(value) * self.cells_per_unit + ROUND).to_bits() as i32
    }

    /// `position` must be valid.
    #[inline]
    pub fn coordinates(&self, position: Position) -> [i32; 3] {
        position.0.map(|value| self.number(value))
    }

    /// The low and high corners of a top cell.
    pub fn corners(&self, numbers: [i32; 3]) -> ([f32; 3], [f32; 3]) {
        (numbers.map(|number| self.start(number)), numbers.map(|number| self.start(number + 1)))
    }

    /// The least value that falls in this cell or a later one.
    fn start(&self, number: i32) -> f32 {
        let nearest = ((f64::from(number) - 0.5) / self.cells_per_unit) as f32;
        if self.number(nearest) < number { nearest.next_up() } else { nearest }
    }

    /// Returns whether the bounds had to grow.
    pub fn include(&mut self, numbers: [i32; 3]) -> bool {
        let Some((lowest, highest)) = &mut self.bounds else {
            self.bounds = Some((numbers, numbers));
            return true;
        };
        let mut has_grown = false;
        for (axis, number) in numbers.into_iter().enumerate() {
            // Growing by half again keeps something that flies off from growing them at every cell.
            let spare = highest[axis].saturating_sub(lowest[axis]) / 2;
            if number < lowest[axis] {
                lowest[axis] = number.saturating_sub(spare);
                has_grown = true;
            } else if number > highest[axis] {
                highest[axis] = number.saturating_add(spare);
                has_grown = true;
            }
        }
        has_grown
    }

    /// The first and last coordinates of the cells that may hold a point of this box. `None` if
    /// there can be none.
    #[inline]
    pub fn span(&self, low: [f32; 3], high: [f32; 3]) -> Option<([i32; 3], [i32; 3])> {
        let (mut first, mut last) = self.bounds?;
        let number = |value: f32| self.number(value.clamp(-MAX_COORDINATE, MAX_COORDINATE));
        for axis in 0..3 {
            first[axis] = first[axis].max(number(low[axis]));
            last[axis] = last[axis].min(number(high[axis]));
        }
        let is_empty = (0..3).any(|axis| first[axis] > last[axis]);
        if is_empty { None } else { Some((first, last)) }
    }
}
