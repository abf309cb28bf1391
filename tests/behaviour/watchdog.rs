//! Turns a hang into a failure that names its test.

use std::io::Write;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

/// Ends the process unless it is dropped in time. A hung thread cannot be stopped in any other way.
///
/// Every test that blocks, starts a thread or loops until something happens holds one.
pub struct Watchdog {
    _alive: Sender<()>,
}

impl Watchdog {
    /// It outlasts `PATIENCE`, so that a wait which can time out reports its own failure first.
    pub fn start() -> Self {
        Self::allowing(Duration::from_secs(300))
    }

    pub fn allowing(time: Duration) -> Self {
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        let (alive, dropped) = channel();
        std::thread::spawn(move || {
            if dropped.recv_timeout(time) == Err(RecvTimeoutError::Timeout) {
                // The test harness would capture `eprintln!`, and lose it at the exit.
                let _ = writeln!(std::io::stderr(), "{test} hung: it did not end in {time:?}");
                std::process::exit(101);
            }
        });
        Self { _alive: alive }
    }
}
