//! Publishes each tick to all readers at once, and wakes those who wait. Checked by loom.

use super::views::StoredFrame;
use crate::contain::PanicLog;
use crate::signal::{Notified, Signal};
use crate::sync::{
    Arc, ArcSwap, AtomicBool, AtomicU64, Mutex, MutexGuard, Ordering, SegQueue, fence, lock,
};

/// Holds the latest frame.
pub(crate) struct Publisher<T> {
    frame: ArcSwap<StoredFrame<T>>,
    /// Held to replace `frame`. Readers never take it: only a tick and a dispose meet here.
    latest: Mutex<Latest>,
    /// The latest tick whose frame and deltas are both out.
    announced: AtomicU64,
    ended: AtomicBool,
    /// Only readers who wait are here, so the others cost a tick nothing.
    waiting: SegQueue<Arc<Waiter>>,
}

/// What is known of the latest frame.
#[derive(Default)]
struct Latest {
    tick: u64,
    /// Whether a dispose has emptied the frame.
    is_cleared: bool,
}

/// Wakes one reader, and remembers which tick it was last told of.
pub(crate) struct Waiter {
    signal: Arc<Signal>,
    /// The resolver's, which counts a waker's panic on whichever thread it is woken.
    pub panics: Arc<PanicLog>,
    is_queued: AtomicBool,
    is_closed: AtomicBool,
    /// The earliest tick that the reader has yet to be told of. No tick, until one includes it.
    next_tick: AtomicU64,
}

/// What a reader who waits is told.
pub(crate) enum Poll {
    Tick(u64),
    Ended,
    /// Nothing yet. Wait on this, and ask again.
    Pending(Notified),
}

impl<T> Publisher<T> {
    pub fn new() -> Self {
        Self {
            frame: ArcSwap::new(Arc::new(StoredFrame::empty(0))),
            latest: Mutex::new(Latest::default()),
            announced: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            waiting: SegQueue::new(),
        }
    }

    /// Lock-free. `read` should be short, since it borrows one of arc-swap's few fast slots.
    #[inline]
    pub fn read<R>(&self, read: impl FnOnce(&StoredFrame<T>) -> R) -> R {
        read(&self.frame.load())
    }

    /// Lock-free.
    #[inline]
    pub fn latest(&self) -> Arc<StoredFrame<T>> {
        self.frame.load_full()
    }

    /// Whoever gets a delta finds its frame or a later one, and whoever is woken finds the delta.
    ///
    /// Returns false, and does nothing, if [`clear`](Self::clear) has taken this tick's number.
    pub fn publish(&self, frame: StoredFrame<T>, send_deltas: impl FnOnce()) -> bool {
        let tick = frame.tick;
        let mut latest = lock(&self.latest);
        if tick <= latest.tick {
            return false;
        }
        latest.tick = tick;
        self.replace_frame(frame, latest);
        send_deltas();
        // Release: pairs with the Acquire in `check`, and covers the frame and the deltas.
        self.announced.store(tick, Ordering::Release);
        self.wake_waiting();
        true
    }

    /// Publishes an empty frame, once. It takes the next tick's number, so that no number ever
    /// stands for two frames.
    pub fn clear(&self) {
        let mut latest = lock(&self.latest);
        if latest.is_cleared {
            return;
        }
        latest.is_cleared = true;
        latest.tick += 1;
        self.replace_frame(StoredFrame::empty(latest.tick), latest);
    }

    fn replace_frame(&self, frame: StoredFrame<T>, latest: MutexGuard<'_, Latest>) {
        let replaced = self.frame.swap(Arc::new(frame));
        // The old frame may hold the last reference to a payload, whose `Drop` must find no lock
        // held.
        drop(latest);
        drop(replaced);
    }

    /// Ends every wait, now and later.
    pub fn end(&self) {
        // Release: pairs with the Acquire in `has_ended`, so that a reader sees all that led to the
        // end.
        self.ended.store(true, Ordering::Release);
        self.wake_waiting();
    }

    fn wake_waiting(&self) {
        // Pairs with the fence in `poll`: we see its waiter in the queue, or it sees our store.
        fence(Ordering::SeqCst);
        // Counted first, or readers who wait again at once could keep us here.
        for _ in 0..self.waiting.len() {
            let Some(waiter) = self.waiting.pop() else { break };
            waiter.wake();
        }
    }

    /// Call it for each waiter that is closed, so that they cannot pile up while no tick comes. A
    /// reader that this wakes simply waits again.
    pub fn prune(&self) {
        // Taking two for each one closed empties the queue faster than closed ones can join it.
        for _ in 0..2 {
            if let Some(pruned) = self.waiting.pop() {
                pruned.wake();
            }
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Acquire)
    }

    /// Reports each tick at most once per waiter. Dropping `Poll::Pending` loses nothing.
    pub fn poll(&self, waiter: &Arc<Waiter>) -> Poll {
        if let Some(ready) = self.check(waiter) {
            return ready;
        }
        let notified = waiter.signal.notified();
        // Relaxed: see `Waiter::wake`.
        let was_queued = waiter.is_queued.swap(true, Ordering::Relaxed);
        if !was_queued {
            self.waiting.push(waiter.clone());
        }
        // Pairs with the fence in `wake_waiting`: it sees our waiter, or we see its store.
        fence(Ordering::SeqCst);
        self.check(waiter).unwrap_or(Poll::Pending(notified))
    }

    fn check(&self, waiter: &Waiter) -> Option<Poll> {
        if waiter.is_closed.load(Ordering::Acquire) || self.has_ended() {
            return Some(Poll::Ended);
        }
        let tick = self.announced.load(Ordering::Acquire);
        // Relaxed: `admit` came before the announcement that was just acquired.
        let is_new = waiter.next_tick.fetch_max(tick + 1, Ordering::Relaxed) <= tick;
        if is_new { Some(Poll::Tick(tick)) } else { None }
    }
}

impl Waiter {
    pub fn new(panics: Arc<PanicLog>) -> Self {
        Self {
            signal: Arc::default(),
            panics,
            is_queued: AtomicBool::new(false),
            is_closed: AtomicBool::new(false),
            next_tick: AtomicU64::new(u64::MAX),
        }
    }

    /// Call it before publishing the first tick that includes this reader.
    pub fn admit(&self, tick: u64) {
        // A store would do, but loom does not order a store with the racing `fetch_max` in `check`.
        self.next_tick.swap(tick, Ordering::Relaxed);
    }

    /// For a waiter that was just taken from the queue.
    fn wake(&self) {
        // Relaxed: the signal's lock orders this with a reader, who takes a `Notified` and then
        // sets the flag.
        // - If it takes that before we notify, it is woken.
        // - If it takes that after, it finds the flag cleared, and queues the waiter again.
        // A store would do, but loom does not order a store with a racing swap.
        self.is_queued.swap(false, Ordering::Relaxed);
        self.signal.notify(&self.panics);
    }

    pub fn close(&self) {
        // Release: a reader that sees this without waiting also sees all that led to it. One that
        // waits is ordered by the signal's lock.
        self.is_closed.store(true, Ordering::Release);
        self.signal.notify(&self.panics);
    }
}
