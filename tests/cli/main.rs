//! The `purview` command, run as a user runs it.
#![cfg(feature = "cli")]

mod demo;
mod occluders;
#[path = "../behaviour/broker/process.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod process;
mod replay;
#[path = "../behaviour/broker/server.rs"]
#[allow(dead_code, reason = "the library's tests use the rest")]
mod server;
mod telemetry;
#[path = "../behaviour/watchdog.rs"]
mod watchdog;

/// What the broker's files expect of the crate that includes them.
mod support {
    pub use crate::watchdog::Watchdog;

    pub const PATIENCE: std::time::Duration = std::time::Duration::from_secs(120);
}

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

fn purview(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_purview"));
    command.args(arguments.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_refused(command: &mut Command, words: &str) {
    let output = command.output().unwrap();
    let complaint = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && output.stdout.is_empty() && complaint.contains(words),
        "{complaint}"
    );
}

/// Returns once it has announced its inspector.
fn start(command: &mut Command) -> Child {
    let piped = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    let mut announcement = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut announcement).unwrap();
    assert!(announcement.starts_with("inspector: http://127.0.0.1:"));
    child
}

fn signal(child: &Child, name: &str) {
    let script = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}
