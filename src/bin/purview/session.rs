//! What the commands that run until told to stop have in common.

use std::fmt::Display;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};

use purview::InspectorOptions;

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
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// The first Ctrl-C then asks for a clean end, and a second ends the process.
pub fn catch_interrupts() -> Result<(), Failure> {
    Ok(ctrlc::set_handler(|| {
        if INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    })?)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

/// A warning that cannot be written is no reason to stop.
pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "purview: warning: {message}");
}
