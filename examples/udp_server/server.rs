//! The server. One thread reads datagrams until a tick is due, ticks, and sends each client a packet.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use purview::{Batch, Entity, EntityId, GroupId, InterestManager, Player, PlayerId};
use purview::{ReplicationRate, Replicator, Resolver};

use crate::Failure;
use crate::wire::{self, Applied, GOLD, Payload, STAMINA, ToClient, ToServer};

const TICK: Duration = Duration::from_millis(20);
/// A client that sends no input for this many ticks has vanished.
pub const TIMEOUT_TICKS: u64 = 150;
const MOST_SESSIONS: usize = 1000;

pub struct Server {
    pub manager: InterestManager<Payload>,
    resolver: Resolver<Payload>,
    socket: UdpSocket,
    sessions: HashMap<SocketAddr, Session>,
    /// A key is the hash of an address and a nonce under this, so a `Hello` needs no memory.
    secret: RandomState,
    last_id: u64,
}

struct Session {
    key: u64,
    replicator: Replicator<Payload>,
    last_input: u64,
    silent_ticks: u64,
}

impl Server {
    pub fn new(socket: UdpSocket) -> Result<Self, Failure> {
        let (manager, resolver) =
            InterestManager::builder().view_distance(50.0).hysteresis(5.0).build()?;
        let (sessions, secret) = (HashMap::new(), RandomState::new());
        Ok(Self { manager, resolver, socket, sessions, secret, last_id: 0 })
    }

    pub fn run(mut self) -> Result<(), Failure> {
        loop {
            self.receive_until(Instant::now() + TICK)?;
            self.drop_the_silent()?;
            self.resolver.tick();
            self.send_packets();
        }
    }

    fn receive_until(&mut self, deadline: Instant) -> Result<(), Failure> {
        // A longer datagram is cut to this, which is still too long to decode as any message.
        let mut buffer = [0; wire::LONGEST_DATAGRAM];
        loop {
            let time_left = deadline.saturating_duration_since(Instant::now());
            if time_left.is_zero() {
                return Ok(());
            }
            self.socket.set_read_timeout(Some(time_left))?;
            // An error is the timeout, or is about one datagram, and so is no reason to stop.
            if let Ok((len, from)) = self.socket.recv_from(&mut buffer)
                && let Some(message) = ToServer::decode(&buffer[..len])
            {
                self.handle(message, from)?;
            }
        }
    }

    fn handle(&mut self, message: ToServer, from: SocketAddr) -> Result<(), Failure> {
        let key_for = |nonce: u64| self.secret.hash_one((from, nonce));
        let own_key = self.sessions.get(&from).map(|session| session.key);
        match message {
            ToServer::Hello { nonce } => {
                let _ = self.socket.send_to(&ToClient::encode_key(nonce, key_for(nonce)), from);
            }
            // A client that starts again at the same address gets in once its old session has ended.
            ToServer::Join { nonce, key } if key == key_for(nonce) && own_key.is_none() => {
                self.log_in(from, key)?;
            }
            ToServer::Input { key, number, position, applied } if own_key == Some(key) => {
                self.take_input(from, number, position, applied)?;
            }
            ToServer::Logout { key } if own_key == Some(key) => self.log_out(from)?,
            // A stranger's acknowledgement would make the server think that a lost packet arrived.
            ToServer::Join { .. } | ToServer::Input { .. } | ToServer::Logout { .. } => {}
        }
        Ok(())
    }

    fn log_in(&mut self, from: SocketAddr, key: u64) -> Result<(), Failure> {
        if self.sessions.len() >= MOST_SESSIONS {
            return Ok(());
        }
        self.last_id += 1;
        let player = PlayerId(self.last_id);
        let party = GroupId(player.0 % 2);
        let hero = Entity::new([0.0, 0.0], [player.0 as u32, 1000, 0])
            .owned_by(player)
            .with_part_for_group(STAMINA, party)
            .with_part_for_owner(GOLD);
        self.manager.update_entity(avatar_of(player), hero)?;
        let banner = Entity::at([0.0, 0.0]).child_of(avatar_of(player));
        self.manager.update_entity(banner_of(player), banner)?;

        let description = Player::following(avatar_of(player)).in_group(party);
        let replicator = Replicator::new(self.manager.register_player(player, description)?)
            .with_acks(wire::EXIT_SIZE)
            .with_rate(ReplicationRate::bands([(20.0, 1), (50.0, 3)])?);
        self.sessions.insert(from, Session { key, replicator, last_input: 0, silent_ticks: 0 });
        Ok(())
    }

    fn take_input(
        &mut self,
        from: SocketAddr,
        number: u64,
        position: [f32; 2],
        applied: Applied,
    ) -> Result<(), Failure> {
        let Some(session) = self.sessions.get_mut(&from) else { return Ok(()) };
        session.silent_ticks = 0;
        for packet in applied.iter() {
            session.replicator.acknowledge(packet);
        }
        if number <= session.last_input {
            return Ok(());
        }
        session.last_input = number;

        let avatar = avatar_of(session.replicator.player());
        let hero = self.manager.entity(avatar).ok_or("a session has lost its avatar")?;
        // The manager refuses a move to NaN or out of bounds, which then earns nothing.
        if hero.position() != position.into() && self.manager.move_entity(avatar, position).is_ok()
        {
            let [colour, stamina, gold] = *hero.data();
            let after_a_step = [colour, stamina.saturating_sub(1), gold.saturating_add(1)];
            self.manager.set_entity_parts(avatar, after_a_step, [STAMINA, GOLD])?;
        }
        Ok(())
    }

    fn drop_the_silent(&mut self) -> Result<(), Failure> {
        let mut vanished = Vec::new();
        for (&address, session) in &mut self.sessions {
            session.silent_ticks += 1;
            if session.silent_ticks > TIMEOUT_TICKS {
                vanished.push(address);
            }
        }
        vanished.into_iter().try_for_each(|address| self.log_out(address))
    }

    fn log_out(&mut self, address: SocketAddr) -> Result<(), Failure> {
        let Some(session) = self.sessions.remove(&address) else { return Ok(()) };
        let player = session.replicator.player();
        let mut batch = Batch::new();
        batch.remove_entity(banner_of(player)).remove_entity(avatar_of(player));
        self.manager.apply(batch.unregister_player(player))?;
        Ok(())
    }

    fn send_packets(&mut self) {
        for (address, Session { key, replicator, .. }) in &mut self.sessions {
            let avatar = avatar_of(replicator.player());
            let budget = wire::LONGEST_DATAGRAM - wire::PACKET_HEADER;
            let packet = replicator.next_packet(budget, wire::size_of);
            if !packet.is_empty() {
                // A datagram that cannot be sent is one more that is lost.
                let _ =
                    self.socket.send_to(&ToClient::encode_packet(*key, avatar, &packet), address);
            }
        }
    }
}

fn avatar_of(player: PlayerId) -> EntityId {
    EntityId(player.0)
}

fn banner_of(player: PlayerId) -> EntityId {
    EntityId(player.0 | 1 << 63)
}
