//! The only door to concurrency primitives.
//!
//! An ordinary build takes them from `real`. With `--cfg loom` they come from `model`, which has
//! the same items made of loom's types, so loom checks the very code that ships. What both builds
//! share is here.

#[cfg(loom)]
mod model;
#[cfg(not(loom))]
mod real;

use std::sync::PoisonError;

#[cfg(loom)]
pub(crate) use model::*;
#[cfg(not(loom))]
pub(crate) use real::*;

pub(crate) use std::sync::atomic::Ordering;

// Loom's `Arc` has no `Weak` and holds no `dyn`, and each of its drops multiplies a model's orders.
// No promise rests on a reference count. No `OnceLock` is filled by code that takes a step.
pub(crate) use std::sync::{Arc, OnceLock, Weak};

pub(crate) use crossbeam_channel::TrySendError;

/// Atomics for counts and guesses. They order nothing, so loom need not explore them.
pub(crate) mod unordered {
    pub(crate) use std::sync::atomic::{AtomicU32, AtomicU64};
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
