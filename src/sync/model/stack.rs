//! Room for the calls that need more stack than a model's thread has.
//!
//! Loom gives each thread 32 KiB, and no way to give the first one more. In a debug build, one
//! vector kernel alone takes twice that.

use std::cell::Cell;

/// Only the pages that are touched cost anything.
const STACK_BYTES: usize = 1 << 20;

loom::thread_local! {
    static IS_ON_LARGE_STACK: Cell<bool> = Cell::new(false);
}

pub(crate) fn with_stack<R>(run: impl FnOnce() -> R) -> R {
    if IS_ON_LARGE_STACK.with(|is_on| is_on.replace(true)) {
        return run();
    }
    let result = stacker::grow(STACK_BYTES, run);
    IS_ON_LARGE_STACK.with(|is_on| is_on.set(false));
    result
}
