//! Divides all writes into epochs, so that a tick sees a consistent prefix of them. Checked by loom.
//!
//! A write stamps its entry with the open epoch, read inside the entry's shard lock. A tick closes
//! the epoch and then drains only what bears that stamp. If write A happens before write B, A reads
//! an epoch no later than B's, so a tick that takes B takes A.

use std::ops::{Deref, DerefMut};

use crate::sync::{AtomicBool, AtomicU32, Mutex, MutexGuard, Ordering, lock};

/// 0 and 1 in turn, since only two epochs ever have undrained writes.
pub(super) type Epoch = u32;

/// What every write touches, on a cache line that the gate's mutexes do not disturb.
#[repr(align(128))]
pub(crate) struct Epochs {
    open: AtomicU32,
    pending: AtomicBool,
}

impl Epochs {
    /// The stamp for a write. The caller holds the entry's shard lock.
    #[inline]
    pub(super) fn stamp(&self) -> Epoch {
        // Relaxed: a drain takes this shard's lock after `close` has changed both atomics. Either it
        // comes after us and finds our entry, or it came before and the lock shows us its changes.
        if !self.pending.load(Ordering::Relaxed) {
            self.keep_pending();
        }
        self.open.load(Ordering::Relaxed)
    }

    pub(super) fn keep_pending(&self) {
        // A store would do, but loom does not order a store with a racing swap. This runs once a tick.
        self.pending.swap(true, Ordering::Relaxed);
    }
}

/// The epochs, and the gate that guards `S` and every write that touches more than one value.
pub(crate) struct Handover<S> {
    pub epochs: Epochs,
    /// Writers queue here, so that a tick competes with at most one of them for `gate`.
    turnstile: Mutex<()>,
    gate: Mutex<S>,
}

/// While this is held the epoch stays open, so one tick sees all of the holder's writes.
pub(crate) struct Gate<'a, S> {
    pub(super) epochs: &'a Epochs,
    state: MutexGuard<'a, S>,
    _turn: MutexGuard<'a, ()>,
}

/// An epoch that has ended. Every ledger written in it must be drained before the next is closed.
pub(crate) struct Closed<'a> {
    pub(super) epochs: &'a Epochs,
    pub(super) epoch: Epoch,
}

impl<S> Handover<S> {
    pub fn new(state: S) -> Self {
        let epochs = Epochs { open: AtomicU32::new(0), pending: AtomicBool::new(false) };
        Self { epochs, turnstile: Mutex::new(()), gate: Mutex::new(state) }
    }

    pub fn enter(&self) -> Gate<'_, S> {
        let _turn = lock(&self.turnstile);
        Gate { epochs: &self.epochs, state: lock(&self.gate), _turn }
    }

    /// Ends the open epoch, unless nothing was written in it. `read` sees `S` as it stood then.
    pub fn close<R>(&self, read: impl FnOnce(&mut S) -> R) -> Option<(Closed<'_>, R)> {
        // Relaxed: a write that returned before this call set the flag before it. One that races
        // with this call may be missed whole, and leaves the flag set for the next.
        if !self.epochs.pending.swap(false, Ordering::Relaxed) {
            return None;
        }
        let mut state = lock(&self.gate);
        // Relaxed: see `stamp`.
        let epoch = self.epochs.open.fetch_xor(1, Ordering::Relaxed);
        Some((Closed { epochs: &self.epochs, epoch }, read(&mut state)))
    }
}

impl<S> Deref for Gate<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.state
    }
}

impl<S> DerefMut for Gate<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.state
    }
}
