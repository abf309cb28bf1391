//! What goes first on one connection, and the longest waits in `docs/replication.md`.

use purview::*;

use crate::support::*;

const SIZE: usize = 20;

/// Each of these entities moves in every tick. The first `own` are V's.
struct Game {
    manager: InterestManager,
    resolver: Resolver,
    replicator: Replicator,
    entities: u64,
    tick: u64,
    /// How many attachments and detachments have been sent.
    remounts: usize,
}

impl Game {
    fn new(entities: u64, own: u64, set_up: impl FnOnce(Replicator) -> Replicator) -> Self {
        let (manager, resolver) = builder().cap(usize::MAX).build().unwrap();
        let viewer = manager.register_player(V, Player::following(EntityId(0))).unwrap();
        for id in 0..entities {
            let owner = (0 < id && id < own).then_some(V);
            manager.update_entity(EntityId(id), on_x(0.0).owned_by(owner)).unwrap();
        }
        let replicator = set_up(Replicator::new(viewer));
        let mut game = Self { manager, resolver, replicator, entities, tick: 0, remounts: 0 };
        game.next(usize::MAX, |_| SIZE);
        game
    }

    /// Returns the ids that were updated. The packet is acknowledged at once.
    fn next(&mut self, budget: usize, size_of: impl Fn(u64) -> usize) -> Vec<u64> {
        self.tick += 1;
        for id in 0..self.entities {
            self.manager.move_entity(EntityId(id), [0.0, self.tick as f32 * 1e-3]).unwrap();
        }
        self.resolver.tick();
        let packet = self.replicator.next_packet(budget, |seen, _| size_of(seen.id().0));
        self.remounts += packet.attached().len() + packet.detached().len();
        let (id, updated) = (packet.id(), packet.updates().map(|seen| seen.id().0).collect());
        self.replicator.acknowledge(id);
        updated
    }

    /// For each entity, the most packets from one update to the next.
    fn longest_waits(&mut self, budget: usize, size_of: impl Fn(u64) -> usize) -> Vec<u64> {
        let mut waits = vec![0; self.entities as usize];
        let mut longest = waits.clone();
        for _ in 0..1500 {
            let updated = self.next(budget, &size_of);
            for (id, (wait, longest)) in (0..).zip(waits.iter_mut().zip(&mut longest)) {
                *wait += 1;
                *longest = (*longest).max(*wait);
                if updated.contains(&id) {
                    *wait = 0;
                }
            }
        }
        longest
    }
}

#[test]
fn a_burst_of_enters_or_exits_holds_up_no_update_of_the_avatar() {
    type SetUp = fn(Replicator) -> Replicator;
    let set_ups: [(SetUp, bool); 3] = [
        (|replicator| replicator, false),
        (Replicator::with_own_first, true),
        (|replicator| replicator.with_acks(SIZE), true),
    ];
    for (set_up, is_own_first) in set_ups {
        let mut game = Game::new(1, 1, set_up);
        let burst = (100..868).map(EntityId);
        burst.clone().for_each(|id| game.manager.update_entity(id, on_x(1.0)).unwrap());
        let mut updates = (0..40).filter(|_| game.next(24 * SIZE, |_| SIZE) == [0]).count();
        burst.for_each(|id| _ = game.manager.remove_entity(id).unwrap());
        updates += (0..40).filter(|_| game.next(24 * SIZE, |_| SIZE) == [0]).count();
        assert_eq!(updates == 80, is_own_first, "{updates}");
    }
}

#[test]
fn own_entities_go_first_for_half_the_budget() {
    let low_for_own = |seen: &Seen<'_>| if seen.id().0 < 12 { 0.0 } else { 10.0 };
    let mut game = Game::new(20, 12, |own| own.with_own_first().with_priority(low_for_own));
    for _ in 0..20 {
        let are_own = Vec::from_iter(game.next(8 * SIZE, |_| SIZE).iter().map(|&id| id < 12));
        assert_eq!(are_own, [true, true, true, true, false, false, false, false]);
    }
}

/// An own entity is too large for half the budget, or leaves no room for any other.
#[test]
fn under_the_tightest_budgets_each_waits_no_longer_than_the_docs_say() {
    let (visible, own) = (12, 3);
    for (own_size, other_size) in [(100, 100), (10, 100), (1000, 10)] {
        let low_for_last = |seen: &Seen<'_>| if seen.id().0 == 11 { 0.0 } else { 10.0 };
        let mut game =
            Game::new(visible, own, |own| own.with_own_first().with_priority(low_for_last));
        let waits = game.longest_waits(100, |id| if id < own { own_size } else { other_size });
        assert!(waits[..own as usize].iter().all(|&wait| wait <= 2 * own), "{waits:?}");
        assert!(waits.iter().all(|&wait| wait <= 2 * 11 * visible), "{waits:?}");
    }
}

/// Each packet has a detachment or an attachment to send, and little room beside that.
#[test]
fn no_stream_of_small_entries_shuts_out_the_others_nor_is_shut_out() {
    let (riders, mount) = ([EntityId(100), EntityId(101)], EntityId(102));
    for (own_size, other_size) in [(40, 60), (10, 90), (10, 1000), (1000, 1000)] {
        let mut game = Game::new(4, 1, |own| own.with_acks(5));
        for id in [riders[0], riders[1], mount] {
            game.manager.update_entity(id, on_x(1.0)).unwrap();
        }
        let mut last_sent = [game.tick; 4];
        for turn in 0..1500 {
            game.manager.attach(riders[turn % 2], mount).unwrap();
            game.manager.detach(riders[1 - turn % 2]).unwrap();
            for id in game.next(100, |id| if id == 0 { own_size } else { other_size }) {
                if let Some(last) = last_sent.get_mut(id as usize) {
                    *last = game.tick;
                }
            }
            let waits = last_sent.map(|last| game.tick - last);
            assert!(waits[0] < 2 && waits.iter().all(|&wait| wait < 4 * 11 * 7), "{waits:?}");
        }
        assert!(game.remounts > 100, "only {} changes of parent went", game.remounts);
    }
}

#[test]
fn a_connections_own_priority_is_kept_in_range() {
    let waits_under = |priorities: [f32; 4]| {
        let priority = move |seen: &Seen<'_>| priorities[seen.id().0 as usize];
        Game::new(4, 0, |replicator| replicator.with_priority(priority)).longest_waits(0, |_| SIZE)
    };
    let waits = waits_under([0.0, 0.0, 10.0, 5.0]);
    assert_eq!(waits_under([f32::NAN, -3.0, f32::INFINITY, 5.0]), waits);
    assert!(waits[2] < waits[3] && waits[3] < waits[0], "{waits:?}");
    assert!(waits.iter().all(|&wait| wait <= 11 * 4), "{waits:?}");
}
