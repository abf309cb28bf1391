//! Checks writes against the world without making them, so that a batch is refused whole.

use std::fmt::Display;

use super::Ingest;
use super::families::{Link, PlannedFamilies};
use super::occluders::KnownOccluder;
use super::overrides::{Pair, PairSet, Side};
use super::registry::{Counts, Registry, recount};
use crate::collections::{HashMap, HashSet};
use crate::error::{Error, ErrorKind, Result};
use crate::id::{EntityId, OccluderId, PlayerId};
use crate::model::Write;

const MOST_OCCLUDERS: usize = 1 << 20;

/// The world as the writes so far would leave it. Its maker holds the structure lock, so
/// nothing else adds or removes meanwhile.
pub(super) struct DryRun<'a, T, C> {
    ingest: &'a Ingest<T, C>,
    registry: &'a Registry,
    counts: Counts,
    /// Whether each key that was added or removed would be live.
    entities: HashMap<EntityId, bool>,
    players: HashMap<PlayerId, bool>,
    zones: HashMap<&'a str, bool>,
    /// `None` for one that would be removed.
    occluders: HashMap<OccluderId, Option<KnownOccluder>>,
    overrides_set: PairSet,
    overrides_cleared: HashSet<Pair>,
    families: PlannedFamilies<'a>,
    #[cfg(feature = "cluster")]
    foreign: super::foreign::PlannedForeign<'a>,
}

impl<'a, T, C: Clone> DryRun<'a, T, C> {
    pub fn new(ingest: &'a Ingest<T, C>, registry: &'a Registry) -> Self {
        Self {
            ingest,
            registry,
            counts: registry.counts,
            entities: HashMap::default(),
            players: HashMap::default(),
            zones: HashMap::default(),
            occluders: HashMap::default(),
            overrides_set: PairSet::default(),
            overrides_cleared: HashSet::default(),
            families: PlannedFamilies::new(&registry.families),
            #[cfg(feature = "cluster")]
            foreign: super::foreign::PlannedForeign::new(&registry.foreign),
        }
    }

    /// Whether `write` would be accepted next.
    pub fn check(&self, write: &Write<T>) -> Result<()> {
        #[cfg(feature = "cluster")]
        self.foreign.check(write)?;
        match write {
            Write::UpdateEntity(id, _) => self.check_room_for_entity(*id),
            Write::MoveEntity(id, _) | Write::SetEntityData(id, ..) => self.check_entity(*id),
            Write::Attach { child, parent } => {
                self.check_entity(*child)?;
                self.check_entity(*parent)?;
                self.families.check_attachment(*child, *parent)
            }
            Write::RegisterPlayer { id, may_replace, .. } => {
                self.check_registration(*id, *may_replace)
            }
            Write::EditPlayer(_, edit) if edit.is_undo() => Ok(()),
            Write::EditPlayer(id, _) => self.check_player(*id),
            Write::SetOverride(player, entity, _) => self.check_override(*player, *entity),
            Write::RegisterZone(id, _) => self.check_room_for_zone(id),
            Write::Subscribe(player, zone) => {
                self.check_player(*player)?;
                self.check_zone(zone)
            }
            Write::SetOccluder(id, _) => self.check_room_for_occluder(*id),
            Write::SetTile { id, tile, .. } => self.check_tile(*id, *tile),
            Write::SetDefaultViewDistance(_) | Write::SetDefaultCap(_) => Ok(()),
            #[cfg(feature = "cluster")]
            Write::HandOver(hand_over) => self.check_root(hand_over.root),
            // Undoing is never an error, so that clean-up need not know what was set up.
            Write::RemoveEntity(_)
            | Write::Detach(_)
            | Write::UnregisterPlayer(_)
            | Write::ClearOverride(..)
            | Write::UnregisterZone(_)
            | Write::RemoveOccluder(_)
            | Write::Unsubscribe(..) => Ok(()),
        }
    }

    /// Counts an accepted write as made.
    pub fn assume(&mut self, write: &'a Write<T>) {
        match write {
            Write::UpdateEntity(id, entity) => {
                self.set_entity(*id, true);
                self.families.name_parent(*id, entity.parent());
            }
            Write::RemoveEntity(id) => {
                self.set_entity(*id, false);
                self.families.remove(*id);
            }
            Write::Attach { child, parent } => {
                self.families.set_link(*child, Some(Link::attachment_to(*parent)));
            }
            Write::Detach(child) => self.families.set_link(*child, None),
            Write::RegisterPlayer { id, .. } => self.set_player(*id, true),
            Write::UnregisterPlayer(id) => self.set_player(*id, false),
            Write::SetOverride(player, entity, _) => self.set_override((*player, *entity), true),
            Write::ClearOverride(player, entity) => self.set_override((*player, *entity), false),
            Write::RegisterZone(id, _) => self.set_zone(id, true),
            Write::UnregisterZone(id) => self.set_zone(id, false),
            Write::SetOccluder(id, occluder) => {
                self.set_occluder(*id, Some(KnownOccluder::of(occluder)))
            }
            Write::RemoveOccluder(id) => self.set_occluder(*id, None),
            #[cfg(feature = "cluster")]
            Write::HandOver(hand_over) => {
                self.foreign.give(self.families.family(hand_over.root), hand_over.heir);
            }
            Write::MoveEntity(..)
            | Write::SetEntityData(..)
            | Write::EditPlayer(..)
            | Write::SetTile { .. }
            | Write::Subscribe(..)
            | Write::Unsubscribe(..)
            | Write::SetDefaultViewDistance(_)
            | Write::SetDefaultCap(_) => {}
        }
    }

    fn check_entity(&self, id: EntityId) -> Result<()> {
        if self.has_entity(id) { Ok(()) } else { Err(Error::unknown_entity(id)) }
    }

    #[cfg(feature = "cluster")]
    fn check_root(&self, id: EntityId) -> Result<()> {
        self.check_entity(id)?;
        let Some(parent) = self.families.parent(id) else { return Ok(()) };
        let message = format!("{id} is a child of {parent}, and only a root can be handed over");
        Err(Error::new(ErrorKind::InvalidValue, message))
    }

    fn check_player(&self, id: PlayerId) -> Result<()> {
        if self.has_player(id) { Ok(()) } else { Err(Error::unknown_player(id)) }
    }

    fn check_zone(&self, id: &str) -> Result<()> {
        if self.has_zone(id) {
            return Ok(());
        }
        Err(Error::new(ErrorKind::UnknownZone, format!("zone {id:?} is not registered")))
    }

    fn check_room_for_entity(&self, id: EntityId) -> Result<()> {
        let limit = self.ingest.config.max_entities();
        // The count goes first, since it nearly always spares the lookup.
        if self.counts.entities < limit || self.has_entity(id) {
            return Ok(());
        }
        Err(no_room(id, "max_entities", limit))
    }

    fn check_room_for_zone(&self, id: &str) -> Result<()> {
        let limit = self.ingest.config.max_zones();
        if self.counts.zones < limit || self.has_zone(id) {
            return Ok(());
        }
        Err(no_room(format_args!("zone {id:?}"), "max_zones", limit))
    }

    fn check_room_for_occluder(&self, id: OccluderId) -> Result<()> {
        if self.counts.occluders < MOST_OCCLUDERS || self.occluder(id).is_some() {
            return Ok(());
        }
        Err(no_room(id, "the most occluders", MOST_OCCLUDERS))
    }

    fn check_tile(&self, id: OccluderId, tile: [usize; 2]) -> Result<()> {
        let Some(KnownOccluder { grid_size }) = self.occluder(id) else {
            return Err(Error::new(ErrorKind::UnknownOccluder, format!("{id} does not exist")));
        };
        let message = match grid_size {
            Some([columns, rows]) if tile[0] < columns && tile[1] < rows => return Ok(()),
            Some([columns, rows]) => {
                format!("{id} has {columns} columns and {rows} rows, and so no tile {tile:?}")
            }
            None => format!("{id} is not a grid of tiles"),
        };
        Err(Error::new(ErrorKind::InvalidValue, message))
    }

    fn check_registration(&self, id: PlayerId, may_replace: bool) -> Result<()> {
        let is_registered = self.has_player(id);
        if is_registered && !may_replace {
            let message = format!("{id} is already registered; for a reconnect use replace_player");
            return Err(Error::new(ErrorKind::AlreadyRegistered, message));
        }
        let limit = self.ingest.config.max_players();
        if self.counts.players < limit || is_registered {
            return Ok(());
        }
        Err(no_room(id, "max_players", limit))
    }

    fn check_override(&self, player: PlayerId, entity: EntityId) -> Result<()> {
        self.check_player(player)?;
        let limit = self.ingest.config.max_overrides();
        if self.counts.overrides < limit || self.has_override((player, entity)) {
            return Ok(());
        }
        Err(no_room(format_args!("an override of {entity} for {player}"), "max_overrides", limit))
    }

    fn has_entity(&self, id: EntityId) -> bool {
        self.entities.get(&id).copied().unwrap_or_else(|| self.ingest.entities.has(&id))
    }

    fn has_player(&self, id: PlayerId) -> bool {
        self.players.get(&id).copied().unwrap_or_else(|| self.ingest.players.has(&id))
    }

    fn has_zone(&self, id: &str) -> bool {
        self.zones.get(id).copied().unwrap_or_else(|| self.ingest.zones.has(id))
    }

    fn occluder(&self, id: OccluderId) -> Option<KnownOccluder> {
        let assumed = self.occluders.get(&id).copied();
        assumed.unwrap_or_else(|| self.registry.occluders.get(&id).copied())
    }

    fn has_override(&self, pair: Pair) -> bool {
        if self.overrides_set.contains(pair) {
            return true;
        }
        self.registry.overrides.contains(pair) && !self.overrides_cleared.contains(&pair)
    }

    fn set_entity(&mut self, id: EntityId, is_live: bool) {
        let was_live = self.has_entity(id);
        if was_live == is_live {
            return;
        }
        recount(&mut self.counts.entities, was_live, is_live);
        self.entities.insert(id, is_live);
        if was_live {
            self.clear_overrides(Side::Entity(id));
        }
    }

    /// Replacing a player clears its overrides, as removing it does.
    fn set_player(&mut self, id: PlayerId, is_live: bool) {
        let was_live = self.has_player(id);
        recount(&mut self.counts.players, was_live, is_live);
        self.players.insert(id, is_live);
        if was_live {
            self.clear_overrides(Side::Player(id));
        }
    }

    fn set_zone(&mut self, id: &'a str, is_live: bool) {
        let was_live = self.has_zone(id);
        recount(&mut self.counts.zones, was_live, is_live);
        self.zones.insert(id, is_live);
    }

    fn set_occluder(&mut self, id: OccluderId, occluder: Option<KnownOccluder>) {
        let existed = self.occluder(id).is_some();
        recount(&mut self.counts.occluders, existed, occluder.is_some());
        self.occluders.insert(id, occluder);
    }

    fn set_override(&mut self, pair: Pair, is_set: bool) {
        let was_set = self.has_override(pair);
        recount(&mut self.counts.overrides, was_set, is_set);
        self.overrides_set.set(pair, is_set);
        if !is_set {
            self.overrides_cleared.insert(pair);
        }
    }

    fn clear_overrides(&mut self, side: Side) {
        let mut pairs = self.registry.overrides.pairs_with(side);
        pairs.extend(self.overrides_set.pairs_with(side));
        for pair in pairs {
            self.set_override(pair, false);
        }
    }
}

fn no_room(subject: impl Display, setting: &str, limit: usize) -> Error {
    Error::new(ErrorKind::LimitExceeded, format!("no room for {subject}: {setting} is {limit}"))
}
