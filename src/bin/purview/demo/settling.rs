//! Waits for the servers: to meet at the start, and to agree at the end.
//!
//! It goes by what they acknowledge, and gives up by their ticks, so a slow machine only takes longer.

use std::thread;

use purview::ResolverHandle;

use super::PERIOD;
use super::router::Router;
use super::server::Server;
use crate::Failure;

/// Each wait gives up when every server has run this many more ticks. It is five leases, and a
/// cluster heals in little over one.
const MOST_TICKS: u64 = 200;
/// In the first, each node hears the last changes and says what it wants because of them. Only the
/// second shows that those wants brought nothing more.
const QUIET_ROUNDS: u32 = 2;

pub struct Wait<'a> {
    servers: &'a [Server],
    running: &'a [ResolverHandle],
    first_ticks: Vec<u64>,
}

impl<'a> Wait<'a> {
    pub fn begin(servers: &'a [Server], running: &'a [ResolverHandle]) -> Self {
        let first_ticks = servers.iter().map(|server| server.manager.stats().tick()).collect();
        Self { servers, running, first_ticks }
    }

    pub fn until_met(self) -> Result<(), Failure> {
        while !self.have_all_met() {
            self.pause("the nodes did not all meet")?;
        }
        Ok(())
    }

    /// Returns once every write has been made, and every node has all that it wants of the others.
    pub fn until_settled(self, router: &mut Router) -> Result<(), Failure> {
        if self.servers.len() == 1 {
            return Ok(());
        }
        let mut quiet_rounds = 0;
        while quiet_rounds < QUIET_ROUNDS {
            let before = (self.sent_entity_bytes(), router.hand_overs());
            self.round_trip()?;
            router.flush()?;
            let after = (self.sent_entity_bytes(), router.hand_overs());
            if after == before && router.in_flight() == 0 {
                quiet_rounds += 1;
            } else {
                quiet_rounds = 0;
            }
        }
        Ok(())
    }

    /// Returns once each node's peers have all answered a tick that saw every write so far.
    fn round_trip(&self) -> Result<(), Failure> {
        let targets = Vec::from_iter(self.servers.iter().map(Server::first_tick_with_every_write));
        loop {
            self.pause("the nodes did not settle")?;
            let mut nodes = self.servers.iter().zip(&targets);
            let are_answered = nodes.all(|(server, &target)| acknowledged(server) >= target);
            if are_answered && self.have_all_met() {
                return Ok(());
            }
        }
    }

    fn have_all_met(&self) -> bool {
        self.servers.iter().all(|server| server.node_stats().peers() == self.servers.len() - 1)
    }

    fn sent_entity_bytes(&self) -> u64 {
        self.servers.iter().map(|server| server.node_stats().sent_entity_bytes()).sum()
    }

    /// Lets a little time pass, or fails with `complaint` if the ticks have run out.
    fn pause(&self, complaint: &str) -> Result<(), Failure> {
        let mut fewest_ticks = u64::MAX;
        for (running, first_tick) in self.running.iter().zip(&self.first_ticks) {
            // This fails if the thread has ended, whose ticks would never run out.
            let tick = running.call(|resolver| resolver.world().tick())?;
            fewest_ticks = fewest_ticks.min(tick - first_tick);
        }
        if fewest_ticks >= MOST_TICKS {
            let advice = "the machine is overloaded, or a broker is not passing their messages on";
            return Err(format!("{complaint} in {MOST_TICKS} ticks: {advice}").into());
        }
        thread::sleep(PERIOD / 4);
        Ok(())
    }
}

/// A tick of its own that all its live peers have acknowledged.
fn acknowledged(server: &Server) -> u64 {
    // The tick is read first, so that one which runs in between can only make the answer too low.
    let tick = server.manager.stats().tick();
    tick.saturating_sub(server.node_stats().lag_ticks())
}
