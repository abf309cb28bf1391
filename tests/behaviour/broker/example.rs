//! The example `cluster_node`, run as a user would run it.

use std::process::Command;

use super::process::Process;
use super::server::{Broker, TOKEN, requiring};

/// The tests kill their nodes. This ends any that a killed test leaves behind.
const LONG_ENOUGH: &str = "300";

fn start(arguments: &[&str], token: Option<&str>) -> Process {
    let tests = std::env::current_exe().unwrap();
    let program = tests.ancestors().nth(2).unwrap().join("examples/cluster_node");
    assert!(program.is_file(), "first run `cargo build --features nats --example cluster_node`");
    let mut command = Command::new(program);
    command.args(arguments);
    match token {
        Some(token) => command.env("NATS_TOKEN", token),
        None => command.env_remove("NATS_TOKEN"),
    };
    Process::start(&format!("cluster_node {}", arguments.join(" ")), command)
}

/// Returns what it printed.
#[track_caller]
fn run_to_failure(arguments: &[&str], token: Option<&str>) -> String {
    let (status, output) = start(arguments, token).finish();
    assert_eq!(status.code(), Some(1), "{output}");
    output
}

#[test]
#[ignore = "needs nats-server"]
fn three_nodes_hand_creatures_over_both_borders_in_both_directions() {
    let broker = Broker::start();
    let url = broker.url();
    let mut nodes = ["0", "1", "2"].map(|region| start(&[&url, region, LONG_ENOUGH], None));

    for (giver, heir) in [(0, 1), (1, 0), (1, 2), (2, 1)] {
        // The speed comes in the cargo, and its sign must be the way that the creature went.
        let adoption = format!(" from region {giver}, at speed ");
        let speed: f32 = nodes[heir].wait_for(&adoption).parse().unwrap();
        assert_eq!(speed > 0.0, heir > giver);
        nodes[giver].wait_for(&format!(" to region {heir}"));
        nodes[heir].wait_for(&format!(", over in region {giver}"));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn only_the_right_token_is_admitted_and_none_is_printed() {
    let broker = Broker::with_config(&requiring(TOKEN));
    let url = broker.url();
    for token in [None, Some("the-wrong-token")] {
        let output = run_to_failure(&[&url, "0"], token);
        assert!(output.starts_with("cannot connect to the broker at 127.0.0.1:"), "{output}");
        assert!(output.contains("authorization violation"), "{output}");
        assert!(!output.contains("the-wrong-token"), "{output}");
    }

    let (status, output) = start(&[&url, "0", "1"], Some(TOKEN)).finish();
    assert!(status.success(), "{output}");
    assert!(output.ends_with("stopping with 4 creatures"), "{output}");
    assert!(!output.contains(TOKEN), "{output}");
}

#[test]
#[ignore = "needs nats-server"]
fn a_broker_that_is_down_is_named_without_its_password() {
    let mut broker = Broker::start();
    broker.kill();
    let url = broker.url().replace("//", "//someone:secret@");
    let output = run_to_failure(&[&url, "0"], None);
    assert!(output.starts_with("cannot connect to the broker at 127.0.0.1:"), "{output}");
    assert!(!output.contains("secret"), "{output}");
}

#[test]
#[ignore = "needs nats-server"]
fn wrong_arguments_get_the_usage() {
    let broker = Broker::start();
    let url = broker.url();
    for arguments in [&[][..], &[url.as_str()], &[&url, "west"], &[&url, "0", "-1"]] {
        assert!(run_to_failure(arguments, None).starts_with("usage: "), "{arguments:?}");
    }
}
