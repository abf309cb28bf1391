//! The last stage: writes the kept candidates into a block as one view.

use fearless_simd::prelude::*;

use super::candidates::{Candidates, note};
use crate::simd::{is_before, load, store, vectorized};

/// Where a view is written.
pub(crate) struct ViewBuffers<'a> {
    pub slots: &'a mut [u32],
    pub distances: &'a mut [u32],
    pub priorities: &'a mut [u32],
}

impl Candidates {
    /// Keeps the observed whose key is at most `limit`, and lists those that are new in `entered`.
    pub(crate) fn emit(&mut self, limit: i32, view: ViewBuffers<'_>) {
        self.entered.clear();
        vectorized!(self.level, simd => self.emit_with(simd, limit, view));
    }

    #[inline(always)]
    fn emit_with<S: Simd>(&mut self, simd: S, limit: i32, view: ViewBuffers<'_>) {
        let ViewBuffers { slots, distances, priorities } = view;
        let (formula, end, mut at, mut len) = (self.formula, self.len(), 0, 0);
        while at < end {
            let notes: S::u32s = load(simd, &self.notes, at);
            let fits = load::<S, S::i32s>(simd, &self.keys, at).simd_le(limit);
            let is_kept = (notes & note::GONE).simd_eq(0) & fits & is_before(simd, at, end);
            let distance: S::f32s = load(simd, &self.hits.distances, at);
            let unpinned = formula.priorities(
                simd,
                distance,
                load(simd, &self.zone_bonuses, at),
                load(simd, &self.boosts, at),
            );
            let priority =
                (notes & note::PIN).simd_eq(0).select(unpinned, S::f32s::splat(simd, formula.top));
            store(load::<S, S::u32s>(simd, &self.hits.items, at).compress(is_kept), slots, len);
            store(distance.to_bits().compress(is_kept), distances, len);
            store(priority.to_bits().compress(is_kept), priorities, len);

            let kept = is_kept.to_bitmask();
            let mut new = kept & (notes & note::PREVIOUS).simd_eq(0).to_bitmask();
            while new != 0 {
                let lanes_below = (new - 1) & !new;
                self.entered.push(len + (kept & lanes_below).count_ones() as usize);
                new &= new - 1;
            }
            len += kept.count_ones() as usize;
            at += S::u32s::LEN;
        }
    }
}
