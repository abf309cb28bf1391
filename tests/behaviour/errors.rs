//! Refusals: their codes, their words, and that they change nothing.

use std::fmt::Debug;

use purview::*;

use crate::support::*;

#[track_caller]
fn refused<V: Debug>(result: Result<V>, code: &str, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.code(), format!("GAME_SERVER.{code}"));
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn a_bad_setting_is_named_with_its_value() {
    for (settings, words) in [
        (builder().view_distance(-1.0), "view_distance is -1.0"),
        (builder().view_distance(f32::NAN), "view_distance is NaN"),
        (builder().cap(0), "cap is 0"),
        (builder().priority_decay(f32::INFINITY), "priority_decay is inf"),
        (builder().max_priority(-2.0), "max_priority is -2.0"),
        (builder().hysteresis(-0.5), "hysteresis is -0.5"),
        (builder().delta_capacity(usize::MAX), "at most 65536"),
        (builder().workers(0), "workers is 0"),
        (builder().max_entities(0), "max_entities is 0"),
    ] {
        refused(settings.build(), "INVALID_INTEREST_CONFIG", &[words]);
    }
}

#[test]
fn a_bad_write_names_its_subject_and_changes_nothing() {
    let (manager, _resolver, _v) = with_v(builder());
    let origin = [0.0, 0.0];
    refused(
        manager.update_entity(E, on_x(2e9)),
        "INTEREST_VALUE_INVALID",
        &["entity 10", "2000000000"],
    );
    refused(
        manager.update_entity(E, on_x(0.0).visible_within(-1.0)),
        "INTEREST_VALUE_INVALID",
        &["visible_within is -1.0"],
    );
    refused(
        manager.update_entity(E, on_x(0.0).with_boost(f32::NAN)),
        "INTEREST_VALUE_INVALID",
        &["boost is NaN"],
    );
    refused(manager.move_entity(E, origin), "INTEREST_ENTITY_NOT_FOUND", &["entity 10"]);
    refused(manager.set_entity_data(E, ()), "INTEREST_ENTITY_NOT_FOUND", &["entity 10"]);
    refused(manager.modify_entity(E, |entity| entity), "INTEREST_ENTITY_NOT_FOUND", &["entity 10"]);
    refused(
        manager.register_player(V, Player::default()),
        "INTEREST_PLAYER_ALREADY_REGISTERED",
        &["player 1"],
    );
    refused(
        manager.replace_player(V, Player::default().with_cap(0)),
        "INVALID_INTEREST_CONFIG",
        &["player 1", "cap is 0"],
    );
    refused(manager.set_view_distance(V, -3.0), "INVALID_INTEREST_CONFIG", &["player 1", "-3.0"]);
    refused(
        manager.set_viewpoints(V, [Viewpoint::at(origin); 257]),
        "INTEREST_LIMIT_EXCEEDED",
        &["257", "256"],
    );
    for result in [
        manager.update_player_position(W, origin),
        manager.enter_scene(W, SceneId(1)),
        manager.hide(W, E),
        manager.subscribe_to_zone(W, "a"),
    ] {
        refused(result, "INTEREST_PLAYER_NOT_REGISTERED", &["player 2"]);
    }
    refused(manager.subscribe_to_zone(V, "a"), "INTEREST_REGION_NOT_FOUND", &["\"a\""]);
    refused(
        manager.register_zone("", Zone::circular(origin, 1.0)),
        "INTEREST_REGION_INVALID",
        &["id"],
    );
    refused(
        manager.register_zone("a", Zone::circular(origin, -1.0)),
        "INTEREST_REGION_INVALID",
        &["\"a\"", "radius is -1.0"],
    );
    refused(
        manager.register_zone("a", Zone::circular(origin, 1.0).with_depth(1.0)),
        "INTEREST_REGION_INVALID",
        &["depth"],
    );
    refused(
        manager.register_zone("a", Zone::rectangular(origin, 1.0, f32::NAN)),
        "INTEREST_REGION_INVALID",
        &["height is NaN"],
    );
    let stats = manager.stats();
    assert_eq!((stats.entities(), stats.players(), stats.zones(), stats.overrides()), (0, 1, 0, 0));
}

#[test]
fn undoing_what_is_not_there_is_false() {
    let (manager, _resolver, _v) = with_v(builder());
    for player in [V, W] {
        let undone = [
            manager.leave_scene(player, SceneId(1)),
            manager.leave_group(player, GroupId(1)),
            manager.clear_override(player, E),
        ];
        assert_eq!(undone, [Ok(false), Ok(false), Ok(false)]);
    }
    assert_eq!(
        (manager.unregister_player(W), manager.unregister_zone("a")),
        (Ok(false), Ok(false))
    );
}

#[test]
fn each_limit_refuses_what_is_new_and_accepts_a_replacement() {
    let (manager, _resolver, _v) =
        with_v(builder().max_entities(1).max_players(1).max_zones(1).max_overrides(1).max_batch(3));
    let zone = || Zone::circular([0.0, 0.0], 1.0);
    for _ in 0..2 {
        manager.replace_player(V, Player::default()).unwrap();
        manager
            .apply(Batch::new().update_entity(E, on_x(0.0)).register_zone("a", zone()).hide(V, E))
            .unwrap();
    }
    manager.show(V, E).unwrap();
    let code = "INTEREST_LIMIT_EXCEEDED";
    refused(
        manager.update_entity(EntityId(1), on_x(0.0)),
        code,
        &["entity 1", "max_entities is 1"],
    );
    refused(manager.register_player(W, Player::default()), code, &["player 2", "max_players is 1"]);
    refused(manager.register_zone("b", zone()), code, &["\"b\"", "max_zones is 1"]);
    refused(manager.show(V, EntityId(1)), code, &["max_overrides is 1"]);
    refused(
        manager.apply(Batch::new().hide(V, E).hide(V, E).hide(V, E).hide(V, E)),
        code,
        &["max_batch", "4", "3"],
    );
}

#[cfg(feature = "serde")]
#[test]
fn settings_load_with_defaults_and_refuse_unknown_names() {
    let config: Config = serde_json::from_str(r#"{"view_distance": 30, "cap": 8}"#).unwrap();
    assert_eq!(config, Config::default().with_view_distance(30.0).with_cap(8));
    let unlimited = Config::default().with_view_distance(f32::INFINITY).with_cap(usize::MAX);
    assert_eq!(
        serde_json::from_str::<Config>(&serde_json::to_string(&unlimited).unwrap()).unwrap(),
        unlimited
    );
    assert!(
        serde_json::from_str::<Config>(r#"{"veiw_distance": 30}"#)
            .unwrap_err()
            .to_string()
            .contains("veiw_distance")
    );
}
