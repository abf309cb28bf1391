//! The primitives of an ordinary build.

mod pool;

use std::hash::BuildHasher;
use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::PoisonError;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
pub(crate) use std::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use std::thread_local;

pub(crate) use arc_swap::ArcSwap;
pub(crate) use crossbeam_channel::{Receiver, Sender, bounded};
pub(crate) use crossbeam_queue::SegQueue;
pub(crate) use foldhash::fast::RandomState as HashState;
pub(crate) use pool::Pool;

use crate::cache::prefetch;

pub(crate) type ShardedMap<K, V> = dashmap::DashMap<K, V, HashState>;

/// The shard count is fixed and high, because a drain holds one shard at a time and a writer waits
/// for at most that shard's scan.
pub(crate) fn sharded_map<K: Eq + std::hash::Hash, V>() -> ShardedMap<K, V> {
    ShardedMap::with_hasher_and_shard_amount(Default::default(), 128)
}

/// Visits each entry under its shard's read lock.
pub(crate) fn read_all<K: Eq + std::hash::Hash, V>(
    map: &ShardedMap<K, V>,
    mut visit: impl FnMut(&K, &V),
) {
    for entry in map {
        visit(entry.key(), entry.value());
    }
}

/// As `retain`, but only for the entries whose keys these items have.
///
/// Each lookup is two cache misses, and taking a lock waits for those. So a shard is locked once,
/// and all its keys are looked up before any is used, which lets their misses overlap.
pub(crate) fn retain_among<K: Eq + std::hash::Hash, V, I>(
    map: &ShardedMap<K, V>,
    items: &[I],
    key_of: impl Fn(&I) -> &K,
    mut keep: impl FnMut(&I, &mut V) -> bool,
) {
    let shard_of = |&(hash, _): &(usize, &I)| map.determine_shard(hash);
    let mut hashed: Vec<_> =
        items.iter().map(|item| (map.hash_usize(key_of(item)), item)).collect();
    hashed.sort_unstable_by_key(shard_of);
    for in_shard in hashed.chunk_by(|a, b| shard_of(a) == shard_of(b)) {
        let mut shard = map.shards()[shard_of(&in_shard[0])].write();
        for &(hash, _) in in_shard {
            // Nearly always the first entry that is offered is the one, and not comparing its key
            // leaves nothing to wait for.
            if let Some(entry) = shard.get(hash as u64, |_| true) {
                prefetch(entry);
            }
        }
        for &(hash, item) in in_shard {
            let key = key_of(item);
            if let Some((_, value)) = shard.get_mut(hash as u64, |(own, _)| own == key)
                && !keep(item, value.get_mut())
            {
                shard.remove_entry(hash as u64, |(own, _)| own == key);
            }
        }
    }
}

/// How many locks a log of changes is spread over.
pub(crate) const LOG_PARTS: usize = 64;

/// Ids that were chosen to share a part only make a drain scan, so the hash needs no secret.
#[inline]
pub(crate) fn log_part_of(key: &impl std::hash::Hash) -> usize {
    foldhash::fast::FixedState::default().hash_one(key) as usize % LOG_PARTS
}

/// Brings a channel into the cache. Its memory is out of reach of a prefetch, but these calls read
/// the same lines as receiving does, and nothing waits for their answers.
#[inline]
pub(crate) fn warm_receiver<T>(receiver: &Receiver<T>) {
    std::hint::black_box((receiver.is_empty(), receiver.capacity()));
}

/// When a wait gives up. `None` is never, and stands for a timeout too long for the clock.
#[derive(Clone, Copy)]
pub(crate) struct Deadline(Option<Instant>);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self(Instant::now().checked_add(timeout))
    }
}

#[derive(Default)]
pub(crate) struct Condvar(std::sync::Condvar);

impl Condvar {
    /// Also returns whether the deadline has passed. It may return early for no reason.
    pub fn wait<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        deadline: Deadline,
    ) -> (MutexGuard<'a, T>, bool) {
        let Deadline(Some(deadline)) = deadline else {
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

pub(crate) fn spawn_thread(
    name: &str,
    run: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    std::thread::Builder::new().name(name.into()).spawn(run)
}

#[inline]
pub(crate) fn catch_unwind<R>(run: impl FnOnce() -> R) -> std::thread::Result<R> {
    std::panic::catch_unwind(AssertUnwindSafe(run))
}

/// Never true outside a loom model.
#[inline(always)]
pub(crate) fn has_model_failed() -> bool {
    false
}

/// Marks a call that needs more stack than a loom model's thread has. A real thread has enough.
#[inline(always)]
pub(crate) fn with_stack<R>(run: impl FnOnce() -> R) -> R {
    run()
}
