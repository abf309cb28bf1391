//! Your code may call the manager, and may panic.

use std::sync::mpsc::channel;
use std::sync::{Arc, OnceLock};

use purview::*;

use crate::support::*;

#[test]
fn a_panicking_rule_hides_and_every_panic_is_counted_and_reported() {
    let touchy =
        rule_fn("touchy", |_, entity| if entity.id().0 % 2 == 0 { panic!("even") } else { None });
    let source = Source::standard().and(source_fn(|_, _| panic!("no source")));
    let (manager, mut resolver, v) =
        with_v(builder().chain(InterestChain::standard().rule(touchy).with_source(source)));
    (1..=4).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    manager.register_zone("bad", Zone::custom(|at| at.x() == 1.0 && panic!("no zone"))).unwrap();
    manager.subscribe_to_zone(V, "bad").unwrap();
    manager.on(EventKind::VisibilityChanged, |_| panic!("no listener")).detach();
    let (heard, reports) = channel();
    manager.on(EventKind::Panicked, move |event| heard.send(event.clone()).unwrap()).detach();

    assert_eq!((resolver.tick().panics(), manager.stats().panics(), v.sees()), (5, 5, vec![1, 3]));
    let text =
        |event| if let Event::Panicked(panic) = event { panic.to_string() } else { unreachable!() };
    let rule = "rule \"touchy\" panicked: even";
    let expected = [
        "a listener panicked: no listener",
        "a source panicked: no source",
        rule,
        "zone \"bad\" panicked: no zone",
    ];
    assert_eq!(reports.try_iter().map(text).collect::<Vec<_>>(), expected);
    assert_eq!(resolver.explain(V, EntityId(2)).reason(), &Reason::RulePanicked("touchy".into()));
}

#[test]
fn a_panic_names_the_least_pair_that_raised_it() {
    let touchy = rule_fn("touchy", |_, entity| (entity.id().0 > 2).then(|| panic!("no rule")));
    let picky = rule_fn("picky", |_, _| None).for_players(|player| player.id() == W && panic!());
    let source = Source::standard().and(source_fn(|_, _| panic!("no source")));
    let chain = InterestChain::standard().rule(touchy).rule(picky).with_source(source);
    let (manager, mut resolver, _v) = with_v(builder().chain(chain));
    manager.register_player(W, Player::at([-9.0, 0.0])).unwrap();
    for id in [5, 3, 1, 4] {
        manager.update_entity(EntityId(id), on_x(10.0 - id as f32)).unwrap();
    }
    manager.register_zone("bad", Zone::custom(|at| at.x() < 7.0 && panic!("no zone"))).unwrap();
    manager.subscribe_to_zone(V, "bad").unwrap();
    manager.on(EventKind::PlayerAdded, |_| panic!("no listener")).detach();
    let (heard, reports) = channel();
    manager.on(EventKind::Panicked, move |event| heard.send(event.clone()).unwrap()).detach();
    let mut tick = || {
        resolver.tick();
        let panics = reports.try_iter().map(|event| match event {
            Event::Panicked(panic) => panic,
            other => panic!("{other:?}"),
        });
        panics.collect::<Vec<_>>()
    };

    let first = tick();
    let pairs: Vec<_> =
        first.iter().map(|panic| (panic.origin(), panic.player(), panic.entity())).collect();
    let expected = [
        ("a listener", None, None),
        ("a source", Some(V), None),
        ("rule \"picky\"", Some(W), None),
        ("rule \"touchy\"", Some(V), Some(EntityId(3))),
        ("zone \"bad\"", None, Some(EntityId(4))),
    ];
    assert_eq!(pairs, expected);

    manager.remove_entity(EntityId(3)).unwrap();
    let again = tick().pop().unwrap();
    assert_eq!((again.entity(), &again), (Some(EntityId(4)), &first[3]));
    assert_eq!(again.to_string(), first[3].to_string());
}

struct OnDrop(Box<dyn Fn() + Send + Sync>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        (self.0)();
    }
}

#[test]
fn a_payload_that_panics_in_drop_does_not_end_the_tick() {
    let (manager, mut resolver) = InterestManager::builder().build().unwrap();
    for id in [1, 2] {
        manager
            .update_entity(
                EntityId(id),
                Entity::new([0.0, 0.0], OnDrop(Box::new(|| panic!("in drop")))),
            )
            .unwrap();
    }
    resolver.tick();
    manager.apply(Batch::new().remove_entity(EntityId(1)).remove_entity(EntityId(2))).unwrap();
    assert_eq!(resolver.tick().panics() + resolver.tick().panics(), 2);
}

#[test]
fn a_payload_may_call_the_manager_wherever_it_is_dropped() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver) = InterestManager::<OnDrop>::builder().build().unwrap();
    let (dropped, drops) = channel();
    let payload = || {
        let (manager, dropped) = (manager.clone(), dropped.clone());
        // These take the structure lock and a shard lock, so under either they would hang.
        OnDrop(Box::new(move || {
            dropped.send((manager.stats().entities(), manager.move_entity(E, [3.0, 3.0]))).unwrap()
        }))
    };
    let entity = || Entity::new([0.0, 0.0], payload());
    manager.register_player(V, Player::at([0.0, 0.0])).unwrap();
    for ticks_between in [0, 1] {
        let writes: [&dyn Fn() -> Result<()>; 6] = [
            &|| manager.update_entity(E, entity()),
            &|| manager.update_entity(E, entity()),
            &|| manager.set_entity_data(E, payload()),
            &|| manager.modify_entity(E, |entity| entity.with_data(payload())),
            &|| {
                manager
                    .apply(Batch::new().update_entity(E, entity()).set_entity_data(E, payload()))
                    .map(drop)
            },
            &|| manager.remove_entity(E).map(drop),
        ];
        for write in writes {
            write().unwrap();
            (0..ticks_between).for_each(|_| _ = resolver.tick());
        }
    }
    manager.update_entity(E, entity()).unwrap();
    manager.dispose();
    resolver.tick();
    assert_eq!(drops.try_iter().count(), 13);
}

#[test]
fn the_resolvers_thread_refuses_to_wait_for_itself() {
    let _watchdog = Watchdog::start();
    let (manager, resolver, v) = with_v(builder());
    let running = Arc::new(std::sync::Mutex::new(Some(
        resolver.spawn(std::time::Duration::from_millis(1)).unwrap(),
    )));
    let (inner, results) = (manager.clone(), Arc::new(OnceLock::new()));
    let (outcome, (done, finished)) = (results.clone(), channel());
    manager
        .on(EventKind::EntityAdded, move |_| {
            let running = running.lock().unwrap().take().unwrap();
            let kinds =
                [running.call(|_| ()).unwrap_err().kind(), running.stop().unwrap_err().kind()];
            outcome.set((kinds, v.viewer.wait(PATIENCE))).unwrap();
            inner.dispose();
            done.send(()).unwrap();
        })
        .detach();
    manager.update_entity(E, on_x(1.0)).unwrap();
    finished.recv_timeout(PATIENCE).unwrap();
    assert_eq!(
        results.get(),
        Some(&([ErrorKind::WouldDeadlock; 2], Err(WaitError::WouldDeadlock)))
    );
}

#[test]
fn a_resolver_that_is_dropped_on_its_own_thread_contains_what_it_drops() {
    let _watchdog = Watchdog::start();
    let [in_rule, in_clock] = [(); 2].map(|()| OnDrop(Box::new(|| panic!("in drop"))));
    let rule = rule_fn("armed", move |_, _| std::hint::black_box((&in_rule, None)).1);
    let clock = move || std::hint::black_box((&in_clock, std::time::Duration::ZERO)).1;
    let settings = builder().chain(InterestChain::standard().rule(rule)).clock(clock);
    let (manager, resolver, _v) = with_v(settings);
    let running = resolver.spawn(PATIENCE).unwrap();
    running.caller().call(move |_| drop(running)).unwrap();
    while manager.stats().panics() < 2 {
        std::thread::yield_now();
    }
    assert_eq!(manager.stats().panics(), 2);
}
