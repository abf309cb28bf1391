//! A tick number names one view, through a dispose too.

use std::collections::BTreeMap;

use purview::*;

use crate::support::*;

#[test]
fn the_empty_view_of_a_dispose_has_a_number_of_its_own() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    let numbered = || (v.viewer.view().tick(), v.sees());
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    assert_eq!(numbered(), (1, vec![E.0]));

    for _ in 0..2 {
        manager.dispose();
        assert_eq!(numbered(), (2, vec![]));
    }
    for tick in 2..=3 {
        assert_eq!(resolver.tick().tick(), tick);
        assert_eq!(numbered(), (tick, vec![]));
    }
}

#[test]
fn a_tick_that_a_dispose_overtakes_publishes_nothing() {
    let _watchdog = Watchdog::start();
    let disposer = std::sync::Arc::new(std::sync::OnceLock::<InterestManager>::new());
    let armed = disposer.clone();
    let dispose_mid_tick = rule_fn("dispose", move |_, _| {
        armed.get()?.dispose();
        None
    });
    let (manager, mut resolver, mut v) =
        with_v(builder().chain(InterestChain::standard().rule(dispose_mid_tick)));
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    v.read();

    disposer.set(manager.clone()).unwrap();
    manager.update_entity(EntityId(11), on_x(1.0)).unwrap();
    resolver.tick();
    assert_eq!((v.viewer.view().tick(), v.sees(), v.read()), (2, vec![], vec![]));
}

#[test]
fn a_reader_that_races_a_dispose_finds_one_view_for_each_number() {
    let _watchdog = Watchdog::start();
    for _ in 0..200 {
        let (manager, resolver, v) = with_v(builder());
        manager.update_entity(E, on_x(1.0)).unwrap();
        let _running = resolver.spawn(std::time::Duration::from_micros(1)).unwrap();
        v.viewer.wait(PATIENCE).unwrap();

        let mut lengths = BTreeMap::new();
        let mut look = || {
            let view = v.viewer.view();
            assert_eq!(*lengths.entry(view.tick()).or_insert(view.len()), view.len());
            view.len()
        };
        std::thread::scope(|scope| {
            let disposer = scope.spawn(|| manager.dispose());
            while !disposer.is_finished() {
                look();
            }
        });
        assert_eq!(look(), 0);
    }
}
