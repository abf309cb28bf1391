//! A connection's handle to its player's views and deltas.

use std::fmt;
use std::time::Duration;

use super::connection::{Connection, DeltaReceiver};
use super::delta::Delta;
use super::ranked::View;
use super::reader::{ViewReader, WaitError};
use crate::frame::Publisher;
use crate::id::{PlayerId, Registration};
use crate::sync::{Arc, Receiver};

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
    deltas: DeltaReceiver<T>,
}

impl<T> Viewer<T> {
    pub(crate) fn new(
        registration: Registration,
        publisher: Arc<Publisher<T>>,
        deltas: DeltaReceiver<T>,
    ) -> Self {
        let waiter = deltas.connection.waiter.clone();
        Self { reader: ViewReader::new(registration, publisher, waiter), deltas }
    }

    pub(crate) fn connection(&self) -> &Arc<Connection<T>> {
        &self.deltas.connection
    }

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
        // Whoever reads a view is about to ask for its deltas.
        self.deltas.prefetch();
        let view = self.reader.view();
        self.deltas.warm_channel();
        view
    }

    /// The bounded channel of changes to the view's set of entities, and to their parents.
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
    /// in the tick in which it entered, except that it has its latest parent.
    #[must_use = "the deltas are taken, and will not come again"]
    pub fn visibility_changes(&self) -> Option<Delta<T>> {
        self.deltas.take_merged()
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
