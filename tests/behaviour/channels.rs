//! Clones of a viewer's channel, once the viewer has gone.

use crossbeam_channel::TryRecvError;
use purview::*;

use crate::support::*;

/// Each way to give up a viewer. The replicator is returned so that it stays alive.
const ENDS: [fn(Viewer) -> Option<Replicator>; 2] =
    [|_| None, |viewer| Some(Replicator::new(viewer))];

#[test]
fn a_clone_that_lost_a_delta_is_disconnected() {
    for end in ENDS {
        let (manager, mut resolver, v) = with_v(builder());
        let clone = v.viewer.deltas().clone();
        manager.update_entity(E, on_x(1.0)).unwrap();
        resolver.tick();

        let _replicator = end(v.viewer);
        manager.remove_entity(E).unwrap();
        resolver.tick();
        assert_eq!(clone.try_recv().unwrap_err(), TryRecvError::Disconnected);
    }
}

#[test]
fn a_clone_that_lost_nothing_keeps_working() {
    for end in ENDS {
        let (manager, mut resolver, v) = with_v(builder());
        let clone = v.viewer.deltas().clone();
        manager.update_entity(E, on_x(1.0)).unwrap();
        resolver.tick();
        assert_eq!(clone.try_recv().unwrap().entered().len(), 1);

        let _replicator = end(v.viewer);
        manager.remove_entity(E).unwrap();
        resolver.tick();
        assert_eq!(clone.try_recv().unwrap().exited()[0].id(), E);
        assert_eq!(clone.try_recv().unwrap_err(), TryRecvError::Empty);
    }
}

#[test]
fn closing_the_channel_does_not_end_a_replicators_waits() {
    let _watchdog = Watchdog::start();
    let (manager, mut resolver, v) = with_v(builder());
    manager.update_entity(E, on_x(1.0)).unwrap();
    resolver.tick();
    let mut replicator = Replicator::new(v.viewer);
    resolver.tick();
    assert_eq!(replicator.wait(PATIENCE), Ok(2));
    assert_eq!(replicator.next_packet(1, |_, _| 1).enters().len(), 1);
}
