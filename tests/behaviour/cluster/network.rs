//! A seeded network that loses, repeats, delays and corrupts what it is told to.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};

use fastrand::Rng;
use purview::cluster::{Link, NodeId, RefusalCause};

/// Time has this many steps to a round, so that each node can tick at a step of its own.
pub const STEPS: u64 = 8;
pub const MOST_FRAGMENT_BYTES: usize = 256 << 10;
/// It is small, so that a stalled node's inbox fills.
const MOST_WAITING_BYTES: usize = 24_000;

/// Each is a chance for one fragment.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    pub loss: f32,
    /// It comes up to three rounds late, and so out of order.
    pub delay: f32,
    /// A copy comes up to `latest_repeat` rounds later, even if the first is lost or its link is cut.
    pub repeat: f32,
    pub latest_repeat: u64,
    /// A spoiled copy comes too.
    pub garbage: f32,
}

#[derive(Default)]
struct Inbox {
    /// By when each arrives and then by when it was sent, with why it must be refused, if it must.
    fragments: BTreeMap<(u64, u64), (Vec<u8>, Option<RefusalCause>)>,
    bytes: usize,
}

#[derive(Default)]
pub struct Wires {
    rng: Rng,
    pub now: u64,
    pub faults: Faults,
    /// The step until which nothing passes from one node to another.
    pub cuts: HashMap<(NodeId, NodeId), u64>,
    inboxes: BTreeMap<NodeId, Inbox>,
    /// When the last fragment in good order from one node to another arrives.
    last_arrivals: HashMap<(NodeId, NodeId), u64>,
    serial: u64,
    /// The spoiled fragments that each node has taken, and its sends that found an inbox full.
    pub spoiled: HashMap<(NodeId, RefusalCause), u64>,
    pub overflows: HashMap<NodeId, u64>,
}

#[derive(Clone)]
pub struct Network(Arc<Mutex<Wires>>);

impl Network {
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Wires { rng: Rng::with_seed(seed), ..Wires::default() })))
    }

    pub fn wires(&self) -> MutexGuard<'_, Wires> {
        self.0.lock().unwrap()
    }

    pub fn link(&self, id: NodeId) -> impl Link + use<> {
        self.wires().inboxes.insert(id, Inbox::default());
        FaultyLink { network: self.clone(), id }
    }
}

impl Wires {
    /// Ends every fault. What is on its way arrives at once.
    pub fn mend(&mut self) {
        self.faults = Faults::default();
        self.cuts.clear();
        for inbox in self.inboxes.values_mut() {
            let waiting = std::mem::take(&mut inbox.fragments).into_iter();
            let arrive_now = |((at, serial), fragment)| ((self.now.min(at), serial), fragment);
            inbox.fragments = waiting.map(arrive_now).collect();
        }
    }

    pub fn disconnect(&mut self, node: NodeId) {
        self.inboxes.remove(&node);
    }

    /// Returns false if the inbox is full.
    fn carry(&mut self, from: NodeId, to: NodeId, fragment: &[u8]) -> bool {
        let is_cut = self.cuts.get(&(from, to)).is_some_and(|&until| self.now < until);
        let Some(inbox) = self.inboxes.get(&to) else { return true };
        if inbox.bytes > MOST_WAITING_BYTES {
            return false;
        }
        if self.rng.f32() < self.faults.repeat {
            let later = self.now + STEPS + self.rng.u64(..=self.faults.latest_repeat * STEPS);
            self.post(to, later, fragment.to_vec(), None);
        }
        if is_cut || self.rng.f32() < self.faults.loss {
            return true;
        }
        let last_arrival = self.last_arrivals.entry((from, to)).or_default();
        *last_arrival = (self.now + self.rng.u64(..=STEPS)).max(*last_arrival);
        let mut arrival = *last_arrival;
        if self.rng.f32() < self.faults.delay {
            arrival += self.rng.u64(..3 * STEPS);
        }
        self.post(to, arrival, fragment.to_vec(), None);
        if self.rng.f32() < self.faults.garbage {
            let (spoiled, cause) = spoil(fragment, &mut self.rng);
            self.post(to, self.now, spoiled, Some(cause));
        }
        true
    }

    fn post(&mut self, to: NodeId, arrival: u64, fragment: Vec<u8>, cause: Option<RefusalCause>) {
        let inbox = self.inboxes.get_mut(&to).unwrap();
        inbox.bytes += counted_bytes(&fragment, cause);
        self.serial += 1;
        inbox.fragments.insert((arrival, self.serial), (fragment, cause));
    }
}

fn counted_bytes(fragment: &[u8], cause: Option<RefusalCause>) -> usize {
    if cause.is_some() { 0 } else { fragment.len() }
}

/// A fragment starts with 4 bytes of magic number, 1 of version, and then the fingerprint.
pub fn spoil(fragment: &[u8], rng: &mut Rng) -> (Vec<u8>, RefusalCause) {
    let mut spoiled = fragment.to_vec();
    let cause = match rng.u8(..21) {
        0..4 => {
            spoiled[rng.usize(..4)] ^= 1;
            RefusalCause::Malformed
        }
        4..8 => {
            spoiled.truncate(rng.usize(..fragment.len()));
            RefusalCause::Malformed
        }
        8..12 => {
            spoiled.push(0);
            RefusalCause::Malformed
        }
        12..16 => {
            spoiled[4] += 1;
            RefusalCause::ForeignVersion
        }
        16..20 => {
            spoiled[5] ^= 1;
            RefusalCause::ForeignSettings
        }
        _ => {
            spoiled.resize(MOST_FRAGMENT_BYTES + 1, 0);
            RefusalCause::Oversized
        }
    };
    (spoiled, cause)
}

struct FaultyLink {
    network: Network,
    id: NodeId,
}

impl Link for FaultyLink {
    fn node_id(&self) -> NodeId {
        self.id
    }

    fn send(&mut self, to: Option<NodeId>, fragment: Vec<u8>) -> bool {
        assert!(fragment.len() <= MOST_FRAGMENT_BYTES);
        let mut wires = self.network.wires();
        // A beacon comes back to its sender too, as it does from a broker.
        let receivers = to.map_or_else(|| wires.inboxes.keys().copied().collect(), |to| vec![to]);
        let mut has_room = true;
        for to in receivers {
            has_room &= wires.carry(self.id, to, &fragment);
        }
        *wires.overflows.entry(self.id).or_default() += u64::from(!has_room);
        has_room
    }

    fn receive(&mut self) -> Option<Vec<u8>> {
        let wires = &mut *self.network.wires();
        let inbox = wires.inboxes.get_mut(&self.id)?;
        let first = inbox.fragments.first_entry().filter(|first| first.key().0 <= wires.now)?;
        let (fragment, cause) = first.remove();
        inbox.bytes -= counted_bytes(&fragment, cause);
        if let Some(cause) = cause {
            *wires.spoiled.entry((self.id, cause)).or_default() += 1;
        }
        Some(fragment)
    }
}
