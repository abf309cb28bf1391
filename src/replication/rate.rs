//! How often an entity's changes are sent.

use std::fmt;

use crate::error::{Check, ErrorKind, Result};
use crate::id::EntityId;
use crate::sync::Arc;
use crate::view::Seen;
use crate::world::TickStamp;

type Period<T> = dyn Fn(&Seen<'_, T>) -> u32 + Send + Sync;

/// Gives each entity a period in ticks: its changes are sent about once in each. It delays updates,
/// never an enter or an exit.
///
/// Entities are spread over a period by id, so that the load is flat.
///
/// ```
/// use purview::ReplicationRate;
///
/// // Every tick within 20, every other tick within 50, and one tick in four beyond.
/// let rate = ReplicationRate::<()>::bands([(20.0, 1), (50.0, 2), (f32::INFINITY, 4)])?;
/// # Ok::<(), purview::Error>(())
/// ```
#[doc(alias("net_update_frequency", "lod"))]
#[must_use]
pub struct ReplicationRate<T = ()>(Option<Arc<Period<T>>>);

impl<T> ReplicationRate<T> {
    /// Delays nothing. This is the default.
    pub fn every_tick() -> Self {
        Self(None)
    }

    /// Takes (distance, period) pairs in any order. An entity has the period of the nearest band
    /// that reaches it, or of the farthest if none does.
    ///
    /// # Errors
    /// If there is no band, a distance is negative, NaN or repeated, or a period is 0.
    pub fn bands(bands: impl IntoIterator<Item = (f32, u32)>) -> Result<Self> {
        let check = Check(ErrorKind::InvalidConfig, "the replication rate");
        let mut bands: Vec<_> = bands.into_iter().collect();
        bands.sort_by(|a, b| a.0.total_cmp(&b.0));
        check.count("the number of bands", bands.len(), usize::MAX)?;
        for (at, &(distance, period)) in bands.iter().enumerate() {
            check.size("a band's distance", distance)?;
            check.that(
                at == 0 || bands[at - 1].0 < distance,
                "a band's distance",
                distance,
                "different from the others",
            )?;
            check.count("a band's period", period as usize, usize::MAX)?;
        }
        Ok(Self::from_fn(move |seen| {
            let nearest_reaching = bands.iter().find(|&&(reach, _)| seen.distance() <= reach);
            let &(_, period) = nearest_reaching.unwrap_or(&bands[bands.len() - 1]);
            period
        }))
    }

    /// Asks `period` of each entity that has changed. 0 counts as 1.
    pub fn from_fn(period: impl Fn(&Seen<'_, T>) -> u32 + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(period)))
    }

    #[inline]
    pub(super) fn is_every_tick(&self) -> bool {
        self.0.is_none()
    }

    /// Whether the entity's phase has come round in the ticks `sent + 1..=now`.
    #[inline]
    pub(super) fn is_due(&self, seen: &Seen<'_, T>, sent: TickStamp, now: u64) -> bool {
        let Some(period_of) = &self.0 else { return true };
        let period = period_of(seen);
        let elapsed = (now as TickStamp).wrapping_sub(sent);
        if period <= 1 || elapsed >= period {
            return true;
        }
        let ticks_since_phase = (now + phase(seen.id(), period)) % u64::from(period);
        ticks_since_phase < u64::from(elapsed)
    }
}

/// Multiplying by the golden ratio spreads ids evenly, whether they are consecutive or strided.
fn phase(id: EntityId, period: u32) -> u64 {
    ((id.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) * u64::from(period)) >> 32
}

impl<T> Default for ReplicationRate<T> {
    fn default() -> Self {
        Self::every_tick()
    }
}

impl<T> Clone for ReplicationRate<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> fmt::Debug for ReplicationRate<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplicationRate").finish_non_exhaustive()
    }
}
