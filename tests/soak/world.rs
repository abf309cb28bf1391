//! The world that all threads share, and what must hold of any view of it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fastrand::Rng;
use purview::*;

pub const WRITERS: u64 = 64;
pub const READERS: u64 = 1000;
pub const GROUPS: u64 = 8;
/// A wait that only a hang outlasts.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A grid of tiles over the whole world, with so many on a side.
pub const LEVEL: OccluderId = OccluderId(1000);
pub const LEVEL_TILES: usize = 100;
const SIDE: f32 = 1000.0;

/// Only an entity's owner may read it.
pub const SECRET: Part = Part(1);
/// Only an entity's party may read it.
const HEALTH: Part = Part(2);
/// The rule panics for this payload, which hides the entity from all whom it is asked about.
const CURSED: u32 = 0;
/// Each floats inside a closed box that has the same number, so no sight reaches it.
const TREASURES: Range<u64> = 100_000..100_016;

#[derive(Default)]
pub struct Count(AtomicU64);

impl Count {
    /// Returns what it was before.
    pub fn add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, Ordering::Relaxed)
    }

    fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

impl fmt::Debug for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// How often each thing happened, which shows that the checks had something to check.
#[derive(Debug, Default)]
pub struct Totals {
    pub writes: Count,
    pub query_hits: Count,
    pub reconnects: Count,
    pub stale_writes: Count,
    pub delta_comparisons: Count,
    pub attachments: Count,
    pub packet_comparisons: Count,
    pub resends: Count,
    pub private_parts_read: Count,
    pub treasures_seen_without_sight: Count,
    pub sight_tests: Count,
    pub spotter_searches: Count,
    pub panics: Count,
    pub neighbours_ticks: Count,
    pub ghosts_seen: Count,
    pub wanted: Count,
    pub adoptions: Count,
    pub healings: Count,
}

impl Totals {
    /// All but the healings, which a short run has no more of after its first.
    pub fn frequent(&self) -> Vec<u64> {
        let counts = [
            &self.writes,
            &self.query_hits,
            &self.reconnects,
            &self.stale_writes,
            &self.delta_comparisons,
            &self.attachments,
            &self.packet_comparisons,
            &self.resends,
            &self.private_parts_read,
            &self.treasures_seen_without_sight,
            &self.sight_tests,
            &self.spotter_searches,
            &self.panics,
            &self.neighbours_ticks,
            &self.ghosts_seen,
            &self.wanted,
            &self.adoptions,
        ];
        counts.map(Count::get).into()
    }

    pub fn is_warm(&self) -> bool {
        self.reconnects.get() > READERS && self.healings.get() > 0
    }
}

/// Unwinds without the noise of the panic hook.
fn panic_quietly() -> ! {
    std::panic::resume_unwind(Box::new("on purpose"))
}

/// Passes over the errors that a race with another thread may cause.
pub fn tolerate(kinds: [ErrorKind; 2], result: Result<()>) -> Result<()> {
    match result {
        Err(error) if kinds.contains(&error.kind()) => Ok(()),
        other => other,
    }
}

pub fn place(rng: &mut Rng) -> [f32; 2] {
    [rng.f32() * SIDE, rng.f32() * SIDE]
}

fn owner_of(entity: EntityId) -> PlayerId {
    PlayerId(entity.0 % READERS)
}

fn party_of(entity: EntityId) -> GroupId {
    GroupId(entity.0 % GROUPS)
}

/// The entity that a player may follow. It is one that the player owns.
pub fn avatar_of(player: PlayerId) -> EntityId {
    EntityId(player.0)
}

pub fn any_sight(rng: &mut Rng) -> Sight {
    let sight = Sight::new().reach([1.0, 1.0, 0.4]).hysteresis(0.5);
    if rng.bool() { sight.cone([rng.f32() - 0.5, 0.5, 0.0], 120.0, 5.0) } else { sight }
}

pub fn any_entity(id: EntityId, rng: &mut Rng) -> Entity<u32> {
    let entity = Entity::new(place(rng), rng.u32(..200));
    let entity = entity.owned_by(owner_of(id)).with_part_for_owner(SECRET);
    let entity = entity.with_part_for_group(HEALTH, party_of(id));
    match rng.u8(..100) {
        0 => entity.spots_for(GroupId(rng.u64(..GROUPS)), 15.0, any_sight(rng)),
        1..5 => entity.with_radius(rng.f32() * 10.0),
        5..10 => entity.with_body([0.0; 3], [1.0; 3]).sensed_within(10.0),
        _ => entity,
    }
}

/// The settings, the chain and the walls, which every node must have.
pub fn build_empty(builder: Builder<u32>) -> Result<(InterestManager<u32>, Resolver<u32>)> {
    let cursed = rule_fn("cursed", |_, entity| match *entity.data() {
        CURSED => panic_quietly(),
        _ => None,
    });
    let chain = InterestChain::standard().rule(cursed.local());
    let (manager, resolver) =
        builder.view_distance(50.0).hysteresis(3.0).cap(20).chain(chain).build()?;

    let is_opaque = vec![false; LEVEL_TILES * LEVEL_TILES];
    let level = Occluder::tiles([0.0, 0.0], SIDE / LEVEL_TILES as f32, LEVEL_TILES, &is_opaque)?;
    manager.set_occluder(LEVEL, level)?;
    for number in TREASURES {
        manager.set_occluder(OccluderId(number), Occluder::cuboid(vault(number), [3.0; 3])?)?;
    }
    Ok((manager, resolver))
}

/// Every eye is on the ground, and so is outside it.
fn vault(treasure: u64) -> [f32; 3] {
    let [x, y] = place(&mut Rng::with_seed(treasure));
    [x, y, 10.0]
}

/// The node that the writers and the readers use.
pub fn build(totals: &Arc<Totals>) -> Result<(InterestManager<u32>, Resolver<u32>)> {
    let totals = totals.clone();
    let builder = InterestManager::builder().delta_capacity(2).workers(2).on_tick(move |report| {
        totals.sight_tests.add(report.sight_tests());
        totals.spotter_searches.add(report.spotter_searches());
        totals.panics.add(report.panics());
    });
    let (manager, resolver) = build_empty(builder)?;
    for number in TREASURES {
        manager.update_entity(EntityId(number), Entity::new(vault(number), 1).with_boost(10.0))?;
    }
    let faulty_listener = |event: &Event| {
        if let Event::LastObserver(EntityId(0..40)) = event {
            panic_quietly()
        }
    };
    manager.on(EventKind::LastObserver, faulty_listener).detach();
    Ok((manager, resolver))
}

/// Checks that one entry of a view or a packet is no leak.
pub fn check_seen(id: PlayerId, player: &Player, seen: Seen<'_, u32>, totals: &Totals) {
    if TREASURES.contains(&seen.id().0) {
        assert!(player.sight().is_none() || player.is_seeing_all(), "{id} sees into a vault");
        totals.treasures_seen_without_sight.add(1);
        return;
    }
    let is_owner = owner_of(seen.id()) == id;
    assert!(*seen.data() != CURSED || is_owner || player.is_seeing_all());
    let is_in_party = player.groups().contains(&party_of(seen.id()));
    for (part, may_read) in [(SECRET, is_owner), (HEALTH, is_in_party)] {
        assert_eq!(seen.readable_parts().contains(part), may_read);
        if seen.parts().contains(part) {
            assert!(may_read, "{id} is sent {part:?} of {}", seen.id());
            totals.private_parts_read.add(1);
        }
    }
}
