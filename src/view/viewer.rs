//! A connection's handle to its player's views and deltas.

use std::fmt;
use std::time::Duration;

use super::delta::Delta;
use super::mailbox::{Inbox, Mailbox};
use super::ranked::View;
use crate::frame::{Frame, Poll, Publisher, Waiter};
use crate::id::{PlayerId, Registration};
use crate::sync::unordered::AtomicU32;
use crate::sync::{Arc, Deadline, Receiver};

/// The resolver's and the manager's handle to a viewer.
pub(crate) type Connection<T> = Arc<Mailbox<Delta<T>>>;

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
    pub publisher: Arc<Publisher<Frame<T>>>,
    pub waiter: Arc<Waiter>,
    /// Where its view was last found, which spares a lookup.
    pub index: AtomicU32,
}

impl<T> ViewReader<T> {
    #[inline]
    pub fn view(&self) -> View<T> {
        self.publisher.read(|Frame { tick, views }| {
            View::new(*tick, views, views.of_registration(self.registration, &self.index))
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

/// One connection's way to read what its player sees.
///
/// Dropping it discards the queued deltas, and does not unregister the player. For what becomes of
/// a clone of its channel, see [`deltas`](Self::deltas).
///
/// ```
/// use purview::{Entity, EntityId, InterestManager, Player, PlayerId};
///
/// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
/// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
/// manager.update_entity(EntityId(7), Entity::at([10.0, 0.0]))?;
/// resolver.tick();
/// assert!(viewer.view().contains(EntityId(7)));
///
/// manager.move_entity(EntityId(7), [500.0, 0.0])?;
/// resolver.tick();
/// // It came and went, so together the two deltas say nothing.
/// assert!(viewer.visibility_changes().is_none());
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias = "observer")]
pub struct Viewer<T = ()> {
    pub(crate) reader: ViewReader<T>,
    pub(crate) deltas: Inbox<Delta<T>>,
}

impl<T> Viewer<T> {
    /// The player whose view this is.
    pub fn player(&self) -> PlayerId {
        self.reader.registration.player
    }

    /// The token for [`Batch::only_if`](crate::Batch::only_if).
    pub fn registration(&self) -> Registration {
        self.reader.registration
    }

    /// The latest view. Lock-free.
    ///
    /// It is empty until a tick has seen the registration, and again once a tick has seen its end.
    #[inline]
    pub fn view(&self) -> View<T> {
        self.reader.view()
    }

    /// The bounded channel of changes to the view's set of entities.
    ///
    /// Applied in order they lose nothing: while the channel is full, changes are merged into the
    /// next delta that fits. It disconnects when the viewer ends.
    ///
    /// Clones of the receiver share one queue, and each delta goes to only one of them. If the
    /// viewer is dropped or given to a [`Replicator`](crate::Replicator) while deltas are queued,
    /// the channel disconnects and they are discarded, so do that while no clone is being read. If
    /// none is queued, a clone keeps working.
    pub fn deltas(&self) -> &Receiver<Delta<T>> {
        &self.deltas.receiver
    }

    /// Takes the queued deltas as one, or `None` if they come to nothing. Each entry is as it was
    /// in the tick in which it entered.
    #[must_use = "the deltas are taken, and will not come again"]
    pub fn visibility_changes(&self) -> Option<Delta<T>> {
        Delta::merge(self.deltas().try_iter().take(self.deltas().len()))
    }

    /// Blocks until there is a tick newer than the last that this or [`changed`](Self::changed)
    /// reported, and returns its number. That tick's view and delta are out by then.
    ///
    /// # Errors
    /// See [`WaitError`].
    pub fn wait(&self, timeout: Duration) -> Result<u64, WaitError> {
        self.reader.wait(timeout)
    }

    /// As [`wait`](Self::wait), on any async runtime. Cancel-safe.
    ///
    /// # Errors
    /// See [`WaitError`].
    pub async fn changed(&self) -> Result<u64, WaitError> {
        self.reader.changed().await
    }
}

impl<T> fmt::Debug for Viewer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Viewer").field("player", &self.player()).finish_non_exhaustive()
    }
}
