//! One reader's channel of deltas, and what happens when it is full. Checked by loom.

use super::delta::Delta;
use crate::contain::PanicLog;
use crate::frame::Waiter;
use crate::sync::{Arc, Mutex, Receiver, Sender, TrySendError, bounded, has_model_failed, lock};

/// How the resolver and the manager reach one reader. Any thread can close it.
pub(crate) struct Connection<T> {
    /// No read takes this lock: only a send and a disconnect meet here.
    sender: Mutex<Option<Sender<Delta<T>>>>,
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
        match &*lock(&self.sender) {
            Some(sender) => sender.try_send(delta),
            None => Err(TrySendError::Disconnected(delta)),
        }
    }

    fn is_full(&self) -> bool {
        lock(&self.sender).as_ref().is_some_and(Sender::is_full)
    }
}

/// The viewer's side of one connection. The user may hold clones of its receiver.
pub(crate) struct DeltaReceiver<T> {
    pub connection: Arc<Connection<T>>,
    pub receiver: Receiver<Delta<T>>,
}

impl<T> DeltaReceiver<T> {
    /// Opens a connection whose channel holds `capacity` deltas.
    pub fn new(capacity: usize, panics: Arc<PanicLog>) -> Self {
        let (sender, receiver) = bounded(capacity);
        let waiter = Arc::new(Waiter::new(panics));
        let connection = Arc::new(Connection { sender: Mutex::new(Some(sender)), waiter });
        Self { connection, receiver }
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

/// The resolver's side of one connection. `B` describes what a reader holds.
pub(crate) struct DeltaSender<T, B> {
    pub connection: Arc<Connection<T>>,
    state: State<B>,
}

enum State<B> {
    /// The queued deltas lead to the previous tick's view.
    InStep,
    /// They lead only to this.
    Behind(B),
    /// Nobody will ever receive.
    Unread,
}

impl<T, B> DeltaSender<T, B> {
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

    /// Call it every tick. `change` leads from the previous tick's view, which `previous` describes,
    /// to this tick's. `catch_up` leads from any view to this tick's.
    #[inline]
    pub fn deliver(
        &mut self,
        change: Option<Delta<T>>,
        previous: impl FnOnce() -> B,
        catch_up: impl FnOnce(&B) -> Option<Delta<T>>,
    ) {
        let delta = match &self.state {
            State::InStep if change.is_none() => return,
            State::InStep => change,
            State::Behind(held) if !self.connection.is_full() => catch_up(held),
            State::Behind(_) | State::Unread => return,
        };
        match delta.map(|delta| self.connection.send(delta)) {
            None | Some(Ok(())) => self.state = State::InStep,
            // Only we send, so a channel that `catch_up` found room in is not full here.
            Some(Err(TrySendError::Full(_))) => self.state = State::Behind(previous()),
            Some(Err(TrySendError::Disconnected(_))) => {
                // This frees any delta that was sent just as the last receiver was dropped.
                self.connection.disconnect();
                self.state = State::Unread;
            }
        }
    }
}
