//! What a trace is made of.

/// Where one entity was at one time.
#[derive(Clone, Copy)]
pub struct Row {
    pub(super) time: f64,
    pub(super) line: usize,
    /// An index into `Trace::names`.
    pub id: u32,
    /// An index into `Trace::kinds`.
    pub kind: u32,
    pub position: [f32; 3],
}

pub(super) fn sort_by_time(rows: &mut [Row]) {
    rows.sort_unstable_by(|a, b| {
        a.time.total_cmp(&b.time).then((a.id, a.line).cmp(&(b.id, b.line)))
    });
}

/// The middle one, or `None` if there are none.
pub(super) fn median(mut gaps: Vec<f64>) -> Option<f64> {
    let middle = gaps.len().checked_sub(1)? / 2;
    Some(*gaps.select_nth_unstable_by(middle, f64::total_cmp).1)
}
