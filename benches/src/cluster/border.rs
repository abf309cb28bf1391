//! Two nodes that share a border, and the first of them alone, with the same writes.

use fastrand::Rng;
use purview::cluster::Node;
use purview::*;

use super::broker::{Broker, pause};
use crate::measure::{median, timed};
use crate::rules::Payload;
use crate::workload::{CAP, Point};

const ENTITIES: usize = 100_000;
const WARM_UP: usize = 20;
const ROUNDS: usize = 40;

/// Each node's region is this wide, and long enough for the density of the `uniform` workload.
/// That puts a tenth of it within reach of the other.
const WIDTH: f32 = 600.0;
const LENGTH: f32 = 4000.0 * 4000.0 / WIDTH;

#[derive(Clone, Copy)]
pub struct Border {
    /// Of the node that is measured. Its neighbour has 10,000.
    pub players: usize,
    /// How far each entity goes in a tick.
    pub step: f32,
    /// Whether both nodes' entities are all over both regions.
    pub is_scattered: bool,
    /// How many entities each node gives the other in a tick.
    pub hand_overs: usize,
}

pub struct Costs {
    /// Median milliseconds of a tick.
    pub alone: f64,
    pub joined: f64,
    pub ghosts: usize,
    /// The neighbour's ghosts.
    pub mirrored: usize,
    /// What it sends in a tick.
    pub bytes: u64,
    pub entity_bytes: u64,
}

struct Walker {
    id: EntityId,
    at: Point,
    velocity: [f32; 2],
}

struct Server {
    manager: InterestManager<Payload>,
    resolver: Resolver<Payload>,
    viewers: Vec<Viewer<Payload>>,
    walkers: Vec<Walker>,
}

impl Server {
    /// `side` is -1 for the region west of the border, and 1 for the east.
    fn new(border: Border, side: f32, players: usize) -> Self {
        let (manager, resolver) =
            InterestManager::builder().view_distance(50.0).cap(CAP).build().unwrap();
        let mut rng = Rng::with_seed(side.to_bits().into());
        let mut server = Self { manager, resolver, viewers: Vec::new(), walkers: Vec::new() };
        for number in 0..ENTITIES {
            let id = EntityId(rng.u64(..));
            let side = if border.is_scattered && rng.bool() { -side } else { side };
            let at = [side * rng.f32() * WIDTH, rng.f32() * LENGTH, 0.0];
            let (sin, cos) = (rng.f32() * std::f32::consts::TAU).sin_cos();
            server.walkers.push(Walker {
                id,
                at,
                velocity: [border.step * cos, border.step * sin],
            });
            server.manager.update_entity(id, Entity::at(at)).unwrap();
            if number < players {
                let viewer = server.manager.register_player(PlayerId(id.0), Player::following(id));
                server.viewers.push(viewer.unwrap());
            }
        }
        server
    }

    /// Moves all that it owns, and returns the milliseconds of the tick.
    fn step(&mut self, round: usize) -> f64 {
        // They turn back from time to time, so that the regions do not mix.
        let direction = if (round / 4).is_multiple_of(2) { 1.0 } else { -1.0 };
        for Walker { id, at, velocity } in &mut self.walkers {
            at[0] += direction * velocity[0];
            at[1] += velocity[1];
            let moved = self.manager.move_entity(*id, *at);
            assert!(moved.is_ok() || self.manager.owning_peer(*id).is_some());
        }
        pause();
        let (_, millis) = timed(|| self.resolver.tick());
        for viewer in &self.viewers {
            viewer.deltas().try_iter().for_each(drop);
        }
        millis
    }

    /// Gives away those nearest the border, which both nodes have in view.
    fn give(&mut self, count: usize, heir: &Node) -> Vec<Walker> {
        let others = &mut self.walkers[self.viewers.len()..];
        others.select_nth_unstable_by(others.len() - count, |a, b| {
            b.at[0].abs().total_cmp(&a.at[0].abs())
        });
        let given = self.walkers.split_off(self.walkers.len() - count);
        for walker in &given {
            self.manager.hand_over(walker.id, heir.id(), vec![0; 64]).unwrap();
        }
        given
    }

    /// Takes those of `in_flight` that have arrived.
    fn welcome(&mut self, in_flight: &mut Vec<Walker>) {
        let is_own = |walker: &mut Walker| self.manager.move_entity(walker.id, walker.at).is_ok();
        let arrived = Vec::from_iter(in_flight.extract_if(.., is_own));
        self.walkers.extend(arrived);
    }
}

impl Border {
    pub fn measure(self, broker: &Broker, subject: &str) -> Costs {
        let mut alone = Server::new(self, -1.0, self.players);
        let mut west = Server::new(self, -1.0, self.players);
        let mut east = Server::new(self, 1.0, 10_000);
        let west_node = broker.join(&mut west.resolver, subject);
        let east_node = broker.join(&mut east.resolver, subject);

        let (mut to_east, mut to_west) = (Vec::new(), Vec::new());
        let mut times = Vec::new();
        let mut before = west_node.stats();
        for round in 0..WARM_UP + ROUNDS {
            if round == WARM_UP {
                times.clear();
                before = west_node.stats();
            }
            if self.hand_overs > 0 && round >= WARM_UP / 2 {
                east.welcome(&mut to_east);
                west.welcome(&mut to_west);
                to_east.extend(west.give(self.hand_overs, &east_node));
                to_west.extend(east.give(self.hand_overs, &west_node));
            }
            east.step(round);
            times.push((alone.step(round), west.step(round)));
        }
        let after = west_node.stats();
        assert_eq!((after.peers(), after.snapshots()), (1, before.snapshots()));
        Costs {
            alone: median(times.iter().map(|time| time.0)),
            joined: median(times.iter().map(|time| time.1)),
            ghosts: after.ghosts(),
            mirrored: east_node.stats().ghosts(),
            bytes: (after.sent_bytes() - before.sent_bytes()) / ROUNDS as u64,
            entity_bytes: (after.sent_entity_bytes() - before.sent_entity_bytes())
                .div_ceil(ROUNDS as u64),
        }
    }
}
