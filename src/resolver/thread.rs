//! The resolver on a thread of its own.

use std::fmt;
use std::thread::JoinHandle;
use std::time::Duration;

// A loom model cannot start this thread, so its channels need no stand-ins.
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use super::Resolver;
use super::schedule::Schedule;
use super::shared::ThreadLink;
use crate::contain::{Contained, PanicLog, contain};
use crate::error::{Error, ErrorKind, Refused, Result};
use crate::sync::{Arc, lock, spawn_thread};

type Call<T> = Box<dyn FnOnce(&mut Resolver<T>) + Send>;

/// Each caller waits for its answer, so there is at most one call per thread in the queue.
enum Command<T> {
    Call(Call<T>),
    Stop,
}

impl<T: Send + Sync + 'static> Resolver<T> {
    /// Ticks on a thread named `purview-resolver`, now and then every `period`. It does not drift,
    /// and skips the ticks that it is too late for.
    ///
    /// ```
    /// use std::time::Duration;
    /// use purview::{InterestManager, Player, PlayerId};
    ///
    /// let (manager, resolver) = InterestManager::<()>::builder().build()?;
    /// let running = resolver.spawn(Duration::from_millis(5))?;
    ///
    /// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// viewer.wait(Duration::from_secs(60))?;
    /// assert_eq!(running.call(|resolver| resolver.world().players().count())?, 1);
    /// running.stop()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If `period` is zero or the system refuses a thread, as a loom model always does. The error
    /// hands the resolver back.
    pub fn spawn(self, period: Duration) -> Result<ResolverHandle<T>, Refused<Self>> {
        if period.is_zero() {
            return Err(Refused::new(
                Error::new(ErrorKind::InvalidConfig, "period is 0, but must be more"),
                self,
            ));
        }
        let (commands, queue) = unbounded();
        // The resolver follows the thread through a channel, so that a failure to start can return
        // it.
        let (to_thread, from_caller) = bounded::<Self>(1);
        let (to_handle, from_thread) = bounded(0);
        let (running, done) = bounded::<()>(0);
        let spawned = spawn_thread("purview-resolver", move || {
            let mut resolver = from_caller.recv().expect("it is sent once the thread exists");
            // It also covers dropping the resolver here, if the handle has gone.
            let _entered = resolver.shared.panics.enter();
            resolver.run(period, queue);
            drop(running);
            drop(to_handle.send(resolver));
        });
        let thread = match spawned {
            Ok(thread) => Some((thread, from_thread)),
            Err(error) => {
                let message = format!("cannot start the resolver's thread: {error}");
                return Err(Refused::new(Error::new(ErrorKind::System, message), self));
            }
        };
        let caller = Caller { commands: commands.clone(), resolver: self.shared.panics.clone() };
        let stop = Arc::new(move || drop(commands.send(Command::Stop)));
        *lock(&self.shared.thread) = Some(ThreadLink { stop, done });
        to_thread.send(self).expect("the thread is waiting for it");
        Ok(ResolverHandle { caller, thread })
    }

    fn run(&mut self, period: Duration, queue: Receiver<Command<T>>) {
        let mut schedule = Schedule::new(self.now().unwrap_or_default(), period);
        while !self.shared.ingest.is_disposed() {
            // Without a clock, the best guess is one period.
            let time_left = self.now().map(|now| schedule.time_left(now));
            let is_due = match queue.recv_timeout(time_left.unwrap_or(period)) {
                Ok(Command::Call(call)) => {
                    call(self);
                    time_left == Some(Duration::ZERO)
                }
                Ok(Command::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => time_left.is_none_or(|left| left.is_zero()),
            };
            if is_due {
                self.tick();
                let skipped = self.now().map_or(0, |now| schedule.advance(now));
                self.reporting.count_skipped(self.world.tick, skipped);
            }
        }
        drop(queue);
        self.tick();
    }
}

/// Owns the resolver's thread. Dropping it stops the thread and drops the resolver.
#[must_use = "dropping it stops the resolver's thread"]
pub struct ResolverHandle<T = ()> {
    caller: Caller<T>,
    thread: Option<(JoinHandle<()>, Receiver<Resolver<T>>)>,
}

impl<T: Send + Sync + 'static> ResolverHandle<T> {
    /// See [`Caller::call`].
    ///
    /// # Errors
    /// As there.
    pub fn call<R: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Resolver<T>) -> R + Send + 'static,
    ) -> Result<R> {
        self.caller.call(call)
    }

    /// A way to [`call`](Self::call) that can be cloned and sent to other threads.
    pub fn caller(&self) -> Caller<T> {
        self.caller.clone()
    }

    /// Runs one last tick, so that every write that has returned is published, and gives the
    /// resolver back.
    ///
    /// # Errors
    /// On one of the resolver's own threads. The thread still stops, and drops the resolver.
    pub fn stop(mut self) -> Result<Resolver<T>> {
        self.join()
    }
}

impl<T> ResolverHandle<T> {
    fn join(&mut self) -> Result<Resolver<T>> {
        let _ = self.caller.commands.send(Command::Stop);
        self.caller.check_thread("stop")?;
        let (thread, from_thread) = self.thread.take().ok_or_else(stopped)?;
        let resolver = from_thread.recv();
        match (thread.join(), resolver) {
            (Ok(()), Ok(resolver)) => Ok(resolver),
            _ => Err(Error::new(ErrorKind::Panicked, "the resolver's thread panicked")),
        }
    }
}

impl<T> Drop for ResolverHandle<T> {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

/// Runs closures on the resolver's thread.
pub struct Caller<T = ()> {
    commands: Sender<Command<T>>,
    resolver: Arc<PanicLog>,
}

impl<T> Caller<T> {
    /// Runs `call` between two ticks and waits for its result. The next tick waits for it too.
    ///
    /// # Errors
    /// If the thread has stopped, if `call` panics, or on one of the resolver's own threads.
    pub fn call<R: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Resolver<T>) -> R + Send + 'static,
    ) -> Result<R> {
        self.check_thread("call")?;
        let (answer, answered) = bounded(1);
        // A call that is still queued when the thread stops is dropped there.
        let call = Contained::new(call);
        let call: Call<T> = Box::new(move |resolver| {
            let result = contain("a call", || call.into_inner()(resolver));
            drop(answer.send(result));
        });
        self.commands.send(Command::Call(call)).map_err(|_| stopped())?;
        answered
            .recv()
            .map_err(|_| stopped())?
            .map_err(|panic| Error::new(ErrorKind::Panicked, panic.to_string()))
    }

    fn check_thread(&self, method: &str) -> Result<()> {
        if self.resolver.is_entered() {
            let message =
                format!("`{method}` waits for the resolver, so its own threads cannot use it");
            return Err(Error::new(ErrorKind::WouldDeadlock, message));
        }
        Ok(())
    }
}

fn stopped() -> Error {
    Error::new(ErrorKind::Closed, "the resolver's thread has stopped")
}

impl<T> Clone for Caller<T> {
    fn clone(&self) -> Self {
        Self { commands: self.commands.clone(), resolver: self.resolver.clone() }
    }
}

impl<T> fmt::Debug for Caller<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for ResolverHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResolverHandle").finish_non_exhaustive()
    }
}
