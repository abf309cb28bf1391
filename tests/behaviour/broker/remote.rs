//! A test's hold on nodes in other processes.

use std::time::{Duration, Instant};

use super::child::{self, Order, REPORT_MARKER, Report};
use super::process::Process;
use super::server::Broker;
use crate::support::PATIENCE;

/// It keeps ticks from outrunning the broker, which would use up a lease.
const PAUSE_BETWEEN_TICKS: Duration = Duration::from_millis(3);

pub struct RemoteNode {
    pub process: Process,
    /// Its answer to the latest order.
    pub report: Report,
}

impl RemoteNode {
    /// Returns once it has connected and ticked.
    pub fn start(broker: &Broker, name: &str) -> Self {
        let process = Process::start(name, child::command(&broker.url(), name));
        let mut node = Self { process, report: Report::default() };
        node.order(Order::Tick);
        node
    }

    /// An error is the text of the node's refusal.
    pub fn try_order(&mut self, order: Order) -> Result<(), String> {
        self.process.write_line(&serde_json::to_string(&order).unwrap());
        self.report = serde_json::from_str(&self.process.read_after(REPORT_MARKER)).unwrap();
        assert_eq!(self.report.other_refusals, 0, "no test gives cause for one");
        match self.report.error.take() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    #[track_caller]
    pub fn order(&mut self, order: Order) {
        self.try_order(order).unwrap();
    }

    #[track_caller]
    pub fn spawn(&mut self, id: u64, x: f32, data: u32) {
        self.order(Order::Spawn { first: id, count: 1, x, data });
    }

    /// The ids in its player's view, in order.
    pub fn sees(&self) -> Vec<u64> {
        self.report.view.keys().copied().collect()
    }

    /// Where its player sees an entity, if it does.
    pub fn x_of(&self, id: u64) -> Option<f32> {
        self.report.view.get(&id).map(|&(x, _)| x)
    }
}

/// Ticks the nodes in turn, and calls `is_done` after each round until it returns true.
#[track_caller]
pub fn tick_until<const N: usize>(
    mut nodes: [&mut RemoteNode; N],
    mut is_done: impl FnMut([&mut RemoteNode; N]) -> bool,
) {
    let deadline = Instant::now() + PATIENCE;
    loop {
        for node in &mut nodes {
            node.order(Order::Tick);
        }
        if is_done(nodes.each_mut().map(|node| &mut **node)) {
            return;
        }
        assert!(Instant::now() < deadline, "the nodes never reached the expected state");
        std::thread::sleep(PAUSE_BETWEEN_TICKS);
    }
}

/// Two nodes that see each other's entities. West owns 1, and east owns 2 and 3. Each stands at the
/// x of its id, with the payload 0.
pub fn west_and_east(broker: &Broker) -> (RemoteNode, RemoteNode) {
    let mut west = RemoteNode::start(broker, "west");
    let mut east = RemoteNode::start(broker, "east");
    west.spawn(1, 1.0, 0);
    east.spawn(2, 2.0, 0);
    east.spawn(3, 3.0, 0);
    tick_until([&mut west, &mut east], |nodes| nodes.iter().all(|node| node.sees() == [1, 2, 3]));
    (west, east)
}
