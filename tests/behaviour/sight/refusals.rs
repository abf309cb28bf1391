//! Bad geometry gets an error that names the cause.

use purview::ErrorKind::{InvalidValue, LimitExceeded, UnknownOccluder};
use purview::*;

use super::{DOOR, TEAM, WALL, wall_at, with_sighted_v};
use crate::support::{E, V, builder, on_x};

#[track_caller]
fn assert_refused<R: std::fmt::Debug>(result: Result<R>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn geometry_that_is_invalid_or_empty() {
    let corners = [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let cases = [
        (
            Occluder::mesh(&[[0.0; 3], [f32::NAN; 3]], &[]),
            "vertex 1 of the mesh: its position is (NaN",
        ),
        (Occluder::mesh(&[[2e9; 3]], &[]), "within ±1e9"),
        (
            Occluder::mesh(&corners, &[[0, 1, 2], [0, 1, 3]]),
            "triangle 1 of the mesh names vertex 3",
        ),
        (Occluder::mesh(&corners, &[]), "no triangles"),
        (Occluder::mesh(&corners, &[[0, 1, 1]]), "no triangles with any area"),
        (Occluder::cuboid([f32::NAN, 0.0], [1.0; 3]), "centre is (NaN"),
        (Occluder::cuboid([0.0, 0.0], [1.0, -1.0, 1.0]), "half_size is [1.0, -1.0, 1.0]"),
        (Occluder::cuboid([0.0, 0.0], [1.0, 1.0, 0.0]), "some thickness on every axis"),
        (Occluder::cuboid([1e9, 0.0], [1.0; 3]), "leaves it flat"),
        (Occluder::walls(&[]), "no walls"),
        (Occluder::walls(&[[[1.0, 1.0]; 2]]), "no walls with any length"),
        (Occluder::walls(&[[[0.0, 0.0], [f32::INFINITY, 0.0]]]), "wall 0: an end is (inf"),
        (Occluder::tiles([0.0; 2], 1.0, 0, &[true]), "width is 0"),
        (Occluder::tiles([0.0; 2], 1.0, 2, &[]), "their number is 0"),
        (Occluder::tiles([0.0; 2], 1.0, 2, &[true; 3]), "is 3, but must be whole rows of 2"),
        (Occluder::tiles([f32::NAN; 2], 1.0, 1, &[true]), "origin is (NaN"),
        (Occluder::tiles([0.0; 2], f32::NAN, 1, &[true]), "tile_size is NaN"),
        (Occluder::tiles([0.0; 2], 1e9, 2, &[true; 2]), "the far corner"),
        (Occluder::tiles([1e8; 2], 1.0, 2, &[true; 2]), "too small for an f32"),
    ];
    for (result, words) in cases {
        assert_refused(result, InvalidValue, words);
    }
}

#[test]
fn geometry_past_a_limit() {
    let cases = [
        (Occluder::mesh(&[], &vec![[0; 3]; (1 << 22) + 1]), "at most 4194304"),
        (Occluder::mesh(&vec![[0.0; 3]; (3 << 22) + 1], &[]), "at most 12582912"),
        (Occluder::walls(&vec![[[0.0; 2]; 2]; (1 << 21) + 1]), "at most 2097152"),
        (Occluder::tiles([0.0; 2], 1.0, 16_385, &[true; 16_385]), "width is 16385"),
        (Occluder::tiles([0.0; 2], 1.0, 1, &[true; 16_385]), "rows is 16385"),
    ];
    for (result, words) in cases {
        assert_refused(result, LimitExceeded, words);
    }
}

#[test]
fn one_occluder_too_many() {
    let (manager, _resolver): (InterestManager, _) = builder().build().unwrap();
    let (wall, mut batch) = (wall_at(0.0, 0.0, 1.0), Batch::new());
    for id in 0..=1 << 20 {
        batch.set_occluder(OccluderId(id), wall.clone());
    }
    assert_refused(manager.apply(batch), LimitExceeded, "no room for occluder 1048576");
    assert_eq!(manager.stats().occluders(), 0);
}

#[test]
fn boxes_and_cones_that_are_invalid() {
    let (manager, _resolver, _v) = with_sighted_v(builder(), Sight::new());
    let sights = [
        (Sight::new().offset([f32::NAN; 3]), "offset is (NaN"),
        (Sight::new().reach([-1.0; 3]), "reach is [-1.0"),
        (Sight::new().hysteresis(f32::INFINITY), "hysteresis is inf"),
        (Sight::new().cone([f32::NAN; 3], 90.0, 0.0), "direction is (NaN"),
        (Sight::new().cone([1.0; 3], 361.0, 0.0), "degrees is 361.0"),
        (Sight::new().cone([1.0; 3], 90.0, -1.0), "near is -1.0"),
    ];
    for (sight, words) in sights {
        assert_refused(manager.set_sight(V, sight), InvalidValue, words);
        assert_refused(
            manager.replace_player(V, Player::default().with_sight(sight)),
            InvalidValue,
            words,
        );
        assert_refused(
            manager.update_entity(E, on_x(0.0).spots_for(TEAM, 1.0, sight)),
            InvalidValue,
            words,
        );
    }
    assert_eq!(manager.player(V).unwrap().sight(), Some(Sight::new()));

    let entities = [
        (on_x(0.0).with_body([2e9; 3], [1.0; 3]), "the body's offset"),
        (on_x(0.0).with_body([0.0; 3], [f32::NAN; 3]), "the body's half-size"),
        (on_x(0.0).sensed_within(-1.0), "sensed_within is -1.0"),
        (on_x(0.0).spots_for(TEAM, f32::NAN, Sight::new()), "the range of spots_for is NaN"),
    ];
    for (entity, words) in entities {
        assert_refused(manager.update_entity(E, entity), InvalidValue, words);
    }
}

#[test]
fn writes_that_do_not_suit_the_occluder() {
    let (manager, _resolver): (InterestManager, _) = builder().build().unwrap();
    let wall = wall_at(0.0, 0.0, 1.0);
    let cuboid = Occluder::cuboid([0.0, 0.0], [1.0; 3]).unwrap();
    let grid = Occluder::tiles([0.0; 2], 1.0, 3, &[true; 6]).unwrap();
    assert_refused(
        manager.set_occluder(WALL, wall.clone().cover()),
        InvalidValue,
        "cover, not walls",
    );
    assert_refused(manager.set_occluder(WALL, cuboid.in_xz()), InvalidValue, "not for a cuboid");

    let unknown = manager.set_tile(WALL, [0, 0], true);
    assert_eq!(unknown.clone().unwrap_err().code(), "GAME_SERVER.INTEREST_OCCLUDER_NOT_FOUND");
    assert_refused(unknown, UnknownOccluder, "occluder 1 does not exist");
    manager.set_occluder(WALL, wall).unwrap();
    assert_refused(manager.set_tile(WALL, [0, 0], true), InvalidValue, "is not a grid of tiles");

    // A batch is checked against its own earlier writes, and is refused whole.
    let mut batch = Batch::new();
    batch.set_occluder(DOOR, grid).set_tile(DOOR, [2, 1], false).set_tile(DOOR, [1, 2], false);
    let words = "write 2 of the batch: occluder 2 has 3 columns and 2 rows, and so no tile [1, 2]";
    assert_refused(manager.apply(batch), InvalidValue, words);
    let removed = manager.apply(Batch::new().remove_occluder(WALL).set_tile(WALL, [0, 0], true));
    assert_refused(removed, UnknownOccluder, "write 1 of the batch");
    assert_eq!([DOOR, WALL].map(|id| manager.remove_occluder(id)), [Ok(false), Ok(true)]);
}
