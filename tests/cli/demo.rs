use std::net::TcpListener;
use std::process::Command;

use serde_json::Value;

use crate::watchdog::Watchdog;
use crate::{assert_refused, printed, purview, signal, start};

pub const SMALL: &str = "demo --bots 12 --entities 500 --json";

pub fn settled(json: &str) -> Value {
    let report: Value = serde_json::from_str(json).unwrap();
    assert_eq!((&report["bots"], &report["mismatches"]), (&12.into(), &0.into()));
    report
}

#[cfg(unix)]
#[test]
fn an_interrupt_ends_it_cleanly() {
    let _watchdog = Watchdog::start();
    for name in ["INT", "TERM"] {
        let child = start(&mut purview(SMALL));
        signal(&child, name);
        settled(&printed(child.wait_with_output().unwrap()));
    }
}

/// If the hang-up were taken for an interrupt, the next would be the second and end it abruptly.
#[cfg(unix)]
#[test]
fn nohup_keeps_it_running_through_a_hang_up() {
    let _watchdog = Watchdog::start();
    let child =
        start(Command::new("nohup").arg(env!("CARGO_BIN_EXE_purview")).args(SMALL.split(' ')));
    for name in ["STOP", "HUP", "TERM", "CONT"] {
        signal(&child, name);
    }
    settled(&printed(child.wait_with_output().unwrap()));
}

#[test]
fn what_it_cannot_do_gets_a_clear_message() {
    let _watchdog = Watchdog::start();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    assert_refused(
        &mut purview(&format!("{SMALL} --listen {}", taken.local_addr().unwrap())),
        "cannot listen on 127.0.0.1:",
    );
    assert_refused(purview(SMALL).env("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"), "only http/protobuf");
    assert_refused(&mut purview("demo --seconds NaN"), "--seconds");
    if cfg!(unix) {
        let script =
            format!("ulimit -n 100 && exec '{}' demo --bots 500", env!("CARGO_BIN_EXE_purview"));
        assert_refused(
            Command::new("sh").args(["-c", &script]),
            "500 bots need 1064 open files, but the limit is 100",
        );
    }
}
