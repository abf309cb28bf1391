//! The replicator, judged by what its client ends up holding.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use purview::*;

use crate::oracle::family::{Family, Lists};
use crate::oracle::model::{Life, payload_bits};
use crate::oracle::scenario::{Chains, Kind, Scenario};
use crate::oracle::seeds;
use crate::oracle::writes::Run;
use crate::support::*;

/// Each entity with its life, the parent that it was last sent with, the tick that added it, its
/// position and what it may read of its payload.
type Holdings = BTreeMap<u64, (Life, Option<u64>, u64, Position, u32)>;

struct LossyClient {
    replicator: Replicator<u32>,
    held: Holdings,
    family: Family,
    unreported: Vec<PacketId>,
}

impl LossyClient {
    /// Returns whether anything is still owed.
    fn receive(&mut self, run: &mut Run) -> bool {
        let size_of = |seen: Seen<'_, u32>, sending| {
            *seen.data() as usize % 40 + if sending == Sending::Enter { 30 } else { 1 }
        };
        let (budget, view) = ([0, 60, 300, usize::MAX][run.rng.usize(..4)], self.replicator.view());
        self.unreported
            .extract_if(.., |_| run.rng.bool())
            .for_each(|id| self.replicator.report_lost(id));
        let packet = self.replicator.next_packet(budget, size_of);
        let sizes = packet
            .enters()
            .map(|seen| size_of(seen, Sending::Enter))
            .chain(packet.updates().map(|seen| size_of(seen, Sending::Update)));
        assert_eq!(sizes.sum::<usize>(), packet.size());
        assert!(packet.size() <= budget || packet.enters().len() + packet.updates().len() == 1);

        let lists = Lists {
            detached: packet.detached(),
            exits: packet.exits(),
            enters: packet.enters().collect(),
            attached: packet.attached(),
        };
        let changes = lists.detached.len() + lists.exits.len() + lists.attached.len();
        assert_eq!(packet.is_empty(), changes + lists.enters.len() + packet.updates().len() == 0);
        self.family.apply(lists, &run.model);
        for exit in packet.exits() {
            let id = exit.id().0;
            let (life, _, added, ..) = self.held.remove(&id).unwrap();
            assert!(
                !view.contains(exit.id()) || run.model.life(id) != life,
                "a visible entity despawned"
            );
            assert_eq!(
                exit.reason() == ExitReason::Hidden,
                run.model.history.get(&id).is_some_and(|now| now.1 == added)
            );
        }
        let state = |seen: Seen<'_, u32>| {
            assert!(view.contains(seen.id()), "{seen:?} is outside the view");
            let id = seen.id().0;
            (
                run.model.life(id),
                seen.parent().map(|parent| parent.0),
                run.model.history[&id].1,
                seen.position(),
                *seen.data() & payload_bits(seen.readable_parts().bits()),
            )
        };
        let is_lost = run.rng.u8(..5) == 0 && packet.updates().len() > 0;
        for seen in packet.updates() {
            let held = self.held.get_mut(&seen.id().0).expect("an update needs an earlier enter");
            seen.parent().inspect(|&parent| _ = self.family.life_of_parent(parent));
            if is_lost {
                continue;
            }
            let (life, parent, added, position, data) = state(seen);
            let written = payload_bits(seen.parts().bits());
            let kept = payload_bits(seen.readable_parts().bits()) & !written;
            let position = if seen.has_moved() { position } else { held.3 };
            *held = (life, parent, added, position, data & written | held.4 & kept);
        }
        for seen in packet.enters() {
            self.held.insert(seen.id().0, state(seen));
        }
        assert!(
            self.held
                .iter()
                .all(|(&id, held)| view.contains(EntityId(id)) && held.0 == run.model.life(id))
        );
        self.unreported.extend(is_lost.then_some(packet.id()));

        let is_owed = packet.deferred() > 0 || !self.unreported.is_empty();
        assert!(
            is_owed
                || self.held
                    == view.iter().map(|seen| (seen.id().0, state(seen))).collect::<Holdings>()
        );
        is_owed
    }
}

fn check_lossy_clients(scenario: Scenario) {
    let ticks = scenario.ticks();
    let (mut run, mut clients) = (Run::new(scenario), BTreeMap::new());
    for tick in 0.. {
        for viewer in if tick < 2 * ticks { run.write() } else { Vec::new() } {
            let rate = ReplicationRate::bands([(10.0, 1), (30.0, run.rng.u32(1..7))]).unwrap();
            let replicator = Replicator::new(viewer)
                .with_rate(rate)
                .with_max_enters([1, 4, usize::MAX][run.rng.usize(..3)]);
            let replicator = if run.rng.bool() { replicator.with_own_first() } else { replicator };
            clients.insert(
                replicator.player().0,
                LossyClient {
                    replicator,
                    held: Holdings::new(),
                    family: Family::default(),
                    unreported: Vec::new(),
                },
            );
        }
        clients.retain(|player, _| run.model.people.contains_key(player));
        run.resolver.tick();
        if tick < 2 * ticks {
            run.model.tick();
        }
        // A settled client has been checked against its view, and leaves.
        clients.retain(|player, client| match run.rng.u8(..100) {
            0 if tick < ticks => {
                client.replicator.reset();
                client.held.clear();
                client.family = Family::default();
                true
            }
            roll if roll < 25 || player % 3 == 1 && tick % 16 < 12 => true,
            _ => client.receive(&mut run) || tick < 2 * ticks,
        });
        assert!(tick < 10_000, "a client never settled");
        if tick >= 2 * ticks && clients.is_empty() {
            break;
        }
    }
}

/// Consecutive seeds take turns at the vector levels.
#[test]
fn a_lossy_client_ends_with_exactly_its_view_at_every_vector_level() {
    for seed in seeds(80) {
        check_lossy_clients(Scenario::new(seed, Kind::Busy, Chains::Usual));
    }
}

#[test]
fn a_lossy_client_ends_with_exactly_its_view_in_every_kind_of_world() {
    use Kind::*;
    for (kind, count) in [(Busy, 15), (Extreme, 15), (Still, 6), (Long, 1), (Mounted, 60)] {
        for seed in seeds(count) {
            check_lossy_clients(Scenario::new(seed, kind, Chains::Random));
        }
    }
}

fn replicated(
    settings: Builder,
    entities: impl IntoIterator<Item = Entity>,
) -> (InterestManager, Resolver, Replicator) {
    let (manager, mut resolver, v) = with_v(settings.cap(usize::MAX));
    entities
        .into_iter()
        .zip(0..)
        .for_each(|(entity, id)| manager.update_entity(EntityId(id), entity).unwrap());
    resolver.tick();
    (manager, resolver, Replicator::new(v.viewer))
}

/// The counts of exits, enters and updates, with no budget.
fn next(replicator: &mut Replicator) -> [usize; 3] {
    let packet = replicator.next_packet(usize::MAX, |_, _| 1);
    [packet.exits().len(), packet.enters().len(), packet.updates().len()]
}

#[test]
fn pending_enters_are_cancelled_by_a_change_of_scene() {
    let (manager, mut resolver, replicator) =
        replicated(builder(), (0..100).map(|_| on_x(1.0).in_scene(SceneId(1))));
    let mut replicator = replicator.with_max_enters(10);
    manager.enter_scene(V, SceneId(1)).unwrap();
    resolver.tick();
    assert_eq!(next(&mut replicator), [0, 10, 0]);
    manager.apply(Batch::new().leave_scene(V, SceneId(1)).enter_scene(V, SceneId(2))).unwrap();
    resolver.tick();
    assert_eq!([(); 2].map(|()| next(&mut replicator)), [[10, 0, 0], [0, 0, 0]]);
}

#[test]
fn a_flood_of_arrivals_evicts_nothing() {
    let (manager, mut resolver, mut replicator) = replicated(builder(), (0..5).map(|_| on_x(40.0)));
    assert_eq!(next(&mut replicator), [0, 5, 0]);
    let mut replicator = replicator.with_max_enters(1);
    (5..505).for_each(|id| manager.update_entity(EntityId(id), on_x(1.0)).unwrap());
    for _ in 0..500 {
        resolver.tick();
        assert_eq!(next(&mut replicator), [0, 1, 0]);
    }
    assert_eq!(replicator.next_packet(0, |_, _| 1).deferred(), 0);
}

fn one_in_four(replicator: Replicator) -> Replicator {
    replicator.with_rate(ReplicationRate::bands([(10.0, 1), (50.0, 4)]).unwrap())
}

#[test]
fn a_slow_band_spreads_its_load_and_despawns_nothing() {
    let (manager, mut resolver, replicator) = replicated(builder(), (0..40).map(|_| on_x(30.0)));
    let mut replicator = one_in_four(replicator);
    assert_eq!(next(&mut replicator), [0, 40, 0]);
    let sent = (1..=40).map(|step| {
        (0..40)
            .for_each(|id| manager.move_entity(EntityId(id), [30.0, step as f32 * 0.1]).unwrap());
        resolver.tick();
        let [exits, enters, updates] = next(&mut replicator);
        assert!(exits + enters == 0 && (8..=12).contains(&updates), "{updates}");
        updates
    });
    assert_eq!(sent.sum::<usize>(), 400);
}

#[test]
fn a_last_move_on_a_tick_that_is_not_due_still_arrives() {
    let delays = (0..4).map(|wait| {
        let (manager, mut resolver, replicator) = replicated(builder(), [on_x(30.0)]);
        let mut replicator = one_in_four(replicator);
        (0..wait).for_each(|_| _ = resolver.tick());
        next(&mut replicator);
        manager.move_entity(EntityId(0), [31.0, 0.0]).unwrap();
        let sent = [(); 8].map(|()| {
            resolver.tick();
            replicator.next_packet(100, |_, _| 1).updates().map(|seen| seen.position().x()).next()
        });
        assert_eq!(sent.iter().flatten().collect::<Vec<_>>(), [&31.0]);
        sent.iter().position(Option::is_some).unwrap()
    });
    assert_eq!(delays.collect::<std::collections::BTreeSet<_>>(), [0, 1, 2, 3].into());
}

/// The bound in `docs/replication.md`: (max_priority + 1) × visible packets, plus the period.
#[test]
fn nothing_starves_under_a_budget_that_is_always_full() {
    const VISIBLE: u64 = 30;
    let place = |id: u64| if id == 0 { 45.0 } else { 0.0 };
    let (manager, mut resolver, replicator) =
        replicated(builder().priority_decay(1.0), (0..VISIBLE).map(|id| on_x(place(id))));
    let (mut replicator, mut last_sent, mut longest) =
        (one_in_four(replicator), [0; VISIBLE as usize], 0);
    for tick in 1..3000 {
        (0..VISIBLE).for_each(|id| {
            manager.move_entity(EntityId(id), [place(id), tick as f32 * 1e-5]).unwrap()
        });
        resolver.tick();
        // Every entity is larger than the budget, so one goes per packet.
        let packet = replicator.next_packet(10, |_, _| 100);
        packet
            .enters()
            .chain(packet.updates())
            .for_each(|seen| last_sent[seen.id().0 as usize] = tick);
        longest = longest.max(tick - last_sent.iter().min().unwrap());
    }
    assert!((10 * VISIBLE..=11 * VISIBLE + 4).contains(&longest), "{longest}");
}

#[test]
fn a_loss_resends_only_what_no_later_packet_replaced() {
    let (manager, mut resolver, mut replicator) = replicated(builder(), [on_x(1.0), on_x(2.0)]);
    next(&mut replicator);
    let ids = [2, 1].map(|moved| {
        (0..moved).for_each(|id| manager.move_entity(EntityId(id), [5.0, moved as f32]).unwrap());
        resolver.tick();
        replicator.next_packet(100, |_, _| 1).id()
    });
    replicator.report_lost(ids[0]);
    assert!(
        replicator.next_packet(100, |_, _| 1).updates().map(|seen| seen.id()).eq([EntityId(1)])
    );
    assert_eq!(next(&mut replicator), [0, 0, 0]);
}

#[test]
fn bad_bands_are_refused_with_the_cause() {
    for (bands, words) in [
        (&[][..], "bands is 0"),
        (&[(f32::NAN, 1)], "distance is NaN"),
        (&[(5.0, 0)], "period is 0"),
        (&[(5.0, 1), (5.0, 2)], "different"),
    ] {
        assert!(
            ReplicationRate::<()>::bands(bands.to_vec()).unwrap_err().to_string().contains(words)
        );
    }
}

#[test]
fn a_packet_after_the_end_empties_the_client() {
    let ends: [(fn(&InterestManager), _); 2] = [
        (InterestManager::dispose, ExitReason::Removed),
        (|manager| assert!(manager.unregister_player(V).unwrap()), ExitReason::Hidden),
    ];
    for (end, reason) in ends {
        let (manager, mut resolver, v) = with_v(builder());
        let mut replicator = Replicator::new(v.viewer);
        manager.update_entity(E, on_x(1.0)).unwrap();
        resolver.tick();
        assert_eq!(replicator.next_packet(1, |_, _| 1).enters().len(), 1);

        end(&manager);
        resolver.tick();
        let packet = replicator.next_packet(1, |_, _| 1);
        assert!(packet.exits().iter().map(|exit| (exit.id(), exit.reason())).eq([(E, reason)]));
    }
}

#[test]
fn a_packet_that_a_panic_cut_short_counts_as_unsent() {
    let (manager, mut resolver, mut replicator) = replicated(builder(), [on_x(1.0)]);
    assert_eq!(next(&mut replicator), [0, 1, 0]);
    manager.move_entity(EntityId(0), [2.0, 0.0]).unwrap();
    (3..6).for_each(|id| manager.update_entity(EntityId(id), on_x(id as f32)).unwrap());
    resolver.tick();

    let size_of = |seen: Seen<'_>, _| if seen.id().0 == 5 { panic!("no size") } else { 1 };
    let packet = AssertUnwindSafe(|| replicator.next_packet(usize::MAX, size_of).size());
    assert!(catch_unwind(packet).is_err());
    assert_eq!([next(&mut replicator), next(&mut replicator)], [[0, 3, 1], [0, 0, 0]]);
}

#[test]
fn a_client_keeps_its_entities_however_often_the_world_was_repacked() {
    for rounds in 1..=3 {
        let (manager, mut resolver, mut replicator) =
            replicated(builder(), (0..4).map(|x| on_x(x as f32)));
        assert_eq!(next(&mut replicator), [0, 4, 0]);
        manager.remove_entity(EntityId(0)).unwrap();
        manager.hide(V, EntityId(1)).unwrap();
        // Growth and a die-off each renumber the slots, in the tick after.
        for round in 0..rounds {
            for id in (100..200).map(EntityId) {
                match round % 2 {
                    0 => manager.update_entity(id, on_x(-1000.0)).unwrap(),
                    _ => assert!(manager.remove_entity(id).unwrap()),
                }
            }
            resolver.tick();
            resolver.tick();
        }
        let packet = replicator.next_packet(usize::MAX, |_, _| 1);
        let exits: Vec<_> =
            packet.exits().iter().map(|exit| (exit.id().0, exit.reason())).collect();
        assert_eq!(exits, [(0, ExitReason::Removed), (1, ExitReason::Hidden)]);
        assert_eq!(packet.enters().len() + packet.updates().len(), 0);
    }
}
