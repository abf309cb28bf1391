//! Stand-ins for a timed wait and crossbeam's queue.

use std::collections::VecDeque;
use std::time::Instant;

use loom::sync::MutexGuard;
use loom::sync::atomic::AtomicUsize;

use super::Ordering;

/// Loom has no time, so no wait times out.
#[derive(Default)]
pub(crate) struct Condvar(loom::sync::Condvar);

impl Condvar {
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        _: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        (self.0.wait(guard).unwrap(), false)
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

/// It orders no more than a lock-free queue must, so the fences around it are really needed. Loom
/// does not see the inner lock.
pub(crate) struct SegQueue<T>(std::sync::Mutex<VecDeque<T>>, AtomicUsize);

impl<T> SegQueue<T> {
    pub fn new() -> Self {
        Self(Default::default(), AtomicUsize::new(0))
    }

    pub fn push(&self, value: T) {
        self.0.lock().unwrap().push_back(value);
        self.1.fetch_add(1, Ordering::Release);
    }

    pub fn len(&self) -> usize {
        self.1.load(Ordering::Acquire)
    }

    pub fn pop(&self) -> Option<T> {
        self.1.fetch_sub(1, Ordering::Acquire);
        self.0.lock().unwrap().pop_front()
    }
}
