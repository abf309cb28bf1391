//! Listeners.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use purview::*;

use crate::support::Change::{Enter, Exit};
use crate::support::*;

fn listen(manager: &InterestManager, kind: EventKind) -> (Subscription, Receiver<Event>) {
    let (heard, events) = channel();
    (manager.on(kind, move |event| heard.send(event.clone()).unwrap()), events)
}

#[test]
fn a_listener_may_write_and_read() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, mut v) = with_v(builder());
    let (inner, (saw, seen)) = (manager.clone(), channel());
    let _subscription = manager.on(EventKind::VisibilityChanged, move |_| {
        inner.remove_entity(E).unwrap();
        inner.update_player_position(V, [1.0, 1.0]).unwrap();
        saw.send(ids(&inner.visible_entities(V).unwrap())).unwrap();
    });
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    assert_eq!((v.read(), seen.try_recv()), (vec![Enter(E.0)], Ok(vec![E.0])));
    resolver.tick();
    assert_eq!(v.read(), [Exit(E.0, ExitReason::Removed)]);
}

#[test]
fn off_and_drop_unsubscribe_and_detach_does_not() {
    let (manager, mut resolver, _v) = with_v(builder());
    let [(off, a), (dropped, b), (detached, c)] =
        [(); 3].map(|()| listen(&manager, EventKind::EntityAdded));
    off.off();
    drop(dropped);
    detached.detach();
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    assert_eq!([a, b, c].map(|events| events.try_iter().count()), [0, 0, 1]);
}

#[test]
fn each_event_goes_to_the_listeners_of_its_kind_in_the_order_that_they_subscribed() {
    let (manager, mut resolver, _v) = with_v(builder());
    let (heard, calls) = channel();
    let subscribe = |name: char, kind| {
        let heard = heard.clone();
        manager.on(kind, move |event| heard.send((name, event.clone())).unwrap())
    };
    let dropped = subscribe('a', EventKind::EntityAdded);
    let _b = subscribe('b', EventKind::PlayerAdded);
    let _c = subscribe('c', EventKind::EntityAdded);
    let _d = subscribe('d', EventKind::EntityAdded);
    drop(dropped);
    manager.update_entity(EntityId(1), on_x(1.0)).unwrap();
    manager.update_entity(EntityId(2), on_x(1.0)).unwrap();
    resolver.tick();

    let added = |name, id| (name, Event::EntityAdded(EntityId(id)));
    assert_eq!(
        calls.try_iter().collect::<Vec<_>>(),
        [added('c', 1), added('d', 1), added('c', 2), added('d', 2), ('b', Event::PlayerAdded(V))]
    );
}

#[test]
fn a_listener_that_subscribes_during_a_tick_hears_from_the_next() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, _v) = with_v(builder());
    let (_early, early) = listen(&manager, EventKind::FirstObserver);
    let (subscribed, late) = channel();
    let inner = manager.clone();
    let _subscriber = manager.on(EventKind::PlayerAdded, move |_| {
        subscribed.send(listen(&inner, EventKind::FirstObserver)).unwrap();
    });
    for id in [1, 2] {
        manager.update_entity(EntityId(id), on_x(1.0)).unwrap();
        resolver.tick();
    }

    let (_late, late) = late.try_recv().unwrap();
    assert_eq!(early.try_iter().count(), 2);
    assert_eq!(late.try_iter().collect::<Vec<_>>(), [Event::FirstObserver(EntityId(2))]);
}

/// A tick that took hold of every listener would pay for each, and would keep this one alive.
#[test]
fn a_tick_does_not_hold_the_listeners_of_a_kind_that_does_not_fire() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, _v) = with_v(builder());
    let token = Arc::new(());
    let weak_token = Arc::downgrade(&token);
    let idle = manager.on(EventKind::PlayerRemoved, move |_| drop(token.clone()));
    let idle = Mutex::new(Some(idle));
    let (counted, holders) = channel();
    let _dropper = manager.on(EventKind::PlayerAdded, move |_| {
        *idle.lock().unwrap() = None;
        counted.send(weak_token.strong_count()).unwrap();
    });
    resolver.tick();
    assert_eq!(holders.try_recv(), Ok(0));
}

#[test]
fn a_listener_that_is_dropped_may_subscribe() {
    struct SubscribesWhenDropped(InterestManager);

    impl Drop for SubscribesWhenDropped {
        fn drop(&mut self) {
            self.0.on(EventKind::EntityAdded, |_| ()).off();
        }
    }

    let _watchdog = Watchdog::start();
    let (manager, _resolver, _v) = with_v(builder());
    let subscribe = || {
        let held = SubscribesWhenDropped(manager.clone());
        manager.on(EventKind::EntityAdded, move |_| _ = std::hint::black_box(&held))
    };
    subscribe().off();
    subscribe().detach();
    manager.dispose();
    subscribe().detach();
}

#[test]
fn subscriptions_are_reported_as_they_begin_and_end() {
    let (manager, mut resolver, _v) = with_v(builder());
    let (_began, began) = listen(&manager, EventKind::PlayerSubscribed);
    let (_ended, ended) = listen(&manager, EventKind::PlayerUnsubscribed);
    for zone in ["b", "a"] {
        manager.register_zone(zone, Zone::circular([0.0, 0.0], 1.0)).unwrap();
        manager.subscribe_to_zone(V, zone).unwrap();
    }
    resolver.tick();
    manager.unregister_zone("b").unwrap();
    resolver.tick();
    manager.unregister_player(V).unwrap();
    resolver.tick();
    let zone = |event| match event {
        Event::PlayerSubscribed { player: V, zone, .. }
        | Event::PlayerUnsubscribed { player: V, zone, .. } => zone,
        other => panic!("{other:?}"),
    };
    assert_eq!(
        began.try_iter().chain(ended.try_iter()).map(zone).collect::<Vec<_>>(),
        ["a", "b", "b", "a"]
    );
}

#[test]
fn visibility_changes_are_reported_though_the_channel_is_full() {
    let (manager, mut resolver, _v) = with_v(builder().delta_capacity(1));
    let (_subscription, events) = listen(&manager, EventKind::VisibilityChanged);
    for id in 1..=4 {
        manager
            .apply(
                Batch::new().remove_entity(EntityId(id - 1)).update_entity(EntityId(id), on_x(1.0)),
            )
            .unwrap();
        resolver.tick();
    }
    let Some(Event::VisibilityChanged { player, exited, entered, .. }) = events.try_iter().nth(3)
    else {
        panic!()
    };
    assert_eq!((player, exited, entered), (V, vec![EntityId(3)], vec![EntityId(4)]));
}

#[test]
fn a_player_that_goes_says_what_it_last_saw_before_its_successor_sees_anything() {
    let (manager, mut resolver, _v) = with_v(builder());
    manager.update_entity(E, on_x(1.0)).unwrap();
    manager.update_entity(EntityId(11), on_x(0.0).child_of(E)).unwrap();
    resolver.tick();
    let (heard, events) = channel();
    for kind in [EventKind::VisibilityChanged, EventKind::PlayerAdded, EventKind::PlayerRemoved] {
        let heard = heard.clone();
        manager.on(kind, move |event| heard.send(format!("{event:?}")).unwrap()).detach();
    }
    let mut tick = || {
        resolver.tick();
        events.try_iter().collect::<Vec<_>>()
    };

    manager.remove_entity(EntityId(11)).unwrap();
    manager.replace_player(V, Player::at([0.0, 0.0])).unwrap();
    let expected = [
        "PlayerRemoved { player: PlayerId(1), last_seen: [EntityId(11), EntityId(10)] }",
        "PlayerAdded(PlayerId(1))",
        "VisibilityChanged { player: PlayerId(1), exited: [], entered: [EntityId(10)] }",
    ];
    assert_eq!(tick(), expected);

    // W comes and goes between two ticks, and so causes nothing.
    manager.register_player(W, Player::at([0.0, 0.0])).unwrap();
    manager.apply(Batch::new().unregister_player(V).unregister_player(W)).unwrap();
    assert_eq!(tick(), ["PlayerRemoved { player: PlayerId(1), last_seen: [EntityId(10)] }"]);
}

#[test]
fn the_kinds_of_event_keep_their_numbers() {
    use EventKind::*;
    let kinds = [
        EntityRemoved,
        EntityAdded,
        PlayerUnsubscribed,
        PlayerSubscribed,
        VisibilityChanged,
        LastObserver,
        FirstObserver,
        Panicked,
        PlayerRemoved,
        PlayerAdded,
    ];
    assert!(kinds.map(|kind| kind as usize).into_iter().eq(0..10));
}
