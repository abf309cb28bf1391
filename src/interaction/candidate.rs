//! The rules that may fire in one sweep, and their order.

use super::kind_pair::RuleRef;

/// With a longer digit, the radix sort's buckets would not stay in the cache.
const MOST_DIGIT_BITS: u32 = 9;

/// One rule that may fire from one actor to another. Their order is the order of firing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Candidate {
    pub from: u32,
    /// The bits of the impact time, or `u32::MAX` unless the rule is swept.
    when: u32,
    pub to: u32,
    pub rule: u32,
}

impl Candidate {
    #[inline]
    pub fn new(from: u32, to: u32, rule: RuleRef, time: f32) -> Self {
        let when = if rule.contact.is_swept { time.to_bits() } else { u32::MAX };
        Self { from, when, to, rule: rule.number }
    }
}

/// Working memory for sorting candidates.
#[derive(Default)]
pub(super) struct Sorter {
    spare: Vec<Candidate>,
    counts: Vec<usize>,
}

impl Sorter {
    /// A radix sort by actor, and then a plain one of each actor's few. Every actor is below
    /// `actors`.
    pub fn sort(&mut self, candidates: &mut Vec<Candidate>, actors: usize) {
        let bits = (usize::BITS - actors.leading_zeros()).max(1);
        let passes = bits.div_ceil(MOST_DIGIT_BITS);
        let digit_bits = bits.div_ceil(passes);
        // Written in order first, which brings it into the cache far faster than scattering would.
        self.spare.clear();
        self.spare.resize(candidates.len(), Candidate::default());
        for pass in 0..passes {
            self.sort_by_digit(candidates, pass * digit_bits, digit_bits);
            std::mem::swap(candidates, &mut self.spare);
        }
        for turn in candidates.chunk_by_mut(|a, b| a.from == b.from) {
            turn.sort_unstable();
        }
    }

    /// A stable counting sort into `spare`, by `bits` bits of the actor from `shift` up.
    fn sort_by_digit(&mut self, candidates: &[Candidate], shift: u32, bits: u32) {
        let digit = |candidate: &Candidate| (candidate.from >> shift) as usize & ((1 << bits) - 1);
        self.counts.clear();
        self.counts.resize(1 << bits, 0);
        let counts = &mut self.counts[..];
        for candidate in candidates {
            counts[digit(candidate)] += 1;
        }
        // Each count becomes the place where its digit begins.
        let mut total = 0;
        for count in &mut *counts {
            total += std::mem::replace(count, total);
        }
        let sorted = &mut self.spare[..];
        for candidate in candidates {
            let next = &mut counts[digit(candidate)];
            sorted[*next] = *candidate;
            *next += 1;
        }
    }
}
