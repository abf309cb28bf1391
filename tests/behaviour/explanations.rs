//! Explanations that the present state of the world cannot give alone.

use std::sync::{Arc, Mutex};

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

/// A rule that gives whatever answer is in the returned cell.
fn moody(name: &'static str) -> (Rule, Arc<Mutex<Option<Interest>>>) {
    let answer = Arc::new(Mutex::new(None));
    let cell = answer.clone();
    (rule_fn(name, move |_, _| *cell.lock().unwrap()), answer)
}

#[test]
fn a_rule_whose_answer_changed_with_no_write_is_called_not_pure() {
    let (observed, hidden) = (Some(Interest::Observed), Some(Interest::Hidden));
    let cases = [
        (1.0, None, hidden, "visible to"),
        (1.0, observed, hidden, "visible to"),
        (1.0, hidden, observed, "hidden from"),
        (1.0, hidden, None, "hidden from"),
        (90.0, observed, None, "visible to"),
    ];
    for (x, in_the_tick, afterwards, state) in cases {
        let (rule, answer) = moody("moody");
        let chain = InterestChain::standard().rule(rule).with_source(Source::all());
        let (manager, mut resolver, _v) = with_v(builder().chain(chain));
        manager.update_entity(E, on_x(x)).unwrap();
        manager.update_entity(EntityId(11), on_x(0.0).child_of(E)).unwrap();
        *answer.lock().unwrap() = in_the_tick;
        resolver.tick();
        *answer.lock().unwrap() = afterwards;

        for id in [E, EntityId(11)] {
            assert_eq!(
                resolver.explain(V, id).to_string(),
                format!(
                    "{id} is {state} player 1: rule \"moody\" is not pure: an answer has changed \
                     with no write (distance {x}, range 50)"
                )
            );
        }
    }
}

#[test]
fn every_rule_that_could_have_changed_its_answer_is_named() {
    let [(first, _), (second, answer), (unasked, _)] = ["first", "second", "unasked"].map(moody);
    let chain = InterestChain::standard().rule(first).rule(second).rule(unasked);
    let (manager, mut resolver, _v) = with_v(builder().chain(chain));
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    *answer.lock().unwrap() = Some(Interest::Hidden);
    let line = resolver.explain(V, E).to_string();
    assert!(line.contains(": rule \"first\" or rule \"second\" is not pure"), "{line}");
}

#[test]
fn a_source_whose_offers_changed_with_no_write_is_called_not_pure() {
    let offered = Arc::new(Mutex::new(vec![E]));
    let cell = offered.clone();
    let source = source_fn(move |_, offers| offers.extend(cell.lock().unwrap().clone()));
    let (manager, mut resolver, _v) =
        with_v(builder().chain(InterestChain::new().with_source(source)));
    manager.update_entity(E, on_x(1.0)).unwrap();
    manager.update_entity(EntityId(11), on_x(1.0)).unwrap();
    resolver.tick();
    *offered.lock().unwrap() = vec![EntityId(11)];
    for id in [E, EntityId(11)] {
        let line = resolver.explain(V, id).to_string();
        assert!(line.contains(": a source is not pure"), "{line}");
    }
}
