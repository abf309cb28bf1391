//! Every player has thousands of entities to choose from, and its cost should follow the cap.

use fastrand::Rng;
use purview::{Entity, GroupId, Zone};

use super::stage::Stage;
use super::turns::medians;
use crate::rules::Payload;
use crate::workload::Workload;

const CENTRE: [f32; 2] = [50.0, 50.0];
/// A circle this wide around the centre holds the whole crowd.
const RADIUS: f32 = 150.0;
const ZONES: usize = 20;
const PARTY: usize = 5;

fn crowd() -> Stage {
    Stage::new(Workload::new("crowd"))
}

fn with_entities(alter: impl FnMut(usize, Entity<Payload>) -> Entity<Payload>) -> (f64, f64) {
    let stage = crowd();
    stage.alter_entities(alter);
    stage.against(crowd())
}

/// Every player subscribes to all of `zones`.
fn with_zones(zones: impl IntoIterator<Item = Zone>) -> (f64, f64) {
    let stage = crowd();
    for (number, zone) in zones.into_iter().enumerate() {
        let id = number.to_string();
        stage.manager().register_zone(&id, zone).unwrap();
        for player in stage.players() {
            stage.manager().subscribe_to_zone(player, &id).unwrap();
        }
    }
    stage.against(crowd())
}

pub fn equal_boosts() -> (f64, f64) {
    with_entities(|_, entity| entity.with_boost(2.0))
}

pub fn varied_radii() -> (f64, f64) {
    let mut rng = Rng::with_seed(1);
    with_entities(|_, entity| entity.with_radius(3.0 * rng.f32()))
}

pub fn varied_boosts() -> (f64, f64) {
    let mut rng = Rng::with_seed(1);
    with_entities(|_, entity| entity.with_boost(5.0 * rng.f32()))
}

pub fn equal_ranges() -> (f64, f64) {
    with_entities(|_, entity| entity.visible_within(200.0))
}

pub fn varied_ranges() -> (f64, f64) {
    let mut rng = Rng::with_seed(1);
    with_entities(|_, entity| entity.visible_within(20.0 + 480.0 * rng.f32()))
}

pub fn owner_only() -> (f64, f64) {
    let stage = crowd();
    stage.alter_entities(|index, entity| entity.owned_by(stage.player(index)).owner_only());
    stage.against(crowd())
}

pub fn parties() -> (f64, f64) {
    let party = |index: usize| GroupId((index / PARTY) as u64);
    let stage = crowd();
    stage.alter_entities(|index, entity| entity.only_for([party(index)]));
    for (index, player) in stage.players().enumerate() {
        stage.manager().join_group(player, party(index)).unwrap();
    }
    stage.against(crowd())
}

pub fn revealed() -> (f64, f64) {
    let everyone = GroupId(0);
    let stage = crowd();
    stage.alter_entities(|_, entity| entity.revealed_to([everyone]));
    for player in stage.players() {
        stage.manager().join_group(player, everyone).unwrap();
    }
    stage.against(crowd())
}

pub fn far_zones() -> (f64, f64) {
    with_zones((0..ZONES).map(|number| Zone::circular([1e4, 1e3 * number as f32], RADIUS)))
}

pub fn inside_zones() -> (f64, f64) {
    with_zones((0..ZONES).map(|number| Zone::circular(CENTRE, RADIUS + number as f32)))
}

pub fn revealing_zone() -> (f64, f64) {
    with_zones([Zone::circular(CENTRE, RADIUS).revealing()])
}

/// The point moves, so that every tick has every player to resolve.
pub fn one_point() -> (f64, f64) {
    let mut pile = crowd();
    let mut plain = crowd();
    medians(|round| {
        let point = [0.25 * round as f32, 50.0];
        for index in 0..pile.workload.walkers.len() {
            pile.manager().move_entity(pile.entity(index), point).unwrap();
        }
        (pile.tick(), plain.step())
    })
}

pub fn always_visible() -> (f64, f64) {
    const PLAYERS: usize = 1000;
    let world = || Stage::uniform(PLAYERS + 10_000, PLAYERS);
    let stage = world();
    stage.alter_entities(
        |index, entity| if index < PLAYERS { entity } else { entity.always_visible() },
    );
    stage.against(world())
}
