//! A task's waker is user code: it may panic, and may call back.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use purview::*;

use crate::support::*;

struct OnWake(Box<dyn Fn() + Send + Sync>);

impl Wake for OnWake {
    fn wake(self: Arc<Self>) {
        (self.0)();
    }
}

pub fn waker(on_wake: impl Fn() + Send + Sync + 'static) -> Waker {
    Arc::new(OnWake(Box::new(on_wake))).into()
}

/// A waker, and how often it has been woken.
fn counting_waker() -> (Waker, Arc<AtomicUsize>) {
    let wakes = Arc::new(AtomicUsize::new(0));
    let counter = wakes.clone();
    (waker(move || _ = counter.fetch_add(1, Ordering::Relaxed)), wakes)
}

#[test]
fn a_waker_that_panics_in_a_tick_is_counted_and_everyone_else_is_woken() {
    let (manager, mut resolver, v) = with_v(builder());
    let w = manager.register_player(W, Player::default()).unwrap();
    let (good, wakes) = counting_waker();
    let bad = waker(|| panic!("no wake"));
    let (mut first, mut second, mut third) =
        (pin!(v.viewer.changed()), pin!(v.viewer.changed()), pin!(w.changed()));
    assert!(first.as_mut().poll(&mut Context::from_waker(&bad)).is_pending());
    assert!(second.as_mut().poll(&mut Context::from_waker(&good)).is_pending());
    assert!(third.as_mut().poll(&mut Context::from_waker(&good)).is_pending());
    let (heard, reports) = std::sync::mpsc::channel();
    manager.on(EventKind::Panicked, move |event| heard.send(event.clone()).unwrap()).detach();

    assert_eq!(resolver.tick().panics(), 1);
    assert_eq!(wakes.load(Ordering::Relaxed), 2);
    assert_eq!(first.poll(&mut Context::from_waker(&bad)), Poll::Ready(Ok(1)));
    let Ok(Event::Panicked(panic)) = reports.try_recv() else { panic!("nothing was reported") };
    assert_eq!(panic.to_string(), "a waker panicked: no wake");
    assert_eq!(resolver.tick().panics(), 0);
}

#[test]
fn a_waker_that_panics_at_any_kind_of_end_is_counted() {
    let _watchdog = Watchdog::start();
    for end in ENDS_OF_V {
        let (manager, resolver, v) = with_v(builder());
        let bad = waker(|| panic!("no wake"));
        let mut changed = pin!(v.viewer.changed());
        assert!(changed.as_mut().poll(&mut Context::from_waker(&bad)).is_pending());

        let mut resolver = Some(resolver);
        end(&manager, &mut resolver);
        assert_eq!(manager.stats().panics(), 1);
        assert_eq!(
            changed.poll(&mut Context::from_waker(&bad)),
            Poll::Ready(Err(WaitError::Ended))
        );
    }
}

#[test]
fn a_waker_runs_under_no_lock() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    // Ending the player wakes its waiters, so this would hang under the lock that a wake takes.
    let log_out = waker(move || _ = manager.unregister_player(V));
    let mut changed = pin!(v.viewer.changed());
    assert!(changed.as_mut().poll(&mut Context::from_waker(&log_out)).is_pending());
    assert_eq!(resolver.tick().panics(), 0);
    assert_eq!(v.viewer.wait(Duration::ZERO), Err(WaitError::Ended));
}

#[test]
fn only_a_waits_latest_waker_is_kept_and_a_cancelled_wait_keeps_none() {
    let (_manager, mut resolver, v) = with_v(builder());
    let wakers = [(); 3].map(|()| counting_waker());
    let mut changed = pin!(v.viewer.changed());
    for (waker, _) in &wakers[..2] {
        assert!(changed.as_mut().poll(&mut Context::from_waker(waker)).is_pending());
    }
    assert!(pin!(v.viewer.changed()).poll(&mut Context::from_waker(&wakers[2].0)).is_pending());

    resolver.tick();
    assert_eq!(wakers.map(|(_, wakes)| wakes.load(Ordering::Relaxed)), [0, 1, 0]);
}
