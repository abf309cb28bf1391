//! One node of a world that spans several processes. Start a NATS broker, then a node per region:
//!
//! ```text
//! nats-server --addr 127.0.0.1 --port 4222
//! cargo run --features nats --example cluster_node -- nats://127.0.0.1:4222 0
//! cargo run --features nats --example cluster_node -- nats://127.0.0.1:4222 1
//! ```
//!
//! The regions lie in a row along x. Creatures walk from one node to the next, and turn round where
//! no node is running. A third argument stops the node after that many seconds. If the broker wants
//! a token, put it in `NATS_TOKEN`.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use purview::cluster::async_nats::{Client, ConnectOptions, ServerAddr};
use purview::cluster::{HandOverOutcome, NatsLink, Node, NodeOptions};
use purview::{Entity, EntityId, Event, EventKind, InterestManager, Player, PlayerId, Viewer};
use tokio::time::MissedTickBehavior;

type Failure = Box<dyn std::error::Error>;

const USAGE: &str = "usage: cluster_node <broker URL> <region: 0, 1, 2...> [seconds to run]";
const TICK: Duration = Duration::from_millis(50);
const REGION_WIDTH: f32 = 40.0;
/// How far past a border a creature walks before it is handed over, so that one which lingers on
/// the border does not change hands in every tick.
const BORDER_BAND: f32 = 2.0;
/// How long a creature stays on offer to a node that has gone silent.
const LONGEST_DOUBT: Duration = Duration::from_secs(60);
/// Each with its speed along x, in units a second.
const CREATURES: [(&str, f32); 4] = [("wolf", 12.0), ("fox", -10.0), ("boar", 5.0), ("elk", -7.0)];

#[tokio::main]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("{cause}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<(), Failure> {
    let mut arguments = std::env::args().skip(1);
    let url = arguments.next().ok_or(USAGE)?;
    let region: u8 = arguments.next().ok_or(USAGE)?.parse().map_err(|_| USAGE)?;
    let lifetime = match arguments.next() {
        Some(seconds) => Duration::from_secs(seconds.parse().map_err(|_| USAGE)?),
        None => Duration::MAX,
    };

    // An entity's payload is its name. Every node must have the same settings and tick rate.
    let (manager, mut resolver) =
        InterestManager::<String>::builder().view_distance(30.0).build()?;
    let link = NatsLink::new(connect(&url).await?, "meadow").await?;
    let options = NodeOptions::new("meadow 1").with_name(&region_name(region.into()));
    let node = resolver.join(link, options)?;
    println!("running region {region} as {}", node.id());

    let (sender, events) = channel();
    for kind in
        [EventKind::PeerJoined, EventKind::PeerExpired, EventKind::HandedOver, EventKind::Adopted]
    {
        let sender = sender.clone();
        manager.on(kind, move |event| _ = sender.send(event.clone())).detach();
    }
    let mut game = Game::start(manager, node, region)?;

    // A lease is counted in ticks, so a burst of them after a pause would expire healthy peers.
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let start = Instant::now();
    while start.elapsed() < lifetime {
        ticks.tick().await;
        game.walk_creatures()?;
        // This is the main thread, so a long tick does not hold up the link on Tokio's workers.
        resolver.tick();
        for event in events.try_iter() {
            game.hear(event)?;
        }
        game.abandon_old_offers();
        game.tell_player();
    }
    println!("stopping with {} creatures", game.speeds.len());
    Ok(())
}

async fn connect(url: &str) -> Result<Client, Failure> {
    let broker: ServerAddr = url.parse()?;
    // The default delay grows to 4 s, which is longer than peers wait for this node.
    let mut options =
        ConnectOptions::new().reconnect_delay_callback(|_| Duration::from_millis(100));
    if let Ok(token) = std::env::var("NATS_TOKEN") {
        options = options.token(token);
    }
    // The whole URL might hold a password, so it is not printed.
    let place = format!("{}:{}", broker.host(), broker.port());
    let client = options.connect(broker).await;
    client.map_err(|cause| format!("cannot connect to the broker at {place}: {cause}").into())
}

fn region_name(region: i32) -> String {
    format!("region {region}")
}

struct Game {
    manager: InterestManager<String>,
    node: Node,
    /// The x of the middle of this node's region.
    centre: f32,
    player: Viewer<String>,
    /// Of the creatures that this node owns. Peers never see a speed, so it travels as cargo.
    speeds: BTreeMap<EntityId, f32>,
    in_doubt_since: BTreeMap<EntityId, Instant>,
}

impl Game {
    fn start(manager: InterestManager<String>, node: Node, region: u8) -> Result<Self, Failure> {
        let centre = f32::from(region) * REGION_WIDTH;
        let player = manager.register_player(PlayerId(region.into()), Player::at([centre, 5.0]))?;
        let mut speeds = BTreeMap::new();
        for (number, (species, speed)) in (0..).zip(CREATURES) {
            // Creatures of this region's last run may live on elsewhere, and an id must never be
            // spawned twice. So ids count from the node's own, which is new at each start.
            let id = EntityId(node.id().0.wrapping_add(number));
            let name = format!("{species} {region}");
            manager.update_entity(id, Entity::new([centre, 0.0], name))?;
            speeds.insert(id, speed);
        }
        Ok(Self { manager, node, centre, player, speeds, in_doubt_since: BTreeMap::new() })
    }

    fn walk_creatures(&mut self) -> Result<(), Failure> {
        for (id, speed) in self.speeds.clone() {
            let creature = self.manager.entity(id).ok_or("a creature has vanished")?;
            let x = creature.position().x() + speed * TICK.as_secs_f32();
            self.manager.move_entity(id, [x, 0.0])?;
            if (x - self.centre).abs() > REGION_WIDTH / 2.0 + BORDER_BAND {
                self.cross_border(id, x, speed)?;
            }
        }
        Ok(())
    }

    fn cross_border(&mut self, id: EntityId, x: f32, speed: f32) -> Result<(), Failure> {
        let region = region_name((x / REGION_WIDTH).round() as i32);
        if let Some(heir) = self.node.peer_named(&region) {
            self.manager.hand_over(id, heir.id(), speed.to_le_bytes().to_vec())?;
            // Writes to it are refused from now on, whatever the outcome will be.
            self.speeds.remove(&id);
        } else {
            let homeward = speed.copysign(self.centre - x);
            self.speeds.insert(id, homeward);
        }
        Ok(())
    }

    fn hear(&mut self, event: Event) -> Result<(), Failure> {
        match event {
            Event::PeerJoined(peer) => println!("{} has joined", peer.name()),
            Event::PeerExpired(peer) => println!("{} has gone silent", peer.name()),
            Event::Adopted { root, giver, cargo, .. } => {
                let speed = self.take_charge(root, &cargo)?;
                println!("adopted {} from {}, at speed {speed}", self.name_of(root), giver.name());
            }
            Event::HandedOver { root, heir, outcome, cargo, .. } => match outcome {
                HandOverOutcome::Delivered => {
                    println!("handed {} to {}", self.name_of(root), heir.name());
                }
                // The heir may have it, so to spawn it again here could make two of it.
                HandOverOutcome::InDoubt => {
                    println!("in doubt whether {} has {}", heir.name(), self.name_of(root));
                    self.in_doubt_since.insert(root, Instant::now());
                }
                HandOverOutcome::Kept => {
                    println!("could not send {}", self.name_of(root));
                    self.take_charge(root, &cargo)?;
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }

    /// Returns the speed that was in the cargo.
    fn take_charge(&mut self, id: EntityId, cargo: &[u8]) -> Result<f32, Failure> {
        let speed = f32::from_le_bytes(cargo.try_into()?);
        self.speeds.insert(id, speed);
        Ok(speed)
    }

    /// An heir that was only stalled adopts its creature when it wakes. One that crashed never does.
    fn abandon_old_offers(&mut self) {
        self.in_doubt_since.retain(|&id, since| {
            let is_overdue = since.elapsed() > LONGEST_DOUBT;
            if is_overdue && self.node.abandon(id) {
                println!("gave up on {id}");
            }
            !is_overdue
        });
    }

    /// A view is read just as on one server, and holds other nodes' creatures too.
    fn tell_player(&self) {
        let Some(delta) = self.player.visibility_changes() else { return };
        for seen in delta.entered() {
            match self.manager.owning_peer(seen.id()) {
                Some(owner) => {
                    println!("the player sees {}, over in {}", seen.data(), owner.name())
                }
                None => println!("the player sees {}", seen.data()),
            }
        }
    }

    /// A creature whose hand-over is in doubt has left this node's world, and only its id is known.
    fn name_of(&self, id: EntityId) -> String {
        match self.manager.entity(id) {
            Some(creature) => creature.data().clone(),
            None => id.to_string(),
        }
    }
}
