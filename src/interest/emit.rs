//! Stage 4, emit: writes the kept candidates out as a view.
//!
//! **Reads** the filtered [`Candidates`] and their final [`Selection`].
//!
//! **Fills** the [`ViewBuffers`] with each kept candidate's slot, true distance and priority. They
//! stay in the candidates' order, which is not the order of rank. Priorities are left out of a view
//! in which they follow from the distances alone, as they do in most.
//!
//! The priority is `max_priority` for a pinned candidate. For the others it comes from the true
//! distance: hysteresis decides who is kept, but does not show in a view.

use fearless_simd::prelude::*;

use super::candidates::{Candidates, Special, Tier};
use super::select::Selection;
use crate::simd::{count, load, store, vectorized};

/// The columns of one view. Whole SIMD vectors are stored at a time, so each has room for one of
/// those past the view's end. Distances and priorities are stored as their bits, so that a block
/// can keep all three columns in one allocation.
pub(crate) struct ViewBuffers<'a> {
    pub slots: &'a mut [u32],
    pub distances: &'a mut [u32],
    pub priorities: Option<&'a mut [u32]>,
}

/// Whether any priority may differ from what its distance gives.
#[inline]
pub(super) fn needs_priorities(candidates: &Candidates, selection: &Selection) -> bool {
    // At distance 0, a pin adds nothing.
    let is_lifted = |&Special { place, .. }: &Special| {
        candidates.state(place).tier() != Tier::UNPINNED && candidates.distances[place] > 0.0
    };
    selection.has_bonuses() || candidates.has_plain_pins || candidates.special.iter().any(is_lifted)
}

pub(super) fn emit(candidates: &Candidates, selection: &Selection, view: ViewBuffers<'_>) {
    // With nothing to leave out and nothing to work out, the view is the candidates as they are.
    if selection.len == candidates.len && view.priorities.is_none() {
        let len = candidates.len;
        view.slots[..len].copy_from_slice(&candidates.slots[..len]);
        for (bits, distance) in view.distances.iter_mut().zip(&candidates.distances[..len]) {
            *bits = distance.to_bits();
        }
        return;
    }
    vectorized!(selection.vector_level, simd => emit_kernel(simd, candidates, selection, view));
}

#[inline(always)]
fn emit_kernel<S: Simd>(
    simd: S,
    candidates: &Candidates,
    selection: &Selection,
    mut view: ViewBuffers<'_>,
) {
    let max_priority = S::f32s::splat(simd, selection.formula.max_priority);
    let mut written = 0;
    let mut place = 0;
    while place < candidates.len {
        let is_kept = selection.keeps(simd, candidates, place);
        let slots: S::u32s = load(simd, &candidates.slots, place);
        let distances: S::f32s = load(simd, &candidates.distances, place);
        if let Some(column) = &mut view.priorities {
            let is_unpinned = candidates.state_lanes(simd, place).is_unpinned();
            let unpinned_priorities = selection.priorities(simd, place, distances);
            let priorities = is_unpinned.select(unpinned_priorities, max_priority);
            store(priorities.compress(is_kept).to_bits(), column, written);
        }
        store(slots.compress(is_kept), view.slots, written);
        store(distances.compress(is_kept).to_bits(), view.distances, written);
        written += count::<S>(is_kept);
        place += S::u32s::LEN;
    }
    debug_assert_eq!(written, selection.len);
}
