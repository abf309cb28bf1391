mod actor_list;
mod hand_over;
mod publishing;

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::{Arc, Mutex};

/// Runs `model` in every order. What it returns must be each of `expected` at least once and never
/// anything else, so a model that explores too little fails too.
fn explore<O: Ord + Debug + Send + 'static>(
    expected: impl IntoIterator<Item = O>,
    model: impl Fn() -> O + Send + Sync + 'static,
) {
    let reached = Arc::new(Mutex::new(BTreeSet::new()));
    let outcomes = reached.clone();
    loom::model(move || {
        let outcome = model();
        outcomes.lock().unwrap().insert(outcome);
    });
    assert_eq!(*reached.lock().unwrap(), expected.into_iter().collect());
}

/// Runs `other` on a new thread and `own` on this one.
fn race<S: 'static, A: 'static, B>(
    shared: &Arc<S>,
    other: fn(&S) -> A,
    own: impl FnOnce(&S) -> B,
) -> (A, B) {
    let theirs = shared.clone();
    let thread = loom::thread::spawn(move || other(&theirs));
    let own = own(shared);
    (thread.join().unwrap(), own)
}
