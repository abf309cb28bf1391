//! Clients, good and bad, that put the server through its paces on loopback.

use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use purview::{EntityId, InterestManager, Player, PlayerId, Seen, Viewer};

use crate::Failure;
use crate::client::{Client, Object};
use crate::link::LossyLink;
use crate::server::TIMEOUT_TICKS;
use crate::wire::{Applied, PARTS, Payload, ToServer};

const CLIENTS: u64 = 16;
const MOST_FRAMES: u64 = 10 * TIMEOUT_TICKS;

struct Bot {
    client: Client,
    link: LossyLink,
}

struct Check<'a> {
    manager: &'a InterestManager<Payload>,
    /// It only tells when the server has ticked.
    clock: Viewer<Payload>,
    bots: Vec<Bot>,
}

pub fn run(server: SocketAddr, manager: &InterestManager<Payload>) -> Result<(), Failure> {
    let clock = manager.register_player(PlayerId(0), Player::default())?;
    let mut check = Check { manager, clock, bots: Vec::new() };
    for seed in 0..CLIENTS {
        check.bots.push(Bot { client: Client::new(seed), link: LossyLink::new(server, seed)? });
    }
    check.until("every client logs in once, and holds its view", |check| {
        check.is_settled() && check.players() == CLIENTS
    })?;

    // They fan out into a line, 12 apart.
    for step in 1..=12 {
        for (number, bot) in check.bots.iter_mut().enumerate() {
            bot.client.position = [(number * step) as f32, 0.0];
        }
        check.frame()?;
    }
    check.until("after moving, every client holds exactly its view", Check::is_settled)?;
    check.until("each has only its own gold, and its party's stamina", Check::are_parts_private)?;

    let (rider, mount) = (check.avatar(1), check.avatar(2));
    manager.attach(rider, mount)?;
    check.until("a rider mounts", |check| check.parent_shown(rider) == Some(Some(mount)))?;
    manager.detach(rider)?;
    check.until("and dismounts", |check| check.parent_shown(rider) == Some(None))?;

    check_strangers(&mut check, server)?;
    check_departures(&mut check)
}

/// One client misses an enter, while a stranger claims that it has applied every packet.
fn check_strangers(check: &mut Check<'_>, server: SocketAddr) -> Result<(), Failure> {
    let stranger = UdpSocket::bind("127.0.0.1:0")?;
    let key = check.bots[0].client.key.ok_or("the client has no key")?;
    check.bots[0].link.is_deaf = true;
    check.bots[15].client.position = [1.0, 1.0];
    for _ in 0..20 {
        // The client has been sent at most a packet in each tick, and logged in almost at once.
        let tick = check.frame()?;
        let forged = |key| {
            let applied = Applied { newest: tick, bits: u32::MAX };
            ToServer::Input { key, number: u64::MAX, position: [999.0, 0.0], applied }
        };
        for message in [forged(key), ToServer::Logout { key }, ToServer::Join { nonce: 0, key }] {
            stranger.send_to(&message.encode(), server)?;
        }
        // These come from the client's own address, as they would if that were forged.
        let oversized = [forged(key).encode(), vec![0; 4000]].concat();
        for datagram in [&forged(!key).encode()[..], &oversized, &oversized[..20], b"", b"rubbish"]
        {
            check.bots[0].link.socket.send(datagram)?;
        }
    }
    check.bots[0].link.is_deaf = false;
    check.until("rubbish, oversized datagrams and strangers do no harm", |check| {
        check.is_settled() && check.players() == CLIENTS
    })?;

    let position = std::mem::replace(&mut check.bots[0].client.position, [f32::NAN, 0.0]);
    for _ in 0..20 {
        check.frame()?;
    }
    check.bots[0].client.position = position;
    check.until("nor does a move to NaN", Check::is_settled)
}

fn check_departures(check: &mut Check<'_>) -> Result<(), Failure> {
    let vanished = check.bots.remove(1);
    check.until("a client that vanishes times out, and leaves the others' views", |check| {
        check.players() == CLIENTS - 1 && check.is_settled()
    })?;
    drop(vanished);

    // A logout may be lost too, so each is sent until the server is empty.
    for _ in 0..TIMEOUT_TICKS / 2 {
        check.wait_for_tick()?;
        for Bot { client, link } in &mut check.bots {
            let key = client.key.ok_or("the client has no key")?;
            link.exchange(&ToServer::Logout { key }.encode())?;
        }
        if check.players() == 0 && check.manager.stats().entities() == 0 {
            println!("ok: nothing is left after they log out");
            return Ok(());
        }
    }
    Err("failed: logging out left something behind".into())
}

impl Check<'_> {
    fn wait_for_tick(&self) -> Result<u64, Failure> {
        Ok(self.clock.wait(Duration::from_secs(45))?)
    }

    /// Runs every client for one frame, and returns the server's tick.
    fn frame(&mut self) -> Result<u64, Failure> {
        let tick = self.wait_for_tick()?;
        for Bot { client, link } in &mut self.bots {
            for datagram in link.exchange(&client.next_message().encode())? {
                client.receive(&datagram)?;
            }
        }
        Ok(tick)
    }

    fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) -> Result<(), Failure> {
        for _ in 0..MOST_FRAMES {
            self.frame()?;
            if holds(self) {
                println!("ok: {what}");
                return Ok(());
            }
        }
        Err(format!("failed: {what}").into())
    }

    /// Apart from the clock.
    fn players(&self) -> u64 {
        self.manager.stats().players() as u64 - 1
    }

    fn avatar(&self, bot: usize) -> EntityId {
        self.bots[bot].client.avatar.expect("it has logged in")
    }

    /// The parent that the first client shows for an entity, if it shows that entity.
    fn parent_shown(&self, id: EntityId) -> Option<Option<EntityId>> {
        Some(self.bots[0].client.objects.get(&id)?.parent)
    }

    /// Whether every client is where it wants to be, and shows exactly its view.
    fn is_settled(&self) -> bool {
        self.bots.iter().all(|Bot { client, .. }| {
            let Some(avatar) = client.avatar else { return false };
            let Some(view) = self.manager.visible_entities(PlayerId(avatar.0)) else {
                return false;
            };
            let has_arrived =
                client.objects.get(&avatar).is_some_and(|own| own.position == client.position);
            has_arrived
                && client.objects == view.iter().map(|seen| (seen.id(), object(seen))).collect()
        })
    }

    fn are_parts_private(&self) -> bool {
        self.bots.iter().all(|Bot { client, .. }| {
            let own = client.avatar.map_or(0, |avatar| avatar.0);
            let mut heroes = client.objects.iter().filter(|(_, object)| object.parent.is_none());
            heroes.all(|(id, hero)| {
                hero.parts.map(|part| part.is_some()) == [true, id.0 % 2 == own % 2, id.0 == own]
            })
        })
    }
}

fn object(seen: Seen<'_, Payload>) -> Object {
    let readable = |at: usize| seen.readable_parts().contains(PARTS[at]).then(|| seen.data()[at]);
    let position = [seen.position().x(), seen.position().y()];
    Object { position, parent: seen.parent(), parts: std::array::from_fn(readable) }
}
