//! The answer to a pressed verb. Checked by loom.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use crate::id::EntityId;
use crate::sync::{Arc, Event, EventListener, Listener, Mutex, lock};

/// What came of a [`Press`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum PressOutcome {
    /// A rule fired on this target.
    Performed(EntityId),
    /// No rule of the verb matched, perhaps because an earlier press used the target up.
    NoMatch,
    /// No rule in the table has this verb.
    UnknownVerb,
    /// The actor that pressed is dead, or was never in the list.
    NoActor,
    /// A condition or an effect panicked, and the actors were left as they were.
    Panicked,
    /// The sweeper was dropped before it could try the press.
    Abandoned,
}

struct Slot {
    outcome: Mutex<Option<PressOutcome>>,
    filled: Event,
}

/// The pending answer to [`ActorList::press`](crate::ActorList::press). Poll it, block on it, await
/// it or drop it: the press happens regardless.
///
/// The answer comes after the step that tried the press is published.
pub struct Press {
    slot: Arc<Slot>,
    listener: Option<EventListener>,
}

/// Gives its outcome when it is dropped, so that no path can leave a caller waiting.
pub(super) struct Answer {
    slot: Arc<Slot>,
    pub outcome: PressOutcome,
}

impl Press {
    pub(super) fn new() -> (Self, Answer) {
        let slot = Arc::new(Slot { outcome: Mutex::new(None), filled: Event::new() });
        (
            Self { slot: slot.clone(), listener: None },
            Answer { slot, outcome: PressOutcome::Abandoned },
        )
    }

    /// The outcome, if there is one yet.
    pub fn outcome(&self) -> Option<PressOutcome> {
        *lock(&self.slot.outcome)
    }

    /// Blocks until there is an outcome, or returns `None` after `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<PressOutcome> {
        let deadline = Instant::now().checked_add(timeout);
        loop {
            match (self.outcome_or_listener(), deadline) {
                (Ok(outcome), _) => return Some(outcome),
                (Err(listener), Some(deadline)) => listener.wait_deadline(deadline)?,
                (Err(listener), None) => listener.wait(),
            }
        }
    }

    fn outcome_or_listener(&self) -> Result<PressOutcome, EventListener> {
        // Listening comes first: an answer given after the look below then wakes us.
        let listener = self.slot.filled.listen();
        self.outcome().ok_or(listener)
    }
}

impl Future for Press {
    type Output = PressOutcome;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<PressOutcome> {
        loop {
            if let Some(listener) = &mut self.listener {
                ready!(Pin::new(listener).poll(context));
                self.listener = None;
            }
            match self.outcome_or_listener() {
                Ok(outcome) => return Poll::Ready(outcome),
                Err(listener) => self.listener = Some(listener),
            }
        }
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        *lock(&self.slot.outcome) = Some(self.outcome);
        self.slot.filled.notify(usize::MAX);
    }
}

impl fmt::Debug for Press {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Press").field(&self.outcome()).finish()
    }
}
