//! Reads one registration's views, and waits for the next tick.

use std::fmt;
use std::time::Duration;

use super::ranked::View;
use crate::frame::{Poll, Publisher, StoredFrame, ViewGuess, Waiter};
use crate::id::Registration;
use crate::sync::{Arc, Deadline};

/// Why a wait ended without a new tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WaitError {
    /// No tick came in time.
    TimedOut,
    /// None will: the player was unregistered or replaced, the manager was disposed of, or the
    /// resolver was dropped.
    Ended,
    /// The call was made on one of the resolver's own threads.
    WouldDeadlock,
}

impl fmt::Display for WaitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TimedOut => "no tick came before the timeout",
            Self::Ended => "the viewer has ended, and no more ticks will come",
            Self::WouldDeadlock => "the resolver's own thread cannot wait for a tick",
        })
    }
}

impl std::error::Error for WaitError {}

/// A viewer without its deltas.
pub(crate) struct ViewReader<T> {
    pub registration: Registration,
    publisher: Arc<Publisher<T>>,
    waiter: Arc<Waiter>,
    guess: ViewGuess,
}

impl<T> ViewReader<T> {
    pub(super) fn new(
        registration: Registration,
        publisher: Arc<Publisher<T>>,
        waiter: Arc<Waiter>,
    ) -> Self {
        Self { registration, publisher, waiter, guess: ViewGuess::default() }
    }

    #[inline]
    pub fn view(&self) -> View<T> {
        self.publisher.read(|StoredFrame { tick, views, .. }| {
            View::new(*tick, views, views.of_registration(self.registration, &self.guess))
        })
    }

    pub fn wait(&self, timeout: Duration) -> Result<u64, WaitError> {
        if self.waiter.panics.is_entered() {
            return Err(WaitError::WouldDeadlock);
        }
        let deadline = Deadline::after(timeout);
        loop {
            match self.publisher.poll(&self.waiter) {
                Poll::Tick(tick) => return Ok(tick),
                Poll::Ended => return Err(WaitError::Ended),
                Poll::Pending(notified) => {
                    if !notified.wait(deadline) {
                        return Err(WaitError::TimedOut);
                    }
                }
            }
        }
    }

    pub async fn changed(&self) -> Result<u64, WaitError> {
        loop {
            match self.publisher.poll(&self.waiter) {
                Poll::Tick(tick) => return Ok(tick),
                Poll::Ended => return Err(WaitError::Ended),
                Poll::Pending(_) if self.waiter.panics.is_entered() => {
                    return Err(WaitError::WouldDeadlock);
                }
                Poll::Pending(notified) => notified.await,
            }
        }
    }
}
