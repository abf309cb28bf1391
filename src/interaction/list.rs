//! The handle through which any thread edits and reads a list. Checked by loom.

use std::borrow::Cow;
use std::fmt;

use super::edit::Edit;
use super::press::{Answer, Press};
use super::snapshot::{Published, Snapshot};
use crate::contain::PanicLog;
use crate::error::{Error, ErrorKind, Refused, Result};
use crate::id::EntityId;
use crate::sync::{Arc, ArcSwap, RwLock, Sender, TrySendError, read, write};

pub(super) enum Request<A> {
    Edit(Edit<A>),
    Press(PressRequest, Answer),
}

pub(super) struct PressRequest {
    pub actor: EntityId,
    pub verb: Cow<'static, str>,
    /// `None` for the nearest.
    pub target: Option<EntityId>,
}

/// Actors that any thread can edit and read, and that one [`Sweeper`](crate::Sweeper) steps.
///
/// Each edit is a constant-time push on a bounded queue, applied by the next step in the order in
/// which it was accepted. An accepted edit is never lost. Clones share one list.
///
/// ```
/// use purview::{Actor, ActorList, EntityId, Interactions, Position};
///
/// #[derive(Clone)]
/// struct Mote(f32);
///
/// impl Actor for Mote {
///     type Kind = ();
///     fn kind(&self) {}
///     fn position(&self) -> Position { [self.0, 0.0].into() }
/// }
///
/// let (motes, mut sweeper) = ActorList::new(1024)?;
/// motes.spawn(EntityId(1), Mote(0.0))?;
///
/// let rules = Interactions::new();
/// sweeper.step_with(&rules, &mut (), |draft, _| draft.update_all(|_, mote| mote.0 += 1.0));
/// assert_eq!(motes.snapshot().get(EntityId(1)).map(|mote| mote.0), Some(1.0));
/// # Ok::<(), purview::Error>(())
/// ```
///
/// # Errors
/// Every edit and press is refused if the queue is full or the list is closed. The error hands back
/// the actor or the closure.
pub struct ActorList<A>(pub(super) Arc<Shared<A>>);

pub(super) struct Shared<A> {
    /// A push holds the read lock, so once `close` has had the write lock, every accepted request
    /// is in the queue. A flag could not promise that.
    pub sender: RwLock<Option<Sender<Request<A>>>>,
    pub capacity: usize,
    pub published: ArcSwap<Published<A>>,
    /// Panics that undo nothing, and that may happen between steps. The next report takes them.
    pub panics: Arc<PanicLog>,
}

impl<A> ActorList<A> {
    /// Adds an actor at the end of the list, or replaces a living one in its place.
    pub fn spawn(&self, id: EntityId, actor: A) -> Result<(), Refused<A>> {
        let Err((error, request)) = self.push(Request::Edit(Edit::Spawn(id, actor))) else {
            return Ok(());
        };
        let Request::Edit(Edit::Spawn(_, actor)) = request else {
            unreachable!("a request comes back as it was sent");
        };
        Err(Refused::new(error, actor))
    }

    /// Changes a living actor, on the sweeper's thread.
    pub fn update<F: FnOnce(&mut A) + Send + 'static>(
        &self,
        id: EntityId,
        update: F,
    ) -> Result<(), Refused<F>> {
        let edit = Edit::Update(id, Box::new(update));
        let Err((error, request)) = self.push(Request::Edit(edit)) else { return Ok(()) };
        let Request::Edit(Edit::Update(_, update)) = request else {
            unreachable!("a request comes back as it was sent");
        };
        let update = update.into_any().downcast().expect("it is an `F`");
        Err(Refused::new(error, *update))
    }

    /// Removes an actor.
    pub fn kill(&self, id: EntityId) -> Result<()> {
        self.push(Request::Edit(Edit::Kill(id))).map_err(|(error, _)| error)
    }

    /// Has `actor` perform `verb` on its nearest match. The first such press of a step reads
    /// every actor, and the others search only around their own.
    pub fn press(&self, actor: EntityId, verb: impl Into<Cow<'static, str>>) -> Result<Press> {
        self.push_press(PressRequest { actor, verb: verb.into(), target: None })
    }

    /// Has `actor` perform `verb` on `target`, if that matches.
    pub fn press_on(
        &self,
        actor: EntityId,
        verb: impl Into<Cow<'static, str>>,
        target: EntityId,
    ) -> Result<Press> {
        self.push_press(PressRequest { actor, verb: verb.into(), target: Some(target) })
    }

    fn push_press(&self, request: PressRequest) -> Result<Press> {
        let (press, answer) = Press::new(self.0.panics.clone());
        self.push(Request::Press(request, answer)).map_err(|(error, _)| error)?;
        Ok(press)
    }

    fn push(&self, request: Request<A>) -> Result<(), (Error, Request<A>)> {
        let sent = match &*read(&self.0.sender) {
            Some(sender) => sender.try_send(request),
            None => Err(TrySendError::Disconnected(request)),
        };
        sent.map_err(|refusal| match refusal {
            TrySendError::Full(request) => {
                let message =
                    format!("the actor list's queue is full: its capacity is {}", self.0.capacity);
                (Error::new(ErrorKind::LimitExceeded, message), request)
            }
            TrySendError::Disconnected(request) => {
                (Error::new(ErrorKind::Closed, "the actor list is closed"), request)
            }
        })
    }

    /// The actors after the latest step. Lock-free.
    pub fn snapshot(&self) -> Snapshot<A> {
        Snapshot(self.0.published.load_full())
    }

    /// Refuses all later edits and presses. The next step applies those that were accepted.
    pub fn close(&self) {
        let sender = write(&self.0.sender).take();
        drop(sender);
    }
}

impl<A> Clone for ActorList<A> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A> fmt::Debug for ActorList<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ActorList").field("capacity", &self.0.capacity).finish_non_exhaustive()
    }
}
