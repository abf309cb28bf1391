//! Wakes the threads and tasks that wait for something. Checked by loom.
//!
//! A waiter takes a `Notified`, then looks for what it wants, and waits only if that is not there.
//! Whoever provides it notifies afterwards. Both take one lock, so either the waiter goes first
//! and is woken, or the notifier goes first and the waiter finds what it provided.
//!
//! A task's waker is user code, so none is cloned, called or dropped under that lock. That is why
//! this is not the crate event-listener, which does all three there and is left corrupt by a panic.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use crate::contain::PanicLog;
use crate::sync::{Arc, Condvar, Deadline, Mutex, has_model_failed, lock};

#[derive(Default)]
pub(crate) struct Signal {
    state: Mutex<State>,
    condvar: Condvar,
}

#[derive(Default)]
struct State {
    notifications: u64,
    /// Threads that are blocked on `condvar`. With none, a notification makes no system call.
    blocked_threads: usize,
    /// Each waiting task's waker, under the key of its `Notified`.
    wakers: Vec<(u64, Waker)>,
    next_key: u64,
}

/// Waits for the first notification after it was made.
pub(crate) struct Notified {
    signal: Arc<Signal>,
    notifications_before: u64,
    key: u64,
    has_waker: bool,
}

impl Signal {
    pub fn notified(self: &Arc<Self>) -> Notified {
        let mut state = lock(&self.state);
        state.next_key += 1;
        Notified {
            signal: self.clone(),
            notifications_before: state.notifications,
            key: state.next_key,
            has_waker: false,
        }
    }

    /// Wakes everyone who waits. A waker that panics goes to `panics`, and stops no other.
    pub fn notify(&self, panics: &PanicLog) {
        let mut state = lock(&self.state);
        state.notifications += 1;
        let wakers = std::mem::take(&mut state.wakers);
        let has_blocked_threads = state.blocked_threads > 0;
        drop(state);

        if has_blocked_threads {
            self.condvar.notify_all();
        }
        for (_, waker) in wakers {
            panics.contain("a waker", || waker.wake());
        }
    }
}

impl State {
    fn take_waker(&mut self, key: u64) -> Option<Waker> {
        let at = self.wakers.iter().position(|(own, _)| *own == key)?;
        Some(self.wakers.swap_remove(at).1)
    }
}

impl Notified {
    /// Blocks this thread. Returns false if the deadline came before a notification.
    #[must_use]
    pub fn wait(self, deadline: Deadline) -> bool {
        let mut state = lock(&self.signal.state);
        let mut has_timed_out = false;
        while state.notifications == self.notifications_before && !has_timed_out {
            state.blocked_threads += 1;
            (state, has_timed_out) = self.signal.condvar.wait(state, deadline);
            state.blocked_threads -= 1;
        }
        state.notifications != self.notifications_before
    }
}

impl Future for Notified {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        let notified = self.get_mut();
        let waker = context.waker().clone();
        let mut state = lock(&notified.signal.state);
        // A notification takes every waker, so after that there is none to take back.
        notified.has_waker = state.notifications == notified.notifications_before;
        if !notified.has_waker {
            drop(state);
            return Poll::Ready(());
        }
        let replaced = state.take_waker(notified.key);
        state.wakers.push((notified.key, waker));
        drop(state);
        drop(replaced);
        Poll::Pending
    }
}

impl Drop for Notified {
    fn drop(&mut self) {
        if self.has_waker && !has_model_failed() {
            let waker = lock(&self.signal.state).take_waker(self.key);
            drop(waker);
        }
    }
}
