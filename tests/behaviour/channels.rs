//! A viewer's channel: its clones once the viewer has gone, and a reader that falls far behind.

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

#[test]
fn a_reader_catches_up_across_any_number_of_renumberings() {
    for growths in 0..4 {
        let (manager, mut resolver, Client { viewer, .. }) = with_v(builder().delta_capacity(1));
        let near = || Entity::at([1.0, 0.0]);
        let [stays, removed, replaced, reparented, leaves] = [1, 2, 3, 4, 5].map(EntityId);
        for id in [stays, removed, replaced, reparented, leaves] {
            manager.update_entity(id, near()).unwrap();
        }
        resolver.tick();

        // The first delta fills the channel, so the reader is behind from the next tick on.
        manager.remove_entity(removed).unwrap();
        manager.remove_entity(replaced).unwrap();
        manager.update_entity(replaced, near()).unwrap();
        manager.update_entity(reparented, near().child_of(stays)).unwrap();
        manager.move_entity(leaves, [1e6, 0.0]).unwrap();
        assert_eq!(resolver.tick().coalesced(), 1);
        // Each time that the world grows fourfold, its slots are renumbered.
        for growth in 0..growths {
            let count = 50 * 4_u64.pow(growth);
            for id in count..2 * count {
                manager.update_entity(EntityId(id), Entity::at([-1e6, id as f32])).unwrap();
            }
            resolver.tick();
            resolver.tick();
        }

        assert_eq!(viewer.deltas().try_recv().unwrap().entered().len(), 5);
        resolver.tick();
        let delta = viewer.deltas().try_recv().unwrap();
        let exits: Vec<_> = delta.exited().iter().map(|exit| (exit.id(), exit.reason())).collect();
        let expected = [
            (removed, ExitReason::Removed),
            (replaced, ExitReason::Removed),
            (reparented, ExitReason::Hidden),
            (leaves, ExitReason::Hidden),
        ];
        assert_eq!(exits, expected, "after {growths} growths");
        let enters: Vec<_> = delta.entered().map(|seen| seen.id()).collect();
        assert_eq!(enters, [reparented, replaced], "after {growths} growths");
    }
}
