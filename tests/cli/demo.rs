use std::net::TcpListener;
use std::process::Command;

use serde_json::Value;

use crate::server::Broker;
use crate::watchdog::Watchdog;
use crate::{assert_refused, printed, purview, signal, start};

pub const SMALL: &str = "demo --bots 12 --entities 500 --json";

/// It has enough drones that some cross a border in the first few steps.
const CLUSTER: &str = "demo --bots 12 --entities 6000 --nodes 3 --json";

pub fn settled(json: &str) -> Value {
    let report: Value = serde_json::from_str(json).unwrap();
    assert_eq!((&report["bots"], &report["mismatches"]), (&12.into(), &0.into()));
    report
}

/// A busy machine may take too few steps for anything to cross a border, and then it runs for longer.
fn assert_hands_over_and_settles(flags: &str) {
    for seconds in [1, 4, 16] {
        let output = purview(&format!("{CLUSTER} --seconds {seconds} {flags}")).output().unwrap();
        let announcements = String::from_utf8_lossy(&output.stderr).into_owned();
        let report = settled(&printed(output));
        assert_eq!(report["nodes"], 3);
        assert_eq!(announcements.matches("inspector: http://127.0.0.1:").count(), 3);
        if report["hand_overs"].as_u64().unwrap() > 0 {
            return;
        }
    }
    panic!("nothing was handed over");
}

/// The password or token in every URL here has `s3cret` in it.
#[track_caller]
fn assert_url_refused(url: &str, words: &str) {
    let output = purview(CLUSTER).args(["--seconds", "0", "--nats", url]).output().unwrap();
    let complaint = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{complaint}");
    assert!(complaint.contains(words) && !complaint.contains("s3cret"), "{complaint}");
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
    for count in ["0", "17", "-1", "three"] {
        assert_refused(&mut purview(&format!("demo --nodes {count}")), "for '--nodes <COUNT>'");
    }
    assert_refused(&mut purview("demo --nats not-a-url:x"), "--nodes");
    assert_url_refused("nats://ann:s3cret@127.0.0.1:port", "--nats takes nats://");
    if cfg!(unix) {
        let script =
            format!("ulimit -n 100 && exec '{}' demo --bots 500", env!("CARGO_BIN_EXE_purview"));
        assert_refused(
            Command::new("sh").args(["-c", &script]),
            "500 bots need 1064 open files, but the limit is 100",
        );
    }
}

#[test]
fn three_nodes_hand_over_and_agree_with_one_manager() {
    let _watchdog = Watchdog::start();
    assert_hands_over_and_settles("");
}

#[test]
fn a_broker_that_cannot_be_reached_gets_a_clear_message() {
    let _watchdog = Watchdog::start();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = listener.local_addr().unwrap();
    drop(listener);
    assert_url_refused(
        &format!("nats://ann:s3cret@{closed}"),
        &format!("cannot reach the broker at nats://{closed}"),
    );
}

#[test]
#[ignore = "needs nats-server"]
fn two_demos_share_a_broker_that_asks_for_a_password() {
    let broker = Broker::with_config(r#"authorization { user: ann, password: "s3cret/1" }"#);
    let url_with = |credential: &str| broker.url().replace("://", &format!("://{credential}@"));
    assert_url_refused(&broker.url(), "needs a credential");
    assert_url_refused(&url_with("ann:s3cret-2"), "refused the credential");

    let flags = format!("--nats {}", url_with("ann:s3cret%2F1"));
    std::thread::scope(|scope| {
        scope.spawn(|| assert_hands_over_and_settles(&flags));
        assert_hands_over_and_settles(&flags);
    });
}
