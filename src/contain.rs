//! Keeps a panic in user code from ending a tick.

use std::any::Any;
use std::cell::RefCell;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::collections::insert_sorted;
use crate::sync::{Arc, Mutex, catch_unwind, has_model_failed, lock, thread_local};

/// A rule that panics for every candidate must not fill memory with messages.
const MOST_KEPT: usize = 16;

/// A panic in your code that Purview caught and carried on from.
///
/// With `panic = "abort"` nothing can be caught, and any panic ends the process.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Panic {
    origin: String,
    message: String,
}

impl Panic {
    /// What was running, such as `rule "stealth"` or `a listener`.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The panic's own message.
    pub fn message(&self) -> &str {
        &self.message
    }

    #[cold]
    fn new(origin: &dyn fmt::Display, payload: Box<dyn Any + Send>) -> Self {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        let message = text.unwrap_or("(not text)").to_owned();
        // The payload is a user value too, and may panic as it is dropped.
        if let Err(second) = catch_unwind(|| drop(payload)) {
            std::mem::forget(second);
        }
        Self { origin: origin.to_string(), message }
    }
}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} panicked: {}", self.origin, self.message)
    }
}

/// The panics caught for one resolver or one actor list. It also tells a resolver's threads from
/// all others.
#[derive(Default)]
pub(crate) struct PanicLog(Mutex<Caught>);

#[derive(Default)]
struct Caught {
    total: u64,
    unreported: Vec<Panic>,
}

thread_local! {
    /// A stack, because a listener may tick another resolver.
    static WORKING_FOR: RefCell<Vec<Arc<PanicLog>>> = RefCell::default();
}

/// Lends the logs of the resolvers that this thread works for. `None` while the thread is ending.
fn with_working_for<R>(lend: impl FnOnce(&mut Vec<Arc<PanicLog>>) -> R) -> Option<R> {
    if has_model_failed() {
        return None;
    }
    WORKING_FOR.try_with(|logs| lend(&mut logs.borrow_mut())).ok()
}

impl PanicLog {
    /// Counts this thread as one of the resolver's until the result is dropped.
    pub fn enter(self: &Arc<Self>) -> Entered {
        with_working_for(|logs| logs.push(self.clone()));
        Entered(())
    }

    pub fn is_entered(self: &Arc<Self>) -> bool {
        with_working_for(|logs| logs.iter().any(|log| Arc::ptr_eq(log, self))).unwrap_or(false)
    }

    /// Runs user code on any thread, and logs its panic here.
    #[inline]
    pub fn contain(&self, origin: &str, run: impl FnOnce()) {
        if let Err(panic) = catch(origin, run) {
            self.add(panic);
        }
    }

    fn add(&self, panic: Panic) {
        let mut caught = lock(&self.0);
        caught.total += 1;
        // The least distinct ones, so that which are kept does not depend on hash or thread order.
        insert_sorted(&mut caught.unreported, panic);
        caught.unreported.truncate(MOST_KEPT);
    }

    pub fn total(&self) -> u64 {
        lock(&self.0).total
    }

    pub fn take_unreported(&self) -> Vec<Panic> {
        std::mem::take(&mut lock(&self.0).unreported)
    }

    fn current() -> Option<Arc<Self>> {
        with_working_for(|logs| logs.last().cloned()).flatten()
    }
}

pub(crate) struct Entered(());

impl Drop for Entered {
    fn drop(&mut self) {
        with_working_for(Vec::pop);
    }
}

/// Runs user code and returns its panic, if any, as a value.
#[inline]
pub(crate) fn catch<R>(origin: impl fmt::Display, run: impl FnOnce() -> R) -> Result<R, Panic> {
    catch_unwind(run).map_err(|payload| Panic::new(&origin, payload))
}

/// As [`catch`], and logs the panic with the resolver that this thread works for.
#[inline]
pub(crate) fn contain<R>(origin: impl fmt::Display, run: impl FnOnce() -> R) -> Result<R, Panic> {
    catch(origin, run).inspect_err(|panic| {
        if let Some(log) = PanicLog::current() {
            log.add(panic.clone());
        }
    })
}

/// A user value whose `Drop` is contained when it runs on a resolver's thread. The last reference
/// to a payload can go in many places, and this covers them all.
pub(crate) struct Contained<T>(Option<T>);

impl<T> Contained<T> {
    pub fn new(value: T) -> Self {
        Self(Some(value))
    }

    pub fn into_inner(mut self) -> T {
        self.0.take().expect("taken only once")
    }
}

impl<T> Deref for Contained<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("taken only by drop")
    }
}

impl<T> DerefMut for Contained<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("taken only by drop")
    }
}

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() && PanicLog::current().is_some() {
            let _ = contain("a value's Drop", || drop(self.0.take()));
        }
    }
}
