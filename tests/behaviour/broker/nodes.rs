//! Nodes that join, die, stall and disagree, while the broker stays up.

use super::child::Order;
use super::remote::{RemoteNode, tick_until, west_and_east};
use super::server::Broker;

#[test]
#[ignore = "needs nats-server"]
fn a_late_node_is_sent_the_world_as_it_is_now() {
    let broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);
    west.order(Order::Move { id: 1, x: 11.0 });
    west.spawn(4, 4.0, 44);
    east.order(Order::Remove { id: 3 });
    tick_until([&mut west, &mut east], |nodes| nodes.iter().all(|node| node.sees() == [1, 2, 4]));

    let mut late = RemoteNode::start(&broker, "late");
    late.spawn(5, 5.0, 55);
    tick_until([&mut west, &mut east, &mut late], |nodes| {
        nodes.iter().all(|node| node.sees() == [1, 2, 4, 5])
    });
    let world = [(1, (11.0, 0)), (2, (2.0, 0)), (4, (4.0, 44)), (5, (5.0, 55))].into();
    for node in [&west, &east, &late] {
        assert_eq!(node.report.view, world);
    }
    assert_eq!(late.report.peers, ["east", "west"]);
    assert_eq!(late.report.exits, 0);
}

#[test]
#[ignore = "needs nats-server"]
fn a_killed_nodes_ghosts_go_in_one_tick_and_return_with_its_restart() {
    let broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);

    east.process.kill();
    let mut x = 1.0;
    tick_until([&mut west], |[west]| {
        assert_eq!(west.x_of(1), Some(x), "local play goes on");
        x = -x;
        west.order(Order::Move { id: 1, x });
        west.sees() != [1, 2, 3]
    });
    assert_eq!(west.sees(), [1]);
    assert_eq!(west.report.ghosts, 0);
    assert_eq!(west.report.events, ["east expired"]);

    let mut east = RemoteNode::start(&broker, "east");
    east.order(Order::Spawn { first: 2, count: 2, x: 20.0, data: 7 });
    tick_until([&mut west, &mut east], |nodes| nodes.iter().all(|node| node.sees() == [1, 2, 3]));
    assert_eq!(west.report.view, [(1, (x, 0)), (2, (20.0, 7)), (3, (20.0, 7))].into());
    assert_eq!(east.report.view, west.report.view);
    assert_eq!(west.report.peers, ["east"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_hand_over_to_a_stalled_node_is_in_doubt_and_then_delivered() {
    let broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);
    let can_write = |node: &mut RemoteNode| node.try_order(Order::Move { id: 1, x: 9.0 }).is_ok();

    east.process.signal("STOP");
    west.order(Order::HandOver { id: 1, heir: "east".into(), cargo: "hungry".into() });
    tick_until([&mut west], |[west]| {
        assert!(!can_write(west));
        !west.report.events.is_empty()
    });
    assert_eq!(west.report.events, ["east expired", "1 to east: InDoubt"]);
    assert!(west.report.view.is_empty());

    east.process.signal("CONT");
    tick_until([&mut west, &mut east], |[west, east]| {
        assert!(!can_write(west), "the giver never owns it again");
        let has_adopted = east.report.events.iter().any(|event| event == "1 from west: hungry");
        assert_eq!(can_write(east), has_adopted);
        west.x_of(1) == Some(9.0) && west.report.view == east.report.view
    });
    assert_eq!(west.sees(), [1, 2, 3]);
    assert_eq!(west.report.events, ["east expired", "1 to east: InDoubt", "1 to east: Delivered"]);
    let adoptions = east.report.events.iter().filter(|event| event.contains("from west"));
    assert_eq!(adoptions.count(), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_of_several_fragments_is_applied_in_one_tick() {
    const FRAGMENT_BYTES: u64 = 256 << 10;
    const CROWD: usize = 30_000;
    // This is the least that the link accepts, so a fragment one byte too long would be lost.
    let broker = Broker::with_config(&format!("max_payload: {FRAGMENT_BYTES}"));
    let (mut west, mut east) = west_and_east(&broker);

    let sent_before = west.report.sent_entity_bytes;
    west.order(Order::Spawn { first: 100, count: CROWD as u64, x: 50.0, data: u32::MAX });
    west.order(Order::Tick);
    assert!(west.report.sent_entity_bytes - sent_before > 2 * FRAGMENT_BYTES);
    tick_until([&mut east, &mut west], |[east, _]| east.report.ghosts != 1);
    assert_eq!(east.report.ghosts, 1 + CROWD);
    assert_eq!(east.report.view[&100], (50.0, u32::MAX));
}

#[test]
#[ignore = "needs nats-server"]
fn a_foreign_version_is_counted_and_changes_nothing() {
    let broker = Broker::start();
    let (mut west, mut east) = west_and_east(&broker);
    let view_before = west.report.view.clone();
    assert_eq!(west.report.foreign_versions, 0);

    east.order(Order::SendForeignVersion(true));
    east.order(Order::Move { id: 2, x: 22.0 });
    east.order(Order::Remove { id: 3 });
    east.spawn(4, 4.0, 0);
    tick_until([&mut west, &mut east], |[west, _]| {
        assert_eq!(west.report.view, view_before);
        west.report.foreign_versions >= 10
    });

    east.order(Order::SendForeignVersion(false));
    tick_until([&mut west, &mut east], |[west, east]| west.report.view == east.report.view);
    assert_eq!(west.sees(), [1, 2, 4]);
}
