//! Chains of your own, their cost in candidates, and explanations.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use purview::*;

use crate::support::*;

fn resolve(chain: &InterestChain, resolver: &Resolver) -> (Vec<u64>, usize, usize) {
    let mut observed = vec![EntityId(12345)];
    let counts = chain.resolve(resolver.world(), V, &mut observed).unwrap();
    (observed.iter().map(|id| id.0).collect(), counts.considered(), counts.hidden())
}

/// Entities 1 to 3 are near, far, and in another scene.
fn three_entities(chain: InterestChain) -> (Resolver, Client) {
    let (manager, mut resolver, v) = with_v(builder().chain(chain));
    for (id, entity) in [(1, on_x(10.0)), (2, on_x(500.0)), (3, on_x(10.0).in_scene(SceneId(1)))] {
        manager.update_entity(EntityId(id), entity).unwrap();
    }
    resolver.tick();
    (resolver, v)
}

fn says(id: u64, interest: Interest) -> Rule {
    rule_fn(format!("about {id}"), move |_, entity| (entity.id().0 == id).then_some(interest))
}

#[test]
fn the_default_chain_is_empty_and_shows_everything() {
    let (resolver, v) = three_entities(InterestChain::default());
    let entries: Vec<_> = v
        .viewer
        .view()
        .iter()
        .map(|seen| (seen.id().0, seen.distance(), seen.priority()))
        .collect();
    assert_eq!(entries, [(1, 10.0, 9.0), (2, 500.0, 0.0), (3, f32::INFINITY, 0.0)]);
    assert_eq!(resolve(resolver.chain(), &resolver), (vec![1, 2, 3], 3, 0));
}

#[test]
fn the_first_opinion_wins_and_the_fallback_takes_the_rest() {
    let (resolver, _) = three_entities(InterestChain::standard());
    let chain = InterestChain::new()
        .rule(says(1, Interest::Observed))
        .rule(says(1, Interest::Hidden))
        .rule(says(2, Interest::Hidden));
    assert_eq!(resolve(&chain, &resolver), (vec![1, 3], 3, 1));
    assert_eq!(resolve(&chain.with_fallback(Interest::Hidden), &resolver), (vec![1], 3, 2));
}

#[test]
fn your_rules_go_before_range_and_built_in_ones_can_be_dropped() {
    let chain =
        InterestChain::standard().rule(says(1, Interest::Hidden)).rule(says(2, Interest::Hidden));
    let names: Vec<_> = chain.rules().iter().map(Rule::name).collect();
    assert_eq!(names, ["scene", "override", "owner", "audience", "about 1", "about 2", "range"]);

    let scene_only = InterestChain::new().with_rules(chain.rules()[..1].to_vec());
    assert_eq!(three_entities(scene_only).1.sees(), [1, 2]);
}

#[test]
fn rules_filter_and_sources_widen() {
    let chain = InterestChain::standard().rule(says(2, Interest::Observed));
    let (resolver, v) = three_entities(chain.clone());
    assert_eq!(
        (v.sees(), resolver.explain(V, EntityId(2)).reason()),
        (vec![1], &Reason::NotACandidate)
    );

    let offers = source_fn(|_, offers| offers.extend([1, 2, 2, 3, 404].map(EntityId)));
    let (resolver, v) = three_entities(chain.with_source(Source::standard().and(offers)));
    assert_eq!(v.sees(), [1, 2]);
    assert_eq!(resolve(resolver.chain(), &resolver), (vec![1, 2], 3, 1));
}

#[test]
fn a_rule_is_not_asked_for_players_that_it_does_not_apply_to() {
    let asked = Arc::new(AtomicUsize::new(0));
    let counter = asked.clone();
    let blind = rule_fn("blind", move |_, _| {
        counter.fetch_add(1, Ordering::Relaxed);
        Some(Interest::Hidden)
    });
    let (_, v) = three_entities(
        InterestChain::standard().rule(blind.clone().for_players(|player| player.id() == W)),
    );
    assert_eq!((v.sees(), asked.load(Ordering::Relaxed)), (vec![1], 0));
    let (_, v) = three_entities(
        InterestChain::standard().rule(blind.for_players(|player| player.id() == V)),
    );
    assert_eq!((v.sees(), asked.load(Ordering::Relaxed)), (vec![], 1));
}

#[test]
fn other_scenes_and_a_landmark_add_no_other_candidates() {
    let (manager, mut resolver, _v) = with_v(builder());
    manager.apply(Batch::new().enter_scene(V, SceneId(0)).join_group(V, GroupId(0))).unwrap();
    let fill = |scene: u64| {
        for n in 0..100 {
            let entity = Entity::at([(n % 10) as f32 * 30.0, (n / 10) as f32 * 30.0])
                .in_scene(SceneId(scene));
            let entity = if n == 98 {
                entity.always_visible()
            } else if n == 99 {
                entity.revealed_to([GroupId(0)])
            } else {
                entity
            };
            manager.update_entity(EntityId(scene * 100 + n), entity).unwrap();
        }
    };
    fill(0);
    assert_eq!(resolver.tick().considered(), 6);
    (1..1000).for_each(fill);
    assert_eq!(resolver.tick().considered(), 6);
    for (x, considered) in [(9_000.0, 7), (11_000.0, 6)] {
        manager.update_entity(EntityId(u64::MAX), on_x(x).visible_within(10_000.0)).unwrap();
        assert_eq!(resolver.tick().considered(), considered);
    }
}

#[test]
fn a_crowd_costs_about_the_cap() {
    let (manager, mut resolver, _v) = with_v(builder().view_distance(f32::INFINITY).cap(50));
    let mut rng = fastrand::Rng::with_seed(1);
    for n in 0..20_000 {
        manager
            .update_entity(
                EntityId(n),
                Entity::at([rng.f32() * 100.0 - 50.0, rng.f32() * 100.0 - 50.0]),
            )
            .unwrap();
    }
    resolver.tick();
    manager.move_entity(EntityId(0), [0.0, 0.0]).unwrap();
    assert!((50..100).contains(&resolver.tick().considered()));
}

#[test]
fn an_explanation_is_one_readable_line() {
    let (manager, mut resolver, _v) = with_v(builder().cap(1));
    let entities = [
        on_x(3.0),
        on_x(4.0),
        on_x(5.0).only_for([]),
        on_x(0.0).child_of(EntityId(3)),
        on_x(0.0).in_scene(SceneId(1)),
    ];
    entities
        .into_iter()
        .zip(1..)
        .for_each(|(entity, id)| manager.update_entity(EntityId(id), entity).unwrap());
    resolver.tick();
    let lines: Vec<_> = (1..=6).map(|id| resolver.explain(V, EntityId(id)).to_string()).collect();
    let expected = [
        "entity 1 is visible to player 1: in range (distance 3, range 50; rank 1, cap 1)",
        "entity 2 is hidden from player 1: over the cap (distance 4, range 50; rank 2, cap 1)",
        "entity 3 is hidden from player 1: rule \"audience\" hides it (distance 5, range 50)",
        "entity 4 is hidden from player 1: its parent, entity 3, is hidden (distance 5, range 50)",
        "entity 5 is hidden from player 1: rule \"scene\" hides it (no viewpoint measures it)",
        "entity 6 is hidden from player 1: the entity did not exist in the latest tick",
    ];
    assert_eq!(lines, expected);
    assert_eq!(resolver.explain(W, EntityId(1)).reason(), &Reason::UnknownPlayer);
}

#[test]
fn deciding_runs_no_code_of_the_rules_after_the_first_opinion() {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let later = rule_fn("later", |_, _| None).for_players(move |_| {
        counted.fetch_add(1, Ordering::Relaxed);
        true
    });
    let chain = InterestChain::<()>::standard().rule(later);
    let (manager, mut resolver) = InterestManager::builder().build().unwrap();
    manager.register_player(PlayerId(1), Player::at([0.0, 0.0])).unwrap();
    manager.update_entity(EntityId(1), Entity::at([1.0, 0.0]).owner_only()).unwrap();
    manager.update_entity(EntityId(2), Entity::at([1.0, 0.0])).unwrap();
    resolver.tick();

    for (entity, interest, calls_so_far) in [(1, Interest::Hidden, 0), (2, Interest::Observed, 1)] {
        assert_eq!(
            chain.decide(resolver.world(), PlayerId(1), EntityId(entity)).unwrap(),
            interest
        );
        assert_eq!(calls.load(Ordering::Relaxed), calls_so_far);
    }
}
