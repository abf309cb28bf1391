//! The five promises of `with_acks`, checked by a strict client in the oracle's worlds.
//! `tests/planted/check-seeded` shows that this catches a break of each defence.

mod client;
pub mod link;
mod rule;
mod truth;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use purview::*;

use self::client::{Datagram, State, StrictClient};
use self::link::{Link, Weather};
use self::truth::Truth;
use crate::oracle::model::{Model, Sight, payload_bits};
use crate::oracle::scenario::{Chains, Kind, Scenario, pick};
use crate::oracle::seeds;
use crate::oracle::writes::Run;

const EXIT_SIZE: usize = 9;
/// No client needs this many ticks of a still world to settle.
const MOST_TICKS_TO_SETTLE: u64 = 20_000;

fn size_of(seen: Seen<'_, u32>, sending: Sending) -> usize {
    let header = if sending == Sending::Enter { 21 } else { 9 };
    header
        + 12 * usize::from(seen.has_moved())
        + payload_bits(seen.parts().bits()).count_ones() as usize
}

fn subject(entry: PacketEntry) -> u64 {
    use PacketEntry::{Attach, Detach, Enter, Exit, Update};
    let (Detach { child: id, .. }
    | Exit { id, .. }
    | Enter { id, .. }
    | Attach { child: id, .. }
    | Update { id }) = entry
    else {
        panic!("{entry:?} is of no known kind")
    };
    id.0
}

/// Both ends of one connection, and the link between them.
struct Connection {
    replicator: Replicator<u32>,
    resend_after: u32,
    budgets: &'static [usize],
    client: StrictClient,
    /// It gets every packet at once, so whatever it lacks was never sent.
    lossless: StrictClient,
    downstream: Link<Rc<Datagram>>,
    upstream: Link<PacketId>,

    /// As of the last packet.
    truth: Rc<Truth>,
    last_packet: PacketId,
    largest_view: usize,
    /// By id, the last packet that had an entry for it.
    last_sent: BTreeMap<u64, PacketId>,
    /// By id and life, the last stay for which an enter was sent.
    entered: BTreeMap<(u64, u32), u64>,
    /// By the id and the stay that it ends, the packets that an unacknowledged exit was in.
    exits: BTreeMap<(u64, u64), BTreeSet<PacketId>>,
    acknowledged_exits: BTreeSet<(u64, u64)>,
    empty_packets_in_a_row: u32,
}

impl Connection {
    fn new(viewer: Viewer<u32>, rng: &mut Rng) -> Self {
        let resend_after = pick(rng, &[1, 2, 8, 8, 8, 20]);
        let rate = ReplicationRate::bands([(5.0, 1), (30.0, rng.u32(1..7))]).unwrap();
        let mut replicator = Replicator::new(viewer)
            .with_acks(EXIT_SIZE)
            .with_resend_after(resend_after)
            .with_rate(rate)
            .with_max_enters(pick(rng, &[1, 4, usize::MAX, usize::MAX]));
        if rng.u8(..4) == 0 {
            let priorities = [f32::NAN, -1.0, 0.5, f32::INFINITY];
            replicator =
                replicator.with_priority(move |seen| priorities[*seen.data() as usize % 4]);
        }
        let budgets: [&[usize]; 5] = [&[0], &[45], &[0, 20, 60, 300], &[120], &[1200]];
        let weather = Weather::random(rng);
        Self {
            replicator,
            resend_after,
            budgets: pick(rng, &budgets),
            client: StrictClient::default(),
            lossless: StrictClient::default(),
            downstream: Link::new(weather),
            upstream: Link::new(weather),
            truth: Rc::default(),
            last_packet: PacketId(0),
            largest_view: 0,
            last_sent: BTreeMap::new(),
            entered: BTreeMap::new(),
            exits: BTreeMap::new(),
            acknowledged_exits: BTreeSet::new(),
            empty_packets_in_a_row: 0,
        }
    }

    fn send(&mut self, view: &[Sight], model: &Model, rng: &mut Rng) {
        self.truth = Rc::new(self.truth.followed_by(view, model));
        self.largest_view = self.largest_view.max(view.len());
        let budget = pick(rng, self.budgets);
        let packet = self.replicator.next_packet(budget, size_of);
        self.last_packet = packet.id();

        let mut size = 0;
        let mut entries = Vec::new();
        for (entry, seen) in packet.entries() {
            let is_enter = matches!(entry, PacketEntry::Enter { .. });
            let sending = if is_enter { Sending::Enter } else { Sending::Update };
            size += seen.map_or(EXIT_SIZE, |seen| size_of(seen, sending));
            self.truth.check_entry(entry, seen);
            entries.push((entry, seen.map(State::encode)));
        }
        assert_eq!(size, packet.size());
        assert!(size <= budget || entries.len() == 1, "{packet:?} passes its budget of {budget}");
        assert_eq!(entries.is_empty(), packet.is_empty());
        assert_eq!(packet.depends_on(), None);

        let datagram = Rc::new(Datagram { id: packet.id(), entries, truth: self.truth.clone() });
        let has_deferred = packet.deferred() > 0;

        self.check_unacknowledged_exits(&datagram);
        self.last_sent
            .extend(datagram.entries.iter().map(|&(entry, _)| (subject(entry), datagram.id)));
        assert!(self.lossless.receive(&datagram));
        if !has_deferred {
            self.lossless.assert_holds(&self.truth);
            self.check_what_is_no_longer_sent();
        }
        if datagram.entries.is_empty() && !has_deferred {
            self.empty_packets_in_a_row += 1;
        } else {
            self.empty_packets_in_a_row = 0;
        }
        // A server may send its empty packets or not.
        if !datagram.entries.is_empty() || rng.u8(..8) == 0 {
            self.downstream.send(datagram, rng);
        }
    }

    fn check_unacknowledged_exits(&mut self, datagram: &Datagram) {
        for &(entry, _) in &datagram.entries {
            match entry {
                PacketEntry::Exit { id, life } => {
                    let stay = (id.0, *self.entered.get(&(id.0, life)).expect("it has an enter"));
                    if !self.acknowledged_exits.contains(&stay) {
                        self.exits.entry(stay).or_default().insert(datagram.id);
                    }
                }
                PacketEntry::Enter { id, life, .. } => {
                    assert!(self.exits.len() <= self.largest_view, "exits could pile up");
                    self.entered.insert((id.0, life), self.truth.view[&id.0].stay);
                }
                _ => {}
            }
        }
    }

    /// What is neither deferred nor in flight must have arrived, even while the rest goes on.
    fn check_what_is_no_longer_sent(&self) {
        for &id in self.truth.view.keys() {
            if self.last_sent[&id].0 + u64::from(self.resend_after) <= self.last_packet.0 {
                self.client.assert_holds_entity(id, &self.truth);
            }
        }
    }

    fn receive(&mut self, rng: &mut Rng) {
        for datagram in self.downstream.tick() {
            if self.client.receive(&datagram) {
                self.upstream.send(datagram.id, rng);
            }
        }
        for id in self.upstream.tick() {
            self.replicator.acknowledge(id);
            let arrived = self.exits.iter().filter(|(_, packets)| packets.contains(&id));
            self.acknowledged_exits.extend(arrived.map(|(stay, _)| stay));
            self.exits.retain(|_, packets| !packets.contains(&id));
        }
        if rng.u8(..4) == 0 {
            let next = self.last_packet.0 + 1;
            let never_sent = [0, next, next + 1, next + (1 << 32), u64::MAX];
            self.replicator.acknowledge(PacketId(pick(rng, &never_sent)));
        }
    }

    /// Whatever was still in flight would have been sent again by now.
    fn has_fallen_silent(&self) -> bool {
        self.empty_packets_in_a_row > self.resend_after
    }
}

/// Returns how many entries were sent again.
fn check_promises(scenario: Scenario) -> u64 {
    let busy_ticks = 3 * scenario.ticks();
    let mut run = Run::new(scenario);
    let mut connections = BTreeMap::new();
    let mut views = BTreeMap::new();
    let mut resends = 0;
    for tick in 0..busy_ticks + MOST_TICKS_TO_SETTLE {
        let is_still = tick >= busy_ticks;
        if !is_still {
            for viewer in run.write() {
                connections.insert(viewer.player().0, Connection::new(viewer, &mut run.rng));
            }
            connections.retain(|player, _| run.model.people.contains_key(player));
            views = run.model.tick();
        }
        run.resolver.tick();
        if tick == busy_ticks {
            connections.values_mut().for_each(|own| own.empty_packets_in_a_row = 0);
        }

        connections.retain(|player, connection| {
            if !is_still {
                connection.downstream.maybe_fall_silent(&mut run.rng);
                connection.upstream.maybe_fall_silent(&mut run.rng);
            }
            // Some connections skip ticks.
            if player % 2 == 0 || run.rng.u8(..4) > 0 {
                connection.send(&views[player], &run.model, &mut run.rng);
            }
            connection.receive(&mut run.rng);
            let has_settled = is_still && connection.has_fallen_silent();
            if has_settled {
                connection.client.assert_holds(&connection.truth);
                resends += connection.replicator.stats().resends();
            }
            !has_settled
        });
        if is_still && connections.is_empty() {
            return resends;
        }
    }
    panic!("the replicators of {:?} never fell silent", connections.keys());
}

#[test]
fn the_promises_hold_while_a_few_entities_keep_changing() {
    let scenario =
        |seed| Scenario { workers: 1, ..Scenario::new(seed, Kind::Tangled, Chains::Usual) };
    let resends: u64 = seeds(150).map(|seed| check_promises(scenario(seed))).sum();
    assert!(resends > 0);
}

#[test]
fn the_promises_hold_in_every_kind_of_world() {
    let runs = [(Kind::Mounted, 60), (Kind::Busy, 8), (Kind::Extreme, 4), (Kind::Still, 4)];
    for (kind, count) in runs {
        for seed in seeds(count) {
            let chains = if seed % 2 == 0 { Chains::Usual } else { Chains::Random };
            check_promises(Scenario::new(seed, kind, chains));
        }
    }
}
