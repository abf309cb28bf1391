//! Ranking by (higher priority, distance), mostly without comparing one pair at a time.

use std::cmp::Ordering;

use fearless_simd::prelude::*;

use super::lanes::{PADDING, is_before, load, store};
use super::level::{VectorLevel, vectorized};

/// Ranking by counting is quadratic, and loses to sorting above this.
const MOST_COUNTED: usize = 256;
type Order = [u8; MOST_COUNTED];

/// Rough keys or ranks, padded for the widest vector of them.
type Shorts = [i16; MOST_COUNTED + 2 * PADDING];

/// Higher priority first, and then nearer. The bits of such floats are in their order.
#[inline]
pub(crate) fn exact_key(priority: f32, distance: f32) -> u64 {
    u64::from(!priority.abs().to_bits()) << 32 | u64::from(distance.to_bits())
}

/// The places of a contest, the best first.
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
    /// `rank` must be below the contest's length.
    #[inline]
    pub fn place(&self, rank: usize) -> usize {
        match self.sorted.is_empty() {
            true => self.counted[rank % MOST_COUNTED].into(),
            false => self.sorted[rank] as usize,
        }
    }
}

/// Knows the true order of a contest's places, which must never go against [`exact_key`].
pub(crate) trait Judge {
    fn compare(&self, a: usize, b: usize) -> Ordering;

    /// Starts loading what a comparison of `place` needs.
    fn expect(&self, _place: usize) {}
}

/// Two padded columns, of which the first `len` places are to be ranked. No value is negative, and
/// no priority is above `top`.
#[derive(Clone, Copy)]
pub(crate) struct Contest<'a> {
    pub priorities: &'a [f32],
    pub distances: &'a [f32],
    pub len: usize,
    pub top: f32,
}

impl Contest<'_> {
    #[inline]
    pub fn rank(self, level: VectorLevel, ranking: &mut Ranking, judge: &impl Judge) {
        ranking.sorted.clear();
        let order = &mut ranking.counted;
        if self.len > MOST_COUNTED
            || !vectorized!(level, simd => self.rank_by_counting(simd, order, judge))
        {
            ranking.sorted.extend(0..self.len as u32);
            ranking.sorted.sort_unstable_by(|&a, &b| judge.compare(a as usize, b as usize));
        }
    }

    /// Gives up, and returns false, if so many tie that sorting is quicker.
    #[inline(always)]
    fn rank_by_counting<S: Simd>(self, simd: S, order: &mut Order, judge: &dyn Judge) -> bool {
        let (mut keys, mut ranks) = ([0; _], [0; _]);
        self.write_rough_keys(simd, &mut keys);
        let (mut at, mut sum) = (0, S::i16s::splat(simd, 0));
        while at < self.len {
            let keys = (&keys, self.len, at);
            at += match (self.len - at).div_ceil(S::i16s::LEN) {
                1 => count_below::<S, 1>(simd, keys, &mut ranks, &mut sum),
                2 => count_below::<S, 2>(simd, keys, &mut ranks, &mut sum),
                3 => count_below::<S, 3>(simd, keys, &mut ranks, &mut sum),
                _ => count_below::<S, 4>(simd, keys, &mut ranks, &mut sum),
            };
        }
        let ranks = &ranks[..self.len];
        // Each pair adds 1 to the sum, unless it ties.
        let tied_pairs = self.len * self.len.saturating_sub(1) / 2 - sum.reduce_sum() as usize;
        if tied_pairs > 4 * self.len {
            return false;
        } else if tied_pairs > 0 {
            place_with_ties(ranks, order, judge);
        } else {
            for (place, &rank) in ranks.iter().enumerate() {
                order[usize::from(rank as u8)] = place as u8;
            }
        }
        true
    }

    /// Spreads the places over 16 bits, never against their true order. Distance decides only at
    /// the top priority and at 0, so each of those has a band to itself.
    #[inline(always)]
    fn write_rough_keys<S: Simd>(self, simd: S, keys: &mut Shorts) {
        const BAND: f32 = 12_000.0;
        const MIDDLE: f32 = 41_000.0;
        let (zero, top) = (S::f32s::splat(simd, 0.0), S::f32s::splat(simd, self.top));
        let (mut farthest, mut lowest) = (zero, top);
        for at in (0..self.len).step_by(S::f32s::LEN) {
            let distance: S::f32s = load(simd, self.distances, at);
            let is_filled = is_before(simd, at, self.len);
            let counts = is_filled & distance.simd_lt(f32::INFINITY);
            farthest = farthest.max(counts.select(distance, zero));
            lowest = lowest.min(is_filled.select(load(simd, self.priorities, at), top));
        }
        let per_distance = BAND / farthest.reduce_max().max(1e-30);
        let per_priority = MIDDLE / (self.top - lowest.reduce_min()).max(1e-30);

        for at in (0..self.len).step_by(S::f32s::LEN) {
            let priority: S::f32s = load(simd, self.priorities, at);
            let in_band = (load::<S, S::f32s>(simd, self.distances, at) * per_distance).min(BAND);
            let at_bottom = priority.simd_le(0.0).select(in_band, zero);
            let offset = priority.simd_ge(top).select(in_band - BAND, at_bottom);
            let key: S::i32s = ((top - priority) * per_priority + offset - MIDDLE / 2.0).to_int();
            store(key.saturating_narrow(key), keys, at);
        }
    }
}

/// For `VECTORS` vectors of keys from `at` on, counts how many of the first `len` are lower, and adds
/// that to `sum`. Returns how many lanes that was.
#[inline(always)]
fn count_below<S: Simd, const VECTORS: usize>(
    simd: S,
    (keys, len, at): (&Shorts, usize, usize),
    ranks: &mut Shorts,
    sum: &mut S::i16s,
) -> usize {
    let (lanes, zero) = (S::i16s::LEN, S::i16s::splat(simd, 0));
    let (mut own, mut below) = ([zero; VECTORS], [zero; VECTORS]);
    let lane = S::i16s::from_fn(simd, |lane| lane as i16);
    for (part, own) in own.iter_mut().enumerate() {
        let is_filled = lane.simd_lt((len - at - part * lanes) as i16);
        *own = is_filled.select(load(simd, keys, at + part * lanes), zero + i16::MIN);
    }
    for &other in &keys[..len] {
        for (below, own) in below.iter_mut().zip(own) {
            *below -= own.simd_gt(other).to_vector().bitcast::<S::i16s>();
        }
    }
    for (part, below) in below.into_iter().enumerate() {
        store(below, ranks, at + part * lanes);
        *sum += below;
    }
    VECTORS * lanes
}

/// Those that tie share a rank, and leave the next ones vacant for an insertion sort.
fn place_with_ties(ranks: &[i16], order: &mut Order, judge: &dyn Judge) {
    /// The last place has this number too, but nothing is placed after it.
    const VACANT: u8 = u8::MAX;
    order.fill(VACANT);
    for (place, &rank) in ranks.iter().enumerate().rev() {
        order[usize::from(rank as u8)] = place as u8;
    }
    let (mut unplaced, mut len): (Order, usize) = ([0; _], 0);
    for (place, &rank) in ranks.iter().enumerate() {
        unplaced[len % MOST_COUNTED] = place as u8;
        len += usize::from(order[usize::from(rank as u8)] != place as u8);
    }
    unplaced[..len].iter().for_each(|&place| judge.expect(place.into()));
    for mut place in unplaced[..len].iter().copied() {
        for holder in &mut order[ranks[usize::from(place)] as usize..] {
            if *holder == VACANT {
                *holder = place;
                break;
            } else if judge.compare(place.into(), usize::from(*holder)).is_lt() {
                std::mem::swap(&mut place, holder);
            }
        }
    }
}
