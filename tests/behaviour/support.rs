//! A small world, and a client that checks every delta against what it holds.
//!
//! The resolver is compiled again for each type of payload, so tests use `()` or `u32` where they can.

use std::collections::BTreeSet;
use std::time::Duration;

use purview::*;

pub use crate::watchdog::Watchdog;

pub const V: PlayerId = PlayerId(1);
pub const W: PlayerId = PlayerId(2);
pub const E: EntityId = EntityId(10);
/// A wait that only a hang outlasts.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Every way in which V's viewer can come to its end.
pub const ENDS_OF_V: [fn(&InterestManager, &mut Option<Resolver>); 4] = [
    |manager, _| _ = manager.unregister_player(V),
    |manager, _| _ = manager.replace_player(V, Player::default()),
    |manager, _| manager.dispose(),
    |_, resolver| *resolver = None,
];

pub fn builder() -> Builder {
    InterestManager::builder().view_distance(50.0)
}

/// V stands at the origin.
pub fn with_v(builder: Builder) -> (InterestManager, Resolver, Client) {
    let (manager, resolver) = builder.build().unwrap();
    let v = Client::new(manager.register_player(V, Player::at([0.0, 0.0])).unwrap());
    (manager, resolver, v)
}

pub fn on_x(x: f32) -> Entity {
    Entity::at([x, 0.0])
}

/// In rank order.
pub fn ids<T>(view: &View<T>) -> Vec<u64> {
    view.iter().map(|seen| seen.id().0).collect()
}

#[derive(Debug, PartialEq, Clone, Copy)]
pub enum Change {
    Enter(u64),
    Exit(u64, ExitReason),
}

pub struct Client<T = ()> {
    pub viewer: Viewer<T>,
    pub held: BTreeSet<u64>,
}

impl<T> Client<T> {
    pub fn new(viewer: Viewer<T>) -> Self {
        Self { viewer, held: BTreeSet::new() }
    }

    pub fn apply(&mut self, delta: &Delta<T>) -> Vec<Change> {
        let mut changes = Vec::new();
        for exit in delta.exited() {
            assert!(self.held.remove(&exit.id().0), "{exit:?} without an enter");
            changes.push(Change::Exit(exit.id().0, exit.reason()));
        }
        for seen in delta.entered() {
            assert!(self.held.insert(seen.id().0), "{seen:?} entered twice");
            assert!(
                seen.parent().is_none_or(|parent| self.held.contains(&parent.0)),
                "{seen:?} before its parent"
            );
            changes.push(Change::Enter(seen.id().0));
        }
        let has_remounts = !delta.attached().is_empty() || !delta.detached().is_empty();
        assert!(has_remounts || !changes.is_empty(), "an empty delta was sent");
        changes
    }

    /// Applies every queued delta.
    pub fn read(&mut self) -> Vec<Change> {
        let deltas: Vec<_> = self.viewer.deltas().try_iter().collect();
        deltas.iter().flat_map(|delta| self.apply(delta)).collect()
    }

    pub fn sees(&self) -> Vec<u64> {
        ids(&self.viewer.view())
    }

    pub fn assert_holds_its_view(&self) {
        assert_eq!(self.held, self.sees().into_iter().collect());
    }
}
