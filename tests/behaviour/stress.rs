//! Real threads, for what loom cannot see into: 64 writers and 256 readers.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use purview::*;

use crate::support::*;

const WRITERS: u64 = 64;
const READERS: u64 = 256;
const TICKS: u64 = 150;

/// Each writer has its own patch of the world, with these five entities and four readers.
#[derive(Clone, Copy)]
enum Role {
    /// Written before `Second`, each with the round's number.
    First,
    Second,
    /// Removed and added again with the round's number.
    Phoenix,
    /// Hidden before each time that it is added.
    Secret,
    /// Written with `First`'s next number, in one batch with `Phoenix`.
    Twin,
}

fn id(patch: u64, role: Role) -> EntityId {
    EntityId(patch * 8 + role as u64)
}

fn place(patch: u64) -> [f32; 2] {
    [patch as f32 * 1000.0, 0.0]
}

fn write_round(manager: &InterestManager<u32>, patch: u64, round: u32) -> Result<()> {
    let entity = || Entity::new(place(patch), round);
    manager.update_entity(id(patch, Role::First), entity())?;
    manager.update_entity(id(patch, Role::Second), entity())?;
    manager.remove_entity(id(patch, Role::Phoenix))?;
    manager.apply(
        Batch::new()
            .update_entity(id(patch, Role::Phoenix), entity())
            .update_entity(id(patch, Role::Twin), entity()),
    )?;
    manager.remove_entity(id(patch, Role::Secret))?;
    (patch..READERS)
        .step_by(WRITERS as usize)
        .try_for_each(|reader| manager.hide(PlayerId(reader), id(patch, Role::Secret)))?;
    manager.update_entity(id(patch, Role::Secret), entity())
}

/// Returns the payload that each held entity entered with.
fn read_until_the_end(
    client: &mut Client<u32>,
    patch: u64,
    stalls: bool,
) -> BTreeMap<EntityId, u32> {
    let mut entered_with = BTreeMap::new();
    loop {
        let tick = client.viewer.wait(PATIENCE);
        if stalls && tick.is_ok_and(|tick| tick % 16 != 0 && tick < TICKS) {
            continue;
        }
        for delta in client.viewer.deltas().clone().try_iter() {
            client.apply(&delta);
            let view = client.viewer.view();
            assert!(view.tick() >= delta.tick(), "a delta came before its view");
            entered_with.extend(delta.entered().map(|seen| (seen.id(), *seen.data())));
            let round = |role| view.get(id(patch, role)).map(|seen| *seen.data());
            if view.tick() == delta.tick() {
                assert!(client.held.iter().copied().eq(ids(&view)));
                assert!(
                    round(Role::Phoenix)
                        .is_none_or(|round| entered_with[&id(patch, Role::Phoenix)] == round)
                );
            }
            assert!(
                round(Role::First) >= round(Role::Second),
                "a later write was seen without an earlier"
            );
            assert!(
                round(Role::Phoenix).is_none_or(|phoenix| round(Role::Twin) == Some(phoenix)),
                "a batch was torn"
            );
            assert!(
                !client.held.contains(&id(patch, Role::Secret).0) && round(Role::Secret).is_none()
            );
        }
        match tick {
            Ok(_) => {}
            Err(WaitError::Ended) => return entered_with,
            Err(other) => panic!("{other}"),
        }
    }
}

#[test]
fn order_deltas_and_identity_hold_under_load() {
    let _watchdog = Watchdog::start();
    let (manager, resolver) =
        InterestManager::<u32>::builder().delta_capacity(2).workers(2).build().unwrap();
    let register =
        |n| manager.register_player(PlayerId(n), Player::at(place(n % WRITERS))).unwrap();
    let mut clients: Vec<_> = (0..READERS).map(|n| Client::new(register(n))).collect();
    let channels: Vec<_> = clients.iter().map(|client| client.viewer.deltas().clone()).collect();
    let pacer = manager.register_player(PlayerId(READERS), Player::default()).unwrap();
    let (manager, done) = (&manager, &AtomicBool::new(false));
    let running = resolver.spawn(Duration::from_millis(1)).unwrap();

    std::thread::scope(|scope| {
        let readers: Vec<_> = (clients.iter_mut().zip(0..))
            .map(|(client, n)| {
                scope.spawn(move || read_until_the_end(client, n % WRITERS, n % 3 == 0))
            })
            .collect();
        let write = |patch| {
            let mut round = 0;
            while round == 0 || !done.load(Ordering::Relaxed) {
                round += 1;
                write_round(manager, patch, round).unwrap();
            }
            round
        };
        let writers: Vec<_> = (0..WRITERS).map(|patch| scope.spawn(move || write(patch))).collect();
        while pacer.wait(PATIENCE).is_ok_and(|tick| tick < TICKS) {}
        done.store(true, Ordering::Relaxed);
        let last_rounds: Vec<u32> =
            writers.into_iter().map(|writer| writer.join().unwrap()).collect();

        // With room in every channel, the tick of `stop` brings each reader up to date.
        while channels
            .iter()
            .zip(&readers)
            .any(|(channel, reader)| !channel.is_empty() && !reader.is_finished())
        {
            pacer.wait(PATIENCE).unwrap();
        }
        drop(running.stop().unwrap());
        for (reader, n) in readers.into_iter().zip(0..) {
            let patch = n % WRITERS;
            assert_eq!(
                reader.join().unwrap()[&id(patch, Role::Phoenix)],
                last_rounds[patch as usize]
            );
        }
    });
    clients.iter().for_each(Client::assert_holds_its_view);
}
