//! A replicator's settings.

use super::rate::ReplicationRate;
use crate::view::Seen;

type Priority<T> = dyn Fn(&Seen<'_, T>) -> f32 + Send + Sync;

/// Each field has its meaning on the method of [`Replicator`](super::Replicator) that sets it.
pub(super) struct Policy<T> {
    pub rate: ReplicationRate<T>,
    pub priority: Option<Box<Priority<T>>>,
    pub max_enters: usize,
    pub is_own_first: bool,
    /// The size of an exit, with acknowledgements. `None` with a reliable channel.
    pub exit_size: Option<usize>,
    pub resend_after: u32,
}

impl<T> Default for Policy<T> {
    fn default() -> Self {
        Self {
            rate: ReplicationRate::every_tick(),
            priority: None,
            max_enters: usize::MAX,
            is_own_first: false,
            exit_size: None,
            resend_after: 8,
        }
    }
}

impl<T> Policy<T> {
    #[inline]
    pub fn has_acks(&self) -> bool {
        self.exit_size.is_some()
    }
}
