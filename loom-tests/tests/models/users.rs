//! What the docs promise to those who write models of their own.

use std::time::Duration;

use opentelemetry::metrics::MeterProvider;
use purview::*;

use crate::actor_list::Counter;
use crate::support::*;

/// The coins that an entity ends with, after two threads have each run `add_one`.
fn coins_after(add_one: fn(&InterestManager<u32>)) -> u32 {
    let (manager, _resolver) = InterestManager::builder().build().unwrap();
    manager.update_entity(A, Entity::new(at(0), 0)).unwrap();
    let other = on_thread(&manager, add_one);
    add_one(&manager);
    other.join().unwrap();
    *manager.entity(A).unwrap().data()
}

#[test]
fn a_read_and_then_a_write_can_lose_an_update() {
    explore([1, 2], || {
        coins_after(|manager| {
            let coins = *manager.entity(A).unwrap().data();
            manager.set_entity_data(A, coins + 1).unwrap();
        })
    });
}

#[test]
fn modify_entity_loses_no_update() {
    explore([2], || {
        coins_after(|manager| {
            let add_one = |entity: Entity<u32>| entity.clone().with_data(entity.data() + 1);
            manager.modify_entity(A, add_one).unwrap();
        })
    });
}

#[test]
fn a_loop_that_waits_again_after_each_timeout_ends() {
    let waits: [fn(&Viewer) -> bool; 2] = [
        |viewer| viewer.wait(Duration::from_millis(5)).is_ok(),
        |viewer| viewer.deltas().recv_timeout(Duration::from_millis(5)).is_ok(),
    ];
    for wait in waits {
        explore([false, true], move || {
            let (manager, mut resolver, viewer) = world();
            manager.update_entity(A, Entity::at(at(0))).unwrap();
            let waiter = on_thread(&viewer, move |viewer| {
                let mut has_timed_out = false;
                while !wait(viewer) {
                    has_timed_out = true;
                }
                has_timed_out
            });
            resolver.tick();
            waiter.join().unwrap()
        });
    }
}

#[test]
fn three_timeouts_in_a_row_can_all_come_before_another_threads_next_step() {
    explore([0, 7], || {
        let (manager, _resolver, viewer) = world_with([A]);
        let writer = on_thread(&manager, |manager| manager.move_entity(A, at(7)).unwrap());
        for _ in 0..3 {
            assert!(viewer.deltas().recv_timeout(Duration::from_millis(5)).is_err());
        }
        let x = manager.entity(A).unwrap().position().x() as u8;
        writer.join().unwrap();
        x
    });
}

#[test]
fn only_the_thread_that_ticks_is_refused_a_wait() {
    explore([true], || {
        let (manager, mut resolver, viewer) = world();
        let own = manager.register_player(W, Player::default()).unwrap();
        let listener =
            move |_: &Event| assert_eq!(own.wait(FOREVER), Err(WaitError::WouldDeadlock));
        let _subscription = manager.on(EventKind::PlayerAdded, listener);
        let waiter = on_thread(&viewer, |viewer| viewer.wait(FOREVER));
        resolver.tick();
        waiter.join().unwrap() == Ok(1)
    });
}

#[test]
fn what_cannot_run_in_a_model_is_refused_with_what_to_do_instead() {
    loom::model(|| {
        let refusal = InterestManager::<()>::builder().workers(2).build().unwrap_err().to_string();
        assert!(
            refusal.contains("loom model") && refusal.contains("set `workers` to 1"),
            "{refusal}"
        );

        let refusal = world().1.spawn(Duration::from_millis(5)).unwrap_err();
        let text = refusal.to_string();
        assert!(text.contains("loom model") && text.contains("call `tick`"), "{text}");
        assert_eq!(refusal.into_inner().tick().tick(), 1);
    });
}

#[test]
#[should_panic(expected = "from a listener")]
fn an_assertion_in_a_listener_fails_the_model() {
    loom::model(|| {
        let (manager, mut resolver, _viewer) = world();
        let _subscription = manager.on(EventKind::PlayerAdded, |_| panic!("from a listener"));
        resolver.tick();
    });
}

#[test]
#[should_panic(expected = "deadlock")]
fn a_deadlock_fails_its_own_test_and_does_not_abort_the_others() {
    loom::model(|| {
        let (manager, _resolver, viewer) = world_with([A]);
        let _subscription = manager.on(EventKind::PlayerAdded, |_| ());
        let (list, _sweeper) = ActorList::<Counter>::new(1).unwrap();
        let _press = list.press(A, "use").unwrap();
        while viewer.wait(FOREVER).is_ok() {}
    });
}

/// Runs `model` on a model's first thread, with a third of its 32 KiB of stack already in use.
fn with_little_stack(model: fn()) {
    loom::model(move || {
        let in_use = [0_u8; 11 << 10];
        model();
        std::hint::black_box(&in_use);
    });
}

/// An unoptimised build copies a value into every frame that passes it on.
#[test]
fn what_a_model_holds_by_value_is_small() {
    assert!(size_of::<Resolver>() <= 1 << 10, "{}", size_of::<Resolver>());
    assert!(size_of::<Replicator>() <= 1 << 10, "{}", size_of::<Replicator>());
}

#[test]
fn the_managers_api_fits_in_a_models_stack() {
    with_little_stack(|| {
        let (manager, mut resolver) = manager_with_everything();
        let viewer = manager.register_player(V, Player::following(A).with_cap(2)).unwrap();
        assert!(viewer.view().is_empty());
        write_everything(&manager);
        assert_eq!(resolver.tick().enters(), 2);
        read_everything(&manager, &resolver, viewer);
        manager.dispose();
        assert_eq!(resolver.tick().players(), 0);
    });
}

fn manager_with_everything() -> (InterestManager, Box<Resolver>) {
    let chain = InterestChain::standard().rule(rule_fn("none", |_, _| None));
    let meter = opentelemetry::metrics::noop::NoopMeterProvider::new().meter("model");
    let (manager, resolver) =
        InterestManager::builder().chain(chain).meter(&meter).build().unwrap();
    (manager, Box::new(resolver))
}

fn write_everything(manager: &InterestManager) {
    manager.update_entity(A, Entity::at(at(0)).in_scene(SceneId(1))).unwrap();
    manager.update_entity(B, Entity::at(at(0)).child_of(A)).unwrap();
    manager.update_entity(C, Entity::at(at(5)).with_boost(1.0)).unwrap();
    manager.register_zone("square", Zone::circular(at(0), 9.0)).unwrap();
    manager
        .apply(Batch::new().subscribe_to_zone(V, "square").show(V, B).join_group(V, GroupId(1)))
        .unwrap();
    assert_eq!(manager.zones_at(at(1)), ["square"]);
}

fn read_everything(manager: &InterestManager, resolver: &Resolver, viewer: Viewer) {
    assert!(viewer.view().iter().map(|seen| seen.id()).eq([A, B]));
    assert_eq!(viewer.visibility_changes().map(change), Some((1, vec![], vec![1, 2])));
    assert_eq!((manager.observers(B), manager.visible_entities(V).unwrap().len()), (vec![V], 2));
    assert_eq!(resolver.explain(V, C).reason(), &Reason::Capped);
    assert_eq!(Replicator::new(viewer).next_packet(9, |_, _| 1).enters().len(), 2);
}

#[test]
fn a_sweep_fits_in_a_models_stack() {
    with_little_stack(|| {
        let rules =
            Interactions::<Counter>::new().on((), (), |rule| rule.effect(|a, _, ()| a.add(1)));
        let (list, mut sweeper) = ActorList::new(2).unwrap();
        list.spawn(A, Counter::default()).unwrap();
        list.spawn(B, Counter::default()).unwrap();
        assert_eq!(sweeper.step(&rules, &mut ()).fired(), 2);
        assert_eq!(list.snapshot().get(A).map(Counter::get), Some(1));
        assert_eq!(rules.resolve(&mut [Counter::default(), Counter::default()], &mut ()), 2);
    });
}
