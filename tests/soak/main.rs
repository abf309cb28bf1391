//! Everything at once, on real threads: 64 writers and 1,000 readers on one node, a second node
//! behind a bad link, and a dispose under load.
//!
//! `PURVIEW_SOAK_SECONDS` sets how long it runs.

mod neighbour;
mod readers;
#[path = "../behaviour/watchdog.rs"]
#[allow(dead_code, reason = "the soak sets its own time")]
mod watchdog;
mod world;
mod writers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use purview::*;

use neighbour::Neighbour;
use world::{PATIENCE, READERS, Totals, WRITERS};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const TICK: Duration = Duration::from_millis(20);
const FEWEST_SAMPLES: usize = 100;

/// Does one thread's work, which must go on until the dispose refuses one of its writes.
fn work_until_disposed(has_failed: &AtomicBool, work: impl FnOnce() -> Result<()>) {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Err(error)) if error.kind() == ErrorKind::Closed => {}
        other => {
            eprintln!("a thread ended with {other:?}");
            has_failed.store(true, Ordering::Relaxed);
        }
    }
}

/// The heap's size after each tick, for as long as `goes_on` holds. It leaves out the samples' own.
fn sample_heap(pacer: &Viewer<u32>, goes_on: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut samples = Vec::new();
    while goes_on(samples.len()) && pacer.wait(PATIENCE).is_ok() {
        samples.push(HEAP.current_usage() - samples.capacity() * size_of::<usize>());
    }
    samples
}

fn means_of_quarters(samples: &[usize]) -> [usize; 4] {
    let len = samples.len() / 4;
    std::array::from_fn(|quarter| samples[quarter * len..][..len].iter().sum::<usize>() / len)
}

#[test]
fn a_soak_ends_with_no_mismatch_no_hang_and_flat_memory() -> Result<()> {
    let seconds = std::env::var("PURVIEW_SOAK_SECONDS").map_or(5, |text| text.parse().unwrap());
    let duration = Duration::from_secs(seconds);
    let _watchdog = watchdog::Watchdog::allowing(duration + 3 * PATIENCE);

    let totals = Arc::new(Totals::default());
    let (manager, mut resolver) = world::build(&totals)?;
    let neighbour = Neighbour::join(&manager, &mut resolver)?;
    let pacer = manager.register_player(PlayerId(READERS), Player::default())?;
    let running = resolver.spawn(TICK)?;

    let has_failed = AtomicBool::new(false);
    let (samples, counts_halfway) = thread::scope(|scope| {
        let (manager, totals, has_failed) = (&manager, &*totals, &has_failed);
        for number in 0..READERS {
            let read = move || readers::read(manager, PlayerId(number), totals);
            scope.spawn(move || work_until_disposed(has_failed, read));
        }
        for number in 0..WRITERS {
            let write = move || writers::write(manager, number, totals);
            scope.spawn(move || work_until_disposed(has_failed, write));
        }
        scope.spawn(move || work_until_disposed(has_failed, || neighbour.run(totals)));

        let start = Instant::now();
        let is_well = || !has_failed.load(Ordering::Relaxed);
        while is_well() && !totals.is_warm() && start.elapsed() < 2 * PATIENCE {
            _ = pacer.wait(PATIENCE);
        }
        let sample_half = || {
            let start = Instant::now();
            sample_heap(&pacer, |taken| {
                is_well() && (start.elapsed() < duration / 2 || taken < FEWEST_SAMPLES / 2)
            })
        };
        let first_half = sample_half();
        let counts_halfway = totals.frequent();
        let second_half = sample_half();
        manager.dispose();
        ([first_half, second_half].concat(), counts_halfway)
    });
    let ticks = running.stop()?.world().tick();
    println!("{ticks} ticks: {totals:#?}");
    assert!(!has_failed.load(Ordering::Relaxed));
    assert!(totals.is_warm() && samples.len() >= FEWEST_SAMPLES);
    for (halfway, at_the_end) in counts_halfway.into_iter().zip(totals.frequent()) {
        assert!(halfway < at_the_end, "a count stopped at {halfway}, so something went unchecked");
    }

    let quarters @ [_, second, _, last] = means_of_quarters(&samples);
    println!("the heap's mean in each quarter, in bytes: {quarters:?}");
    assert!(last <= second + second / 8, "memory grew");
    Ok(())
}
