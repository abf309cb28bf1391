//! The threads that help a tick.

use std::{io, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

pub(crate) struct Pool(ThreadPool);

impl Pool {
    pub fn new(threads: usize) -> io::Result<Self> {
        let builder = ThreadPoolBuilder::new().num_threads(threads);
        let pool = builder.thread_name(|n| format!("purview-worker-{n}")).build();
        pool.map(Self).map_err(io::Error::other)
    }

    /// Runs `work` on this thread with `own`, and on the pool with each of `others`, until all are
    /// done. The calls must take their work from one queue, because any but the first may be left
    /// out.
    pub fn run<W: Send>(&self, own: &mut W, others: &mut [W], work: &(dyn Fn(&mut W) + Sync)) {
        let with_others = |meanwhile: &mut dyn FnMut()| {
            self.0.in_place_scope(|scope| {
                for other in others {
                    scope.spawn(|_| work(other));
                }
                meanwhile();
            })
        };
        if rayon_core::current_thread_index().is_none() {
            return with_others(&mut || work(own));
        }
        // A thread of the user's own rayon pool would wait for ours by running that pool's other
        // jobs, in the middle of the tick. So a plain thread does the waiting.
        thread::scope(|scope| {
            // If the system refuses the thread, `own` does all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, || with_others(&mut || ()));
            work(own);
        });
    }
}
