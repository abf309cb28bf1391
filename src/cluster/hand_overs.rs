//! Hand-overs, from both ends.
//!
//! ```text
//! giver   hand_over ─► frozen, and offered ────────────────► delivered ─► a notice to every peer
//!                            │       └─► heir expires: in doubt ─┘ ▲
//!                            ▼                                     │ acknowledges the offer's tick
//! heir                    adopts, with the next tenure ────────────┘
//! ```
//!
//! The giver stops owning at the write, and never owns again unless it is offered the entity. The
//! heir adopts each offer once. So no id ever has two owners.

use std::collections::{BTreeMap, VecDeque};

use super::contents::Inheritance;
use super::expiring::Expiring;
use super::fragments::MOST_MESSAGE_BYTES;
use super::ghosts::Ghosts;
use super::peers::Peers;
use super::stats::{NodeStats, RefusalCause};
use super::wire::{self, Identity, Notice, Offer};
use crate::collections::{HashMap, Trim};
use crate::event::{Event, EventKind, Events};
use crate::id::{EntityId, NodeId};
use crate::ingest::GhostWriter;
use crate::model::{HandOverOutcome, Peer};
use crate::world::Entities;

/// A snapshot has all of an heir's open offers. If no message could carry them, they would cut this
/// node off from the heir for good.
const MOST_OPEN_BYTES: usize = MOST_MESSAGE_BYTES / 2;

struct OpenOffer {
    heir: Peer,
    offer: Offer,
    /// What it takes in a message.
    bytes: usize,
    /// If so its family has left this node's world.
    is_in_doubt: bool,
}

impl OpenOffer {
    fn members(&self) -> impl Iterator<Item = (EntityId, Identity)> {
        self.offer.members.iter().map(|(whole, _)| (whole.id, whole.description.identity))
    }

    fn announce(&self, root: EntityId, outcome: HandOverOutcome, events: &mut Events) {
        events.queue(EventKind::HandedOver, || Event::HandedOver {
            root,
            heir: self.heir.clone(),
            outcome,
            cargo: self.offer.cargo.to_vec(),
        });
    }
}

/// A member of an open offer.
#[derive(Clone, Copy)]
struct Frozen {
    root: EntityId,
    heir: NodeId,
    tenure: u64,
}

pub(super) struct HandOvers {
    lease: u64,
    /// Of the entities that this node has adopted and still owns. Any other of its own has 0.
    tenures: HashMap<EntityId, u64>,
    /// By root.
    open: BTreeMap<EntityId, OpenOffer>,
    /// The bytes of those, by heir.
    open_bytes: HashMap<NodeId, usize>,
    frozen: HashMap<EntityId, Frozen>,
    /// Those of the last two leases, each with its tick, the oldest first.
    notices: VecDeque<(u64, Notice)>,
    /// The ids whose offers are closed, and that users may not write yet.
    barred: Expiring<()>,
    /// The ids that have changed hands, which their slots do not show.
    pub transferred: Vec<EntityId>,
    /// The roots that have come into doubt or out of it, in order.
    pub doubt_changes: Vec<(EntityId, bool)>,
}

/// What a hand-over changes in the rest of the node.
pub(super) struct Effects<'a, 'w, T, C> {
    pub ghosts: &'a mut Ghosts,
    pub writer: &'a mut GhostWriter<'w, T, C>,
    pub entities: &'a Entities<T>,
    pub events: &'a mut Events,
    pub now: u64,
}

impl HandOvers {
    pub fn new(lease: u64) -> Self {
        Self {
            lease,
            tenures: HashMap::default(),
            open: BTreeMap::new(),
            open_bytes: HashMap::default(),
            frozen: HashMap::default(),
            notices: VecDeque::new(),
            barred: Expiring::new(2 * lease),
            transferred: Vec::new(),
            doubt_changes: Vec::new(),
        }
    }

    /// `None` unless it is in this node's world, and was adopted or is being offered.
    pub fn tenure(&self, id: EntityId) -> Option<u64> {
        match self.frozen.get(&id) {
            Some(frozen) if self.open[&frozen.root].is_in_doubt => None,
            Some(frozen) => Some(frozen.tenure),
            None => self.tenures.get(&id).copied(),
        }
    }

    /// Whom it is being offered to.
    pub fn heir_of(&self, id: EntityId) -> Option<NodeId> {
        self.frozen.get(&id).map(|frozen| frozen.heir)
    }

    /// The frozen entities that are still in the world.
    pub fn shown_count(&self) -> usize {
        let shown = self.open.values().filter(|open| !open.is_in_doubt);
        shown.map(|open| open.offer.members.len()).sum()
    }

    /// For an entity that has been removed.
    pub fn forget_tenure(&mut self, id: EntityId) {
        self.tenures.remove(&id);
        self.tenures.trim();
    }

    pub fn open(&mut self, root: EntityId, heir: Peer, offer: Offer) -> Result<(), RefusalCause> {
        let bytes = wire::size_of(&offer);
        let open_bytes = self.open_bytes.get(&heir.id()).unwrap_or(&0) + bytes;
        if open_bytes > MOST_OPEN_BYTES {
            return Err(RefusalCause::Oversized);
        }
        self.open_bytes.insert(heir.id(), open_bytes);
        let open = OpenOffer { heir, offer, bytes, is_in_doubt: false };
        for (id, Identity { tenure, .. }) in open.members() {
            self.forget_tenure(id);
            self.frozen.insert(id, Frozen { root, heir: open.heir.id(), tenure });
            self.transferred.push(id);
        }
        self.open.insert(root, open);
        Ok(())
    }

    /// Those that were made from the tick `since` on.
    pub fn offers_to(&self, heir: NodeId, since: u64) -> Vec<Offer> {
        let offers =
            self.open.values().filter(|open| open.heir.id() == heir).map(|open| &open.offer);
        offers.filter(|offer| offer.made_at >= since).cloned().collect()
    }

    /// Those that were made from the tick `since` on.
    pub fn notices(&self, since: u64) -> Vec<Notice> {
        let first = self.notices.partition_point(|(made_at, _)| *made_at < since);
        self.notices.range(first..).map(|(_, notice)| notice.clone()).collect()
    }

    /// Returns the ids that users may write again.
    pub fn pass_time(&mut self, now: u64) -> Vec<EntityId> {
        let stale = self.notices.partition_point(|(made_at, _)| now - made_at >= 2 * self.lease);
        self.notices.drain(..stale);
        self.notices.trim();
        self.barred.expire(now)
    }

    /// Closes each offer that its heir is known to have taken, and doubts those to an expired one.
    pub fn settle<T, C: Clone>(&mut self, peers: &Peers<T>, effects: &mut Effects<'_, '_, T, C>) {
        let mut delivered = Vec::new();
        // A later tenure proves it too, and may come by way of another node.
        for id in &effects.ghosts.undecided {
            let Some(frozen) = self.frozen.get(id) else { continue };
            let mut claims = peers.known.values().filter_map(|state| state.claims.get(*id));
            if claims.any(|claim| claim.state.identity.tenure > frozen.tenure) {
                delivered.push(frozen.root);
            }
        }
        for (&root, open) in &self.open {
            let heir = peers.live(open.heir.id());
            if heir.is_some_and(|heir| heir.acknowledged >= open.offer.made_at) {
                delivered.push(root);
            }
        }
        for root in delivered {
            self.deliver(root, effects);
        }

        let is_unanswered =
            |open: &OpenOffer| !open.is_in_doubt && peers.live(open.heir.id()).is_none();
        let unanswered = self.open.iter().filter(|(_, open)| is_unanswered(open));
        for root in Vec::from_iter(unanswered.map(|(&root, _)| root)) {
            self.doubt(root, effects);
        }
    }

    /// It ignores an offer that is in doubt already.
    fn doubt<T, C: Clone>(&mut self, root: EntityId, effects: &mut Effects<'_, '_, T, C>) {
        let Some(open) = self.open.get_mut(&root).filter(|open| !open.is_in_doubt) else { return };
        open.is_in_doubt = true;
        for (id, Identity { tenure, .. }) in open.members() {
            effects.writer.remove(id, effects.entities.slot_of(id));
            effects.ghosts.raise_floor(id, tenure.saturating_add(1), effects.now);
        }
        open.announce(root, HandOverOutcome::InDoubt, effects.events);
        self.doubt_changes.push((root, true));
    }

    fn deliver<T, C>(&mut self, root: EntityId, effects: &mut Effects<'_, '_, T, C>) {
        let Some(open) = self.close(root, effects) else { return };
        let next_tenures = open.members().map(|(id, old)| (id, old.tenure.saturating_add(1)));
        let notice = Notice { heir: open.heir.id(), members: next_tenures.collect() };
        effects.ghosts.hear_notice(&notice, effects.now);
        self.notices.push_back((effects.now, notice));
        if !open.is_in_doubt {
            for (id, identity) in open.members() {
                effects.ghosts.keep_given(id, identity);
            }
        }
        open.announce(root, HandOverOutcome::Delivered, effects.events);
    }

    /// It ignores an offer that is not in doubt.
    pub fn abandon<T, C>(&mut self, root: EntityId, effects: &mut Effects<'_, '_, T, C>) {
        if self.open.get(&root).is_some_and(|open| open.is_in_doubt) {
            self.close(root, effects);
        }
    }

    fn close<T, C>(
        &mut self,
        root: EntityId,
        effects: &mut Effects<'_, '_, T, C>,
    ) -> Option<OpenOffer> {
        let open = self.open.remove(&root)?;
        let open_bytes = self.open_bytes.remove(&open.heir.id()).unwrap_or(0) - open.bytes;
        if open_bytes > 0 {
            self.open_bytes.insert(open.heir.id(), open_bytes);
        }
        for (id, Identity { tenure, .. }) in open.members() {
            self.frozen.remove(&id);
            self.barred.set(id, (), effects.now);
            self.transferred.push(id);
            effects.ghosts.raise_floor(id, tenure.saturating_add(1), effects.now);
        }
        self.frozen.trim();
        if open.is_in_doubt {
            self.doubt_changes.push((root, false));
        }
        Some(open)
    }

    /// Closes the offer of an entity that is being given back with this tenure.
    fn close_for_return<T, C: Clone>(
        &mut self,
        frozen: Frozen,
        tenure: u64,
        effects: &mut Effects<'_, '_, T, C>,
    ) {
        if tenure > frozen.tenure {
            // It has come by way of other nodes, before its first heir has been heard from.
            self.deliver(frozen.root, effects);
        } else {
            // Its heir has crashed, and has spawned it again.
            self.doubt(frozen.root, effects);
            self.close(frozen.root, effects);
        }
    }

    /// `inheritance` must be one that this node has not been offered before.
    pub fn adopt<T, C: Clone>(
        &mut self,
        giver: &Peer,
        inheritance: &Inheritance<T>,
        effects: &mut Effects<'_, '_, T, C>,
        stats: &mut NodeStats,
    ) {
        let mut members = Vec::new();
        for &(id, ref state, is_attached) in &inheritance.members {
            if let Some(&frozen) = self.frozen.get(&id) {
                self.close_for_return(frozen, state.identity.tenure, effects);
            }
            if effects.writer.holds(id) && !effects.ghosts.has(id) {
                stats.count(RefusalCause::DuplicateId);
                continue;
            }
            effects.writer.adopt(id, &state.entity, is_attached, effects.entities.slot_of(id));
            // The floor is the higher only for an id that a restarted node has spawned again.
            let tenure = state.identity.tenure.saturating_add(1).max(effects.ghosts.floor(id));
            effects.ghosts.forget_adopted(id);
            effects.ghosts.raise_floor(id, tenure, effects.now);
            self.tenures.insert(id, tenure);
            self.barred.remove(id);
            self.transferred.push(id);
            members.push(id);
        }
        if members.is_empty() {
            return;
        }
        effects.events.queue(EventKind::Adopted, || Event::Adopted {
            root: inheritance.members[0].0,
            members,
            giver: giver.clone(),
            cargo: inheritance.cargo.clone(),
        });
    }
}
