//! What the commands that run until told to stop have in common.

use std::fmt::Display;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use purview::InspectorOptions;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::Failure;

#[derive(clap::Args)]
pub struct Listen {
    /// Where the inspector listens [default: a free port on 127.0.0.1]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// A secret for the inspector, needed on any address but loopback
    #[arg(long, env = "PURVIEW_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Listen {
    pub fn options(&self) -> InspectorOptions {
        let options = self
            .listen
            .into_iter()
            .fold(InspectorOptions::default(), InspectorOptions::with_address);
        self.token.iter().fold(options, InspectorOptions::with_token)
    }

    /// For one of several inspectors, counting from 0. They take the given port and those after it.
    pub fn nth_options(&self, index: u16) -> Result<InspectorOptions, Failure> {
        let Some(mut address) = self.listen.filter(|address| address.port() != 0) else {
            return Ok(self.options());
        };
        let Some(port) = address.port().checked_add(index) else {
            return Err(
                format!("--listen {address} is too high for each node to have a port").into()
            );
        };
        address.set_port(port);
        Ok(self.options().with_address(address))
    }
}

/// The flag guards no other data, so it needs no ordering.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The first Ctrl-C then asks for a clean end, and a second ends the process. A hang-up is left
/// alone, because a handler for it would undo `nohup`.
pub fn catch_interrupts() -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, 130, INTERRUPTED.clone())?;
        flag::register(signal, INTERRUPTED.clone())?;
    }
    Ok(())
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// A warning that cannot be written is no reason to stop.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "purview: warning: {message}");
}
