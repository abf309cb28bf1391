//! One connection's sender.

use std::fmt;
use std::time::Duration;

use super::client::Client;
use super::packet::{Packet, Sending};
use super::packet_id::PacketId;
use super::policy::Policy;
use super::rate::ReplicationRate;
use super::stats::ReplicatorStats;
use crate::id::{PlayerId, Registration};
use crate::view::{Seen, View, ViewReader, Viewer, WaitError};

/// Decides what one connection sends now. It knows what the client holds, so a tight budget or a
/// slow rate only ever makes things late, and never makes them despawn.
///
/// It lives on the connection's own thread or task, and works from views alone: skipped ticks lose
/// nothing, and the resolver makes no deltas for it.
///
/// ```
/// use purview::{Entity, EntityId, InterestManager, Player, PlayerId, Replicator};
///
/// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
/// let mut replicator = Replicator::new(manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?);
/// for id in 0..5 {
///     manager.update_entity(EntityId(id), Entity::at([id as f32, 0.0]))?;
/// }
/// resolver.tick();
///
/// // Each entity takes 20 bytes, and a packet has room for 60.
/// let enters = [(); 3].map(|()| replicator.next_packet(60, |_, _| 20).enters().len());
/// assert_eq!(enters, [3, 2, 0]);
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias("priority_accumulator", "bandwidth"))]
#[must_use]
pub struct Replicator<T = ()> {
    reader: ViewReader<T>,
    policy: Policy<T>,
    client: Client,
    last_packet: PacketId,
    stats: ReplicatorStats,
}

impl<T> Replicator<T> {
    /// For a client that holds nothing yet, and has a reliable channel. It sends at every tick, with
    /// no limit on enters.
    pub fn new(viewer: Viewer<T>) -> Self {
        Self {
            reader: viewer.reader,
            policy: Policy::default(),
            client: Client::default(),
            last_packet: PacketId(0),
            stats: ReplicatorStats::default(),
        }
    }

    /// Sends changes less often.
    pub fn with_rate(mut self, rate: ReplicationRate<T>) -> Self {
        self.policy.rate = rate;
        self
    }

    /// Limits the enters in one packet, for a client that is slow to create objects. 0 counts as 1.
    pub fn with_max_enters(mut self, max_enters: usize) -> Self {
        self.policy.max_enters = max_enters.max(1);
        self
    }

    /// Lets every packet be lost, repeated, delayed or overtaken, as a datagram may be. The client
    /// puts each through a [`Replica`](crate::Replica), and you [`acknowledge`](Self::acknowledge)
    /// those that it applied. What a lost one held is sent again, in its latest state.
    ///
    /// Each exit, detachment and attachment is charged `exit_size`, so that a packet fits its
    /// budget. If those leave no room for any enter or update, one goes ahead of them in a later
    /// packet. It implies [`with_own_first`](Self::with_own_first).
    ///
    /// ```
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId, Replica, Replicator};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    /// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// let mut replicator = Replicator::new(viewer).with_acks(13).with_resend_after(1);
    /// manager.update_entity(EntityId(7), Entity::at([1.0, 0.0]))?;
    /// resolver.tick();
    /// let _lost = replicator.next_packet(1200, |_, _| 30);
    ///
    /// let packet = replicator.next_packet(1200, |_, _| 30);
    /// let (id, entries) = (packet.id(), Vec::from_iter(packet.entries().map(|(entry, _)| (entry, ()))));
    /// let mut news = Vec::new();
    /// if Replica::new().apply(id, &entries, |entry, ()| news.push(entry))? {
    ///     replicator.acknowledge(id);
    /// }
    /// assert_eq!(news.len(), 1);
    /// assert!(replicator.next_packet(1200, |_, _| 30).is_empty());
    /// # Ok::<(), purview::Error>(())
    /// ```
    #[doc(alias("udp", "unreliable"))]
    pub fn with_acks(mut self, exit_size: usize) -> Self {
        self.policy.exit_size = Some(exit_size);
        self.client.forget_reliable_channel();
        self.with_own_first()
    }

    /// With acknowledgements, takes a packet to be lost once this many more have been made, the
    /// empty ones included. The default is 8, and 0 counts as 1. Set it above a round trip: a lower
    /// one is still correct, but its needless resends take room from what is waiting.
    pub fn with_resend_after(mut self, packets: u32) -> Self {
        self.policy.resend_after = packets.max(1);
        self
    }

    /// Puts the due updates of the entities that the player follows or owns ahead of all else, for
    /// at most half the budget. If one alone takes more, or leaves no room for anything else, they
    /// go first in only every other packet.
    pub fn with_own_first(mut self) -> Self {
        self.policy.is_own_first = true;
        self
    }

    /// Asks `priority` of each entity that is owed, in place of the view's. It decides only what
    /// goes first on this connection: the view, and [`Seen::priority`], stay as they are. The answer
    /// is kept from 0 to `max_priority`, and NaN is 0.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use std::sync::atomic::{AtomicU64, Ordering};
    /// use purview::{Entity, EntityId, InterestManager, Player, PlayerId, Replicator};
    ///
    /// let (manager, mut resolver) = InterestManager::<()>::builder().build()?;
    /// let viewer = manager.register_player(PlayerId(1), Player::at([0.0, 0.0]))?;
    /// let target = Arc::new(AtomicU64::new(0));
    /// let aimed_at = target.clone();
    /// let mut replicator = Replicator::new(viewer).with_priority(move |seen| {
    ///     if seen.id().0 == aimed_at.load(Ordering::Relaxed) { f32::INFINITY } else { seen.priority() }
    /// });
    /// manager.update_entity(EntityId(1), Entity::at([1.0, 0.0]))?;
    /// manager.update_entity(EntityId(2), Entity::at([40.0, 0.0]))?;
    /// resolver.tick();
    ///
    /// target.store(2, Ordering::Relaxed);
    /// assert!(replicator.next_packet(20, |_, _| 20).enters().map(|seen| seen.id()).eq([EntityId(2)]));
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn with_priority(
        mut self,
        priority: impl Fn(&Seen<'_, T>) -> f32 + Send + Sync + 'static,
    ) -> Self {
        self.policy.priority = Some(Box::new(priority));
        self
    }

    /// Returns what to send now, and counts it as sent.
    ///
    /// Exits and changes of parent go first, and are free unless there are acknowledgements. Enters
    /// and due updates then go by (priority + 1) × packets waited, parents first, until one does not
    /// fit in `budget`. The first entry that is charged always goes. `size_of` gives the size of
    /// each, in the budget's unit. An entity that has not changed costs nothing. If `size_of` panics,
    /// nothing counts as sent.
    pub fn next_packet(
        &mut self,
        budget: usize,
        size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) -> Packet<'_, T> {
        self.last_packet.0 += 1;
        let id = self.last_packet;
        let view = self.view();
        let resends = self.client.make_packet(id, &view, &self.policy, budget, size_of);
        self.stats.add(&self.client.contents, resends);
        Packet { id, view, contents: &self.client.contents }
    }

    /// Call it for each packet that the client has applied, in any order. An id that is unknown,
    /// repeated or yet to come is ignored, and so is every id without [`with_acks`](Self::with_acks).
    pub fn acknowledge(&mut self, packet: PacketId) {
        if self.policy.has_acks() {
            self.client.acknowledge(packet, self.last_packet);
        }
    }

    /// Makes what a packet's updates held due again at once, except what a later packet has
    /// replaced. With acknowledgements there is no need of it.
    pub fn report_lost(&mut self, packet: PacketId) {
        self.client.report_lost(packet);
    }

    /// What it has sent so far.
    pub fn stats(&self) -> ReplicatorStats {
        self.stats
    }

    /// Starts again from a client that holds nothing. Packet ids go on counting.
    ///
    /// With acknowledgements the client needs a new [`Replica`](crate::Replica), which must be given
    /// no packet from before.
    pub fn reset(&mut self) {
        self.client = Client::default();
    }

    /// See [`Viewer::player`].
    pub fn player(&self) -> PlayerId {
        self.registration().player
    }

    /// See [`Viewer::registration`].
    pub fn registration(&self) -> Registration {
        self.reader.registration
    }

    /// See [`Viewer::view`].
    pub fn view(&self) -> View<T> {
        self.reader.view()
    }

    /// See [`Viewer::wait`].
    ///
    /// # Errors
    /// See [`WaitError`].
    pub fn wait(&self, timeout: Duration) -> Result<u64, WaitError> {
        self.reader.wait(timeout)
    }

    /// See [`Viewer::changed`].
    ///
    /// # Errors
    /// See [`WaitError`].
    pub async fn changed(&self) -> Result<u64, WaitError> {
        self.reader.changed().await
    }
}

impl<T> fmt::Debug for Replicator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replicator")
            .field("player", &self.player())
            .field("last_packet", &self.last_packet)
            .finish_non_exhaustive()
    }
}
