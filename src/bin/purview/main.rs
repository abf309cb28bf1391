//! The `purview` command.
#![forbid(unsafe_code)]

mod demo;
mod memory;
mod replay;
mod session;
mod trace;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// Any failure, as the line that the user reads.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Interest management for game servers.
#[derive(Parser)]
#[command(version)]
enum Command {
    Demo(demo::Options),
    Replay(Box<replay::Options>),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Demo(options) => demo::run(&options),
        Command::Replay(options) => replay::run(&options),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wanted, as with `| head`.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(io::stderr(), "purview: {error}");
            ExitCode::FAILURE
        }
    }
}
