//! Line of sight, by example. The oracle checks it at random.

mod cost;
mod promise;
mod refusals;

use std::collections::BTreeSet;

use purview::*;

use crate::support::{Client, E, V, builder, on_x};

const WALL: OccluderId = OccluderId(1);
const DOOR: OccluderId = OccluderId(2);
const TEAM: GroupId = GroupId(1);

/// Across the x axis, from `bottom` to `top`.
fn wall_at(x: f32, bottom: f32, top: f32) -> Occluder {
    Occluder::walls(&[[[x, bottom], [x, top]]]).unwrap()
}

/// V stands at the origin.
fn with_sighted_v(builder: Builder, sight: Sight) -> (InterestManager, Resolver, Client) {
    let (manager, resolver) = builder.build().unwrap();
    let player = Player::at([0.0, 0.0]).in_group(TEAM).with_sight(sight);
    let v = Client::new(manager.register_player(V, player).unwrap());
    (manager, resolver, v)
}

#[track_caller]
fn assert_explains(resolver: &mut Resolver, start: &str) {
    resolver.tick();
    let line = resolver.explain(V, E).to_string();
    assert!(line.starts_with(&format!("entity 10 is {start} (")), "{line}");
}

#[test]
fn an_explanation_names_the_occluder_the_cone_the_sensing_or_the_spotter() {
    let (manager, mut resolver, _v) = with_sighted_v(builder(), Sight::new());
    manager.set_occluder(WALL, wall_at(5.0, -9.0, 9.0)).unwrap();
    manager.update_entity(E, on_x(10.0)).unwrap();
    assert_explains(&mut resolver, "hidden from player 1: occluder 1 is in the way");

    manager.set_sight(V, Sight::new().cone([-1.0, 0.0, 0.0], 90.0, 2.0)).unwrap();
    assert_explains(&mut resolver, "hidden from player 1: outside the cone");

    let ward = on_x(12.0).spots_for(TEAM, 3.0, Sight::new());
    manager.update_entity(EntityId(3), ward.clone()).unwrap();
    assert_explains(&mut resolver, "visible to player 1: spotted by entity 3");

    manager.update_entity(EntityId(3), ward.reset_visibility()).unwrap();
    assert_explains(&mut resolver, "hidden from player 1: outside the cone");

    manager.update_entity(E, on_x(10.0).sensed_within(10.0)).unwrap();
    assert_explains(&mut resolver, "visible to player 1: sensed, whatever is in the way");

    manager.update_entity(E, on_x(10.0)).unwrap();
    manager.set_sight(V, None).unwrap();
    assert_explains(&mut resolver, "visible to player 1: in range");
}

#[test]
fn an_occluded_entity_takes_no_place_under_the_cap() {
    let (manager, mut resolver, v) = with_sighted_v(builder().cap(2), Sight::new());
    manager.set_occluder(WALL, wall_at(1.0, -9.0, 9.0)).unwrap();
    for number in 2..40 {
        manager.update_entity(EntityId(number), on_x(number as f32)).unwrap();
    }
    for number in 45..48 {
        manager.update_entity(EntityId(number), on_x(-(number as f32))).unwrap();
    }
    let report = resolver.tick();
    assert_eq!(v.sees(), [45, 46]);
    assert!(report.sight_tests() <= 41, "a wider search tested {} in all", report.sight_tests());
}

#[test]
fn a_door_hides_only_if_it_overlaps_its_wall() {
    let (manager, mut resolver, v) = with_sighted_v(builder(), Sight::new().reach([1.0; 3]));
    let doorway = Occluder::walls(&[[[5.0, -9.0], [5.0, -1.0]], [[5.0, 1.0], [5.0, 9.0]]]).unwrap();
    assert_eq!(doorway.open_edges(), 4);
    manager.set_occluder(WALL, doorway).unwrap();
    manager.update_entity(E, on_x(10.0).with_radius(1.0)).unwrap();
    for (half_width, expected) in [(1.0, &[E.0][..]), (1.5, &[])] {
        manager.set_occluder(DOOR, wall_at(5.0, -half_width, half_width)).unwrap();
        resolver.tick();
        assert_eq!(v.sees(), expected);
    }
}

#[test]
fn one_who_is_in_smoke_sees_out_and_is_not_seen() {
    let smoke = Occluder::cuboid([10.0, 0.0], [3.0; 3]);
    let bush = Occluder::tiles([7.0, -3.0], 6.0, 1, &[true]);
    for cover in [smoke, bush] {
        let (manager, mut resolver, v) = with_sighted_v(builder(), Sight::new());
        manager.set_occluder(WALL, cover.unwrap().cover()).unwrap();
        manager.update_entity(E, on_x(10.0).with_radius(1.0)).unwrap();
        manager.update_entity(EntityId(1), on_x(0.0)).unwrap();
        let player = Player::following(E).with_sight(Sight::new());
        let lurker = Client::new(manager.register_player(PlayerId(2), player).unwrap());
        resolver.tick();
        assert_eq!((v.sees(), lurker.sees()), (vec![1], vec![E.0, 1]));
    }
}

#[test]
fn a_tile_changes_in_its_own_instance_alone() {
    let (manager, mut resolver): (InterestManager, _) = builder().build().unwrap();
    let level = Occluder::tiles([0.0, -0.5], 1.0, 3, &[false, true, false]).unwrap();
    let clients = [1, 2].map(|id| {
        let scene = SceneId(id);
        manager.set_occluder(OccluderId(id), level.clone().in_scene(scene)).unwrap();
        manager.update_entity(EntityId(id), on_x(2.5).in_scene(scene)).unwrap();
        let player = Player::at([0.5, 0.0]).in_scene(scene).with_sight(Sight::new());
        Client::new(manager.register_player(PlayerId(id), player).unwrap())
    });
    resolver.tick();
    manager.set_tile(OccluderId(1), [1, 0], false).unwrap();
    assert_eq!(resolver.tick().resolved(), 1);
    assert_eq!(clients.map(|client| client.sees()), [vec![1], vec![]]);
}

#[test]
fn hysteresis_never_hides_what_a_narrow_cone_holds() {
    // The cone holds the corner at (9, 1), and neither the centre nor a corner of the grown box.
    let sight = Sight::new().cone([9.0, 1.0, 0.0], 2.0, 0.0).hysteresis(3.0);
    let (manager, mut resolver, v) = with_sighted_v(builder(), sight);
    for _ in 0..3 {
        manager.update_entity(E, on_x(10.0).with_body([0.0; 3], [1.0, 1.0, 0.0])).unwrap();
        resolver.tick();
        assert_eq!(v.sees(), [E.0]);
    }
}

#[test]
fn the_largest_boxes_and_coordinates_give_the_right_answers() {
    let (manager, mut resolver, v) =
        with_sighted_v(builder().view_distance(f32::INFINITY), Sight::new().hysteresis(1e9));
    let corners = [[5.0, -1e9, -1e9], [5.0, 1e9, -1e9], [5.0, 0.0, 1e9]];
    manager.set_occluder(WALL, Occluder::mesh(&corners, &[[0, 1, 2]]).unwrap()).unwrap();
    manager.set_occluder(DOOR, Occluder::tiles([-1e9, -1e9], 1e9, 1, &[true]).unwrap()).unwrap();
    let entities = [
        on_x(1e9).with_body([1e9, 0.0, 0.0], [1e9; 3]),
        on_x(1e9).with_radius(f32::MAX),
        Entity::at([-1e9, -1e9]).with_body([-1e9; 3], [1.0; 3]),
        Entity::at([-1e9, 1e9]),
    ];
    for (id, entity) in (0..).zip(entities) {
        manager.update_entity(EntityId(id), entity).unwrap();
    }
    resolver.tick();
    assert_eq!(v.sees(), [1, 3]);
}

#[test]
fn many_doors_that_come_and_go_each_hide_just_what_is_behind_them() {
    const DOORS: u64 = 60;
    let (manager, mut resolver, v) = with_sighted_v(builder(), Sight::new());
    let direction = |number: u64| (number as f32 / DOORS as f32 * std::f32::consts::TAU).sin_cos();
    let at =
        |number, distance: f32| [distance * direction(number).0, distance * direction(number).1];
    for number in 0..DOORS {
        manager.update_entity(EntityId(number), Entity::at(at(number, 30.0))).unwrap();
    }
    let mut open = BTreeSet::from_iter(0..DOORS);
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..400 {
        let changes = [1, 1, 2, 40][rng.usize(..4)];
        for number in (0..changes).map(|_| rng.u64(..DOORS)) {
            if open.insert(number) {
                manager.remove_occluder(OccluderId(number)).unwrap();
            } else {
                open.remove(&number);
                let door = Occluder::cuboid(at(number, 20.0), [0.5; 3]).unwrap();
                manager.set_occluder(OccluderId(number), door).unwrap();
            }
        }
        resolver.tick();
        assert_eq!(BTreeSet::from_iter(v.sees()), open);
    }
}

#[test]
fn a_tile_that_the_shaft_touches_only_at_a_corner_lets_it_through() {
    // The line runs through the point (1, 49), but 49 × (1 / 49) is less than 1 in an `f64`.
    let cases = [(&[[0, 49]][..], &[E.0][..]), (&[[1, 48]], &[E.0]), (&[[0, 49], [1, 48]], &[])];
    for (opaque, expected) in cases {
        let (manager, mut resolver, v) =
            with_sighted_v(builder().view_distance(99.0), Sight::new());
        let is_opaque = Vec::from_iter((0..300).map(|at| opaque.contains(&[at % 3, at / 3])));
        manager.set_occluder(WALL, Occluder::tiles([0.0; 2], 1.0, 3, &is_opaque).unwrap()).unwrap();
        manager.update_entity(E, Entity::at([2.0, 98.0])).unwrap();
        resolver.tick();
        assert_eq!(v.sees(), expected, "{opaque:?}");
    }
}

#[test]
fn a_far_mount_with_a_pinned_rider_comes_and_goes_as_it_is_spotted() {
    let (manager, mut resolver, v) = with_sighted_v(builder().cap(3), Sight::new());
    // These fill the cap, so that no search goes as far as the mount.
    for number in 20..40 {
        manager.update_entity(EntityId(number), on_x(number as f32 / 10.0)).unwrap();
    }
    manager.update_entity(E, on_x(9000.0)).unwrap();
    manager.update_entity(EntityId(11), on_x(0.0).child_of(E).owned_by(V)).unwrap();
    manager.update_entity(EntityId(3), on_x(9010.0).spots_for(TEAM, 20.0, Sight::new())).unwrap();
    for _ in 0..3 {
        manager.set_occluder(DOOR, wall_at(9005.0, -9.0, 9.0)).unwrap();
        resolver.tick();
        assert_eq!(v.sees(), [20, 21, 22]);
        manager.remove_occluder(DOOR).unwrap();
        resolver.tick();
        assert_eq!(v.sees(), [E.0, 11, 20]);
    }
}

#[test]
fn a_writer_turns_its_own_cone_until_it_is_stale() {
    let (manager, mut resolver, v) = with_sighted_v(builder(), Sight::new());
    manager.update_entity(E, on_x(10.0)).unwrap();
    let writer = manager.writer(&v.viewer.registration());
    writer.set_sight(Sight::new().cone([0.0, 1.0, 0.0], 90.0, 0.0)).unwrap();
    resolver.tick();
    assert!(v.sees().is_empty());

    manager.replace_player(V, Player::default()).unwrap();
    assert_eq!(writer.set_sight(Sight::new()).unwrap_err().kind(), ErrorKind::StaleRegistration);
    assert_eq!(manager.player(V).unwrap().sight(), None);
}
