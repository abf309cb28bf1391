//! The cost of `next_packet`, and the bytes that it saves.

use purview::{ReplicationRate, Replicator, Seen, Sending};
use purview_benches::measure::{Flags, median, timed};
use purview_benches::ours::Ours;
use purview_benches::rules::Payload;
use purview_benches::workload::Workload;
use serde_json::json;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static HEAP: &StatsAlloc<std::alloc::System> = &INSTRUMENTED_SYSTEM;

const UPDATE_BYTES: usize = 20;
const ENTER_BYTES: usize = 52;
const EXIT_BYTES: usize = 8;
const BUDGET: usize = 1200;

fn size_of(_: Seen<'_, Payload>, sending: Sending) -> usize {
    if sending == Sending::Enter { ENTER_BYTES } else { UPDATE_BYTES }
}

fn banded() -> ReplicationRate<Payload> {
    ReplicationRate::bands([(10.0, 1), (25.0, 2), (50.0, 4)]).unwrap()
}

fn replicated(
    workload: &Workload,
    rate: ReplicationRate<Payload>,
) -> (Ours, Vec<Replicator<Payload>>) {
    let mut ours = Ours::new(workload, 1);
    let replicators = ours
        .viewers
        .drain(..)
        .map(|viewer| Replicator::new(viewer).with_rate(rate.clone()))
        .collect();
    (ours, replicators)
}

/// 500 players in a crowd, each with 100 visible, all moving. The peer is reading the view once.
fn cost(flags: &Flags, name: &str, budget: usize) {
    let mut workload = Workload::scaled("crowd", 0.1);
    let (mut ours, mut replicators) = replicated(&workload, ReplicationRate::every_tick());
    let (mut times, mut reads, mut allocations) = (Vec::new(), Vec::new(), 0);
    for tick in 0..400 {
        ours.run(&workload.step());
        let region = Region::new(HEAP);
        let time = timed(|| {
            replicators
                .iter_mut()
                .map(|replicator| replicator.next_packet(budget, size_of).size())
                .sum::<usize>()
        })
        .1;
        let change = region.change();
        if tick >= 200 {
            allocations += change.allocations + change.reallocations;
            times.push(time);
            reads.push(
                timed(|| {
                    replicators
                        .iter()
                        .map(|replicator| {
                            replicator.view().iter().map(|seen| seen.position().x()).sum::<f32>()
                        })
                        .sum::<f32>()
                })
                .1,
            );
        }
    }
    let packets = times.len() * replicators.len();
    let [micros, read] = [times, reads].map(|times| median(times) * 1e3 / replicators.len() as f64);
    flags.print(
        json!({"workload": name, "ratio": read / micros, "micros": micros, "allocations": allocations, "packets": packets}),
        format!("{name}: {micros:.2} µs a packet, {:.1}× reading the view; {allocations} allocations in {packets} packets", micros / read),
    );
}

fn bytes(flags: &Flags) {
    let mut workload = Workload::new("hotspot");
    let (mut ours, mut replicators) = replicated(&workload, banded());
    let (mut sent, mut visible, mut packets) = (0, 0, 0);
    for tick in 0..60 {
        ours.run(&workload.step());
        for replicator in &mut replicators {
            let in_view = replicator.view().len();
            let packet = replicator.next_packet(BUDGET, size_of);
            if tick >= 20 {
                (sent, visible, packets) = (
                    sent + packet.size() + packet.exits().len() * EXIT_BYTES,
                    visible + in_view,
                    packets + 1,
                );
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

fn main() {
    let flags = Flags::read(&["all-fit", "over-budget", "bytes"]);
    for name in &flags.names {
        match name.as_str() {
            "all-fit" => cost(&flags, name, usize::MAX),
            "over-budget" => cost(&flags, name, BUDGET),
            _ => bytes(&flags),
        }
    }
}
