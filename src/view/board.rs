//! Publishes each tick to all readers at once, and wakes those who wait. Checked by loom.

use crate::contain::PanicLog;
use crate::signal::{Listener, Signal};
use crate::sync::{
    Arc, ArcSwap, AtomicBool, AtomicU64, Mutex, MutexGuard, Ordering, SegQueue, fence, lock,
};

/// Holds the latest frame `F`.
pub(crate) struct Board<F> {
    frame: ArcSwap<F>,
    /// Held to replace `frame`. Readers never take it: only a tick and a dispose meet here.
    latest: Mutex<Latest>,
    /// The latest tick whose frame and deltas are both out.
    announced: AtomicU64,
    ended: AtomicBool,
    /// Only readers who wait are here, so the others cost a tick nothing.
    waiting: SegQueue<Arc<Bell>>,
}

/// What is known of the latest frame.
#[derive(Default)]
struct Latest {
    tick: u64,
    /// Whether a dispose has emptied the frame.
    is_cleared: bool,
}

/// Wakes one reader.
pub(crate) struct Bell {
    signal: Arc<Signal>,
    /// The resolver's, which counts a waker's panic on whichever thread it is woken.
    pub panics: Arc<PanicLog>,
    is_queued: AtomicBool,
    is_closed: AtomicBool,
    /// The earliest tick that the reader has yet to be told of. No tick, until one includes it.
    next_tick: AtomicU64,
}

pub(crate) enum News {
    Tick(u64),
    Ended,
    /// Nothing yet. Wait on this, and ask again.
    Later(Listener),
}

impl<F> Board<F> {
    pub fn new(frame: F) -> Self {
        Self {
            frame: ArcSwap::new(Arc::new(frame)),
            latest: Mutex::new(Latest::default()),
            announced: AtomicU64::new(0),
            ended: AtomicBool::new(false),
            waiting: SegQueue::new(),
        }
    }

    /// Lock-free. `read` should be short, since it borrows one of arc-swap's few fast slots.
    #[inline]
    pub fn read<R>(&self, read: impl FnOnce(&F) -> R) -> R {
        read(&self.frame.load())
    }

    /// Whoever gets a delta finds its frame or a later one, and whoever is woken finds the delta.
    ///
    /// Returns false, and does nothing, if [`clear`](Self::clear) has taken this tick's number.
    pub fn publish(&self, tick: u64, frame: F, send_deltas: impl FnOnce()) -> bool {
        let mut latest = lock(&self.latest);
        if tick <= latest.tick {
            return false;
        }
        latest.tick = tick;
        self.replace_frame(frame, latest);
        send_deltas();
        // Release: pairs with the Acquire in `poll`, and covers the frame and the deltas.
        self.announced.store(tick, Ordering::Release);
        self.wake_waiting();
        true
    }

    /// Publishes an empty frame, once. It takes the next tick's number, so that no number ever
    /// stands for two frames.
    pub fn clear(&self, empty: impl FnOnce(u64) -> F) {
        let mut latest = lock(&self.latest);
        if latest.is_cleared {
            return;
        }
        latest.is_cleared = true;
        latest.tick += 1;
        self.replace_frame(empty(latest.tick), latest);
    }

    fn replace_frame(&self, frame: F, latest: MutexGuard<'_, Latest>) {
        let replaced = self.frame.swap(Arc::new(frame));
        // The old frame may hold the last reference to a payload, whose `Drop` must find no lock held.
        drop(latest);
        drop(replaced);
    }

    /// Ends every wait, now and later.
    pub fn end(&self) {
        // Release: pairs with the Acquire in `has_ended`, so that a reader sees all that led to the end.
        self.ended.store(true, Ordering::Release);
        self.wake_waiting();
    }

    fn wake_waiting(&self) {
        // Pairs with the fence in `news`: we see its bell in the queue, or it sees our store.
        fence(Ordering::SeqCst);
        // Counted first, or readers who wait again at once could keep us here.
        for _ in 0..self.waiting.len() {
            let Some(bell) = self.waiting.pop() else { break };
            bell.ring();
        }
    }

    /// Call it for each bell that is closed, so that they cannot pile up while no tick comes. A
    /// reader that this wakes simply waits again.
    pub fn prune(&self) {
        (0..2).filter_map(|_| self.waiting.pop()).for_each(|bell| bell.ring());
    }

    pub fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Acquire)
    }

    /// Reports each tick at most once per bell. Dropping `News::Later` loses nothing.
    pub fn news(&self, bell: &Arc<Bell>) -> News {
        self.poll(bell).unwrap_or_else(|| {
            let listener = bell.signal.listen();
            // Relaxed: see `Bell::ring`.
            if !bell.is_queued.swap(true, Ordering::Relaxed) {
                self.waiting.push(bell.clone());
            }
            // Pairs with the fence in `wake_waiting`: it sees our bell, or we see its store.
            fence(Ordering::SeqCst);
            self.poll(bell).unwrap_or(News::Later(listener))
        })
    }

    fn poll(&self, bell: &Bell) -> Option<News> {
        if bell.is_closed.load(Ordering::Acquire) || self.has_ended() {
            return Some(News::Ended);
        }
        let tick = self.announced.load(Ordering::Acquire);
        // Relaxed: `admit` came before the announcement that was just acquired.
        let is_news = bell.next_tick.fetch_max(tick + 1, Ordering::Relaxed) <= tick;
        is_news.then_some(News::Tick(tick))
    }
}

impl Bell {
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
        // A store would do, but loom does not order a store with the racing `fetch_max` in `poll`.
        self.next_tick.swap(tick, Ordering::Relaxed);
    }

    /// For a bell that was just taken from the queue.
    fn ring(&self) {
        // Relaxed: the signal's lock orders this with a reader, who listens and then sets the flag.
        // - If it listens before we notify, it is woken.
        // - If it listens after, it finds the flag cleared, and queues the bell again.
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
