//! One reader's channel of deltas, and what happens when it is full. Checked by loom.

use super::delta::Delta;
use crate::cache::prefetch;
use crate::contain::PanicLog;
use crate::frame::{KnownView, Waiter};
use crate::sync::unordered::AtomicU64;
use crate::sync::{
    Arc, Mutex, Ordering, Receiver, Sender, TrySendError, bounded, has_model_failed, lock,
    warm_receiver,
};

/// How the resolver and the manager reach one reader. Any thread can close it.
pub(crate) struct Connection<T> {
    /// No read takes this lock: only a send and a disconnect meet here.
    sender: Mutex<Option<Sender<Delta<T>>>>,
    /// How many deltas have been sent, counting one that is on its way.
    sent: AtomicU64,
    pub waiter: Arc<Waiter>,
}

impl<T> Connection<T> {
    /// Ends the channel and the reader's waits. What is queued can still be received.
    pub fn close(&self) {
        self.disconnect();
        self.waiter.close();
    }

    fn disconnect(&self) {
        // Dropping the last end drops the queued payloads, so do that after unlocking.
        let sender = lock(&self.sender).take();
        drop(sender);
    }

    fn send(&self, delta: Delta<T>) -> Result<(), TrySendError<Delta<T>>> {
        let sender = lock(&self.sender);
        let Some(sender) = &*sender else { return Err(TrySendError::Disconnected(delta)) };
        // Relaxed: the count comes first, so whatever tells a reader of the delta also shows it the
        // count. The lock orders the writers.
        let sent = self.sent.load(Ordering::Relaxed);
        self.sent.store(sent + 1, Ordering::Relaxed);
        sender.try_send(delta).inspect_err(|_| self.sent.store(sent, Ordering::Relaxed))
    }

    fn is_full(&self) -> bool {
        lock(&self.sender).as_ref().is_some_and(Sender::is_full)
    }
}

/// The viewer's side of one connection. The user may hold clones of its receiver.
pub(crate) struct DeltaReceiver<T> {
    pub connection: Arc<Connection<T>>,
    pub receiver: Receiver<Delta<T>>,
    /// How many deltas [`take_merged`](Self::take_merged) has taken.
    taken: AtomicU64,
    capacity: u64,
}

impl<T> DeltaReceiver<T> {
    /// Opens a connection whose channel holds `capacity` deltas.
    pub fn new(capacity: usize, panics: Arc<PanicLog>) -> Self {
        let (sender, receiver) = bounded(capacity);
        let waiter = Arc::new(Waiter::new(panics));
        let connection = Arc::new(Connection {
            sender: Mutex::new(Some(sender)),
            sent: AtomicU64::new(0),
            waiter,
        });
        Self { connection, receiver, taken: AtomicU64::new(0), capacity: capacity as u64 }
    }

    /// Starts loading what [`take_merged`](Self::take_merged) reads first.
    #[inline]
    pub fn prefetch(&self) {
        prefetch(&self.connection.sent);
    }

    /// Loads what it reads next, if a delta may be waiting. It waits for what
    /// [`prefetch`](Self::prefetch) asked for, so do other work in between.
    #[inline]
    pub fn warm_channel(&self) {
        // Relaxed: a stale count costs only time.
        if self.connection.sent.load(Ordering::Relaxed) != self.taken.load(Ordering::Relaxed) {
            warm_receiver(&self.receiver);
        }
    }

    /// Takes the queued deltas as one.
    #[inline]
    pub fn take_merged(&self) -> Option<Delta<T>> {
        // The counts spare an empty channel two cache misses, and any other one. Relaxed: a channel
        // keeps its order, so once n have been taken, the first n are gone.
        let taken_before = self.taken.load(Ordering::Relaxed);
        let at_most = self.connection.sent.load(Ordering::Relaxed).wrapping_sub(taken_before);
        if at_most == 0 {
            return None;
        }
        // The count is too high if the user also takes deltas from the channel itself.
        let queued = self.receiver.try_iter().take(at_most.min(self.capacity) as usize);
        let mut taken = 0;
        let merged = Delta::merge(queued.inspect(|_| taken += 1));
        self.taken.fetch_add(taken, Ordering::Relaxed);
        merged.inspect(Delta::prefetch_payloads)
    }
}

/// A channel keeps its deltas, and so their payloads, for as long as its sender lives. Those that
/// are queued are therefore discarded here.
impl<T> Drop for DeltaReceiver<T> {
    fn drop(&mut self) {
        if has_model_failed() || self.receiver.is_empty() {
            return;
        }
        // A clone of the receiver must get no delta that follows a discarded one.
        self.connection.disconnect();
        self.receiver.try_iter().for_each(drop);
    }
}

/// The resolver's side of one connection.
pub(crate) struct DeltaSender<T> {
    pub connection: Arc<Connection<T>>,
    state: State,
}

enum State {
    /// The deltas that were sent lead to the previous tick's view.
    InStep,
    /// The channel was full, so they lead only to this view.
    Behind(Box<KnownView>),
    /// Nobody will ever receive.
    Unread,
}

impl<T> DeltaSender<T> {
    pub fn new(connection: Arc<Connection<T>>) -> Self {
        Self { connection, state: State::InStep }
    }

    /// Whether [`deliver`](Self::deliver) has a use for the change since the previous tick.
    pub fn is_in_step(&self) -> bool {
        matches!(self.state, State::InStep)
    }

    pub fn is_behind(&self) -> bool {
        matches!(self.state, State::Behind(_))
    }

    /// Sends `change`, which leads from the previous tick's view to this tick's. If the channel is
    /// full it falls behind, at the view that `previous` gives.
    #[inline]
    pub fn deliver(&mut self, change: Delta<T>, previous: impl FnOnce() -> KnownView) {
        debug_assert!(self.is_in_step());
        match self.connection.send(change) {
            Ok(()) => {}
            Err(TrySendError::Full(_)) => self.state = State::Behind(Box::new(previous())),
            Err(TrySendError::Disconnected(_)) => self.give_up(),
        }
    }

    /// If it is behind and the channel has room, sends the delta that `delta_from` makes, which
    /// leads from the view that the reader has to this tick's.
    pub fn catch_up(&mut self, delta_from: impl FnOnce(&mut KnownView) -> Option<Delta<T>>) {
        let State::Behind(known) = &mut self.state else { return };
        if self.connection.is_full() {
            return;
        }
        let delta = delta_from(known);
        self.state = State::InStep;
        // Only we send, so the room is still there, and an error means that nobody receives.
        if let Some(delta) = delta
            && self.connection.send(delta).is_err()
        {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        // This frees any delta that was sent just as the last receiver was dropped.
        self.connection.disconnect();
        self.state = State::Unread;
    }
}
