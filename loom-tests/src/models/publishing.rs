//! The resolver against a reader.

use std::sync::Arc;

use loom::cell::UnsafeCell;

use super::{explore, race};
use crate::board::{Board, News};
use crate::mailbox::{Mailbox, Outbox};
use crate::signal::Deadline;
use crate::spares::{Spares, unpublished};
use crate::sync::{self, Receiver};

/// A view is just its tick's number, so a delta is the pair of ticks that it leads between.
type Delta = (u64, u64);

struct Link {
    board: Board<u64>,
    mailbox: sync::Arc<Mailbox<Delta>>,
    deltas: Receiver<Delta>,
}

impl Link {
    /// The channel holds one delta.
    fn new() -> (Arc<Self>, Outbox<Delta, u64>) {
        let (mailbox, deltas) = Mailbox::new(1, Default::default());
        mailbox.bell.admit(1);
        let mailbox = sync::Arc::new(mailbox);
        (
            Arc::new(Self { board: Board::new(0), mailbox: mailbox.clone(), deltas }),
            Outbox::new(mailbox),
        )
    }

    fn publish(&self, outbox: &mut Outbox<Delta, u64>, tick: u64) {
        self.board.publish(tick, tick, || {
            outbox.deliver(Some((tick - 1, tick)), || tick - 1, |&held| Some((held, tick)))
        });
    }

    /// `None` for the end.
    fn wait(&self) -> Option<u64> {
        loop {
            match self.board.news(&self.mailbox.bell) {
                News::Tick(tick) => return Some(tick),
                News::Ended => return None,
                News::Later(listener) => {
                    assert!(listener.wait(Deadline::after(std::time::Duration::MAX)))
                }
            }
        }
    }
}

#[test]
fn a_view_is_published_before_its_delta() {
    explore([(None, 0), (None, 1), (Some((0, 1)), 1)], || {
        let (link, mut outbox) = Link::new();
        race(
            &link,
            |link| (link.deltas.try_recv().ok(), link.board.read(|&view| view)),
            |link| link.publish(&mut outbox, 1),
        )
        .0
    });
}

#[test]
fn a_full_channel_loses_nothing() {
    let chains = [vec![(0, 1), (1, 2), (2, 4)], vec![(0, 1), (1, 3), (3, 4)], vec![(0, 1), (1, 4)]];
    explore(chains, || {
        let (link, mut outbox) = Link::new();
        link.publish(&mut outbox, 1);
        let (first, ()) = race(
            &link,
            |link| link.deltas.try_recv(),
            |link| (2..=3).for_each(|tick| link.publish(&mut outbox, tick)),
        );
        let second = link.deltas.try_recv();
        link.publish(&mut outbox, 4);
        [first, second, link.deltas.try_recv()].into_iter().flatten().collect()
    });
}

#[test]
fn a_waiter_is_woken_and_finds_the_delta() {
    explore([(Some(1), Ok((0, 1)))], || {
        let (link, mut outbox) = Link::new();
        race(
            &link,
            |link| (link.wait(), link.deltas.try_recv()),
            |link| link.publish(&mut outbox, 1),
        )
        .0
    });
}

#[test]
fn a_waiter_that_waits_again_misses_no_tick() {
    explore([vec![1, 2], vec![2]], || {
        let (link, _) = Link::new();
        let wait_for_second = |link: &Link| {
            let first = link.wait();
            first
                .into_iter()
                .chain(first.filter(|&tick| tick == 1).and_then(|_| link.wait()))
                .collect()
        };
        race(&link, wait_for_second, |link| {
            (1..=2).for_each(|tick| link.board.publish(tick, tick, || ()))
        })
        .0
    });
}

#[test]
fn a_waiter_is_woken_by_either_end() {
    explore([None], || race(&Link::new().0, Link::wait, |link| link.mailbox.close()).0);
    explore([None], || race(&Link::new().0, Link::wait, |link| link.board.end()).0);
}

#[test]
fn a_buffer_is_reused_only_when_no_view_holds_it() {
    /// Loom reports any access to it that is not ordered with a write.
    #[derive(Default)]
    struct Buffer(UnsafeCell<u64>);
    // SAFETY: loom checks each access, and fails the model before a racing one is made.
    let read = |buffer: &Buffer| buffer.0.with(|tick| unsafe { *tick });

    explore([(1, true), (1, false), (2, true), (3, true)], move || {
        let (mut spares, mut latest) =
            (Spares::<Buffer>::default(), sync::Arc::new(Buffer(UnsafeCell::new(1))));
        let board = sync::Arc::new(Board::new(latest.clone()));
        let reader = board.clone();
        let reader = loom::thread::spawn(move || read(&reader.read(sync::Arc::clone)));
        let mut was_reused = false;
        for tick in 2..=3 {
            let mut buffer = spares.take();
            was_reused = read(&buffer) != 0;
            // SAFETY: as above.
            unpublished(&mut buffer).0.with_mut(|old| unsafe { *old = tick });
            board.publish(tick, buffer.clone(), || ());
            spares.replace([std::mem::replace(&mut latest, buffer)]);
        }
        (reader.join().unwrap(), was_reused)
    });
}
