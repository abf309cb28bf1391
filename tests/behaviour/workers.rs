//! Ticking with several workers from a pool of the user's own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use purview::*;

use crate::support::*;

#[test]
fn a_tick_on_a_rayon_pool_runs_none_of_that_pools_other_jobs() {
    let _watchdog = Watchdog::start();
    // The ticking thread waits in its block until the other worker has begun one. That worker then
    // waits for the other job, and so gives the ticking thread time in which to steal it.
    let (worker_began, began) = channel();
    let (other_job_ran, ran) = channel::<()>();
    let (began, ran) = (Mutex::new(Some(began)), Mutex::new(Some(ran)));
    let stall = rule_fn("stall", move |_, _| {
        if std::thread::current().name() == Some("game") {
            if let Some(began) = began.lock().unwrap().take() {
                began.recv_timeout(PATIENCE).unwrap();
            }
        } else if let Some(ran) = ran.lock().unwrap().take() {
            worker_began.send(()).unwrap();
            // This times out when all is well. A shorter time could only make the test miss a fault.
            let _ = ran.recv_timeout(Duration::from_millis(300));
        }
        None
    });
    let chain = InterestChain::standard().rule(stall);
    let (manager, mut resolver, v) = with_v(builder().workers(2).chain(chain));
    for id in 2..=256 {
        manager.register_player(PlayerId(id), Player::at([0.0, 0.0])).unwrap();
    }
    manager.update_entity(E, on_x(1.0)).unwrap();

    let pool = rayon_core::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "game".into());
    let has_ticked = AtomicBool::new(false);
    let mut other_job_saw = None;
    pool.build().unwrap().scope(|scope| {
        scope.spawn(|_| {
            let _ = other_job_ran.send(());
            other_job_saw =
                Some((has_ticked.load(Ordering::Relaxed), v.viewer.wait(Duration::ZERO)));
        });
        assert_eq!(resolver.tick().enters(), 256);
        has_ticked.store(true, Ordering::Relaxed);
    });
    assert_eq!(other_job_saw, Some((true, Ok(1))));
}
