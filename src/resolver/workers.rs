//! Shares out a list of tasks among the ticking thread and a pool of others.

use crate::contain::PanicLog;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::{Arc, Mutex, Pool, lock};

pub(super) struct Workers {
    /// The ticking thread is one of them.
    count: usize,
    /// `None` if it is the only one.
    pool: Option<Pool>,
    panics: Arc<PanicLog>,
}

impl Workers {
    pub fn new(count: usize, panics: Arc<PanicLog>) -> Result<Self> {
        let mut pool = None;
        if count > 1 {
            pool = Some(Pool::new(count - 1).map_err(|error| {
                Error::new(ErrorKind::System, format!("cannot start {count} workers: {error}"))
            })?);
        }
        Ok(Self { count, pool, panics })
    }

    /// How many take part in so many tasks.
    pub fn count_for(&self, tasks: usize) -> usize {
        self.count.min(tasks)
    }

    /// Does `work` on each task, and returns when all are done. Each worker that takes part has one
    /// of `states` to itself.
    pub fn share<S: Send, K: Send>(
        &self,
        states: &mut [S],
        tasks: Vec<K>,
        work: impl Fn(&mut S, K) + Sync,
    ) {
        debug_assert_eq!(states.len(), self.count_for(tasks.len()));
        let queue = Mutex::new(tasks.into_iter());
        let work_until_done = |state: &mut S| {
            let _entered = self.panics.enter();
            loop {
                let Some(task) = lock(&queue).next() else { return };
                work(state, task);
            }
        };
        let Some((own, others)) = states.split_first_mut() else { return };
        match &self.pool {
            Some(pool) if !others.is_empty() => pool.run(own, others, &work_until_done),
            _ => work_until_done(own),
        }
    }
}
