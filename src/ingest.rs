//! The hand-over of writes, from any thread to the resolver.
#![deny(clippy::wildcard_enum_match_arm)]

mod change_map;
mod dry_run;
mod epoch;
mod registry;
mod status;
mod transaction;

pub(crate) use epoch::Closed;
pub(crate) use registry::{Counts, Touched};
pub(crate) use status::{MOVED, REMOVED, UNTAGGED};
pub(crate) use transaction::Outcome;

use self::change_map::{ChangeMap, Editor};
use self::dry_run::DryRun;
use self::epoch::Handover;
use self::registry::Registry;
use self::status::REWRITTEN;
use self::transaction::Transaction;
use crate::config::Config;
use crate::error::{Check, Error, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, PlayerId, Registration};
use crate::model::{Entity, EntityData, Interest, Player, PlayerEdit, Write, Zone};
use crate::sync::{Arc, AtomicBool, Ordering};

type EntityEditor<'a, T> = Editor<'a, EntityId, Arc<EntityData<T>>, Position>;

/// A registered player. `C` is the handle to its reader.
#[derive(Clone)]
pub(crate) struct PlayerRecord<C> {
    pub player: Player,
    pub serial: u64,
    pub connection: C,
}

/// The latest of everything written. `C` is the handle to a player's reader.
///
/// The `try_` methods change a live entry under its shard lock alone. When they find none, the
/// caller goes through [`apply`](Self::apply): the entry may be in the middle of being replaced.
pub(crate) struct Ingest<T, C> {
    pub config: Config,
    pub entities: ChangeMap<EntityId, Arc<EntityData<T>>, Position>,
    pub players: ChangeMap<PlayerId, PlayerRecord<C>>,
    pub zones: ChangeMap<Arc<str>, Zone>,
    pub overrides: ChangeMap<(PlayerId, EntityId), Interest>,
    handover: Handover<Registry>,
    disposed: AtomicBool,
}

impl<T, C: Clone> Ingest<T, C> {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            entities: ChangeMap::new(),
            players: ChangeMap::new(),
            zones: ChangeMap::new(),
            overrides: ChangeMap::new(),
            handover: Handover::new(Registry::default()),
            disposed: AtomicBool::new(false),
        }
    }

    /// False also for an invalid position.
    #[inline]
    pub fn try_move(&self, id: EntityId, position: Position) -> bool {
        let edit = |mut live: EntityEditor<'_, T>| {
            if live.spot().bits() != position.bits() {
                live.move_to(position);
            }
        };
        position.is_valid() && self.entities.edit(&self.handover.epochs, &id, edit).is_some()
    }

    /// See [`EntityData::swap_payload`].
    pub fn try_swap_payload(&self, id: EntityId, data: &mut Arc<EntityData<T>>) -> bool {
        let swap =
            |mut live: EntityEditor<'_, T>| EntityData::swap_payload(live.change(REWRITTEN), data);
        self.entities.edit(&self.handover.epochs, &id, swap).is_some()
    }

    /// Swaps `entity` with the live one, unless that is not the one `expected`.
    pub fn try_swap(
        &self,
        id: EntityId,
        entity: &mut Entity<T>,
        expected: Option<&Entity<T>>,
    ) -> bool {
        let swapped = self.entities.edit(&self.handover.epochs, &id, |mut live| {
            let is_live = |entity: &Entity<T>| {
                entity.position == live.spot() && Arc::ptr_eq(&entity.data, live.get())
            };
            let swaps = expected.is_none_or(is_live);
            if swaps && !is_live(entity) {
                let (data, position) = live.rewrite();
                std::mem::swap(data, &mut entity.data);
                std::mem::swap(position, &mut entity.position);
            }
            swaps
        });
        swapped == Some(true)
    }

    /// Returns whether it changed anything.
    pub fn try_edit_player(&self, id: PlayerId, edit: &PlayerEdit) -> Option<bool> {
        self.players.edit(&self.handover.epochs, &id, |mut entry| {
            let PlayerEdit::Viewpoints(viewpoints) = edit else {
                return edit.apply(&mut entry.change(REWRITTEN).player);
            };
            if entry.get().player.viewpoints == *viewpoints {
                return false;
            }
            edit.apply(&mut entry.change(MOVED).player)
        })
    }

    /// A live entity, never caught in the middle of being replaced.
    pub fn entity(&self, id: EntityId) -> Option<Entity<T>> {
        let read =
            || self.entities.read(&id, |data, position| Entity { position, data: data.clone() });
        read().or_else(|| {
            let _gate = self.handover.enter();
            read()
        })
    }

    /// Makes all of `writes` in one epoch and empties the list, or makes none. An error about one
    /// write goes through `blame` with its index.
    pub fn apply(
        &self,
        writes: &mut Vec<Write<T>>,
        only_if: &[Registration],
        blame: impl Fn(Error, usize) -> Error,
        mut connect: impl FnMut(PlayerId) -> (Registration, C),
    ) -> Result<Outcome<T, C>> {
        let size = Check(ErrorKind::LimitExceeded, "the batch is larger than max_batch");
        size.at_most("its length", writes.len(), self.config.max_batch())?;
        for (index, write) in writes.iter().enumerate() {
            write.validate().map_err(|error| blame(error, index))?;
        }

        let mut outcome = Outcome::default();
        let gate = self.handover.enter();
        if self.is_disposed() {
            return Err(Error::disposed());
        }
        only_if.iter().try_for_each(|registration| self.check_current(registration))?;
        let mut dry_run = DryRun::new(self, &gate);
        for (index, write) in writes.iter().enumerate() {
            dry_run.check(write).map_err(|error| blame(error, index))?;
            if index + 1 < writes.len() {
                dry_run.assume(write);
            }
        }
        let mut transaction = Transaction { ingest: self, gate, outcome: &mut outcome };
        writes.drain(..).for_each(|write| transaction.make(write, &mut connect));
        drop(transaction);
        Ok(outcome)
    }

    fn check_current(&self, &Registration { player, serial }: &Registration) -> Result<()> {
        let what = match self.players.read(&player, |record, ()| record.serial) {
            Some(current) if current == serial => return Ok(()),
            Some(_) => "has been registered again",
            None => "has been unregistered",
        };
        Err(Error::new(
            ErrorKind::StaleRegistration,
            format!("{player} {what} since this registration"),
        ))
    }

    pub fn counts(&self) -> Counts {
        self.handover.enter().counts
    }

    /// Ends the open epoch, unless nothing was written in it.
    pub fn close(&self) -> Option<(Closed, Touched)> {
        self.handover.close(|registry| std::mem::take(&mut registry.touched))
    }

    pub fn is_disposed(&self) -> bool {
        // Relaxed: whoever must see it has taken a lock that `dispose` took after setting it. That is
        // the gate for a write, a shard for a tick that drained any of the clearing, and the board's
        // lock for a tick that was refused its number.
        self.disposed.load(Ordering::Relaxed)
    }

    /// Empties everything and refuses all later writes.
    pub fn dispose(&self) -> Outcome<T, C> {
        let mut gate = self.handover.enter();
        // Before the clearing, so that a tick that sees any of that sees this too.
        self.disposed.store(true, Ordering::Relaxed);
        *gate = Registry::default();
        self.overrides.clear(&gate);
        Outcome {
            ended: self.players.clear(&gate).into_iter().map(|record| record.connection).collect(),
            bodies: self.entities.clear(&gate),
            zones: self.zones.clear(&gate),
            ..Outcome::default()
        }
    }
}
