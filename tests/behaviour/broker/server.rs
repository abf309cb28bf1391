//! A `nats-server` of one test's own, on loopback.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;

use tempfile::NamedTempFile;
use tokio::net::TcpSocket;

use super::process::Process;
use crate::support::Watchdog;

/// What the tests' nodes present. A broker that asks for no token ignores it.
pub const TOKEN: &str = "the-right-token";

pub struct Broker {
    pub process: Process,
    address: SocketAddr,
    /// It holds the port while the broker is down, so that clients reach no other test's broker.
    placeholder: Option<TcpSocket>,
    _watchdog: Watchdog,
}

impl Broker {
    pub fn start() -> Self {
        Self::with_config("")
    }

    /// `config` is the text of the broker's configuration file.
    pub fn with_config(config: &str) -> Self {
        let any_free_port = "-1";
        let (process, address) = launch(any_free_port, config);
        Self { process, address, placeholder: None, _watchdog: Watchdog::start() }
    }

    pub fn url(&self) -> String {
        format!("nats://{}", self.address)
    }

    pub fn kill(&mut self) {
        self.process.kill();
        let placeholder = TcpSocket::new_v4().unwrap();
        placeholder.set_reuseaddr(true).unwrap();
        placeholder.bind(self.address).unwrap();
        self.placeholder = Some(placeholder);
    }

    /// Starts it again on the same port, after killing it if it is running.
    pub fn restart(&mut self, config: &str) {
        self.process.kill();
        self.placeholder = None;
        (self.process, _) = launch(&self.address.port().to_string(), config);
    }
}

/// The configuration of a broker that admits only those who present `token`.
pub fn requiring(token: &str) -> String {
    format!("authorization {{ token: {token:?} }}")
}

/// Returns once it accepts clients.
fn launch(port: &str, config: &str) -> (Process, SocketAddr) {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("listen: \"127.0.0.1:{port}\"\n{config}\n")).unwrap();
    let mut command = Command::new(program());
    command.arg("--config").arg(file.path());
    let mut process = Process::start("the broker", command);
    let address = process.read_after("Listening for client connections on ").parse().unwrap();
    process.wait_for("Server is ready");
    (process, address)
}

/// Debian puts it in `/usr/sbin`, which is not on an ordinary user's `PATH`.
fn program() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(["/usr/sbin".into()]);
    let mut programs = folders.map(|folder| folder.join("nats-server"));
    programs.find(|program| program.is_file()).expect("nats-server is not installed")
}
