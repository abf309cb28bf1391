//! Decides which claim to each id is shown as a ghost, and keeps a hand-over from being seen.
//!
//! The claim with the highest tenure is shown, and none with a lower tenure than one that has been.
//! A ghost whose claim has gone *lingers* if a notice says that an heir has it, since the heir's own
//! claim may be on its way.

use super::claims::Claim;
use super::expiring::Expiring;
use super::peers::Peers;
use super::stats::{NodeStats, RefusalCause};
use super::wire::{Identity, Notice};
use crate::collections::{HashMap, HashSet, Trim};
use crate::id::{EntityId, NodeId};
use crate::ingest::{Continuity, GhostWriter, NotAdded};
use crate::model::Peer;
use crate::world::Entities;

#[derive(Clone, Copy)]
struct Ghost {
    /// Whose claim it was made from. `None` if it is what this node had when it gave it away.
    source: Option<NodeId>,
    identity: Identity,
}

/// The latest hand-over of an id that this node has heard of.
#[derive(Clone, Copy)]
struct Succession {
    heir: NodeId,
    tenure: u64,
}

pub(super) struct Ghosts {
    lease: u64,
    shown: HashMap<EntityId, Ghost>,
    /// The ids that must be decided again.
    pub undecided: HashSet<EntityId>,
    /// The tick since which each has had no claim.
    lingering: HashMap<EntityId, u64>,
    successions: Expiring<Succession>,
    /// The lowest tenure that may be shown, for ids that have lately been here with a higher one
    /// than 0. A giver sends its old copy for at most a lease.
    floors: Expiring<u64>,
    /// Those with a claim that cannot be shown, and any refusal that was counted for it. They are
    /// tried again once a lease, since what stands in the way may have gone.
    blocked: HashMap<EntityId, Option<RefusalCause>>,
}

/// What deciding needs of the rest of the node.
pub(super) struct Deciding<'a, 'w, T, C> {
    pub peers: &'a mut Peers<T>,
    pub writer: &'a mut GhostWriter<'w, T, C>,
    pub entities: &'a Entities<T>,
    pub stats: &'a mut NodeStats,
    pub now: u64,
}

impl Ghosts {
    pub fn new(lease: u64) -> Self {
        Self {
            lease,
            shown: HashMap::default(),
            undecided: HashSet::default(),
            lingering: HashMap::default(),
            successions: Expiring::new(2 * lease),
            floors: Expiring::new(2 * lease),
            blocked: HashMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.shown.len()
    }

    pub fn has(&self, id: EntityId) -> bool {
        self.shown.contains_key(&id)
    }

    pub fn hear_notice(&mut self, notice: &Notice, now: u64) {
        for &(id, tenure) in &notice.members {
            if self.successions.get(id).is_none_or(|(known, _)| known.tenure < tenure) {
                self.successions.set(id, Succession { heir: notice.heir, tenure }, now);
            }
        }
    }

    pub fn raise_floor(&mut self, id: EntityId, tenure: u64, now: u64) {
        // A higher floor is not renewed, or an id that was spawned again would never get past it.
        if tenure > 0 && tenure >= self.floor(id) {
            self.floors.set(id, tenure, now);
        }
    }

    pub fn floor(&self, id: EntityId) -> u64 {
        self.floors.get(id).map_or(0, |(floor, _)| floor)
    }

    /// Takes charge of this node's frozen copy of an entity, whose heir now has it.
    pub fn keep_given(&mut self, id: EntityId, identity: Identity) {
        self.shown.insert(id, Ghost { source: None, identity });
        self.undecided.insert(id);
    }

    /// For an id that has become this node's own.
    pub fn forget_adopted(&mut self, id: EntityId) {
        self.shown.remove(&id);
        self.undecided.insert(id);
    }

    /// Adds to `undecided` the ids that time alone may have changed.
    pub fn pass_time(&mut self, now: u64) {
        self.successions.expire(now);
        self.floors.expire(now);
        self.undecided.extend(self.lingering.keys());
        if now.is_multiple_of(self.lease) {
            self.undecided.extend(self.blocked.keys());
        }
    }

    /// Makes the ghost of each undecided id what the claims now call for. `own_tenure` gives the
    /// tenure of an id that this node has adopted or is offering.
    pub fn decide<T, C: Clone>(
        &mut self,
        mut node: Deciding<'_, '_, T, C>,
        own_tenure: impl Fn(EntityId) -> Option<u64>,
    ) {
        for id in std::mem::take(&mut self.undecided) {
            let shown = self.shown.get(&id).copied();
            let floor = self.floor(id).max(shown.map_or(0, |ghost| ghost.identity.tenure));
            // What is no newer than this node's own is a giver's old copy.
            let past_own = own_tenure(id).map_or(0, |tenure| tenure.saturating_add(1));
            let choice = choose(id, floor.max(past_own), shown, node.peers);

            let mut refusal = choice.has_rival.then_some(RefusalCause::DuplicateId);
            let mut source = None;
            match choice.best {
                Some((owner, claim)) => match self.show(id, owner, claim, node.writer) {
                    Ok(()) => source = Some(owner.id()),
                    Err(cause) => refusal = Some(cause),
                },
                None if self.is_awaited(id, node.peers, node.now) => {
                    self.lingering.entry(id).or_insert(node.now);
                }
                None => self.remove(id, &mut node),
            }
            let is_claimed = mark_claims(id, source, node.peers);
            let is_blocked = refusal.is_some() || is_claimed && source.is_none();
            self.note_blocked(id, is_blocked, refusal, node.stats);
        }
        self.shown.trim();
        self.lingering.trim();
        self.blocked.trim();
    }

    fn show<T, C: Clone>(
        &mut self,
        id: EntityId,
        owner: &Peer,
        claim: &Claim<T>,
        writer: &mut GhostWriter<'_, T, C>,
    ) -> Result<(), RefusalCause> {
        let identity = claim.state.identity;
        let entity = &claim.state.entity;
        match self.shown.get(&id) {
            Some(old) => {
                // Across a hand-over it is the same entity, whatever generation the heir gave it.
                let is_same_tenure = old.identity.tenure == identity.tenure;
                let continuity = Continuity {
                    is_replaced: is_same_tenure && old.identity.added != identity.added,
                    is_reparented: is_same_tenure && old.identity.relinked != identity.relinked,
                    has_known_parts: claim.is_shown,
                };
                writer.update(id, entity, owner, continuity);
            }
            None => writer.add(id, entity, owner).map_err(|cause| match cause {
                NotAdded::Exists => RefusalCause::DuplicateId,
                NotAdded::NoRoom => RefusalCause::NoRoom,
            })?,
        }
        self.shown.insert(id, Ghost { source: Some(owner.id()), identity });
        self.lingering.remove(&id);
        Ok(())
    }

    /// Whether it has a ghost, and an heir may yet claim it.
    fn is_awaited<T>(&self, id: EntityId, peers: &Peers<T>, now: u64) -> bool {
        let Some(ghost) = self.shown.get(&id) else { return false };
        let Some((succession, heard_at)) = self.successions.get(id) else { return false };
        let since = self.lingering.get(&id).copied().unwrap_or(now).max(heard_at);
        // An heir who has applied a message that this node sent after the notice had the entity by
        // then. So it would have claimed it, if it were still there and wanted.
        let has_answered =
            peers.live(succession.heir).is_some_and(|heir| heir.acknowledged >= since);
        let is_silent = peers.has_expired(succession.heir) || now - heard_at >= self.lease;
        succession.tenure > ghost.identity.tenure && !has_answered && !is_silent
    }

    fn remove<T, C: Clone>(&mut self, id: EntityId, node: &mut Deciding<'_, '_, T, C>) {
        self.lingering.remove(&id);
        if let Some(ghost) = self.shown.remove(&id) {
            node.writer.remove(id, node.entities.slot_of(id));
            self.raise_floor(id, ghost.identity.tenure, node.now);
        }
    }

    /// A refusal is counted once, however often it is tried again.
    fn note_blocked(
        &mut self,
        id: EntityId,
        is_blocked: bool,
        refusal: Option<RefusalCause>,
        stats: &mut NodeStats,
    ) {
        if !is_blocked {
            self.blocked.remove(&id);
            return;
        }
        let counted = self.blocked.insert(id, refusal).flatten();
        if let Some(cause) = refusal
            && counted != refusal
        {
            stats.count(cause);
        }
    }
}

struct Choice<'a, T> {
    best: Option<(&'a Peer, &'a Claim<T>)>,
    /// Whether another peer claims the same tenure, and so has spawned the same id.
    has_rival: bool,
}

/// Of two rivals, it keeps the one that is shown.
fn choose<T>(id: EntityId, floor: u64, shown: Option<Ghost>, peers: &Peers<T>) -> Choice<'_, T> {
    let tenure = |claim: &Claim<T>| claim.state.identity.tenure;
    let claims = || {
        let all = peers.all_live().filter_map(|(peer, state)| Some((peer, state.claims.get(id)?)));
        all.filter(|(_, claim)| tenure(claim) >= floor)
    };
    let source = shown.and_then(|ghost| ghost.source);
    let best = claims().max_by_key(|(peer, claim)| (tenure(claim), Some(peer.id()) == source));
    let highest = best.map(|(_, claim)| tenure(claim));
    let has_rival = claims().filter(|(_, claim)| Some(tenure(claim)) == highest).count() > 1;
    Choice { best, has_rival }
}

/// Tells each claim to `id` whether it is the one that is shown. Returns whether there is any.
fn mark_claims<T>(id: EntityId, source: Option<NodeId>, peers: &mut Peers<T>) -> bool {
    let mut is_claimed = false;
    for (&peer, state) in &mut peers.known {
        if let Some(claim) = state.claims.get_mut(id) {
            claim.is_shown = Some(peer) == source;
            claim.has_new_payload = false;
            is_claimed = true;
        }
    }
    is_claimed
}
