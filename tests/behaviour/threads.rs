//! Waiting, the resolver's thread, and the end.

use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use purview::*;

use crate::support::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn wait_reports_each_newer_tick_once() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    assert_eq!(v.viewer.wait(Duration::ZERO), Err(WaitError::TimedOut));
    (0..3).for_each(|_| _ = resolver.tick());
    let w = manager.register_player(W, Player::default()).unwrap();
    assert_eq!(
        [&v.viewer, &v.viewer, &w].map(|viewer| viewer.wait(Duration::ZERO).ok()),
        [Some(3), None, None]
    );
    resolver.tick();
    assert_eq!(w.wait(Duration::MAX), Ok(4));
}

#[test]
fn changed_is_cancel_safe_and_needs_no_runtime() {
    let (_manager, mut resolver, v) = with_v(builder());
    let context = &mut Context::from_waker(Waker::noop());
    {
        let mut cancelled = pin!(v.viewer.changed());
        assert!(cancelled.as_mut().poll(context).is_pending());
        resolver.tick();
    }
    assert_eq!(pin!(v.viewer.changed()).poll(context), Poll::Ready(Ok(1)));
}

#[tokio::test]
async fn a_task_is_woken_by_ticks_and_by_the_end() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, v) = with_v(builder());
    let _running = resolver.spawn(Duration::from_millis(1)).unwrap();
    let reader = tokio::spawn(async move {
        while v.viewer.changed().await? < 20 {}
        manager.unregister_player(V).unwrap();
        v.viewer.changed().await
    });
    assert_eq!(
        tokio::time::timeout(PATIENCE, reader).await.unwrap().unwrap(),
        Err(WaitError::Ended)
    );
}

#[test]
fn every_kind_of_end_wakes_a_waiter_and_closes_its_channel() {
    let _watchdog = Watchdog::start();
    for end in ENDS_OF_V {
        let (manager, resolver, v) = with_v(builder());
        let mut resolver = Some(resolver);
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| v.viewer.wait(PATIENCE));
            end(&manager, &mut resolver);
            assert_eq!(waiter.join().unwrap(), Err(WaitError::Ended));
        });
        assert!(v.viewer.deltas().try_recv().unwrap_err().is_disconnected());
    }
}

#[test]
fn stop_applies_the_last_writes_and_gives_the_resolver_back() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, v) = with_v(builder());
    let refused = resolver.spawn(Duration::ZERO).unwrap_err();
    assert_eq!(refused.error().kind(), ErrorKind::InvalidConfig);
    let running = refused.into_inner().spawn(HOUR).unwrap();
    assert_eq!(v.viewer.wait(PATIENCE), Ok(1));

    let caller = running.caller();
    let name = std::thread::scope(|scope| {
        scope.spawn(|| caller.call(|_| std::thread::current().name().map(String::from))).join()
    });
    assert_eq!(name.unwrap().unwrap().unwrap(), "purview-resolver");
    assert_eq!(running.call(|_| panic!("oops")).unwrap_err().to_string(), "a call panicked: oops");

    manager.update_entity(E, on_x(1.0)).unwrap();
    let mut resolver = running.stop().unwrap();
    assert_eq!((v.sees(), resolver.tick().tick()), (vec![E.0], 3));
    assert_eq!(caller.call(|_| ()).unwrap_err().kind(), ErrorKind::Closed);
}

#[test]
fn dispose_empties_everything_ends_the_thread_and_refuses_writes() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, v) = with_v(builder());
    manager
        .apply(
            Batch::new()
                .update_entity(E, on_x(1.0))
                .show(V, E)
                .register_zone("a", Zone::custom(|_| true)),
        )
        .unwrap();
    let running = resolver.spawn(HOUR).unwrap();
    v.viewer.wait(PATIENCE).unwrap();
    manager.dispose();
    manager.dispose();

    let stats = manager.stats();
    assert_eq!((stats.entities(), stats.players(), stats.zones(), stats.overrides()), (0, 0, 0, 0));
    assert!(v.sees().is_empty() && manager.entity(E).is_none() && manager.zones().is_empty());
    let writes = [
        manager.update_entity(E, on_x(1.0)),
        manager.move_entity(E, [0.0, 0.0]),
        manager.modify_entity(E, |e| e),
        manager.set_cap(V, 1),
        running.call(|_| ()),
    ];
    assert_eq!(writes.map(|result| result.unwrap_err().kind()), [ErrorKind::Closed; 5]);
    assert_eq!(running.stop().unwrap().world().entities().count(), 0);
}

#[test]
fn a_player_who_joins_after_the_resolver_has_gone_is_told_so() {
    let _watchdog = Watchdog::start();
    let (manager, _) = builder().build().unwrap();
    let viewer = manager.register_player(V, Player::default()).unwrap();
    assert_eq!(viewer.wait(PATIENCE), Err(WaitError::Ended));
    assert!(viewer.deltas().try_recv().unwrap_err().is_disconnected());
}

#[test]
fn a_dropped_viewer_holds_no_payload_and_is_not_counted_as_behind() {
    let (manager, mut resolver) = InterestManager::builder().delta_capacity(1).build().unwrap();
    let (viewer, payload) =
        (manager.register_player(V, Player::at([0.0, 0.0])).unwrap(), std::sync::Arc::new(()));
    let mut respawn = || {
        manager
            .apply(
                Batch::new()
                    .remove_entity(E)
                    .update_entity(E, Entity::new([0.0, 0.0], payload.clone())),
            )
            .unwrap();
        resolver.tick().coalesced()
    };
    assert_eq!([respawn(), respawn()], [0, 1]);
    drop(viewer);
    assert_eq!([respawn(), respawn()], [0, 0]);
    manager.remove_entity(E).unwrap();
    (0..2).for_each(|_| _ = resolver.tick());
    assert_eq!(std::sync::Arc::strong_count(&payload), 1);
}
