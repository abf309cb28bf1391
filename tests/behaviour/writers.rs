//! A registration's writer works until the registration ends.

use purview::*;

use crate::support::*;

/// What each of its three calls returns.
fn write_all(writer: &Writer<u32>, x: f32) -> [Result<()>; 3] {
    [
        writer.move_entity(E, [x, 0.0]),
        writer.set_entity_data(E, x as u32),
        writer.update_player_position([x, 3.0]),
    ]
}

fn world() -> (InterestManager<u32>, Resolver<u32>, Viewer<u32>) {
    let (manager, resolver) = InterestManager::builder().build().unwrap();
    manager.update_entity(E, Entity::new([0.0, 0.0], 0)).unwrap();
    let viewer = manager.register_player(V, Player::default()).unwrap();
    (manager, resolver, viewer)
}

#[test]
fn a_writer_writes_as_the_manager_does() {
    let (manager, mut resolver, viewer) = world();
    let writer = manager.writer(&viewer.registration());
    assert_eq!(write_all(&writer, 7.0), [Ok(()), Ok(()), Ok(())]);
    resolver.tick();
    let view = viewer.view();
    let seen = view.get(E).unwrap();
    assert_eq!((seen.position().x(), *seen.data(), seen.distance()), (7.0, 7, 3.0));

    let (unknown, nowhere) = (EntityId(99), [f32::NAN, 0.0]);
    assert_eq!(writer.move_entity(unknown, [0.0; 2]), manager.move_entity(unknown, [0.0; 2]));
    assert_eq!(writer.set_entity_data(unknown, 1), manager.set_entity_data(unknown, 1));
    assert_eq!(writer.move_entity(E, nowhere), manager.move_entity(E, nowhere));
    assert_eq!(writer.update_player_position(nowhere), manager.update_player_position(V, nowhere));
}

#[test]
fn an_ended_writer_is_refused_like_a_stale_batch_and_changes_nothing() {
    let ends: [fn(&InterestManager<u32>); 3] = [
        |manager| assert!(manager.unregister_player(V).unwrap()),
        |manager| drop(manager.replace_player(V, Player::at([7.0, 3.0])).unwrap()),
        InterestManager::dispose,
    ];
    for end in ends {
        let (manager, _resolver, viewer) = world();
        let early = manager.writer(&viewer.registration());
        assert!(write_all(&early, 7.0).iter().all(Result::is_ok));
        end(&manager);
        let late = manager.writer(&viewer.registration());

        let stale = manager.apply(Batch::new().only_if(&viewer.registration())).unwrap_err();
        let read = || (manager.entity(E).map(|e| (e.position(), *e.data())), manager.player(V));
        let before = read();
        // A write that would change nothing is refused too.
        for (writer, x) in [(&early, 7.0), (&early, 8.0), (&late, 8.0)] {
            assert_eq!(write_all(writer, x), [(); 3].map(|()| Err(stale.clone())));
        }
        assert_eq!(read(), before);
    }
}

#[test]
fn a_refused_batch_ends_no_writer() {
    let (manager, _resolver, viewer) = world();
    let writer = manager.writer(&viewer.registration());
    let mut batch = Batch::new();
    batch.unregister_player(V).move_entity(EntityId(99), [0.0, 0.0]);
    assert!(manager.apply(batch).is_err());
    assert!(manager.register_player(V, Player::default()).is_err());
    assert_eq!(write_all(&writer, 7.0), [Ok(()), Ok(()), Ok(())]);
}

#[test]
fn a_registration_of_another_manager_gives_no_right_to_write() {
    let (manager, _resolver, _viewer) = world();
    let (_other, _its_resolver, stranger) = world();
    let refused = manager.writer(&stranger.registration()).move_entity(E, [1.0, 0.0]);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::StaleRegistration);
}
