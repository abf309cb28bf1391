//! The primitives under `--cfg loom`: loom's own types, and stand-ins for the crates that loom
//! cannot see into.
//!
//! A stand-in must order no more than what it stands for. One made of a mutex would order every
//! call with every other, and so hide a missing `Release` in our code or the user's. Each therefore
//! keeps its contents where loom does not look, and shows loom only the steps and the ordering that
//! the real type has: see [`step`].

mod channel;
mod map;
mod queue;
mod stack;
mod step;
mod swap;
#[cfg(test)]
mod tests;
mod wait;

use std::io;
use std::thread::JoinHandle;

pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, fence};
pub(crate) use loom::sync::{Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};
pub(crate) use loom::thread_local;

pub(crate) use channel::{Receiver, Sender, bounded, warm_receiver};
/// Loom replays a model, which must then take the same steps in the same order.
pub(crate) use foldhash::fast::FixedState as HashState;
pub(crate) use map::{LOG_PARTS, ShardedMap, log_part_of, read_all, retain_among, sharded_map};
pub(crate) use queue::SegQueue;
pub(crate) use stack::with_stack;
pub(crate) use swap::ArcSwap;
pub(crate) use wait::{Condvar, Deadline};

/// There is never one: loom cannot see rayon's threads.
pub(crate) enum Pool {}

impl Pool {
    pub fn new(_threads: usize) -> io::Result<Self> {
        let cause =
            "a loom model has no thread pool, so set `workers` to 1, which gives the same views";
        Err(io::Error::new(io::ErrorKind::Unsupported, cause))
    }

    pub fn run<W>(&self, _own: &mut W, _others: &mut [W], _work: &(dyn Fn(&mut W) + Sync)) {
        match *self {}
    }
}

pub(crate) fn spawn_thread(_name: &str, _run: impl FnOnce()) -> io::Result<JoinHandle<()>> {
    let cause = "a loom model has no time to tick by, so call `tick` from one of its threads";
    Err(io::Error::new(io::ErrorKind::Unsupported, cause))
}

/// Catches nothing. Loom reports what it finds by panicking, as the user's assertions do, so a
/// contained panic would let a faulty model pass.
pub(crate) fn catch_unwind<R>(run: impl FnOnce() -> R) -> std::thread::Result<R> {
    Ok(run())
}

/// Whether a panic is ending the model. A `Drop` must then take no step: after a deadlock loom
/// would panic again, which aborts the process and loses the report.
pub(crate) fn has_model_failed() -> bool {
    std::thread::panicking()
}
