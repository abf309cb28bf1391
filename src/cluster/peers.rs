//! The other nodes that this one knows of.
//!
//! A node is known from its first beacon or message, and is *live* from its first snapshot. One
//! that acknowledges nothing for a lease is forgotten, and starts afresh if it is heard again.

use std::collections::BTreeMap;

use super::claims::Claims;
use super::demand::WantChange;
use super::fragments::Assembly;
use super::peer_set::{PeerIndex, PeerSet};
use super::stats::RefusalCause;
use super::stream::{Inbound, Outbound};
use super::want::{Scope, Want};
use super::wire::WantChanges;
use crate::collections::{HashMap, HashSet, Trim};
use crate::id::NodeId;
use crate::model::Peer;

pub(super) struct PeerState<T> {
    pub index: PeerIndex,
    /// `None` until it is live.
    pub peer: Option<Peer>,
    pub inbound: Inbound,
    pub outbound: Outbound,
    pub assembly: Assembly,
    /// The last tick of ours that it has applied, by the messages of its own that we have applied.
    /// So it has our wants of that tick, and `claims` are its answer to them.
    pub acknowledged: u64,
    /// The tick in which it became known, or live. It has a lease from then to acknowledge one.
    pub since: u64,
    pub claims: Claims<T>,
    wants: HashSet<Want>,
}

impl<T> PeerState<T> {
    /// The ticks of ours that it has yet to acknowledge.
    pub fn lag(&self, now: u64) -> u64 {
        now.saturating_sub(self.acknowledged.max(self.since))
    }

    /// Lists in `changes` each want that begins or ends.
    pub fn apply_wants(
        &mut self,
        wants: WantChanges,
        is_snapshot: bool,
        changes: &mut Vec<WantChange>,
    ) {
        let to_want = |(scope, is_active): (Scope, bool)| Want { scope, is_active };
        let mut removed = Vec::from_iter(wants.removed.into_iter().map(to_want));
        if is_snapshot {
            let all = HashSet::from_iter(wants.added.iter().copied().map(to_want));
            removed = self.wants.difference(&all).copied().collect();
        }
        for want in wants.added.into_iter().map(to_want) {
            if self.wants.insert(want) {
                changes.push(WantChange { want, peer: self.index, is_wanted: true });
            }
        }
        for want in removed {
            if self.wants.remove(&want) {
                changes.push(WantChange { want, peer: self.index, is_wanted: false });
            }
        }
        self.wants.trim();
    }
}

pub(super) struct Peers<T> {
    pub known: BTreeMap<NodeId, PeerState<T>>,
    indexes: PeerSet,
    /// The tick of the last message that was applied from each node that is forgotten. It is kept
    /// for good, because that node may offer again what this one has adopted, however late.
    last_applied: HashMap<NodeId, u64>,
}

impl<T> Default for Peers<T> {
    fn default() -> Self {
        Self {
            known: BTreeMap::new(),
            indexes: PeerSet::default(),
            last_applied: HashMap::default(),
        }
    }
}

impl<T> Peers<T> {
    /// Makes a node known, unless it is already.
    pub fn meet(&mut self, id: NodeId, now: u64) -> Result<&mut PeerState<T>, RefusalCause> {
        if !self.known.contains_key(&id) {
            let index = self.indexes.first_missing().ok_or(RefusalCause::NoRoom)?;
            self.indexes.set(index, true);
            let applied = self.last_applied.remove(&id).unwrap_or(0);
            let state = PeerState {
                index,
                peer: None,
                inbound: Inbound::new(now, applied),
                outbound: Outbound::default(),
                assembly: Assembly::default(),
                acknowledged: 0,
                since: now,
                claims: Claims::default(),
                wants: HashSet::default(),
            };
            self.known.insert(id, state);
        }
        Ok(self.known.get_mut(&id).expect("it is known now"))
    }

    /// Forgets and returns those whose lag is over `lease`. Their wants end.
    pub fn expire(
        &mut self,
        now: u64,
        lease: u64,
        wants: &mut Vec<WantChange>,
    ) -> Vec<PeerState<T>> {
        let lagging = self.known.iter().filter(|(_, state)| state.lag(now) > lease);
        let mut expired = Vec::new();
        for id in Vec::from_iter(lagging.map(|(&id, _)| id)) {
            let mut state = self.known.remove(&id).expect("it was just listed");
            self.indexes.set(state.index, false);
            if state.inbound.applied > 0 {
                self.last_applied.insert(id, state.inbound.applied);
            }
            state.apply_wants(WantChanges::default(), true, wants);
            expired.push(state);
        }
        expired
    }

    /// `None` unless it is live.
    pub fn live(&self, id: NodeId) -> Option<&PeerState<T>> {
        self.known.get(&id).filter(|state| state.peer.is_some())
    }

    /// Whether it was live once, and has not been heard from since it expired.
    pub fn has_expired(&self, id: NodeId) -> bool {
        self.last_applied.contains_key(&id)
    }

    /// In id order.
    pub fn all_live(&self) -> impl Iterator<Item = (&Peer, &PeerState<T>)> {
        self.known.values().filter_map(|state| Some((state.peer.as_ref()?, state)))
    }
}
