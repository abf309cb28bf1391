//! What a tick costs, in the players that it resolves and the candidates that it considers.

use std::sync::Arc;

use purview::*;

use crate::support::*;

const CROWD: u64 = 2000;
const CAP: usize = 50;

/// A grid of entities 20 apart, and a player in every 500 × 500. The world has settled.
fn still_world(entities: u64, settings: Builder) -> (InterestManager, Resolver) {
    let (manager, mut resolver) = settings.build().unwrap();
    let side = entities.isqrt();
    for n in 0..entities {
        let (column, row) = (n % side, n / side);
        let at = [column as f32 * 20.0, row as f32 * 20.0];
        manager.update_entity(EntityId(n), Entity::at(at)).unwrap();
        if column % 25 == 0 && row % 25 == 0 {
            manager.register_player(PlayerId(n), Player::following(EntityId(n))).unwrap();
        }
    }
    resolver.tick();
    resolver.tick();
    (manager, resolver)
}

#[test]
fn one_write_resolves_the_same_players_in_a_world_of_any_size() {
    const NEAR: PlayerId = PlayerId(0);
    const NEW: EntityId = EntityId(u64::MAX);
    type Write = fn(&InterestManager) -> Result<()>;
    let writes: [(&str, u64, Write); 10] = [
        ("a move in view", 1, |manager| manager.move_entity(EntityId(1), [21.0, 0.0])),
        ("a move out of view", 0, |manager| manager.move_entity(EntityId(12), [241.0, 0.0])),
        ("a payload", 1, |manager| manager.set_entity_data(EntityId(1), ())),
        ("a spawn", 1, |manager| manager.update_entity(NEW, on_x(5.0))),
        ("a child", 1, |manager| manager.update_entity(NEW, on_x(0.0).child_of(EntityId(1)))),
        ("a removal", 1, |manager| manager.remove_entity(NEW).map(drop)),
        ("a hide", 1, |manager| manager.hide(NEAR, EntityId(1))),
        ("a zone", 0, |manager| manager.register_zone("inn", Zone::circular([0.0, 0.0], 9.0))),
        ("a subscription", 1, |manager| manager.subscribe_to_zone(NEAR, "inn")),
        ("a join", 1, |manager| manager.register_player(W, Player::at([9.0, 9.0])).map(drop)),
    ];
    for entities in [10_000, 200_000] {
        let (manager, mut resolver) = still_world(entities, builder());
        for (name, resolved, write) in writes {
            write(&manager).unwrap();
            assert_eq!(resolver.tick().resolved(), resolved, "{name} among {entities}");
        }
    }
}

#[test]
fn only_a_chain_that_is_all_local_lets_players_keep_their_views() {
    let rule = || rule_fn("no opinion", |_, _| None);
    let standard = InterestChain::standard;
    let for_some = standard().rules()[3].clone().for_players(|_| true);
    let chains = [
        (standard(), 1),
        (standard().rule(rule().local()), 1),
        (standard().rule(rule().local().for_players(|_| true)), 1),
        (standard().rule(for_some.clone().local()), 1),
        (standard().rule(for_some), 16),
        (standard().rule(rule().local()).rule(rule()), 16),
        (standard().with_source(Source::standard().and(source_fn(|_, _| ()))), 16),
        (standard().with_source(Source::all()), 16),
    ];
    for (chain, resolved) in chains {
        let (manager, mut resolver) = still_world(10_000, builder().chain(chain.clone()));
        manager.move_entity(EntityId(1), [21.0, 0.0]).unwrap();
        assert_eq!(resolver.tick().resolved(), resolved, "{chain:?}");
        assert_eq!(resolver.tick().resolved(), 0);
    }
}

#[test]
fn a_player_who_keeps_its_view_adds_its_last_counts() {
    let (manager, mut resolver, _v) = with_v(builder().cap(2));
    (1..=4).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    manager.update_entity(E, on_x(9010.0)).unwrap();
    manager.hide(V, EntityId(1)).unwrap();
    let mut counts = || {
        let report = resolver.tick();
        [report.resolved(), report.considered(), report.hidden(), report.capped(), report.enters()]
    };
    assert_eq!(counts(), [1, 4, 1, 1, 2]);
    manager.move_entity(E, [9011.0, 0.0]).unwrap();
    assert_eq!(counts(), [0, 4, 1, 1, 0]);
    assert_eq!(counts(), [0; 5]);
}

/// The candidates for each player of a crowd in 100 × 100, once all have taken a step.
fn candidates_in_crowd(
    describe: fn(u64, Entity) -> Entity,
    set_up: fn(&InterestManager, PlayerId) -> Result<()>,
) -> u64 {
    let (manager, mut resolver) = builder().view_distance(150.0).cap(CAP).build().unwrap();
    for n in 0..20 {
        let far = Zone::circular([120.0 + 10.0 * n as f32, -90.0], 5.0);
        manager.register_zone(&format!("far {n}"), far).unwrap();
        manager.register_zone(&format!("around {n}"), Zone::circular([0.0, 0.0], 900.0)).unwrap();
    }
    manager.register_zone("revealing", Zone::circular([0.0, 0.0], 900.0).revealing()).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let places: Vec<_> = (0..CROWD).map(|_| [100.0 * rng.f32(), 100.0 * rng.f32()]).collect();
    for (n, &at) in (0..).zip(&places) {
        manager.update_entity(EntityId(n), describe(n, Entity::at(at))).unwrap();
        let player = Player::following(EntityId(n)).in_group(GroupId(0));
        manager.register_player(PlayerId(n), player.in_group(GroupId(1 + n / 5))).unwrap();
        set_up(&manager, PlayerId(n)).unwrap();
    }
    resolver.tick();
    for (n, [x, y]) in (0..).zip(places) {
        manager.move_entity(EntityId(n), [x + 0.2 * rng.f32(), y]).unwrap();
    }
    let report = resolver.tick();
    assert_eq!(report.resolved(), CROWD);
    report.considered() / CROWD
}

#[test]
fn candidates_follow_the_cap_in_each_kind_of_crowd() {
    type Describe = fn(u64, Entity) -> Entity;
    let crowds: [(&str, Describe); 10] = [
        ("plain", |_, entity| entity),
        ("equal boosts", |_, entity| entity.with_boost(2.0)),
        ("varied boosts", |n, entity| entity.with_boost((n % 100) as f32 / 10.0 - 5.0)),
        ("negative boosts", |n, entity| entity.with_boost((n % 100) as f32 / -20.0)),
        ("equal ranges", |_, entity| entity.visible_within(400.0)),
        ("varied ranges", |n, entity| entity.visible_within((n % 300) as f32)),
        ("owner only", |n, entity| entity.owned_by(PlayerId(n)).owner_only()),
        ("parties", |n, entity| entity.only_for([GroupId(1 + n / 5)])),
        ("revealed", |_, entity| entity.revealed_to([GroupId(0)])),
        ("always visible", |_, entity| entity.always_visible()),
    ];
    for (name, describe) in crowds {
        let candidates = candidates_in_crowd(describe, |_, _| Ok(()));
        assert!(candidates <= 2 * CAP as u64, "{name}: {candidates}");
    }
}

#[test]
fn candidates_follow_the_cap_in_a_crowd_with_zones_or_pinned_children() {
    fn subscribe(manager: &InterestManager, player: PlayerId, kind: &str) -> Result<()> {
        (0..20).try_for_each(|n| manager.subscribe_to_zone(player, &format!("{kind} {n}")))
    }
    type SetUp = fn(&InterestManager, PlayerId) -> Result<()>;
    let crowds: [(&str, SetUp); 4] = [
        ("far zones", |manager, player| subscribe(manager, player, "far")),
        ("zones around", |manager, player| subscribe(manager, player, "around")),
        ("a revealing zone", |manager, player| manager.subscribe_to_zone(player, "revealing")),
        ("always visible children", |manager, PlayerId(n)| {
            let banner = on_x(0.0).child_of(EntityId(n)).always_visible();
            manager.update_entity(EntityId(CROWD + n), banner)
        }),
    ];
    for (name, set_up) in crowds {
        let candidates = candidates_in_crowd(|_, entity| entity, set_up);
        assert!(candidates <= 2 * CAP as u64, "{name}: {candidates}");
    }
}

/// A renumbering resolves every player, so one who is far from everything tells of it.
fn renumberings_in_2100_ticks(write: impl Fn(&InterestManager, u64)) -> u64 {
    let (manager, mut resolver) = builder().build().unwrap();
    manager.register_player(V, Player::at([-9e6, 0.0])).unwrap();
    (0..500).for_each(|n| manager.update_entity(EntityId(n), on_x(n as f32 * 30.0)).unwrap());
    // These two keep the grid's bounds from growing, which would resolve the player too.
    manager.update_entity(EntityId(u64::MAX), Entity::at([1e6, 1e6])).unwrap();
    manager.update_entity(EntityId(u64::MAX - 1), Entity::at([-1e6, -1e6])).unwrap();
    resolver.tick();
    resolver.tick();
    let resolved = |tick| {
        write(&manager, tick);
        resolver.tick().resolved()
    };
    (0..2100).map(resolved).sum()
}

#[test]
fn slots_are_renumbered_only_once_most_entities_have_strayed() {
    let home = |tick: u64| (tick % 500) as f32 * 30.0;
    let steps = |manager: &InterestManager, tick| {
        manager.move_entity(EntityId(tick % 500), [home(tick), (tick % 7) as f32 + 1.0]).unwrap();
    };
    let respawns = |manager: &InterestManager, tick| {
        manager.remove_entity(EntityId(tick)).unwrap();
        manager.update_entity(EntityId(500 + tick), on_x(home(tick))).unwrap();
    };
    let migration = |manager: &InterestManager, tick| {
        manager
            .move_entity(EntityId(tick % 500), [home(tick), 9000.0 + (tick % 7) as f32])
            .unwrap();
    };
    assert_eq!(renumberings_in_2100_ticks(steps), 0);
    assert_eq!(renumberings_in_2100_ticks(respawns), 0);
    assert_eq!(renumberings_in_2100_ticks(migration), 1);
}

#[test]
fn the_resolver_and_not_the_reader_frees_what_a_held_view_pinned() {
    for ticks_held in [1, 2, 3, 10] {
        let (manager, mut resolver) = InterestManager::builder().build().unwrap();
        let viewer = manager.register_player(V, Player::at([0.0, 0.0])).unwrap();
        let payload = Arc::new(());
        manager.update_entity(E, Entity::new([9000.0, 0.0], payload.clone())).unwrap();
        resolver.tick();

        let held = viewer.view();
        manager.remove_entity(E).unwrap();
        for tick in 0..ticks_held {
            manager.update_player_position(V, [tick as f32, 1.0]).unwrap();
            resolver.tick();
        }
        drop(held);
        assert_eq!(Arc::strong_count(&payload), 2, "the reader freed the table");
        resolver.tick();
        assert_eq!(Arc::strong_count(&payload), 1, "an idle tick kept the payload");
    }
}

#[test]
fn what_comes_and_goes_resolves_no_player_of_another_scene_or_place() {
    const TEAM: GroupId = GroupId(1);
    let (manager, mut resolver) = builder().build().unwrap();
    for n in 0..100 {
        manager.update_entity(EntityId(n), on_x(0.0).in_scene(SceneId(n))).unwrap();
        manager
            .register_player(PlayerId(n), Player::following(EntityId(n)).in_group(TEAM))
            .unwrap();
    }
    let mut resolved_by_spawn = |entity: Entity| {
        manager.remove_entity(EntityId(100)).unwrap();
        resolver.tick();
        manager.update_entity(EntityId(100), entity).unwrap();
        resolver.tick().resolved()
    };
    // The first two stretch the bounds of the grid for what is in no scene, which all players watch.
    assert_eq!(resolved_by_spawn(on_x(9000.0)), 100);
    assert_eq!(resolved_by_spawn(on_x(-9000.0)), 100);
    assert_eq!(resolved_by_spawn(on_x(5000.0)), 0);
    assert_eq!(resolved_by_spawn(on_x(5.0).in_scene(SceneId(7)).only_for([TEAM])), 1);
}

#[test]
fn a_player_in_many_scenes_sees_what_appears_for_its_group_in_any() {
    let (manager, mut resolver, v) = with_v(builder());
    for n in 0..20 {
        manager.apply(Batch::new().enter_scene(V, SceneId(n)).join_group(V, GroupId(n))).unwrap();
    }
    resolver.tick();
    for (id, group) in [(1, 3), (2, 4)] {
        let loot = on_x(9000.0).in_scene(SceneId(7)).only_for([GroupId(group)]);
        manager.update_entity(EntityId(id), loot.clone()).unwrap();
        resolver.tick();
        manager.move_entity(EntityId(id), [id as f32, 0.0]).unwrap();
        resolver.tick();
        let ping = loot.reset_visibility().revealed_to([GroupId(10 + group)]);
        manager.update_entity(EntityId(10 + id), ping).unwrap();
        resolver.tick();
        assert!(v.sees().contains(&id) && v.sees().contains(&(10 + id)), "{:?}", v.sees());
    }
}

#[test]
fn a_huge_entity_and_a_capped_spectator_widen_no_search() {
    let (manager, mut resolver) = still_world(40_000, builder());
    let mut considered = || {
        manager.modify_entity(EntityId(1), |entity| entity.with_data(())).unwrap();
        resolver.tick().considered()
    };
    let plain = considered();
    let players = manager.stats().players() as u64;

    manager.update_entity(EntityId(u64::MAX), on_x(0.0).with_radius(1e6)).unwrap();
    assert_eq!(considered(), plain + players);
    manager.register_player(W, Player::at([900.0, 900.0]).sees_all().with_cap(CAP)).unwrap();
    considered();
    assert!(considered() < plain + players + 2 * CAP as u64);
}

#[test]
fn a_new_default_resolves_only_the_players_who_have_it() {
    let (manager, mut resolver) = still_world(10_000, builder());
    manager.set_cap(PlayerId(0), 5).unwrap();
    resolver.tick();
    manager.set_default_cap(7).unwrap();
    assert_eq!(resolver.tick().resolved(), manager.stats().players() as u64 - 1);
    manager.set_default_cap(7).unwrap();
    assert_eq!(resolver.tick().resolved(), 0);
}
