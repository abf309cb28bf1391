//! A batch is made whole or not at all.

use purview::*;

use crate::support::*;

#[test]
fn a_refused_batch_names_the_write_changes_nothing_and_is_kept() {
    let (manager, mut resolver, v) = with_v(builder());
    let mut batch = Batch::new();
    batch
        .update_entity(EntityId(1), on_x(1.0))
        .join_group(V, GroupId(1))
        .move_entity(E, [2.0, 0.0]);
    let error = manager.apply(&mut batch).unwrap_err();
    assert_eq!(
        (error.batch_index(), error.to_string().as_str()),
        (Some(2), "write 2 of the batch: entity 10 does not exist")
    );
    assert_eq!((manager.stats().entities(), batch.len()), (0, 3));

    manager.update_entity(E, on_x(900.0)).unwrap();
    manager.apply(&mut batch).unwrap();
    resolver.tick();
    assert_eq!((v.sees(), batch.len()), (vec![1, E.0], 0));
}

#[test]
fn each_write_is_checked_against_those_before_it() {
    let (manager, _resolver, _v) = with_v(builder().max_entities(1).max_overrides(1));
    let failing =
        |batch: &mut Batch| manager.apply(batch).err().and_then(|error| error.batch_index());
    let (other, zone) = (EntityId(1), || Zone::circular([0.0, 0.0], 1.0));
    assert_eq!(
        failing(
            Batch::new().update_entity(E, on_x(0.0)).remove_entity(E).move_entity(E, [0.0, 0.0])
        ),
        Some(2)
    );
    assert_eq!(
        failing(Batch::new().update_entity(E, on_x(0.0)).update_entity(other, on_x(0.0))),
        Some(1)
    );
    assert_eq!(failing(Batch::new().unregister_player(V).hide(V, E)), Some(1));
    assert_eq!(
        failing(
            Batch::new().register_zone("a", zone()).unregister_zone("a").subscribe_to_zone(V, "a")
        ),
        Some(2)
    );
    assert_eq!(failing(Batch::new().hide(V, E).show(V, E).hide(V, other)), Some(2));
    assert_eq!(failing(Batch::new().update_entity(E, on_x(0.0)).hide(V, E)), None);
    assert_eq!(
        failing(Batch::new().remove_entity(E).update_entity(other, on_x(0.0)).hide(V, other)),
        None
    );
}

#[test]
fn a_batch_returns_the_viewers_that_it_registered() {
    let (manager, mut resolver) = builder().build().unwrap();
    let player = || Player::at([0.0, 0.0]);
    let viewers = manager.apply(
        Batch::new()
            .register_player(W, player())
            .register_player(V, player())
            .hide(V, E)
            .update_entity(E, on_x(1.0)),
    );
    resolver.tick();
    let seen: Vec<_> =
        viewers.unwrap().iter().map(|viewer| (viewer.player(), viewer.view().len())).collect();
    assert_eq!(seen, [(W, 1), (V, 0)]);
}
