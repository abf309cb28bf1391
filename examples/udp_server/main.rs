//! A server on plain UDP, where any datagram may be lost, repeated or late.
//!
//! With an address as its argument it serves there. With none it checks itself on loopback.
//!
//! | File | Has |
//! |---|---|
//! | `wire.rs` | The payload, its parts, and the bytes of each message |
//! | `server.rs` | Login, a replicator for each client, the timeout and logout |
//! | `client.rs` | A replica, and what it takes to keep one up to date |
//! | `link.rs`, `check.rs` | A bad network and bad clients, which a real game does without |

mod check;
mod client;
mod link;
mod server;
mod wire;

use std::net::UdpSocket;
use std::thread;

use server::Server;

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    let address = std::env::args().nth(1);
    let socket = UdpSocket::bind(address.as_deref().unwrap_or("127.0.0.1:0"))?;
    let local = socket.local_addr()?;
    println!("listening on {local}");

    let server = Server::new(socket)?;
    if address.is_some() {
        return server.run();
    }
    let manager = server.manager.clone();
    thread::spawn(|| server.run().inspect_err(|cause| eprintln!("the server stopped: {cause}")));
    check::run(local, &manager)
}
