//! Nodes that lose their broker, and heal with no call when it is back.

use super::child::Order;
use super::remote::{RemoteNode, tick_until, west_and_east};
use super::server::{Broker, TOKEN, requiring};

/// Makes writes on both nodes of [`west_and_east`], and ticks them, which loses those messages.
fn write_unheard(west: &mut RemoteNode, east: &mut RemoteNode) {
    west.order(Order::Move { id: 1, x: 11.0 });
    east.order(Order::Remove { id: 3 });
    east.spawn(4, 4.0, 44);
    west.order(Order::Tick);
    east.order(Order::Tick);
}

/// Ticks until both have all that [`write_unheard`] wrote.
#[track_caller]
fn heal(west: &mut RemoteNode, east: &mut RemoteNode) {
    let world = [(1, (11.0, 0)), (2, (2.0, 0)), (4, (4.0, 44))].into();
    tick_until([west, east], |nodes| nodes.iter().all(|node| node.report.view == world));
}

#[track_caller]
fn expire_each_other(west: &mut RemoteNode, east: &mut RemoteNode) {
    tick_until([west, east], |nodes| nodes.iter().all(|node| node.report.peers.is_empty()));
}

#[test]
#[ignore = "needs nats-server"]
fn a_restart_within_the_lease_causes_no_exit_and_loses_no_hand_over() {
    let mut broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);

    broker.kill();
    east.order(Order::HandOver { id: 2, heir: "west".into(), cargo: "hungry".into() });
    write_unheard(&mut west, &mut east);
    broker.restart("");
    heal(&mut west, &mut east);
    tick_until([&mut west, &mut east], |[_, east]| !east.report.events.is_empty());

    assert_eq!(west.report.events, ["2 from east: hungry"]);
    assert_eq!(east.report.events, ["2 to west: Delivered"]);
    for node in [west, east] {
        assert_eq!(node.report.exits, 1, "only the entity that was removed leaves");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn nodes_meet_again_after_an_outage_longer_than_the_lease() {
    let mut broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);

    broker.kill();
    write_unheard(&mut west, &mut east);
    expire_each_other(&mut west, &mut east);
    assert_eq!(west.sees(), [1]);
    assert_eq!(east.sees(), [2, 4]);

    broker.restart("");
    heal(&mut west, &mut east);
}

#[test]
#[ignore = "needs nats-server"]
fn nodes_whose_credential_is_refused_play_alone_until_it_is_accepted() {
    let mut broker = Broker::with_config(&requiring(TOKEN));
    let (mut west, mut east) = west_and_east(&broker);

    broker.restart(&requiring("another-token"));
    broker.process.wait_for("authentication error");
    write_unheard(&mut west, &mut east);
    expire_each_other(&mut west, &mut east);
    assert_eq!(west.sees(), [1]);
    assert_eq!(east.sees(), [2, 4]);

    broker.restart(&requiring(TOKEN));
    heal(&mut west, &mut east);
}
