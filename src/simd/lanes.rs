//! Reading and writing columns a vector at a time.

use std::ops::Range;

use fearless_simd::prelude::*;

/// The lanes of the widest vector: how far a column must extend past its contents.
pub(crate) const PADDING: usize = 16;

/// Makes room in a column for `len` values.
#[inline(always)]
pub(crate) fn grow<T: Copy + Default>(column: &mut Vec<T>, len: usize) {
    #[cold]
    fn extend<T: Copy + Default>(column: &mut Vec<T>, len: usize) {
        column.reserve_exact(len + len / 4 + PADDING - column.len());
        column.resize(column.capacity(), T::default());
    }
    if column.len() < len + PADDING {
        extend(column, len);
    }
}

#[inline(always)]
pub(crate) fn load<S: Simd, V: SimdBase<S>>(simd: S, column: &[V::Element], at: usize) -> V {
    V::from_slice(simd, &column[vector_at(at, V::LEN)])
}

#[inline(always)]
pub(crate) fn store<S: Simd, V: SimdBase<S>>(values: V, column: &mut [V::Element], at: usize) {
    values.store_slice(&mut column[vector_at(at, V::LEN)]);
}

/// No column is longer than a `u32` can count. Saying so spares each access a check for overflow.
#[inline(always)]
fn vector_at(at: usize, lanes: usize) -> Range<usize> {
    let at = at as u32 as usize;
    at..at + lanes
}

/// Which lanes of the vector at `at` lie before `end`.
#[inline(always)]
pub(crate) fn is_before<S: Simd>(simd: S, at: usize, end: usize) -> S::mask32s {
    const LANES: [i32; PADDING] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    load::<S, S::i32s>(simd, &LANES, 0).simd_lt((end - at) as i32)
}

#[inline(always)]
pub(crate) fn count<S: Simd>(mask: S::mask32s) -> usize {
    mask.to_bitmask().count_ones() as usize
}
