//! Stand-ins for event-listener and crossbeam's queue.

use std::collections::VecDeque;
use std::sync::Arc;

use loom::sync::atomic::AtomicUsize;
use loom::sync::{Condvar, Mutex};

use super::{Ordering, lock};

/// A listener is woken by any notification after its creation. A missed one is a deadlock, which
/// loom reports.
pub(crate) struct Event(Arc<(Mutex<u32>, Condvar)>);
pub(crate) struct EventListener(Event, u32);

impl Event {
    pub fn new() -> Self {
        Self(Arc::new((Mutex::new(0), Condvar::new())))
    }

    pub fn listen(&self) -> EventListener {
        EventListener(Self(self.0.clone()), *lock(&self.0.0))
    }

    pub fn notify(&self, _: usize) {
        *lock(&self.0.0) += 1;
        self.0.1.notify_all();
    }
}

impl EventListener {
    pub fn wait(self) {
        let (notifications, changed) = &*self.0.0;
        let mut count = lock(notifications);
        while *count == self.1 {
            count = changed.wait(count).unwrap();
        }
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
