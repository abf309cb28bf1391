//! Who may write what, before, during and after a hand-over.

use purview::cluster::{HandOverOutcome, NodeId, NodeOptions, RefusalCause};
use purview::*;

use super::pair::{Host, LEASE, Pair, at, builder, options};
use crate::support::{Change, Client, E, V, W, Watchdog};

const RIDER: EntityId = EntityId(11);
const SADDLE: EntityId = EntityId(12);

fn outcomes(host: &Host) -> Vec<HandOverOutcome> {
    let outcome = |event| match event {
        Event::HandedOver { outcome, .. } => Some(outcome),
        _ => None,
    };
    host.events().into_iter().filter_map(outcome).collect()
}

fn give(pair: &Pair) {
    pair.west.manager.hand_over(E, pair.east.node.id(), vec![1, 2]).unwrap();
}

/// Every way to write `E`, or to hang a child on it.
fn assert_each_write_is_refused(manager: &InterestManager<u32>, owner: &str) {
    const OWN: EntityId = EntityId(99);
    manager.update_entity(OWN, at(0.0)).unwrap();
    let writer =
        manager.writer(&manager.replace_player(W, Player::default()).unwrap().registration());
    let results = [
        manager.update_entity(E, at(1.0)),
        manager.move_entity(E, [1.0, 1.0]),
        manager.set_entity_data(E, 1),
        manager.set_entity_parts(E, 1, [Part(0)]),
        manager.modify_entity(E, |entity| entity.with_boost(1.0)),
        manager.modify_entity(E, |entity| entity.child_of(OWN)),
        manager.remove_entity(E).map(drop),
        manager.attach(E, OWN),
        manager.detach(E).map(drop),
        manager.hand_over(E, NodeId(1), Vec::new()),
        manager
            .apply(Batch::new().move_entity(OWN, [5.0, 5.0]).move_entity(E, [1.0, 1.0]))
            .map(drop),
        writer.move_entity(E, [1.0, 1.0]),
        writer.set_entity_data(E, 1),
        manager.attach(OWN, E),
        manager.update_entity(OWN, at(0.0).child_of(E)),
        manager.modify_entity(OWN, |entity| entity.child_of(E)),
    ];
    for (number, result) in results.into_iter().enumerate() {
        let error = result.expect_err(&format!("write {number}"));
        assert_eq!(error.kind(), ErrorKind::NotOwner, "write {number}");
        assert!(error.to_string().ends_with(&format!("belongs to {owner}")), "{error}");
    }
    assert_eq!(manager.entity(OWN).unwrap().position().x(), 0.0);
    manager.remove_entity(OWN).unwrap();
}

#[test]
fn every_write_to_a_ghost_or_to_what_was_given_names_the_owner() {
    let _watchdog = Watchdog::start();
    let mut pair = Pair::new();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.east.watch(V);
    pair.run(3);
    assert_each_write_is_refused(&pair.east.manager, r#"node 1 ("west")"#);

    give(&pair);
    assert_each_write_is_refused(&pair.west.manager, r#"node 2 ("east")"#);
    pair.run(2 * LEASE);
    assert!(!pair.west.has(E), "nobody in the west wants it");
    assert_each_write_is_refused(&pair.west.manager, r#"node 2 ("east")"#);
    pair.run(2);
    assert_eq!(pair.west.manager.owning_peer(E), None);
}

#[test]
fn a_family_travels_with_its_earlier_writes_its_attachments_and_its_cargo() {
    let mut pair = Pair::new();
    let mut batch = Batch::new();
    batch.update_entity(E, at(5.0)).update_entity(RIDER, at(6.0)).attach(RIDER, E);
    batch
        .update_entity(SADDLE, at(7.0).child_of(E))
        .set_entity_data(E, 70)
        .move_entity(E, [8.0, 0.0]);
    pair.west.manager.apply(batch.hand_over(E, pair.east.node.id(), vec![1, 2])).unwrap();
    pair.run(2);

    let [Event::Adopted { root, members, giver, cargo, .. }] = &pair.east.events()[..] else {
        panic!()
    };
    assert_eq!((*root, members[0], members.len()), (E, E, 3));
    assert_eq!((giver.name(), &cargo[..]), ("west", &[1, 2][..]));
    assert_eq!(outcomes(&pair.west), [HandOverOutcome::Delivered]);

    let east = &pair.east.manager;
    assert_eq!(*east.entity(E).unwrap().data(), 70);
    east.remove_entity(E).unwrap();
    let [rider, saddle] = [RIDER, SADDLE].map(|id| east.entity(id).unwrap());
    assert_eq!((rider.parent(), rider.position().x()), (None, 8.0));
    assert_eq!((saddle.parent(), saddle.position().x()), (Some(E), 7.0));
}

#[test]
fn a_bad_hand_over_is_refused_and_changes_nothing() {
    let pair = Pair::new();
    let (west, heir) = (&pair.west.manager, pair.east.node.id());
    west.update_entity(E, at(5.0)).unwrap();
    west.update_entity(SADDLE, at(5.0).child_of(E)).unwrap();
    let refusal = |root, heir, bytes| {
        let error = west.hand_over(root, heir, vec![0; bytes]).unwrap_err();
        (error.kind(), error.to_string())
    };
    let expected = |kind, text: &str| (kind, text.to_owned());
    assert_eq!(
        refusal(RIDER, heir, 0),
        expected(ErrorKind::UnknownEntity, "entity 11 does not exist")
    );
    assert_eq!(
        refusal(SADDLE, heir, 0),
        expected(
            ErrorKind::InvalidValue,
            "entity 12 is a child of entity 10, and only a root can be handed over"
        )
    );
    assert_eq!(
        refusal(E, pair.west.node.id(), 0),
        expected(ErrorKind::UnknownPeer, "cannot hand entity 10 over: node 1 is not a live peer")
    );
    assert_eq!(refusal(E, heir, (1 << 20) + 1).0, ErrorKind::LimitExceeded);

    let mut batch = Batch::new();
    batch.update_entity(RIDER, at(1.0)).attach(RIDER, SADDLE).hand_over(E, heir, Vec::new());
    let error = west.apply(batch.move_entity(RIDER, [0.0, 0.0])).unwrap_err();
    assert_eq!((error.kind(), error.batch_index()), (ErrorKind::NotOwner, Some(3)));
    west.move_entity(E, [1.0, 0.0]).unwrap();
}

#[test]
fn it_may_be_written_as_soon_as_it_is_handed_back() {
    let mut pair = Pair::new();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    give(&pair);
    pair.run(1);
    pair.east.manager.hand_over(E, pair.west.node.id(), Vec::new()).unwrap();
    pair.run(2);
    pair.west.manager.move_entity(E, [1.0, 0.0]).unwrap();
}

#[test]
fn an_offer_in_doubt_stays_open_until_it_is_abandoned() {
    for is_abandoned in [false, true] {
        let mut pair = Pair::new();
        let viewer = pair.west.watch(V);
        pair.west.manager.update_entity(E, at(5.0)).unwrap();
        pair.west.tap().is_muted = true;
        give(&pair);
        pair.run(2);
        assert!(viewer.view().contains(E) && !pair.west.node.abandon(E));
        pair.run(5 * LEASE);
        assert_eq!(outcomes(&pair.west), [HandOverOutcome::InDoubt]);
        assert!(viewer.view().is_empty());
        assert_eq!(
            pair.west.manager.update_entity(E, at(0.0)).unwrap_err().kind(),
            ErrorKind::NotOwner
        );

        if is_abandoned {
            assert!(pair.west.node.abandon(E) && !pair.west.node.abandon(E));
        }
        pair.west.tap().is_muted = false;
        pair.run(LEASE + 10);
        assert_eq!([pair.east.has(E), viewer.view().contains(E)], [!is_abandoned; 2]);
        assert_eq!(outcomes(&pair.west).len(), usize::from(!is_abandoned));
    }
}

#[test]
fn a_family_that_the_codec_refuses_is_kept() {
    let picky = |name: &str| {
        let encode = |payload: &u32| (*payload != 13).then(|| payload.to_le_bytes().to_vec());
        let decode = |bytes: &[u8]| {
            Some(u32::from_le_bytes(bytes.try_into().ok()?)).filter(|&own| own != 12)
        };
        NodeOptions::new_with_codec("picky", encode, decode).with_name(name)
    };
    let mut pair = Pair::with(builder, picky);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.west.manager.update_entity(RIDER, at(6.0)).unwrap();
    pair.west.manager.attach(RIDER, E).unwrap();
    for payload in [13, 12] {
        pair.west.manager.set_entity_data(RIDER, payload).unwrap();
        give(&pair);
        pair.run(3);
        assert_eq!(outcomes(&pair.west), [HandOverOutcome::Kept]);
    }
    assert_eq!(pair.west.node.stats().refusals(RefusalCause::Unencodable), 2);
    assert!(!pair.east.has(E));

    pair.west.manager.set_entity_data(RIDER, 14).unwrap();
    give(&pair);
    pair.run(2);
    pair.east.manager.remove_entity(E).unwrap();
    assert_eq!(pair.east.manager.entity(RIDER).map(|rider| rider.parent()), Some(None));
}

#[test]
fn an_heir_adopts_past_its_limit_since_the_giver_cannot_take_back() {
    let mut pair = Pair::with(|| builder().max_entities(1), options);
    pair.east.manager.update_entity(RIDER, at(0.0)).unwrap();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    give(&pair);
    pair.run(1);
    pair.east.manager.move_entity(E, [1.0, 0.0]).unwrap();
}

#[test]
fn a_ghost_exits_and_enters_just_when_it_would_on_its_owner() {
    let mut pair = Pair::new();
    let mut clients = [&pair.west, &pair.east].map(|host| Client::new(host.watch(V)));
    let west = pair.west.manager.clone();
    let mut changes_after = |write: &dyn Fn() -> Result<()>| {
        write().unwrap();
        pair.run(3);
        let [on_owner, on_peer] = clients.each_mut().map(Client::read);
        assert_eq!(on_peer, on_owner);
        on_peer
    };
    assert_eq!(changes_after(&|| west.update_entity(E, at(5.0))).len(), 1);
    assert_eq!(changes_after(&|| west.update_entity(RIDER, at(6.0))).len(), 1);
    assert_eq!(changes_after(&|| west.attach(RIDER, E)), []);
    assert_eq!(changes_after(&|| west.detach(RIDER).map(drop)), []);
    assert_eq!(changes_after(&|| west.update_entity(RIDER, at(6.0).child_of(E))).len(), 2);
    let respawn = || west.apply(Batch::new().remove_entity(E).update_entity(E, at(1.0))).map(drop);
    assert!(changes_after(&respawn).contains(&Change::Exit(E.0, ExitReason::Removed)));
}

/// Each move that was accepted must reach the heir, however it falls between the ticks.
#[test]
fn a_write_that_races_a_hand_over_travels_or_is_refused() {
    let _watchdog = Watchdog::start();
    let mut pair = Pair::new();
    for id in (0..200).map(EntityId) {
        let west = pair.west.manager.clone();
        let heir = pair.east.node.id();
        west.update_entity(id, at(0.0)).unwrap();
        let last_accepted = std::thread::scope(|scope| {
            let mover = scope.spawn(|| {
                let accepted =
                    (1..1 << 22).take_while(|&x| west.move_entity(id, [x as f32, 0.0]).is_ok());
                accepted.last().unwrap_or(0)
            });
            scope.spawn(|| west.hand_over(id, heir, Vec::new()).unwrap());
            pair.run(2);
            mover.join().unwrap()
        });
        pair.run(2);
        assert_eq!(pair.east.manager.entity(id).unwrap().position().x(), last_accepted as f32);
    }
}

#[test]
fn a_ghost_never_lingers_with_a_move_but_not_the_restriction_that_came_with_it() {
    let mut pair = Pair::new();
    let mut watcher = Host::new(&pair.network, builder(), options("watcher"));
    let viewer = watcher.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    for _ in 0..6 {
        pair.run(1);
        watcher.resolver.tick();
    }
    assert!(viewer.view().contains(E));

    // It hides, and its heir takes it out of reach, all before the watcher's next tick.
    pair.west
        .manager
        .modify_entity(E, |entity| entity.with_position([9.0, 0.0]).only_for([]))
        .unwrap();
    give(&pair);
    let east = pair.east.manager.clone();
    let _listening = pair.east.manager.on(EventKind::Adopted, move |_| _ = east.remove_entity(E));
    pair.run(3);
    watcher.resolver.tick();
    assert!(viewer.view().iter().all(|seen| seen.position().x() == 5.0));
}

#[test]
fn what_would_not_fit_in_a_message_is_kept_and_may_be_given_later() {
    let mut pair = Pair::new();
    let mut waiting = Vec::from_iter((0..70).map(EntityId));
    for &id in &waiting {
        pair.west.manager.update_entity(id, at(5.0)).unwrap();
    }
    for kept in [39, 8, 0] {
        for &id in &waiting {
            pair.west.manager.hand_over(id, pair.east.node.id(), vec![0; 1 << 20]).unwrap();
        }
        pair.run(2);
        waiting.retain(|&id| pair.west.manager.owning_peer(id).is_none());
        assert_eq!((waiting.len(), pair.east.manager.stats().entities()), (kept, 70 - kept));
    }
}

/// The east adopts `E` and crashes before it has said so. Its next run spawns `E` again.
fn restart_heir_with_entity(pair: &mut Pair) {
    pair.east.tap().is_muted = true;
    give(pair);
    pair.run(1);
    assert!(pair.east.has(E));
    pair.east = Host::new(&pair.network, builder(), options("east"));
    pair.east.manager.update_entity(E, at(6.0)).unwrap();
}

#[test]
fn a_giver_in_doubt_sees_and_inherits_what_its_restarted_heir_has_spawned_again() {
    for ticks_before_return in [6, 5 * LEASE] {
        let mut pair = Pair::new();
        let viewer = pair.west.watch(V);
        pair.west.manager.update_entity(E, at(5.0)).unwrap();
        restart_heir_with_entity(&mut pair);
        pair.run(ticks_before_return);
        assert!(viewer.view().contains(E));

        pair.east.manager.hand_over(E, pair.west.node.id(), Vec::new()).unwrap();
        pair.run(2 * LEASE);
        assert_eq!(Vec::from_iter(viewer.view().iter().map(|seen| seen.position().x())), [6.0]);
        pair.west.manager.move_entity(E, [7.0, 0.0]).unwrap();
        assert!(!pair.west.node.abandon(E), "the old offer is closed");
    }
}

#[test]
fn the_tenures_of_an_ids_earlier_life_do_not_make_it_blink() {
    let there_and_back = |pair: &mut Pair, check: &dyn Fn()| {
        for tick in 0..8 {
            match tick {
                0 => give(pair),
                4 => pair.east.manager.hand_over(E, pair.west.node.id(), Vec::new()).unwrap(),
                _ => {}
            }
            pair.run(1);
            check();
        }
    };
    let mut pair = Pair::new();
    let viewer = pair.west.watch(V);
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    (0..20).for_each(|_| there_and_back(&mut pair, &|| ()));
    restart_heir_with_entity(&mut pair);
    pair.run(LEASE + 2);
    pair.east.manager.hand_over(E, pair.west.node.id(), Vec::new()).unwrap();
    pair.run(3);
    (0..20).for_each(|_| there_and_back(&mut pair, &|| assert!(viewer.view().contains(E))));
}

#[test]
fn a_child_that_waited_for_its_parent_is_sent_once_that_is_adopted() {
    let mut pair = Pair::new();
    let viewers = [pair.west.watch(V), pair.east.watch(W)];
    pair.east.manager.update_entity(SADDLE, at(0.0).child_of(E)).unwrap();
    pair.west.manager.update_entity(E, at(5.0)).unwrap();
    pair.run(3);
    give(&pair);
    pair.run(3);
    assert_eq!(viewers.map(|viewer| viewer.view().len()), [2, 2]);
}
