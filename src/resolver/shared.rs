//! What a manager and its resolver share.

use crossbeam_channel::Receiver;

use crate::config::Config;
use crate::contain::PanicLog;
use crate::event::Listeners;
use crate::frame::Publisher;
use crate::id::{PlayerId, Registration};
use crate::ingest::Ingest;
use crate::sync::unordered::AtomicU64;
use crate::sync::{Arc, Mutex, Ordering, lock};
use crate::view::{Connection, DeltaReceiver, Viewer};

pub(crate) struct Shared<T> {
    pub ingest: Ingest<T, Arc<Connection<T>>>,
    pub publisher: Arc<Publisher<T>>,
    pub listeners: Arc<Listeners>,
    pub panics: Arc<PanicLog>,
    pub(super) thread: Mutex<Option<ThreadLink>>,
}

/// How a dispose reaches the resolver's thread.
#[derive(Clone)]
pub(super) struct ThreadLink {
    pub stop: Arc<dyn Fn() + Send + Sync>,
    /// Disconnects after the thread's last tick.
    pub done: Receiver<()>,
}

impl<T> Shared<T> {
    pub fn new(config: Config) -> Self {
        Self {
            ingest: Ingest::new(config),
            publisher: Arc::new(Publisher::new()),
            listeners: Arc::new(Listeners::new()),
            panics: Arc::default(),
            thread: Mutex::new(None),
        }
    }

    /// The handle for a new registration of `player`.
    pub fn new_viewer(&self, player: PlayerId) -> Viewer<T> {
        /// Shared by all managers, so that one's registration is never current in another.
        static SERIALS: AtomicU64 = AtomicU64::new(0);
        // Relaxed: a serial only has to be unique.
        let registration = Registration { player, serial: SERIALS.fetch_add(1, Ordering::Relaxed) };
        let deltas = DeltaReceiver::new(self.ingest.config.delta_capacity(), self.panics.clone());
        Viewer::new(registration, self.publisher.clone(), deltas)
    }

    pub fn dispose(&self) {
        let outcome = self.ingest.dispose();
        // The view is empty before any wait ends, so that a reader who is told of the end finds it
        // so.
        self.publisher.clear();
        for connection in &outcome.ended {
            connection.close();
        }
        self.publisher.end();
        self.listeners.end();
        let thread = lock(&self.thread).clone();
        if let Some(thread) = thread {
            (thread.stop)();
            if !self.panics.is_entered() {
                let _ = thread.done.recv();
            }
        }
    }
}
