//! Purview with a replicator for every player.

use purview::{Replicator, Seen, Sending};

use crate::measure::{Checksum, timed};
use crate::ours::Ours;
use crate::rules::Payload;
use crate::workload::{Updates, Workload};

pub const UPDATE_BYTES: usize = 20;
pub const ENTER_BYTES: usize = 52;
pub const EXIT_BYTES: usize = 8;
pub const BUDGET: usize = 1200;

pub fn size_of(_: Seen<'_, Payload>, sending: Sending) -> usize {
    if sending == Sending::Enter { ENTER_BYTES } else { UPDATE_BYTES }
}

pub struct Server {
    pub ours: Ours,
    pub replicators: Vec<Replicator<Payload>>,
}

impl Server {
    /// `configure` gives each replicator its settings.
    pub fn new(
        workload: &Workload,
        configure: impl Fn(Replicator<Payload>) -> Replicator<Payload>,
    ) -> Self {
        let mut ours = Ours::new(workload, 1);
        let replicators = ours.viewers.drain(..).map(Replicator::new).map(configure).collect();
        Self { ours, replicators }
    }

    /// Returns the milliseconds of the writes, of the tick, and of making and reading every packet.
    pub fn run(&mut self, updates: &Updates) -> (Checksum, [f64; 3]) {
        let sample = self.ours.run(updates);
        let (checksum, packets) = timed(|| self.read_packets());
        (checksum, [sample.writes, sample.tick, packets])
    }

    fn read_packets(&mut self) -> Checksum {
        let mut checksum = Checksum::default();
        for (player, replicator) in self.replicators.iter_mut().enumerate() {
            let packet = replicator.next_packet(BUDGET, size_of);
            let exits = packet.exits().iter().map(|exit| exit.id().0);
            let entry = |seen: Seen<'_, Payload>| (seen.id().0, seen.position().to_array());
            let (enters, updates) = (packet.enters().map(entry), packet.updates().map(entry));
            checksum.add_packet(player, exits, enters, updates);
        }
        checksum
    }
}
