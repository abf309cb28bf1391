//! Keeps a panic in user code from ending a tick.

use std::any::Any;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::id::{EntityId, PlayerId};
use crate::sync::{Arc, Mutex, catch_unwind, has_model_failed, lock, thread_local};

/// A rule that panics for every candidate must not fill memory with messages.
const MOST_KEPT: usize = 16;

/// A panic in your code that Purview caught and carried on from.
///
/// Panics with the same origin and message are equal, and are reported as one. With
/// `panic = "abort"` nothing can be caught, and any panic ends the process.
#[derive(Clone, Debug)]
pub struct Panic {
    origin: String,
    message: String,
    about: About,
}

/// Whom the user's code was asked about. Of two equal panics, the lesser of these is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct About {
    pub player: Option<PlayerId>,
    pub entity: Option<EntityId>,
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

    /// The player that a rule or a source was asked about. If several pairs of a player and an
    /// entity raised this panic, it is of the least pair.
    pub fn player(&self) -> Option<PlayerId> {
        self.about.player
    }

    /// The entity that a rule or a zone's predicate was asked about, of the same pair.
    pub fn entity(&self) -> Option<EntityId> {
        self.about.entity
    }

    /// Logs it with the resolver that this thread works for.
    #[cold]
    pub(crate) fn report(self, about: About) {
        if let Some(log) = PanicLog::current() {
            log.add(Self { about, ..self });
        }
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
        Self { origin: origin.to_string(), message, about: About::default() }
    }
}

impl PartialEq for Panic {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Panic {}

impl PartialOrd for Panic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Panic {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.origin, &self.message).cmp(&(&other.origin, &other.message))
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
        match caught.unreported.binary_search(&panic) {
            Ok(at) => {
                let kept = &mut caught.unreported[at];
                kept.about = kept.about.min(panic.about);
            }
            Err(at) => caught.unreported.insert(at, panic),
        }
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
    catch(origin, run).inspect_err(|panic| panic.clone().report(About::default()))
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
