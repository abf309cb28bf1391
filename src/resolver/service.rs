//! What a manager and its resolver share.

use crossbeam_channel::Receiver;

use crate::config::Config;
use crate::contain::PanicLog;
use crate::event::Listeners;
use crate::frame::{Frame, Publisher};
use crate::ingest::Ingest;
use crate::sync::{Arc, Mutex, lock};
use crate::view::Connection;

pub(crate) struct Service<T> {
    pub ingest: Ingest<T, Connection<T>>,
    pub publisher: Arc<Publisher<Frame<T>>>,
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

impl<T> Service<T> {
    pub fn new(config: Config) -> Self {
        Self {
            ingest: Ingest::new(config),
            publisher: Arc::new(Publisher::new(Frame::empty(0))),
            listeners: Arc::new(Listeners::new()),
            panics: Arc::default(),
            thread: Mutex::new(None),
        }
    }

    pub fn dispose(&self) {
        let outcome = self.ingest.dispose();
        // The view is empty before any wait ends, so that a reader who is told of the end finds it so.
        self.publisher.clear(Frame::empty);
        outcome.ended.iter().for_each(|connection| connection.close());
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
