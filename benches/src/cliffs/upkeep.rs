//! What keeping memory in order costs: the slowest tick of a long run, and going without.

use super::stage::Stage;
use crate::measure::{median, percentile};
use crate::workload::Workload;

/// These cases have no time budget, because one that stopped early could miss the rare tick.
const TICKS: usize = 3000;
const WARM_UP: usize = 10;

fn worst_and_median(workload: Workload) -> (f64, f64) {
    let mut stage = Stage::new(workload);
    let times: Vec<f64> = (0..WARM_UP + TICKS).map(|_| stage.step()).collect();
    let warm = &times[WARM_UP..];
    (percentile(warm.iter().copied(), 100), median(warm.iter().copied()))
}

pub fn uniform() -> (f64, f64) {
    worst_and_median(Workload::new("uniform"))
}

pub fn scenery() -> (f64, f64) {
    worst_and_median(Workload::new("scenery"))
}

/// The fewer that move, the less an ordinary tick hides upkeep that follows the size of the world.
pub fn million() -> (f64, f64) {
    let mut workload = Workload::new("million");
    workload.players = 1000;
    workload.movers.truncate(workload.players);
    worst_and_median(workload)
}

/// Its slots were put in order while each entity stood in another's place.
pub fn strayed() -> (f64, f64) {
    let mut strayed = Stage::new(Workload::new("million"));
    let walkers = &strayed.workload.walkers;
    for (index, other) in walkers.iter().rev().enumerate() {
        strayed.manager().move_entity(strayed.entity(index), other.at).unwrap();
    }
    strayed.tick();
    strayed.tick();
    strayed.against(Stage::new(Workload::new("million")))
}

/// A world is renumbered in the tick after the one that loads it.
pub fn renumbering() -> (f64, f64) {
    let mut stage = Stage::new(Workload::new("scenery"));
    stage.step();
    let renumbering = stage.step();
    (renumbering, median((0..2 * WARM_UP).map(|_| stage.step())))
}
