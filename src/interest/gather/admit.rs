//! Makes candidates of a search's hits, a vector at a time.

use fearless_simd::prelude::*;

use crate::index::set_bits;
use crate::interest::candidates::{Candidates, Special, StateLanes, Tier};
use crate::interest::hysteresis::Hysteresis;
use crate::interest::slot_scratch::SlotScratch;
use crate::simd::{VectorLevel, count, is_before, load, store, vectorized};
use crate::spatial::Hits;

/// Working memory that means nothing between two searches.
#[derive(Default)]
pub(in crate::interest) struct SearchBuffers {
    pub hits: Hits,
    /// The range of each hit, for a layer whose roots have their own.
    pub ranges: Vec<f32>,
    /// The radius of each hit, for a layer whose roots have any.
    pub radii: Vec<f32>,
}

/// Which hits are admitted, and as what.
#[derive(Clone, Copy)]
pub(super) struct Admission {
    /// With `None`, each has its own in the buffers.
    pub range: Option<f32>,
    /// Whether each has a radius in the buffers.
    pub has_radii: bool,
    pub hysteresis: Hysteresis,
    pub tier: Tier,
}

/// Appends the hits that are in range and are not candidates yet. They must come from the only
/// viewpoint that measures them.
pub(super) fn admit(
    level: VectorLevel,
    admission: Admission,
    scratch: &SlotScratch,
    buffers: &SearchBuffers,
    candidates: &mut Candidates,
) {
    candidates.reserve(buffers.hits.len);
    // A test of this inside the kernel's loop costs a world without radii 0.3% of a tick.
    if admission.has_radii {
        vectorized!(level, simd => admit_kernel::<_, true>(simd, admission, scratch, buffers, candidates));
    } else {
        vectorized!(level, simd => admit_kernel::<_, false>(simd, admission, scratch, buffers, candidates));
    }
}

#[inline(always)]
fn admit_kernel<S: Simd, const HAS_RADII: bool>(
    simd: S,
    admission: Admission,
    scratch: &SlotScratch,
    SearchBuffers { hits, ranges, radii }: &SearchBuffers,
    candidates: &mut Candidates,
) {
    // Columns of one length share their bounds checks, which saves 5% of this kernel.
    let end = hits.len.next_multiple_of(S::u32s::LEN);
    let hit_slots = &hits.slots[..end];
    let squared_distances = &hits.squared_distances[..end];
    let room = candidates.len + end;
    let slot_column = &mut candidates.slots[..room];
    let distance_column = &mut candidates.distances[..room];
    let state_column = &mut candidates.states[..room];

    let mut len = candidates.len;
    let mut at = 0;
    while at < end {
        // Past the last hit there are zeros, or slots that earlier searches found.
        let notes = scratch.read_notes(simd, &hit_slots[at..]);
        let slots: S::u32s = load(simd, hit_slots, at);
        let mut distances = load::<S, S::f32s>(simd, squared_distances, at).sqrt();
        if HAS_RADII {
            distances = (distances - load::<S, S::f32s>(simd, radii, at)).max(0.0);
        }
        let effective = admission.hysteresis.effective_lanes::<S>(distances, notes.was_visible);
        let range = match admission.range {
            Some(range) => S::f32s::splat(simd, range),
            None => load(simd, ranges, at),
        };
        let is_admitted =
            effective.simd_le(range) & !notes.is_offered & is_before(simd, at, hits.len);

        let StateLanes(states) = StateLanes::undecided(simd, notes.was_visible, admission.tier);
        store(slots.compress(is_admitted), slot_column, len);
        store(distances.compress(is_admitted), distance_column, len);
        store(states.compress(is_admitted), state_column, len);

        let admitted_lanes = is_admitted.to_bitmask();
        for lane in set_bits((is_admitted & notes.is_special).to_bitmask()) {
            let admitted_before = admitted_lanes & ((1 << lane) - 1);
            let place = len + admitted_before.count_ones() as usize;
            candidates.special.push(Special { place, parent: None });
        }
        len += count::<S>(is_admitted);
        at += S::u32s::LEN;
    }
    candidates.len = len;
}
