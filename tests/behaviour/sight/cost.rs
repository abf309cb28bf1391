//! What line of sight costs, by count.

use purview::*;

use super::{DOOR, TEAM, WALL, wall_at};
use crate::support::builder;

const PEOPLE: u64 = 1000;

fn place_of(id: u64) -> [f32; 2] {
    [(id % 40) as f32 * 4.0 + 2.0, (id / 40) as f32 * 4.0 + 2.0]
}

/// Everyone is a player, among pillars. The even ones are a team, who may share what they see.
fn town(shares_vision: bool) -> (InterestManager, Resolver) {
    let (manager, mut resolver) = builder().view_distance(10.0).cap(usize::MAX).build().unwrap();
    let pillars = Vec::from_iter((0..160 * 100).map(|tile| tile % 7 == 0));
    manager.set_occluder(WALL, Occluder::tiles([0.0; 2], 1.0, 160, &pillars).unwrap()).unwrap();
    for id in 0..PEOPLE {
        let mut entity = Entity::at(place_of(id));
        let mut player = Player::following(EntityId(id)).with_sight(Sight::new());
        if shares_vision && id % 2 == 0 {
            entity = entity.spots_for(TEAM, 10.0, Sight::new());
            player = player.in_group(TEAM);
        }
        manager.update_entity(EntityId(id), entity).unwrap();
        manager.register_player(PlayerId(id), player).unwrap();
    }
    resolver.tick();
    resolver.tick();
    (manager, resolver)
}

#[test]
fn a_team_of_500_spotters_costs_one_search_each() {
    let [alone, sharing] = [false, true].map(|shares_vision| {
        let (manager, mut resolver) = town(shares_vision);
        for id in 0..PEOPLE {
            manager.move_entity(EntityId(id), place_of(id).map(|at| at + 0.25)).unwrap();
        }
        resolver.tick()
    });
    assert_eq!([&alone, &sharing].map(TickReport::spotter_searches), [0, 500]);
    assert!(sharing.considered() > 20 * alone.considered(), "the team should see nearly everyone");
    // A spotter tests what its own player then need not.
    assert!(alone.sight_tests() > 15 * PEOPLE);
    assert!(10 * sharing.sight_tests() < 11 * alone.sight_tests(), "{sharing:?}\n{alone:?}");
}

#[test]
fn a_write_in_a_still_world_costs_only_those_who_are_near_it() {
    type Write = fn(&InterestManager) -> Result<()>;
    let far_away: [Write; 3] = [
        |manager| manager.update_entity(EntityId(PEOPLE), Entity::at([9e3, 0.0])),
        |manager| manager.set_occluder(DOOR, wall_at(9e3, 0.0, 9.0)),
        |manager| manager.set_tile(WALL, [0, 0], true),
    ];
    let near: [Write; 3] = [
        |manager| manager.set_tile(WALL, [80, 50], true),
        |manager| manager.set_occluder(DOOR, wall_at(40.0, 40.0, 44.0)),
        |manager| manager.remove_occluder(DOOR).map(drop),
    ];
    let (manager, mut resolver) = town(false);
    let (shared, mut of_team) = town(true);
    // The first entity that far out widens the index, which everyone watches.
    for (manager, resolver) in [(&manager, &mut resolver), (&shared, &mut of_team)] {
        manager.update_entity(EntityId(PEOPLE), Entity::at([9e3, 1.0])).unwrap();
        resolver.tick();
    }
    for (writes, expected) in [(far_away, 0..1), (near, 1..60)] {
        for write in writes {
            write(&manager).unwrap();
            write(&shared).unwrap();
            let counts = [resolver.tick().resolved(), of_team.tick().spotter_searches()];
            assert!(counts.iter().all(|count| expected.contains(count)), "{counts:?}");
        }
    }
}
