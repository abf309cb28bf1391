//! The eleven promises, against a single manager. `PURVIEW_SEEDS` sets how many runs there are.
//!
//! Promises 4, 5, 7, 8, 10 and 11, and that no state goes back, are checked after each tick of each
//! node in every run. The tests here add those that need calm, or a world that stands still.

use purview::cluster::{NodeId, RefusalCause};
use purview::*;

use super::network::{Faults, STEPS};
use super::run::{ChainKind, Holder, Run, Settings};
use super::writes::pick;
use crate::oracle::seeds;

/// Enough for nodes on healthy links to meet and to get what they want.
const ROUNDS_TO_MEET: u64 = 16;

const LOSSY: Faults =
    Faults { loss: 0.06, delay: 0.05, repeat: 0.1, latest_repeat: 12, garbage: 0.02 };

fn start(seed: u64, lease: u64) -> Run {
    let has_hysteresis = seed % 7 == 3;
    let settings = Settings {
        lease,
        cap: if has_hysteresis { usize::MAX } else { [usize::MAX, 6, 12][seed as usize % 3] },
        hysteresis: if has_hysteresis { 9.0 } else { 0.0 },
        chain: match seed % 11 {
            4 => ChainKind::AllEntities,
            5 | 6 => ChainKind::WithOwnSource,
            _ => ChainKind::Standard,
        },
        side: [500.0, 150.0, 300.0, 500.0][seed as usize % 4],
    };
    let mut run = Run::new(seed, settings);
    (0..4).for_each(|_| run.start_server());
    (0..6).for_each(|_| run.log_in());
    (0..36).for_each(|_| run.spawn());
    (0..12).for_each(|_| run.write_player());
    run.rest(ROUNDS_TO_MEET);
    run
}

impl Run {
    fn rest(&mut self, rounds: u64) {
        for _ in 0..rounds {
            self.finish_round();
            self.read_deltas();
        }
    }

    fn write_anything(&mut self, hand_overs: usize) {
        (0..self.rng.usize(..6)).for_each(|_| self.write_entity());
        (0..self.rng.usize(..2)).for_each(|_| self.write_player());
        (0..self.rng.usize(..=hand_overs)).for_each(|_| self.hand_over());
    }

    /// Now and then it cuts one direction of a link, or stalls a node, for up to `longest` rounds.
    fn disturb(&mut self, longest: u64) {
        let until = self.round + self.rng.u64(1..=longest);
        let (from, to) = (self.any_node(), self.any_node());
        let dice = self.rng.u64(..8 * longest);
        if dice == 0 {
            self.servers.get_mut(&from).unwrap().stalled_until = until;
        } else if dice < 14 {
            self.network.wires().cuts.insert((from, to), until * STEPS);
        }
    }

    /// Now and then it parts the nodes in two, crashes one, starts one, or abandons a hand-over.
    fn cause_havoc(&mut self) {
        let until = (self.round + self.rng.u64(..4 * self.settings.lease)) * STEPS;
        match self.rng.u8(..120) {
            0 | 1 => {
                let sides = self.rng.u64(..);
                let side = |node: NodeId| sides >> node.0 & 1;
                for &from in self.servers.keys() {
                    for &to in self.servers.keys().filter(|&&to| side(to) != side(from)) {
                        self.network.wires().cuts.insert((from, to), until);
                    }
                }
            }
            2 if self.servers.len() > 2 => {
                let node = self.any_node();
                self.crash(node);
            }
            3 if self.can_start_server() => {
                self.start_server();
                self.log_in();
                (0..8).for_each(|_| self.spawn());
            }
            4 => {
                if let Some((giver, root)) = pick(&mut self.rng, self.in_doubt.iter().copied()) {
                    self.abandon(giver, root);
                }
            }
            _ => {}
        }
    }

    /// Promise 9: ends the faults, and gives the nodes as long as they are promised.
    fn heal(&mut self) {
        self.network.wires().mend();
        self.servers.values_mut().for_each(|server| server.stalled_until = 0);
        self.rest(self.settings.lease + 10);
        for server in self.servers.values() {
            assert_eq!(server.node.peers().len(), self.servers.len() - 1);
        }

        // Promise 7: all that is still in flight is lost, for a reason that the promise allows.
        for (giver, root) in self.in_doubt.clone() {
            self.abandon_to_a_dead_heir(giver, root);
        }
        self.lose(|holder| matches!(holder, Holder::InFlight { may_be_lost: true, .. }));
        let is_in_flight = |holder| matches!(holder, Holder::InFlight { .. });
        assert!(!self.entities.values().any(|tracked| is_in_flight(tracked.holder)));
        assert!(
            self.unannounced.values().all(|&open| open == 0),
            "a giver never heard the outcome"
        );
    }

    fn abandon_to_a_dead_heir(&mut self, giver: NodeId, root: EntityId) {
        let heir = self.servers[&giver].manager.owning_peer(root).unwrap().id();
        assert!(!self.servers.contains_key(&heir), "{root} is in doubt though {heir} is live");
        self.abandon(giver, root);
    }

    /// Promises 1 and 3, in a world that has settled. Returns how many ghosts are seen.
    fn check_settled(&mut self) -> usize {
        let bytes = self.entity_bytes();
        self.rest(1);
        let ghosts = self.check_equal(|_| true);
        self.check_no_ghost_is_stale();
        self.rest(3);
        assert_eq!(self.entity_bytes(), bytes, "a still world cost bytes");
        ghosts
    }

    /// Promise 10. It ends the run, since the other checks allow no id to be spawned twice.
    fn check_duplicate_is_counted(mut self) {
        let twice = EntityId(u64::MAX);
        for server in self.servers.values().take(2) {
            server
                .manager
                .update_entity(twice, Entity::new([0.0, 0.0], server.node.id().0 as u32))
                .unwrap();
            server.node.declare([cluster::Want::entity(twice)]);
        }
        for _ in 0..2 * self.settings.lease {
            self.network.wires().now += STEPS;
            self.servers.values_mut().for_each(|server| _ = server.resolver.tick());
        }
        for server in self.servers.values().take(2) {
            assert_eq!(server.node.stats().refusals(RefusalCause::DuplicateId), 1);
            assert_eq!(*server.manager.entity(twice).unwrap().data(), server.node.id().0 as u32);
        }
    }
}

/// One who needs nothing of another node before it knows what to want.
fn stands_alone(player: &Player) -> bool {
    let is_bare = |viewpoint: &Viewpoint| matches!(viewpoint, Viewpoint::At(_));
    player.viewpoints().iter().all(is_bare) && player.groups().is_empty()
}

#[test]
fn on_healthy_links_ghosts_and_wants_are_as_prompt_as_promised() {
    let mut ghosts_seen = 0;
    for seed in seeds(40) {
        let mut run = start(seed, 20);
        for burst in 0..12 {
            let hand_overs = if burst % 3 == 2 { 2 } else { 0 };
            let mut stamps = Vec::new();
            for _ in 0..run.rng.u8(1..12) {
                run.write_anything(hand_overs);
                stamps.push(run.stamps());
                run.rest(1);
                if let [.., two_rounds_ago, _, _] = &stamps[..] {
                    run.check_lag(two_rounds_ago);
                }
            }
            run.rest(if hand_overs == 0 { 4 } else { 8 });
            run.check_equal(stands_alone);
            run.rest(4);
            run.check_equal(|_| true);
            run.rest(4);
            ghosts_seen += run.check_settled();
        }
        assert_eq!(run.expiries, 0);
        run.check_duplicate_is_counted();
    }
    assert!(ghosts_seen > 0);
}

/// Only payloads are written, so any exit or enter is the doing of a hand-over or of a snapshot.
#[test]
fn hand_overs_and_losses_cause_no_exit_or_enter() {
    let mut adoptions = 0;
    for seed in seeds(40) {
        let mut run = start(seed, 40);
        run.network.wires().faults = LOSSY;
        for _ in 0..150 {
            (0..2).for_each(|_| run.write_payload());
            (0..2).for_each(|_| run.hand_over());
            run.disturb(10);
            run.finish_round();
            if run.expiries > 0 {
                break;
            }
            assert_eq!(run.read_deltas(), [], "round {}", run.round);
        }
        adoptions += run.adoptions;
        run.heal();
        run.check_settled();
    }
    assert!(adoptions > 0);
}

#[test]
fn no_state_goes_back_while_links_are_bad_but_do_not_expire() {
    let mut runs_with_no_expiry = 0;
    for seed in seeds(40) {
        let mut run = start(seed, 40);
        run.network.wires().faults = LOSSY;
        for _ in 0..150 {
            run.write_anything(3);
            run.disturb(10);
            run.rest(1);
        }
        run.heal();
        run.check_settled();
        runs_with_no_expiry += u32::from(run.expiries == 0);
    }
    assert!(runs_with_no_expiry > 0);
}

#[test]
fn nodes_heal_after_partitions_stalls_crashes_and_late_joins() {
    let mut expiries = 0;
    for seed in seeds(40) {
        let lease = [12, 20, 40][seed as usize % 3];
        let mut run = start(seed, lease);
        for _ in 0..3 {
            let loss = pick(&mut run.rng, [0.0, 0.03, 0.25]).unwrap();
            run.network.wires().faults = Faults { loss, latest_repeat: 5 * lease, ..LOSSY };
            for _ in 0..5 * lease {
                run.write_anything(2);
                run.disturb(3 * lease);
                run.cause_havoc();
                run.rest(1);
            }
            run.heal();
            run.check_settled();
        }
        expiries += run.expiries;
    }
    assert!(expiries > 0);
}
