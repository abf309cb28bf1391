//! Finds the k-th entry, by counting how many keys are below a guess.
//!
//! It works on a coarse key: one `i32` that never contradicts the true order but may tie where the
//! true order does not. Callers settle the ties exactly.

use fearless_simd::prelude::*;

/// A key is a class above a non-negative float that has lost its two lowest bits. Class 0 is for
/// what must come before everything.
const CLASS_SHIFT: u32 = 29;
const VALUE: u32 = (1 << CLASS_SHIFT) - 1;
const LOST_BITS: u32 = 2;

/// How far the search first moves from its guess: about half a percent of a float's value.
const FIRST_STEP: i64 = 1 << 14;

/// What a coarse key says.
pub(crate) enum CoarseKey {
    /// Below every key that `coarse_keys` makes, at this distance.
    First(f32),
    /// The top priority, at this distance.
    Top(f32),
    /// This far below the top priority.
    Below(f32),
    /// Priority 0, at this distance.
    Bottom(f32),
}

impl CoarseKey {
    pub fn decode(key: i32) -> Self {
        let value = f32::from_bits((key as u32 & VALUE) << LOST_BITS);
        match key >> CLASS_SHIFT {
            0 => Self::First(value),
            1 => Self::Top(value),
            2 => Self::Below(value),
            _ => Self::Bottom(value),
        }
    }
}

/// Distances must not be negative. Every key is below `i32::MAX`.
#[inline(always)]
pub(crate) fn coarse_keys<S: Simd>(
    simd: S,
    priority: S::f32s,
    distance: S::f32s,
    top: f32,
) -> S::i32s {
    let is_top = priority.simd_ge(top);
    let is_bottom = priority.simd_le(0.0);
    let value = (is_top | is_bottom).select(distance, S::f32s::splat(simd, top) - priority);
    let lower = is_bottom
        .select(S::u32s::splat(simd, 3 << CLASS_SHIFT), S::u32s::splat(simd, 2 << CLASS_SHIFT));
    let class = is_top.select(S::u32s::splat(simd, 1 << CLASS_SHIFT), lower);
    class.bitcast::<S::i32s>() | first_keys::<S>(value)
}

/// Keys that are below all those of [`coarse_keys`]. Distances must not be negative.
#[inline(always)]
pub(crate) fn first_keys<S: Simd>(distance: S::f32s) -> S::i32s {
    ((distance.to_bits() >> LOST_BITS) & VALUE).bitcast()
}

/// The `k`-th lowest key, and how many are at most that. The search gallops from `guess`, so last
/// tick's answer makes it a few passes.
///
/// `keys` is whole vectors, with `i32::MAX` in unused places and at least `k` others.
#[inline(always)]
pub(crate) fn kth_key<S: Simd>(simd: S, keys: &[i32], k: usize, guess: i32) -> (i32, usize) {
    const HIGHEST: i64 = i32::MAX as i64 - 1;
    // Fewer than `k` keys are at most `low`, and at least `k` are at most `high`.
    let mut low = -1;
    let mut high = HIGHEST;
    let mut probe = i64::from(guess).clamp(0, HIGHEST);
    let mut step = FIRST_STEP;
    let count = loop {
        let count = count_at_most(simd, keys, probe as i32);
        if count < k {
            low = probe;
        } else {
            high = probe;
        }
        if count == k || (count > k && high - low == 1) {
            break count;
        }
        let middle = (low + high + 1) / 2;
        probe = if count < k { (low + step).min(middle) } else { (high - step).max(middle) };
        step = (step * 2).min(HIGHEST);
    };
    let mut highest = S::i32s::splat(simd, 0);
    for chunk in keys.chunks_exact(S::i32s::LEN) {
        let keys = S::i32s::from_slice(simd, chunk);
        highest = highest.max(keys.simd_gt(high as i32).select(S::i32s::splat(simd, 0), keys));
    }
    (highest.reduce_max(), count)
}

#[inline(always)]
fn count_at_most<S: Simd>(simd: S, keys: &[i32], limit: i32) -> usize {
    let mut above = S::i32s::splat(simd, 0);
    for chunk in keys.chunks_exact(S::i32s::LEN) {
        above -= S::i32s::from_slice(simd, chunk).simd_gt(limit).to_vector().bitcast::<S::i32s>();
    }
    keys.len() - above.reduce_sum() as usize
}
