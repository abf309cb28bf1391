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
    key: u64,
    socket: TcpStream,
    knows: Arc<Mutex<Knowledge>>,
    /// Ends when the server closes the connection.
    reader: JoinHandle<()>,
}

/// A connection that has read its first line, and no more.
struct Welcomed {
    socket: TcpStream,
    input: BufReader<TcpStream>,
    id: u64,
    key: u64,
}

impl Welcomed {
    fn new(address: SocketAddr, login: &str) -> Result<Self, Failure> {
        let mut socket = TcpStream::connect(address)?;
        socket.write_all(format!("{login}\n").as_bytes())?;
        let mut input = BufReader::new(socket.try_clone()?);
        let mut line = String::new();
        input.read_line(&mut line)?;
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["welcome", id, key] => Ok(Self { socket, input, id: id.parse()?, key: key.parse()? }),
            _ => Err(format!("{login:?} was refused").into()),
        }
    }
}

impl Client {
    fn log_in(address: SocketAddr, login: &str) -> Result<Self, Failure> {
        let Welcomed { socket, input, id, key } = Welcomed::new(address, login)?;
        let knows = Arc::<Mutex<Knowledge>>::default();
        let knowledge = knows.clone();
        let reader = thread::spawn(move || {
            input
                .lines()
                .map_while(Result::ok)
                .for_each(|line| knowledge.lock().unwrap().apply(&line))
        });
        Ok(Self { id, key, socket, knows, reader })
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
        (0..24).map(|_| Client::log_in(address, "login")).collect::<Result<Vec<_>, _>>()?;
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

    for login in ["login 1".to_owned(), format!("login 1 {}", clients[1].key)] {
        if Client::log_in(address, &login).is_ok() {
            return Err(format!("failed: {login:?} took another player's id").into());
        }
    }
    println!("ok: no client takes an id without its key");

    let again = Client::log_in(address, &format!("login 1 {}", clients[0].key))?;
    let old = std::mem::replace(&mut clients[0], again);
    until("a reconnect ends the old connection and keeps the avatar", &|| {
        old.reader.is_finished() && is_settled(&clients)
    })?;

    // With this cap, each sees only its own avatar.
    manager.set_default_cap(1)?;
    until("nobody sees the speaker but itself", &|| manager.observers(EntityId(1)).len() == 1)?;
    clients[0].send("say hello")?;
    let has_heard = |client: &Client| client.knows.lock().unwrap().heard == [1];
    until("chat reaches those in earshot all the same", &|| {
        clients.iter().all(|client| has_heard(client) == (client.id <= 5))
    })?;
    manager.set_default_cap(manager.config().cap())?;

    let oversized = "say ".repeat(1000);
    for (what, line) in [
        ("logs out", "logout"),
        ("sends rubbish", "\u{1}?"),
        ("moves to NaN", "move NaN 0"),
        ("sends too much", &oversized),
        ("vanishes", ""),
    ] {
        let client = Client::log_in(address, "login")?;
        let id = client.id;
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
    let Welcomed { socket: mut stalled, id, .. } = Welcomed::new(address, "login")?;
    stalled.write_all(b"move 9000 0\n")?;
    until("a stalling client has arrived", &|| {
        manager.visible_entities(PlayerId(id)).is_some_and(|view| view.len() == 1)
    })?;
    let flood = format!("say {}\n", "a".repeat(240)).repeat(250);
    until("a client that stops reading is dropped", &|| {
        (&stalled).write_all(flood.as_bytes()).is_err() && is_gone(id)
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
