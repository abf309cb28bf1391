//! The answer to a pressed verb. Checked by loom.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use crate::contain::PanicLog;
use crate::id::EntityId;
use crate::signal::{Notified, Signal};
use crate::sync::{Arc, Deadline, Mutex, has_model_failed, lock};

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
    /// A condition, an effect or an actor's own code panicked, and the actors were left as they
    /// were.
    Panicked,
    /// The sweeper was dropped before it could try the press.
    Abandoned,
}

struct OutcomeCell {
    outcome: Mutex<Option<PressOutcome>>,
    filled: Arc<Signal>,
}

/// The pending answer to [`ActorList::press`](crate::ActorList::press). Poll it, block on it, await
/// it or drop it: the press happens regardless.
///
/// The answer comes after the step that tried the press is published.
pub struct Press {
    cell: Arc<OutcomeCell>,
    notified: Option<Notified>,
}

/// Gives its outcome when it is dropped, so that no path can leave a caller waiting.
pub(super) struct Answer {
    cell: Arc<OutcomeCell>,
    pub outcome: PressOutcome,
    panics: Arc<PanicLog>,
}

impl Press {
    pub(super) fn new(panics: Arc<PanicLog>) -> (Self, Answer) {
        let cell = Arc::new(OutcomeCell { outcome: Mutex::new(None), filled: Arc::default() });
        let answer = Answer { cell: cell.clone(), outcome: PressOutcome::Abandoned, panics };
        (Self { cell, notified: None }, answer)
    }

    /// The outcome, if there is one yet.
    pub fn outcome(&self) -> Option<PressOutcome> {
        *lock(&self.cell.outcome)
    }

    /// Blocks until there is an outcome, or returns `None` after `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<PressOutcome> {
        let deadline = Deadline::after(timeout);
        loop {
            match self.outcome_or_notified() {
                Ok(outcome) => return Some(outcome),
                Err(notified) => {
                    if !notified.wait(deadline) {
                        return None;
                    }
                }
            }
        }
    }

    fn outcome_or_notified(&self) -> Result<PressOutcome, Notified> {
        // This comes first: an answer given after the look below then wakes us.
        let notified = self.cell.filled.notified();
        self.outcome().ok_or(notified)
    }
}

impl Future for Press {
    type Output = PressOutcome;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<PressOutcome> {
        loop {
            if let Some(notified) = &mut self.notified {
                ready!(Pin::new(notified).poll(context));
                self.notified = None;
            }
            match self.outcome_or_notified() {
                Ok(outcome) => return Poll::Ready(outcome),
                Err(notified) => self.notified = Some(notified),
            }
        }
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        *lock(&self.cell.outcome) = Some(self.outcome);
        self.cell.filled.notify(&self.panics);
    }
}

impl fmt::Debug for Press {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Press").field(&self.outcome()).finish()
    }
}
