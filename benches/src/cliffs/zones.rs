//! Worlds with many zones, whose number should not show in a tick.

use std::hint::black_box;

use purview::Zone;

use super::stage::Stage;
use super::turns::medians;
use crate::measure::timed;
use crate::workload::Workload;

const RADIUS: f32 = 20.0;

/// Puts a zone around each of the first `count` entities. Each has one subscriber, because a zone
/// that has none could be ignored.
fn add_zones(stage: &Stage, count: usize) {
    for (number, walker) in stage.workload.walkers[..count].iter().enumerate() {
        let id = number.to_string();
        let subscriber = stage.player(number % stage.workload.players);
        stage.manager().register_zone(&id, Zone::circular(walker.at, RADIUS)).unwrap();
        stage.manager().subscribe_to_zone(subscriber, &id).unwrap();
    }
}

fn uniform_with_zones(count: usize) -> Stage {
    let stage = Stage::new(Workload::new("uniform"));
    add_zones(&stage, count);
    stage
}

pub fn with_scenes() -> (f64, f64) {
    let world = || {
        let mut workload = Workload::new("uniform");
        workload.players = 5000;
        workload.scenes = 5000;
        Stage::new(workload)
    };
    let stage = world();
    add_zones(&stage, 5000);
    stage.against(world())
}

/// Nothing else moves, and the zone has the same members on both sides.
pub fn one_moves() -> (f64, f64) {
    let move_zone = |stage: &mut Stage, number: usize| {
        let [x, y, _] = stage.workload.walkers[number].at;
        let moved = Zone::circular([x + RADIUS / 2.0, y], RADIUS);
        stage.manager().register_zone(&number.to_string(), moved).unwrap();
        stage.tick()
    };
    let mut many = uniform_with_zones(100_000);
    let mut few = uniform_with_zones(1000);
    medians(|round| (move_zone(&mut many, round), move_zone(&mut few, round)))
}

pub fn zones_at() -> (f64, f64) {
    let stage = uniform_with_zones(100_000);
    let zones = stage.manager().zones();
    medians(|round| {
        let at = black_box(stage.workload.walkers[round].at);
        let (found, time) = timed(|| stage.manager().zones_at(at));
        let (scanned, scan_time) = timed(|| {
            let around = zones.iter().filter(|(_, zone)| zone.contains(at));
            around.map(|(id, _)| id.clone()).collect::<Vec<_>>()
        });
        assert_eq!(found, scanned);
        (time, scan_time)
    })
}
