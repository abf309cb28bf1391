//! One change to a still world, which should cost the same in a large world as in a small one.
//!
//! Both have the same density, and each change is made beside a player. A change at a random place
//! would be seen by nobody in the large world, and so would flatter it.

use std::hint::black_box;

use purview::{Entity, EntityId, EventKind, Player, PlayerId};

use super::stage::Stage;
use super::turns::{MOST_ROUNDS, medians};
use crate::measure::timed;
use crate::workload::Point;

/// Each round has a player of its own, so that no write repeats an earlier one and changes nothing.
const PLAYERS: usize = 100;
const _: () = assert!(MOST_ROUNDS <= PLAYERS);

/// An id that no walker has.
fn unused_id(number: usize) -> u64 {
    u64::MAX - number as u64
}

/// The entity that stands beside this player from the start.
fn neighbour(player: usize) -> EntityId {
    EntityId(unused_id(player))
}

fn newcomer(player: usize) -> EntityId {
    EntityId(unused_id(PLAYERS + player))
}

fn beside(stage: &Stage, player: usize, offset: f32) -> Point {
    let [x, y, z] = stage.workload.walkers[player].at;
    [x + offset, y, z]
}

fn plain(entities: usize) -> Stage {
    let stage = Stage::uniform(entities, PLAYERS);
    for player in 0..PLAYERS {
        let entity = Entity::at(beside(&stage, player, 1.0));
        stage.manager().update_entity(neighbour(player), entity).unwrap();
    }
    stage
}

/// Each walker is hidden from one player.
fn with_overrides(entities: usize) -> Stage {
    let stage = plain(entities);
    for index in 0..entities {
        let player = stage.player((index + 1) % PLAYERS);
        stage.manager().hide(player, stage.entity(index)).unwrap();
    }
    stage
}

fn with_first_observer_listener(entities: usize) -> Stage {
    let stage = plain(entities);
    stage.manager().on(EventKind::FirstObserver, |event| _ = black_box(event)).detach();
    stage
}

fn move_one(stage: &mut Stage, player: usize) -> f64 {
    stage.manager().move_entity(neighbour(player), beside(stage, player, 2.0)).unwrap();
    stage.tick()
}

fn spawn_one(stage: &mut Stage, player: usize) -> f64 {
    let entity = Entity::at(beside(stage, player, 2.0));
    stage.manager().update_entity(newcomer(player), entity).unwrap();
    stage.tick()
}

fn hide_one(stage: &mut Stage, player: usize) -> f64 {
    stage.manager().hide(stage.player(player), neighbour(player)).unwrap();
    stage.tick()
}

fn large_against_small(
    world: fn(usize) -> Stage,
    change: fn(&mut Stage, usize) -> f64,
) -> (f64, f64) {
    let mut large = world(1_000_000);
    let mut small = world(10_000);
    medians(|round| (change(&mut large, round), change(&mut small, round)))
}

pub fn moved() -> (f64, f64) {
    large_against_small(plain, move_one)
}

pub fn spawned() -> (f64, f64) {
    large_against_small(plain, spawn_one)
}

pub fn hidden() -> (f64, f64) {
    large_against_small(plain, hide_one)
}

pub fn moved_among_overrides() -> (f64, f64) {
    large_against_small(with_overrides, move_one)
}

pub fn spawned_among_overrides() -> (f64, f64) {
    large_against_small(with_overrides, spawn_one)
}

pub fn hidden_among_overrides() -> (f64, f64) {
    large_against_small(with_overrides, hide_one)
}

pub fn first_observer() -> (f64, f64) {
    large_against_small(with_first_observer_listener, spawn_one)
}

pub fn observers() -> (f64, f64) {
    large_against_small(plain, |stage, player| {
        spawn_one(stage, player);
        let (observers, time) = timed(|| stage.manager().observers(newcomer(player)));
        assert!(observers.contains(&stage.player(player)));
        time
    })
}

pub fn joined() -> (f64, f64) {
    let join = |stage: &mut Stage, round: usize| {
        let player = Player::at(beside(stage, round, 1.0));
        let viewer = stage.manager().register_player(PlayerId(unused_id(round)), player).unwrap();
        stage.ours.viewers.push(viewer);
        stage.tick()
    };
    let mut large = Stage::uniform(500_000, 50_000);
    let mut small = Stage::uniform(5000, 500);
    medians(|round| (join(&mut large, round), join(&mut small, round)))
}
