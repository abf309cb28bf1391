//! Makes writes that a dry run has accepted. None can fail.

use super::epoch::{OpenEpoch, StructureGuard};
use super::families::Link;
use super::occluders::KnownOccluder;
use super::overrides::{Pair, Side};
use super::registry::{Pending, Registry, recount};
use super::status::Changes;
use super::{Ingest, Permit, PlayerRecord};
use crate::collections::{Trim, insert_sorted, remove_sorted};
use crate::geometry::Position;
use crate::id::{EntityId, OccluderId, PlayerId, Registration, SceneId};
use crate::model::{Entity, EntityData, Interest, Occluder, Player, Write, Zone};
use crate::sync::Arc;

/// What writes did. It owns the user values that they replaced, so drop it under no lock.
pub(crate) struct Outcome<T, C> {
    /// Whether the last write changed anything.
    pub changed: bool,
    /// The connections of players who were unregistered or replaced.
    pub ended: Vec<C>,
    pub(super) replaced_data: Vec<Arc<EntityData<T>>>,
    pub(super) replaced_zones: Vec<Zone>,
    /// They run no user code, but a large one takes long to free.
    pub(super) replaced_occluders: Vec<Occluder>,
}

impl<T, C> Default for Outcome<T, C> {
    fn default() -> Self {
        Self {
            changed: false,
            ended: Vec::new(),
            replaced_data: Vec::new(),
            replaced_zones: Vec::new(),
            replaced_occluders: Vec::new(),
        }
    }
}

type Whereabouts = (Option<SceneId>, Position);

/// It holds the structure lock. Each kind of write has a method, which returns whether it changed anything.
pub(super) struct Transaction<'a, T, C> {
    pub ingest: &'a Ingest<T, C>,
    pub registry: StructureGuard<'a, Registry>,
    pub outcome: &'a mut Outcome<T, C>,
}

impl<T, C: Clone> Transaction<'_, T, C> {
    /// `connect` is called for a player who is being registered.
    pub fn make(&mut self, write: Write<T>, connect: impl FnOnce(PlayerId) -> (Registration, C)) {
        self.outcome.changed = match write {
            Write::UpdateEntity(id, entity) => self.update_entity(id, entity),
            Write::MoveEntity(id, position) => self.ingest.try_move(id, position, None),
            Write::SetEntityData(id, data, _) => self.set_payload(id, data),
            Write::RemoveEntity(id) => self.remove_entity(id),
            Write::Attach { child, parent } => self.attach(child, parent),
            Write::Detach(child) => self.detach(child),
            Write::RegisterPlayer { id, player, .. } => {
                let (registration, connection) = connect(id);
                self.register_player(registration, *player, connection)
            }
            Write::UnregisterPlayer(id) => self.unregister_player(id),
            Write::EditPlayer(id, edit) => {
                self.ingest.try_edit_player(id, &edit, None).unwrap_or(false)
            }
            Write::SetOverride(player, entity, interest) => {
                self.set_override((player, entity), Some(interest))
            }
            Write::ClearOverride(player, entity) => self.set_override((player, entity), None),
            Write::RegisterZone(id, zone) => self.register_zone(id, *zone),
            Write::UnregisterZone(id) => self.unregister_zone(&id),
            Write::Subscribe(player, zone) => self.subscribe(player, &zone),
            Write::Unsubscribe(player, zone) => self.unsubscribe(player, &zone),
            Write::SetOccluder(id, occluder) => self.set_occluder(id, Some(*occluder)),
            Write::RemoveOccluder(id) => self.set_occluder(id, None),
            Write::SetTile { id, tile, is_opaque } => {
                self.pending().occluders.set_tile(id, tile, is_opaque);
                true
            }
            Write::SetDefaultViewDistance(distance) => {
                self.pending().default_view_distance = Some(distance);
                true
            }
            Write::SetDefaultCap(cap) => {
                self.pending().default_cap = Some(cap);
                true
            }
            #[cfg(feature = "cluster")]
            Write::HandOver(hand_over) => self.hand_over(*hand_over),
        };
    }

    /// For a write that is in no change map, and so must itself give the next tick work.
    pub(super) fn pending(&mut self) -> &mut Pending {
        self.registry.begin_write();
        &mut self.registry.pending
    }

    fn update_entity(&mut self, id: EntityId, entity: Entity<T>) -> bool {
        self.registry.name_parent(id, entity.parent());
        match self.ingest.entities.insert(&self.registry, id, entity.data, entity.position) {
            Some(old) => self.outcome.replaced_data.push(old),
            None => self.registry.counts.entities += 1,
        }
        true
    }

    fn set_payload(&mut self, id: EntityId, mut data: Arc<EntityData<T>>) -> bool {
        let was_found = self.ingest.try_swap_payload(id, &mut data, None);
        self.outcome.replaced_data.push(data);
        was_found
    }

    fn remove_entity(&mut self, id: EntityId) -> bool {
        self.set_down_riders(id);
        let Some(old) = self.ingest.entities.remove(&self.registry, &id) else { return false };
        self.outcome.replaced_data.push(old);
        self.registry.counts.entities -= 1;
        self.registry.families.set_link(id, None);
        self.registry.pending.parents.forget(id);
        self.clear_overrides(Side::Entity(id));
        true
    }

    /// Detaches the riders of an entity that is about to go. Those farther down stay attached, but
    /// take their root's whereabouts too, since they may have no root when their own parents go.
    fn set_down_riders(&mut self, mount: EntityId) {
        // Each finds its root before any is detached, so that their order cannot matter.
        let riders = self.registry.families.attached_descendants(mount).into_iter();
        for (rider, root) in Vec::from_iter(riders.map(|rider| (rider, self.root_of(rider)))) {
            let link = self.registry.families.link(rider);
            self.remount(rider, link.filter(|link| link.parent != mount), root);
        }
    }

    fn attach(&mut self, child: EntityId, parent: EntityId) -> bool {
        let link = Some(Link::attachment_to(parent));
        if self.registry.families.link(child) == link {
            return false;
        }
        self.remount(child, link, None);
        true
    }

    fn detach(&mut self, child: EntityId) -> bool {
        if self.registry.families.link(child).is_none() {
            return false;
        }
        self.remount(child, None, self.root_of(child));
        true
    }

    /// Where a child's root was last written to be, if it has a live one.
    fn root_of(&self, child: EntityId) -> Option<Whereabouts> {
        let root = self.registry.families.root(child)?;
        self.ingest.entities.read(&root, |data, position| (data.attributes().scene, position))
    }

    /// Changes a live entity's parent while it stays the same entity. With no whereabouts, it keeps
    /// its own.
    fn remount(&mut self, id: EntityId, link: Option<Link>, at: Option<Whereabouts>) {
        self.ingest.entities.edit(&self.registry, &id, |entry| {
            entry.change(Changes::REWRITTEN, |data, position| {
                // The new data shares the payload, so no user value is dropped here.
                let attributes = EntityData::attributes_mut(data);
                attributes.parent = link.map(|link| link.parent);
                if let Some(whereabouts) = at {
                    (attributes.scene, *position) = whereabouts;
                }
            });
        });
        self.registry.families.set_link(id, link);
        self.registry.pending.parents.note_remounted(id);
    }

    fn register_player(
        &mut self,
        registration: Registration,
        player: Player,
        connection: C,
    ) -> bool {
        let Registration { player: id, serial } = registration;
        self.unregister_player(id);
        let record =
            PlayerRecord { player, serial, connection, permit: Arc::new(Permit::new(true)) };
        self.ingest.players.insert(&self.registry, id, record, ());
        self.registry.counts.players += 1;
        true
    }

    fn unregister_player(&mut self, id: PlayerId) -> bool {
        let Some(old) = self.ingest.players.remove(&self.registry, &id) else { return false };
        self.outcome.ended.push(old.connection);
        self.registry.counts.players -= 1;
        self.registry.counts.subscriptions -= old.player.zones.len();
        for zone in &old.player.zones {
            self.registry.subscribers.remove(zone, id);
        }
        self.clear_overrides(Side::Player(id));
        true
    }

    fn set_override(&mut self, pair: Pair, interest: Option<Interest>) -> bool {
        let was_set = self.registry.overrides.set(pair, interest.is_some());
        if !was_set && interest.is_none() {
            return false;
        }
        self.pending().overrides.record(pair, was_set, interest);
        recount(&mut self.registry.counts.overrides, was_set, interest.is_some());
        true
    }

    fn clear_overrides(&mut self, side: Side) {
        for pair in self.registry.overrides.pairs_with(side) {
            self.set_override(pair, None);
        }
    }

    fn register_zone(&mut self, id: Arc<str>, zone: Zone) -> bool {
        match self.ingest.zones.insert(&self.registry, id, zone, ()) {
            Some(old) => self.outcome.replaced_zones.push(old),
            None => self.registry.counts.zones += 1,
        }
        self.registry.pending.has_zone_changes = true;
        true
    }

    fn unregister_zone(&mut self, id: &Arc<str>) -> bool {
        let subscribers: Vec<_> = self.registry.subscribers.get(id).collect();
        for player in subscribers {
            self.unsubscribe(player, id);
        }
        let Some(old) = self.ingest.zones.remove(&self.registry, id) else { return false };
        self.outcome.replaced_zones.push(old);
        self.registry.counts.zones -= 1;
        self.registry.pending.has_zone_changes = true;
        true
    }

    /// With `None` it removes the occluder.
    fn set_occluder(&mut self, id: OccluderId, occluder: Option<Occluder>) -> bool {
        let known = &mut self.registry.occluders;
        let existed = match &occluder {
            Some(occluder) => known.insert(id, KnownOccluder::of(occluder)).is_some(),
            None => known.remove(&id).is_some(),
        };
        known.trim();
        if !existed && occluder.is_none() {
            return false;
        }
        recount(&mut self.registry.counts.occluders, existed, occluder.is_some());
        let unseen = self.pending().occluders.replace(id, existed, occluder);
        self.outcome.replaced_occluders.extend(unseen);
        true
    }

    fn subscribe(&mut self, player: PlayerId, zone: &Arc<str>) -> bool {
        if !self.registry.subscribers.insert(zone, player) {
            return false;
        }
        self.registry.counts.subscriptions += 1;
        self.edit_zones_of(player, |zones| insert_sorted(zones, zone.clone()))
    }

    fn unsubscribe(&mut self, player: PlayerId, zone: &Arc<str>) -> bool {
        if !self.registry.subscribers.remove(zone, player) {
            return false;
        }
        self.registry.counts.subscriptions -= 1;
        self.edit_zones_of(player, |zones| remove_sorted(zones, zone))
    }

    fn edit_zones_of(&self, id: PlayerId, edit: impl FnOnce(&mut Vec<Arc<str>>) -> bool) -> bool {
        let changed = self.ingest.players.edit(&self.registry, &id, |entry| {
            entry.change(Changes::REWRITTEN, |record, ()| edit(&mut record.player.zones))
        });
        changed.unwrap_or(false)
    }
}
