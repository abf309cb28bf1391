//! Makes single writes to a still world, for `tests/count-work` to count the instructions of the
//! ticks that follow. `PURVIEW_ENTITIES` sets the size of the world.

use purview::*;

const ROW: u64 = 100;
const PLAYERS: u64 = 20;
const NEAR: PlayerId = PlayerId(0);
/// It has a place in the world's second row, and is in the view of `NEAR`.
const SEEN: EntityId = EntityId(ROW + 1);
const NEW: EntityId = EntityId(u64::MAX);
const DOOR: OccluderId = OccluderId(u64::MAX);
const GRID: OccluderId = OccluderId(u64::MAX - 1);

type Write = fn(&InterestManager) -> Result<()>;

/// Together they leave the world as they found it.
const WRITES: [(&str, Write); 16] = [
    ("move", |manager| manager.move_entity(SEEN, [0.0, 21.0])),
    ("payload", |manager| manager.set_entity_data(SEEN, ())),
    ("spawn", |manager| manager.update_entity(NEW, Entity::at([5.0, 5.0]))),
    ("reparent", |manager| manager.update_entity(NEW, Entity::at([5.0, 5.0]).child_of(SEEN))),
    ("detach", |manager| manager.detach(NEW).map(drop)),
    ("attach", |manager| manager.attach(NEW, SEEN)),
    ("remove", |manager| manager.remove_entity(NEW).map(drop)),
    ("hide", |manager| manager.hide(NEAR, SEEN)),
    ("clear", |manager| manager.clear_override(NEAR, SEEN).map(drop)),
    ("zone", |manager| manager.register_zone("0", Zone::circular([0.0, 0.0], 30.0))),
    ("shut", |manager| manager.set_occluder(DOOR, Occluder::cuboid([10.0, 0.0], [1.0, 5.0, 5.0])?)),
    ("open", |manager| manager.remove_occluder(DOOR).map(drop)),
    ("fill-tile", |manager| manager.set_tile(GRID, [1, 1], true)),
    ("clear-tile", |manager| manager.set_tile(GRID, [1, 1], false)),
    ("join", |manager| manager.replace_player(PlayerId(99), Player::at([9.0, 9.0])).map(drop)),
    ("move-back", |manager| manager.move_entity(SEEN, [20.0, 20.0])),
];

/// The script finds it by its name.
#[inline(never)]
fn counted_tick(resolver: &mut Resolver) -> TickReport {
    resolver.tick()
}

/// Scenes, zones, overrides, children, occluders and listeners all grow with the number of entities.
fn populate(manager: &InterestManager, entities: u64) -> Result<()> {
    for player in 0..PLAYERS {
        manager.register_player(PlayerId(player), Player::following(EntityId(5 * player)))?;
    }
    for n in 0..entities {
        let at = [(n % ROW) as f32 * 20.0, (n / ROW) as f32 * 20.0];
        let entity = match n % 50 {
            7 => Entity::at(at).in_scene(SceneId(n)),
            8 => Entity::at(at).child_of(EntityId(n + 1)),
            _ => Entity::at(at),
        };
        manager.update_entity(EntityId(n), entity)?;
        if n % 50 == 0 {
            manager.hide(PlayerId(n / 50 % PLAYERS), EntityId(n + 3))?;
            manager.register_zone(&n.to_string(), Zone::circular(at, 30.0))?;
            manager.set_occluder(
                OccluderId(n),
                Occluder::cuboid([at[0] + 7.0, at[1] + 9.0], [1.0; 3])?,
            )?;
            manager.on(EventKind::Panicked, |_| ()).detach();
        }
    }
    let tiles = vec![false; entities as usize];
    manager.set_occluder(GRID, Occluder::tiles([0.0, 0.0], 5.0, ROW as usize, &tiles)?)?;
    manager.set_sight(NEAR, Sight::new().reach([1.0; 3]))?;
    manager.modify_entity(EntityId(1), |ward| ward.spots_for(GroupId(1), 30.0, Sight::new()))?;
    manager.on(EventKind::FirstObserver, |_| ()).detach();
    manager.subscribe_to_zone(NEAR, "0")
}

#[test]
fn each_write_resolves_only_the_players_near_it() {
    let entities = std::env::var("PURVIEW_ENTITIES").map_or(10_000, |count| count.parse().unwrap());
    let (manager, mut resolver) = InterestManager::builder().view_distance(50.0).build().unwrap();
    populate(&manager, entities).unwrap();
    resolver.tick();
    // The first round lets every buffer grow to its size.
    for (_, write) in WRITES {
        write(&manager).unwrap();
        resolver.tick();
        // From then on, ticks also keep the indexes that these two make.
        let frame = manager.frame();
        assert!(frame.entity(SEEN).is_some() && frame.within(None, [0.0, 0.0], 50.0).len() > 0);
    }
    for (name, write) in WRITES {
        write(&manager).unwrap();
        let resolved = counted_tick(&mut resolver).resolved();
        assert!((1..=3).contains(&resolved), "{name} resolved {resolved} players");
        println!("counted {name}");
    }
}
