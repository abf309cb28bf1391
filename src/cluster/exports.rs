//! What each peer has been sent of this node's entities, and what a tick adds to that.

use super::contents::EntityState;
use super::options::Codec;
use super::peer_set::{MOST_PEERS, PeerIndex, PeerSet, Wanters};
use super::wire::{EntityChanges, Identity, WholeEntity};
use crate::collections::set_in_rare_column;
use crate::geometry::Position;
use crate::id::EntityId;
use crate::index::{Slot, SlotSet};
use crate::model::{Entity, Parts};
use crate::world::{Entities, Ticks};

/// An entity that some peer wants, as it was last sent.
struct Export<T> {
    id: EntityId,
    state: EntityState<T>,
    wanters: Wanters,
}

pub(super) struct Exports<T> {
    /// It may be shorter than the world's columns.
    by_slot: Vec<Option<Box<Export<T>>>>,
    /// The slots that have one.
    slots: SlotSet,
    /// The slots that are wanted, and are not sent because the codec refused their payloads.
    unsent: SlotSet,
    pub outboxes: Outboxes,
    /// The entities that an active player has begun or ceased to want, in order.
    pub wanted_changes: Vec<(EntityId, bool)>,
    /// The payloads that the codec has refused since this was last reset.
    pub unencodable: u64,
}

/// This tick's deltas.
pub(super) struct Outboxes {
    /// The peers who get one. A snapshot has no need of it.
    pub open: PeerSet,
    by_peer: Vec<EntityChanges>,
}

impl Outboxes {
    #[inline]
    fn post(&mut self, to: PeerSet, mut add: impl FnMut(&mut EntityChanges)) {
        for peer in to.intersection(self.open).iter() {
            add(&mut self.by_peer[peer.index()]);
        }
    }

    pub fn take(&mut self, peer: PeerIndex) -> EntityChanges {
        std::mem::take(&mut self.by_peer[peer.index()])
    }
}

/// An entity in this tick's world.
pub(super) struct Current<'a, T> {
    pub entities: &'a Entities<T>,
    pub slot: Slot,
    pub tenure: u64,
    pub now: u64,
}

impl<T> Current<'_, T> {
    pub fn state(&self) -> EntityState<T> {
        let table = &self.entities.table;
        let generation = table.lineages[self.slot].generation;
        let (added, relinked) = (generation.added, generation.relinked);
        let position = self.entities.position(self.slot);
        EntityState {
            entity: Entity { position, data: table.data(self.slot).clone() },
            identity: Identity { tenure: self.tenure, added, relinked },
            revision: self.now,
        }
    }

    fn changed_parts(&self) -> Parts {
        let this_tick = Ticks::between(self.now - 1, self.now);
        let change = self.entities.table.change_in(this_tick, self.slot);
        change.map_or(Parts::ALL, |change| change.parts)
    }
}

impl<T> Exports<T> {
    pub fn new() -> Self {
        let by_peer = std::iter::repeat_with(EntityChanges::default).take(MOST_PEERS).collect();
        Self {
            by_slot: Vec::new(),
            slots: SlotSet::default(),
            unsent: SlotSet::default(),
            outboxes: Outboxes { open: PeerSet::default(), by_peer },
            wanted_changes: Vec::new(),
            unencodable: 0,
        }
    }

    /// Finds each entity's slot anew, after a renumbering.
    pub fn renumber(&mut self, entities: &Entities<T>) {
        self.slots = SlotSet::default();
        self.unsent = SlotSet::default();
        for export in std::mem::take(&mut self.by_slot).into_iter().flatten() {
            match entities.slot_of(export.id) {
                Some(slot) => self.put(slot, export),
                None => self.end(&export),
            }
        }
    }

    fn put(&mut self, slot: Slot, export: Box<Export<T>>) {
        set_in_rare_column(&mut self.by_slot, slot, Some(export));
        self.slots.insert(slot);
    }

    fn take(&mut self, slot: Slot) -> Option<Box<Export<T>>> {
        let export = self.by_slot.get_mut(slot.index())?.take()?;
        self.slots.remove(slot);
        Some(export)
    }

    /// Takes out those whose payloads were refused, and may have been replaced since.
    pub fn take_unsent(&mut self, rewritten: &SlotSet) -> Vec<Slot> {
        let slots = Vec::from_iter(self.unsent.iter().filter(|&slot| rewritten.contains(slot)));
        for &slot in &slots {
            self.unsent.remove(slot);
        }
        slots
    }

    #[inline]
    pub fn has(&self, slot: Slot) -> bool {
        self.slots.contains(slot)
    }

    /// Who was last found to want it. The slot must have an export.
    pub fn wanters_of(&self, slot: Slot) -> Wanters {
        self.by_slot[slot].as_ref().expect("it is exported").wanters
    }

    /// For a root that has at most moved. The slot must have an export.
    #[inline]
    pub fn follow_move(&mut self, slot: Slot, to: Position) {
        let export = self.by_slot[slot].as_mut().expect("it is exported");
        export.send_move(to, export.wanters.peers(), &mut self.outboxes);
    }

    /// Tells all who have it that it has gone.
    pub fn withdraw(&mut self, slot: Slot) {
        if let Some(export) = self.take(slot) {
            self.end(&export);
        }
    }

    fn end(&mut self, &Export { id, wanters, .. }: &Export<T>) {
        self.outboxes.post(wanters.peers(), |outbox| outbox.gone.push(id));
        if !wanters.active.is_empty() {
            self.wanted_changes.push((id, false));
        }
    }

    /// Brings every peer up to date on one entity, which just `wanters` want now.
    pub fn update(&mut self, current: &Current<'_, T>, wanters: Wanters, codec: &Codec<T>) {
        if wanters.peers().is_empty() {
            self.withdraw(current.slot);
            return;
        }
        let id = current.entities.id(current.slot);
        let new_export =
            || Box::new(Export { id, state: current.state(), wanters: Wanters::default() });
        let mut export = self.take(current.slot).unwrap_or_else(new_export);
        let before = export.wanters;
        let staying = before.peers().intersection(wanters.peers());
        let coming = wanters.peers().without(staying);

        let outboxes = &mut self.outboxes;
        let is_encoded = export.send_changes(current, staying, codec, outboxes)
            && export.send_whole(coming, codec, outboxes);
        if !is_encoded {
            self.unencodable += 1;
            self.unsent.insert(current.slot);
            self.end(&export);
            return;
        }
        outboxes.post(before.peers().without(staying), |outbox| outbox.gone.push(id));
        export.wanters = wanters;
        if before.active.is_empty() != wanters.active.is_empty() {
            self.wanted_changes.push((id, before.active.is_empty()));
        }
        self.put(current.slot, export);
    }

    /// All that a peer wants.
    pub fn snapshot(&mut self, peer: PeerIndex, codec: &Codec<T>) -> Vec<WholeEntity> {
        let mut entities = Vec::new();
        for export in self.slots.iter().flat_map(|slot| &self.by_slot[slot]) {
            if !export.wanters.peers().contains(peer) {
                continue;
            }
            match export.state.encode(export.id, codec) {
                Some(whole) => entities.push(whole),
                None => self.unencodable += 1,
            }
        }
        entities
    }
}

impl<T> Export<T> {
    #[inline]
    fn send_move(&mut self, to: Position, peers: PeerSet, outboxes: &mut Outboxes) {
        let from = std::mem::replace(&mut self.state.entity.position, to);
        if from.bits() != to.bits() {
            outboxes.post(peers, |outbox| outbox.moves.push((self.id, to)));
        }
    }

    /// Returns false if the codec refuses its payload.
    fn send_changes(
        &mut self,
        current: &Current<'_, T>,
        peers: PeerSet,
        codec: &Codec<T>,
        outboxes: &mut Outboxes,
    ) -> bool {
        let id = self.id;
        let EntityState { entity, identity, .. } = current.state();
        // A child is seen where its root is, so its own position is never needed.
        if entity.parent().is_none() {
            self.send_move(entity.position, peers, outboxes);
        }
        let old_data = std::mem::replace(&mut self.state.entity.data, entity.data);
        let old_identity = std::mem::replace(&mut self.state.identity, identity);
        let data = &self.state.entity.data;

        let is_described = identity != old_identity
            || data.kind() != old_data.kind()
            || data.attributes() != old_data.attributes();
        if is_described {
            self.state.revision = current.now;
            outboxes.post(peers, |outbox| outbox.descriptions.push((id, self.state.description())));
        }
        if !data.shares_payload_with(&old_data) {
            self.state.revision = current.now;
            let Some(bytes) = codec.encode(data.payload()) else { return false };
            let is_same_life =
                identity.tenure == old_identity.tenure && identity.added == old_identity.added;
            let parts = if is_same_life { current.changed_parts() } else { Parts::ALL };
            outboxes.post(peers, |outbox| outbox.payloads.push((id, parts, bytes.clone())));
        }
        true
    }

    /// Returns false if the codec refuses its payload.
    fn send_whole(&self, peers: PeerSet, codec: &Codec<T>, outboxes: &mut Outboxes) -> bool {
        if peers.is_empty() {
            return true;
        }
        let Some(whole) = self.state.encode(self.id, codec) else { return false };
        outboxes.post(peers, |outbox| outbox.added.push(whole.clone()));
        true
    }
}
