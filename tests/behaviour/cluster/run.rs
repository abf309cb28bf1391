//! One seeded run: some nodes on a faulty network, and a single manager that gets all their writes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};

use fastrand::Rng;
use purview::EventKind::{Adopted, HandedOver, PeerExpired, PeerJoined};
use purview::cluster::{HandOverOutcome, Node, NodeId, NodeOptions, Want};
use purview::*;

use super::network::{Network, STEPS};
use crate::support::Client;

pub const VIEW_DISTANCE: f32 = 30.0;
/// A source of the user's own yields this entity, so every node declares it.
pub const QUEST_GIVER: EntityId = EntityId(1);
const MOST_SERVERS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ChainKind {
    Standard,
    WithOwnSource,
    AllEntities,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub lease: u64,
    pub cap: usize,
    pub hysteresis: f32,
    pub chain: ChainKind,
    /// The length of each side of the world.
    pub side: f32,
}

pub struct Server {
    pub manager: InterestManager<u32>,
    pub resolver: Resolver<u32>,
    pub node: Node,
    events: Receiver<Event>,
    pub stalled_until: u64,
    /// For each entity that it has had, the place of the newest state among the entity's.
    pub newest_states: BTreeMap<EntityId, usize>,
    /// The peers that it has expired since they crashed.
    buried: BTreeSet<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    Owner(NodeId),
    InFlight {
        giver: NodeId,
        heir: NodeId,
        root: EntityId,
        /// Whether it was abandoned, or an end has crashed.
        may_be_lost: bool,
    },
    /// It was removed by this node, or was lost.
    Gone(Option<NodeId>),
}

/// What the test knows of one entity.
pub struct Tracked {
    pub holder: Holder,
    /// Each state that it was written with, and the round of that. `None` is its removal.
    pub states: Vec<(u64, Option<Entity<u32>>)>,
    /// The round of each hand-over, and of each adoption.
    pub transfers: Vec<u64>,
}

pub struct Seat {
    pub node: NodeId,
    pub client: Client<u32>,
    pub hidden: BTreeSet<EntityId>,
}

pub struct Run {
    pub rng: Rng,
    pub settings: Settings,
    pub network: Network,
    pub round: u64,
    pub servers: BTreeMap<NodeId, Server>,
    last_node: u64,

    pub single: InterestManager<u32>,
    single_resolver: Resolver<u32>,
    pub entities: BTreeMap<EntityId, Tracked>,
    pub players: BTreeMap<PlayerId, Seat>,
    /// The last id or payload that was given out.
    pub serial: u32,
    /// The last round with a write.
    pub last_written: u64,

    /// Each with its giver.
    pub in_doubt: BTreeSet<(NodeId, EntityId)>,
    pub adoptions: u64,
    pub expiries: u64,
    /// By giver, the hand-overs that have yet to be announced as delivered.
    pub unannounced: BTreeMap<(NodeId, EntityId), u32>,
}

/// A node's *stamp* is an entity that nobody sees and every node declares. Its payload is the last
/// round in which the node was written to, which tells a peer's ghosts' age.
pub fn stamp_of(node: NodeId) -> EntityId {
    EntityId(u64::MAX - node.0)
}

pub fn is_stamp(id: EntityId) -> bool {
    id.0 > u64::from(u32::MAX)
}

impl Settings {
    fn build(&self) -> (InterestManager<u32>, Resolver<u32>) {
        let chain = match self.chain {
            ChainKind::Standard => InterestChain::standard(),
            ChainKind::AllEntities => InterestChain::standard().with_source(Source::all()),
            ChainKind::WithOwnSource => InterestChain::standard()
                .with_source(Source::standard().and(source_fn(|_, offers| offers.add(QUEST_GIVER))))
                .rule(rule_fn("quest", |_, entity| {
                    (entity.id() == QUEST_GIVER).then_some(Interest::Observed)
                })),
        };
        let builder = InterestManager::builder().view_distance(VIEW_DISTANCE).chain(chain);
        let (manager, resolver) =
            builder.cap(self.cap).hysteresis(self.hysteresis).build().unwrap();

        let side = self.side;
        let mut scenery = Batch::new();
        scenery.register_zone("round", Zone::circular([0.2 * side, 0.2 * side], 25.0).revealing());
        scenery
            .register_zone("long", Zone::rectangular([0.5 * side, side], side, 20.0).revealing());
        scenery.register_zone("custom", Zone::custom(|at| at.x() < 10.0).revealing());
        scenery.register_zone("plain", Zone::circular([0.5 * side; 2], 0.3 * side));
        let walls = [[[0.5 * side, 0.0], [0.5 * side, 0.4 * side]], [[0.0, 0.6 * side], [side; 2]]];
        scenery.set_occluder(OccluderId(1), Occluder::walls(&walls).unwrap());
        manager.apply(scenery).unwrap();
        (manager, resolver)
    }
}

impl Run {
    pub fn new(seed: u64, settings: Settings) -> Self {
        let (single, single_resolver) = settings.build();
        Self {
            rng: Rng::with_seed(seed),
            settings,
            network: Network::new(!seed),
            round: 1,
            servers: BTreeMap::new(),
            last_node: 0,
            single,
            single_resolver,
            entities: BTreeMap::new(),
            players: BTreeMap::new(),
            serial: 0,
            last_written: 0,
            in_doubt: BTreeSet::new(),
            adoptions: 0,
            expiries: 0,
            unannounced: BTreeMap::new(),
        }
    }

    pub fn can_start_server(&self) -> bool {
        self.last_node < MOST_SERVERS
    }

    pub fn start_server(&mut self) {
        self.last_node += 1;
        let id = NodeId(self.last_node);
        let (manager, mut resolver) = self.settings.build();
        // Nodes' ticks have nothing to do with each other's numbers.
        for _ in 0..self.rng.u32(..200) {
            resolver.tick();
        }
        let options = NodeOptions::new("simulation").with_lease(self.settings.lease as u32);
        let node = resolver.join(self.network.link(id), options).unwrap();
        let stamps = (1..=MOST_SERVERS).map(|node| stamp_of(NodeId(node)));
        let own_source = (self.settings.chain == ChainKind::WithOwnSource).then_some(QUEST_GIVER);
        node.declare(stamps.chain(own_source).map(Want::entity));

        let (sender, events) = channel();
        for kind in [Adopted, HandedOver, PeerExpired, PeerJoined] {
            let sender = sender.clone();
            manager.on(kind, move |event| sender.send(event.clone()).unwrap()).detach();
        }
        let stamp = Entity::new([1e6, 1e6], self.round as u32).only_for([]);
        manager.update_entity(stamp_of(id), stamp.clone()).unwrap();
        self.single.update_entity(stamp_of(id), stamp).unwrap();
        let (newest_states, buried) = Default::default();
        self.servers.insert(
            id,
            Server { manager, resolver, node, events, stalled_until: 0, newest_states, buried },
        );
    }

    /// Its players and its entities go with it.
    pub fn crash(&mut self, node: NodeId) {
        self.servers.remove(&node);
        self.network.wires().disconnect(node);
        self.single.remove_entity(stamp_of(node)).unwrap();
        self.in_doubt.retain(|&(giver, _)| giver != node);
        self.unannounced.retain(|&(giver, _), _| giver != node);
        self.players.retain(|&player, seat| {
            seat.node != node || !self.single.unregister_player(player).unwrap()
        });
        for tracked in self.entities.values_mut() {
            if let Holder::InFlight { giver, heir, may_be_lost, .. } = &mut tracked.holder {
                *may_be_lost |= node == *giver || node == *heir;
            }
        }
        self.lose(|holder| holder == Holder::Owner(node));
    }

    pub fn lose(&mut self, is_lost: impl Fn(Holder) -> bool) {
        for (&id, tracked) in self.entities.iter_mut().filter(|(_, own)| is_lost(own.holder)) {
            tracked.holder = Holder::Gone(None);
            self.single.remove_entity(id).unwrap();
        }
    }

    pub fn abandon(&mut self, giver: NodeId, abandoned: EntityId) {
        assert!(self.servers[&giver].node.abandon(abandoned));
        self.in_doubt.remove(&(giver, abandoned));
        self.unannounced.remove(&(giver, abandoned));
        for tracked in self.entities.values_mut() {
            if let Holder::InFlight { root, may_be_lost, .. } = &mut tracked.holder {
                *may_be_lost |= *root == abandoned;
            }
        }
    }

    /// Ticks the single manager, and each node that is not stalled. Checks each node as it ticks.
    pub fn finish_round(&mut self) {
        self.single_resolver.tick();
        let mut order = Vec::from_iter(self.servers.keys().copied());
        order.sort_by_key(|node| node.0 % STEPS);
        for node in order {
            let server = self.servers.get_mut(&node).unwrap();
            if self.round < server.stalled_until {
                continue;
            }
            self.network.wires().now = self.round * STEPS + node.0 % STEPS;
            assert_eq!(server.resolver.tick().panics(), 0);
            for event in Vec::from_iter(server.events.try_iter()) {
                self.hear(node, event);
            }
            self.check_server(node);
        }
        self.check_one_owner();
        self.round += 1;
    }

    fn hear(&mut self, node: NodeId, event: Event) {
        match event {
            Event::Adopted { root, members, giver, cargo, .. } => {
                assert_eq!(cargo, root.0.to_le_bytes());
                self.adoptions += 1;
                for id in members {
                    self.note_adoption(id, root, giver.id(), node);
                }
            }
            Event::HandedOver { root, outcome: HandOverOutcome::InDoubt, .. } => {
                assert!(self.in_doubt.insert((node, root)));
            }
            Event::HandedOver { root, outcome, .. } => {
                assert_eq!(outcome, HandOverOutcome::Delivered);
                self.in_doubt.remove(&(node, root));
                let open = self.unannounced.get_mut(&(node, root)).filter(|open| **open > 0);
                *open.expect("a hand-over was announced twice") -= 1;
                let is_still_in_flight = self.unannounced[&(node, root)] == 0
                    && matches!(self.entities[&root].holder, Holder::InFlight { giver, .. } if giver == node);
                assert!(!is_still_in_flight, "{root} was announced as delivered, and is not");
            }
            Event::PeerExpired(peer) => {
                self.expiries += 1;
                self.check_expired(node, peer.id());
                if !self.servers.contains_key(&peer.id()) {
                    self.servers.get_mut(&node).unwrap().buried.insert(peer.id());
                }
            }
            Event::PeerJoined(peer) => {
                let is_buried = self.servers[&node].buried.contains(&peer.id());
                assert!(!is_buried, "an old message brought {peer} back on {node}");
            }
            other => panic!("nobody listens for {other:?}"),
        }
    }

    fn note_adoption(&mut self, id: EntityId, adopted_root: EntityId, from: NodeId, by: NodeId) {
        let tracked = self.entities.get_mut(&id).unwrap();
        let was_offered = matches!(
            tracked.holder,
            Holder::InFlight { giver, heir, root, .. } if (giver, heir, root) == (from, by, adopted_root)
        );
        assert!(was_offered, "{by} adopted {id}, which is {:?}", tracked.holder);
        tracked.holder = Holder::Owner(by);
        tracked.transfers.push(self.round);
    }
}
