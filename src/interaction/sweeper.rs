//! The one owner that steps a list. Checked by loom.

use std::fmt;

use super::actor::Actor;
use super::draft::Draft;
use super::edit::Edit;
use super::list::{ActorList, PressRequest, Request, Shared};
use super::press::{Answer, PressOutcome};
use super::report::{StepLog, StepReport};
use super::snapshot::Snapshot;
use super::table::Interactions;
use super::targets::Targets;
use crate::contain::{PanicLog, catch};
use crate::error::{Check, ErrorKind, Result};
use crate::id::EntityId;
use crate::sync::{Arc, ArcSwap, Receiver, RwLock, bounded, has_model_failed, with_stack};

/// Every place in the queue is allocated at once.
const MOST_QUEUED: usize = 1 << 24;

/// The one owner that steps an [`ActorList`].
///
/// Dropping it closes the list and publishes the edits that were accepted, with no sweep. Presses
/// still queued then end as [`PressOutcome::Abandoned`]; to have them tried, close the list and
/// step once more.
pub struct Sweeper<A: Actor + Clone> {
    list: ActorList<A>,
    queue: Receiver<Request<A>>,
    draft: Draft<A>,
    targets: Targets,
}

impl<A: Actor + Clone> ActorList<A> {
    /// An empty list and its sweeper. `capacity` is how many edits and presses can wait for a step.
    ///
    /// # Errors
    /// If `capacity` is 0 or more than 16,777,216.
    pub fn new(capacity: usize) -> Result<(Self, Sweeper<A>)> {
        let check = Check(ErrorKind::InvalidConfig, "the actor list");
        check.count("capacity", capacity, MOST_QUEUED)?;
        let (sender, queue) = bounded(capacity);
        let panics = Arc::new(PanicLog::default());
        let mut draft = Draft::new(panics.clone());
        let (empty, _) = draft.end(&mut Vec::new());
        let published = ArcSwap::new(Arc::new(empty));
        let sender = RwLock::new(Some(sender));
        let list = Self(Arc::new(Shared { sender, capacity, published, panics }));
        Ok((list.clone(), Sweeper { list, queue, draft, targets: Targets::default() }))
    }
}

impl<A: Actor + Clone> Sweeper<A> {
    /// [`step_with`](Self::step_with), for actors that move only by edits and effects.
    pub fn step<C>(&mut self, rules: &Interactions<A, C>, context: &mut C) -> StepReport<A> {
        self.step_with(rules, context, |_, _| ())
    }

    /// Applies the edits and presses that are queued now, lets `advance` move the actors, sweeps,
    /// drops the dead and publishes.
    ///
    /// An edit, a press, `advance` or the sweep that panics is undone and reported, and the rest of
    /// the step stands. `context` is not rolled back. No panic in an actor's own code escapes
    /// either: see [`StepReport::panics`].
    pub fn step_with<C>(
        &mut self,
        rules: &Interactions<A, C>,
        context: &mut C,
        advance: impl FnOnce(&mut Draft<A>, &mut C),
    ) -> StepReport<A> {
        with_stack(|| self.run_step(rules, context, advance))
    }

    fn run_step<C>(
        &mut self,
        rules: &Interactions<A, C>,
        context: &mut C,
        advance: impl FnOnce(&mut Draft<A>, &mut C),
    ) -> StepReport<A> {
        let mut log = StepLog::default();
        let answers = self.apply_queued(&mut log, |sweeper, request, log| {
            sweeper.press(request, rules, context, log)
        });
        if let Err(panic) =
            self.draft.attempt("the step's closure", |draft| advance(draft, context))
        {
            log.panics.push(panic);
        }
        let on_fault = |fault| log.faults.push(fault);
        match self.draft.attempt("the sweep", |draft| rules.sweep(draft, context, on_fault)) {
            Ok(fired) => log.fired += fired,
            Err(panic) => log.panics.push(panic),
        }
        self.apply_meeting_edits(&mut log);
        let mut report = self.publish(log);
        // Only now, so that whoever learns an outcome finds it in the snapshot.
        drop(answers);
        report.log.panics.extend(self.list.0.panics.take_unreported());
        report
    }

    /// Begins a step. Requests that arrive meanwhile wait for the next, so a step always ends.
    fn apply_queued(
        &mut self,
        log: &mut StepLog,
        mut press: impl FnMut(&mut Self, &PressRequest, &mut StepLog) -> PressOutcome,
    ) -> Vec<Answer> {
        self.draft.begin(&mut log.panics);
        let mut answers = Vec::new();
        for _ in 0..self.queue.len() {
            match self.queue.try_recv() {
                Ok(Request::Edit(edit)) => self.apply(edit, log),
                Ok(Request::Press(request, mut answer)) => {
                    answer.outcome = press(self, &request, log);
                    answers.push(answer);
                }
                Err(_) => break,
            }
        }
        self.targets.forget();
        answers
    }

    fn apply(&mut self, edit: Edit<A>, log: &mut StepLog) {
        let id = edit.id();
        match self.draft.apply(edit) {
            Ok(missed) => log.missed.extend(missed),
            Err(panic) => log.panics.push(panic),
        }
        self.targets.note_write(&self.draft, id);
    }

    fn apply_meeting_edits(&mut self, log: &mut StepLog) {
        for edit in std::mem::take(&mut self.draft.meeting.edits) {
            self.apply(edit, log);
        }
    }

    fn press<C>(
        &mut self,
        request: &PressRequest,
        rules: &Interactions<A, C>,
        context: &mut C,
        log: &mut StepLog,
    ) -> PressOutcome {
        let verb = &*request.verb;
        if !rules.rules.iter().any(|rule| rule.verb.as_deref() == Some(verb)) {
            return PressOutcome::UnknownVerb;
        }
        let attempt = catch(format_args!("a press of {verb:?} by {}", request.actor), || {
            let Some(actor) = self.draft.index_of(request.actor) else {
                return PressOutcome::NoActor;
            };
            let target = self.perform(actor, request, rules, context);
            target.map_or(PressOutcome::NoMatch, PressOutcome::Performed)
        });
        let outcome = attempt.unwrap_or_else(|panic| {
            self.draft.discard_meeting_edits();
            log.panics.push(panic);
            PressOutcome::Panicked
        });
        if let PressOutcome::Performed(_) = outcome {
            log.fired += 1;
            // Before the next press, which must find the target used up.
            self.apply_meeting_edits(log);
        }
        outcome
    }

    /// Fires the pressed verb from the actor with this index, and returns its target if it had one.
    fn perform<C>(
        &mut self,
        actor: usize,
        request: &PressRequest,
        rules: &Interactions<A, C>,
        context: &mut C,
    ) -> Option<EntityId> {
        let draft = &mut self.draft;
        let verb = &*request.verb;
        let target = match request.target {
            Some(id) => draft.index_of(id).filter(|&target| target != actor)?,
            None => {
                self.targets.catch_up(rules, draft, &draft.chunks.panics);
                self.targets.nearest(rules, draft, actor, verb, context)?
            }
        };
        let (_, from) = draft.chunks.get(actor)?;
        let (target_id, to) = draft.chunks.get(target)?;
        let rule = rules.verb_rule(verb, from, to, context)?;

        let mut from_copy = draft.copy_of(actor);
        let mut to_copy = draft.copy_of(target);
        draft.meeting.ids = (request.actor, target_id);
        rule.fire(&mut from_copy, &mut to_copy, context, &mut draft.meeting);

        // Borrowing an actor clones its chunk, which may panic. So both are borrowed before either
        // is replaced.
        let [(_, from), (_, to)] = draft.chunks.get_two_mut([actor, target]);
        std::mem::swap(from, &mut from_copy);
        std::mem::swap(to, &mut to_copy);
        self.targets.note_write(draft, request.actor);
        self.targets.note_write(draft, target_id);
        Some(target_id)
    }

    fn publish(&mut self, mut log: StepLog) -> StepReport<A> {
        let (published, changes) = self.draft.end(&mut log.panics);
        let published = Arc::new(published);
        self.list.0.published.store(published.clone());
        StepReport { snapshot: Snapshot(published), changes, log }
    }
}

impl<A: Actor + Clone> Drop for Sweeper<A> {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        self.list.close();
        if !self.queue.is_empty() {
            let mut log = StepLog::default();
            let _answers = self.apply_queued(&mut log, |_, _, _| PressOutcome::Abandoned);
            self.publish(log);
        }
    }
}

impl<A: Actor + Clone> fmt::Debug for Sweeper<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweeper").field("draft", &self.draft).finish_non_exhaustive()
    }
}
