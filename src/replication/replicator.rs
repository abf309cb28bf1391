//! One connection's sender.

use std::fmt;
use std::time::Duration;

use super::client::{Client, Limits};
use super::packet::{Packet, PacketId, Sending};
use super::rate::ReplicationRate;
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
    rate: ReplicationRate<T>,
    max_enters: usize,
    client: Client,
    last_packet: PacketId,
}

impl<T> Replicator<T> {
    /// For a client that holds nothing yet. It sends at every tick, with no limit on enters.
    pub fn new(viewer: Viewer<T>) -> Self {
        Self {
            reader: viewer.reader,
            rate: ReplicationRate::every_tick(),
            max_enters: usize::MAX,
            client: Client::default(),
            last_packet: PacketId(0),
        }
    }

    /// Sends changes less often.
    pub fn with_rate(mut self, rate: ReplicationRate<T>) -> Self {
        self.rate = rate;
        self
    }

    /// Limits the enters in one packet, for a client that is slow to create objects. 0 counts as 1.
    pub fn with_max_enters(mut self, max_enters: usize) -> Self {
        self.max_enters = max_enters.max(1);
        self
    }

    /// Returns what to send now, and counts it as sent.
    ///
    /// Exits and attachments are free. Enters and due updates then go by (priority + 1) × packets waited, parents
    /// first, until one does not fit in `budget`. The first always goes. `size_of` gives the size
    /// of each, in the budget's unit. An entity that has not changed costs nothing. If `size_of`
    /// panics, nothing counts as sent.
    pub fn next_packet(
        &mut self,
        budget: usize,
        size_of: impl FnMut(Seen<'_, T>, Sending) -> usize,
    ) -> Packet<'_, T> {
        self.last_packet.0 += 1;
        let id = self.last_packet;
        let view = self.view();
        let limits = Limits { size: budget, enters: self.max_enters };
        self.client.make_packet(id, &view, &self.rate, limits, size_of);
        Packet { id, view, contents: &self.client.contents }
    }

    /// Makes a packet's updates due again at once, except those that a later packet has replaced.
    pub fn report_lost(&mut self, packet: PacketId) {
        self.client.report_lost(packet);
    }

    /// Starts again from a client that holds nothing. Packet ids go on counting.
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
