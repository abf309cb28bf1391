//! Workloads, engines and timing for the benchmarks. `docs/performance.md` gives the method.

pub mod measure;
pub mod ours;
pub mod peer;
pub mod rules;
pub mod workload;

#[cfg(test)]
mod tests {
    use crate::ours::Ours;
    use crate::peer;
    use crate::workload::{NAMES, Workload};

    #[test]
    fn every_engine_agrees_on_a_small_copy_of_every_workload() {
        for name in NAMES {
            let mut workload = Workload::scaled(name, if name == "million" { 0.002 } else { 0.02 });
            let mut ours = Ours::new(&workload, 1);
            let mut peers: Vec<_> = peer::families(&workload)
                .into_iter()
                .flatten()
                .chain([peer::scan(&workload)])
                .collect();
            for _ in 0..6 {
                let updates = workload.step();
                let expected = ours.run(&updates).checksum;
                peers.iter_mut().for_each(|peer| {
                    assert_eq!(peer.run(&updates), expected, "{name}: {}", peer.name())
                });
            }
        }
    }
}
