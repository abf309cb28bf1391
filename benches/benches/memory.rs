//! The library's peak heap. It has its own binary, because counting slows every allocation.

use purview::View;
use purview_benches::cliffs::sweeps;
use purview_benches::measure::Flags;
use purview_benches::ours::Ours;
use purview_benches::rules::Payload;
use purview_benches::workload::Workload;
use serde_json::json;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn peak_mebibytes(name: &str) -> f64 {
    let (start, mut workload) = (Workload::new(name), Workload::new(name));
    let updates: Vec<_> = (0..8).map(|_| workload.step()).collect();
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let mut ours = Ours::new(&start, 1);
    updates.iter().for_each(|updates| _ = ours.run(updates));
    (HEAP.peak_usage() - before) as f64 / f64::from(1 << 20)
}

fn workload(name: &str, flags: &Flags) {
    let peak = peak_mebibytes(name);
    let ratio = peak / peak_mebibytes("uniform");
    flags.print(
        json!({"workload": name, "peak_mib": peak, "ratio": ratio}),
        format!("{name}: peak {peak:.0} MiB, {ratio:.1}× uniform"),
    );
}

/// This is a cliff like those of `--bench cliffs`, and is here because it counts the heap.
fn pile(flags: &Flags) {
    let (peak, quarter) = sweeps::pile();
    let ratio = peak / quarter;
    flags.print(
        json!({"workload": "pile", "peak_mib": peak, "ratio": ratio}),
        format!(
            "pile: peak {peak:.0} MiB for 12,000 actors on one point, {ratio:.1}× that for 3,000"
        ),
    );
}

/// The mebibytes that one player's views of 100 ticks hold, as `keep` leaves each.
fn history(keep: fn(View<Payload>) -> View<Payload>) -> f64 {
    let mut workload = Workload::new("royale");
    let mut ours = Ours::new(&workload, 1);
    ours.manager.set_default_cap(26).unwrap();
    let mut views = Vec::new();
    for _ in 0..100 {
        ours.run(&workload.step());
        views.push(keep(ours.viewers[0].view()));
    }
    assert!(views.iter().all(|view| view.len() == 26));
    drop(ours);
    let with_views = HEAP.current_usage();
    drop(views);
    (with_views - HEAP.current_usage()) as f64 / f64::from(1 << 20)
}

fn compact(flags: &Flags) {
    let (compacted, whole) = (history(|view| view.compact()), history(|view| view));
    let ratio = compacted / whole;
    flags.print(
        json!({"workload": "compact", "held_mib": compacted, "ratio": ratio}),
        format!("compact: 100 views of 26 hold {compacted:.2} MiB, and {whole:.0} MiB uncompacted"),
    );
}

fn main() {
    let flags = Flags::read(&["uniform", "million", "pile", "compact"]);
    for name in &flags.names {
        match name.as_str() {
            "pile" => pile(&flags),
            "compact" => compact(&flags),
            name => workload(name, &flags),
        }
    }
}
