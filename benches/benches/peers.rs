//! A whole tick, beside each peer doing the same job on the same updates.

use purview::VectorLevel;
use purview_benches::measure::{Flags, median, percentile, timed};
use purview_benches::ours::{Ours, Sample};
use purview_benches::peer::{self, Engine};
use purview_benches::workload::{NAMES, Workload};
use serde_json::json;

const WARM_UP: usize = 4;

/// Which variant of each family is fastest, by the best of a few ticks.
fn audition(name: &str) -> Vec<usize> {
    let (start, mut workload) = (Workload::new(name), Workload::new(name));
    let updates: Vec<_> = (0..4).map(|_| workload.step()).collect();
    let best_time = |mut engine: Box<dyn Engine>| {
        updates.iter().map(|updates| timed(|| engine.run(updates)).1).fold(f64::MAX, f64::min)
    };
    let fastest =
        |times: Vec<f64>| (0..times.len()).min_by(|&a, &b| times[a].total_cmp(&times[b])).unwrap();
    peer::families(&start)
        .into_iter()
        .map(|family| fastest(family.map(best_time).collect()))
        .collect()
}

/// The plain scan's time for a tick. For `million` that is minutes, so it is left out.
fn scan_time(name: &str) -> Option<f64> {
    let mut workload = Workload::new(name);
    let mut scan = (name != "million").then(|| peer::scan(&workload))?;
    Some(median([(); 2].map(|()| workload.step()).map(|updates| timed(|| scan.run(&updates)).1)))
}

fn compare(name: &str, flags: &Flags) {
    let (mut workload, mut uniform) = (Workload::new(name), Workload::new("uniform"));
    let variants = peer::families(&workload).into_iter().zip(audition(name));
    let mut peers: Vec<_> =
        variants.map(|(mut family, best)| (family.nth(best).unwrap(), Vec::new())).collect();
    // `uniform` takes turns too, so that the slowdown is also a ratio within one run.
    let (mut ours, mut baseline) =
        (Ours::new(&workload, 1), (name != "uniform").then(|| Ours::new(&uniform, 1)));
    let (mut samples, mut baseline_times) = (Vec::new(), Vec::new());
    for tick in 0..WARM_UP + if name == "million" { 20 } else { 100 } {
        let updates = workload.step();
        let sample = ours.run(&updates);
        for (number, (peer, times)) in peers.iter_mut().enumerate() {
            let (checksum, time) = timed(|| peer.run(&updates));
            assert_eq!(
                checksum,
                sample.checksum,
                "{} disagrees on tick {tick} of {name}",
                peer.name()
            );
            times.push(time);
            if number == 1 {
                baseline_times.push(
                    baseline
                        .as_mut()
                        .map_or(sample.time(), |baseline| baseline.run(&uniform.step()).time()),
                );
            }
        }
        samples.push(sample);
    }

    let samples = &samples[WARM_UP..];
    let ours = |part: &dyn Fn(&Sample) -> f64| median(samples.iter().map(part));
    let (time, p99) = (ours(&Sample::time), percentile(samples.iter().map(Sample::time), 99));
    let mut peers: Vec<_> = peers
        .iter()
        .map(|(peer, times)| (peer.name(), median(times[WARM_UP..].to_vec())))
        .collect();
    peers.extend(scan_time(name).map(|time| ("plain scan", time)));
    let fastest = peers.iter().map(|peer| peer.1).fold(f64::MAX, f64::min);
    let (ratio, with_writes) =
        (fastest / time, fastest / ours(&|sample| sample.time() + sample.writes));
    let slowdown = time / median(baseline_times[WARM_UP..].to_vec());
    let mut phases: Vec<_> = samples[0]
        .report
        .phases()
        .map(|(phase, _)| (phase, ours(&|sample| sample.phase(phase))))
        .collect();
    phases.extend([
        ("reads", ours(&|sample| sample.reads)),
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
            "workload": name, "ratio": ratio, "ratio_with_writes": with_writes, "slowdown": slowdown,
            "ms": time, "p99_ms": p99, "phases_ms": as_object(&phases), "peers_ms": as_object(&peers),
            "visible": visible, "vector_level": VectorLevel::best().to_string(),
        }),
        format!(
            "{name}: ratio {ratio:.2}, with writes {with_writes:.2}, slowdown {slowdown:.2} ({visible:.0} visible per player)\n  \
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
