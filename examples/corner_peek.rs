//! A shooter's corner peek: the enemy is sent before the player can see it, and not much sooner.

use purview::{Entity, EntityId, InterestManager, Occluder, OccluderId, Player, PlayerId, Sight};

const SPEED: f32 = 6.0;
const TICK: f32 = 1.0 / 64.0;
/// The server hears of a step half a round trip late, and its answer takes as long again.
const ROUND_TRIP: f32 = 0.1;

fn main() -> purview::Result<()> {
    let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    // A building's corner is at x = 0 and y = 0, and z is up.
    manager
        .set_occluder(OccluderId(1), Occluder::cuboid([-10.0, 10.0, 2.0], [10.0, 10.0, 3.0])?)?;

    // Each box holds wherever its owner can get to before the next view lands.
    let lead = SPEED * (ROUND_TRIP + TICK);
    let sight = Sight::new().offset([0.0, 0.0, 1.6]).reach([lead, lead, 0.4]);
    let body = [0.4 + SPEED * TICK, 0.4 + SPEED * TICK, 0.9];

    let (me, avatar, enemy) = (PlayerId(1), EntityId(1), EntityId(2));
    manager.update_entity(enemy, Entity::at([1.0, 15.0]).with_body([0.0, 0.0, 0.9], body))?;
    manager.update_entity(avatar, Entity::at([-5.0, -1.0]))?;
    let viewer = manager.register_player(me, Player::following(avatar).with_sight(sight))?;

    // The player runs along the wall, towards the corner.
    let mut x = -5.0;
    resolver.tick();
    println!("{}", resolver.explain(me, enemy));
    while !viewer.view().contains(enemy) {
        x += SPEED * TICK;
        manager.move_entity(avatar, [x, -1.0])?;
        resolver.tick();
    }

    // The first of the enemy to show is its corner at (1.4, 14.6), past that of the building.
    let first_glimpse = -1.4 / 14.6;
    let seconds_early = (first_glimpse - x) / SPEED;
    println!("the enemy is sent {:.0} ms before it comes into sight", 1000.0 * seconds_early);
    assert!(seconds_early >= ROUND_TRIP, "it would appear late");
    assert!(seconds_early < 2.0 * ROUND_TRIP, "a wallhack would show it early");
    Ok(())
}
