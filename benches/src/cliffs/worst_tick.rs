//! The slowest tick of a long run, which shows any upkeep that is done all at once.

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
