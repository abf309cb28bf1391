//! Running a model, and the small world that most of them start from.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use loom::thread::JoinHandle;
use purview::*;

pub const V: PlayerId = PlayerId(1);
pub const W: PlayerId = PlayerId(2);
/// A drain reaches `A` before `B`, and `B` before `C`.
pub const A: EntityId = EntityId(1);
pub const B: EntityId = EntityId(2);
pub const C: EntityId = EntityId(3);
/// The only timeout that never expires in a model.
pub const FOREVER: Duration = Duration::MAX;

/// Runs `model` in every order. What it returns must be each of `expected` at least once and never
/// anything else, so a model that explores too little fails too.
pub fn explore<O: Ord + Debug + Send + 'static>(
    expected: impl IntoIterator<Item = O>,
    model: impl Fn() -> O + Send + Sync + 'static,
) {
    explore_with(loom::model::Builder::new(), expected, model);
}

/// As [`explore`], for a model with too many orders to try. It tries all those in which a thread
/// that could go on is interrupted at most `preemptions` times.
pub fn explore_bounded<O: Ord + Debug + Send + 'static>(
    preemptions: usize,
    expected: impl IntoIterator<Item = O>,
    model: impl Fn() -> O + Send + Sync + 'static,
) {
    let mut loom = loom::model::Builder::new();
    loom.preemption_bound.get_or_insert(preemptions);
    explore_with(loom, expected, model);
}

fn explore_with<O: Ord + Debug + Send + 'static>(
    loom: loom::model::Builder,
    expected: impl IntoIterator<Item = O>,
    model: impl Fn() -> O + Send + Sync + 'static,
) {
    let reached = Arc::new(Mutex::new(BTreeSet::new()));
    let outcomes = reached.clone();
    loom.check(move || {
        let outcome = model();
        outcomes.lock().unwrap().insert(outcome);
    });
    assert_eq!(*reached.lock().unwrap(), expected.into_iter().collect());
}

/// Runs `run` on a new thread, with its own clone of a manager, a viewer or a list.
pub fn on_thread<H: Clone + 'static, R: 'static>(
    handle: &H,
    run: impl FnOnce(&H) -> R + 'static,
) -> JoinHandle<R> {
    let handle = handle.clone();
    loom::thread::spawn(move || run(&handle))
}

pub fn at(x: u8) -> [f32; 2] {
    [x.into(), 0.0]
}

/// Where the view has an entity, on the x axis.
pub fn x_of<T>(view: &View<T>, id: EntityId) -> Option<u8> {
    view.get(id).map(|seen| seen.position().x() as u8)
}

/// V stands at the origin, with a channel that holds one delta. No tick has run.
pub fn world() -> (InterestManager, Resolver, Arc<Viewer>) {
    let (manager, resolver) = InterestManager::builder().delta_capacity(1).build().unwrap();
    let viewer = manager.register_player(V, Player::at(at(0))).unwrap();
    (manager, resolver, Arc::new(viewer))
}

/// As [`world`], after one tick that has seen these entities at the origin. Its delta has been taken.
pub fn world_with(
    ids: impl IntoIterator<Item = EntityId>,
) -> (InterestManager, Resolver, Arc<Viewer>) {
    let (manager, mut resolver, viewer) = world();
    let mut batch = Batch::new();
    for id in ids {
        batch.update_entity(id, Entity::at(at(0)));
    }
    manager.apply(batch).unwrap();
    resolver.tick();
    viewer.deltas().try_iter().for_each(drop);
    (manager, resolver, viewer)
}

/// A delta's tick, and the ids that left and that entered.
pub type Change = (u64, Vec<u64>, Vec<u64>);

pub fn change<T>(delta: Delta<T>) -> Change {
    let exited = delta.exited().iter().map(|exit| exit.id().0).collect();
    (delta.tick(), exited, delta.entered().map(|seen| seen.id().0).collect())
}
