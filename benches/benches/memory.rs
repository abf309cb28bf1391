//! The library's peak heap. It has its own binary, because counting slows every allocation.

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

fn main() {
    let (flags, uniform) = (Flags::read(&["uniform", "million"]), peak_mebibytes("uniform"));
    for name in &flags.names {
        let peak = peak_mebibytes(name);
        let ratio = peak / uniform;
        flags.print(
            json!({"workload": name, "peak_mib": peak, "ratio": ratio}),
            format!("{name}: peak {peak:.0} MiB, {ratio:.1}× uniform"),
        );
    }
}
