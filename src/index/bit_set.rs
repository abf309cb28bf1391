//! A set of indexes that is listed in order, in a time that follows its members.

use std::marker::PhantomData;

use super::Number;

const BITS: usize = u64::BITS as usize;

/// A bit for each index, in words of 64. A second level has a bit for each word that is not zero,
/// so that listing or clearing a few among a million reads only 245 words besides their own.
#[derive(Clone, Default)]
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

    /// Inserts indexes that are all below `end`.
    #[inline]
    pub fn extend(&mut self, end: usize, indexes: impl Iterator<Item = I>) {
        self.grow(end.div_ceil(BITS).max(self.words.len()));
        let words = &mut self.words[..];
        for index in indexes {
            let number = index.number() / BITS;
            if words[number] == 0 {
                self.used_words[number / BITS] |= bit(number);
            }
            words[number] |= bit(index.number());
        }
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

    /// `index` must be a member.
    pub fn remove(&mut self, index: I) {
        let number = index.number() / BITS;
        self.words[number] &= !bit(index.number());
        if self.words[number] == 0 {
            self.used_words[number / BITS] &= !bit(number);
        }
    }

    /// The member that is nearest to `index`, which need not be one.
    pub fn nearest(&self, index: I) -> Option<I> {
        let at = index.number().min((self.words.len() * BITS).checked_sub(1)?);
        let number = at / BITS;
        let above = lowest_from(&self.words[..=number], at).or_else(|| {
            let next = lowest_from(&self.used_words, number + 1)?;
            lowest_from(&self.words, next * BITS)
        });
        let below = highest_below(&self.words[number..=number], at % BITS)
            .map(|place| number * BITS + place)
            .or_else(|| {
                let previous = highest_below(&self.used_words, number)?;
                highest_below(&self.words, (previous + 1) * BITS)
            });
        let nearest = [above, below].into_iter().flatten().min_by_key(|found| found.abs_diff(at));
        nearest.map(I::from_number)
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

    /// Visits its members in order, a few dozen at a time.
    #[inline]
    pub fn for_each_batch(&self, mut visit: impl FnMut(&[I])) {
        let mut batch = [I::from_number(0); 2 * BITS];
        let mut len = 0;
        for (number, word) in self.words() {
            for place in set_bits(word) {
                batch[len % (2 * BITS)] = I::from_number(number * BITS + place);
                len += 1;
            }
            if len >= BITS / 2 {
                visit(&batch[..len]);
                len = 0;
            }
        }
        visit(&batch[..len]);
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

/// The lowest bit of all `words` that is set, from `start` on.
fn lowest_from(words: &[u64], start: usize) -> Option<usize> {
    let mut mask = u64::MAX << (start % BITS);
    for (number, word) in words.iter().enumerate().skip(start / BITS) {
        if word & mask != 0 {
            return Some(number * BITS + (word & mask).trailing_zeros() as usize);
        }
        mask = u64::MAX;
    }
    None
}

/// The highest bit of all `words` that is set, before `end`.
fn highest_below(words: &[u64], end: usize) -> Option<usize> {
    let last = end.checked_sub(1)?;
    let mut mask = u64::MAX >> (BITS - 1 - last % BITS);
    for (number, word) in words[..=last / BITS].iter().enumerate().rev() {
        if word & mask != 0 {
            return Some(number * BITS + (word & mask).ilog2() as usize);
        }
        mask = u64::MAX;
    }
    None
}

/// The bit that stands for `number` in its word.
#[inline]
fn bit(number: usize) -> u64 {
    1 << (number % BITS)
}

/// The numbers of the bits that are set, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let lowest = bits.trailing_zeros();
        bits &= bits - 1;
        Some(lowest as usize)
    })
}

#[cfg(all(test, not(loom)))]
mod tests {
    use std::collections::BTreeSet;

    use crate::index::{Slot, SlotSet};

    #[test]
    fn it_agrees_with_an_ordered_set() {
        let mut rng = fastrand::Rng::with_seed(1);
        for end in [1, 70, 5000, 300_000] {
            let mut set = SlotSet::default();
            let mut model = BTreeSet::new();
            for _ in 0..3000 {
                let slot = Slot(rng.u32(..end));
                let gap = |member: Slot| member.0.abs_diff(slot.0);
                let nearest = set.nearest(slot);
                assert_eq!(nearest.map(gap), model.iter().copied().map(gap).min());
                match nearest {
                    Some(member) if rng.u8(..20) < 9 => {
                        assert!(model.remove(&member));
                        set.remove(member);
                    }
                    _ => {
                        model.insert(slot);
                        set.insert(slot);
                    }
                }
                assert!(set.iter().eq(model.iter().copied()));
            }
        }
    }
}
