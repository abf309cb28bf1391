//! A whole tick, beside each peer doing the same job on the same updates.

use purview::VectorLevel;
use purview_benches::measure::{Flags, median, percentile, timed};
use purview_benches::ours::{Ours, Sample};
use purview_benches::peer::{self, Engine};
use purview_benches::workload::{NAMES, Workload, is_huge};
use serde_json::json;

const WARM_UP: usize = 4;
/// On a huge workload, a peer this many times slower than the fastest runs only `FEW_TICKS`.
const FAR_SLOWER: f64 = 3.0;
const FEW_TICKS: usize = 10;

/// A family's fastest variant.
struct Entrant {
    engine: Box<dyn Engine>,
    /// How many ticks it takes part in.
    ticks: usize,
    times: Vec<f64>,
}

/// Which variant of each family is fastest, and its time, by the best of a few ticks.
fn audition(name: &str) -> Vec<(usize, f64)> {
    let (start, mut workload) = (Workload::new(name), Workload::new(name));
    let updates: Vec<_> = (0..4).map(|_| workload.step()).collect();
    let best_time = |mut engine: Box<dyn Engine>| {
        updates.iter().map(|updates| timed(|| engine.run(updates)).1).fold(f64::MAX, f64::min)
    };
    peer::families(&start)
        .into_iter()
        .map(|family| family.map(best_time).enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap())
        .collect()
}

fn entrants(workload: &Workload, ticks: usize) -> Vec<Entrant> {
    let winners = audition(workload.name);
    let fastest = winners.iter().map(|winner| winner.1).fold(f64::MAX, f64::min);
    let mut entrants = Vec::new();
    for (mut family, (variant, time)) in peer::families(workload).into_iter().zip(winners) {
        let is_cut_short = is_huge(workload.name) && time > FAR_SLOWER * fastest;
        entrants.push(Entrant {
            engine: family.nth(variant).unwrap(),
            ticks: if is_cut_short { FEW_TICKS } else { ticks },
            times: Vec::new(),
        });
    }
    entrants
}

/// The plain scan's time for a tick. On a huge workload that is too long to wait for.
fn scan_time(name: &str) -> Option<f64> {
    if is_huge(name) {
        return None;
    }
    let mut workload = Workload::new(name);
    let mut scan = peer::scan(&workload);
    Some(median([(); 2].map(|()| workload.step()).map(|updates| timed(|| scan.run(&updates)).1)))
}

fn compare(name: &str, flags: &Flags) {
    let (mut workload, mut uniform) = (Workload::new(name), Workload::new("uniform"));
    let ticks = WARM_UP + if name == "million" { 20 } else { 100 };
    let mut peers = entrants(&workload, ticks);
    // `uniform` takes turns too, so that the slowdown is also a ratio within one run.
    let (mut ours, mut baseline) =
        (Ours::new(&workload, 1), (name != "uniform").then(|| Ours::new(&uniform, 1)));
    let (mut samples, mut baseline_times) = (Vec::new(), Vec::new());
    // The unordered reads have a Purview of their own, so that neither kind warms the other.
    // It has its own workload too, so that each Purview runs just after a step. One that runs just
    // after a peer inherits that peer's freed memory, and its tick is up to a third slower.
    let mut unordered_workload = Workload::new(name);
    let mut unordered = Ours::new(&unordered_workload, 1);
    let mut unordered_samples = Vec::new();
    for tick in 0..ticks {
        let updates = workload.step();
        let sample = ours.run(&updates);
        for (number, peer) in peers.iter_mut().enumerate() {
            if tick < peer.ticks {
                let (checksum, time) = timed(|| peer.engine.run(&updates));
                assert_eq!(
                    checksum,
                    sample.checksum,
                    "{} disagrees on tick {tick} of {name}",
                    peer.engine.name()
                );
                peer.times.push(time);
            }
            // The other Purviews run between peers, so that no two run back to back.
            if number == 1 {
                baseline_times.push(
                    baseline
                        .as_mut()
                        .map_or(sample.time(), |baseline| baseline.run(&uniform.step()).time()),
                );
            }
            if number == 3 {
                let unordered_sample = unordered.run_unordered(&unordered_workload.step());
                assert_eq!(unordered_sample.checksum.unordered(), sample.checksum.unordered());
                unordered_samples.push(unordered_sample);
            }
        }
        samples.push(sample);
    }

    let samples = &samples[WARM_UP..];
    let ours = |part: &dyn Fn(&Sample) -> f64| median(samples.iter().map(part));
    let (time, p99) = (ours(&Sample::time), percentile(samples.iter().map(Sample::time), 99));
    let mut peers: Vec<_> = peers
        .iter()
        .map(|peer| (peer.engine.name(), median(peer.times[WARM_UP..].to_vec())))
        .collect();
    peers.extend(scan_time(name).map(|time| ("plain scan", time)));
    let fastest = peers.iter().map(|peer| peer.1).fold(f64::MAX, f64::min);
    let (ratio, with_writes) =
        (fastest / time, fastest / ours(&|sample| sample.time() + sample.writes));
    let unordered_samples = &unordered_samples[WARM_UP..];
    let ratio_unordered = fastest / median(unordered_samples.iter().map(Sample::time));
    let slowdown = time / median(baseline_times[WARM_UP..].to_vec());
    let mut phases: Vec<_> = samples[0]
        .report
        .phases()
        .map(|(phase, _)| (phase, ours(&|sample| sample.phase(phase))))
        .collect();
    phases.extend([
        ("reads", ours(&|sample| sample.reads)),
        ("unordered_reads", median(unordered_samples.iter().map(|sample| sample.reads))),
        ("writes", ours(&|sample| sample.writes)),
    ]);
    let visible = samples[0].checksum.entries as f64 / workload.players as f64;

    let as_object = |parts: &[(&str, f64)]| {
        parts
            .iter()
            .map(|&(name, time)| (name.to_owned(), json!(time)))
            .collect::<serde_json::Map<_, _>>()
    };
    let as_text = |parts: &[(&str, f64)]| {
        parts.iter().map(|(name, time)| format!("{name} {time:.2}")).collect::<Vec<_>>().join(", ")
    };
    flags.print(
        json!({
            "workload": name, "ratio": ratio, "ratio_with_writes": with_writes,
            "ratio_unordered": ratio_unordered, "slowdown": slowdown,
            "ms": time, "p99_ms": p99, "phases_ms": as_object(&phases), "peers_ms": as_object(&peers),
            "visible": visible, "vector_level": VectorLevel::best().to_string(),
        }),
        format!(
            "{name}: ratio {ratio:.2}, with writes {with_writes:.2}, \
             unordered {ratio_unordered:.2}, slowdown {slowdown:.2} ({visible:.0} visible per player)\n  \
             purview {time:.2} ms, p99 {p99:.2}: {}\n  peers: {}",
            as_text(&phases),
            as_text(&peers),
        ),
    );
}

fn main() {
    let flags = Flags::read(&NAMES);
    eprintln!("vector level: {}", VectorLevel::best());
    flags.names.iter().for_each(|name| compare(name, &flags));
}
