//! What the test binary does when it is run again as a node.
//!
//! It reads an [`Order`] a line, and answers each with a [`Report`]. It ticks only when it is told
//! to, so a test sees every tick, and a node that the system is slow to run does not fall behind.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use purview::cluster::async_nats::ConnectOptions;
use purview::cluster::{Link, NatsLink, Node, NodeId, NodeOptions, RefusalCause};
use purview::*;
use serde::{Deserialize, Serialize};

use super::server::TOKEN;

/// Only the broker and the clients run between ticks. For a peer to expire by accident they must
/// stand still while the test and the nodes take this many turns.
const LEASE: u32 = 200;
/// It tells a report from what the test harness prints.
pub const REPORT_MARKER: &str = "report: ";
const URL_VARIABLE: &str = "PURVIEW_TEST_BROKER";
const NAME_VARIABLE: &str = "PURVIEW_TEST_NODE";

#[derive(Serialize, Deserialize)]
pub enum Order {
    Tick,
    /// Spawns `count` entities at `x`, with ids from `first` on.
    Spawn {
        first: u64,
        count: u64,
        x: f32,
        data: u32,
    },
    Move {
        id: u64,
        x: f32,
    },
    Remove {
        id: u64,
    },
    HandOver {
        id: u64,
        heir: String,
        cargo: String,
    },
    /// Whether what it sends from now on claims to have another version of the protocol.
    SendForeignVersion(bool),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// Why the order was refused, if it was.
    pub error: Option<String>,
    /// The x and the payload of all that its player sees, by id. The player stands at the origin.
    pub view: BTreeMap<u64, (f32, u32)>,
    /// How many entities have ever left that view.
    pub exits: usize,
    /// The names of the live peers, sorted.
    pub peers: Vec<String>,
    /// All the cluster's events so far, in words.
    pub events: Vec<String>,
    pub ghosts: usize,
    pub sent_entity_bytes: u64,
    pub foreign_versions: u64,
    /// The refusals with any other cause.
    pub other_refusals: u64,
}

/// The command that runs [`act_as_a_node`] in a process of its own.
pub fn command(url: &str, name: &str) -> Command {
    let (_crate, module) = module_path!().split_once("::").unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--nocapture", "--exact", &format!("{module}::act_as_a_node")]);
    command.env(URL_VARIABLE, url).env(NAME_VARIABLE, name);
    command
}

#[test]
#[ignore = "not a test: the tests that need nats-server run it as a node"]
fn act_as_a_node() {
    let Ok(url) = std::env::var(URL_VARIABLE) else { return };
    let name = std::env::var(NAME_VARIABLE).unwrap();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let link = runtime.block_on(async {
        let options = ConnectOptions::with_token(TOKEN.into())
            .connection_timeout(crate::support::PATIENCE)
            .reconnect_delay_callback(|_| Duration::from_millis(20));
        NatsLink::new(options.connect(url).await.unwrap(), "test").await.unwrap()
    });

    let mut game = Game::join(link, &name);
    for line in std::io::stdin().lines() {
        let result = game.obey(serde_json::from_str(&line.unwrap()).unwrap());
        let report = serde_json::to_string(&game.report(result)).unwrap();
        println!("{REPORT_MARKER}{report}");
    }
}

struct Game {
    manager: InterestManager<u32>,
    resolver: Resolver<u32>,
    node: Node,
    viewer: Viewer<u32>,
    exits: usize,
    events: Arc<Mutex<Vec<String>>>,
    is_foreign: Arc<AtomicBool>,
}

impl Game {
    fn join(link: NatsLink, name: &str) -> Self {
        let (manager, mut resolver) = InterestManager::builder().build().unwrap();
        let is_foreign = Arc::new(AtomicBool::new(false));
        let link = VersionPatcher { link, is_foreign: is_foreign.clone() };
        let node = resolver
            .join(link, NodeOptions::new("test").with_name(name).with_lease(LEASE))
            .unwrap();
        let player = PlayerId(node.id().0);
        let viewer = manager.register_player(player, Player::at([0.0, 0.0])).unwrap();

        let events = Arc::new(Mutex::new(Vec::new()));
        for kind in [EventKind::PeerExpired, EventKind::HandedOver, EventKind::Adopted] {
            let events = events.clone();
            manager.on(kind, move |event| events.lock().unwrap().push(describe(event))).detach();
        }
        Self { manager, resolver, node, viewer, exits: 0, events, is_foreign }
    }

    fn obey(&mut self, order: Order) -> Result<()> {
        match order {
            Order::Tick => {
                self.resolver.tick();
                if let Some(delta) = self.viewer.visibility_changes() {
                    self.exits += delta.exited().len();
                }
            }
            Order::Spawn { first, count, x, data } => {
                for id in first..first + count {
                    self.manager.update_entity(EntityId(id), Entity::new([x, 0.0], data))?;
                }
            }
            Order::Move { id, x } => self.manager.move_entity(EntityId(id), [x, 0.0])?,
            Order::Remove { id } => _ = self.manager.remove_entity(EntityId(id))?,
            Order::HandOver { id, heir, cargo } => {
                let heir = self.node.peer_named(&heir).unwrap();
                self.manager.hand_over(EntityId(id), heir.id(), cargo.into_bytes())?;
            }
            Order::SendForeignVersion(is_on) => self.is_foreign.store(is_on, Ordering::Relaxed),
        }
        Ok(())
    }

    fn report(&self, result: Result<()>) -> Report {
        let mut view = BTreeMap::new();
        for seen in self.viewer.view().iter() {
            view.insert(seen.id().0, (seen.position().x(), *seen.data()));
        }
        let mut peers = Vec::from_iter(self.node.peers().iter().map(|peer| peer.name().to_owned()));
        peers.sort();
        let stats = self.node.stats();
        let others = [
            RefusalCause::Malformed,
            RefusalCause::Oversized,
            RefusalCause::ForeignSettings,
            RefusalCause::DuplicateId,
            RefusalCause::NoRoom,
            RefusalCause::Unencodable,
        ];
        Report {
            error: result.err().map(|error| error.to_string()),
            view,
            exits: self.exits,
            peers,
            events: self.events.lock().unwrap().clone(),
            ghosts: stats.ghosts(),
            sent_entity_bytes: stats.sent_entity_bytes(),
            foreign_versions: stats.refusals(RefusalCause::ForeignVersion),
            other_refusals: others.map(|cause| stats.refusals(cause)).iter().sum(),
        }
    }
}

fn describe(event: &Event) -> String {
    match event {
        Event::PeerExpired(peer) => format!("{} expired", peer.name()),
        Event::HandedOver { root, heir, outcome, .. } => {
            format!("{} to {}: {outcome:?}", root.0, heir.name())
        }
        Event::Adopted { root, giver, cargo, .. } => {
            format!("{} from {}: {}", root.0, giver.name(), String::from_utf8_lossy(cargo))
        }
        _ => unreachable!("no other kind is listened for"),
    }
}

/// Stands in for a node of another release.
struct VersionPatcher {
    link: NatsLink,
    is_foreign: Arc<AtomicBool>,
}

impl Link for VersionPatcher {
    fn node_id(&self) -> NodeId {
        self.link.node_id()
    }

    fn send(&mut self, to: Option<NodeId>, mut fragment: Vec<u8>) -> bool {
        if self.is_foreign.load(Ordering::Relaxed) {
            // The version comes straight after the magic number.
            fragment[b"PRVW".len()] += 1;
        }
        self.link.send(to, fragment)
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.link.receive()
    }
}
