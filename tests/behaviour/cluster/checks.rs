//! The promises of several servers in `docs/promises.md`, as checks of a run. Each names its own.

use purview::cluster::{NodeId, RefusalCause};
use purview::*;

use super::run::{Holder, Run, Tracked, VIEW_DISTANCE, is_stamp, stamp_of};
use crate::support::Change;

/// Whether they differ in nothing that a node is told of a ghost. A child's position is not told.
pub fn are_alike(a: &Entity<u32>, b: &Entity<u32>) -> bool {
    let place = |entity: &Entity<u32>| entity.parent().ok_or(entity.position());
    (a.data(), place(a), a.kind(), a.scene()) == (b.data(), place(b), b.kind(), b.scene())
        && (a.owner(), a.is_owner_only(), a.audience())
            == (b.owner(), b.is_owner_only(), b.audience())
        && (a.is_always_visible(), a.revealed_groups())
            == (b.is_always_visible(), b.revealed_groups())
        && (a.range(), a.boost(), a.radius()) == (b.range(), b.boost(), b.radius())
        && (a.body(), a.sensed_range(), a.spotter()) == (b.body(), b.sensed_range(), b.spotter())
        && a.parts_for_owner().eq(b.parts_for_owner())
        && a.parts_for_groups().eq(b.parts_for_groups())
}

impl Tracked {
    fn state_in(&self, round: u64) -> Option<&Entity<u32>> {
        self.states.iter().rfind(|(written, _)| *written <= round)?.1.as_ref()
    }

    fn has_changed_hands_since(&self, round: u64) -> bool {
        matches!(self.holder, Holder::InFlight { .. }) || self.transfers.last() >= Some(&round)
    }
}

/// All that promise 1 compares of one entry.
#[derive(Debug, PartialEq)]
struct Entry {
    id: EntityId,
    position: Position,
    payload: u32,
    distance: f32,
    priority: f32,
    parent: Option<EntityId>,
    readable: Parts,
}

fn entries(view: &View<u32>) -> Vec<Entry> {
    let entry = |seen: Seen<'_, u32>| Entry {
        id: seen.id(),
        position: seen.position(),
        payload: *seen.data(),
        distance: seen.distance(),
        priority: seen.priority(),
        parent: seen.parent(),
        readable: seen.readable_parts(),
    };
    view.iter().map(entry).collect()
}

impl Run {
    /// Call it when a node has just ticked.
    pub fn check_server(&mut self, node: NodeId) {
        let mut ghosts = 0;
        let ids =
            Vec::from_iter(self.servers[&node].resolver.world().entities().map(|own| own.id()));
        for id in ids {
            let manager = &self.servers[&node].manager;
            let entity = manager.entity(id).unwrap();
            let owner = manager.owning_peer(id).map(|peer| peer.id());
            ghosts += usize::from(owner.is_some());
            if is_stamp(id) {
                continue;
            }
            self.check_state_is_real_and_not_older(node, id, &entity);
            match owner {
                Some(owner) => self.check_order(node, owner, id, &entity),
                // Local play goes on, whatever becomes of the links.
                None => assert_eq!(entity.position(), self.single.entity(id).unwrap().position()),
            }
        }
        assert_eq!(self.servers[&node].node.stats().ghosts(), ghosts);
        self.check_overrides(node);
        self.check_counts(node);
    }

    /// Promise 5: a payload never comes without its restrictions. Promise 6: it never goes back.
    fn check_state_is_real_and_not_older(
        &mut self,
        node: NodeId,
        id: EntityId,
        entity: &Entity<u32>,
    ) {
        let tracked = &self.entities[&id];
        let newest = self.servers.get_mut(&node).unwrap().newest_states.entry(id).or_default();
        if self.expiries > 0 {
            *newest = 0;
        } else {
            assert_ne!(tracked.holder, Holder::Gone(Some(node)), "{node} has {id} again");
        }
        let is_it = |(_, state): &(u64, Option<_>)| {
            state.as_ref().is_some_and(|state| are_alike(state, entity))
        };
        match tracked.states[*newest..].iter().position(is_it) {
            Some(steps) => *newest += steps,
            None if tracked.states.iter().any(is_it) => panic!("{id} has gone back on {node}"),
            None => panic!("{node} has a state that {id} never had: {entity:?}"),
        }
    }

    /// Promise 4: all the ghosts of one owner are of the same tick of its, which its stamp tells.
    fn check_order(&self, node: NodeId, owner: NodeId, id: EntityId, ghost: &Entity<u32>) {
        let tracked = &self.entities[&id];
        if tracked.has_changed_hands_since(self.round.saturating_sub(8 * self.settings.lease)) {
            return;
        }
        let stamp = self.servers[&node].manager.entity(stamp_of(owner));
        let round = *stamp.unwrap_or_else(|| panic!("{node} has {id} but not its owner")).data();
        let is_of_that_round =
            tracked.state_in(round.into()).is_some_and(|state| are_alike(state, ghost));
        assert!(is_of_that_round, "{node} has round {round} of {owner}, but not of {id}");
    }

    /// Promise 5: a `hide` lasts while its ghost comes and goes.
    fn check_overrides(&self, node: NodeId) {
        for (&player, seat) in self.players.iter().filter(|(_, seat)| seat.node == node) {
            if !self.single.player(player).unwrap().is_seeing_all() {
                let view = seat.client.viewer.view();
                let leaked = seat.hidden.iter().find(|&&id| view.contains(id));
                assert_eq!(leaked, None, "{player} sees what it hides");
            }
        }
    }

    /// Promises 10 and 11: each spoiled fragment is counted by its cause, and each dropped one.
    fn check_counts(&self, node: NodeId) {
        use RefusalCause::*;
        let stats = self.servers[&node].node.stats();
        let wires = self.network.wires();
        for cause in [Malformed, Oversized, ForeignVersion, ForeignSettings, DuplicateId, NoRoom] {
            let spoiled = wires.spoiled.get(&(node, cause)).copied().unwrap_or(0);
            assert_eq!(stats.refusals(cause), spoiled, "{cause:?} on {node}");
        }
        assert_eq!(stats.dropped_fragments(), wires.overflows[&node]);
    }

    /// Promise 7: just one node accepts a write, and each that has a ghost names an owner.
    pub fn check_one_owner(&mut self) {
        for (&id, tracked) in &self.entities {
            for (&node, server) in &self.servers {
                let Some(entity) = server.manager.entity(id) else {
                    assert_ne!(tracked.holder, Holder::Owner(node), "{id} is missing");
                    continue;
                };
                // A move to where it is changes nothing.
                let written = server.manager.move_entity(id, entity.position());
                assert_eq!(
                    written.is_ok(),
                    tracked.holder == Holder::Owner(node),
                    "{id} on {node}"
                );
                if let Err(error) = written {
                    let owner = server.manager.owning_peer(id).unwrap();
                    assert_eq!(error.kind(), ErrorKind::NotOwner);
                    assert_eq!(error.to_string(), format!("{id} belongs to {owner}"));
                }
            }
        }
    }

    /// Promise 8: its ghosts have all gone in the tick that it expired, but for what it gave away.
    pub fn check_expired(&self, node: NodeId, peer: NodeId) {
        let server = &self.servers[&node];
        for entity in server.resolver.world().entities() {
            let id = entity.id();
            let was_handed_over =
                self.entities.get(&id).is_some_and(|own| !own.transfers.is_empty());
            let is_its = server.manager.owning_peer(id).is_some_and(|owner| owner.id() == peer);
            assert!(!is_its || was_handed_over, "{node} keeps {id} of {peer}");
        }
    }

    /// Promise 2: every node has each peer's writes of two rounds ago.
    pub fn check_lag(&self, stamps_two_rounds_ago: &[(EntityId, u32)]) {
        for (node, server) in &self.servers {
            for &(stamp, round) in stamps_two_rounds_ago {
                let has = server.manager.entity(stamp).map(|stamp| *stamp.data());
                assert!(has >= Some(round), "{node} has round {has:?} of {stamp}, not {round}");
            }
        }
    }

    pub fn stamps(&self) -> Vec<(EntityId, u32)> {
        let stamps = self.servers.keys().map(|&node| stamp_of(node));
        stamps.map(|stamp| (stamp, *self.single.entity(stamp).unwrap().data())).collect()
    }

    /// Applies each client's deltas, which must be consistent, and returns their exits and enters.
    pub fn read_deltas(&mut self) -> Vec<(PlayerId, Change)> {
        let mut changes = Vec::new();
        for (&player, seat) in &mut self.players {
            changes.extend(seat.client.read().into_iter().map(|change| (player, change)));
        }
        changes
    }

    /// Promise 1, for the players who are chosen. Returns how many ghosts they see.
    pub fn check_equal(&self, is_chosen: impl Fn(&Player) -> bool) -> usize {
        let mut ghosts = 0;
        for (&id, seat) in &self.players {
            let player = self.single.player(id).unwrap();
            if !is_chosen(&player) {
                continue;
            }
            let mut view = entries(&seat.client.viewer.view());
            let mut expected = entries(&self.single.visible_entities(id).unwrap());
            if self.settings.hysteresis > 0.0 {
                view.retain(|entry| !self.is_in_band(&player, entry));
                expected.retain(|entry| !self.is_in_band(&player, entry));
            }
            assert_eq!(view, expected, "{id} on {} in round {}", seat.node, self.round);
            let manager = &self.servers[&seat.node].manager;
            ghosts += view.iter().filter(|entry| manager.owning_peer(entry.id).is_some()).count();
        }
        ghosts
    }

    /// Promise 1 for queries, which find even the ghosts that no player sees.
    pub fn check_no_ghost_is_stale(&self) {
        for (node, server) in &self.servers {
            for id in server.resolver.world().entities().map(|entity| entity.id()) {
                let here = server.manager.entity(id).unwrap();
                let is_current = self.single.entity(id).is_some_and(|own| are_alike(&own, &here));
                assert!(is_current, "{node} has a stale {id}");
            }
        }
    }

    fn is_in_band(&self, player: &Player, entry: &Entry) -> bool {
        let line = std::iter::successors(self.single.entity(entry.id), |child| {
            self.single.entity(child.parent()?)
        });
        let own_range = line.take(9).last().and_then(|root| root.range());
        let range = own_range.or(player.view_distance()).unwrap_or(VIEW_DISTANCE);
        entry.distance > range && entry.distance - self.settings.hysteresis <= range
    }

    pub fn entity_bytes(&self) -> u64 {
        self.servers.values().map(|server| server.node.stats().sent_entity_bytes()).sum()
    }
}
