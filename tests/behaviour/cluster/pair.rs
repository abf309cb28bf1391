//! A few nodes on a perfect link, for single cases.

use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};

use purview::cluster::{Link, LocalLink, LocalNetwork, Node, NodeId, NodeOptions};
use purview::*;

pub const LEASE: u32 = 12;

/// What a test can do to one node's link.
#[derive(Default)]
pub struct Tap {
    /// What it sends is lost.
    pub is_muted: bool,
    /// All that it has sent to one peer, whether or not that was lost.
    pub sent: Vec<Vec<u8>>,
    /// It receives these before anything else, the last first.
    pub injected: Vec<Vec<u8>>,
}

struct TappedLink(LocalLink, Arc<Mutex<Tap>>);

impl Link for TappedLink {
    fn node_id(&self) -> NodeId {
        self.0.node_id()
    }

    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool {
        let mut tap = self.1.lock().unwrap();
        if to.is_some() {
            tap.sent.push(fragment.clone());
        }
        tap.is_muted || self.0.send(to, fragment)
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.1.lock().unwrap().injected.pop().or_else(|| self.0.receive())
    }
}

pub struct Host {
    pub manager: InterestManager<u32>,
    pub resolver: Resolver<u32>,
    pub node: Node,
    tap: Arc<Mutex<Tap>>,
    events: Receiver<Event>,
}

pub fn builder() -> Builder<u32> {
    InterestManager::builder().view_distance(50.0)
}

pub fn options(name: &str) -> NodeOptions<u32> {
    NodeOptions::new("test").with_name(name).with_lease(LEASE)
}

pub fn at(x: f32) -> Entity<u32> {
    Entity::at([x, 0.0])
}

impl Host {
    pub fn new(network: &LocalNetwork, builder: Builder<u32>, options: NodeOptions<u32>) -> Self {
        let (manager, mut resolver) = builder.build().unwrap();
        let tap = Arc::new(Mutex::new(Tap::default()));
        let node = resolver.join(TappedLink(network.link(), tap.clone()), options).unwrap();
        let (sender, events) = channel();
        use EventKind::*;
        for kind in [PeerJoined, PeerExpired, HandedOver, Adopted] {
            let sender = sender.clone();
            manager.on(kind, move |event| sender.send(event.clone()).unwrap()).detach();
        }
        Self { manager, resolver, node, tap, events }
    }

    pub fn tap(&self) -> std::sync::MutexGuard<'_, Tap> {
        self.tap.lock().unwrap()
    }

    /// Those about the cluster, since the last call.
    pub fn events(&self) -> Vec<Event> {
        self.events.try_iter().collect()
    }

    /// Registers a player at the origin.
    pub fn watch(&self, player: PlayerId) -> Viewer<u32> {
        self.manager.register_player(player, Player::at([0.0, 0.0])).unwrap()
    }

    pub fn has(&self, id: EntityId) -> bool {
        self.resolver.world().entity(id).is_some()
    }
}

pub struct Pair {
    pub network: LocalNetwork,
    pub west: Host,
    pub east: Host,
}

impl Pair {
    /// Two nodes that have met.
    pub fn new() -> Self {
        Self::with(builder, options)
    }

    pub fn with(builder: fn() -> Builder<u32>, options: fn(&str) -> NodeOptions<u32>) -> Self {
        let network = LocalNetwork::new();
        let west = Host::new(&network, builder(), options("west"));
        let east = Host::new(&network, builder(), options("east"));
        let mut pair = Self { network, west, east };
        pair.run(4);
        pair.west.events();
        pair.east.events();
        pair
    }

    /// West ticks first, so east has what west changed in the same round.
    pub fn run(&mut self, rounds: u32) {
        for _ in 0..rounds {
            self.west.resolver.tick();
            self.east.resolver.tick();
        }
    }
}
