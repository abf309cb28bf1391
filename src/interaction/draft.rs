//! The actors while a step works on them.

use std::fmt;

use super::actor::Actor;
use super::chunks::Chunks;
use super::edit::{Edit, Meeting, Update};
use super::guarded::{Guarded, drop_contained};
use super::snapshot::{LazyIndex, Published};
use super::store::ActorStore;
use crate::collections::{HashMap, Trim};
use crate::contain::{Panic, PanicLog, catch};
use crate::id::EntityId;
use crate::sync::{Arc, OnceLock};

/// A list with this few holes is not worth packing.
const FEW_HOLES: usize = 64;

/// The living actors of a step in progress, as [`Sweeper::step_with`](crate::Sweeper::step_with)
/// lends them. Whatever you borrow mutably is copied with its chunk, and reported as changed.
pub struct Draft<A> {
    pub(super) chunks: Chunks<A>,
    indexes: HashMap<EntityId, usize>,
    readers_index: LazyIndex,
    /// Actors whose `alive` panicked at the end of a step. They are kept, and asked again in the
    /// next.
    undecided: Vec<EntityId>,
    pub(super) meeting: Meeting<A>,
}

/// The indexes of the actors that a step spawned or changed, and those that died in it.
pub(super) struct ActorChanges<A> {
    pub spawned: Vec<usize>,
    pub changed: Vec<usize>,
    pub died: Vec<(EntityId, Guarded<A>)>,
}

impl<A: Actor + Clone> Draft<A> {
    /// The actors in list order.
    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &A)> {
        self.chunks.iter().filter(|(_, actor)| actor.alive())
    }

    /// The actor with this id.
    pub fn get(&self, id: EntityId) -> Option<&A> {
        self.living(self.index_of(id)?)
    }

    /// The actor with this id, to change.
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut A> {
        self.index_of(id).map(|index| self.chunks.get_mut(index))
    }

    /// Changes every actor.
    pub fn update_all(&mut self, update: impl FnMut(EntityId, &mut A)) {
        self.update_where(|_, _| true, update);
    }

    /// Changes the actors that `pick` wants. The others are not reported as changed.
    pub fn update_where(
        &mut self,
        mut pick: impl FnMut(EntityId, &A) -> bool,
        update: impl FnMut(EntityId, &mut A),
    ) {
        self.chunks.update_where(|id, actor| actor.alive() && pick(id, actor), update);
    }

    pub(super) fn new(panics: Arc<PanicLog>) -> Self {
        Self {
            chunks: Chunks::new(0, panics),
            indexes: HashMap::default(),
            readers_index: Arc::new(OnceLock::new()),
            undecided: Vec::new(),
            meeting: Meeting::new(),
        }
    }

    /// `None` also if it is dead.
    pub(super) fn index_of(&self, id: EntityId) -> Option<usize> {
        self.place_of(id).filter(|&index| self.living(index).is_some())
    }

    /// Where the id's actor is, dead or alive. It asks the actor nothing.
    pub(super) fn place_of(&self, id: EntityId) -> Option<usize> {
        self.indexes.get(&id).copied()
    }

    /// Begins a step. A panic only puts off packing the list, which the next step tries again.
    pub(super) fn begin(&mut self, panics: &mut Vec<Panic>) {
        self.chunks.bytes_copied = 0;
        // It takes as many deaths to get here as there are actors to copy.
        if self.chunks.len > 2 * self.indexes.len() + FEW_HOLES
            && let Err(panic) = catch("packing the list", || self.pack())
        {
            panics.push(panic);
        }
        self.chunks.step += 1;
    }

    fn pack(&mut self) {
        self.chunks = self.chunks.packed();
        self.indexes = self.chunks.indexes();
        self.readers_index = Arc::new(OnceLock::new());
    }

    /// Returns the id of an actor that it needed and did not find. After a panic nothing has
    /// changed.
    pub(super) fn apply(&mut self, edit: Edit<A>) -> Result<Option<EntityId>, Panic> {
        let id = edit.id();
        let was_found = catch(format_args!("an edit of {id}"), || match edit {
            Edit::Spawn(_, actor) => {
                self.spawn(id, self.guard(actor));
                true
            }
            Edit::Update(_, update) => self.update(id, self.guard(update)),
            Edit::Kill(_) => self.kill(id),
        })?;
        Ok(if was_found { None } else { Some(id) })
    }

    fn spawn(&mut self, id: EntityId, mut actor: Guarded<A>) {
        if let Some(index) = self.index_of(id) {
            std::mem::swap(self.chunks.get_mut(index), &mut actor);
            return;
        }
        // The id's dead actor may still be here, and nothing could reach it once the id has moved
        // on.
        self.kill(id);
        let index = self.chunks.push(id, || actor.into_inner());
        self.indexes.insert(id, index);
    }

    /// Returns whether the actor was found.
    fn update(&mut self, id: EntityId, update: Guarded<Box<dyn Update<A>>>) -> bool {
        let Some(index) = self.index_of(id) else { return false };
        let mut copy = self.copy_of(index);
        update.into_inner().apply(&mut copy);
        std::mem::swap(self.chunks.get_mut(index), &mut copy);
        true
    }

    /// Returns whether the actor was found. It asks the actor nothing, so that one whose methods
    /// panic can still be removed.
    fn kill(&mut self, id: EntityId) -> bool {
        let Some(&index) = self.indexes.get(&id) else { return false };
        self.chunks.kill(index);
        true
    }

    /// A living actor's clone, for user code to work on, so that a panic leaves the actor as it
    /// was.
    pub(super) fn copy_of(&self, index: usize) -> Guarded<A> {
        let (_, actor) = self.chunks.get(index).expect("the actor is living");
        self.guard(actor.clone())
    }

    fn guard<V>(&self, value: V) -> Guarded<V> {
        Guarded::new(value, &self.chunks.panics)
    }

    /// Runs `phase`, and undoes all that it did if it panics. It must not add or remove actors.
    pub(super) fn attempt<R>(
        &mut self,
        origin: &str,
        phase: impl FnOnce(&mut Self) -> R,
    ) -> Result<R, Panic> {
        let checkpoint = self.chunks.clone();
        catch(origin, || phase(self)).inspect_err(|_| {
            self.chunks = checkpoint;
            self.discard_meeting_edits();
        })
    }

    pub(super) fn discard_meeting_edits(&mut self) {
        for edit in self.meeting.edits.drain(..) {
            drop_contained(edit, &self.chunks.panics);
        }
    }

    /// Drops the dead, and returns what is to be published.
    pub(super) fn end(&mut self, panics: &mut Vec<Panic>) -> (Published<A>, ActorChanges<A>) {
        self.ask_undecided_again(panics);
        let mut spawned = Vec::new();
        let mut changed = Vec::new();
        let mut dead = Vec::new();
        for (index, is_new) in self.chunks.written() {
            let mut is_alive = false;
            if let Some((id, actor)) = self.chunks.get(index) {
                let answer = ask_alive(id, actor, panics);
                if answer.is_none() {
                    self.undecided.push(id);
                }
                is_alive = answer.unwrap_or(true);
            }
            if !is_alive {
                dead.push(index);
            } else if is_new {
                spawned.push(index);
            } else {
                changed.push(index);
            }
        }
        let died: Vec<_> = dead.into_iter().map(|index| self.take_dead(index)).collect();
        if !died.is_empty() || !spawned.is_empty() {
            self.indexes.trim();
            self.readers_index = Arc::new(OnceLock::new());
        }
        let published = Published {
            chunks: self.chunks.clone(),
            len: self.indexes.len(),
            index: self.readers_index.clone(),
        };
        (published, ActorChanges { spawned, changed, died })
    }

    /// This step wrote to the actor's chunk and so owns it, and no actor is cloned.
    fn take_dead(&mut self, index: usize) -> (EntityId, Guarded<A>) {
        let (id, actor) = self.chunks.take(index);
        // The id may have spawned again, at a later index.
        if self.indexes.get(&id) == Some(&index) {
            self.indexes.remove(&id);
        }
        (id, self.guard(actor))
    }

    /// Kills those that turn out to be dead. One that this step wrote to is asked with the others.
    fn ask_undecided_again(&mut self, panics: &mut Vec<Panic>) {
        for id in std::mem::take(&mut self.undecided) {
            let Some(&index) = self.indexes.get(&id) else { continue };
            let Some((_, actor)) = self.chunks.get(index) else { continue };
            if self.chunks.is_written(index) {
                continue;
            }
            match ask_alive(id, actor, panics) {
                Some(true) => {}
                Some(false) => {
                    if let Err(panic) = self.apply(Edit::Kill(id)) {
                        panics.push(panic);
                        self.undecided.push(id);
                    }
                }
                None => self.undecided.push(id),
            }
        }
    }
}

/// `None` if the actor panicked instead of answering.
#[inline]
fn ask_alive(id: EntityId, actor: &impl Actor, panics: &mut Vec<Panic>) -> Option<bool> {
    match catch(format_args!("`alive` of {id}"), || actor.alive()) {
        Ok(is_alive) => Some(is_alive),
        Err(panic) => {
            panics.push(panic);
            None
        }
    }
}

impl<A: Actor + Clone> ActorStore<A> for Draft<A> {
    fn len(&self) -> usize {
        self.chunks.len
    }

    #[inline]
    fn living(&self, index: usize) -> Option<&A> {
        self.chunks.get(index).map(|(_, actor)| actor).filter(|actor| actor.alive())
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.chunks.prefetch(index);
    }

    fn meet(
        &mut self,
        from: usize,
        to: usize,
        effect: impl FnOnce(&mut A, &mut A, &mut Meeting<A>),
    ) {
        let earlier_edits = self.meeting.edits.len();
        let [(from_id, from), (to_id, to)] = self.chunks.get_two_mut([from, to]);
        self.meeting.ids = (*from_id, *to_id);
        effect(from, to, &mut self.meeting);
        // A kill counts at once. It also keeps its turn among the edits, in case one before it
        // spawns that id.
        for at in earlier_edits..self.meeting.edits.len() {
            if let Edit::Kill(id) = self.meeting.edits[at]
                && let Some(index) = self.index_of(id)
            {
                self.chunks.kill(index);
            }
        }
    }

    fn describe(&self, index: usize) -> String {
        self.chunks.get(index).map(|(id, _)| id.to_string()).unwrap_or_default()
    }
}

impl<A> fmt::Debug for Draft<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Draft").field("step", &self.chunks.step).finish_non_exhaustive()
    }
}
