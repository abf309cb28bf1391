//! Ways to start a load early, so that cache misses overlap. None has any other effect.

use prefetch_index::prefetch_index;

const LINE_BYTES: usize = 64;

/// Asks for `column[at]`, which may be out of bounds.
#[inline(always)]
pub(crate) fn prefetch_at<T>(column: &[T], at: usize) {
    prefetch_index(column, at);
}

/// Asks for the start of `value`.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    prefetch_index(std::slice::from_ref(value), 0);
}

/// Asks for all of `values`.
#[inline(always)]
pub(crate) fn prefetch_all<T>(values: &[T]) {
    let lines = size_of_val(values).div_ceil(LINE_BYTES) + 1;
    for line in 0..lines {
        prefetch_index(values, line * LINE_BYTES / size_of::<T>());
    }
}

/// Reads `word` of each value, and discards it. For more than a few dozen lines this is quicker than
/// [`prefetch_all`]: a processor drops most of a long burst of hints, but streams reads in order.
#[inline]
pub(crate) fn load_all<T>(values: &[T], word: impl Fn(&T) -> u32) {
    std::hint::black_box(values.iter().fold(0, |mixed, value| mixed ^ word(value)));
}
