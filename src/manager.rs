//! The handle that any thread writes through.

mod batch;
mod builder;
mod entities;
#[cfg(feature = "cluster")]
mod hand_over;
mod occluders;
mod players;
mod writer;
mod zones;

use std::borrow::BorrowMut;
use std::fmt;

pub use batch::Batch;
pub use builder::Builder;
pub use writer::Writer;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::event::{Event, EventKind, Subscription};
use crate::id::{EntityId, PlayerId, Registration};
use crate::ingest::Counts;
use crate::model::Write;
use crate::query::Frame;
use crate::resolver::Shared;
use crate::sync::Arc;
use crate::view::{View, Viewer};

/// Where any thread writes entities, players and zones. `T` is your payload.
///
/// Clones share one world. A write takes effect at the next tick of the
/// [`Resolver`](crate::Resolver), and never waits for a tick to be computed.
///
/// # Consistency
/// If a tick sees a write, it sees every write that happened before it. Reads of what was written,
/// such as [`entity`](Self::entity), see your own writes at once. Reads of what is visible, such as
/// [`observers`](Self::observers), come from the latest tick.
///
/// # Errors
/// Every write is refused, and changes nothing, if a value is NaN, a coordinate is beyond ±1e9, a
/// size is negative, a limit would be passed, another node of a cluster owns the entity, or the
/// manager was disposed of. Each method names its other errors.
#[doc(alias("area_of_interest", "aoi"))]
pub struct InterestManager<T = ()> {
    shared: Arc<Shared<T>>,
}

impl<T: Send + Sync + 'static> InterestManager<T> {
    /// Starts from the default settings.
    pub fn builder() -> Builder<T> {
        Builder::new()
    }

    /// Makes all of a batch's writes, for one tick to see together, and empties it. Returns the
    /// viewers of the players that it registered, in order.
    ///
    /// # Errors
    /// If any write would be refused, or a registration is stale. Then none is made, the batch is
    /// left as it was, and [`Error::batch_index`] names the write.
    pub fn apply(&self, mut batch: impl BorrowMut<Batch<T>>) -> Result<Vec<Viewer<T>>> {
        let batch = batch.borrow_mut();
        let (_, viewers) = self.commit(&mut batch.writes, &batch.only_if, Error::in_batch)?;
        batch.only_if.clear();
        Ok(viewers)
    }

    /// The latest tick, for queries. Lock-free.
    #[inline]
    pub fn frame(&self) -> Frame<T> {
        Frame(self.shared.publisher.latest())
    }

    /// The player's view in the latest tick, or `None` if that tick had no such player. Lock-free.
    pub fn visible_entities(&self, player: PlayerId) -> Option<View<T>> {
        self.shared.publisher.read(|frame| View::of_player(frame.tick, &frame.views, player))
    }

    /// The players who saw `entity` in the latest tick, in id order. Passive ones are left out.
    ///
    /// It goes by capped views and by every rule, so it is not everyone who is near: in a crowd, a
    /// chat line sent to the speaker's observers misses players who stand within earshot. For that,
    /// use [`Frame::players_within`].
    ///
    /// The first call for a tick indexes all its views, on the calling thread, and calls made
    /// meanwhile wait for that. None waits for the resolver.
    pub fn observers(&self, entity: EntityId) -> Vec<PlayerId> {
        self.frame().observers(entity)
    }

    /// Calls `listener` for each event of this kind, from the next tick on. It runs on the
    /// resolver's thread, under no lock, and may call the manager.
    ///
    /// ```
    /// use purview::{Event, EventKind, InterestManager};
    ///
    /// let (manager, _resolver) = InterestManager::<()>::builder().build()?;
    /// let subscription = manager.on(EventKind::FirstObserver, |event| {
    ///     if let Event::FirstObserver(npc) = event {
    ///         println!("waking {npc}");
    ///     }
    /// });
    /// subscription.detach();
    /// # Ok::<(), purview::Error>(())
    /// ```
    pub fn on(
        &self,
        kind: EventKind,
        listener: impl Fn(&Event) + Send + Sync + 'static,
    ) -> Subscription {
        self.shared.listeners.add(kind, Box::new(listener))
    }

    /// The settings that it was built with.
    pub fn config(&self) -> &Config {
        &self.shared.ingest.config
    }

    /// How much it holds now.
    pub fn stats(&self) -> Stats {
        let tick = self.shared.publisher.read(|frame| frame.tick);
        Stats { counts: self.shared.ingest.counts(), tick, panics: self.shared.panics.total() }
    }

    /// Empties every collection, ends every viewer, drops every listener and ends the resolver's
    /// thread. It waits for that thread, unless it is called there. Later writes are errors.
    ///
    /// Every view becomes empty, under the number of the next tick. A resolver that you tick by
    /// hand frees its memory at its next tick.
    pub fn dispose(&self) {
        self.shared.dispose();
    }

    /// Makes one write under the structure lock, and returns whether it changed anything.
    fn write(&self, write: Write<T>) -> Result<bool> {
        Ok(self.commit(&mut vec![write], &[], |error, _| error)?.0)
    }

    #[inline(never)]
    fn commit(
        &self,
        writes: &mut Vec<Write<T>>,
        only_if: &[Registration],
        with_index: fn(Error, usize) -> Error,
    ) -> Result<(bool, Vec<Viewer<T>>)> {
        let shared = &self.shared;
        let mut viewers = Vec::new();
        let outcome = shared.ingest.apply(writes, only_if, with_index, |player| {
            let viewer = shared.new_viewer(player);
            let handles = (viewer.registration(), viewer.connection().clone());
            viewers.push(viewer);
            handles
        })?;
        // A resolver that is dropped ends the publisher and then closes those that it finds.
        let late = viewers.iter().map(Viewer::connection).filter(|_| shared.publisher.has_ended());
        for connection in outcome.ended.iter().chain(late) {
            connection.close();
            shared.publisher.prune();
        }
        Ok((outcome.changed, viewers))
    }
}

impl<T> Clone for InterestManager<T> {
    fn clone(&self) -> Self {
        Self { shared: self.shared.clone() }
    }
}

impl<T> fmt::Debug for InterestManager<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InterestManager")
            .field("config", &self.shared.ingest.config)
            .finish_non_exhaustive()
    }
}

/// How much a manager holds, counting writes that no tick has seen yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    counts: Counts,
    tick: u64,
    panics: u64,
}

impl Stats {
    /// The live entities, among which are a cluster's ghosts.
    pub fn entities(&self) -> usize {
        self.counts.entities
    }

    /// The registered players.
    pub fn players(&self) -> usize {
        self.counts.players
    }

    /// The registered zones.
    pub fn zones(&self) -> usize {
        self.counts.zones
    }

    /// The occluders.
    pub fn occluders(&self) -> usize {
        self.counts.occluders
    }

    /// The zone subscriptions, over all players.
    pub fn subscriptions(&self) -> usize {
        self.counts.subscriptions
    }

    /// The `show` and `hide` overrides, over all players.
    pub fn overrides(&self) -> usize {
        self.counts.overrides
    }

    /// The latest published tick, or 0.
    pub fn tick(&self) -> u64 {
        self.tick
    }

    /// The panics in your code that have been caught, ever.
    pub fn panics(&self) -> u64 {
        self.panics
    }
}
