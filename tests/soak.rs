//! Everything at once, on real threads: 64 writers and 1,000 readers, reused ids, reconnects,
//! mounts, queries, stalls, panics, and a dispose under load.
//!
//! `PURVIEW_SOAK_SECONDS` sets how long it runs.

#[path = "behaviour/watchdog.rs"]
#[allow(dead_code, reason = "the soak sets its own time")]
mod watchdog;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use purview::*;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const WRITERS: u64 = 64;
const READERS: u64 = 1000;
const IDS_PER_WRITER: u64 = 60;
/// A wait that only a hang outlasts.
const PATIENCE: Duration = Duration::from_secs(120);
/// The rule panics for this payload, so no view may hold it.
const CURSED: u32 = 0;

#[derive(Default)]
struct Totals {
    writes: AtomicU64,
    comparisons: AtomicU64,
    reconnects: AtomicU64,
    has_failed: AtomicBool,
}

/// Unwinds without the noise of the panic hook.
fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("on purpose"))
}

fn place(rng: &mut Rng) -> [f32; 2] {
    [rng.f32() * 1000.0, rng.f32() * 1000.0]
}

/// Other writers are building the same trees, so a loop or too deep a tree may be refused.
fn mount(manager: &InterestManager<u32>, rider: EntityId, mount: EntityId) -> Result<()> {
    manager.attach(rider, mount).or_else(|error| match error.kind() {
        ErrorKind::InvalidValue | ErrorKind::LimitExceeded => Ok(()),
        _ => Err(error),
    })
}

/// The frame's two indexes must agree with each other, and with its table.
fn check_query(frame: &Frame<u32>, at: Position) {
    for hit in frame.within(None, at, 20.0) {
        assert_eq!(hit.distance(), at.distance(hit.position()));
        assert_eq!(frame.entity(hit.id()).unwrap().position(), hit.position());
    }
}

fn write(manager: &InterestManager<u32>, writer: u64, totals: &Totals) -> Result<()> {
    let mut rng = Rng::with_seed(writer);
    loop {
        // Neighbours share half of their ids, so that writes to one entity race.
        let id = EntityId(
            (writer * IDS_PER_WRITER + rng.u64(..2 * IDS_PER_WRITER)) % (WRITERS * IDS_PER_WRITER),
        );
        let (entity, player) =
            (Entity::new(place(&mut rng), rng.u32(..200)), PlayerId(rng.u64(..READERS)));
        let result = match rng.u8(..20) {
            0 => manager.remove_entity(id).map(drop),
            1 => manager
                .apply(Batch::new().remove_entity(id).hide(player, id).update_entity(id, entity))
                .map(drop),
            2 => manager.update_entity(id, entity.child_of(EntityId(id.0 / 2))),
            3..6 => manager.update_entity(id, entity),
            6 => manager.modify_entity(id, |entity| entity.with_boost(rng.f32())),
            7 => mount(manager, id, EntityId(id.0 / 2)),
            8 => manager.detach(id).map(drop),
            9 => {
                check_query(&manager.frame(), entity.position());
                Ok(())
            }
            _ => manager.move_entity(id, entity.position()),
        };
        result.or_else(|error| {
            if matches!(error.kind(), ErrorKind::UnknownEntity | ErrorKind::UnknownPlayer) {
                Ok(())
            } else {
                Err(error)
            }
        })?;
        // Without this, the writers would leave a small machine no time for anything else.
        if totals.writes.fetch_add(1, Ordering::Relaxed).is_multiple_of(16) {
            thread::yield_now();
        }
    }
}

fn read(manager: &InterestManager<u32>, player: u64, totals: &Totals) -> Result<()> {
    let mut rng = Rng::with_seed(WRITERS + player);
    loop {
        let viewer = manager.replace_player(PlayerId(player), Player::at(place(&mut rng)))?;
        let (mut held, stalls) = (BTreeSet::new(), rng.u8(..4) == 0);
        for _ in 0..rng.u32(2..60) {
            match viewer.wait(PATIENCE) {
                Ok(_) if stalls && rng.u8(..12) > 0 => continue,
                Ok(_) => {}
                Err(WaitError::Ended) => break,
                Err(other) => panic!("{other}"),
            }
            for delta in viewer.deltas().try_iter() {
                assert!(delta.exited().iter().all(|exit| held.remove(&exit.id())));
                assert!(
                    delta
                        .entered()
                        .all(|seen| seen.parent().is_none_or(|parent| held.contains(&parent))
                            && held.insert(seen.id()))
                );
                for link in delta.attached() {
                    assert!(held.contains(&link.child()) && held.contains(&link.parent()));
                }
                let view = viewer.view();
                // A dispose empties every view at once, and changes the count first.
                if view.tick() == delta.tick()
                    && (!view.is_empty() || manager.stats().players() > 0)
                {
                    assert_eq!(
                        held,
                        view.iter()
                            .filter(|seen| *seen.data() != CURSED)
                            .map(|seen| seen.id())
                            .collect()
                    );
                    totals.comparisons.fetch_add(1, Ordering::Relaxed);
                }
            }
        }
        totals.reconnects.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn a_soak_ends_with_no_mismatch_no_hang_and_flat_memory() {
    let seconds =
        std::env::var("PURVIEW_SOAK_SECONDS").map_or(5, |seconds| seconds.parse().unwrap());
    let _watchdog = watchdog::Watchdog::allowing(Duration::from_secs(seconds) + 3 * PATIENCE);
    let cursed = rule_fn(
        "cursed",
        |_, entity| if *entity.data() == CURSED { panic_quietly() } else { None },
    );
    let settings = InterestManager::builder()
        .view_distance(50.0)
        .hysteresis(3.0)
        .cap(20)
        .delta_capacity(2)
        .workers(2);
    let (manager, resolver) =
        settings.chain(InterestChain::standard().rule(cursed)).build().unwrap();
    manager
        .on(EventKind::LastObserver, |event| {
            if let Event::LastObserver(EntityId(0..40)) = event {
                panic_quietly()
            }
        })
        .detach();
    let (running, totals) =
        (resolver.spawn(Duration::from_millis(20)).unwrap(), &Totals::default());
    let (pacer, mut usage) = (
        manager.register_player(PlayerId(READERS), Player::default()).unwrap(),
        Vec::with_capacity(1 << 20),
    );

    thread::scope(|scope| {
        let manager = &manager;
        for number in 0..READERS + WRITERS {
            scope.spawn(move || {
                let work = || {
                    if number < READERS {
                        read(manager, number, totals)
                    } else {
                        write(manager, number - READERS, totals)
                    }
                };
                let end = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                totals.has_failed.fetch_or(
                    !matches!(end, Ok(Err(error)) if error.kind() == ErrorKind::Closed),
                    Ordering::Relaxed,
                );
            });
        }
        let start = Instant::now();
        while (start.elapsed().as_secs() < seconds || usage.len() < 100)
            && !totals.has_failed.load(Ordering::Relaxed)
            && pacer.wait(PATIENCE).is_ok()
        {
            usage.push(HEAP.current_usage());
        }
        manager.dispose();
    });
    let ticks = running.stop().unwrap().world().tick();

    let [writes, comparisons, reconnects] =
        [&totals.writes, &totals.comparisons, &totals.reconnects]
            .map(|total| total.load(Ordering::Relaxed));
    assert!(!totals.has_failed.load(Ordering::Relaxed) && usage.len() >= 100);
    // The first half is left for warming up.
    let [.., middle, last] = &usage
        .chunks_exact(usage.len() / 4)
        .map(|part| part.iter().sum::<usize>() / part.len())
        .collect::<Vec<_>>()[..]
    else {
        unreachable!()
    };
    let (panics, quarter) = (manager.stats().panics(), usage.len() / 4);
    println!(
        "{ticks} ticks, {writes} writes, {comparisons} comparisons, {reconnects} reconnects, {panics} panics"
    );
    println!(
        "heap: {} bytes after a quarter, {middle} in the third quarter, {last} in the last",
        usage[quarter]
    );
    assert!(comparisons > READERS && reconnects > READERS && panics > 0);
    assert!(*last <= middle + middle / 8, "memory grew");
}
