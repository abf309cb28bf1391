//! What the stand-ins are made of.
//!
//! Loom switches threads only at the start of one of its own operations, and runs all of them on
//! one real thread. So the code that follows a step, up to the next, is atomic with that step.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};

use loom::sync::atomic::AtomicUsize;

/// A place where threads meet. Loom tries every order of the steps that are taken at one.
#[derive(Default)]
pub(super) struct Point(AtomicUsize);

impl Point {
    /// An `Acquire` step follows every earlier `Release` step here. A `Relaxed` one orders nothing.
    pub fn step(&self, ordering: Ordering) {
        if matches!(ordering, Ordering::Release | Ordering::AcqRel) {
            self.0.fetch_add(1, ordering);
        } else {
            // This exchange always fails. Loom would skip some orders of a plain load, and a write
            // would let the threads' fences order what the real type leaves unordered.
            let _ = self.0.compare_exchange(usize::MAX, 0, Ordering::Relaxed, ordering);
        }
    }
}

/// Contents that loom does not see, and whose use therefore orders nothing.
#[derive(Default)]
pub(super) struct Unseen<T>(Mutex<T>);

impl<T> Unseen<T> {
    pub fn new(contents: T) -> Self {
        Self(Mutex::new(contents))
    }

    /// Take no step while the guard lives, and so drop no user value.
    pub fn borrow(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A value on its way between two threads. Opening it follows sealing it, and nothing else.
pub(super) struct Parcel<T> {
    value: T,
    /// Not a `Point`: loom would count making an atomic as a write that races with its use.
    seal: loom::sync::Mutex<()>,
}

impl<T> Parcel<T> {
    /// This is a step, and so is [`open`](Self::open).
    pub fn seal(value: T) -> Self {
        let seal = loom::sync::Mutex::new(());
        drop(seal.lock());
        Self { value, seal }
    }

    pub fn open(self) -> T {
        drop(self.seal.lock());
        self.value
    }
}
