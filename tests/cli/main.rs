//! The `purview` command, run as a user runs it.
#![cfg(feature = "cli")]

mod demo;
mod replay;
mod telemetry;
#[path = "../behaviour/watchdog.rs"]
mod watchdog;

use std::process::{Command, Output};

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
