//! Clients, good and bad, that put a server through its paces on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use purview::{EntityId, InterestManager, Player, PlayerId};

use super::Failure;

const PATIENCE: Duration = Duration::from_secs(45);

#[derive(Default)]
struct Knowledge {
    held: BTreeMap<u64, [f32; 2]>,
    heard: Vec<u64>,
}

struct Client {
    id: u64,
    socket: TcpStream,
    knows: Arc<Mutex<Knowledge>>,
    /// Ends when the server closes the connection.
    reader: JoinHandle<()>,
}

impl Client {
    fn log_in(address: SocketAddr, id: u64) -> Result<Self, Failure> {
        let (mut socket, knows) =
            (TcpStream::connect(address)?, Arc::<Mutex<Knowledge>>::default());
        writeln!(socket, "login {id}")?;
        let (input, knowledge) = (BufReader::new(socket.try_clone()?), knows.clone());
        let reader = thread::spawn(move || {
            input
                .lines()
                .map_while(Result::ok)
                .for_each(|line| knowledge.lock().unwrap().apply(&line))
        });
        Ok(Self { id, socket, knows, reader })
    }

    fn send(&self, line: &str) -> std::io::Result<()> {
        (&self.socket).write_all(format!("{line}\n").as_bytes())
    }

    fn holds_its_view(&self, manager: &InterestManager) -> bool {
        let Some(view) =
            manager.visible_entities(PlayerId(self.id)).filter(|view| !view.is_empty())
        else {
            return false;
        };
        self.knows.lock().unwrap().held
            == view
                .iter()
                .map(|seen| (seen.id().0, [seen.position().x(), seen.position().y()]))
                .collect()
    }
}

impl Knowledge {
    fn apply(&mut self, line: &str) {
        let words: Vec<&str> = line.split(' ').collect();
        let (id, place) =
            (words[1].parse().unwrap(), || [words[2], words[3]].map(|word| word.parse().unwrap()));
        match words[0] {
            "enter" => assert!(self.held.insert(id, place()).is_none(), "entered twice: {line}"),
            "update" => assert!(self.held.insert(id, place()).is_some(), "never entered: {line}"),
            "exit" => assert!(self.held.remove(&id).is_some(), "never entered: {line}"),
            _ => self.heard.push(id),
        }
    }
}

pub fn run(address: SocketAddr, manager: &InterestManager) -> Result<(), Failure> {
    let ticks = manager.register_player(PlayerId(0), Player::default())?;
    let until = |what: &str, holds: &dyn Fn() -> bool| -> Result<(), Failure> {
        let deadline = Instant::now() + PATIENCE;
        while !holds() {
            ticks.wait(
                deadline.checked_duration_since(Instant::now()).ok_or(format!("failed: {what}"))?,
            )?;
        }
        println!("ok: {what}");
        Ok(())
    };
    let is_gone = |id| {
        manager.entity(EntityId(id)).is_none() && manager.visible_entities(PlayerId(id)).is_none()
    };

    // They fan out into a line, 12 apart.
    let mut clients =
        (1..=24).map(|id| Client::log_in(address, id)).collect::<Result<Vec<_>, _>>()?;
    for step in 1..=12 {
        clients
            .iter()
            .try_for_each(|client| client.send(&format!("move {} 0", client.id * step)))?;
        ticks.wait(PATIENCE)?;
    }
    let has_arrived = |client: &Client| {
        client.knows.lock().unwrap().held.get(&client.id) == Some(&[client.id as f32 * 12.0, 0.0])
    };
    let is_settled = |clients: &[Client]| {
        clients.iter().all(|client| has_arrived(client) && client.holds_its_view(manager))
    };
    until("after moving, every client holds exactly its view", &|| is_settled(&clients))?;

    let old = std::mem::replace(&mut clients[0], Client::log_in(address, 1)?);
    until("a reconnect ends the old connection and keeps the avatar", &|| {
        old.reader.is_finished() && is_settled(&clients)
    })?;

    clients[0].send("say hello")?;
    let has_heard = |client: &Client| client.knows.lock().unwrap().heard == [1];
    until("chat reaches those who see the speaker", &|| {
        clients.iter().all(|client| has_heard(client) == (client.id <= 5))
    })?;

    let oversized = "say ".repeat(1000);
    for (id, what, line) in [
        (31, "logs out", "logout"),
        (32, "sends rubbish", "\u{1}?"),
        (33, "moves to NaN", "move NaN 0"),
        (34, "sends too much", &oversized),
        (35, "vanishes", ""),
    ] {
        let client = Client::log_in(address, id)?;
        until("a newcomer is seen", &|| clients[0].knows.lock().unwrap().held.contains_key(&id))?;
        if line.is_empty() {
            client.socket.shutdown(Shutdown::Both)?
        } else {
            client.send(line)?
        }
        until(&format!("a client that {what} is dropped"), &|| {
            is_gone(id) && client.reader.is_finished()
        })?;
    }

    // Far from the others, it talks to itself and never reads, until its buffers are full.
    let mut stalled = TcpStream::connect(address)?;
    stalled.write_all(b"login 40\nmove 9000 0\n")?;
    until("a stalling client has arrived", &|| {
        manager.visible_entities(PlayerId(40)).is_some_and(|view| view.len() == 1)
    })?;
    let flood = format!("say {}\n", "a".repeat(240)).repeat(250);
    until("a client that stops reading is dropped", &|| {
        (&stalled).write_all(flood.as_bytes()).is_err() && is_gone(40)
    })?;

    until("the others still hold exactly their views", &|| {
        is_settled(&clients) && manager.stats().entities() == clients.len()
    })?;
    clients.iter().try_for_each(|client| client.send("logout"))?;
    until("nothing is left after they log out", &|| {
        manager.stats().entities() == 0 && manager.stats().players() == 1
    })?;
    clients.into_iter().try_for_each(|client| {
        client.reader.join().map_err(|_| "a client was sent an impossible line".into())
    })
}
