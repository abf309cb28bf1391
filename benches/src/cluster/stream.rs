//! Moves from one node to another, as fast as they will go.
//!
//! The peer is what one would write by hand for just this: the same link, 20 bytes a move, and
//! `move_entity` at the far end. It has no wants, order or healing.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use purview::cluster::{Link, Want};
use purview::*;

use super::broker::{Broker, pause};
use crate::measure::Timer;
use crate::rules::Payload;

const ENTITIES: u64 = 100_000;
const ROUNDS: u32 = 100;
/// The owner runs at most this many rounds ahead, so that no queue fills.
const WINDOW: u32 = 4;
const RECORD_BYTES: usize = 20;

pub struct Throughput {
    pub moves_a_second: f64,
    pub bytes_a_move: f64,
}

/// Every id takes all 64 bits, which is the worst case for their encoding.
fn id(number: u64) -> EntityId {
    EntityId(number.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1 << 63)
}

/// Its z is the round, so that a reader can tell how far it has got.
fn place(number: u64, round: u32) -> [f32; 3] {
    [(number % 316) as f32 * 12.0, (number / 316) as f32 * 12.0, round as f32 / 4.0]
}

fn world(is_populated: bool) -> (InterestManager<Payload>, Resolver<Payload>) {
    let (manager, resolver) = InterestManager::builder().view_distance(50.0).build().unwrap();
    if is_populated {
        for number in 0..ENTITIES {
            manager.update_entity(id(number), Entity::at(place(number, 0))).unwrap();
        }
    }
    (manager, resolver)
}

/// Runs the two ends on threads of their own, and returns the moves a second. `receive` ticks
/// `mirror` if anything has come.
fn race(
    mut send: impl FnMut(u32) + Send,
    mut receive: impl FnMut(),
    mirror: &InterestManager<Payload>,
) -> f64 {
    let arrived = AtomicU32::new(0);
    let wait = || std::thread::sleep(Duration::from_micros(500));
    let ((), millis) = Timer::Wall.timed(|| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for round in 1..=ROUNDS {
                    while round > arrived.load(Ordering::Relaxed) + WINDOW {
                        wait();
                    }
                    send(round);
                }
            });
            let deadline = Timer::Wall.now() + Duration::from_secs(120);
            while arrived.load(Ordering::Relaxed) < ROUNDS {
                if Timer::Wall.now() > deadline {
                    eprintln!("the moves did not all arrive");
                    arrived.store(ROUNDS, Ordering::Relaxed);
                }
                receive();
                let round = mirror.entity(id(ENTITIES - 1)).unwrap().position().z() * 4.0;
                if arrived.fetch_max(round as u32, Ordering::Relaxed) == round as u32 {
                    wait();
                }
            }
        });
    });
    for number in 0..ENTITIES {
        assert_eq!(mirror.entity(id(number)).unwrap().position(), place(number, ROUNDS).into());
    }
    (ENTITIES * u64::from(ROUNDS)) as f64 / millis * 1e3
}

pub fn between_nodes(broker: &Broker, subject: &str) -> Throughput {
    let (owner, mut owners_resolver) = world(true);
    let (mirror, mut mirrors_resolver) = world(false);
    let node = broker.join(&mut owners_resolver, subject);
    let mirrors_node = broker.join(&mut mirrors_resolver, subject);
    mirrors_node.declare([Want::everything()]);
    for _ in 0..20 {
        owners_resolver.tick();
        mirrors_resolver.tick();
        pause();
    }

    let before = node.stats();
    let send = |round| {
        for number in 0..ENTITIES {
            owner.move_entity(id(number), place(number, round)).unwrap();
        }
        owners_resolver.tick();
    };
    let moves_a_second = race(send, || _ = mirrors_resolver.tick(), &mirror);
    let after = node.stats();
    assert_eq!(after.snapshots(), before.snapshots(), "a message was lost");
    let bytes = after.sent_bytes() - before.sent_bytes();
    Throughput {
        moves_a_second,
        bytes_a_move: bytes as f64 / (ENTITIES * u64::from(ROUNDS)) as f64,
    }
}

pub fn by_hand(broker: &Broker, subject: &str) -> Throughput {
    let (owner, mut owners_resolver) = world(true);
    let (mirror, mut mirrors_resolver) = world(true);
    let (mut outgoing, mut incoming) = (broker.link(subject), broker.link(subject));
    let to = Some(incoming.node_id());
    for _ in 0..20 {
        owners_resolver.tick();
        mirrors_resolver.tick();
        pause();
    }

    let send = |round| {
        let mut bytes = Vec::with_capacity(ENTITIES as usize * RECORD_BYTES);
        for number in 0..ENTITIES {
            owner.move_entity(id(number), place(number, round)).unwrap();
            bytes.extend(id(number).0.to_le_bytes());
            bytes.extend(place(number, round).map(f32::to_le_bytes).as_flattened());
        }
        owners_resolver.tick();
        for piece in bytes.chunks(13_000 * RECORD_BYTES) {
            assert!(outgoing.send(to, piece.to_vec()));
        }
    };
    let receive = || {
        let mut is_round_whole = false;
        while let Some(piece) = incoming.receive() {
            for record in piece.as_chunks::<RECORD_BYTES>().0 {
                let (entity, position) = record.split_first_chunk().unwrap();
                let position =
                    [0, 1, 2].map(|axis| f32::from_le_bytes(position.as_chunks().0[axis]));
                let entity = EntityId(u64::from_le_bytes(*entity));
                mirror.move_entity(entity, position).unwrap();
                is_round_whole |= entity == id(ENTITIES - 1);
            }
        }
        if is_round_whole {
            mirrors_resolver.tick();
        }
    };
    Throughput { moves_a_second: race(send, receive, &mirror), bytes_a_move: RECORD_BYTES as f64 }
}
