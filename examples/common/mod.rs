//! What the two servers share: a line protocol, and the game behind it.
//!
//! A client sends `login ID`, then any of `move X Y` and `say TEXT`, then `logout`. The server sends
//! `exit ID`, `enter ID X Y`, `update ID X Y` and `chat ID TEXT`. Logins are not authenticated.

pub mod check;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded};
use purview::{Batch, Entity, EntityId, InterestManager, Player, PlayerId, Registration};
use purview::{ReplicationRate, Replicator, ResolverHandle, Seen};

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// In bytes, with the newline.
pub const LONGEST_LINE: u64 = 256;
/// A client that sends nothing for this long has vanished.
pub const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// A client that takes nothing for this long has stopped reading.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(2);
const PACKET_BYTES: usize = 400;

#[derive(Clone)]
pub struct Game {
    pub manager: InterestManager,
    ears: Arc<Mutex<HashMap<PlayerId, Ear>>>,
}

/// Where a connection's chat goes.
struct Ear(Registration, Sender<String>);

/// The receiving half of a connection. However that ends, dropping this logs the player out.
pub struct Session {
    game: Game,
    registration: Registration,
}

/// The sending half.
pub struct Outbox {
    pub replicator: Replicator,
    chat: Receiver<String>,
}

impl Game {
    pub fn start() -> Result<(Self, ResolverHandle), Failure> {
        let (manager, resolver) =
            InterestManager::builder().view_distance(50.0).hysteresis(5.0).build()?;
        Ok((Self { manager, ears: Arc::default() }, resolver.spawn(Duration::from_millis(10))?))
    }

    pub fn log_in(&self, line: &str) -> Result<(Session, Outbox), Failure> {
        let id = complete(line)?.strip_prefix("login ").ok_or("expected a login")?.parse()?;
        let (player, avatar) = (PlayerId(id), EntityId(id));
        let rate = ReplicationRate::bands([(20.0, 1), (50.0, 3)])?;
        let mut ears = self.ears.lock().unwrap();
        // This ends any older connection with the id. A reconnect finds its avatar where it was.
        let viewer = self.manager.replace_player(player, Player::following(avatar))?;
        let (registration, (ear, chat)) = (viewer.registration(), bounded(256));
        ears.insert(player, Ear(registration, ear));
        drop(ears);

        let session = Session { game: self.clone(), registration };
        if self.manager.entity(avatar).is_none() {
            session.apply(Batch::new().update_entity(avatar, Entity::at([0.0, 0.0])))?;
        }
        Ok((session, Outbox { replicator: Replicator::new(viewer).with_rate(rate), chat }))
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
                self.apply(Batch::new().move_entity(self.avatar(), [x.parse()?, y.parse()?]))?;
            }
            ("say", text) => {
                // These are the players who see the speaker. In a crowd, the cap leaves some out.
                let listeners = self.game.manager.observers(self.avatar());
                let ears = self.game.ears.lock().unwrap();
                // A listener who is far behind misses the line, and delays nobody.
                listeners.iter().filter_map(|id| ears.get(id)).for_each(|ear| {
                    _ = ear.1.try_send(format!("chat {} {text}\n", self.avatar().0))
                });
            }
            ("logout", "") => return Ok(false),
            _ => return Err(format!("unknown message {line:?}").into()),
        }
        Ok(true)
    }

    fn avatar(&self) -> EntityId {
        EntityId(self.registration.player().0)
    }

    /// Refused once the player has reconnected, so a late write cannot touch the new connection.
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
        exits
            .chain(enters)
            .chain(updates)
            .chain(self.chat.try_iter().take(self.chat.len()))
            .collect()
    }
}
