//! A `nats-server` of the benchmark's own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use purview::Resolver;
use purview::cluster::{NatsLink, Node, NodeOptions, async_nats};
use tokio::runtime::Runtime;

use crate::rules::Payload;

pub struct Broker {
    process: Child,
    address: String,
    runtime: Runtime,
}

impl Broker {
    /// Exits if `nats-server` is not installed.
    pub fn start() -> Self {
        // Debian puts it in `/usr/sbin`, which is not on an ordinary user's `PATH`.
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default());
        let mut command = Command::new("nats-server");
        command.env("PATH", path).args(["--addr", "127.0.0.1", "--port", "-1"]);
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap_or_else(|error| {
            eprintln!("cannot start nats-server: {error}");
            std::process::exit(2);
        });
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address =
            log.find_map(|line| Some(line.split_once("client connections on ")?.1.into()));
        // The broker would stop at its next line if nobody read it.
        std::thread::spawn(move || log.count());
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        Self { process, address: address.expect("the broker names its port"), runtime }
    }

    /// Each has a connection of its own.
    pub fn link(&self, subject: &str) -> NatsLink {
        self.runtime.block_on(async {
            let client = async_nats::connect(&self.address).await.unwrap();
            NatsLink::new(client, subject).await.unwrap()
        })
    }

    pub fn join(&self, resolver: &mut Resolver<Payload>, subject: &str) -> Node {
        let options = NodeOptions::new_with_codec("bench", encode, decode).with_lease(1000);
        resolver.join(self.link(subject), options).unwrap()
    }
}

fn encode(payload: &Payload) -> Option<Vec<u8>> {
    Some(
        [&[payload.is_sneaking.into()], payload.state.map(u32::to_le_bytes).as_flattened()]
            .concat(),
    )
}

fn decode(bytes: &[u8]) -> Option<Payload> {
    let (&is_sneaking, state) = bytes.split_first()?;
    let state: [[u8; 4]; 7] = state.as_chunks().0.try_into().ok()?;
    Some(Payload { is_sneaking: is_sneaking == 1, state: state.map(u32::from_le_bytes) })
}

/// Leaves the broker and the clients time to carry one tick's messages.
pub fn pause() {
    std::thread::sleep(Duration::from_millis(15));
}

impl Drop for Broker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
