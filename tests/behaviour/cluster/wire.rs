//! Version 1 of the protocol, by its bytes.

use purview::cluster::{LocalNetwork, Want};
use purview::*;

use super::pair::{Host, at, builder, options};
use crate::support::{E, V};

/// If this fails, nodes of two releases would misread each other. Raise the version instead.
#[test]
fn the_bytes_of_version_1_have_not_changed() {
    let expected = include_str!("version_1.txt");
    let sent = conversation();
    let hex =
        |fragment: &Vec<u8>| String::from_iter(fragment.iter().map(|byte| format!("{byte:02x}")));
    let lines = Vec::from_iter(sent.iter().map(hex));
    assert!(expected.lines().eq(&lines), "the west sent:\n{}", lines.join("\n"));
}

/// It has every kind of record, and no list with two entries, whose order would be a hash's.
fn conversation() -> Vec<Vec<u8>> {
    let network = LocalNetwork::new();
    let mut hosts = ["west", "east"].map(|name| Host::new(&network, builder(), options(name)));
    let (west, node) = (hosts[0].manager.clone(), hosts[0].node.clone());
    let heir = hosts[1].node.id();
    hosts[1].node.declare([Want::everything()]);
    let sight =
        Sight::new().offset([0.0, 0.0, 1.0]).reach([2.0; 3]).cone([1.0, 0.0, 0.0], 90.0, 3.0);
    let described = |entity: Entity<u32>| {
        let entity = entity.with_kind("wolf").in_scene(SceneId(1)).owned_by(V).owner_only();
        let entity = entity.always_visible().only_for([GroupId(2)]).revealed_to([GroupId(3)]);
        let entity = entity.visible_within(4.0).with_boost(5.0).with_radius(6.0).sensed_within(7.0);
        let entity = entity.with_body([8.0; 3], [9.0; 3]).spots_for(GroupId(10), 11.0, sight);
        entity.with_part_for_owner(Part(12)).with_part_for_group(Part(13), GroupId(14))
    };
    let steps: [&dyn Fn(); 16] = [
        &|| west.update_entity(E, at(1.0).with_data(300)).unwrap(),
        &|| (),
        &|| (),
        &|| west.move_entity(E, [2.0, 3.0]).unwrap(),
        &|| west.set_entity_parts(E, 301, [Part(4)]).unwrap(),
        &|| west.modify_entity(E, described).unwrap(),
        &|| west.update_entity(EntityId(11), at(0.0).child_of(E)).unwrap(),
        &|| assert!(west.remove_entity(EntityId(11)).unwrap()),
        &|| west.hand_over(E, heir, vec![0xCA, 0x60]).unwrap(),
        &|| node.declare([Want::entity(E)]),
        &|| node.declare([Want::within(None, [-30.0, 40.0], 20.0).unwrap()]),
        &|| node.declare([]),
        &|| drop(west.register_player(V, Player::default().sees_all()).unwrap()),
        &|| assert!(west.unregister_player(V).unwrap()),
        &|| (),
        &|| (),
    ];
    for step in steps {
        step();
        hosts.iter_mut().for_each(|host| _ = host.resolver.tick());
    }
    hosts[0].tap().sent.clone()
}
