//! A link's queue, which is limited in bytes.

use std::collections::VecDeque;

use super::fragments::MOST_MESSAGE_BYTES;
use crate::collections::Trim;

/// It leaves room for other traffic beside the largest message.
pub(super) const MOST_QUEUED_BYTES: usize = 2 * MOST_MESSAGE_BYTES;
/// What a fragment takes besides its bytes, so that the limit holds for tiny ones too.
pub(super) const OVERHEAD_BYTES: usize = 96;

/// Each fragment has an `A`, such as its address.
pub(super) struct Queue<A = ()> {
    fragments: VecDeque<(A, Vec<u8>)>,
    bytes: usize,
}

impl<A> Default for Queue<A> {
    fn default() -> Self {
        Self { fragments: VecDeque::new(), bytes: 0 }
    }
}

impl<A> Queue<A> {
    /// Returns false, and drops the fragment, if it does not fit.
    pub fn push(&mut self, address: A, fragment: Vec<u8>) -> bool {
        let bytes = self.bytes + fragment.len() + OVERHEAD_BYTES;
        if bytes > MOST_QUEUED_BYTES {
            return false;
        }
        self.bytes = bytes;
        self.fragments.push_back((address, fragment));
        true
    }

    pub fn pop(&mut self) -> Option<(A, Vec<u8>)> {
        let (address, fragment) = self.fragments.pop_front()?;
        self.bytes -= fragment.len() + OVERHEAD_BYTES;
        self.fragments.trim();
        Some((address, fragment))
    }
}
