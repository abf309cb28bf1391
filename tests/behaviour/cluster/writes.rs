//! Random writes, each of which goes to one node and to the single manager.

use std::collections::BTreeSet;

use fastrand::Rng;
use purview::cluster::NodeId;
use purview::*;

use super::run::{Holder, Run, Seat, Tracked, stamp_of};
use crate::support::Client;

pub fn pick<V>(rng: &mut Rng, choices: impl IntoIterator<Item = V>) -> Option<V> {
    let choices = Vec::from_iter(choices);
    rng.choice(choices)
}

impl Run {
    fn next_serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn chance(&mut self, chance: f32) -> bool {
        self.rng.f32() < chance
    }

    fn point(&mut self) -> [f32; 3] {
        let [x, y] = [(); 2].map(|()| (self.rng.f32() * self.settings.side).round());
        [x, y, if self.chance(0.2) { self.rng.i8(-25..25).into() } else { 0.0 }]
    }

    fn group(&mut self) -> GroupId {
        GroupId(self.rng.u64(..4))
    }

    fn scene(&mut self) -> SceneId {
        SceneId(self.rng.u64(..2))
    }

    fn sight(&mut self) -> Sight {
        let sight = Sight::new().reach([1.0; 3]).offset([0.0, 0.0, 1.0]);
        if self.chance(0.4) { sight.cone([1.0, 0.5, 0.0], 200.0, 3.0) } else { sight }
    }

    pub fn any_node(&mut self) -> NodeId {
        pick(&mut self.rng, self.servers.keys().copied()).unwrap()
    }

    fn any_entity(&mut self) -> EntityId {
        let live = self.entities.iter().filter(|(_, own)| !matches!(own.holder, Holder::Gone(_)));
        pick(&mut self.rng, live.map(|(&id, _)| id)).unwrap_or(EntityId(0))
    }

    fn owned_by(&self, node: NodeId) -> Vec<EntityId> {
        let owned = self.entities.iter().filter(|(_, own)| own.holder == Holder::Owner(node));
        owned.map(|(&id, _)| id).collect()
    }

    /// The low ids are picked most, so that they are handed on, written and removed in quick turns.
    fn any_owned(&mut self) -> Option<(NodeId, EntityId)> {
        let owned = self.entities.iter().filter_map(|(&id, tracked)| match tracked.holder {
            Holder::Owner(node) => Some((node, id)),
            _ => None,
        });
        let most = if self.rng.bool() { 4 } else { usize::MAX };
        pick(&mut self.rng, owned.take(most))
    }

    /// Makes one write on `node` and on the single manager, which must agree on whether it is valid.
    fn write(&mut self, node: NodeId, write: impl Fn(&InterestManager<u32>) -> Result<()>) {
        let manager = &self.servers[&node].manager;
        assert_eq!(write(manager), write(&self.single));
        for manager in [manager, &self.single] {
            manager.set_entity_data(stamp_of(node), self.round as u32).unwrap();
        }
        self.last_written = self.round;
    }

    /// As `write`, and notes the new state of each entity that it changed, riders included.
    fn write_entities(
        &mut self,
        node: NodeId,
        write: impl Fn(&InterestManager<u32>) -> Result<()>,
    ) {
        self.write(node, write);
        for id in self.owned_by(node) {
            let tracked = self.entities.get_mut(&id).unwrap();
            let state = self.single.entity(id);
            if state.is_none() {
                tracked.holder = Holder::Gone(Some(node));
            }
            let last = tracked.states.last().and_then(|(_, last)| last.as_ref());
            if !last.zip(state.as_ref()).is_some_and(|(a, b)| super::checks::are_alike(a, b)) {
                tracked.states.push((self.round, state));
            }
        }
    }

    fn redescribe(&mut self, entity: Entity<u32>, node: NodeId) -> Entity<u32> {
        match self.rng.u8(..15) {
            0 => entity.in_scene(self.rng.bool().then(|| self.scene())),
            1 => entity.owned_by(pick(&mut self.rng, self.players.keys().copied())),
            2 => entity.owner_only(),
            3 => entity.only_for([self.group(), self.group()]),
            4 => entity.revealed_to([self.group()]),
            5 => entity.always_visible(),
            6 => entity.visible_within(pick(&mut self.rng, [0.0, 10.0, 90.0, f32::INFINITY])),
            7 => entity.with_radius(pick(&mut self.rng, [0.0, 1.0, 50.0]).unwrap()),
            8 => entity.with_boost(2.0).with_kind("boosted"),
            9 => entity.with_body([0.0, 0.0, 1.0], [8.0; 3]).sensed_within(12.0),
            10 | 11 => entity.spots_for(self.group(), 45.0, self.sight()),
            12 => entity.with_part_for_owner(Part(1)).with_part_for_group(Part(2), self.group()),
            13 => {
                let parents = self.owned_by(node);
                entity.child_of(pick(&mut self.rng, parents).filter(|_| self.rng.u8(..4) > 0))
            }
            _ => entity.reset_visibility(),
        }
    }

    pub fn spawn(&mut self) {
        let node = self.any_node();
        let id = EntityId(self.entities.len() as u64 + 1);
        let mut entity = Entity::new(self.point(), self.next_serial());
        while self.chance(0.4) {
            entity = self.redescribe(entity, node);
        }
        let tracked =
            Tracked { holder: Holder::Owner(node), states: Vec::new(), transfers: Vec::new() };
        self.entities.insert(id, tracked);
        self.write_entities(node, |manager| manager.update_entity(id, entity.clone()));
    }

    pub fn write_payload(&mut self) {
        let Some((node, id)) = self.any_owned() else { return };
        let payload = self.next_serial();
        let part = Part(self.rng.u8(..3));
        if self.rng.bool() {
            self.write_entities(node, |manager| manager.set_entity_parts(id, payload, [part]));
        } else {
            self.write_entities(node, |manager| manager.set_entity_data(id, payload));
        }
    }

    pub fn write_entity(&mut self) {
        let Some((node, id)) = self.any_owned() else { return self.spawn() };
        let entity = self.single.entity(id).unwrap();
        match self.rng.u8(..20) {
            0..5 => {
                let to = entity.position().to_array().map(|at| at + f32::from(self.rng.i8(-6..=6)));
                self.write_entities(node, |manager| manager.move_entity(id, to));
            }
            5..8 => {
                let to = self.point();
                self.write_entities(node, |manager| manager.move_entity(id, to));
            }
            8..11 => self.write_payload(),
            11..15 => {
                let entity = self.redescribe(entity, node);
                self.write_entities(node, |manager| manager.modify_entity(id, |_| entity.clone()));
            }
            15 | 16 => {
                let parents = self.owned_by(node);
                let parent = pick(&mut self.rng, parents).unwrap();
                self.write_entities(node, |manager| manager.attach(id, parent));
            }
            17 | 18 => self.write_entities(node, |manager| manager.detach(id).map(drop)),
            _ => {
                self.write_entities(node, |manager| manager.remove_entity(id).map(drop));
                self.spawn();
            }
        }
    }

    pub fn hand_over(&mut self) {
        let Some((giver, root)) = self.any_owned() else { return };
        let server = &self.servers[&giver];
        let peers = BTreeSet::from_iter(server.node.peers().iter().map(|peer| peer.id()));
        let Some(heir) = pick(&mut self.rng, peers) else {
            return;
        };
        let given = server.manager.hand_over(root, heir, root.0.to_le_bytes().to_vec());
        if self.single.entity(root).unwrap().parent().is_some() {
            assert_eq!(given.unwrap_err().kind(), ErrorKind::InvalidValue);
            return;
        }
        given.unwrap();
        *self.unannounced.entry((giver, root)).or_default() += 1;
        let may_be_lost = !self.servers.contains_key(&heir);
        let mut waiting = vec![root];
        while let Some(member) = waiting.pop() {
            let tracked = self.entities.get_mut(&member).unwrap();
            tracked.holder = Holder::InFlight { giver, heir, root, may_be_lost };
            tracked.transfers.push(self.round);
            let is_child =
                |id: &EntityId| self.single.entity(*id).unwrap().parent() == Some(member);
            waiting.extend(self.owned_by(giver).into_iter().filter(is_child));
        }
        self.last_written = self.round;
    }

    pub fn log_in(&mut self) {
        let node = self.any_node();
        let id = PlayerId(self.next_serial().into());
        let mut player = Player::at(self.point());
        if self.rng.bool() {
            player = Player::following(self.any_entity());
        }
        if self.chance(0.3) {
            player = player.in_group(self.group());
        }
        if self.chance(0.3) {
            player = player.with_sight(self.sight());
        }
        self.single.register_player(id, player.clone()).unwrap();
        let client = Client::new(self.servers[&node].manager.register_player(id, player).unwrap());
        self.players.insert(id, Seat { node, client, hidden: BTreeSet::new() });
        self.last_written = self.round;
    }

    pub fn write_player(&mut self) {
        let Some(id) = pick(&mut self.rng, self.players.keys().copied()) else {
            return self.log_in();
        };
        let node = self.players[&id].node;
        let (point, group, scene, entity) =
            (self.point(), self.group(), self.scene(), self.any_entity());
        let distance = pick(&mut self.rng, [0.0, 5.0, 30.0, 30.0, 70.0, 70.0, f32::INFINITY]);
        let zone =
            pick(&mut self.rng, ["round", "round", "long", "long", "plain", "custom"]).unwrap();
        let is_rare = self.chance(0.2);
        let choice = self.rng.u8(..20);
        self.write(node, |manager| {
            let mut batch = Batch::new();
            match choice {
                0..5 => batch.update_player_position(id, point),
                5 => batch.set_viewpoints(id, [Viewpoint::Following(entity)]),
                6 => batch.set_viewpoints(id, [Viewpoint::Following(entity), Viewpoint::at(point)]),
                7 => batch.set_view_distance(id, distance),
                8 => batch.join_group(id, group),
                9 => batch.leave_group(id, group),
                10 => batch.enter_scene(id, scene),
                11 => batch.leave_scene(id, scene),
                12 => batch.subscribe_to_zone(id, zone),
                13 => batch.unsubscribe_from_zone(id, zone),
                14 => batch.set_sees_all(id, is_rare).set_passive(id, !is_rare),
                15 => batch.show(id, entity),
                16 | 17 => batch.hide(id, entity),
                18 => batch.clear_override(id, entity),
                _ => batch.unregister_player(id),
            };
            manager.apply(batch).map(drop)
        });
        let hidden = &mut self.players.get_mut(&id).unwrap().hidden;
        match choice {
            15 | 18 => _ = hidden.remove(&entity),
            16 | 17 => _ = hidden.insert(entity),
            19 => {
                self.players.remove(&id);
                self.log_in();
            }
            _ => {}
        }
    }
}
