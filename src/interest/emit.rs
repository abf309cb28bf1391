//! Stage 4, emit: writes the kept candidates out as a view.
//!
//! **Reads** the filtered [`Candidates`] and their final [`Selection`].
//!
//! **Fills** the [`ViewBuffers`] with each kept candidate's slot, true distance and priority. They
//! stay in the candidates' order, which is not the order of rank.
//!
//! The priority is `max_priority` for a pinned candidate. For the others it comes from the true
//! distance: hysteresis decides who is kept, but does not show in a view.

use fearless_simd::prelude::*;

use super::candidates::Candidates;
use super::select::Selection;
use crate::simd::{count, load, store, vectorized};

/// The columns of one view. Whole SIMD vectors are stored at a time, so each has room for one of
/// those past the view's end. Distances and priorities are stored as their bits, so that a block
/// can keep all three columns in one allocation.
pub(crate) struct ViewBuffers<'a> {
    pub slots: &'a mut [u32],
    pub distances: &'a mut [u32],
    pub priorities: &'a mut [u32],
}

pub(super) fn emit(candidates: &Candidates, selection: &Selection, view: ViewBuffers<'_>) {
    vectorized!(selection.vector_level, simd => emit_kernel(simd, candidates, selection, view));
}

#[inline(always)]
fn emit_kernel<S: Simd>(
    simd: S,
    candidates: &Candidates,
    selection: &Selection,
    view: ViewBuffers<'_>,
) {
    let max_priority = S::f32s::splat(simd, selection.formula.max_priority);
    // Packing the kept lanes together is slow, so it is skipped when there is nothing to leave out.
    // That saves about 1.5% of a tick on the workload `uniform`.
    let keeps_all = selection.len == candidates.len;
    let mut written = 0;
    let mut place = 0;
    while place < candidates.len {
        let is_kept = selection.keeps(simd, candidates, place);
        let states = candidates.state_lanes(simd, place);
        let mut slots: S::u32s = load(simd, &candidates.slots, place);
        let mut distances: S::f32s = load(simd, &candidates.distances, place);
        let unpinned_priorities = selection.priorities(simd, place, distances);
        let mut priorities = states.is_unpinned().select(unpinned_priorities, max_priority);

        if !keeps_all {
            slots = slots.compress(is_kept);
            distances = distances.compress(is_kept);
            priorities = priorities.compress(is_kept);
        }
        store(slots, view.slots, written);
        store(distances.to_bits(), view.distances, written);
        store(priorities.to_bits(), view.priorities, written);
        written += count::<S>(is_kept);
        place += S::u32s::LEN;
    }
    debug_assert_eq!(written, selection.len);
}
