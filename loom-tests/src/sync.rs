//! The library's `sync`, from loom's types. Loom cannot see into dashmap, arc-swap or
//! crossbeam, so each is replaced by a stand-in with the same contract.

mod channel;
mod map;
mod wake;

pub(crate) use channel::{Receiver, Sender, TrySendError, bounded};
pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering, fence};
pub(crate) use loom::sync::{Arc, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use map::{ShardedMap, sharded_map};
pub(crate) use std::sync::OnceLock;
pub(crate) use wake::{Condvar, SegQueue};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap()
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap()
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap()
}

/// A lock and not an atomic, because loom can skip orders in which a plain load comes first.
pub(crate) struct ArcSwap<T>(Mutex<Arc<T>>);

impl<T> ArcSwap<T> {
    pub fn new(value: Arc<T>) -> Self {
        Self(Mutex::new(value))
    }

    pub fn load(&self) -> Arc<T> {
        lock(&self.0).clone()
    }

    pub fn load_full(&self) -> Arc<T> {
        self.load()
    }

    pub fn swap(&self, value: Arc<T>) -> Arc<T> {
        std::mem::replace(&mut *lock(&self.0), value)
    }

    pub fn store(&self, value: Arc<T>) {
        let old = std::mem::replace(&mut *lock(&self.0), value);
        drop(old);
    }
}
