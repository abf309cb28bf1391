//! Checks writes against the world without making them, so that a batch is refused whole.

use std::fmt::Display;

use super::Ingest;
use super::registry::{Counts, OverrideIndex, Registry, Side};
use super::write::Write;
use crate::collections::{HashMap, HashSet};
use crate::error::{Error, ErrorKind, Result};
use crate::id::{EntityId, PlayerId};

/// The world as the writes so far would leave it. The gate is held, so nothing else adds or removes.
pub(super) struct Rehearsal<'a, T, C> {
    ingest: &'a Ingest<T, C>,
    registry: &'a Registry,
    counts: Counts,
    /// Whether each key that was added or removed would be live.
    entities: HashMap<EntityId, bool>,
    players: HashMap<PlayerId, bool>,
    zones: HashMap<&'a str, bool>,
    overrides_set: OverrideIndex,
    overrides_cleared: HashSet<(PlayerId, EntityId)>,
}

impl<'a, T, C: Clone> Rehearsal<'a, T, C> {
    pub fn new(ingest: &'a Ingest<T, C>, registry: &'a Registry) -> Self {
        let (entities, players, zones, overrides_set, overrides_cleared) = Default::default();
        let counts = registry.counts;
        Self {
            ingest,
            registry,
            counts,
            entities,
            players,
            zones,
            overrides_set,
            overrides_cleared,
        }
    }

    /// Whether `write` would be accepted next.
    pub fn check(&self, write: &Write<T>) -> Result<()> {
        let (config, counts) = (&self.ingest.config, self.counts);
        match write {
            // With room for one more, whether the id is new need not be looked up.
            Write::UpdateEntity(..) if counts.entities < config.max_entities() => Ok(()),
            Write::UpdateEntity(id, _) if !self.has_entity(*id) => {
                check_room(id, counts.entities, "max_entities", config.max_entities())
            }
            Write::MoveEntity(id, _) | Write::SetEntityData(id, _) if !self.has_entity(*id) => {
                Err(Error::unknown_entity(*id))
            }
            Write::RegisterPlayer { id, .. } if !self.has_player(*id) => {
                check_room(id, counts.players, "max_players", config.max_players())
            }
            Write::RegisterPlayer { id, may_replace: false, .. } => {
                let message =
                    format!("{id} is already registered; for a reconnect use replace_player");
                Err(Error::new(ErrorKind::AlreadyRegistered, message))
            }
            Write::EditPlayer(id, edit) if !edit.is_undo() => self.check_player(*id),
            Write::Override(player, entity, Some(_)) if !self.has_override((*player, *entity)) => {
                self.check_player(*player)?;
                let subject = format_args!("an override of {entity} for {player}");
                check_room(subject, counts.overrides, "max_overrides", config.max_overrides())
            }
            Write::RegisterZone(id, _) if !self.has_zone(id) => check_room(
                format_args!("zone {id:?}"),
                counts.zones,
                "max_zones",
                config.max_zones(),
            ),
            Write::Subscription(player, zone, true) => {
                self.check_player(*player)?;
                let unknown = || {
                    Error::new(ErrorKind::UnknownZone, format!("zone {zone:?} is not registered"))
                };
                self.has_zone(zone).then_some(()).ok_or_else(unknown)
            }
            _ => Ok(()),
        }
    }

    /// Counts an accepted write as made.
    pub fn suppose(&mut self, write: &'a Write<T>) {
        match write {
            Write::UpdateEntity(id, _) => self.set_entity(*id, true),
            Write::RemoveEntity(id) => self.set_entity(*id, false),
            Write::RegisterPlayer { id, .. } => self.set_player(*id, true),
            Write::UnregisterPlayer(id) => self.set_player(*id, false),
            Write::Override(player, entity, interest) => {
                self.set_override((*player, *entity), interest.is_some())
            }
            Write::RegisterZone(id, _) => self.set_zone(id, true),
            Write::UnregisterZone(id) => self.set_zone(id, false),
            Write::MoveEntity(..)
            | Write::SetEntityData(..)
            | Write::EditPlayer(..)
            | Write::Subscription(..) => {}
        }
    }

    fn check_player(&self, id: PlayerId) -> Result<()> {
        self.has_player(id).then_some(()).ok_or_else(|| Error::unknown_player(id))
    }

    fn has_entity(&self, id: EntityId) -> bool {
        let is_live = || self.ingest.entities.has(&id);
        self.entities.get(&id).copied().unwrap_or_else(is_live)
    }

    fn has_player(&self, id: PlayerId) -> bool {
        let is_live = || self.ingest.players.has(&id);
        self.players.get(&id).copied().unwrap_or_else(is_live)
    }

    fn has_zone(&self, id: &str) -> bool {
        let is_live = || self.ingest.zones.has(id);
        self.zones.get(id).copied().unwrap_or_else(is_live)
    }

    fn has_override(&self, pair: (PlayerId, EntityId)) -> bool {
        self.overrides_set.contains(pair)
            || self.registry.overrides.contains(pair) && !self.overrides_cleared.contains(&pair)
    }

    fn set_entity(&mut self, id: EntityId, is_live: bool) {
        let was_live = self.has_entity(id);
        if was_live != is_live {
            self.counts.entities = recount(self.counts.entities, was_live, is_live);
            self.entities.insert(id, is_live);
            if was_live {
                self.clear_overrides(Side::Entity(id));
            }
        }
    }

    fn set_player(&mut self, id: PlayerId, is_live: bool) {
        let was_live = self.has_player(id);
        self.counts.players = recount(self.counts.players, was_live, is_live);
        self.players.insert(id, is_live);
        if was_live {
            self.clear_overrides(Side::Player(id));
        }
    }

    fn set_zone(&mut self, id: &'a str, is_live: bool) {
        self.counts.zones = recount(self.counts.zones, self.has_zone(id), is_live);
        self.zones.insert(id, is_live);
    }

    fn set_override(&mut self, pair: (PlayerId, EntityId), is_set: bool) {
        self.counts.overrides = recount(self.counts.overrides, self.has_override(pair), is_set);
        self.overrides_set.set(pair, is_set);
        if !is_set {
            self.overrides_cleared.insert(pair);
        }
    }

    fn clear_overrides(&mut self, side: Side) {
        let pairs = [self.registry.overrides.pairs_with(side), self.overrides_set.pairs_with(side)];
        pairs.into_iter().flatten().for_each(|pair| self.set_override(pair, false));
    }
}

pub(super) fn recount(count: usize, was_counted: bool, is_counted: bool) -> usize {
    count + usize::from(is_counted) - usize::from(was_counted)
}

fn check_room(subject: impl Display, count: usize, setting: &str, limit: usize) -> Result<()> {
    if count < limit {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::LimitExceeded,
        format!("no room for {subject}: {setting} is {limit}"),
    ))
}
