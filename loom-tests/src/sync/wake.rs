//! Stand-ins for event-listener and crossbeam's queue.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Instant;

use loom::sync::Mutex;
use loom::sync::atomic::AtomicUsize;

use super::{Ordering, lock};

/// A listener is woken by any notification after its creation. A missed one is a deadlock, which
/// loom reports.
pub(crate) struct Event(Arc<Mutex<(u32, Vec<Waker>)>>);
pub(crate) struct EventListener(Event, u32);

impl Event {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new((0, Vec::new()))))
    }

    pub fn listen(&self) -> EventListener {
        EventListener(Self(self.0.clone()), lock(&self.0).0)
    }

    pub fn notify(&self, _: usize) {
        let (notifications, wakers) = &mut *lock(&self.0);
        *notifications += 1;
        wakers.drain(..).for_each(Waker::wake);
    }
}

impl Future for EventListener {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let (notifications, wakers) = &mut *lock(&self.0.0);
        if *notifications != self.1 {
            return Poll::Ready(());
        }
        wakers.push(context.waker().clone());
        Poll::Pending
    }
}

/// Loom has no time, so no wait times out.
pub(crate) trait Listener: Future<Output = ()> + Sized {
    fn wait(self) {
        loom::future::block_on(self);
    }

    fn wait_deadline(self, _: Instant) -> Option<()> {
        self.wait();
        Some(())
    }
}

impl Listener for EventListener {}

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
