//! What a tick tells listeners.

use std::collections::BTreeMap;
use std::fmt;

use crate::contain::{Contained, Panic, contain};
use crate::id::{EntityId, PlayerId};
#[cfg(feature = "cluster")]
use crate::model::{HandOverOutcome, Peer};
use crate::sync::{Arc, AtomicBool, Mutex, Ordering, Weak, has_model_failed, lock};

/// Something that a tick found, delivered on the resolver's thread after the tick is published.
///
/// Events tell the net change between two ticks. They come in the order of these variants, and
/// within one variant in id order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Event {
    /// An entity was removed.
    EntityRemoved(EntityId),
    /// An entity was added.
    EntityAdded(EntityId),
    /// A subscription ended, perhaps along with its player or its zone.
    #[non_exhaustive]
    PlayerUnsubscribed {
        /// Who had subscribed.
        player: PlayerId,
        /// The zone's id.
        zone: String,
    },
    /// A player was unregistered or replaced. No `VisibilityChanged` empties its view, so undo here
    /// whatever you keep for the entities in it.
    #[non_exhaustive]
    PlayerRemoved {
        /// Who was removed.
        player: PlayerId,
        /// What its last view held, children before their parents.
        last_seen: Vec<EntityId>,
    },
    /// A player was registered, or has replaced one with the same id. It starts from an empty view.
    PlayerAdded(PlayerId),
    /// A player subscribed to a zone.
    #[non_exhaustive]
    PlayerSubscribed {
        /// Who subscribed.
        player: PlayerId,
        /// The zone's id.
        zone: String,
    },
    /// The set of entities in a view changed. It is sent even if the player's channel is full.
    #[non_exhaustive]
    VisibilityChanged {
        /// Whose view.
        player: PlayerId,
        /// What left it.
        exited: Vec<EntityId>,
        /// What entered it.
        entered: Vec<EntityId>,
    },
    /// An entity that was in some view is now in none, perhaps because it was removed. The views of
    /// passive players count neither for this nor for the next.
    LastObserver(EntityId),
    /// An entity that was in no view is now in one.
    FirstObserver(EntityId),
    /// Another node of the cluster has expired, and its ghosts have gone.
    #[cfg(feature = "cluster")]
    PeerExpired(Peer),
    /// Another node has become live, for the first time or after it expired.
    #[cfg(feature = "cluster")]
    PeerJoined(Peer),
    /// A [hand-over](crate::InterestManager::hand_over) from this node has an outcome.
    #[cfg(feature = "cluster")]
    #[non_exhaustive]
    HandedOver {
        /// The family's root.
        root: EntityId,
        /// Whom it was for.
        heir: Peer,
        /// What became of it.
        outcome: HandOverOutcome,
        /// What it was given with.
        cargo: Vec<u8>,
    },
    /// This node has inherited a family, and may write to it.
    #[cfg(feature = "cluster")]
    #[non_exhaustive]
    Adopted {
        /// The family's root.
        root: EntityId,
        /// All of the family, the root first, but for any id that this node has spawned too.
        members: Vec<EntityId>,
        /// Who owned it.
        giver: Peer,
        /// The giver's private state.
        cargo: Vec<u8>,
    },
    /// Your code panicked on one of the resolver's threads, or a waker did on any. At most 16
    /// different ones are sent per tick.
    Panicked(Panic),
}

/// Which variant of [`Event`] a listener wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is documented on `Event`")]
pub enum EventKind {
    EntityRemoved,
    EntityAdded,
    PlayerUnsubscribed,
    PlayerSubscribed,
    VisibilityChanged,
    LastObserver,
    FirstObserver,
    Panicked,
    PlayerRemoved,
    PlayerAdded,
    #[cfg(feature = "cluster")]
    PeerExpired,
    #[cfg(feature = "cluster")]
    PeerJoined,
    #[cfg(feature = "cluster")]
    HandedOver,
    #[cfg(feature = "cluster")]
    Adopted,
}

impl Event {
    /// Which variant it is.
    pub fn kind(&self) -> EventKind {
        match self {
            Self::EntityRemoved(_) => EventKind::EntityRemoved,
            Self::EntityAdded(_) => EventKind::EntityAdded,
            Self::PlayerUnsubscribed { .. } => EventKind::PlayerUnsubscribed,
            Self::PlayerRemoved { .. } => EventKind::PlayerRemoved,
            Self::PlayerAdded(_) => EventKind::PlayerAdded,
            Self::PlayerSubscribed { .. } => EventKind::PlayerSubscribed,
            Self::VisibilityChanged { .. } => EventKind::VisibilityChanged,
            Self::LastObserver(_) => EventKind::LastObserver,
            Self::FirstObserver(_) => EventKind::FirstObserver,
            #[cfg(feature = "cluster")]
            Self::PeerExpired(_) => EventKind::PeerExpired,
            #[cfg(feature = "cluster")]
            Self::PeerJoined(_) => EventKind::PeerJoined,
            #[cfg(feature = "cluster")]
            Self::HandedOver { .. } => EventKind::HandedOver,
            #[cfg(feature = "cluster")]
            Self::Adopted { .. } => EventKind::Adopted,
            Self::Panicked(_) => EventKind::Panicked,
        }
    }
}

type Callback = Box<dyn Fn(&Event) + Send + Sync>;

/// A listener's kind, and its number in the order of subscribing.
type Key = (u32, u64);

struct Listener {
    key: Key,
    is_on: AtomicBool,
    call: Contained<Callback>,
}

impl Listener {
    fn hear(&self, event: &Event) {
        // Relaxed: the flag guards no data.
        if self.is_on.load(Ordering::Relaxed) {
            let _ = contain("a listener", || (self.call)(event));
        }
    }
}

#[derive(Default)]
struct Roster {
    listeners: BTreeMap<Key, Arc<Listener>>,
    /// A bit for each kind that has a listener.
    wanted: u32,
    next_number: u64,
}

impl Roster {
    fn add(&mut self, kind: EventKind, call: Contained<Callback>) -> Weak<Listener> {
        let key = (kind as u32, self.next_number);
        let listener = Arc::new(Listener { key, is_on: AtomicBool::new(true), call });
        let weak = Arc::downgrade(&listener);
        self.listeners.insert(key, listener);
        self.wanted |= 1 << kind as u32;
        self.next_number += 1;
        weak
    }

    fn remove(&mut self, listener: &Listener) {
        self.listeners.remove(&listener.key);
        let (kind, _) = listener.key;
        if self.of_kind(kind, self.next_number).next().is_none() {
            self.wanted &= !(1 << kind);
        }
    }

    /// Those whose numbers are below `end`, in the order that they subscribed.
    fn of_kind(&self, kind: u32, end: u64) -> impl Iterator<Item = &Arc<Listener>> {
        self.listeners.range((kind, 0)..(kind, end)).map(|(_, listener)| listener)
    }
}

/// `None` once no more events will come.
pub(crate) struct Listeners(Mutex<Option<Roster>>);

impl Listeners {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Roster::default())))
    }

    pub fn add(self: &Arc<Self>, kind: EventKind, call: Callback) -> Subscription {
        // `call` outlives the lock, so a closure that comes too late is not dropped under it.
        let call = Contained::new(call);
        let listener = match &mut *lock(&self.0) {
            Some(roster) => roster.add(kind, call),
            None => Weak::new(),
        };
        Subscription { listeners: Arc::downgrade(self), listener }
    }

    /// Drops every listener, which frees any manager that one of them holds.
    pub fn end(&self) {
        let roster = lock(&self.0).take();
        for listener in roster.unwrap_or_default().listeners.into_values() {
            listener.is_on.store(false, Ordering::Relaxed);
        }
    }

    /// Starts a tick's events, for those who listen now.
    pub fn begin(self: &Arc<Self>) -> Events {
        let (wanted, first_late_number) = match &*lock(&self.0) {
            Some(roster) => (roster.wanted, roster.next_number),
            None => (0, 0),
        };
        Events { listeners: self.clone(), first_late_number, wanted, queued: Vec::new() }
    }

    /// A copy of [`Roster::of_kind`], so that they can be called under no lock.
    fn of_kind(&self, kind: EventKind, end: u64) -> Vec<Arc<Listener>> {
        match &*lock(&self.0) {
            Some(roster) => roster.of_kind(kind as u32, end).cloned().collect(),
            None => Vec::new(),
        }
    }
}

/// One tick's events. It looks up the listeners of a kind only if that kind fires.
pub(crate) struct Events {
    listeners: Arc<Listeners>,
    /// Listeners from this number on subscribed during the tick, and hear nothing of it.
    first_late_number: u64,
    wanted: u32,
    queued: Vec<Event>,
}

impl Events {
    #[inline]
    pub fn wants(&self, kind: EventKind) -> bool {
        self.wanted & 1 << kind as u32 != 0
    }

    #[inline]
    pub fn queue(&mut self, kind: EventKind, event: impl FnOnce() -> Event) {
        if self.wants(kind) {
            self.queued.push(event());
        }
    }

    pub fn discard(&mut self) {
        self.queued.clear();
    }

    pub fn deliver(&mut self) {
        // Hash order and the number of workers must not show.
        self.queued.sort_unstable();
        for events in self.queued.chunk_by(|a, b| a.kind() == b.kind()) {
            let listeners = self.listeners.of_kind(events[0].kind(), self.first_late_number);
            for event in events {
                for listener in &listeners {
                    listener.hear(event);
                }
            }
        }
        self.queued.clear();
    }
}

/// Keeps a listener subscribed until it is dropped.
#[must_use = "dropping it unsubscribes; call `detach` to keep the listener"]
pub struct Subscription {
    listeners: Weak<Listeners>,
    listener: Weak<Listener>,
}

impl Subscription {
    /// Unsubscribes. A call that is just beginning on the resolver's thread may still run.
    pub fn off(self) {}

    /// Keeps the listener until the manager is disposed of or the resolver is dropped.
    pub fn detach(mut self) {
        self.listener = Weak::new();
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if has_model_failed() {
            return;
        }
        if let (Some(listeners), Some(listener)) =
            (self.listeners.upgrade(), self.listener.upgrade())
        {
            listener.is_on.store(false, Ordering::Relaxed);
            // `listener` outlives the lock, so the closure is not dropped under it.
            if let Some(roster) = &mut *lock(&listeners.0) {
                roster.remove(&listener);
            }
        }
    }
}

impl fmt::Debug for Subscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subscription").finish_non_exhaustive()
    }
}
