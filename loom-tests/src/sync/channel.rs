//! Stands in for a bounded crossbeam channel: a locked queue.

use std::collections::VecDeque;
use std::sync::Arc;
pub(crate) use std::sync::mpsc::TrySendError;

use super::{Mutex, lock};

pub(crate) struct Sender<T>(Arc<Mutex<VecDeque<T>>>, usize);
pub(crate) struct Receiver<T>(Arc<Mutex<VecDeque<T>>>);

pub(crate) fn bounded<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let queue = Arc::new(Mutex::new(VecDeque::new()));
    (Sender(queue.clone(), capacity), Receiver(queue))
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1)
    }
}

impl<T> Sender<T> {
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        let mut queue = lock(&self.0);
        if queue.len() == self.1 {
            return Err(TrySendError::Full(value));
        }
        queue.push_back(value);
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        lock(&self.0).len() == self.1
    }
}

impl<T> Receiver<T> {
    pub fn try_recv(&self) -> Result<T, ()> {
        lock(&self.0).pop_front().ok_or(())
    }

    pub fn try_iter(&self) -> impl Iterator<Item = T> {
        std::iter::from_fn(|| self.try_recv().ok())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn len(&self) -> usize {
        lock(&self.0).len()
    }
}
