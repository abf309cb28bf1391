//! Divides all writes into epochs, so that a tick sees a consistent prefix of them. Checked by
//! loom.
//!
//! One epoch is *open* at a time, and a write labels its entry with it. A tick *closes* that epoch,
//! which opens the next, and then *drains* the entries that bear the closed one.
//!
//! ```text
//! writers    A     B         C     D          A and B are in epoch 0, C and D in epoch 1
//! tick                close ── drain ──►      takes A and B, even where C has overwritten A
//! ```
//!
//! A writer learns the open epoch in one of two ways:
//!
//! - Under the *structure lock*, which `close` takes too. The epoch then stays open for as long as
//!   the lock is held, so one tick sees all of the holder's writes.
//! - From an atomic word, under the shard lock of its one entry. Moves go this way.
//!
//! If write A happens before write B, then B's epoch is A's or a later one, so a tick that takes B
//! takes A. The cases are listed beside the atomic's two uses, in `begin_write` and `close`.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use crate::sync::{AtomicU32, Mutex, MutexGuard, Ordering, lock};

/// 0 and 1 in turn, since only two epochs ever have undrained writes.
pub(super) type Epoch = u32;

/// The bit of the atomic word that holds the open epoch.
const OPEN: u32 = 1;
/// The bit of the atomic word that says that the open epoch has a write made under a shard lock
/// alone. A tick that finds no write of either kind has nothing to do.
const WRITTEN: u32 = 1 << 1;

/// Its two bits share a word so that they change together: a write always marks the very epoch that
/// it learns. Every move reads it, so it has a cache line that the mutexes do not disturb.
#[repr(align(128))]
struct Word(AtomicU32);

/// The open epoch, and the structure lock. That lock guards an `S`, and every write that touches
/// more than one entry or that adds or removes one.
pub(super) struct Epochs<S> {
    word: Word,
    /// Writers queue here first, so that a tick competes with at most one for `structure_lock`.
    writers_queue: Mutex<()>,
    structure_lock: Mutex<Locked<S>>,
}

/// What the structure lock guards.
struct Locked<S> {
    /// A copy of the word's epoch, which changes only under this lock.
    open: Epoch,
    /// Whether a holder of this lock has written in the open epoch.
    is_written: Cell<bool>,
    state: S,
}

/// A writer's hold on the structure lock.
pub(super) struct StructureGuard<'a, S> {
    locked: MutexGuard<'a, Locked<S>>,
    _turn: Option<MutexGuard<'a, ()>>,
}

/// An epoch that has ended. Every map written in it must be drained before the next is closed.
#[derive(Clone, Copy)]
pub(crate) struct ClosedEpoch(pub(super) Epoch);

/// Tells a write which epoch it is in, and notes that this epoch has work for a tick.
pub(super) trait OpenEpoch {
    /// Call it just before a change, with the lock held that guards what is changed.
    fn begin_write(&self) -> Epoch;
}

impl<S> OpenEpoch for Epochs<S> {
    #[inline]
    fn begin_write(&self) -> Epoch {
        // Relaxed is enough, because a drain takes our shard's lock after `close` has changed the
        // word. Take a `close` of epoch 0 that races with us:
        //
        // 1. We learn epoch 0. The drain has not yet had our shard, or its lock would have shown us
        //    the new word. So it comes after us and takes our entry. That holds even if the word
        //    that we read was already stale. If `close` missed our WRITTEN and gave up, the epoch
        //    stays open and marked, for the next tick.
        // 2. We learn epoch 1. The drain leaves our entry, whether it comes before us or after, and
        //    WRITTEN is set for epoch 1, so the next tick takes it.
        // 3. We load epoch 0 without WRITTEN, and then `close` changes the word. `fetch_or` acts on
        //    the latest value, so it marks and returns epoch 1, which is case 2. A plain store
        //    would put epoch 0 back.
        //
        // The word cannot be two closes old, since the drain between them locked our shard. And a
        // write that happens after ours cannot learn an earlier epoch: two reads of one atomic
        // never go back in time, and the copy under the structure lock changes along with the word.
        let Word(atomic) = &self.word;
        let mut word = atomic.load(Ordering::Relaxed);
        if word & WRITTEN == 0 {
            word = atomic.fetch_or(WRITTEN, Ordering::Relaxed);
        }
        word & OPEN
    }
}

impl<S> OpenEpoch for StructureGuard<'_, S> {
    fn begin_write(&self) -> Epoch {
        self.locked.is_written.set(true);
        self.locked.open
    }
}

impl<S> Epochs<S> {
    pub fn new(state: S) -> Self {
        Self {
            word: Word(AtomicU32::new(0)),
            writers_queue: Mutex::new(()),
            structure_lock: Mutex::new(Locked { open: 0, is_written: Cell::new(false), state }),
        }
    }

    pub fn lock_structure(&self) -> StructureGuard<'_, S> {
        let turn = lock(&self.writers_queue);
        StructureGuard { locked: lock(&self.structure_lock), _turn: Some(turn) }
    }

    /// For the tick's own writes, which must not queue behind every writer.
    #[cfg(feature = "cluster")]
    pub fn lock_structure_out_of_turn(&self) -> StructureGuard<'_, S> {
        StructureGuard { locked: lock(&self.structure_lock), _turn: None }
    }

    /// Ends the open epoch, unless nothing was written in it. `read` sees `S` as it stood then.
    pub fn close<R>(&self, read: impl FnOnce(&mut S) -> R) -> Option<(ClosedEpoch, R)> {
        let mut locked = lock(&self.structure_lock);
        let epoch = locked.open;
        let next = epoch ^ OPEN;
        // Relaxed is enough, because the entries themselves are ordered by their shards' locks. The
        // word only has to tell whether to drain:
        //
        // 1. A write under the structure lock set `is_written`, and the lock shows us that.
        // 2. A write under a shard lock that returned before this call has set WRITTEN, or found it
        //    set. It happens before us, so the exchange cannot read an older word.
        // 3. A write that races with this call marks whichever epoch it learns: see `begin_write`.
        //    If that is this epoch and we miss the mark, we leave the word alone and lose nothing.
        let Word(atomic) = &self.word;
        if locked.is_written.take() {
            // Release is only for permits, which end in just such an epoch: see `permit`. A store
            // would do, but loom does not order a store with a racing `fetch_or`.
            atomic.swap(next, Ordering::Release);
        } else {
            let written = epoch | WRITTEN;
            if atomic.compare_exchange(written, next, Ordering::Relaxed, Ordering::Relaxed).is_err()
            {
                return None;
            }
        }
        locked.open = next;
        Some((ClosedEpoch(epoch), read(&mut locked.state)))
    }
}

impl<S> Deref for StructureGuard<'_, S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.locked.state
    }
}

impl<S> DerefMut for StructureGuard<'_, S> {
    fn deref_mut(&mut self) -> &mut S {
        &mut self.locked.state
    }
}
