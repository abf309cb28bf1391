//! Runs a case in turns with what it is compared with, for no longer than is useful.

use std::time::{Duration, Instant};

use crate::measure::median;

pub const MOST_ROUNDS: usize = 100;
const FEWEST_ROUNDS: usize = 3;
const WARM_UP: usize = 5;
const BUDGET: Duration = Duration::from_secs(4);

/// The median of each result of `round`, after a warm-up. It is given the round's number.
pub fn medians(mut round: impl FnMut(usize) -> (f64, f64)) -> (f64, f64) {
    // The first round takes in the whole world, so it is not charged to the budget.
    let mut results = vec![round(0)];
    let start = Instant::now();
    while results.len() < MOST_ROUNDS {
        results.push(round(results.len()));
        if results.len() >= FEWEST_ROUNDS && start.elapsed() > BUDGET {
            break;
        }
    }
    let warm = &results[WARM_UP.min(results.len() / 2)..];
    (median(warm.iter().map(|result| result.0)), median(warm.iter().map(|result| result.1)))
}
