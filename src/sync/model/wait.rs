//! Timeouts, in a model that has no time.
//!
//! A wait with a finite timeout never blocks: it looks, and times out if what it wants is not
//! there. Loom tries that look at every point among the other threads' steps, which gives each
//! outcome of a timeout that may expire at any moment.

use std::cell::Cell;
use std::sync::PoisonError;
use std::time::{Duration, Instant};

use loom::sync::MutexGuard;

/// After this many timeouts in a row, a thread lets another take a step before it waits again. A
/// loop that retries for ever would otherwise never end. Each one more multiplies that loop's
/// orders.
const FREE_TIMEOUTS: u32 = 3;

loom::thread_local! {
    /// Taken at the start of each wait, and put back only if that times out.
    static TIMEOUTS_IN_A_ROW: Cell<u32> = Cell::new(0);
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    is_finite: bool,
    timeouts_before: u32,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        let is_finite = Instant::now().checked_add(timeout).is_some();
        let timeouts_before = TIMEOUTS_IN_A_ROW.with(Cell::take);
        if is_finite && timeouts_before >= FREE_TIMEOUTS {
            loom::thread::yield_now();
        }
        Self { is_finite, timeouts_before }
    }

    /// Ask it instead of blocking.
    pub(super) fn expires(self) -> bool {
        if self.is_finite {
            TIMEOUTS_IN_A_ROW.with(|timeouts| timeouts.set(self.timeouts_before + 1));
        }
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
