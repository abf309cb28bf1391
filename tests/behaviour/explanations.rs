//! Explanations that the present state of the world cannot give alone.

use purview::*;

use crate::support::*;

#[test]
fn an_entity_that_the_cap_just_cut_from_the_hysteresis_band_says_so() {
    let (manager, mut resolver, v) = with_v(builder().cap(1).hysteresis(10.0));
    for x in [45.0, 55.0] {
        manager.update_entity(E, on_x(x)).unwrap();
        resolver.tick();
    }
    assert_eq!(resolver.explain(V, E).reason(), &Reason::Hysteresis);

    manager.update_entity(EntityId(1), on_x(1.0)).unwrap();
    manager.update_entity(EntityId(2), on_x(55.0)).unwrap();
    resolver.tick();
    let cut = resolver.explain(V, E);
    assert_eq!((v.sees(), cut.reason(), cut.rank()), (vec![1], &Reason::OutOfRange, None));
    assert_eq!(
        cut.to_string(),
        "entity 10 is hidden from player 1: out of range, since the cap cut it while hysteresis \
         kept it (distance 55, range 50)"
    );

    // One that was never in the view was not cut, and a tick later neither was this one.
    let plain =
        |id| format!("entity {id} is hidden from player 1: out of range (distance 55, range 50)");
    assert_eq!(resolver.explain(V, EntityId(2)).to_string(), plain(2));
    resolver.tick();
    assert_eq!(resolver.explain(V, E).to_string(), plain(10));
}
