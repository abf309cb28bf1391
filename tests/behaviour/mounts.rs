//! Attaching and detaching, as a client is told of them.

use purview::*;

use crate::support::*;

const RIDER: EntityId = EntityId(1);
const SWORD: EntityId = EntityId(2);
const HORSE: EntityId = EntityId(3);
const SHIP: EntityId = EntityId(4);

/// V follows a rider who carries a sword. A horse stands at 5 and a ship at 9, and V holds them all.
fn stable(settings: Builder) -> (InterestManager, Resolver, Viewer) {
    let (manager, mut resolver) = settings.build().unwrap();
    let viewer = manager.register_player(V, Player::following(RIDER)).unwrap();
    let mut batch = Batch::new();
    batch.update_entity(RIDER, on_x(0.0)).update_entity(SWORD, on_x(0.0).child_of(RIDER));
    manager.apply(batch.update_entity(HORSE, on_x(5.0)).update_entity(SHIP, on_x(9.0))).unwrap();
    resolver.tick();
    assert_eq!(viewer.visibility_changes().unwrap().entered().len(), 4);
    (manager, resolver, viewer)
}

/// The four lists as one line, in the order in which a client applies them.
fn describe<'a>(
    detached: &[Attachment],
    exits: &[Exit],
    enters: impl Iterator<Item = Seen<'a>>,
    attached: &[Attachment],
) -> String {
    let link = |verb, link: &Attachment| format!("{} {verb} {}", link.child().0, link.parent().0);
    let mut steps: Vec<_> = detached.iter().map(|own| link("off", own)).collect();
    steps.extend(exits.iter().map(|exit| format!("exit {}", exit.id().0)));
    steps.extend(enters.map(|seen| format!("enter {}", seen.id().0)));
    steps.extend(attached.iter().map(|own| link("on", own)));
    steps.join(", ")
}

fn changes(viewer: &Viewer) -> String {
    let Some(delta) = viewer.visibility_changes() else { return String::new() };
    describe(delta.detached(), delta.exited(), delta.entered(), delta.attached())
}

#[test]
fn a_rider_is_never_destroyed_by_mounting_changing_mounts_or_losing_one() {
    type Write = fn(&InterestManager) -> Result<()>;
    let (manager, mut resolver, viewer) = stable(builder());
    let steps: [(Write, &str, f32); 7] = [
        (|manager| manager.attach(RIDER, HORSE), "1 on 3", 5.0),
        (|manager| manager.move_entity(HORSE, [6.0, 0.0]), "", 6.0),
        (|manager| manager.update_entity(RIDER, on_x(0.0).child_of(HORSE)), "", 6.0),
        (|manager| manager.attach(RIDER, SHIP), "1 off 3, 1 on 4", 9.0),
        (|manager| manager.remove_entity(SHIP).map(drop), "1 off 4, exit 4", 9.0),
        (
            |manager| {
                let mut summon = Batch::new();
                manager.apply(summon.update_entity(SHIP, on_x(20.0)).attach(RIDER, SHIP)).map(drop)
            },
            "enter 4, 1 on 4",
            20.0,
        ),
        (|manager| manager.detach(RIDER).map(drop), "1 off 4", 20.0),
    ];
    for (write, expected, x) in steps {
        let before = viewer.view().get(SWORD).map(|sword| (sword.position().x(), sword.version()));
        write(&manager).unwrap();
        resolver.tick();
        assert_eq!(changes(&viewer), expected);
        let view = viewer.view();
        let sword = view.get(SWORD).unwrap();
        assert_eq!(sword.position().x(), x);
        assert!(before.is_some_and(|(old_x, version)| old_x == x || version != sword.version()));
    }
}

#[test]
fn a_description_that_names_no_parent_reparents_a_rider() {
    let (manager, mut resolver, viewer) = stable(builder());
    manager.attach(RIDER, HORSE).unwrap();
    resolver.tick();
    changes(&viewer);
    manager.update_entity(RIDER, on_x(1.0)).unwrap();
    resolver.tick();
    assert_eq!(changes(&viewer), "exit 2, exit 1, enter 1, enter 2");
}

#[test]
fn a_description_of_a_rider_makes_no_attachment() {
    let (manager, _resolver, _viewer) = stable(builder());
    manager.attach(RIDER, HORSE).unwrap();
    let (copy, restored) = (EntityId(10), EntityId(11));
    let rider = manager.entity(RIDER).unwrap();
    manager.update_entity(copy, rider.clone()).unwrap();
    manager.update_entity(restored, Entity::at(rider.position())).unwrap();
    manager.attach(restored, rider.parent().unwrap()).unwrap();

    manager.remove_entity(HORSE).unwrap();
    let parents = [RIDER, copy, restored].map(|id| manager.entity(id).unwrap().parent());
    assert_eq!(parents, [None, Some(HORSE), None]);
}

#[test]
fn a_rider_exits_with_a_mount_that_its_player_may_not_see() {
    let (manager, mut resolver, viewer) = stable(builder());
    manager.apply(Batch::new().hide(V, HORSE).attach(RIDER, HORSE)).unwrap();
    resolver.tick();
    assert_eq!(Vec::from_iter(viewer.view().iter().map(|seen| seen.id())), [SHIP]);
}

#[test]
fn a_rider_is_detached_in_its_roots_scene_and_last_written_place() {
    let (manager, _resolver, _viewer) = stable(builder());
    manager.apply(Batch::new().attach(RIDER, HORSE).attach(HORSE, SHIP)).unwrap();
    manager.update_entity(SHIP, on_x(70.0).in_scene(SceneId(2))).unwrap();
    assert_eq!([RIDER, RIDER, E].map(|id| manager.detach(id).unwrap()), [true, false, false]);
    let rider = manager.entity(RIDER).unwrap();
    assert_eq!((rider.position().x(), rider.scene()), (70.0, Some(SceneId(2))));
}

#[test]
fn a_rider_is_left_where_its_ship_was_whether_that_or_its_seat_goes_first() {
    const SEAT: EntityId = EntityId(5);
    for removals in [[SHIP, SEAT], [SEAT, SHIP]] {
        let (manager, _resolver, _viewer) = stable(builder());
        manager.update_entity(SEAT, on_x(0.0).child_of(SHIP)).unwrap();
        manager.attach(RIDER, SEAT).unwrap();
        manager.update_entity(SHIP, on_x(5000.0).in_scene(SceneId(2))).unwrap();
        for id in removals {
            manager.remove_entity(id).unwrap();
        }
        let rider = manager.entity(RIDER).unwrap();
        assert_eq!((rider.position().x(), rider.scene()), (5000.0, Some(SceneId(2))));
        assert_eq!(rider.parent(), None);
    }
}

#[test]
fn a_bad_attachment_is_refused_with_its_cause() {
    let (manager, _resolver, _viewer) = stable(builder());
    for id in 20..28 {
        manager.update_entity(EntityId(id), on_x(0.0)).unwrap();
        manager.attach(EntityId(id), if id == 20 { SHIP } else { EntityId(id - 1) }).unwrap();
    }
    let too_deep =
        "cannot attach entity 1 to entity 26: a child would be more than 8 steps from its root";
    for (parent, kind, text) in [
        (E, ErrorKind::UnknownEntity, "entity 10 does not exist"),
        (
            SWORD,
            ErrorKind::InvalidValue,
            "cannot attach entity 1 to entity 2: that would make a loop",
        ),
        (EntityId(26), ErrorKind::LimitExceeded, too_deep),
    ] {
        let error = manager.attach(RIDER, parent).unwrap_err();
        assert_eq!((error.kind(), &*error.to_string()), (kind, text));
    }
    assert_eq!(manager.entity(RIDER).unwrap().parent(), None);
    manager.attach(RIDER, EntityId(25)).unwrap();
}

#[test]
fn a_packet_attaches_a_rider_only_with_its_mount_which_takes_the_riders_turn() {
    let (manager, mut resolver, viewer) = stable(builder());
    let mut replicator = Replicator::new(viewer);
    manager.attach(RIDER, HORSE).unwrap();
    resolver.tick();
    assert_eq!(replicator.next_packet(usize::MAX, |_, _| 1).deferred(), 0);

    // The new ship is a child too, so the client lacks two ancestors.
    let mut batch = Batch::new();
    batch
        .update_entity(E, on_x(9.0))
        .remove_entity(SHIP)
        .update_entity(SHIP, on_x(0.0).child_of(E));
    manager.apply(batch.attach(RIDER, SHIP)).unwrap();
    resolver.tick();
    let packets = [(); 3].map(|()| {
        let packet = replicator.next_packet(0, |_, _| 1);
        let lists = describe(packet.detached(), packet.exits(), packet.enters(), packet.attached());
        (lists, packet.updates().map(|seen| seen.id()).next())
    });
    let expected =
        [("1 off 3, exit 4, enter 10", None), ("enter 4, 1 on 4", None), ("", Some(RIDER))];
    assert_eq!(packets, expected.map(|(lists, update)| (lists.to_owned(), update)));
}
