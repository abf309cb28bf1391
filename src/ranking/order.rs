//! Finds the whole order, by counting.
//!
//! Each entry gets a *rough key* of 16 bits, and its rank is the number of keys below its own. That
//! is quadratic, but has no branches and takes a vector of keys at a time. Entries whose keys tie
//! share a rank, and are parted by the exact comparison.

use std::cmp::Ordering;
use std::ops::Range;

use fearless_simd::prelude::*;

use crate::simd::{PADDING, VectorLevel, is_before, load, store, vectorized};

/// Ranking by counting is quadratic, and loses to sorting above this.
const MOST_COUNTED: usize = 256;
/// With more pairs than this for each entry tied, sorting is quicker too.
const MOST_TIES_PER_ENTRY: usize = 4;

/// So many keys are compared in each turn of the loop that counts.
const KEYS_AT_ONCE: usize = 4;

/// By rank, the place of the entry that has it.
type Order = [u8; MOST_COUNTED];

/// Rough keys or ranks, padded for the widest vector of them.
type Shorts = [i16; MOST_COUNTED + 2 * PADDING];

/// Higher priority first, and then nearer. Both are the bits of floats, which are in their order.
#[inline]
pub(crate) fn exact_key(priority: u32, distance: u32) -> u64 {
    // The shift drops the sign of a zero.
    u64::from(!(priority << 1)) << 32 | u64::from(distance)
}

/// The places of an input, the best first.
#[derive(Clone)]
pub(crate) struct Ranking {
    counted: Order,
    /// Holds them instead, unless it is empty.
    sorted: Vec<u32>,
}

impl Default for Ranking {
    #[inline]
    fn default() -> Self {
        Self { counted: [0; MOST_COUNTED], sorted: Vec::new() }
    }
}

impl Ranking {
    /// `rank` must be below the input's length.
    #[inline]
    pub fn place(&self, rank: usize) -> usize {
        if self.sorted.is_empty() {
            self.counted[rank % MOST_COUNTED].into()
        } else {
            self.sorted[rank] as usize
        }
    }

    #[inline]
    pub fn fold<B>(&self, ranks: Range<usize>, first: B, step: impl FnMut(B, usize) -> B) -> B {
        if self.sorted.is_empty() {
            self.counted[ranks].iter().map(|&place| place.into()).fold(first, step)
        } else {
            self.sorted[ranks].iter().map(|&place| place as usize).fold(first, step)
        }
    }
}

/// Knows the true order of the places of an input, which must never go against [`exact_key`].
pub(crate) trait Compare {
    fn compare(&self, a: usize, b: usize) -> Ordering;

    /// Starts loading what a comparison of `place` needs.
    fn prefetch(&self, _place: usize) {}
}

/// Two padded columns, of which the first `len` places are to be ranked. They hold the bits of
/// floats, none of them negative.
#[derive(Clone, Copy)]
pub(crate) struct RankInput<'a> {
    /// `None` if no farther entry has a higher priority, so that distance alone gives the order.
    pub priorities: Option<&'a [u32]>,
    pub distances: &'a [u32],
    pub len: usize,
}

impl RankInput<'_> {
    pub fn rank(self, level: VectorLevel, ranking: &mut Ranking, exact: &dyn Compare) {
        ranking.sorted.clear();
        if self.len <= MOST_COUNTED {
            let order = &mut ranking.counted;
            let is_ranked = vectorized!(level, simd => self.rank_by_counting(simd, order, exact));
            if is_ranked {
                return;
            }
        }
        ranking.sorted.extend(0..self.len as u32);
        ranking.sorted.sort_unstable_by(|&a, &b| exact.compare(a as usize, b as usize));
    }

    /// Gives up, and returns false, if so many tie that sorting is quicker.
    #[inline(always)]
    fn rank_by_counting<S: Simd>(self, simd: S, order: &mut Order, exact: &dyn Compare) -> bool {
        let mut keys = [0; _];
        let mut ranks = [0; _];
        match self.priorities {
            Some(priorities) => self.write_rough_keys(simd, priorities, &mut keys),
            None => self.write_distance_keys(simd, &mut keys),
        }
        // No key is above these, so the loop can read past the end.
        keys[self.len..][..KEYS_AT_ONCE].fill(i16::MAX);
        let mut at = 0;
        let mut sum = S::i16s::splat(simd, 0);
        while at < self.len {
            at += match (self.len - at).div_ceil(S::i16s::LEN) {
                1 => count_below::<S, 1>(simd, &keys, self.len, at, &mut ranks, &mut sum),
                2 => count_below::<S, 2>(simd, &keys, self.len, at, &mut ranks, &mut sum),
                3 => count_below::<S, 3>(simd, &keys, self.len, at, &mut ranks, &mut sum),
                _ => count_below::<S, 4>(simd, &keys, self.len, at, &mut ranks, &mut sum),
            };
        }
        let ranks = &ranks[..self.len];
        // Each pair adds 1 to the sum, unless it ties.
        let tied_pairs = self.len * self.len.saturating_sub(1) / 2 - sum.reduce_sum() as usize;
        if tied_pairs > MOST_TIES_PER_ENTRY * self.len {
            return false;
        }
        if tied_pairs > 0 {
            place_with_ties(ranks, order, exact);
        } else {
            for (place, &rank) in ranks.iter().enumerate() {
                order[usize::from(rank as u8)] = place as u8;
            }
        }
        true
    }

    /// Spreads the places over 16 bits by their distances.
    #[inline(always)]
    fn write_distance_keys<S: Simd>(self, simd: S, keys: &mut Shorts) {
        const SPREAD: f32 = 65_000.0;
        let lanes = S::f32s::LEN;
        let vectors = self.distances[..self.len.next_multiple_of(lanes)].chunks_exact(lanes);
        let vectors = vectors.zip((0..).step_by(lanes));
        // The bits of distances are in their order, and integers are quicker to compare.
        let mut farthest = S::u32s::splat(simd, 0);
        for (distances, at) in vectors.clone() {
            let distances = S::u32s::from_slice(simd, distances);
            farthest = farthest.max(is_before(simd, at, self.len).select(distances, farthest));
        }
        let farthest = f32::from_bits(farthest.reduce_max()).clamp(1e-30, f32::MAX);
        let per_distance = SPREAD / farthest;
        for (distances, at) in vectors {
            let key = floats(simd, distances).min(farthest) * per_distance - SPREAD / 2.0;
            let key: S::i32s = key.to_int();
            store(key.saturating_narrow(key), keys, at);
        }
    }

    /// Spreads the places over 16 bits, never against their true order. Many may share the highest
    /// priority or the lowest, so at each of those a band is spread by distance.
    #[inline(always)]
    fn write_rough_keys<S: Simd>(self, simd: S, priorities: &[u32], keys: &mut Shorts) {
        // Two bands and the middle add up to just under the 65,536 values of a key.
        const BAND: f32 = 12_000.0;
        const MIDDLE: f32 = 41_000.0;
        let zero = S::f32s::splat(simd, 0.0);
        let lanes = S::f32s::LEN;
        let whole = self.len.next_multiple_of(lanes);
        let vectors = priorities[..whole]
            .chunks_exact(lanes)
            .zip(self.distances[..whole].chunks_exact(lanes));
        let vectors = vectors.zip((0..).step_by(lanes));

        let mut farthest = zero;
        let mut highest = zero;
        let mut lowest = zero + f32::MAX;
        for ((priorities, distances), at) in vectors.clone() {
            let priority = floats(simd, priorities);
            let distance = floats(simd, distances);
            let is_filled = is_before(simd, at, self.len);
            let counts = is_filled & distance.simd_lt(f32::INFINITY);
            farthest = farthest.max(counts.select(distance, zero));
            highest = highest.max(is_filled.select(priority, zero));
            lowest = lowest.min(is_filled.select(priority, lowest));
        }
        let highest = zero + highest.reduce_max();
        let lowest = lowest.reduce_min();
        let per_distance = BAND / farthest.reduce_max().max(1e-30);
        let per_priority = MIDDLE / (highest[0] - lowest).max(1e-30);

        for ((priorities, distances), at) in vectors {
            let priority = floats(simd, priorities);
            let in_band = (floats(simd, distances) * per_distance).min(BAND);
            let at_bottom = priority.simd_le(lowest).select(in_band, zero);
            let offset = priority.simd_ge(highest).select(in_band - BAND, at_bottom);
            let key = (highest - priority) * per_priority + offset - MIDDLE / 2.0;
            let key: S::i32s = key.to_int();
            store(key.saturating_narrow(key), keys, at);
        }
    }
}

#[inline(always)]
fn floats<S: Simd>(simd: S, bits: &[u32]) -> S::f32s {
    S::u32s::from_slice(simd, bits).bitcast()
}

/// For `VECTORS` vectors of keys from `at` on, counts how many of the first `len` are lower, and
/// adds that to `sum`. Returns how many lanes that was.
#[inline(always)]
fn count_below<S: Simd, const VECTORS: usize>(
    simd: S,
    keys: &Shorts,
    len: usize,
    at: usize,
    ranks: &mut Shorts,
    sum: &mut S::i16s,
) -> usize {
    let lanes = S::i16s::LEN;
    let zero = S::i16s::splat(simd, 0);
    let mut own = [zero; VECTORS];
    let mut below = [zero; VECTORS];
    let lane = S::i16s::from_fn(simd, |lane| lane as i16);
    for (part, own) in own.iter_mut().enumerate() {
        let is_filled = lane.simd_lt((len - at - part * lanes) as i16);
        *own = is_filled.select(load(simd, keys, at + part * lanes), zero + i16::MIN);
    }
    for others in keys[..len.next_multiple_of(KEYS_AT_ONCE)].as_chunks::<KEYS_AT_ONCE>().0 {
        for &other in others {
            for (below, own) in below.iter_mut().zip(own) {
                // A lane that is set is -1 as an integer, so subtracting counts it.
                *below -= own.simd_gt(other).to_vector().bitcast::<S::i16s>();
            }
        }
    }
    for (part, below) in below.into_iter().enumerate() {
        store(below, ranks, at + part * lanes);
        *sum += below;
    }
    VECTORS * lanes
}

/// Those that tie share a rank, and leave the next ones vacant for an insertion sort.
fn place_with_ties(ranks: &[i16], order: &mut Order, exact: &dyn Compare) {
    /// The last place has this number too, but nothing is placed after it.
    const VACANT: u8 = u8::MAX;
    order.fill(VACANT);
    // Going backwards leaves each rank with the first of those that share it.
    for (place, &rank) in ranks.iter().enumerate().rev() {
        order[usize::from(rank as u8)] = place as u8;
    }
    // The others are listed with no branch: each is written, and kept only if it lost its rank.
    let mut unplaced: Order = [0; _];
    let mut len = 0;
    for (place, &rank) in ranks.iter().enumerate() {
        unplaced[len % MOST_COUNTED] = place as u8;
        len += usize::from(order[usize::from(rank as u8)] != place as u8);
    }
    for &place in &unplaced[..len] {
        exact.prefetch(place.into());
    }
    for mut place in unplaced[..len].iter().copied() {
        for holder in &mut order[ranks[usize::from(place)] as usize..] {
            if *holder == VACANT {
                *holder = place;
                break;
            } else if exact.compare(place.into(), usize::from(*holder)).is_lt() {
                std::mem::swap(&mut place, holder);
            }
        }
    }
}
