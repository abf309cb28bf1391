//! Workloads, engines and timing for the benchmarks. `docs/performance.md` gives the method.

pub mod cliffs;
pub mod cluster;
pub mod measure;
pub mod ours;
pub mod packets;
pub mod peer;
pub mod queries;
pub mod rules;
pub mod sight;
pub mod workload;

#[cfg(test)]
mod tests {
    use crate::ours::Ours;
    use crate::packets::Server;
    use crate::peer;
    use crate::sight::rays::{Caster, Obvhs, casters};
    use crate::workload::{NAMES, Workload, is_huge};

    #[test]
    fn every_engine_agrees_on_a_small_copy_of_every_workload() {
        for name in NAMES {
            let mut workload = Workload::scaled(name, if is_huge(name) { 0.002 } else { 0.02 });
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

    #[test]
    fn the_accumulator_makes_the_same_packets() {
        for (name, scale) in [("hotspot", 0.02), ("churn", 0.02), ("scenery", 0.002)] {
            let mut workload = Workload::scaled(name, scale);
            let mut server = Server::new(&workload, |replicator| replicator);
            let mut peer = peer::packet_peers(&workload).next().unwrap();
            for _ in 0..8 {
                let updates = workload.step();
                let (checksum, _) = server.run(&updates);
                assert!(checksum.entries > 0);
                assert_eq!(peer.run(&updates), checksum, "{name}");
            }
        }
    }

    /// It tries Embree too, where that is installed.
    #[test]
    fn every_ray_caster_is_stopped_by_a_wall_and_looks_ahead_past_its_end() {
        let wall = [[[5.0, -9.0, -99.0], [5.0, -9.0, 9.0], [5.0, 99.0, 9.0]]];
        let fallback: Box<dyn Caster> = Box::new(Obvhs::new(&wall));
        for caster in casters(&wall).into_iter().chain([fallback]) {
            let sees = [0.0, 8.4, 20.0].map(|z| caster.sees([0.0, 0.0, z], [10.0, 0.0, z]));
            assert_eq!(sees, [false, true, true], "{}", caster.name());
        }
    }

    #[test]
    fn a_mostly_still_workload_changes_only_its_share() {
        let shares = [("scenery", 100, 0), ("spawns", 100, 1), ("royale", 6, 0), ("asleep", 1, 0)];
        for (name, moves, respawns) in shares {
            let updates = Workload::scaled(name, 0.01).step();
            assert_eq!((updates.moves.len(), updates.respawns.len()), (moves, respawns), "{name}");
        }
    }
}
