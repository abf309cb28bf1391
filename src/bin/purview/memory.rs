//! Asks for memory ahead of need, because an allocation that fails aborts the process.

/// Left over for threads, buffers and messages.
const MARGIN: usize = 16 << 20;

/// Refuses if the system would not lend `bytes` more. Nothing is written to them, so it is quick.
pub fn check_room(bytes: usize) -> Result<(), String> {
    let mut trial = Vec::<u8>::new();
    let outcome = trial.try_reserve_exact(bytes.saturating_add(MARGIN));
    // The compiler may otherwise drop an allocation that is never used, and take it to succeed.
    std::hint::black_box(&trial);
    outcome.map_err(|_| {
        format!("the trace is too large for memory: there is no room for {} MiB more", bytes >> 20)
    })
}
