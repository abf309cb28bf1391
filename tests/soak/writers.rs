//! The threads that write entities, occluders and players, and that query.

use std::thread;

use fastrand::Rng;
use purview::*;

use crate::world::{
    LEVEL, LEVEL_TILES, READERS, SECRET, Totals, WRITERS, any_entity, place, tolerate,
};

const IDS_PER_WRITER: u64 = 60;
const CRATES: u64 = 100;

pub fn write(manager: &InterestManager<u32>, writer: u64, totals: &Totals) -> Result<()> {
    let mut rng = Rng::with_seed(writer);
    loop {
        // Neighbours share half of their ids, so that writes to one entity race.
        let number = writer * IDS_PER_WRITER + rng.u64(..2 * IDS_PER_WRITER);
        let id = EntityId(number % (WRITERS * IDS_PER_WRITER));
        let result = match rng.u16(..1000) {
            0 => write_other(manager, &mut rng),
            1..50 => {
                check_queries(&manager.frame(), place(&mut rng).into(), totals);
                Ok(())
            }
            _ => write_entity(manager, id, &mut rng),
        };
        tolerate([ErrorKind::UnknownEntity, ErrorKind::UnknownPlayer], result)?;
        // Without this, the writers would leave a small machine no time for anything else.
        if totals.writes.add(1).is_multiple_of(16) {
            thread::yield_now();
        }
    }
}

fn write_entity(manager: &InterestManager<u32>, id: EntityId, rng: &mut Rng) -> Result<()> {
    let parent = EntityId(id.0 / 2);
    match rng.u8(..20) {
        0 => manager.remove_entity(id).map(drop),
        1 => {
            let mut batch = Batch::new();
            batch.remove_entity(id).hide(PlayerId(rng.u64(..READERS)), id);
            manager.apply(batch.update_entity(id, any_entity(id, rng))).map(drop)
        }
        2 => manager.update_entity(id, any_entity(id, rng).child_of(parent)),
        3..6 => manager.update_entity(id, any_entity(id, rng)),
        6 => manager.modify_entity(id, |entity| entity.with_boost(rng.f32())),
        7 => mount(manager, id, parent),
        8 => manager.detach(id).map(drop),
        9 => manager.set_entity_parts(id, rng.u32(..200), [SECRET]),
        _ => manager.move_entity(id, place(rng)),
    }
}

/// Other writers are building the same trees, so a loop or too deep a tree may be refused.
fn mount(manager: &InterestManager<u32>, rider: EntityId, mount: EntityId) -> Result<()> {
    tolerate([ErrorKind::InvalidValue, ErrorKind::LimitExceeded], manager.attach(rider, mount))
}

/// Writes an occluder, a default or a player.
fn write_other(manager: &InterestManager<u32>, rng: &mut Rng) -> Result<()> {
    let id = OccluderId(rng.u64(..CRATES));
    let [x, y] = place(rng);
    let player = PlayerId(rng.u64(..READERS));
    match rng.u8(..40) {
        0 => manager.set_occluder(id, Occluder::cuboid([x, y], [8.0; 3])?),
        1 => manager.set_occluder(id, Occluder::cuboid([x, y], [8.0; 3])?.cover()),
        2 => manager.set_occluder(id, Occluder::walls(&[[[x, y], [x + 30.0, y + 10.0]]])?),
        3 => manager.remove_occluder(id).map(drop),
        4 => manager.set_default_cap(rng.usize(18..=22)),
        5 => manager.set_default_view_distance(48.0 + rng.f32() * 4.0),
        6 => {
            let corners = [[x, y, -9.0], [x + 30.0, y, -9.0], [x + 15.0, y, 20.0]];
            manager.set_occluder(id, Occluder::mesh(&corners, &[[0, 1, 2]])?)
        }
        7 => manager.set_passive(player, rng.bool()),
        // This races with the writes of that player's connection.
        8 => manager.unregister_player(player).map(drop),
        _ => {
            let tile = [rng.usize(..LEVEL_TILES), rng.usize(..LEVEL_TILES)];
            manager.set_tile(LEVEL, tile, rng.u8(..20) == 0)
        }
    }
}

/// The frame's indexes must agree with each other, and with its table.
fn check_queries(frame: &Frame<u32>, at: Position, totals: &Totals) {
    let hits = Vec::from_iter(frame.within(None, at, 20.0));
    let first = hits.first().map(|hit| hit.id());
    assert_eq!(frame.nearest(None, at, 20.0, |_| true).map(|hit| hit.id()), first);
    for hit in hits {
        let entity = frame.entity(hit.id()).unwrap();
        assert_eq!(hit.position(), entity.position());
        assert_eq!(hit.distance(), (at.distance(hit.position()) - entity.radius()).max(0.0));
        totals.query_hits.add(1);
    }
    for (player, distance) in frame.players_within(None, at, 20.0) {
        assert!(distance <= 20.0 && frame.view(player).is_some());
    }
}
