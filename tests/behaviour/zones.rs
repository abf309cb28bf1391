//! Zones as a registry. The oracle covers their effect on views.

use purview::*;

use crate::support::*;

#[test]
fn edges_are_inside_and_the_highest_priority_is_listed_first() {
    let (manager, _resolver) = builder().build().unwrap();
    manager.register_zone("ball", Zone::circular([0.0, 0.0], 5.0)).unwrap();
    manager
        .register_zone("column", Zone::rectangular([0.0, 0.0], 6.0, 8.0).with_priority(2))
        .unwrap();
    manager
        .register_zone(
            "box",
            Zone::rectangular([0.0, 0.0], 6.0, 8.0).with_depth(2.0).with_priority(-1),
        )
        .unwrap();
    manager
        .register_zone("east", Zone::custom(|position| position.x() > 0.0).with_priority(2))
        .unwrap();
    assert_eq!(manager.zones_at([3.0, 4.0]), ["column", "east", "ball", "box"]);
    assert_eq!(manager.zones_at([-3.0, 4.0, 1.5]), ["column"]);
    assert!(
        manager.is_in_zone("box", [3.0, 4.0, 1.0]) && !manager.is_in_zone("nowhere", [0.0, 0.0])
    );
    assert_eq!((manager.zones().len(), manager.zone("box").unwrap().priority()), (4, -1));
}

#[test]
fn replacing_a_zone_keeps_subscribers_and_unregistering_drops_them() {
    let (manager, mut resolver, v) = with_v(builder());
    manager.update_entity(E, on_x(20.0)).unwrap();
    let mut priority_with = |radius| {
        manager.register_zone("town", Zone::circular([0.0, 0.0], radius)).unwrap();
        resolver.tick();
        v.viewer.view().get(E).unwrap().priority()
    };
    assert_eq!(priority_with(30.0), 8.0);
    manager.subscribe_to_zone(V, "town").unwrap();
    assert_eq!([10.0, 30.0].map(&mut priority_with), [8.0, 8.5]);
    assert!(manager.unregister_zone("town").unwrap());
    assert_eq!(priority_with(30.0), 8.0);
    assert!(!manager.unsubscribe_from_zone(V, "town").unwrap());
}

#[test]
fn a_predicate_may_write_while_zones_are_looked_up() {
    let _watchdog = Watchdog::start();
    let (manager, _resolver) = builder().build().unwrap();
    let writer = manager.clone();
    let leaves_when_asked = Zone::custom(move |_| writer.unregister_zone("shy").unwrap());
    manager.register_zone("shy", leaves_when_asked).unwrap();
    assert_eq!(manager.zones_at([0.0, 0.0]), ["shy"]);
    assert!(manager.zones().is_empty());
}
