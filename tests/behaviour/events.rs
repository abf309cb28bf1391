//! Listeners.

use std::sync::mpsc::{Receiver, channel};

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
