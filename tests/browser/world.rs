//! Serves a world with everything that the inspector draws, for the tests beside it.
//!
//! Its argument is `features`, `crowd`, `walls` or `ghosts`. It ticks until it reads `stop`, goes on
//! at `go`, and ends with its input.

use std::time::Duration;

use purview::cluster::{LocalNetwork, NodeOptions};
use purview::crossbeam_channel::{RecvTimeoutError, unbounded};
use purview::*;

const TOWN: SceneId = SceneId(1);
const CAVE: SceneId = SceneId(2);
const PERIOD: Duration = Duration::from_millis(20);

fn main() -> Result<()> {
    let (manager, mut resolver) = InterestManager::builder().view_distance(30.0).build()?;
    let mut peer = None;
    match std::env::args().nth(1).as_deref() {
        Some("crowd") => add_crowd(&manager)?,
        Some("walls") => add_walls(&manager)?,
        Some("ghosts") => peer = Some(add_ghosts(&manager, &mut resolver)?),
        _ => add_features(&manager)?,
    }
    let inspector = resolver.inspect(InspectorOptions::default())?;
    eprintln!("inspector: {}", inspector.url());

    let (sender, orders) = unbounded();
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| sender.send(line)));
    let mut is_ticking = true;
    loop {
        match orders.recv_timeout(PERIOD) {
            Ok(order) => is_ticking = order.is_ok_and(|order| order == "go"),
            Err(RecvTimeoutError::Timeout) if is_ticking => {
                if let Some(peer) = &mut peer {
                    peer.tick();
                }
                resolver.tick();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}

fn add_features(manager: &InterestManager) -> Result<()> {
    let entities = [
        (1, Entity::at([0.0, 0.0]).in_scene(TOWN).with_kind("hero")),
        (2, Entity::at([20.0, 0.0]).in_scene(TOWN).with_kind("horse")),
        (3, Entity::at([0.0, 0.0]).in_scene(TOWN).with_kind("rider")),
        (4, Entity::at([0.0, 45.0]).in_scene(TOWN).with_kind("ship").with_radius(20.0)),
        (5, Entity::at([80.0, -40.0]).in_scene(TOWN).with_kind("chest")),
        (6, Entity::at([-70.0, -40.0]).in_scene(TOWN).with_kind("ward")),
        (7, Entity::at([0.0, 0.0]).child_of(EntityId(99)).with_kind("turret")),
        (20, Entity::at([-40.0, 20.0]).in_scene(CAVE).with_kind("miner")),
        (21, Entity::at([-50.0, 30.0]).in_scene(CAVE).with_kind("bat")),
    ];
    for (id, entity) in entities {
        manager.update_entity(EntityId(id), entity)?;
    }
    manager.attach(EntityId(3), EntityId(2))?;

    let players = [
        (1, Player::following(EntityId(1)).with_viewpoint(Viewpoint::Following(EntityId(6)))),
        (2, Player::following(EntityId(20))),
        (3, Player::at([60.0, 30.0]).in_scene(TOWN).with_view_distance(f32::INFINITY)),
        (4, Player::at([30.0, -20.0]).in_scene(TOWN).passive()),
        (5, Player::following(EntityId(5)).with_viewpoint(Viewpoint::Following(EntityId(21)))),
    ];
    for (id, player) in players {
        manager.register_player(PlayerId(id), player)?;
    }

    manager.register_zone("vault", Zone::rectangular([80.0, -40.0], 30.0, 20.0).revealing())?;
    manager.register_zone("square", Zone::rectangular([-60.0, 40.0], 40.0, 30.0))?;
    manager.register_zone("east", Zone::custom(|position| position.x() > 0.0))?;
    manager.subscribe_to_zone(PlayerId(1), "vault")?;
    Ok(())
}

fn add_walls(manager: &InterestManager) -> Result<()> {
    let corners = [
        [-35.0, 50.0, -9.0],
        [-35.0, 80.0, -9.0],
        [-35.0, 80.0, 9.0],
        [-35.0, 50.0, 9.0],
        [5.0, 70.0, -9.0],
    ];
    let occluders = [
        Occluder::walls(&[[[25.0, -20.0], [25.0, 20.0]]])?.in_scene(TOWN),
        Occluder::tiles([-70.0, -70.0], 10.0, 3, &[true, false, true])?,
        Occluder::cuboid([65.0, -65.0], [10.0; 3])?.cover(),
        Occluder::mesh(&corners, &[[0, 1, 2], [0, 2, 3], [0, 1, 4]])?,
        Occluder::cuboid([5.0, -75.0], [10.0; 3])?.in_scene(CAVE),
    ];
    for (id, occluder) in (1..).zip(occluders) {
        manager.set_occluder(OccluderId(id), occluder)?;
    }
    let ward = Entity::at([65.0, 65.0]).spots_for(GroupId(1), 20.0, Sight::new());
    for (id, entity) in (1..).zip([Entity::at([0.0, 0.0]), Entity::at([40.0, 0.0]), ward]) {
        manager.update_entity(EntityId(id), entity.in_scene(TOWN))?;
    }
    let sight = Sight::new().cone([1.0, 0.0, 0.0], 90.0, 5.0);
    let player = Player::following(EntityId(1)).with_view_distance(50.0).with_sight(sight);
    manager.register_player(PlayerId(1), player).map(drop)
}

/// Returns the resolver of the node that owns the ghosts, whose name has markup in it.
fn add_ghosts(manager: &InterestManager, resolver: &mut Resolver) -> Result<Resolver> {
    let (east, mut east_resolver) = InterestManager::builder().view_distance(30.0).build()?;
    let network = LocalNetwork::new();
    resolver.join(network.link(), NodeOptions::new("ghosts").with_name("west"))?;
    east_resolver.join(network.link(), NodeOptions::new("ghosts").with_name("<b>east</b> & co"))?;
    manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    manager.update_entity(EntityId(1), Entity::at([-15.0, 5.0]).with_kind("wolf"))?;
    east.update_entity(EntityId(2), Entity::at([15.0, 5.0]).with_kind("wolf"))?;
    Ok(east_resolver)
}

/// More of everything than the page lists, with the longest ids.
fn add_crowd(manager: &InterestManager) -> Result<()> {
    let place = |number: u64, columns: u64| [(number % columns) as f32, (number / columns) as f32];
    for number in 0..700 {
        let entity = Entity::at(place(number, 28)).with_kind(format!("kind {}", number % 20));
        manager.update_entity(EntityId(u64::MAX - number), entity)?;
    }
    for number in 0..3100 {
        let at = place(number, 62).map(|coordinate| coordinate * 0.4);
        manager.register_player(PlayerId(number), Player::at(at).with_view_distance(0.1))?;
    }
    let far_sighted = Player::at([0.0, 0.0]).with_view_distance(100.0).with_cap(1000);
    manager.register_player(PlayerId(u64::MAX), far_sighted)?;
    Ok(())
}
