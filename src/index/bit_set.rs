//! A set of indexes that is listed in order, in a time that follows its members.

use std::marker::PhantomData;

use super::Number;

const BITS: usize = u64::BITS as usize;

/// A bit for each index, in words of 64. A second level has a bit for each word that is not zero,
/// so that listing or clearing a few among a million reads only 245 words besides their own.
#[derive(Default)]
pub(crate) struct BitSet<I> {
    words: Vec<u64>,
    used_words: Vec<u64>,
    index: PhantomData<I>,
}

impl<I: Number> BitSet<I> {
    #[inline]
    pub fn contains(&self, index: I) -> bool {
        let word = self.words.get(index.number() / BITS);
        word.is_some_and(|word| word & bit(index.number()) != 0)
    }

    #[inline]
    pub fn insert(&mut self, index: I) {
        self.insert_word(index.number() / BITS, bit(index.number()));
    }

    pub fn insert_all(&mut self, other: &Self) {
        for (number, word) in other.words() {
            self.insert_word(number, word);
        }
    }

    #[inline]
    fn insert_word(&mut self, number: usize, bits: u64) {
        if number >= self.words.len() {
            self.grow(number + 1);
        }
        self.words[number] |= bits;
        self.used_words[number / BITS] |= bit(number);
    }

    #[cold]
    fn grow(&mut self, words: usize) {
        self.words.resize(words, 0);
        self.used_words.resize(words.div_ceil(BITS), 0);
    }

    pub fn clear(&mut self) {
        for (group, used) in self.used_words.iter_mut().enumerate() {
            for number in set_bits(std::mem::take(used)) {
                self.words[group * BITS + number] = 0;
            }
        }
    }

    /// In order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = I> {
        self.words().flat_map(|(number, word)| {
            set_bits(word).map(move |place| I::from_number(number * BITS + place))
        })
    }

    /// Copies at least its members' rows from one column to another that is as long.
    pub fn copy_rows<V: Copy>(&self, from: &[V], to: &mut [V]) {
        /// From this many of a word's rows on, it is quicker to copy all 64.
        const MANY: u32 = 12;
        for (number, word) in self.words() {
            let first = number * BITS;
            if word.count_ones() >= MANY {
                let rows = first..from.len().min(first + BITS);
                to[rows.clone()].copy_from_slice(&from[rows]);
                continue;
            }
            for place in set_bits(word) {
                to[first + place] = from[first + place];
            }
        }
    }

    /// The words that are not zero, each with its number.
    #[inline]
    fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        let groups = self.used_words.iter().enumerate();
        let numbers =
            groups.flat_map(|(group, &used)| set_bits(used).map(move |place| group * BITS + place));
        numbers.map(|number| (number, self.words[number]))
    }
}

/// The bit that stands for `number` in its word.
#[inline]
fn bit(number: usize) -> u64 {
    1 << (number % BITS)
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let lowest = bits.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}
