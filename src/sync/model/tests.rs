//! The stand-ins, against the crates that they stand for.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use loom::cell::Cell;

use super::*;

/// Whether loom takes `lead`, on another thread, to happen before a later `follow` on this one.
/// That must return true, to show that it found what `lead` left.
fn is_ordered<S: 'static>(make: fn() -> S, lead: fn(&S), follow: fn(&S) -> bool) -> bool {
    let model = move || {
        let shared = Rc::new((make(), Cell::new(0), std::cell::Cell::new(false)));
        let theirs = shared.clone();
        let writer = loom::thread::spawn(move || {
            let (subject, cell, is_done) = &*theirs;
            cell.set(1);
            lead(subject);
            is_done.set(true);
        });
        // Loom does not see this flag, so waiting for it orders nothing.
        let (subject, cell, is_done) = &*shared;
        while !is_done.get() {
            loom::thread::yield_now();
        }
        assert!(follow(subject));
        cell.get();
        writer.join().unwrap();
    };
    match std::panic::catch_unwind(|| loom::model(model)) {
        Ok(()) => true,
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map_or("", String::as_str);
            assert!(message.contains("Causality violation"), "{message}");
            false
        }
    }
}

#[test]
fn a_swap_orders_only_a_store_before_what_reads_it() {
    let make = || ArcSwap::new(Arc::new(0));
    assert!(is_ordered(make, |swap| swap.store(Arc::new(1)), |swap| *swap.load() == 1));
    assert!(!is_ordered(make, |swap| _ = swap.load(), |swap| *swap.load() == 0));
    assert!(!is_ordered(make, |swap| _ = swap.load(), |swap| *swap.swap(Arc::new(1)) == 0));
}

#[test]
fn a_queue_orders_only_a_push_before_its_own_pop() {
    let make = || {
        let queue = SegQueue::new();
        queue.push(0);
        queue
    };
    let push = |queue: &SegQueue<u8>| queue.push(1);
    assert!(is_ordered(make, push, |queue| [queue.pop(), queue.pop()] == [Some(0), Some(1)]));
    assert!(!is_ordered(make, push, |queue| queue.pop() == Some(0)));
    assert!(!is_ordered(make, push, |queue| queue.len() == 2));
    assert!(!is_ordered(make, |queue| _ = queue.pop(), |queue| queue.pop().is_none()));
}

#[test]
fn a_look_orders_nothing_even_between_fences() {
    let lead = |queue: &SegQueue<u8>| {
        fence(Ordering::Release);
        queue.len();
    };
    let follow = |queue: &SegQueue<u8>| {
        queue.push(0);
        fence(Ordering::Acquire);
        true
    };
    assert!(!is_ordered(SegQueue::new, lead, follow));
}

#[test]
fn an_empty_queue_stays_empty_when_it_is_popped() {
    loom::model(|| {
        let queue = SegQueue::new();
        assert_eq!((queue.pop(), queue.len()), (None, 0));
        queue.push(1);
        assert_eq!((queue.len(), queue.pop(), queue.len()), (1, Some(1), 0));
    });
}

#[test]
fn a_channel_orders_only_a_send_before_its_own_receive_and_a_drop_before_the_end() {
    type Ends = (Sender<u8>, Receiver<u8>);
    let make = || {
        let (sender, receiver) = bounded(2);
        sender.try_send(0).unwrap();
        (sender, receiver)
    };
    let send = |ends: &Ends| ends.0.try_send(1).unwrap();
    assert!(is_ordered(make, send, |ends| ends.1.try_iter().eq([0, 1])));
    assert!(!is_ordered(make, send, |ends| ends.1.try_recv() == Ok(0)));
    assert!(!is_ordered(make, send, |ends| ends.1.len() == 2 && ends.0.is_full()));
    assert!(!is_ordered(make, |ends| _ = ends.1.try_recv(), |ends| ends.1.try_recv().is_err()));

    let make = || {
        let (sender, receiver) = bounded::<u8>(1);
        (std::cell::Cell::new(Some(sender)), receiver)
    };
    assert!(is_ordered(make, |ends| drop(ends.0.take()), |ends| ends.1.recv().is_err()));
}

#[test]
fn a_map_orders_only_uses_of_one_shard() {
    let make = sharded_map::<u64, ()>;
    let insert = |map: &ShardedMap<u64, ()>| _ = map.insert(0, ());
    assert!(is_ordered(make, insert, |map| map.get(&0).is_some()));
    assert!(!is_ordered(make, insert, |map| (1..8).all(|key| map.get(&key).is_none())));

    let scan = |map: &ShardedMap<u64, ()>| map.retain(|_, ()| true);
    assert!(is_ordered(make, scan, |map| map.insert(5, ()).is_none()));
}

/// Each token that is still in a channel holds a reference, so the counts compare when they are
/// freed.
#[test]
fn a_channel_answers_and_disconnects_as_crossbeams_does() {
    for seed in 0..300 {
        loom::model(move || {
            let mut rng = fastrand::Rng::with_seed(seed);
            let capacity = rng.usize(1..4);
            let (our_token, real_token) = (Arc::new(()), Arc::new(()));
            let (ours, real) = (bounded(capacity), crossbeam_channel::bounded(capacity));
            let (mut senders, mut receivers) = (vec![(ours.0, real.0)], vec![(ours.1, real.1)]);
            for number in 0..30 {
                match (rng.u8(..14), senders.last(), receivers.last()) {
                    (0..5, Some((ours, real)), _) => {
                        let ours = (ours.try_send((number, our_token.clone())), ours.is_full());
                        assert_eq!(
                            ours,
                            (real.try_send((number, real_token.clone())), real.is_full())
                        );
                    }
                    (5..10, _, Some((ours, real))) => {
                        assert_eq!((ours.try_recv(), ours.len()), (real.try_recv(), real.len()));
                    }
                    (10, Some(pair), _) => senders.push(pair.clone()),
                    (11, _, Some(pair)) => receivers.push(pair.clone()),
                    (12, ..) => drop(senders.pop()),
                    (13, ..) => drop(receivers.pop()),
                    _ => {}
                }
                assert_eq!(Arc::strong_count(&our_token), Arc::strong_count(&real_token));
            }
        });
    }
}
