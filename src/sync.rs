//! The only door to concurrency primitives.
//!
//! `loom-tests` compiles the hand-over, publishing and actor-list files against its own `sync`, so
//! those files must take every primitive from here.

use std::sync::{PoisonError, RwLockReadGuard, RwLockWriteGuard};
use std::time::Instant;

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering, fence};
pub(crate) use std::sync::{Arc, Mutex, MutexGuard, OnceLock, RwLock, Weak};
pub(crate) use std::thread;

pub(crate) use arc_swap::ArcSwap;
pub(crate) use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, TrySendError};
pub(crate) use crossbeam_channel::{bounded, unbounded};
pub(crate) use crossbeam_queue::SegQueue;
pub(crate) use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub(crate) type ShardedMap<K, V> = dashmap::DashMap<K, V, foldhash::fast::RandomState>;

/// The shard count is fixed and high, because a drain holds one shard at a time and a writer waits
/// for at most that shard's scan.
pub(crate) fn sharded_map<K: Eq + std::hash::Hash, V>() -> ShardedMap<K, V> {
    ShardedMap::with_hasher_and_shard_amount(Default::default(), 128)
}

/// Poisoning is ignored: no user code runs under these locks, so none can leave one half-written.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn read<T>(lock: &RwLock<T>) -> RwLockReadGuard<'_, T> {
    lock.read().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn write<T>(lock: &RwLock<T>) -> RwLockWriteGuard<'_, T> {
    lock.write().unwrap_or_else(PoisonError::into_inner)
}

/// Whether this thread belongs to any rayon pool.
pub(crate) fn is_on_a_pool() -> bool {
    rayon_core::current_thread_index().is_some()
}

#[derive(Default)]
pub(crate) struct Condvar(std::sync::Condvar);

impl Condvar {
    /// Also returns whether the deadline has passed. It may return early for no reason.
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Option<Instant>,
    ) -> (MutexGuard<'a, T>, bool) {
        let Some(deadline) = deadline else {
            return (self.0.wait(guard).unwrap_or_else(PoisonError::into_inner), false);
        };
        let time_left = deadline.saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            return (guard, true);
        }
        let waited = self.0.wait_timeout(guard, time_left);
        let (guard, result) = waited.unwrap_or_else(PoisonError::into_inner);
        (guard, result.timed_out())
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
