//! What the two servers share: a line protocol, and the game behind it.
//!
//! A client sends `login`, then any of `move X Y` and `say TEXT`, then `logout`. The server sends
//! `welcome ID KEY`, and then `exit ID`, `enter ID X Y`, `update ID X Y` and `chat ID TEXT`.
//!
//! The server chooses each id. To come back as the same player, a client sends `login ID KEY`. A
//! real game would ask its accounts instead, and would encrypt the connection.

pub mod check;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use purview::{Batch, Entity, EntityId, InterestManager, Player, PlayerId, Registration};
use purview::{ReplicationRate, Replicator, ResolverHandle, Seen, Writer};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// In bytes, with the newline.
pub const LONGEST_LINE: u64 = 256;
/// A client that sends nothing for this long has vanished.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// A client that takes nothing for this long has stopped reading.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(2);
const PACKET_BYTES: usize = 400;
/// How far chat carries.
const EARSHOT: f32 = 50.0;
/// A connection that is this many messages behind misses the next.
const MOST_MESSAGES: usize = 256;

#[derive(Clone)]
pub struct Game {
    pub manager: InterestManager,
    ears: Arc<Mutex<HashMap<PlayerId, Ear>>>,
    last_id: Arc<AtomicU64>,
    /// An id's key is its hash under this random secret, so no client can work out another's.
    secret: RandomState,
}

/// Where a connection's messages go.
struct Ear(Registration, SyncSender<String>);

/// The receiving half of a connection. However that ends, dropping this logs the player out.
pub struct Session {
    game: Game,
    registration: Registration,
    writer: Writer,
}

/// The sending half.
pub struct Outbox {
    pub replicator: Replicator,
    messages: Receiver<String>,
}

impl Game {
    pub fn start() -> Result<(Self, ResolverHandle), Failure> {
        let (manager, resolver) =
            InterestManager::builder().view_distance(50.0).hysteresis(5.0).build()?;
        let secret = RandomState::new();
        let game = Self { manager, ears: Arc::default(), last_id: Arc::default(), secret };
        Ok((game, resolver.spawn(Duration::from_millis(10))?))
    }

    pub fn log_in(&self, line: &str) -> Result<(Session, Outbox), Failure> {
        let id = self.identify(complete(line)?)?;
        let (player, avatar) = (PlayerId(id), EntityId(id));
        let rate = ReplicationRate::bands([(20.0, 1), (50.0, 3)])?;
        let mut ears = self.ears.lock().unwrap();
        // This ends any older connection with the id. A reconnect finds its avatar where it was.
        let viewer = self.manager.replace_player(player, Player::following(avatar))?;
        let registration = viewer.registration();
        let (ear, messages) = sync_channel(MOST_MESSAGES);
        ear.send(format!("welcome {id} {}\n", self.secret.hash_one(id)))?;
        ears.insert(player, Ear(registration, ear));
        drop(ears);

        let writer = self.manager.writer(&registration);
        let session = Session { game: self.clone(), registration, writer };
        if self.manager.entity(avatar).is_none() {
            session.apply(Batch::new().update_entity(avatar, Entity::at([0.0, 0.0])))?;
        }
        Ok((session, Outbox { replicator: Replicator::new(viewer).with_rate(rate), messages }))
    }

    /// A new id, or the one that the client has the key of.
    fn identify(&self, login: &str) -> Result<u64, Failure> {
        match login.split(' ').collect::<Vec<_>>()[..] {
            // Relaxed: an id only has to be unique.
            ["login"] => Ok(self.last_id.fetch_add(1, Ordering::Relaxed) + 1),
            ["login", id, key] => {
                let id: u64 = id.parse()?;
                if key.parse::<u64>()? != self.secret.hash_one(id) {
                    return Err(format!("that is not the key of player {id}").into());
                }
                Ok(id)
            }
            _ => Err("expected `login`, or `login ID KEY`".into()),
        }
    }
}

/// A line without its newline was cut short by the size limit or by the end of the stream.
fn complete(line: &str) -> Result<&str, Failure> {
    Ok(line.strip_suffix('\n').ok_or("the connection closed, or a line was too long")?.trim_end())
}

impl Session {
    /// Returns false after a logout. An error should end the connection.
    pub fn handle(&self, line: &str) -> Result<bool, Failure> {
        let line = complete(line)?;
        match line.split_once(' ').unwrap_or((line, "")) {
            ("move", to) => {
                let (x, y) = to.split_once(' ').ok_or("a move needs x and y")?;
                self.writer.move_entity(self.avatar(), [x.parse()?, y.parse()?])?;
            }
            ("say", text) => self.say(text)?,
            ("logout", "") => return Ok(false),
            _ => return Err(format!("unknown message {line:?}").into()),
        }
        Ok(true)
    }

    /// Everyone in earshot hears it, even in a crowd where the cap keeps the speaker out of view.
    fn say(&self, text: &str) -> Result<(), Failure> {
        let manager = &self.game.manager;
        let frame = manager.frame();
        // The frame knows where a rider is, but not yet of an avatar that has just been added.
        let speaker = frame.entity(self.avatar()).or_else(|| manager.entity(self.avatar()));
        let speaker = speaker.ok_or("the player has logged out")?;
        let listeners = frame.players_within(speaker.scene(), speaker.position(), EARSHOT);
        let ears = self.game.ears.lock().unwrap();
        for ear in listeners.filter_map(|(player, _)| ears.get(&player)) {
            // A listener who is far behind misses the line, and delays nobody.
            let _ = ear.1.try_send(format!("chat {} {text}\n", self.avatar().0));
        }
        Ok(())
    }

    fn avatar(&self) -> EntityId {
        EntityId(self.registration.player().0)
    }

    /// Like the writer's moves, it is refused once the player has reconnected. So a late write
    /// cannot touch the new connection.
    fn apply(&self, batch: &mut Batch) -> purview::Result<()> {
        self.game.manager.apply(batch.only_if(&self.registration)).map(drop)
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let player = self.registration.player();
        let mut ears = self.game.ears.lock().unwrap();
        if ears.get(&player).is_some_and(|ear| ear.0 == self.registration) {
            ears.remove(&player);
        }
        let _ = self.apply(Batch::new().remove_entity(self.avatar()).unregister_player(player));
    }
}

impl Outbox {
    /// What to write now. It may be empty.
    pub fn next_lines(&mut self) -> String {
        let line = |verb: &str, seen: Seen<'_>| {
            format!("{verb} {} {} {}\n", seen.id().0, seen.position().x(), seen.position().y())
        };
        let packet =
            self.replicator.next_packet(PACKET_BYTES, |seen, _| line("update", seen).len());
        let exits = packet.exits().iter().map(|exit| format!("exit {}\n", exit.id().0));
        let enters = packet.enters().map(|seen| line("enter", seen));
        let updates = packet.updates().map(|seen| line("update", seen));
        let messages = self.messages.try_iter().take(MOST_MESSAGES);
        messages.chain(exits).chain(enters).chain(updates).collect()
    }
}
