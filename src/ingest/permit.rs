//! Lets a connection write without the structure lock for as long as its registration lasts.
//! Checked by loom.
//!
//! A batch that ends a registration ends its permit first, before any of its writes. A write under
//! the permit locks its shard, learns the open epoch, and only then asks whether the permit holds.
//! If it does, nobody can see that write as coming after the batch:
//!
//! 1. **A reader of the maps.** Say that it saw a write of the batch, and then read our entry
//!    without our write. Then it took the batch's shard lock after the permit ended, and ours before
//!    we did. So the locks show us the end.
//! 2. **A tick.** Say that we learned a later epoch than the batch's. The close that opened it took
//!    the structure lock after the batch, and released the word that we read. So the fence in
//!    [`holds_in_open_epoch`](Permit::holds_in_open_epoch) shows us the end.
//!
//! Neither case needs the flag itself to order anything, so it is `Relaxed`.

use crate::sync::{AtomicBool, Ordering, fence};

pub(crate) struct Permit {
    holds: AtomicBool,
}

impl Permit {
    pub(super) fn new(holds: bool) -> Self {
        Self { holds: AtomicBool::new(holds) }
    }

    /// Call it under the structure lock.
    pub(super) fn end(&self) {
        self.holds.store(false, Ordering::Relaxed);
    }

    /// Call it under the entry's shard lock. It is enough for a write that changes nothing.
    #[inline]
    pub(super) fn holds(&self) -> bool {
        self.holds.load(Ordering::Relaxed)
    }

    /// Call it under the entry's shard lock, after learning the open epoch.
    #[inline]
    pub(super) fn holds_in_open_epoch(&self) -> bool {
        // Acquire: pairs with the Release in `Epochs::close`, through the word that was just read.
        fence(Ordering::Acquire);
        self.holds()
    }
}
