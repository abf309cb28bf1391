//! Memory follows what is live. One test in its own binary, since the count is the process's.

#[path = "behaviour/watchdog.rs"]
mod watchdog;

#[cfg(feature = "cluster")]
#[path = "memory/cluster.rs"]
mod cluster;

use purview::*;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const SLACK: usize = 256 << 10;

struct Game {
    manager: InterestManager<Vec<u8>>,
    resolver: Resolver<Vec<u8>>,
}

impl Game {
    fn add(&self, id: u64, at: [f32; 2]) {
        self.manager.update_entity(EntityId(id), Entity::new(at, vec![0; 32])).unwrap();
    }

    fn remove(&self, id: u64) {
        assert!(self.manager.remove_entity(EntityId(id)).unwrap());
    }

    fn settled_usage(&mut self) -> usize {
        (0..3).for_each(|_| _ = self.resolver.tick());
        HEAP.current_usage()
    }

    fn leaves_nothing(&mut self, what: &str, run: impl FnOnce(&mut Self)) {
        let counts =
            |stats: Stats| (stats.entities(), stats.players(), stats.zones(), stats.overrides());
        let before = (self.settled_usage(), counts(self.manager.stats()));
        run(self);
        let after = self.settled_usage();
        assert!(after <= before.0 + SLACK, "{what}: {} bytes became {after}", before.0);
        assert_eq!(counts(self.manager.stats()), before.1, "{what}");
    }
}

/// Ordinary views of so many ticks would pin a table each.
fn check_compacted_views(game: &mut Game) {
    const WATCHER: PlayerId = PlayerId(1);
    let world = 1000..101_000;
    world.clone().for_each(|id| game.add(id, [(id - 1000) as f32 * 4.0, 5000.0]));
    let viewer = game.manager.register_player(WATCHER, Player::at([0.0, 5000.0])).unwrap();
    let mut history = Vec::new();
    for tick in 0..100 {
        game.manager.set_entity_data(EntityId(1000), vec![tick; 32]).unwrap();
        game.resolver.tick();
        history.push(viewer.view().compact());
    }
    assert!(history.iter().all(|view| view.len() == 26));

    // Any table that the views pinned would now be theirs alone.
    world.for_each(|id| game.remove(id));
    game.manager.unregister_player(WATCHER).unwrap();
    let with_history = game.settled_usage();
    drop(history);
    let held = with_history - game.settled_usage();
    assert!(held < 1 << 20, "100 compacted views held {held} bytes");
}

/// Each pair of an eye and a hidden entity has a proof, up to a limit.
fn check_kept_proofs(game: &mut Game) {
    const WATCHER: PlayerId = PlayerId(1);
    let wall = Occluder::walls(&[[[1.0, 0.0], [1.0, 9000.0]]]).unwrap();
    game.manager.set_occluder(OccluderId(1), wall).unwrap();
    let hidden = 1000..1200;
    hidden.clone().for_each(|id| game.add(id, [9.0, 5000.0]));
    let eyes = [Viewpoint::at([0.0, 5000.0]); 256];
    let _viewer = game.manager.register_player(WATCHER, Player::default().with_sight(Sight::new()));
    let before = game.settled_usage();

    game.manager.set_viewpoints(WATCHER, eyes).unwrap();
    let held = game.settled_usage() - before;
    assert!((1 << 20..4 << 20).contains(&held), "51,200 hidden pairs held {held} bytes");
    game.manager.update_player_position(WATCHER, [0.0, 7000.0]).unwrap();
    assert!(game.settled_usage() < before + (1 << 20), "the proofs outlived their use");

    hidden.for_each(|id| game.remove(id));
    game.manager.unregister_player(WATCHER).unwrap();
    game.manager.remove_occluder(OccluderId(1)).unwrap();
}

/// The grid takes half a megabyte, and each instance opens a door in it.
fn check_shared_level(game: &mut Game) {
    let level = Occluder::tiles([0.0; 2], 1.0, 2048, &vec![true; 2048 * 2048]).unwrap();
    let before = game.settled_usage();
    for id in 0..1000 {
        game.manager.set_occluder(OccluderId(id), level.clone().in_scene(SceneId(id))).unwrap();
        game.manager.set_tile(OccluderId(id), [id as usize, 7], false).unwrap();
    }
    let held = game.settled_usage() - before;
    assert!(held < 20 << 20, "1,000 instances held {held} bytes");
    (0..1000).for_each(|id| assert!(game.manager.remove_occluder(OccluderId(id)).unwrap()));
}

/// Each tick gives every entity in view a new life, and changes another part of the one that stays.
fn check_silent_client(game: &mut Game) {
    const SILENT: PlayerId = PlayerId(1);
    const STAYER: u64 = 1000;
    let (at, respawning) = ([0.0, 5000.0], 1001..1020);
    let viewer = game.manager.register_player(SILENT, Player::at(at)).unwrap();
    let mut replicator = Replicator::new(viewer).with_acks(8);
    game.add(STAYER, at);
    let mut usage_after = |game: &mut Game, ticks: u32, is_acknowledged: bool| {
        for tick in 0..ticks {
            respawning.clone().for_each(|id| game.add(id, at));
            let part = Part((tick % 32) as u8);
            game.manager.set_entity_parts(EntityId(STAYER), vec![0; 32], [part]).unwrap();
            game.resolver.tick();
            let packet = replicator.next_packet(1200, |_, _| 20).id();
            if is_acknowledged {
                replicator.acknowledge(packet);
            }
            respawning.clone().for_each(|id| game.remove(id));
        }
        HEAP.current_usage()
    };
    let before = usage_after(game, 100, true);
    let after = usage_after(game, 20_000, false);
    assert!(after <= before + SLACK, "with no acknowledgements, {before} bytes became {after}");
    assert!(replicator.stats().resends() > 20_000);
    game.remove(STAYER);
    game.manager.unregister_player(SILENT).unwrap();
}

#[test]
fn memory_returns_to_where_it_began() {
    let _watchdog = watchdog::Watchdog::start();
    let (manager, resolver) = InterestManager::builder().build().unwrap();
    let mut game = Game { manager, resolver };
    let stalled = game.manager.register_player(PlayerId(0), Player::at([0.0, 0.0])).unwrap();
    (0..100).for_each(|id| game.add(id, [id as f32, 0.0]));

    game.leaves_nothing("a stall of 10,000 ticks", |game| {
        for tick in 0..10_000 {
            game.remove(tick % 100);
            game.add(tick % 100, [1.0, 0.0]);
            game.resolver.tick();
        }
    });
    game.leaves_nothing("10,000 players, with all that they can have", |game| {
        for n in 1..=10_000 {
            let (id, zone) = (PlayerId(n), n.to_string());
            game.manager.register_player(id, Player::at([0.0, 0.0]).in_scene(SceneId(n))).unwrap();
            game.manager
                .apply(
                    Batch::new()
                        .hide(id, EntityId(n))
                        .register_zone(&zone, Zone::circular([0.0, 0.0], 9.0))
                        .subscribe_to_zone(id, &zone),
                )
                .unwrap();
        }
        game.resolver.tick();
        for n in 1..=10_000 {
            game.manager
                .apply(Batch::new().unregister_player(PlayerId(n)).unregister_zone(&n.to_string()))
                .unwrap();
        }
    });
    game.leaves_nothing("a walk through 100,000 cells", |game| {
        for step in 0..100_000 {
            game.manager
                .move_entity(EntityId(0), [step as f32 * 200.0, step as f32 * 70.0])
                .unwrap();
            game.resolver.tick();
        }
    });
    game.leaves_nothing("a peak of 1,000,000 entities, of which the last stays longest", |game| {
        (100..1_000_100).for_each(|id| game.add(id, [(id % 1000) as f32, (id / 1000) as f32]));
        game.resolver.tick();
        (100..1_000_099).for_each(|id| game.remove(id));
        game.resolver.tick();
        game.remove(1_000_099);
    });
    game.leaves_nothing("10,000 scenes", |game| {
        for n in 100..10_100 {
            let entity = Entity::at([0.0, 0.0])
                .in_scene(SceneId(n))
                .owned_by(PlayerId(n))
                .revealed_to([GroupId(n)]);
            game.manager.update_entity(EntityId(n), entity).unwrap();
        }
        game.resolver.tick();
        (100..10_100).for_each(|id| game.remove(id));
    });
    game.leaves_nothing("queries, as 20,000 scenes and mounts come and go", |game| {
        for n in 100..20_100 {
            let mount = Entity::at([0.0, 0.0]).in_scene(SceneId(n)).with_radius(1.0);
            game.manager.update_entity(EntityId(n), mount).unwrap();
            game.manager.attach(EntityId(5), EntityId(n)).unwrap();
            game.resolver.tick();
            let frame = game.manager.frame();
            assert!(frame.entity(EntityId(n)).is_some());
            assert_eq!(frame.within(SceneId(n), [0.0, 0.0], 0.0).len(), 2);
            game.remove(n);
        }
    });
    game.leaves_nothing("compacted views of a large world", check_compacted_views);
    let door = Occluder::cuboid([3.0, 5000.0], [1.0; 3]).unwrap();
    game.leaves_nothing("proofs of what is hidden", check_kept_proofs);
    game.leaves_nothing("instances of one level", check_shared_level);
    game.leaves_nothing("20,000 wards and doors that come and go", |game| {
        for n in 100..20_100 {
            let ward = Entity::at([0.0, 5000.0]).spots_for(GroupId(n), 9.0, Sight::new());
            game.manager.update_entity(EntityId(n), ward).unwrap();
            game.manager.set_occluder(OccluderId(n), door.clone()).unwrap();
            game.resolver.tick();
            game.remove(n);
            game.manager.remove_occluder(OccluderId(n)).unwrap();
        }
    });
    game.leaves_nothing("a client that stops acknowledging", check_silent_client);
    #[cfg(feature = "cluster")]
    cluster::check_all();

    let before = game.settled_usage();
    for n in 100..300_000 {
        game.add(n, [0.0, 0.0]);
        game.manager.set_entity_data(EntityId(5), vec![0; 32]).unwrap();
        game.remove(n);
        game.manager.set_occluder(OccluderId(n), door.clone()).unwrap();
        game.manager.remove_occluder(OccluderId(n)).unwrap();
    }
    assert!(HEAP.current_usage() <= before + SLACK, "writes between two ticks piled up");
    assert_eq!(stalled.deltas().len(), game.manager.config().delta_capacity());
}
