//! A node's memory follows what is live, and a message takes no more than the stated limit.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};

use fastrand::Rng;
use purview::cluster::{Link, LocalNetwork, Node, NodeId, NodeOptions, NodeStats, RefusalCause};
use purview::*;

use super::{HEAP, SLACK};

/// The limit in `docs/cluster.md`, for taking in a message of this size.
fn most_allocated(message_bytes: usize) -> usize {
    100 * message_bytes + (4 << 20)
}

struct Host {
    manager: InterestManager<Vec<u8>>,
    resolver: Resolver<Vec<u8>>,
    node: Node,
}

impl Host {
    /// It has the settings of the node that `version_1.txt` was sent to, and takes any payload.
    fn new(link: impl Link) -> Self {
        let (manager, mut resolver) =
            InterestManager::builder().view_distance(50.0).build().unwrap();
        let options = NodeOptions::new_with_codec(
            "test",
            |own: &Vec<u8>| Some(own.clone()),
            |bytes| Some(bytes.into()),
        );
        let node = resolver.join(link, options.with_lease(12)).unwrap();
        Self { manager, resolver, node }
    }
}

pub fn check_all() {
    check_nothing_is_left();
    check_densest_messages();
    fuzz();
}

fn check_nothing_is_left() {
    let network = LocalNetwork::new();
    let mut hosts = [(); 3].map(|()| Host::new(network.link()));
    let run = |hosts: &mut [Host; 3], rounds: usize| {
        for turn in 0..3 * rounds {
            hosts[turn % 3].resolver.tick();
        }
    };
    run(&mut hosts, 5);
    let before = HEAP.current_usage();

    // Each wave is spawned on the first node, watched from the last, and removed by the second.
    for wave in 0..10 {
        let ids = 2000 * wave..2000 * (wave + 1);
        for n in ids.clone() {
            let (place, scene) = ([100.0 * n as f32, 0.0], SceneId(n));
            let entity = Entity::new(place, vec![0; 32]).in_scene(scene).revealed_to([GroupId(n)]);
            hosts[0].manager.update_entity(EntityId(n), entity).unwrap();
            let player = Player::following(EntityId(n)).in_group(GroupId(n));
            hosts[2].manager.register_player(PlayerId(n), player).unwrap();
        }
        run(&mut hosts, 3);
        for n in ids.clone() {
            hosts[0].manager.hand_over(EntityId(n), hosts[1].node.id(), vec![0; 32]).unwrap();
        }
        run(&mut hosts, 3);
        assert_eq!(hosts[2].node.stats().ghosts(), 2000);
        for n in ids {
            assert!(hosts[1].manager.remove_entity(EntityId(n)).unwrap());
            hosts[2].manager.unregister_player(PlayerId(n)).unwrap();
        }
    }
    run(&mut hosts, 40);
    let after = HEAP.current_usage();
    assert!(after <= before + 3 * SLACK, "three nodes: {before} bytes became {after}");
}

/// It receives what a test gives it, as the node that `version_1.txt` was sent to.
struct Playback(Mutex<Receiver<Vec<u8>>>);

impl Link for Playback {
    fn node_id(&self) -> NodeId {
        NodeId(2)
    }

    fn send(&mut self, _: Option<NodeId>, _: Vec<u8>) -> bool {
        true
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        self.0.get_mut().unwrap().try_recv().ok()
    }
}

/// A real conversation, which has every kind of record.
fn recording() -> Vec<Vec<u8>> {
    let bytes = |line: &str| {
        let byte = |at| u8::from_str_radix(&line[at..at + 2], 16).unwrap();
        (0..line.len()).step_by(2).map(byte).collect()
    };
    include_str!("../behaviour/cluster/version_1.txt").lines().map(bytes).collect()
}

struct Listener {
    host: Host,
    inbox: Sender<Vec<u8>>,
}

impl Listener {
    /// It has had the sender's beacon in its first tick, which the recording's messages answer.
    fn new() -> Self {
        const BEFORE_ADDRESSEE: usize = 15;
        let (inbox, fragments) = channel();
        let mut listener = Self { host: Host::new(Playback(Mutex::new(fragments))), inbox };
        listener.host.manager.register_player(PlayerId(1), Player::at([0.0, 0.0])).unwrap();
        listener.hear([&recording()[0][..BEFORE_ADDRESSEE], &[0, 1, 0, 1]].concat());
        listener
    }

    /// Returns whether the fragment was refused, in which case it must have changed nothing.
    fn hear(&mut self, fragment: Vec<u8>) -> bool {
        let limit = most_allocated(fragment.len());
        let before = self.host.node.stats();
        self.inbox.send(fragment).unwrap();
        let usage = HEAP.current_usage();
        HEAP.reset_peak_usage();
        let report = self.host.resolver.tick();
        assert!(HEAP.peak_usage() - usage <= limit, "it took {} bytes", HEAP.peak_usage() - usage);
        assert_eq!(report.panics(), 0);

        let after = self.host.node.stats();
        let is_refused = refused_messages(after) > refused_messages(before);
        assert!(!is_refused || after.peers() <= before.peers() && report.enters() == 0);
        is_refused
    }
}

fn refused_messages(stats: NodeStats) -> u64 {
    use RefusalCause::*;
    [Malformed, Oversized, ForeignVersion, ForeignSettings]
        .map(|cause| stats.refusals(cause))
        .iter()
        .sum()
}

/// For each list of a message, a full fragment of its smallest entries, and a length that is a lie.
fn check_densest_messages() {
    const LISTS: usize = 9;
    let heartbeat = recording().pop().unwrap();
    let head = &heartbeat[..heartbeat.len() - LISTS];
    for list in 0..LISTS {
        for entry_bytes in 1..=24 {
            let count = 250_000 / entry_bytes;
            let length = postcard::to_allocvec(&count).unwrap();
            let zeros = vec![0; count * entry_bytes + LISTS - 1 - list];
            Listener::new().hear([head, &vec![0; list], &length, &zeros].concat());
        }
        let lie = postcard::to_allocvec(&u64::MAX).unwrap();
        assert!(Listener::new().hear([head, &vec![0; list], &lie].concat()));
    }
}

/// `PURVIEW_SEEDS` sets how many conversations are spoiled.
fn fuzz() {
    let recording = recording();
    let mut unspoiled = Listener::new();
    assert!(!recording.iter().any(|fragment| unspoiled.hear(fragment.clone())));
    assert!(unspoiled.host.manager.move_entity(EntityId(10), [0.0, 0.0]).is_ok(), "it adopts");

    let seeds = std::env::var("PURVIEW_SEEDS").map_or(3000, |count| count.parse().unwrap());
    let mut spoiled_and_taken = 0;
    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let mut listener = Listener::new();
        for fragment in &recording {
            let mut heard = fragment.clone();
            while rng.u8(..4) == 0 {
                mutate(&mut heard, &recording, &mut rng);
            }
            let is_spoiled = heard != *fragment;
            if listener.hear(heard) {
                // The conversation goes on, so that later records are reached too.
                listener.inbox.send(fragment.clone()).unwrap();
                listener.host.resolver.tick();
            } else {
                spoiled_and_taken += u64::from(is_spoiled);
            }
        }
    }
    assert!(spoiled_and_taken > seeds / 4, "the fuzzer hardly gets past the decoder");
}

fn mutate(fragment: &mut Vec<u8>, others: &[Vec<u8>], rng: &mut Rng) {
    let at = rng.usize(..=fragment.len());
    let end = (at + rng.usize(1..5)).min(fragment.len());
    let (replaced, with) = match rng.u8(..8) {
        0..3 => (at..(at + 1).min(end), vec![rng.u8(..16)]),
        3 => (at..(at + 1).min(end), vec![rng.u8(..)]),
        4 => (
            at..end,
            rng.choice([f32::NAN, -1.0, f32::INFINITY, 1e9]).unwrap().to_le_bytes().into(),
        ),
        5 => (at..(at + 1).min(end), postcard::to_allocvec(&(u64::MAX >> rng.u8(..3))).unwrap()),
        6 => (at..end, Vec::new()),
        _ => {
            let other = rng.choice(others).unwrap();
            (at..fragment.len(), other[rng.usize(..other.len())..].to_vec())
        }
    };
    fragment.splice(replaced, with);
}
