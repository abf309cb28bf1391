//! The library's peak heap. It has its own binary, because counting slows every allocation.

use purview_benches::cliffs::sweeps;
use purview_benches::measure::Flags;
use purview_benches::ours::Ours;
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

fn main() {
    let flags = Flags::read(&["uniform", "million", "pile"]);
    for name in &flags.names {
        match name.as_str() {
            "pile" => pile(&flags),
            name => workload(name, &flags),
        }
    }
}
