//! Selecting and ranking by (higher priority, distance) without a comparison sort.
//!
//! Both work on a coarse key: one `i32` that never contradicts the true order but may tie where
//! the true order does not. Callers settle the ties exactly.

use std::cmp::Ordering;

use fearless_simd::prelude::*;

use super::lanes::{PADDING, is_before, load, store};
use super::level::{VectorLevel, vectorized};

/// A key is a class above a non-negative float that has lost its two lowest bits. Class 0 is left
/// to callers, for what must come before everything.
const CLASS_SHIFT: u32 = 29;

/// What a coarse key says.
pub(crate) enum CoarseKey {
    /// Below every key that `coarse_keys` makes.
    First,
    /// The top priority, at this distance.
    Top(f32),
    /// This far below the top priority.
    Below(f32),
    /// Priority 0, at this distance.
    Bottom(f32),
}

impl CoarseKey {
    pub fn decode(key: i32) -> Self {
        let value = f32::from_bits((key as u32) << 3 >> 1);
        match key >> CLASS_SHIFT {
            0 => Self::First,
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
    let (is_top, is_bottom) = (priority.simd_ge(top), priority.simd_le(0.0));
    let value = (is_top | is_bottom).select(distance, S::f32s::splat(simd, top) - priority);
    let lower = is_bottom
        .select(S::u32s::splat(simd, 3 << CLASS_SHIFT), S::u32s::splat(simd, 2 << CLASS_SHIFT));
    let class = is_top.select(S::u32s::splat(simd, 1 << CLASS_SHIFT), lower);
    (class | (value.to_bits() << 1 >> 3)).bitcast()
}

/// The `k`-th lowest key, and how many are at most that. The search gallops from `guess`, so last
/// tick's answer makes it a few passes.
///
/// `keys` is whole vectors, with `i32::MAX` in unused places and at least `k` others.
#[inline(always)]
pub(crate) fn kth_key<S: Simd>(simd: S, keys: &[i32], k: usize, guess: i32) -> (i32, usize) {
    const HIGHEST: i64 = i32::MAX as i64 - 1;
    // Fewer than `k` keys are at most `low`, and at least `k` are at most `high`.
    let (mut low, mut high) = (-1, HIGHEST);
    let mut probe = i64::from(guess).clamp(0, HIGHEST);
    // About half a percent of a float's value.
    let mut step = 1 << 14;
    let tally = loop {
        let tally = count_at_most(simd, keys, probe as i32);
        if tally < k {
            low = probe
        } else {
            high = probe
        }
        if tally == k || (tally > k && high - low == 1) {
            break tally;
        }
        let middle = (low + high + 1) / 2;
        probe = if tally < k { (low + step).min(middle) } else { (high - step).max(middle) };
        step = (step * 2).min(HIGHEST);
    };
    let mut highest = S::i32s::splat(simd, 0);
    for chunk in keys.chunks_exact(S::i32s::LEN) {
        let keys = S::i32s::from_slice(simd, chunk);
        highest = highest.max(keys.simd_gt(high as i32).select(S::i32s::splat(simd, 0), keys));
    }
    (highest.reduce_max(), tally)
}

#[inline(always)]
fn count_at_most<S: Simd>(simd: S, keys: &[i32], limit: i32) -> usize {
    let mut above = S::i32s::splat(simd, 0);
    for chunk in keys.chunks_exact(S::i32s::LEN) {
        above -= S::i32s::from_slice(simd, chunk).simd_gt(limit).to_vector().bitcast::<S::i32s>();
    }
    keys.len() - above.reduce_sum() as usize
}

/// Ranking by counting is quadratic, and loses to sorting above this.
const MOST_COUNTED: usize = 256;

/// Two padded columns, of which the first `len` places are to be ranked. No value is negative, and
/// no priority is above `top`.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub priorities: &'a [f32],
    pub distances: &'a [f32],
    pub len: usize,
    pub top: f32,
}

/// Higher priority first, and then nearer. The bits of such floats are in their order.
#[inline]
pub(crate) fn exact_key(priority: f32, distance: f32) -> u64 {
    u64::from(!priority.abs().to_bits()) << 32 | u64::from(distance.to_bits())
}

impl Contest<'_> {
    /// Fills the `len` places of `order` with the places `0..len`, the best first.
    #[inline]
    pub fn rank(
        self,
        level: VectorLevel,
        order: &mut [u32],
        tie_break: impl Fn(u32, u32) -> Ordering,
    ) {
        let key =
            |place: u32| exact_key(self.priorities[place as usize], self.distances[place as usize]);
        let compare = |a: &u32, b: &u32| key(*a).cmp(&key(*b)).then_with(|| tie_break(*a, *b));
        if self.len > MOST_COUNTED {
            order.iter_mut().zip(0..).for_each(|(place, number)| *place = number);
            return order.sort_unstable_by(compare);
        }
        // What is left is to sort each short stretch of near ties.
        for (word, mut ties) in self.rank_roughly(level, order).into_iter().enumerate() {
            while ties != 0 {
                let mut at = 64 * word + ties.trailing_zeros() as usize;
                while at > 0 && compare(&order[at], &order[at - 1]).is_lt() {
                    order.swap(at, at - 1);
                    at -= 1;
                }
                ties &= ties - 1;
            }
        }
    }

    /// Returns a bit for each rank whose key ties with the one before.
    fn rank_roughly(self, level: VectorLevel, order: &mut [u32]) -> [u64; MOST_COUNTED / 64] {
        vectorized!(level, simd => self.rank_by_counting(simd, order))
    }

    #[inline(always)]
    fn rank_by_counting<S: Simd>(self, simd: S, order: &mut [u32]) -> [u64; MOST_COUNTED / 64] {
        let (len, lanes) = (self.len, S::i32s::LEN);
        let mut keys = [0; MOST_COUNTED];
        let mut places = S::i32s::from_fn(simd, |lane| lane as i32);
        for at in (0..len).step_by(lanes) {
            let (priorities, distances) =
                (load(simd, self.priorities, at), load(simd, self.distances, at));
            // With its place in the low byte every key is distinct, and so is every rank.
            store(
                coarse_keys(simd, priorities, distances, self.top) & !0xFF | places,
                &mut keys,
                at,
            );
            places += lanes as i32;
        }

        // One place up, so that every key has one before it.
        let mut sorted = [0; MOST_COUNTED + PADDING];
        let mut at = 0;
        while at < len {
            at += match (len - at).div_ceil(lanes) {
                1 => place_by_counting::<S, 1>(simd, &keys, len, at, &mut sorted[1..]),
                2 => place_by_counting::<S, 2>(simd, &keys, len, at, &mut sorted[1..]),
                3 => place_by_counting::<S, 3>(simd, &keys, len, at, &mut sorted[1..]),
                _ => place_by_counting::<S, 4>(simd, &keys, len, at, &mut sorted[1..]),
            };
        }

        let mut ties = [0; MOST_COUNTED / 64];
        for at in (0..len).step_by(lanes) {
            let difference =
                load::<S, S::i32s>(simd, &sorted, at) ^ load::<S, S::i32s>(simd, &sorted, at + 1);
            ties[at / 64] |=
                (difference.simd_le(0xFF) & is_before(simd, at, len)).to_bitmask() << (at % 64);
        }
        order.iter_mut().zip(&sorted[1..]).for_each(|(place, key)| *place = (key & 0xFF) as u32);
        ties
    }
}

/// Puts `VECTORS` vectors of keys, from `at` on, at their ranks. Returns how many lanes that was.
#[inline(always)]
fn place_by_counting<S: Simd, const VECTORS: usize>(
    simd: S,
    keys: &[i32],
    len: usize,
    at: usize,
    sorted: &mut [i32],
) -> usize {
    let (lanes, zero) = (S::i32s::LEN, S::i32s::splat(simd, 0));
    let (mut own, mut below) = ([zero; VECTORS], [zero; VECTORS]);
    for (part, own) in own.iter_mut().enumerate() {
        *own = load(simd, keys, at + part * lanes);
    }
    for &other in &keys[..len] {
        for (below, own) in below.iter_mut().zip(own) {
            *below -= own.simd_gt(other).to_vector().bitcast::<S::i32s>();
        }
    }
    let mut ranks = [0; 4 * PADDING];
    for (part, below) in below.into_iter().enumerate() {
        store(below, &mut ranks, part * lanes);
    }
    for (&rank, &key) in ranks[..VECTORS * lanes].iter().zip(&keys[at..len]) {
        sorted[usize::from(rank as u8)] = key;
    }
    VECTORS * lanes
}
