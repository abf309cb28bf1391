//! Timeouts, in a model that has no time.
//!
//! A wait with a finite timeout never blocks: it looks, and times out if what it wants is not there.
//! Loom tries that look at every point among the other threads' steps, which gives each outcome of a
//! timeout that may expire at any moment.

use std::cell::Cell;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use loom::sync::MutexGuard;

loom::thread_local! {
    static HAS_TIMED_OUT: Cell<bool> = Cell::new(false);
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    is_finite: bool,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        // A loop that tries again after a timeout would otherwise never let another thread run.
        if HAS_TIMED_OUT.with(Cell::take) {
            loom::thread::yield_now();
        }
        Self { is_finite: Instant::now().checked_add(timeout).is_some() }
    }

    /// Ask it instead of blocking.
    pub(super) fn expires(self) -> bool {
        HAS_TIMED_OUT.with(|has_timed_out| has_timed_out.set(self.is_finite));
        self.is_finite
    }
}

#[derive(Default)]
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Deadline,
    ) -> (MutexGuard<'a, T>, bool) {
        if deadline.expires() {
            return (guard, true);
        }
        (self.0.wait(guard).unwrap_or_else(PoisonError::into_inner), false)
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
