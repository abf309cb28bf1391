//! Takes writes from any thread, and hands them to the resolver one epoch at a time.
//!
//! It holds the latest of everything written, in concurrent maps whose entries remember whether a
//! tick has seen them, and which log the keys that it has not. A write takes one of two ways in:
//!
//! ```text
//! a change to one live entry ─► its shard lock ───────────────────────────────┐
//!                                                                             ├─► ChangeMap ─► drain
//! anything else, and batches ─► the structure lock ─► DryRun ─► Transaction ──┘
//! ```
//!
//! Always true:
//!
//! - A tick that sees a write sees every write that happened before it. `epoch` has the argument.
//! - Entries are added and removed, and parents change, only under the structure lock. So its
//!   holder's checks stay true.
//! - A list of writes is made whole or not at all: the dry run finds every error before the
//!   transaction makes the first write.
//! - No user value is dropped under a lock. What a write replaces goes back to its caller.
//!
//! Locks are taken in this order: the structure lock, a shard of entries, and then a shard of saved
//! entries or a part of a log.
#![deny(clippy::wildcard_enum_match_arm)]

mod change_log;
mod change_map;
mod dry_run;
mod epoch;
mod families;
#[cfg(feature = "cluster")]
mod foreign;
#[cfg(feature = "cluster")]
mod ghost_writer;
mod occluders;
mod overrides;
mod permit;
mod registry;
mod status;
mod transaction;

pub(crate) use change_map::Drained;
pub(crate) use epoch::ClosedEpoch;
pub(crate) use families::ParentChanges;
#[cfg(feature = "cluster")]
pub(crate) use foreign::GivenFamily;
#[cfg(feature = "cluster")]
pub(crate) use ghost_writer::{Continuity, GhostWriter, NotAdded};
pub(crate) use occluders::OccluderChanges;
pub(crate) use permit::Permit;
pub(crate) use registry::{Counts, Pending};
pub(crate) use transaction::Outcome;

use self::change_map::ChangeMap;
use self::dry_run::DryRun;
use self::epoch::{Epochs, OpenEpoch};
use self::registry::Registry;
use self::status::Changes;
use self::transaction::Transaction;
use crate::config::Config;
use crate::error::{Check, Error, ErrorKind, Result};
use crate::geometry::Position;
use crate::id::{EntityId, PlayerId, Registration};
use crate::model::{Entity, EntityData, Player, PlayerEdit, Write, Zone};
use crate::sync::{Arc, AtomicBool, Ordering};

/// A registered player. `C` is the handle to its reader.
#[derive(Clone)]
pub(crate) struct PlayerRecord<C> {
    pub player: Player,
    pub serial: u64,
    pub connection: C,
    permit: Arc<Permit>,
}

/// The latest of everything written. `C` is the handle to a player's reader.
///
/// The `try_` methods change a live entry under its shard lock alone. When they find none, or are
/// given a permit that has ended, the caller goes through [`apply`](Self::apply). That finds the
/// error, or the entry if it was in the middle of being replaced.
pub(crate) struct Ingest<T, C> {
    pub config: Config,
    pub entities: ChangeMap<EntityId, Arc<EntityData<T>>, Position>,
    pub players: ChangeMap<PlayerId, PlayerRecord<C>>,
    pub zones: ChangeMap<Arc<str>, Zone>,
    epochs: Epochs<Registry>,
    is_disposed: AtomicBool,
}

impl<T, C: Clone> Ingest<T, C> {
    pub fn new(config: Config) -> Self {
        Self {
            config,
            entities: ChangeMap::new(),
            players: ChangeMap::new(),
            zones: ChangeMap::new(),
            epochs: Epochs::new(Registry::default()),
            is_disposed: AtomicBool::new(false),
        }
    }

    /// Returns whether it was accepted, which an invalid position is not.
    #[inline(always)]
    pub fn try_move(&self, id: EntityId, to: Position, permit: Option<&Permit>) -> bool {
        if !to.is_valid() {
            return false;
        }
        let is_accepted = self.entities.edit(&self.epochs, &id, |entry| {
            if entry.position().bits() == to.bits() {
                return permit.is_none_or(Permit::holds);
            }
            entry.change_under(permit, Changes::MOVED, |_, position, _| *position = to).is_some()
        });
        is_accepted.unwrap_or(false)
    }

    /// Gives the entity the payload of `data`, which is new, and leaves its old data there. Returns
    /// whether that was accepted.
    pub fn try_swap_payload(
        &self,
        id: EntityId,
        data: &mut Arc<EntityData<T>>,
        permit: Option<&Permit>,
    ) -> bool {
        let swapped = self.entities.edit(&self.epochs, &id, |entry| {
            entry.change_under(permit, Changes::PARTS, |live, _, earlier| {
                // The tick sees only the last payload, which must therefore speak for them all.
                if earlier.has_known_parts() {
                    EntityData::add_changed_parts(data, live.changed_parts());
                }
                EntityData::swap_payload(live, data);
            })
        });
        swapped.flatten().is_some()
    }

    /// Swaps `entity` with the live one. Returns false if there is none, or it has another parent.
    pub fn try_swap(&self, id: EntityId, entity: &mut Entity<T>) -> bool {
        self.swap(&self.epochs, id, entity, None)
    }

    /// Swaps `entity` with the live one, if that is still the one `expected`. It takes the
    /// structure lock only to change the parent.
    pub fn compare_and_swap(
        &self,
        id: EntityId,
        entity: &mut Entity<T>,
        expected: &Entity<T>,
    ) -> bool {
        let parent = entity.parent();
        if parent == expected.parent() {
            return self.swap(&self.epochs, id, entity, Some(expected));
        }
        let mut registry = self.epochs.lock_structure();
        #[cfg(feature = "cluster")]
        if registry.foreign.check_write(id, parent).is_err() {
            return false;
        }
        let is_swapped = self.swap(&registry, id, entity, Some(expected));
        if is_swapped {
            registry.name_parent(id, parent);
        }
        is_swapped
    }

    /// With nothing `expected`, any live entity with the same parent will do.
    fn swap(
        &self,
        epoch: &impl OpenEpoch,
        id: EntityId,
        entity: &mut Entity<T>,
        expected: Option<&Entity<T>>,
    ) -> bool {
        let swapped = self.entities.edit(epoch, &id, |entry| {
            if expected.is_none() && entry.value().attributes().parent != entity.parent() {
                return false;
            }
            let is_live_one = |entity: &Entity<T>| {
                entity.position == entry.position() && Arc::ptr_eq(&entity.data, entry.value())
            };
            if !expected.is_none_or(is_live_one) {
                return false;
            }
            if !is_live_one(entity) {
                let keeps_payload = entity.data.shares_payload_with(entry.value());
                let changes = if keeps_payload { Changes::REWRITTEN } else { Changes::REPLACED };
                entry.change(changes, |data, position| {
                    std::mem::swap(data, &mut entity.data);
                    std::mem::swap(position, &mut entity.position);
                });
            }
            true
        });
        swapped.unwrap_or(false)
    }

    /// Returns whether it changed anything, or `None` if it was not accepted.
    pub fn try_edit_player(
        &self,
        id: PlayerId,
        edit: &PlayerEdit,
        permit: Option<&Permit>,
    ) -> Option<bool> {
        self.players.edit(&self.epochs, &id, |entry| {
            let mut changes = Changes::REWRITTEN;
            if let PlayerEdit::Viewpoints(viewpoints) = edit {
                if *viewpoints == entry.value().player.viewpoints {
                    return permit.is_none_or(Permit::holds).then_some(false);
                }
                changes = Changes::MOVED;
            }
            entry.change_under(permit, changes, |record, (), _| edit.apply(&mut record.player))
        })?
    }

    /// The registration's permit, which has ended if the registration has.
    pub fn permit(&self, Registration { player, serial }: Registration) -> Arc<Permit> {
        match self.players.read(&player, |record, ()| (record.serial, record.permit.clone())) {
            Some((current, permit)) if current == serial => permit,
            _ => Arc::new(Permit::new(false)),
        }
    }

    /// A live entity, never caught in the middle of being replaced.
    pub fn entity(&self, id: EntityId) -> Option<Entity<T>> {
        self.read_whole(|| {
            self.entities.read(&id, |data, position| Entity { position, data: data.clone() })
        })
    }

    /// A registered player, never caught in the middle of being replaced.
    pub fn player(&self, id: PlayerId) -> Option<Player> {
        let mut player =
            self.read_whole(|| self.players.read(&id, |record, ()| record.player.clone()))?;
        // Only `subscribe` may give a player a zone, since the registry has to know of it.
        player.zones = Vec::new();
        Some(player)
    }

    fn read_whole<V>(&self, read: impl Fn() -> Option<V>) -> Option<V> {
        if let Some(found) = read() {
            return Some(found);
        }
        // A batch may have removed it and be about to add it again, so wait for that to end.
        let _guard = self.epochs.lock_structure();
        read()
    }

    /// Makes all of `writes` in one epoch and empties the list, or makes none.
    ///
    /// An error about one write goes through `with_index`, along with that write's index. `connect`
    /// is called for each player who is registered.
    pub fn apply(
        &self,
        writes: &mut Vec<Write<T>>,
        only_if: &[Registration],
        with_index: impl Fn(Error, usize) -> Error,
        mut connect: impl FnMut(PlayerId) -> (Registration, C),
    ) -> Result<Outcome<T, C>> {
        let size = Check(ErrorKind::LimitExceeded, "the batch is larger than max_batch");
        size.at_most("its length", writes.len(), self.config.max_batch())?;
        for (index, write) in writes.iter().enumerate() {
            write.validate().map_err(|error| with_index(error, index))?;
        }

        // It is declared before the guard, so that what it collects is dropped after the unlock.
        let mut outcome = Outcome::default();
        let guard = self.epochs.lock_structure();
        if self.is_disposed() {
            return Err(Error::disposed());
        }
        self.check_current(only_if)?;
        let mut dry_run = DryRun::new(self, &guard);
        for (index, write) in writes.iter().enumerate() {
            dry_run.check(write).map_err(|error| with_index(error, index))?;
            // Nothing is checked against the last write, so a lone write allocates nothing here.
            if index + 1 < writes.len() {
                dry_run.assume(write);
            }
        }

        self.end_permits(writes);
        let mut transaction = Transaction { ingest: self, registry: guard, outcome: &mut outcome };
        for write in writes.drain(..) {
            transaction.make(write, &mut connect);
        }
        drop(transaction);
        Ok(outcome)
    }

    /// Call it before the first of these accepted writes is made.
    fn end_permits(&self, writes: &[Write<T>]) {
        for write in writes {
            if let Write::UnregisterPlayer(id) | Write::RegisterPlayer { id, .. } = write {
                self.players.read(id, |record, ()| record.permit.end());
            }
        }
    }

    /// Refuses a registration that has ended.
    fn check_current(&self, registrations: &[Registration]) -> Result<()> {
        for &Registration { player, serial } in registrations {
            let what = match self.players.read(&player, |record, ()| record.serial) {
                Some(current) if current == serial => continue,
                Some(_) => "has been registered again",
                None => "has been unregistered",
            };
            let message = format!("{player} {what} since this registration");
            return Err(Error::new(ErrorKind::StaleRegistration, message));
        }
        Ok(())
    }

    pub fn counts(&self) -> Counts {
        self.epochs.lock_structure().counts
    }

    /// Ends the open epoch, unless nothing was written in it.
    pub fn close(&self) -> Option<(ClosedEpoch, Pending)> {
        self.epochs.close(|registry| std::mem::take(&mut registry.pending))
    }

    pub fn is_disposed(&self) -> bool {
        // Relaxed is enough, because whoever must see the flag has taken a lock that a dispose
        // released after setting it:
        // - A write takes the structure lock.
        // - A tick that drained any of the clearing took that shard's lock.
        // - A tick that was refused its number took the publisher's lock.
        self.is_disposed.load(Ordering::Relaxed)
    }

    /// Empties everything and refuses all later writes.
    pub fn dispose(&self) -> Outcome<T, C> {
        let mut registry = self.epochs.lock_structure();
        // The flag is set before the clearing, so that a tick that sees any of that sees it too.
        self.is_disposed.store(true, Ordering::Relaxed);
        let Registry { pending, .. } = std::mem::take(&mut *registry);
        let unseen_occluders = pending.occluders.into_each().filter_map(|(_, change)| change.added);
        let players = self.players.clear(&registry);
        Outcome {
            changed: false,
            ended: players.into_iter().map(|record| record.connection).collect(),
            replaced_data: self.entities.clear(&registry),
            replaced_zones: self.zones.clear(&registry),
            replaced_occluders: unseen_occluders.collect(),
        }
    }
}
