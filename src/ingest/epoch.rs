//! Divides all writes into epochs, so that a tick sees a consistent prefix of them. Checked by loom.
//!
//! A write stamps its entry with the open epoch, read under the gate or the entry's shard lock. A tick
//! closes the epoch and then drains only what bears that stamp. If write A happens before write B,
//! A reads an epoch no later than B's, so a tick that takes B takes A.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use crate::sync::{AtomicU32, Mutex, MutexGuard, Ordering, lock};

/// 0 and 1 in turn, since only two epochs ever have undrained writes.
pub(super) type Epoch = u32;

/// The bit of [`Epochs`] that holds the open epoch.
const OPEN: u32 = 1;
/// The bit of [`Epochs`] that says that the open epoch has a write that was made without the gate.
const WRITTEN: u32 = 1 << 1;

/// The one word that writes outside the gate touch, on a cache line that the gate's mutexes do not
/// disturb. Its two bits change together, so a write always marks the epoch that it is stamped with.
#[repr(align(128))]
pub(crate) struct Epochs(AtomicU32);

impl Epochs {
    /// The stamp for a write. The caller holds the entry's shard lock.
    #[inline]
    pub(super) fn stamp(&self) -> Epoch {
        // Relaxed: a drain takes this shard's lock after `close` has changed the word.
        // - If the drain of this shard is still to come, it finds our entry. Either stamp is then right,
        //   since the drain takes the closed epoch and leaves the open one.
        // - If it is over, the lock shows us the change, and we read the open epoch.
        let mut word = self.0.load(Ordering::Relaxed);
        if word & WRITTEN == 0 {
            word = self.0.fetch_or(WRITTEN, Ordering::Relaxed);
        }
        word & OPEN
    }
}

/// The epochs, and the gate that guards `S` and every write that touches more than one value.
pub(crate) struct Handover<S> {
    pub epochs: Epochs,
    /// Writers queue here, so that a tick competes with at most one of them for `gate`.
    turnstile: Mutex<()>,
    gate: Mutex<Inside<S>>,
}

/// What the gate guards.
struct Inside<S> {
    /// A copy of the open epoch, which changes only under the gate.
    open: Epoch,
    /// Whether a holder of the gate has written in the open epoch.
    is_written: Cell<bool>,
    state: S,
}

/// While this is held the epoch stays open, so one tick sees all of the holder's writes.
pub(crate) struct Gate<'a, S> {
    inside: MutexGuard<'a, Inside<S>>,
    _turn: MutexGuard<'a, ()>,
}

/// An epoch that has ended. Every ledger written in it must be drained before the next is closed.
pub(crate) struct Closed {
    pub(super) epoch: Epoch,
}

impl<S> Handover<S> {
    pub fn new(state: S) -> Self {
        Self {
            epochs: Epochs(AtomicU32::new(0)),
            turnstile: Mutex::new(()),
            gate: Mutex::new(Inside { open: 0, is_written: Cell::new(false), state }),
        }
    }

    pub fn enter(&self) -> Gate<'_, S> {
        let _turn = lock(&self.turnstile);
        Gate { inside: lock(&self.gate), _turn }
    }

    /// Ends the open epoch, unless nothing was written in it. `read` sees `S` as it stood then.
    pub fn close<R>(&self, read: impl FnOnce(&mut S) -> R) -> Option<(Closed, R)> {
        let mut inside = lock(&self.gate);
        let epoch = inside.open;
        let next = epoch ^ OPEN;
        // Relaxed: a write that returned before this call has marked its epoch, so it is not missed.
        // One that races with this call marks whichever epoch it reads: see `Epochs::stamp`.
        let Epochs(word) = &self.epochs;
        if inside.is_written.take() {
            word.swap(next, Ordering::Relaxed);
        } else {
            word.compare_exchange(epoch | WRITTEN, next, Ordering::Relaxed, Ordering::Relaxed)
                .ok()?;
        }
        inside.open = next;
        Some((Closed { epoch }, read(&mut inside.state)))
    }
}

impl<S> Gate<'_, S> {
    /// The stamp for a write. The gate keeps the epoch open, so this needs no atomic.
    pub(super) fn stamp(&self) -> Epoch {
        self.inside.is_written.set(true);
        self.inside.open
    }
}

impl<S> Deref for Gate<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.inside.state
    }
}

impl<S> DerefMut for Gate<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.inside.state
    }
}
