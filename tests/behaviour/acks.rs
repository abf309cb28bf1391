//! What `with_acks` sends and when, case by case, and what a `Replica` refuses.

use purview::PacketEntry::{Attach, Detach, Enter, Exit, Update};
use purview::*;

use crate::support::*;

const EXIT_SIZE: usize = 8;
const F: EntityId = EntityId(11);

struct Game {
    manager: InterestManager,
    resolver: Resolver,
    replicator: Replicator,
    last_packet: PacketId,
}

impl Game {
    /// `E` is in view, and nothing has been sent.
    fn new() -> Self {
        let (manager, resolver, v) = with_v(builder());
        manager.update_entity(E, on_x(1.0)).unwrap();
        let replicator = Replicator::new(v.viewer).with_acks(EXIT_SIZE);
        Self { manager, resolver, replicator, last_packet: PacketId(0) }
    }

    /// Ticks, and returns the next packet's entries.
    fn next_within(&mut self, budget: usize) -> Vec<PacketEntry> {
        self.resolver.tick();
        let packet = self.replicator.next_packet(budget, |_, _| 20);
        self.last_packet = packet.id();
        packet.entries().map(|(entry, _)| entry).collect()
    }

    fn next(&mut self) -> Vec<PacketEntry> {
        self.next_within(usize::MAX)
    }

    fn next_and_acknowledge(&mut self) -> Vec<PacketEntry> {
        let entries = self.next();
        self.replicator.acknowledge(self.last_packet);
        entries
    }
}

fn enter(id: EntityId, life: u32) -> PacketEntry {
    Enter { id, life, parent: None }
}

#[test]
fn what_is_never_acknowledged_goes_again_after_so_many_packets() {
    for (setting, period) in [(None, 8), (Some(3), 3), (Some(0), 1)] {
        let mut game = Game::new();
        game.replicator = setting.into_iter().fold(game.replicator, Replicator::with_resend_after);
        for packet in 0..25 {
            assert_eq!(game.next().len(), usize::from(packet % period == 0), "packet {packet}");
        }
        assert_eq!(game.replicator.stats().resends(), 24 / period);
    }
}

#[test]
fn a_later_acknowledgement_brings_the_resend_at_once_and_in_the_latest_state() {
    let mut game = Game::new();
    assert_eq!(game.next(), [enter(E, 1)]);
    game.manager.move_entity(E, [2.0, 0.0]).unwrap();
    assert_eq!(game.next_and_acknowledge(), [], "an update must wait for its enter");
    let packet = game.replicator.next_packet(100, |_, _| 20);
    assert!(packet.enters().map(|seen| seen.position().x()).eq([2.0]));
}

#[test]
fn acknowledgements_count_however_late_and_in_whatever_order_they_come() {
    let mut game = Game::new();
    for _ in 0..1000 {
        game.next();
    }
    // None of the others was applied, and there are more of them than wait to be read at once.
    for id in (2..=1000).rev().filter(|id| id % 8 != 1).chain([1]) {
        game.replicator.acknowledge(PacketId(id));
    }
    assert!((0..20).all(|_| game.next().is_empty()));
}

#[test]
fn an_id_that_is_unknown_or_yet_to_come_acknowledges_nothing() {
    let mut game = Game::new();
    game.replicator.acknowledge(PacketId(1));
    game.next();
    for id in [0, 2, 1 + (1 << 32), u64::MAX] {
        game.replicator.acknowledge(PacketId(id));
    }
    let sent = [(); 8].map(|()| game.next().len());
    assert_eq!(sent, [0, 0, 0, 0, 0, 0, 0, 1]);
}

#[test]
fn a_lost_update_that_a_later_one_replaced_is_not_sent_again() {
    let mut game = Game::new();
    game.next_and_acknowledge();
    game.manager.move_entity(E, [2.0, 0.0]).unwrap();
    assert_eq!(game.next(), [Update { id: E }]);
    game.manager.move_entity(E, [3.0, 0.0]).unwrap();
    assert_eq!(game.next_and_acknowledge(), [Update { id: E }]);
    assert!((0..20).all(|_| game.next().is_empty()));
    assert_eq!(game.replicator.stats().resends(), 0);
}

#[test]
fn a_new_life_enters_along_with_the_old_ones_exit_but_the_same_life_waits() {
    let mut game = Game::new();
    game.next_and_acknowledge();
    game.manager.apply(Batch::new().remove_entity(E).update_entity(E, on_x(1.0))).unwrap();
    assert_eq!(game.next_and_acknowledge(), [Exit { id: E, life: 1 }, enter(E, 2)]);

    game.manager.hide(V, E).unwrap();
    assert_eq!(game.next(), [Exit { id: E, life: 2 }]);
    let exit = game.last_packet;
    game.manager.clear_override(V, E).unwrap();
    assert_eq!(game.next(), []);
    game.replicator.acknowledge(exit);
    assert_eq!(game.next(), [enter(E, 2)]);
}

#[test]
fn exits_and_changes_of_parent_are_charged() {
    let mut game = Game::new();
    game.manager.update_entity(F, on_x(2.0)).unwrap();
    game.next_and_acknowledge();
    let mut one_at_a_time = |write: &dyn Fn(&InterestManager)| {
        write(&game.manager);
        [(); 3].map(|()| {
            let entries = game.next_within(2 * EXIT_SIZE - 1);
            game.replicator.acknowledge(game.last_packet);
            entries
        })
    };
    let sent = one_at_a_time(&|manager| manager.attach(E, F).unwrap());
    assert_eq!(sent, [vec![Attach { child: E, parent: F }], vec![Update { id: E }], vec![]]);
    let sent = one_at_a_time(&|manager| _ = manager.remove_entity(F).unwrap());
    // The detachment leaves no room for the update, which then goes ahead of the exit.
    let expected = [Detach { child: E, parent: F }, Update { id: E }, Exit { id: F, life: 1 }];
    assert_eq!(sent, expected.map(|entry| vec![entry]));
}

#[test]
fn enters_stop_while_unacknowledged_exits_outnumber_the_largest_view() {
    let mut game = Game::new();
    let mut enters = 0;
    for id in 100..200 {
        enters += game.next().iter().filter(|entry| matches!(entry, Enter { .. })).count();
        game.manager.remove_entity(if id == 100 { E } else { EntityId(id - 1) }).unwrap();
        game.manager.update_entity(EntityId(id), on_x(1.0)).unwrap();
    }
    assert_eq!(enters, 2);
    let once_heard_from = (0..20).flat_map(|_| game.next_and_acknowledge());
    assert_eq!(once_heard_from.last(), Some(enter(EntityId(199), 101)));
}

#[test]
fn a_panic_loses_no_exit_and_no_acknowledgement() {
    let mut game = Game::new();
    game.next_and_acknowledge();
    game.manager.apply(Batch::new().remove_entity(E).update_entity(F, on_x(1.0))).unwrap();
    game.resolver.tick();
    let cut_short = || game.replicator.next_packet(100, |_, _| panic!("no size")).size();
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(cut_short)).is_err());
    assert_eq!(game.next_and_acknowledge(), [Exit { id: E, life: 1 }, enter(F, 2)]);
    assert!((0..20).all(|_| game.next().is_empty()));
}

#[test]
fn a_replicator_counts_what_it_sends() {
    let mut game = Game::new();
    game.manager.update_entity(F, on_x(2.0)).unwrap();
    // Of two enters the first is lost, the second waits a packet, and then one entity exits.
    game.next_within(20);
    for _ in 0..3 {
        game.next_and_acknowledge();
    }
    game.manager.remove_entity(F).unwrap();
    game.next();
    let stats = game.replicator.stats();
    assert_eq!((stats.packets(), stats.bytes()), (4, 3 * 20 + EXIT_SIZE as u64));
    assert_eq!((stats.resends(), stats.deferrals()), (1, 1));
}

#[test]
fn a_replica_names_what_is_wrong_with_a_packet_and_applies_none_of_it() {
    let (lacking, new) = (EntityId(98), EntityId(99));
    let child = Enter { id: F, life: 1, parent: Some(E) };
    for (bad, cause) in [
        (Update { id: lacking }, "entity 98 is not held"),
        (Enter { id: EntityId(5), life: 1, parent: Some(lacking) }, "entity 98 is not held"),
        (Attach { child: lacking, parent: E }, "entity 98 is not held"),
        (Attach { child: F, parent: new }, "entity 11 is still on entity 10"),
        (Attach { child: E, parent: E }, "its own parent"),
        (enter(F, 1), "entity 11 is still on entity 10"),
        (enter(E, 2), "another life of entity 10"),
        (Exit { id: E, life: 1 }, "entity 10 still has a child"),
    ] {
        let mut replica = Replica::new();
        let mut apply = |id, entries: &[PacketEntry]| {
            let mut news = Vec::new();
            let entries = Vec::from_iter(entries.iter().map(|&entry| (entry, ())));
            let result = replica.apply(PacketId(id), &entries, |entry, ()| news.push(entry));
            (result, news)
        };
        assert_eq!(apply(1, &[enter(E, 1), child]), (Ok(true), vec![enter(E, 1), child]));
        let (result, news) = apply(3, &[enter(new, 1), bad]);
        assert!(result.as_ref().unwrap_err().to_string().contains(cause), "{result:?}");
        assert_eq!(news, []);

        let rest = [Exit { id: F, life: 1 }, Exit { id: E, life: 1 }, enter(new, 1)];
        assert_eq!(apply(2, &rest), (Ok(true), rest.to_vec()));
        assert_eq!(apply(2, &[Update { id: new }]), (Ok(false), vec![]));
    }
}
