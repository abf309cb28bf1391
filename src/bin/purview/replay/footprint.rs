//! Estimates the memory that playing a trace will take, which for a crowd is far more than its
//! rows.

use std::collections::HashMap;

use crate::trace::{Row, Trace};

// What a replay's peak address space was measured to grow by, rounded up.
const BYTES_PER_ENTITY: usize = 1200;
const BYTES_PER_PLAYER: usize = 4000;
const BYTES_PER_VIEW_ENTRY: usize = 64;

/// A circle covers about three squares whose side is its radius.
const CELLS_IN_RANGE: usize = 3;

/// In bytes, going by the tick with the most rows.
pub fn estimate(
    trace: &Trace,
    is_player: impl Fn(&Row) -> bool,
    view_distance: f32,
    cap: usize,
) -> usize {
    let frame = trace.frames().max_by_key(|frame| frame.len()).unwrap_or_default();
    let side = f64::from(view_distance.max(f32::MIN_POSITIVE));
    let cell_of = |row: &Row| row.position.map(|at| (f64::from(at) / side).floor().to_bits());
    let mut crowds: HashMap<_, usize> = HashMap::new();
    for row in frame {
        *crowds.entry(cell_of(row)).or_default() += 1;
    }

    let mut bytes = frame.len() * BYTES_PER_ENTITY;
    for player in frame.iter().filter(|row| is_player(row)) {
        let in_range = frame.len().min(crowds[&cell_of(player)] * CELLS_IN_RANGE);
        bytes = bytes.saturating_add(BYTES_PER_PLAYER + in_range.min(cap) * BYTES_PER_VIEW_ENTRY);
    }
    bytes
}
