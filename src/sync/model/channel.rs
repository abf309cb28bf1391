//! Stands in for a bounded crossbeam channel.
//!
//! Receiving a value follows its own send, and finding the channel disconnected follows the drop of
//! the senders. Nothing else is ordered: not two sends, not two receives, and not a look at the
//! length.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crossbeam_channel::{RecvError, RecvTimeoutError, TryRecvError, TrySendError};
use loom::thread::Thread;

use super::step::{Parcel, Point, Unseen};
use super::{Deadline, has_model_failed};

/// Queued values live until both ends have gone, as they do in the real channel.
struct Channel<T> {
    capacity: usize,
    /// Every operation steps here, so that loom tries their orders.
    point: Point,
    senders_dropped: Point,
    state: Unseen<State<T>>,
}

struct State<T> {
    parcels: VecDeque<Parcel<T>>,
    senders: usize,
    receivers: usize,
    blocked: Vec<Thread>,
}

impl<T> Channel<T> {
    /// One atomic operation.
    fn step<R>(&self, operation: impl FnOnce(&mut State<T>) -> R) -> R {
        self.point.step(Ordering::Relaxed);
        operation(&mut self.state.borrow())
    }
}

impl<T> State<T> {
    fn wake_receivers(&mut self) {
        for thread in self.blocked.drain(..) {
            thread.unpark();
        }
    }
}

pub(crate) fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    assert!(capacity > 0, "the stand-in has no rendezvous");
    let state = State { parcels: VecDeque::new(), senders: 1, receivers: 1, blocked: Vec::new() };
    let channel = Arc::new(Channel {
        capacity,
        point: Point::default(),
        senders_dropped: Point::default(),
        state: Unseen::new(state),
    });
    (Sender(channel.clone()), Receiver(channel))
}

pub(crate) struct Sender<T>(Arc<Channel<T>>);

impl<T> Sender<T> {
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        let parcel = Parcel::seal(value);
        let sent = self.0.step(|state| {
            if state.receivers == 0 {
                return Err(TrySendError::Disconnected(parcel));
            }
            if state.parcels.len() == self.0.capacity {
                return Err(TrySendError::Full(parcel));
            }
            state.parcels.push_back(parcel);
            state.wake_receivers();
            Ok(())
        });
        sent.map_err(|refusal| match refusal {
            TrySendError::Full(parcel) => TrySendError::Full(parcel.open()),
            TrySendError::Disconnected(parcel) => TrySendError::Disconnected(parcel.open()),
        })
    }

    pub fn is_full(&self) -> bool {
        self.0.step(|state| state.parcels.len() == self.0.capacity)
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        self.0.state.borrow().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        self.0.senders_dropped.step(Ordering::Release);
        self.0.step(|state| {
            state.senders -= 1;
            if state.senders == 0 {
                state.wake_receivers();
            }
        });
    }
}

/// What `Viewer::deltas` lends under loom. Each method is as that of crossbeam's `Receiver`.
pub struct Receiver<T>(Arc<Channel<T>>);

impl<T> Receiver<T> {
    /// The next value, if one is queued.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        let (parcel, senders) = self.0.step(|state| (state.parcels.pop_front(), state.senders));
        match parcel {
            Some(parcel) => Ok(parcel.open()),
            None if senders > 0 => Err(TryRecvError::Empty),
            None => {
                self.0.senders_dropped.step(Ordering::Acquire);
                Err(TryRecvError::Disconnected)
            }
        }
    }

    /// Blocks until there is a value, or the channel is empty and disconnected.
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_timeout(Duration::MAX).map_err(|_| RecvError)
    }

    /// As [`recv`](Self::recv). A finite timeout may expire at any step.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        let deadline = Deadline::after(timeout);
        loop {
            match self.try_recv() {
                Ok(value) => return Ok(value),
                Err(TryRecvError::Disconnected) => return Err(RecvTimeoutError::Disconnected),
                Err(TryRecvError::Empty) if deadline.expires() => {
                    return Err(RecvTimeoutError::Timeout);
                }
                Err(TryRecvError::Empty) => self.block(),
            }
        }
    }

    /// Call it with no step since the channel was found empty, so that no wake is missed.
    fn block(&self) {
        let thread = loom::thread::current();
        self.0.state.borrow().blocked.push(thread.clone());
        loom::thread::park();
        // The user's own `unpark` may be what woke it.
        self.0.state.borrow().blocked.retain(|blocked| blocked.id() != thread.id());
    }

    /// The values that are queued, without blocking.
    pub fn try_iter(&self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.try_recv().ok())
    }

    /// Every value until the channel disconnects.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.recv().ok())
    }

    /// How many values are queued.
    pub fn len(&self) -> usize {
        self.0.step(|state| state.parcels.len())
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        self.0.state.borrow().receivers += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        if !has_model_failed() {
            self.0.step(|state| state.receivers -= 1);
        }
    }
}

impl<T> fmt::Debug for Receiver<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}

/// A model has no cache to warm.
pub(crate) fn warm_receiver<T>(_: &Receiver<T>) {}
