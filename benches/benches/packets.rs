//! The cost of packets, alone and in the whole job, and the bytes that they take.

use std::collections::VecDeque;

use purview::{PacketId, ReplicationRate, Replicator};
use purview_benches::measure::{Flags, median, timed};
use purview_benches::packets::{BUDGET, EXIT_BYTES, Server, UPDATE_BYTES, size_of};
use purview_benches::peer::{self, Engine};
use purview_benches::rules::Payload;
use purview_benches::workload::{Updates, Workload};
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

const WHOLE_JOBS: [&str; 5] = ["uniform", "scenery", "hotspot", "churn", "asleep"];
/// In ticks, from a packet to the first one that is made after its acknowledgement.
const ROUND_TRIP: usize = 3;

fn banded() -> ReplicationRate<Payload> {
    ReplicationRate::bands([(10.0, 1), (25.0, 2), (50.0, 4)]).unwrap()
}

/// The peer with the cell size that is fastest, by the best of a few ticks.
fn fastest_peer(name: &str) -> Box<dyn Engine> {
    let start = Workload::new(name);
    let mut workload = Workload::new(name);
    let updates: Vec<_> = (0..6).map(|_| workload.step()).collect();
    let best_time = |mut peer: Box<dyn Engine>| {
        updates.iter().map(|updates| timed(|| peer.run(updates)).1).fold(f64::MAX, f64::min)
    };
    let times = peer::packet_peers(&start).map(best_time).enumerate();
    let (fastest, _) = times.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    peer::packet_peers(&start).nth(fastest).unwrap()
}

/// The writes, a tick and every player's packet, beside the peer that makes the same packets.
fn whole_job(flags: &Flags, name: &str) {
    let mut peer = fastest_peer(name);
    let mut workload = Workload::new(name);
    let mut server = Server::new(&workload, |replicator| replicator);
    let (mut samples, mut peer_times) = (Vec::new(), Vec::new());
    for tick in 0..110 {
        let updates = workload.step();
        let (checksum, sample) = server.run(&updates);
        let (peer_checksum, peer_time) = timed(|| peer.run(&updates));
        assert_eq!(checksum, peer_checksum, "the packets differ on tick {tick} of {name}");
        if tick >= 10 {
            samples.push(sample);
            peer_times.push(peer_time);
        }
    }
    let time = median(samples.iter().map(|sample| sample.iter().sum()));
    let [writes, tick, packets] = [0, 1, 2].map(|part| median(samples.iter().map(|own| own[part])));
    let peer_time = median(peer_times);
    let ratio = peer_time / time;
    flags.print(
        json!({
            "workload": name, "ratio": ratio, "ms": time, "peer_ms": peer_time,
            "phases_ms": {"writes": writes, "tick": tick, "packets": packets},
        }),
        format!(
            "{name}: ratio {ratio:.2}; purview {time:.2} ms (writes {writes:.2}, tick {tick:.2}, \
             packets {packets:.2}); {} {peer_time:.2} ms",
            peer.name()
        ),
    );
}

/// The acknowledgements on their way, by tick and then by player.
struct Upstream(VecDeque<Vec<Option<PacketId>>>);

impl Upstream {
    fn new(players: usize) -> Self {
        Self(vec![vec![None; players]; ROUND_TRIP].into())
    }

    /// Begins a tick, and returns those that arrive in it. Leave that tick's own in their place.
    fn next_tick(&mut self) -> &mut [Option<PacketId>] {
        self.0.rotate_left(1);
        self.0.back_mut().unwrap()
    }
}

/// One way to send, whose packets are timed. It has 500 players in a crowd, each with 100 visible.
struct Sender {
    name: &'static str,
    workload: Workload,
    server: Server,
    has_acks: bool,
    upstream: Upstream,
    is_still: bool,
    times: Vec<f64>,
    /// Of reading every view once.
    read_times: Vec<f64>,
    allocations: usize,
}

impl Sender {
    fn new(name: &'static str, has_acks: bool, is_still: bool) -> Self {
        let workload = Workload::scaled("crowd", 0.1);
        let server = Server::new(&workload, |replicator| {
            if has_acks { replicator.with_acks(EXIT_BYTES) } else { replicator }
        });
        let upstream = Upstream::new(workload.players);
        let (times, read_times) = (Vec::new(), Vec::new());
        Self {
            name,
            workload,
            server,
            has_acks,
            upstream,
            is_still,
            times,
            read_times,
            allocations: 0,
        }
    }

    /// Each connection takes its acknowledgement just before it makes its packet.
    fn send(&mut self, budget: usize) -> usize {
        let mut size = 0;
        for (replicator, ack) in self.server.replicators.iter_mut().zip(self.upstream.next_tick()) {
            if let Some(id) = *ack {
                replicator.acknowledge(id);
            }
            let packet = replicator.next_packet(budget, size_of);
            *ack = (self.has_acks && !packet.is_empty()).then_some(packet.id());
            size += packet.size();
        }
        size
    }

    fn run_tick(&mut self, budget: usize, is_warm: bool) {
        let updates = if self.is_still { Updates::default() } else { self.workload.step() };
        self.server.ours.run(&updates);
        let region = Region::new(HEAP);
        let time = timed(|| self.send(budget)).1;
        let change = region.change();
        if is_warm {
            self.allocations += change.allocations + change.reallocations;
            self.times.push(time);
            self.read_times.push(timed(|| read_views(&self.server.replicators)).1);
        }
    }
}

fn read_views(replicators: &[Replicator<Payload>]) -> f32 {
    let read = |own: &Replicator<_>| own.view().iter().map(|seen| seen.position().x()).sum::<f32>();
    replicators.iter().map(read).sum()
}

/// The peer is reading a moving view once.
fn cost(flags: &Flags, name: &str, budget: usize) {
    let mut senders = [
        Sender::new("moving", false, false),
        Sender::new("moving, with acks", true, false),
        Sender::new("still", false, true),
        Sender::new("still, with acks", true, true),
    ];
    // A turn has many ticks, so that each server has the cache to itself for most of them.
    for turn in 0..20 {
        for sender in &mut senders {
            for _ in 0..20 {
                sender.run_tick(budget, turn >= 10);
            }
        }
    }
    let players = senders[0].workload.players;
    let micros_each = |times: &[f64]| median(times.to_vec()) * 1e3 / players as f64;
    let (read, plain) = (micros_each(&senders[0].read_times), micros_each(&senders[0].times));
    for Sender { name: way, times, allocations, .. } in senders {
        let (micros, packets) = (micros_each(&times), times.len() * players);
        flags.print(
            json!({
                "workload": format!("{name}, {way}"), "ratio": read / micros, "micros": micros,
                "over_moving": micros / plain, "allocations": allocations, "packets": packets,
            }),
            format!(
                "{name}, {way}: {micros:.2} µs a packet, {:.2}× moving, {:.1}× reading the view; \
                 {allocations} allocations in {packets} packets",
                micros / plain,
                micros / read
            ),
        );
    }
}

fn bytes(flags: &Flags) {
    let mut workload = Workload::new("hotspot");
    let mut server = Server::new(&workload, |replicator| replicator.with_rate(banded()));
    let (mut sent, mut visible, mut packets) = (0, 0, 0);
    for tick in 0..60 {
        server.ours.run(&workload.step());
        for replicator in &mut server.replicators {
            let in_view = replicator.view().len();
            let packet = replicator.next_packet(BUDGET, size_of);
            if tick >= 20 {
                sent += packet.size() + packet.exits().len() * EXIT_BYTES;
                visible += in_view;
                packets += 1;
            }
        }
    }
    let [sent, visible] =
        [sent, visible * UPDATE_BYTES].map(|bytes| bytes as f64 / f64::from(packets));
    let broadcast = (workload.walkers.len() * UPDATE_BYTES) as f64;
    flags.print(
        json!({"workload": "bytes", "ratio": visible / sent, "bytes": sent, "every_visible": visible, "broadcast": broadcast}),
        format!("bytes per player per tick on hotspot: {sent:.0}, against {visible:.0} for every visible entity and {broadcast} for broadcasting"),
    );
}

/// The bytes per player per tick on `hotspot`, as this share of packets, and of acknowledgements, is
/// lost.
fn bytes_with_acks(loss: f32, budget: usize) -> f64 {
    let mut workload = Workload::new("hotspot");
    let mut server =
        Server::new(&workload, |replicator| replicator.with_rate(banded()).with_acks(EXIT_BYTES));
    let mut upstream = Upstream::new(workload.players);
    let mut rng = fastrand::Rng::with_seed(5);
    let (mut sent, mut packets) = (0, 0);
    for tick in 0..80 {
        server.ours.run(&workload.step());
        for (replicator, ack) in server.replicators.iter_mut().zip(upstream.next_tick()) {
            if let Some(id) = *ack {
                replicator.acknowledge(id);
            }
            let packet = replicator.next_packet(budget, size_of);
            let has_arrived = !packet.is_empty() && rng.f32() >= loss;
            *ack = (has_arrived && rng.f32() >= loss).then_some(packet.id());
            if tick >= 40 {
                sent += packet.size();
                packets += 1;
            }
        }
    }
    sent as f64 / f64::from(packets)
}

/// It is also run with no budget, since one would hide what resending costs.
fn loss(flags: &Flags) {
    for (name, budget) in [("loss", BUDGET), ("loss, with no budget", usize::MAX)] {
        let [lossless, lossy] = [0.0, 0.05].map(|loss| bytes_with_acks(loss, budget));
        let ratio = lossy / lossless;
        flags.print(
            json!({"workload": name, "ratio": ratio, "bytes": lossy, "lossless": lossless}),
            format!("{name}: {lossy:.0} bytes at 5% loss, {ratio:.2}× the {lossless:.0} at none"),
        );
    }
}

fn main() {
    let others = ["all-fit", "over-budget", "bytes", "loss"];
    let flags = Flags::read(&[&WHOLE_JOBS[..], &others].concat());
    for name in &flags.names {
        match name.as_str() {
            "all-fit" => cost(&flags, name, usize::MAX),
            "over-budget" => cost(&flags, name, BUDGET),
            "bytes" => bytes(&flags),
            "loss" => loss(&flags),
            _ => whole_job(&flags, name),
        }
    }
}
